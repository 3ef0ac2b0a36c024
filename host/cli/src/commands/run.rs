//! `lockstep run`.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use lockstep_host::runner::Ending;

use super::{Status, reading};
use crate::check::{
    self, ExpectArgs, GeneratorArgs, PipelineArgs, Replay, Session, ShareArgs, Source, TargetArgs,
    Workload,
};
use crate::report::{Report, ReportArgs};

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
    generator: GeneratorArgs,
    #[command(flatten)]
    share: ShareArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    expect: ExpectArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    reading: reading::Flags,
}

pub fn run(args: Args) -> Result<Status> {
    args.report.deliver(|report| args.check(report))
}

impl Args {
    fn check(&self, report: &mut Report) -> Result<()> {
        let workload = Workload::open(
            &self.pipeline,
            self.generator,
            Source::Inputs(self.inputs(), &self.reading.options()),
            report,
        )?;
        let mut session = Session::check(workload, &self.target, &self.expect, self.share, report)?;
        for read in self.inputs.iter().chain(&self.expect.expect) {
            ensure!(
                !self.out.as_ref().is_some_and(|out| is_inside(read.as_ref(), out)),
                "--out would replace {}, which this run reads",
                read.display()
            );
        }
        let begin =
            |out: &PathBuf| check::begin_set(out, &session.job.selection.pipeline, report.seed);
        let mut kept = self.out.as_ref().map(begin).transpose()?;
        let ledger = session.run(report, |checked| {
            if let Some(set) = kept.as_mut().filter(|_| !checked.timed_out()) {
                check::append(set, checked.inputs, checked.actual)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if self.profile {
            report.measured.text = check::Step::table(&ledger.steps);
        }
        if let Some((out, set)) =
            self.out.as_ref().zip(kept).filter(|_| ledger.ending != Ending::Interrupted)
        {
            set.finish()?;
            let replay =
                Replay { pipeline: &self.pipeline, target: &self.target, expect: &self.expect };
            for (position, failure) in ledger.failures.iter().enumerate() {
                let folder = out.join(format!("failure-{}", failure.event));
                replay.save(&session, failure, self.shrink && position == 0, &folder, report)?;
            }
            ledger.keep_printed(out)?;
        } else if !ledger.failures.is_empty() {
            report.notes.push("With --out DIR, failing events are saved as vector sets; --shrink makes the first small.".to_owned());
        }
        Ok(())
    }

    /// With nothing said about the events, expected outputs in a whole set go with that set's inputs.
    fn inputs(&self) -> &[OsString] {
        let is_whole_set = |word: &OsString| Path::new(word).join("manifest.json").exists();
        let is_unsaid = self.inputs.is_empty()
            && self.generator.events.is_none()
            && self.generator.seed.is_none();
        if is_unsaid && self.expect.expect.iter().all(is_whole_set) {
            &self.expect.expect
        } else {
            &self.inputs
        }
    }
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    path.canonicalize()
        .is_ok_and(|path| folder.canonicalize().is_ok_and(|folder| path.starts_with(folder)))
}
