//! The `lockstep` command, and its built-in pipelines for use with `lockstep-host`.
#![forbid(unsafe_code)]

mod check;
mod commands;
mod export;
pub mod pipelines;
mod report;

pub use commands::main;
