//! What a check is asked to do.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lockstep_diff::files::ReadOptions;
use lockstep_diff::{Batch, KnownFailures};
use lockstep_host::runner::Shard;
use lockstep_host::target::Injection;

/// The events of a [`Check`](crate::Check), how they are divided, and what is kept of them.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// A detector's own files, vector sets or `PORT=FILE`. With none, the events are generated.
    pub inputs: Vec<OsString>,
    /// Input events held in memory, in place of those files.
    pub held: Option<Batch>,
    /// Expected outputs in place of the model's: vector sets or `PORT=FILE`.
    pub expect: Vec<OsString>,
    /// How the files of `PORT=FILE` are read.
    pub reading: ReadOptions,
    /// The outputs to compare. With none, the pipeline's usual ones.
    pub ports: Vec<String>,
    /// The failures that are accepted.
    pub known: Option<KnownFailures>,
    /// How many events to generate, or the most to read.
    pub events: Option<u64>,
    /// The seed of generated events, which is otherwise 0.
    pub seed: Option<u64>,
    /// The threads. With none, as many as suit the target.
    pub jobs: Option<NonZeroUsize>,
    /// The events in a batch. With none, as many as suit the target.
    pub batch: Option<NonZeroUsize>,
    /// This process's share of a campaign.
    pub shard: Option<Shard>,
    /// A fault to put into the target's outputs, to show that the check finds it.
    pub inject: Option<Injection>,
    /// How long the target may take over one launch or batch.
    pub timeout: Option<Duration>,
    /// The folder for a run's events and first failures, or for a search's shrunk failure.
    pub out: Option<PathBuf>,
    /// Whether a run shrinks its first failure. A search always does.
    pub shrink: bool,
    /// Whether the report's text gives the time of each step.
    pub profile: bool,
    /// Makes the check a search for a failure, with events that aim at limits and rare branches.
    pub search: Option<Search>,
}

/// How to search for a failure.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Search {
    /// How long to search. With no limit here or on the events, 10 seconds.
    pub time: Option<Duration>,
    /// Whether to vary the conditions that the user has not set, and go past the default sizes.
    pub thorough: bool,
    /// Whether to go on after a failure, and give one shrunk failure of each kind.
    pub keep_going: bool,
    /// The folder from which a search through C++ or RTL takes its corpus, and in which it leaves it.
    pub corpus: Option<PathBuf>,
}

impl Options {
    /// The files of the events. Where nothing is said about the events, expected outputs in a
    /// whole vector set go with that set's inputs.
    pub(super) fn input_files(&self) -> &[OsString] {
        let is_whole_set = |word: &OsString| Path::new(word).join("manifest.json").exists();
        let is_generated = self.events.is_some() || self.seed.is_some() || self.search.is_some();
        let is_unsaid = self.inputs.is_empty() && self.held.is_none() && !is_generated;
        if is_unsaid && self.expect.iter().all(is_whole_set) { &self.expect } else { &self.inputs }
    }
}
