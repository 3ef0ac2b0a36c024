//! Waiting that always ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// How long to wait for a target, and a flag that ends every wait at once.
#[derive(Clone, Debug)]
pub struct Patience {
    timeout: Duration,
    stop: Arc<AtomicBool>,
}

/// Why a wait was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GaveUp {
    /// The time ran out.
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    /// The run is being stopped.
    #[error("interrupted")]
    Stopped,
}

/// One wait, polled until its time is up.
#[derive(Debug)]
pub struct Deadline<'a> {
    patience: &'a Patience,
    start: Instant,
    renewed: Instant,
}

impl Patience {
    /// Waits of at most `timeout` each.
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, stop: Arc::default() }
    }

    /// Waits of another length, which stop together with these.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout, stop: Arc::clone(&self.stop) }
    }

    /// Ends every wait of this and of its clones, now and from now on.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    /// Whether [`Self::stop`] was called.
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// How long each wait may be.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Starts a wait.
    pub fn deadline(&self) -> Deadline<'_> {
        let start = Instant::now();
        Deadline { patience: self, start, renewed: start }
    }
}

impl Deadline<'_> {
    /// Grants the whole time again, from now.
    pub fn renew(&mut self) {
        self.renewed = Instant::now();
    }

    /// Says why the wait is over, if it is.
    pub fn check(&self) -> Result<(), GaveUp> {
        if self.patience.is_stopped() {
            return Err(GaveUp::Stopped);
        }
        if self.renewed.elapsed() > self.patience.timeout {
            return Err(GaveUp::Timeout(self.patience.timeout));
        }
        Ok(())
    }

    /// Sleeps before the next poll, or says why there is to be none.
    pub fn pause(&self) -> Result<(), GaveUp> {
        self.check()?;
        // In proportion to the wait so far, so that polling costs little time and little CPU.
        thread::sleep((self.start.elapsed() / 32).min(Duration::from_millis(5)));
        Ok(())
    }
}
