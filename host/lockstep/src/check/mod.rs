//! A check: the same events go through a reference and a target, and the outputs are compared.

mod bench;
mod inputs;
mod marker_words;
mod modelled;
mod mutants;
mod options;
mod readers;
mod run;
mod search;
mod session;
mod stepper;
mod steps;
mod sums;
mod timing;
mod workload;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::modelled::Modelled;
pub use self::options::{Options, Search};
pub use self::stepper::Stepper;
pub(crate) use self::workload::open_for_set;
use crate::{Measured, Monitor, Outcome, Pipeline, Result, Target};

/// Holds a [`Target`] against a pipeline's reference.
#[derive(Clone)]
#[non_exhaustive]
pub struct Check {
    /// What the target should compute.
    pub pipeline: Pipeline,
    /// What is checked.
    pub target: Target,
    /// On which events.
    pub options: Options,
    /// What can stop the check, and hears of its progress.
    pub monitor: Monitor,
}

impl Check {
    /// A check of the pipeline's own target, on 100 generated events.
    pub fn new(pipeline: &Pipeline) -> Self {
        let (target, options, monitor) = Default::default();
        Self { pipeline: pipeline.clone(), target, options, monitor }
    }

    /// Chooses what is checked.
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Takes the events from a detector's own file, a vector set or `PORT=FILE`, after any others.
    pub fn input(mut self, file: impl Into<OsString>) -> Self {
        self.options.inputs.push(file.into());
        self
    }

    /// Compares these outputs only.
    pub fn ports(mut self, ports: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.ports = ports.into_iter().map(Into::into).collect();
        self
    }

    /// Generates this many events, or reads at most this many.
    pub fn events(mut self, events: u64) -> Self {
        self.options.events = Some(events);
        self
    }

    /// Searches for a failure with the events of this seed, and shrinks the first that it finds.
    pub fn fuzz(mut self, seed: u64) -> Self {
        self.options.seed = Some(seed);
        self.options.search.get_or_insert_default();
        self
    }

    /// Saves failures in this folder, as vector sets.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.out = Some(folder.into());
        self
    }

    /// Runs the check. A mismatch is an outcome; an error means that there is no verdict.
    pub fn run(&self) -> Result<Outcome> {
        self.outcome().into_result()
    }

    /// As [`Self::run`], but an error is an outcome too, whose report has all that came before it.
    pub fn outcome(&self) -> Outcome {
        Outcome::of(|outcome| match &self.options.search {
            Some(search) => search::search(self, search, outcome),
            None => run::run(self, outcome),
        })
    }

    /// Starts the check with the caller as its target, for a simulator that owns the main loop.
    pub fn steps(&self) -> Result<Stepper> {
        Stepper::start(self)
    }

    /// Writes the events and the reference's outputs as a vector set. No target is opened.
    pub fn write_model(&self, folder: &Path) -> Result<Modelled> {
        modelled::write(self, folder)
    }

    /// Checks one batch, and then times the target on it for about this long.
    pub fn bench(&self, time: Duration) -> Outcome {
        Outcome::of(|outcome| bench::target(self, time, outcome))
    }

    /// Times the model on one batch for about this long. No target is opened.
    pub fn bench_model(&self, time: Duration) -> Result<Measured> {
        bench::model(self, time)
    }
}
