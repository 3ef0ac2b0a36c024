//! `lockstep bench`.

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use lockstep::{Check, Target, memory};

use super::{Status, reading};
use crate::flags::{self, EventArgs, PipelineArgs, ReportArgs, TargetArgs};

/// Time a target or the model on one batch, or with `memory`, a device's memory
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep bench pixel dump.bin --model --jobs 1
  lockstep bench ecal --set channels=75848 --device 0
  lockstep bench memory")]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// A detector's own file, a vector set or PORT=FILE [default: generated events]
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// Time the model, as `run` uses it
    #[arg(long, conflicts_with_all = ["device", "xclbin", "exec", "source", "plan", "inject"])]
    model: bool,
    /// How long to measure
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds, default_value = "1")]
    time: Duration,
    /// Run only the stages that these outputs need
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ports: Vec<String>,
    #[command(flatten)]
    events: EventArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    reading: reading::Flags,
}

pub fn run(args: Args) -> Result<Status> {
    let check = args.check();
    if args.pipeline.pipeline == "memory" {
        let check = check?;
        let is_plain = args.inputs.is_empty() && !args.model && check.options.inject.is_none();
        ensure!(
            is_plain && !matches!(check.target, Target::Command(_)),
            "bench memory runs on an OpenCL device, and takes no INPUT, --model, --exec or --inject"
        );
        return args.report.deliver(Ok(memory::measure(&check)));
    }
    if !args.model {
        return args.report.deliver(check.map(|check| check.bench(args.time)));
    }
    // The model is held against nothing, so there is no verdict to report.
    ensure!(
        args.report.files.is_empty(),
        "--model compares nothing, so it writes no --report; use --json"
    );
    let measured = check?.bench_model(args.time)?;
    let text = match args.report.json {
        true => format!("{:#}\n", serde_json::Value::from(measured.json)),
        false => measured.text,
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(Status::Success)
}

impl Args {
    fn check(&self) -> Result<Check> {
        let mut check = self.pipeline.check(&self.events)?.ports(&self.ports);
        self.target.apply(&mut check)?;
        (check.options.inputs, check.options.reading) =
            (self.inputs.clone(), self.reading.options());
        Ok(check)
    }
}
