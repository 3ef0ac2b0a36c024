//! `_lockstep.native`: the library as Python calls it. The package `lockstep` adds keyword arguments
//! and docstrings, and packs whatever a user passes as words.
#![cfg(feature = "module")]

mod array;
mod calls;
mod check;
mod diff;
mod files;
mod layout;
mod model;
mod pipeline;
mod report;
mod steps;
mod words;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the command, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| lockstep_cli::main_of_script(words))
}

#[pymodule]
mod native {
    #[pymodule_export]
    use super::{
        calls::Error,
        check::Check,
        command,
        diff::diff,
        files::File,
        layout::Layout,
        model::Model,
        pipeline::Pipeline,
        report::Report,
        steps::{Inputs, Stepper},
        words::unpacked,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
