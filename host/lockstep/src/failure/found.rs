//! A failing event as it was found, with all that it takes to run it again.

use std::sync::Arc;
use std::time::Duration;

use lockstep_diff::{Batch, FailingEvent};
use lockstep_host::runner::{Checked, Job};
use lockstep_host::target::{Target, last_lines};

use super::abort::Abort;
use super::events::first_events;
use super::replay::Replay;
use super::symptom::{Sign, Symptom, signs};
use crate::Monitor;
use crate::pipelines::Events;

/// Every trial that hangs costs a whole deadline, so a hang is run again only under one this short.
pub const SHORT_DEADLINE: Duration = Duration::from_secs(10);

/// An open check, which its failures share.
pub struct Rig {
    pub job: Job,
    /// The job's target, without the wrappers that inject faults and catch aborts.
    pub target: Option<Arc<dyn Target>>,
    pub events: Arc<dyn Events>,
    /// Whether designs tell what they compare.
    pub has_feedback: bool,
    pub timeout: Duration,
    pub seed: Option<u64>,
    pub replay: Option<Replay>,
    pub monitor: Monitor,
}

impl Rig {
    /// Whether the target works again after a hang, and shows the next one soon enough.
    pub fn can_retry_hangs(&self) -> bool {
        self.target.as_ref().is_some_and(|target| {
            !target.needs_reset()
                && (target.finds_hangs_quickly() || self.timeout <= SHORT_DEADLINE)
        })
    }
}

/// An event in which the target went wrong.
#[derive(Clone)]
pub struct Found {
    pub rig: Arc<Rig>,
    /// Its index in the run. For a hang or an abort, any event of its batch may be the cause.
    pub event: u64,
    pub symptom: Symptom,
    /// The inputs of its batch.
    pub batch: Batch,
    /// The expected outputs of that batch, where the reference gave them.
    pub expected: Batch,
    /// The batch that the same buffers held before.
    pub earlier: Batch,
    /// What the side that failed printed during the batch.
    pub printed: String,
    /// How long a search took to find it.
    pub found_after: Option<Duration>,
    /// Whether it can be run again.
    pub can_retry: bool,
    /// Whether any event is known to work.
    pub others_work: bool,
}

impl Found {
    /// The failures of a batch, each copied only when it is taken. The symptom of each is what its
    /// first failing port shows.
    pub fn all<'a>(rig: &'a Arc<Rig>, checked: &'a Checked<'_>) -> impl Iterator<Item = Self> + 'a {
        checked.tally.failing.iter().map(|failing| {
            let mut signs = signs(failing, &checked.tally);
            let port = signs.first().map(|(port, _)| port.clone());
            signs.retain(|sign| Some(&sign.0) == port.as_ref());
            Self::new(rig, checked, failing, signs)
        })
    }

    pub fn new(
        rig: &Arc<Rig>,
        checked: &Checked<'_>,
        failing: &FailingEvent,
        signs: Vec<Sign>,
    ) -> Self {
        let copy = |batch: &Batch| first_events(batch, batch.events());
        let mut expected = copy(checked.expected);
        expected.streams.retain(|stream| {
            checked.expected.stream(&stream.name).is_some_and(|one| one.events() > 0)
        });
        Self {
            rig: Arc::clone(rig),
            event: failing.event,
            symptom: Symptom::Signs(signs.into_iter().collect()),
            batch: copy(checked.inputs),
            expected,
            earlier: copy(checked.earlier),
            printed: checked.printed.to_owned(),
            found_after: None,
            can_retry: true,
            others_work: true,
        }
    }

    pub fn aborted(rig: &Arc<Rig>, abort: Abort) -> Self {
        Self {
            rig: Arc::clone(rig),
            event: abort.inputs.first_event,
            symptom: Symptom::Abort(abort.role, abort.manner),
            batch: abort.inputs,
            expected: Batch::default(),
            earlier: Batch::default(),
            printed: abort.printed,
            found_after: None,
            can_retry: !abort.is_slow_hang || rig.timeout <= SHORT_DEADLINE,
            others_work: false,
        }
    }

    /// Takes in how the whole run went: whether it ended in a hang, and whether any event passed.
    pub fn after(&mut self, has_hung: bool, has_passed: bool) {
        self.can_retry &= !has_hung && !self.symptom.is_hang() || self.rig.can_retry_hangs();
        self.others_work |= has_passed;
    }

    /// How many events of its batch reach up to it, or all of them where any may be the cause.
    pub fn through(&self) -> usize {
        match self.symptom.is_of_a_batch() {
            true => self.batch.events(),
            false => (self.event - self.batch.first_event) as usize + 1,
        }
    }

    /// Lines for the summary with the end of what the target printed. An abort's error has them already.
    pub fn last_printed(&self) -> Vec<String> {
        if self.symptom.aborting().is_some() { Vec::new() } else { output_ends(&self.printed) }
    }
}

/// Lines for the summary with the end of a target's output.
pub fn output_ends(printed: &str) -> Vec<String> {
    let lines = last_lines(printed);
    let heading = lines.first().map(|_| "The target's output ends:".to_owned());
    heading.into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
}
