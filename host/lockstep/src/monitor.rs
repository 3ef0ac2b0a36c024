//! A caller's hold on a run: it can stop it, and follow how far it is.

use std::sync::Arc;
use std::time::Duration;

use lockstep_host::Patience;

/// How long a user's command may take over one batch.
pub(crate) const COMMAND_TIMEOUT: Duration = Duration::from_secs(600);

/// Is told how many more units of some work are done, and is dropped when the work ends.
type Meter = Box<dyn Fn(u64) + Send + Sync>;

/// Stops runs from another thread, and hears of their progress. Clones stop together.
#[derive(Clone)]
pub struct Monitor {
    stop: Patience,
    begin: Option<Arc<dyn Fn(Work) -> Meter + Send + Sync>>,
}

/// A piece of work that may take a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Work that is counted.
    Counted {
        /// What is counted, such as `events`.
        unit: &'static str,
        /// How many there are, if that is known.
        total: Option<u64>,
    },
    /// Work that cannot be counted, such as `shrinking`.
    Uncounted(&'static str),
}

impl Default for Monitor {
    fn default() -> Self {
        Self { stop: Patience::new(Duration::MAX), begin: None }
    }
}

impl Monitor {
    /// `begin` is called as each piece of work starts. The function that it gives is told each
    /// further count, and is dropped when that work ends.
    pub fn with_progress(begin: impl Fn(Work) -> Meter + Send + Sync + 'static) -> Self {
        Self { begin: Some(Arc::new(begin)), ..Self::default() }
    }

    /// Ends every run that has this monitor, now and from now on. Their outcomes are incomplete.
    pub fn stop(&self) {
        self.stop.stop();
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.is_stopped()
    }

    /// Waits of at most `timeout`, which [`Self::stop`] ends.
    pub(crate) fn patience(&self, timeout: Duration) -> Patience {
        self.stop.with_timeout(timeout)
    }

    pub(crate) fn begin(&self, work: Work) -> Meter {
        self.begin.as_ref().map_or_else(|| Box::new(|_| ()) as Meter, |begin| begin(work))
    }
}
