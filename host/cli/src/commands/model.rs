//! `lockstep model`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use lockstep::Modelled;
use lockstep::text::{counted, grouped, printable};

use super::{Status, reading};
use crate::flags::{EventArgs, PipelineArgs};
use crate::status::complain;

/// Write inputs and the model's outputs as a vector set
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep model pixel --events 10 --out golden
  lockstep model ecal digis.tsv --conditions conditions.json --out golden")]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// A detector's own file, a vector set or PORT=FILE [default: generated events]
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// The folder to write: new, empty, or an earlier vector set
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write these outputs only, and run only the stages that they need
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ports: Vec<String>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    events: EventArgs,
    #[command(flatten)]
    reading: reading::Flags,
}

pub fn run(args: Args) -> Result<Status> {
    let mut check = args.pipeline.check(&args.events)?.ports(args.ports);
    (check.options.inputs, check.options.reading) = (args.inputs, args.reading.options());
    let modelled = check.write_model(&args.out)?;

    let Modelled { pipeline, out, events, counts, notes, warnings, .. } = &modelled;
    warnings.iter().for_each(|warning| complain("warning", warning));
    let mut stdout = std::io::stdout().lock();
    if args.json {
        writeln!(stdout, "{:#}", serde_json::to_value(&modelled)?)?;
        return Ok(Status::Success);
    }
    let heading = format!("Wrote {} of {pipeline} to {out}", counted(*events, "event"));
    writeln!(stdout, "{}", printable(&heading))?;
    let counts = counts.iter().map(|(name, count)| format!("{name}: {}", grouped(*count)));
    for line in counts.chain(notes.iter().cloned()) {
        writeln!(stdout, "  {}", printable(&line))?;
    }
    Ok(Status::Success)
}
