//! `lockstep model`.

use std::ffi::OsString;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lockstep_host::pipeline::Wanted;
use serde_json::json;

use super::{Status, reading};
use crate::check::{
    self, GeneratorArgs, PipelineArgs, Session, ShareArgs, Source, TargetArgs, Workload,
};
use crate::report::{Report, counted, grouped, printable};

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
    generator: GeneratorArgs,
    #[command(flatten)]
    share: ShareArgs,
    #[command(flatten)]
    reading: reading::Flags,
}

pub fn run(args: Args) -> Result<Status> {
    let report = &mut Report::begin();
    let workload = Workload::open(
        &args.pipeline,
        args.generator,
        Source::Inputs(&args.inputs, &args.reading.options()),
        report,
    )?;
    let wanted = if args.ports.is_empty() { Wanted::All } else { Wanted::Named(&args.ports) };
    let mut session =
        Session::model(workload, wanted, args.share, TargetArgs::for_commands().patience()?)?;
    let mut set = check::begin_set(&args.out, &session.job.selection.pipeline, report.seed)?;
    let ports = session.job.selection.compared.clone();
    let mut overflowed = vec![0; ports.len()];
    let ledger = session.run(report, |checked| {
        set.write(checked.inputs)?;
        for (port, overflowed) in ports.iter().zip(&mut overflowed) {
            let Some(stream) = checked.expected.stream(&port.name) else { continue };
            set.stream(stream)?;
            let events = (0..stream.events()).filter_map(|position| stream.event(position));
            *overflowed += events
                .filter(|&words| port.overflowed.is_some_and(|says| says(words)))
                .count() as u64;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    ensure!(report.complete, "interrupted, so {} was not written", args.out.display());
    set.finish()?;

    for (port, events) in ports.iter().zip(overflowed).filter(|(_, events)| *events > 0) {
        report.warnings.push(format!("{} overflowed in {}", port.name, counted(events, "event")));
    }
    for warning in &report.warnings {
        anstream::eprintln!("warning: {}", printable(warning));
    }
    let Report { pipeline, seed, cases, counts, notes, warnings, .. } = report;
    let (mut stdout, out) = (std::io::stdout().lock(), args.out.display().to_string());
    if args.json {
        let summary = json!({
            "pipeline": pipeline, "out": out, "events": ledger.events, "seed": seed,
            "cases": cases, "counts": counts, "notes": notes, "warnings": warnings,
        });
        writeln!(stdout, "{summary:#}")?;
        return Ok(Status::Success);
    }
    writeln!(
        stdout,
        "Wrote {} of {} to {}",
        counted(ledger.events, "event"),
        printable(pipeline),
        printable(&out)
    )?;
    let counts = counts.iter().map(|(name, count)| format!("{name}: {}", grouped(*count)));
    for line in counts.chain(notes.iter().cloned()) {
        writeln!(stdout, "  {}", printable(&line))?;
    }
    Ok(Status::Success)
}
