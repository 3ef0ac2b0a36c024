//! The `lockstep` command. Its interface is the command line; the libraries are the other crates.
#![forbid(unsafe_code)]

mod check;
mod commands;
mod export;
// For our tests and fuzz targets. It is no part of the promised interface.
#[doc(hidden)]
pub mod pipelines;
mod report;

pub use commands::main;
