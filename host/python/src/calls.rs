//! Calls into the library: with the GIL released, open to Ctrl-C, and with errors and panics as exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use lockstep::Monitor;
use lockstep_diff::AnyError;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

/// How often a waiting thread lets Python handle signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// How long interrupted work has to end its child processes, before it is left to itself.
const GRACE: Duration = Duration::from_secs(2);
/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

pyo3::create_exception!(
    lockstep,
    Error,
    PyException,
    "There is no result. The message is the one that the command would print."
);

pub type Fallible<T> = Result<T, AnyError>;

pub fn raise(cause: impl ToString) -> PyErr {
    Error::new_err(cause.to_string())
}

fn caught<T>(work: impl FnOnce() -> Fallible<T>) -> Result<T, String> {
    let result = catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let text = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        format!("a fault in Lockstep itself: {text}")
    });
    result?.map_err(|error| error.to_string())
}

/// Does work that is sure to end soon.
pub fn brief<T: Send>(py: Python<'_>, work: impl FnOnce() -> Fallible<T> + Send) -> PyResult<T> {
    py.detach(|| caught(work)).map_err(raise)
}

/// Does work on a thread of its own, as Python handles signals only while its main thread is free.
pub fn long<T: Send + 'static>(
    py: Python<'_>,
    monitor: &Monitor,
    work: impl FnOnce() -> Fallible<T> + Send + 'static,
) -> PyResult<T> {
    Worker::start(monitor, work)?.result(py)
}

/// Work under way.
pub struct Worker<T> {
    monitor: Monitor,
    result: Receiver<Result<T, String>>,
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(
        monitor: &Monitor,
        work: impl FnOnce() -> Fallible<T> + Send + 'static,
    ) -> PyResult<Self> {
        let (sender, result) = channel();
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || _ = sender.send(caught(work)))?;
        Ok(Self { monitor: monitor.clone(), result })
    }

    pub fn result(mut self, py: Python<'_>) -> PyResult<T> {
        match receive(py, &mut self.result) {
            Ok(result) => result.ok_or_else(|| raise("the work gave no result"))?.map_err(raise),
            Err(interruption) => {
                self.stop(py);
                Err(interruption)
            }
        }
    }

    pub fn stop(self, py: Python<'_>) {
        self.monitor.stop();
        py.detach(move || _ = self.result.recv_timeout(GRACE));
    }
}

/// The next message, or `None` if no more can come. A signal's handler may raise instead.
pub fn receive<T: Send>(py: Python<'_>, messages: &mut Receiver<T>) -> PyResult<Option<T>> {
    loop {
        let messages = &mut *messages;
        let received = py.detach(move || messages.recv_timeout(SIGNAL_INTERVAL));
        py.check_signals()?;
        if !matches!(received, Err(RecvTimeoutError::Timeout)) {
            return Ok(received.ok());
        }
    }
}

/// A value that long work takes to its thread. If that work is interrupted, the value is gone.
pub struct Lent<T>(Mutex<Option<T>>);

impl<T: Send + 'static> Lent<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(Some(value)))
    }

    fn place(&self) -> MutexGuard<'_, Option<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> PyResult<T> {
        self.place().take().ok_or_else(|| raise("this has ended, or another thread is using it"))
    }

    /// Uses it on this thread.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> PyResult<R>) -> PyResult<R> {
        let mut value = self.take()?;
        let result = work(&mut value);
        *self.place() = Some(value);
        result
    }

    pub fn long<R: Send + 'static>(
        &self,
        py: Python<'_>,
        monitor: &Monitor,
        work: impl FnOnce(&mut T) -> Fallible<R> + Send + 'static,
    ) -> PyResult<R> {
        let mut value = self.take()?;
        let (result, value) = long(py, monitor, move || Ok((work(&mut value), value)))?;
        *self.place() = Some(value);
        result.map_err(raise)
    }
}
