//! The thin host driver: it streams events to a target and compares what comes back.
//!
//! It knows buffers and kernels, and no detector. A [`pipeline::Pipeline`] describes the work, a
//! [`target::Target`] does it, and a [`runner::Job`] holds the target against the model.

pub mod card;
pub mod device;
pub mod opencl;
pub mod pipeline;
pub mod runner;
pub mod target;

mod deadline;
mod error;
mod profile;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use deadline::{Deadline, GaveUp, Patience};
pub use error::Error;
pub use profile::{Profile, Times};

/// A thread that panicked ends the run anyway, so poison needs no second report.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
