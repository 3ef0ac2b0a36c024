//! The command line. Commands only parse and print.

mod bench;
mod campaign;
mod convert;
mod devices;
mod diff;
mod export;
mod fuzz;
mod list;
mod manual;
mod memory;
mod merge;
mod model;
mod pack;
mod reading;
mod run;
mod show;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::report::printable;

/// Checks FPGA firmware against a bit-exact model, and names the first field that differs.
#[derive(Parser)]
#[command(name = "lockstep", version, after_help = EXIT_STATUS)]
enum Command {
    Run(run::Args),
    Model(model::Args),
    Fuzz(fuzz::Args),
    Diff(diff::Args),
    Show(show::Args),
    Pack(pack::Args),
    Convert(convert::Args),
    Export(export::Args),
    Devices(devices::Args),
    Bench(bench::Args),
    Campaign(campaign::Args),
    Merge(merge::Args),
    List(list::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

const EXIT_STATUS: &str = "\
Example:
  lockstep run pixel --events 100

Exit status: 0 match, 1 mismatch, 2 could not compare.";

/// How a command ended. Its number is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Everything matched, or there was nothing to compare.
    Success = 0,
    /// The target is wrong.
    Mismatch = 1,
    /// There is no verdict, and the reason has been printed.
    NoVerdict = 2,
}

/// Runs the command that this process's arguments name.
pub fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(args) => run::run(args),
        Command::Model(args) => model::run(args),
        Command::Fuzz(args) => fuzz::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Show(args) => show::run(args),
        Command::Pack(args) => pack::run(args),
        Command::Convert(args) => convert::run(args),
        Command::Export(args) => export::run(args),
        Command::Devices(args) => devices::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Campaign(args) => campaign::run(args),
        Command::Merge(args) => merge::run(args),
        Command::List(args) => list::run(args),
        Command::Completions(args) => manual::completions(&args),
        Command::Man(args) => manual::man(&args),
    };
    let status = result.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return Status::Success;
        }
        let lines: Vec<_> = format!("{error:#}").lines().map(printable).collect();
        _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
        Status::NoVerdict
    });
    _ = io::stdout().flush();
    lockstep_host::opencl::exit_if_abandoned(status as u8);
    ExitCode::from(status as u8)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
