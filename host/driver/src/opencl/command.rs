//! A command that was enqueued, and how far it has got.

use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use opencl3::error_codes::ClError;
use opencl3::event::{CL_COMPLETE, CL_RUNNING, CommandExecutionStatus, Event, release_event};
use opencl3::types::cl_event;

use super::call::{call, trace};
use super::error::Error;

/// The status of a command that nobody has asked about.
const UNSEEN: i32 = i32::MAX;

/// How far a command has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has not started.
    Waiting,
    /// The device is at it.
    Running,
    /// It succeeded.
    Done,
}

/// A command that was enqueued. Clones share it.
#[derive(Clone, Debug)]
pub struct Command(Arc<Enqueued>);

#[derive(Debug)]
struct Enqueued {
    event: ManuallyDrop<Event>,
    /// Tells it from the others in a trace.
    number: u64,
    action: &'static str,
    /// The status last seen. Once that is final it spares further queries, which all threads make
    /// under one lock of the runtime's.
    status: AtomicI32,
}

impl Command {
    /// Enqueues a command through the OpenCL function `name`. `detail` goes after `action` in the
    /// trace, and in the message if it is refused.
    pub(super) fn enqueue(
        name: &str,
        action: &'static str,
        detail: impl Display,
        function: impl FnOnce() -> Result<Event, ClError>,
    ) -> Result<Self, Error> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let event = call(name, format_args!("{action} {detail}, as command {number}"), function)?;
        let (event, status) = (ManuallyDrop::new(event), AtomicI32::new(UNSEEN));
        Ok(Self(Arc::new(Enqueued { event, number, action, status })))
    }

    /// How far it has got, or why it failed. Only this tells: XRT's own wait succeeds either way.
    pub fn state(&self) -> Result<State, Error> {
        match self.status()? {
            CL_COMPLETE => Ok(State::Done),
            CL_RUNNING => Ok(State::Running),
            code if code < 0 => {
                let Enqueued { action, number, .. } = &*self.0;
                Err(Error::Call { action: format!("{action} (command {number})"), code })
            }
            _ => Ok(State::Waiting),
        }
    }

    /// Whether it is known to have succeeded or failed. One whose status cannot be read may still
    /// be using its memory.
    pub(super) fn has_ended(&self) -> bool {
        self.status().is_ok_and(|status| status <= CL_COMPLETE)
    }

    /// The time that the device spent on it, once it is done.
    pub fn duration(&self) -> Result<Duration, Error> {
        let (Enqueued { event, number, .. }, name) = (&*self.0, "clGetEventProfilingInfo");
        call(name, format_args!("read the start and end of command {number}"), || {
            let (start, end) = (event.profiling_command_start()?, event.profiling_command_end()?);
            Ok(Duration::from_nanos(end.saturating_sub(start)))
        })
    }

    fn status(&self) -> Result<i32, Error> {
        let Enqueued { event, number, status: seen, .. } = &*self.0;
        let before = seen.load(Ordering::Acquire);
        if before <= CL_COMPLETE {
            return Ok(before);
        }
        let start = Instant::now();
        let answer = event.command_execution_status();
        let log = |status: &dyn Display| {
            trace("clGetEventInfo", format_args!("poll command {number}"), status, start.elapsed());
        };
        let CommandExecutionStatus(status) = answer.map_err(|error| {
            log(&error);
            Error::Call { action: "read a command's status".to_owned(), code: error.0 }
        })?;
        // A command is polled thousands of times, so only news is traced.
        match seen.fetch_min(status, Ordering::AcqRel) {
            earlier if earlier <= status => {}
            _ if status < 0 => log(&ClError(status)),
            _ => log(&CommandExecutionStatus(status)),
        }
        Ok(status)
    }
}

/// A wait list.
pub(super) fn events(commands: &[Command]) -> Vec<cl_event> {
    commands.iter().map(|command| command.0.event.get()).collect()
}

impl Drop for Enqueued {
    fn drop(&mut self) {
        // XRT refuses to release a failed event, and `Event`'s own destructor would panic at that.
        _ = call("clReleaseEvent", format_args!("release command {}", self.number), || {
            // SAFETY: the event is not used again.
            unsafe { release_event(self.event.get()) }.map_err(ClError)
        });
    }
}
