//! Why a design cannot be built or called.

use std::io;

/// Why a design cannot be built or called. One that crashes or hangs on an event is a finding instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A program or library is not installed.
    #[error("cannot find {tool}; install the package {package}")]
    Missing {
        /// What was looked for.
        tool: String,
        /// The package that holds it.
        package: &'static str,
    },
    /// A compiler refused the design.
    #[error("{tool} failed:\n{message}")]
    Build {
        /// The compiler.
        tool: String,
        /// Its own first error.
        message: String,
    },
    /// The design cannot be used as it is. The message names the file, port or argument.
    #[error("{0}")]
    Design(String),
    /// A file or a process could not be handled.
    #[error("cannot {action}")]
    Io {
        /// What was being done.
        action: String,
        /// What the system said.
        source: io::Error,
    },
    /// The run was stopped from outside.
    #[error("interrupted")]
    Stopped,
}

/// The result of building or calling a design.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For `map_err`: the system's error in the middle of `action`, such as `read dct.v`.
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }
}

impl From<Error> for lockstep_host::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Stopped => Self::Stopped,
            Error::Io { action, source } => Self::Io { action, source },
            other => Self::Pipeline(other.to_string()),
        }
    }
}
