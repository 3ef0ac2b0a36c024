//! `lockstep fuzz`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use lockstep_host::runner::Ending;

use super::Status;
use crate::check::{
    self, ExpectArgs, GeneratorArgs, PipelineArgs, Replay, Session, ShareArgs, Source, TargetArgs,
    Workload,
};
use crate::report::{Report, ReportArgs};

const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// Search for an event that the target gets wrong, and make it small
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep fuzz pixel --exec './sim {in} {out}' --time 60 --out failure
  lockstep fuzz f150 --stage slicing --events 100000 --out failure")]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Where to save the shrunk failure, as a vector set
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// End the search, but not the shrinking, after this long [default: 10, without --events]
    #[arg(long, value_name = "SECONDS", value_parser = check::seconds)]
    time: Option<Duration>,
    /// Compare these outputs only
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ports: Vec<String>,
    #[command(flatten)]
    generator: GeneratorArgs,
    #[command(flatten)]
    share: ShareArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: Args) -> Result<Status> {
    args.report.deliver(|report| args.search(report))
}

impl Args {
    fn search(&self, report: &mut Report) -> Result<()> {
        let expect = &ExpectArgs { expect: Vec::new(), ports: self.ports.clone() };
        let workload = Workload::open(&self.pipeline, self.generator, Source::Fuzz, report)?;
        let mut session = Session::check(workload, &self.target, expect, self.share, report)?;
        // A folder that cannot take the failure is refused now, not after the search.
        drop(check::begin_set(&self.out, &session.job.selection.pipeline, None)?);

        let time = self.time.or(self.generator.events.is_none().then_some(DEFAULT_TIME));
        let start = Instant::now();
        let ledger = session.run(report, |checked| {
            let is_over = checked.tally.findings_total > 0
                || time.is_some_and(|time| start.elapsed() >= time);
            Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let searched = start.elapsed().as_secs_f64();
        report.measured.json.insert("search_seconds".to_owned(), searched.into());
        let Some(failure) = ledger.failures.first() else {
            if ledger.ending == Ending::Cut {
                report.notes.push(format!("The search ended after {searched:.1} s."));
            }
            return Ok(());
        };
        report
            .notes
            .push(format!("The search found event {} after {searched:.2} s.", failure.event));
        Replay { pipeline: &self.pipeline, target: &self.target, expect }
            .save(&session, failure, true, &self.out, report)?;
        ledger.keep_printed(&self.out)
    }
}
