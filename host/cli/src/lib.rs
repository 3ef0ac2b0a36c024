//! The `lockstep` command. Its interface is the command line; the library is the crate `lockstep`.
#![forbid(unsafe_code)]

mod commands;
mod flags;
mod invocation;
mod logging;
mod progress;
mod signals;
mod status;

pub use commands::{main, main_of_script};

#[doc(hidden)]
#[deprecated(note = "use the crate `lockstep`, whose `open` gives any pipeline")]
pub mod pipelines {
    pub use lockstep::pipelines::*;
}
