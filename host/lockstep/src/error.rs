//! Why there is no verdict.

use std::fmt;
use std::sync::Arc;

/// The result of a call of this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no verdict. A target that gives wrong words, or none, is a finding instead.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options contradict each other, or ask for something that is not there.
    #[error("{0}")]
    Options(String),
    /// The pipeline, a layout, a setting or the conditions cannot be used.
    #[error("{0}")]
    Pipeline(Cause),
    /// Events, expected outputs or stored reports cannot be read, or are not valid.
    #[error("{0}")]
    Input(Cause),
    /// The reference model failed.
    #[error("{0}")]
    Reference(Cause),
    /// The target cannot be opened or run.
    #[error("{0}")]
    Target(Cause),
    /// A vector set or report cannot be written, or would replace an input.
    #[error("{0}")]
    Output(Cause),
    /// The run ended with no word compared, which proves nothing.
    #[error("no words were compared")]
    NothingCompared,
    /// The run was stopped through its [`Monitor`](crate::Monitor).
    #[error("interrupted")]
    Interrupted,
}

/// What lies behind an [`Error`]. Its text names the file, the place and the cause.
#[derive(Clone)]
pub struct Cause(Arc<anyhow::Error>);

impl Cause {
    /// The error of this type that led here, such as an [`std::io::Error`].
    pub fn find<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.chain().find_map(|cause| cause.downcast_ref())
    }

    fn of(cause: impl Into<anyhow::Error>) -> Self {
        Self(Arc::new(cause.into()))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl fmt::Debug for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn options(message: impl Into<String>) -> Self {
        Self::Options(message.into())
    }

    pub(crate) fn pipeline(cause: impl Into<anyhow::Error>) -> Self {
        Self::Pipeline(Cause::of(cause))
    }

    pub(crate) fn input(cause: impl Into<anyhow::Error>) -> Self {
        Self::Input(Cause::of(cause))
    }

    pub(crate) fn reference(cause: impl Into<anyhow::Error>) -> Self {
        Self::Reference(Cause::of(cause))
    }

    pub(crate) fn target(cause: impl Into<anyhow::Error>) -> Self {
        Self::Target(Cause::of(cause))
    }

    pub(crate) fn output(cause: impl Into<anyhow::Error>) -> Self {
        Self::Output(Cause::of(cause))
    }
}

impl From<lockstep_host::Error> for Error {
    fn from(error: lockstep_host::Error) -> Self {
        use lockstep_host::Error as Driver;
        match error {
            Driver::Stopped => Self::Interrupted,
            Driver::Pipeline(_) => Self::pipeline(error),
            Driver::Capacity { .. } => Self::input(error),
            // One of our own errors passes through the driver in this variant.
            Driver::Events(cause) => match cause.downcast::<Self>() {
                Ok(ours) => *ours,
                Err(cause) => Self::input(anyhow::Error::from_boxed(cause)),
            },
            _ => Self::target(error),
        }
    }
}
