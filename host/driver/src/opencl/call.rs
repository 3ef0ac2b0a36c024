//! The one way in which OpenCL is called, so that every call is traced.

use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use opencl3::error_codes::{CL_SUCCESS, ClError};

use super::error::Error;

/// Calls the OpenCL function `name` in order to do `action`, which a failure's message names.
pub fn call<T>(
    name: &str,
    action: impl Display,
    function: impl FnOnce() -> Result<T, ClError>,
) -> Result<T, Error> {
    let start = Instant::now();
    let result = function();
    let status = result.as_ref().err().map_or(CL_SUCCESS, |error| error.0);
    trace(name, &action, ClError(status), start.elapsed());
    result.map_err(|ClError(code)| Error::Call { action: action.to_string(), code })
}

/// Logs a call that has returned.
pub fn trace(name: &str, action: impl Display, status: impl Display, time: Duration) {
    tracing::debug!(target: "opencl", %status, ?time, "{name}: {action}");
}

/// An OpenCL object whose release is traced too.
#[derive(Debug)]
pub struct Handle<T> {
    object: ManuallyDrop<T>,
    release: &'static str,
}

impl<T> Handle<T> {
    /// `release` names the function that the object's destructor calls.
    pub fn new(object: T, release: &'static str) -> Self {
        Self { object: ManuallyDrop::new(object), release }
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T> DerefMut for Handle<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.object
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        let start = Instant::now();
        // SAFETY: the object is not used again.
        unsafe { ManuallyDrop::drop(&mut self.object) };
        trace(self.release, "release", ClError(CL_SUCCESS), start.elapsed());
    }
}
