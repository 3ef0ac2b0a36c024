//! Why a run could not compare.

use std::io;

use lockstep_diff::AnyError;

use crate::{GaveUp, opencl};

/// Why a run could not compare. A target that gives wrong words, or none, is a finding instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// OpenCL failed.
    #[error(transparent)]
    OpenCl(opencl::Error),
    /// The pipeline cannot run as asked.
    #[error("{0}")]
    Pipeline(String),
    /// An event is longer than the buffer that its kernel is built for.
    #[error("event {event} has {words} words in {port}, and its buffer holds {capacity}")]
    Capacity {
        /// The event's index.
        event: u64,
        /// The input port.
        port: String,
        /// Its words.
        words: usize,
        /// The most that fit.
        capacity: usize,
    },
    /// A command failed.
    #[error("`{command}` {outcome}{output}")]
    Command {
        /// The command, as the user wrote it.
        command: String,
        /// How it ended.
        outcome: String,
        /// The end of what it printed.
        output: String,
    },
    /// A file or a process could not be handled.
    #[error("cannot {action}")]
    Io {
        /// What was being done.
        action: String,
        /// What the system said.
        source: io::Error,
    },
    /// Events could not be read, generated or written.
    #[error(transparent)]
    Events(#[from] AnyError),
    /// The run was stopped from outside.
    #[error("interrupted")]
    Stopped,
}

impl From<opencl::Error> for Error {
    fn from(error: opencl::Error) -> Self {
        match error {
            opencl::Error::GaveUp(GaveUp::Stopped) => Self::Stopped,
            error => Self::OpenCl(error),
        }
    }
}
