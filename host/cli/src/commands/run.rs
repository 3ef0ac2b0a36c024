//! `lockstep run`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use lockstep::Check;

use super::{Status, reading};
use crate::flags::{EventArgs, KnownArgs, PipelineArgs, ReportArgs, TargetArgs};

/// Run events through the model and a target, and compare every output
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep run pixel --events 1000
  lockstep run pixel dump.bin --exec './sim {in} {out}' --out out
  lockstep run f150 --xclbin f150.xclbin --report junit.xml")]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// A detector's own file, a vector set or PORT=FILE [default: generated events]
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// Keep the inputs and the target's outputs as a vector set, with the first failures inside it
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Make the first failure as small as it will go
    #[arg(long, requires = "out", conflicts_with = "expect")]
    shrink: bool,
    /// Print the time of each step
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    events: EventArgs,
    #[command(flatten)]
    target: TargetArgs,
    /// Your own expected outputs, in place of the model's: a vector set, or PORT=FILE
    #[arg(long, value_name = "SET|PORT=FILE", help_heading = "Comparison")]
    expect: Vec<OsString>,
    /// Compare these outputs only
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Comparison")]
    ports: Vec<String>,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    reading: reading::Flags,
}

pub fn run(args: Args) -> Result<Status> {
    args.report.deliver(args.check().map(|check| check.outcome()))
}

impl Args {
    fn check(&self) -> Result<Check> {
        let mut check = self.pipeline.check(&self.events)?;
        self.target.apply(&mut check)?;
        check.options.known = self.known.read()?;
        let options = &mut check.options;
        (options.inputs, options.expect) = (self.inputs.clone(), self.expect.clone());
        (options.ports, options.reading) = (self.ports.clone(), self.reading.options());
        (options.out, options.shrink, options.profile) =
            (self.out.clone(), self.shrink, self.profile);
        Ok(check)
    }
}
