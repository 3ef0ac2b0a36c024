//! The commands of one round, and their times.

use std::sync::Mutex;
use std::time::Duration;

use crate::opencl::{Command, DeviceKind, Error, Queue};
use crate::{Patience, Profile};

/// A command queue, and the commands of the present round under the names of their steps.
pub struct Work {
    pub queue: Queue,
    pub patience: Patience,
    pub is_timed: bool,
    pub steps: Vec<(String, Command)>,
}

impl Work {
    pub fn is_on_card(&self) -> bool {
        self.queue.context().device().kind == DeviceKind::Card
    }

    /// The gap between two fills that is cheaper to fill too than to spend a command on.
    pub fn bridged_fill(&self) -> usize {
        match self.queue.context().device().kind {
            DeviceKind::Gpu => 16 << 20,
            _ => 64 << 10,
        }
    }

    /// Notes a command as part of a step.
    pub fn note(&mut self, step: &str, command: Command) -> Command {
        self.steps.push((step.to_owned(), command.clone()));
        command
    }

    /// The commands of the present round.
    pub fn commands(&self) -> Vec<Command> {
        self.steps.iter().map(|(_, command)| command.clone()).collect()
    }

    /// Ends a round: checks every command's status, and adds each step's total time to `profile`.
    pub fn end_round(&mut self, profile: &Mutex<Profile>) -> Result<(), Error> {
        self.queue.wait(&self.commands(), &self.patience)?;
        let steps = self.steps.drain(..);
        if !self.is_timed {
            return Ok(());
        }
        let mut totals: Vec<(String, Duration)> = Vec::new();
        for (step, command) in steps {
            let time = command.duration()?;
            match totals.iter_mut().find(|(name, _)| *name == step) {
                Some((_, total)) => *total += time,
                None => totals.push((step, time)),
            }
        }
        let mut profile = crate::lock(profile);
        totals.iter().for_each(|(step, time)| profile.record(step, *time));
        Ok(())
    }
}
