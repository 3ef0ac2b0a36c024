//! The `lockstep` command. Its interface is the command line; the libraries are the other crates.
#![forbid(unsafe_code)]

mod check;
mod commands;
mod report;

pub use commands::main;
#[doc(hidden)]
pub use lockstep::pipelines;
