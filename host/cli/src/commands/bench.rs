//! `lockstep bench`.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use lockstep_host::pipeline::Wanted;
use lockstep_host::runner::Checker;
use lockstep_host::target::ModelTarget;
use serde_json::json;

use super::{Status, memory, reading};
use crate::check::{
    self, ExpectArgs, GeneratorArgs, PipelineArgs, Session, ShareArgs, Source, Step, TargetArgs,
    Workload, bench,
};
use crate::report::{Report, ReportArgs, counted, grouped, printable};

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
    #[arg(long, value_name = "SECONDS", value_parser = check::seconds, default_value = "1")]
    time: Duration,
    /// Run only the stages that these outputs need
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
    #[command(flatten)]
    reading: reading::Flags,
}

pub fn run(args: Args) -> Result<Status> {
    if args.pipeline.pipeline == "memory" {
        return args.memory();
    }
    if !args.model {
        return args.report.deliver(|report| args.measure(report));
    }
    // The model is held against nothing, so there is no verdict to report.
    ensure!(
        args.report.files.is_empty(),
        "--model compares nothing, so it writes no --report; use --json"
    );
    let mut report = Report::begin();
    args.measure(&mut report)?;
    let text = match args.report.json {
        true => format!("{:#}\n", serde_json::Value::from(report.measured.json)),
        false => format!("{} on the model\n{}", printable(&report.pipeline), report.measured.text),
    };
    std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes())?;
    Ok(Status::Success)
}

impl Args {
    fn memory(self) -> Result<Status> {
        let is_plain = self.inputs.is_empty()
            && !self.model
            && self.target.exec.is_none()
            && self.target.inject.is_none();
        ensure!(
            is_plain,
            "bench memory runs on an OpenCL device, and takes no INPUT, --model, --exec or --inject"
        );
        self.report.deliver(|report| memory::measure(&self.pipeline.set, &self.target, report))
    }

    fn measure(&self, report: &mut Report) -> Result<()> {
        ensure!(self.share.shard.is_none(), "a benchmark has no shards");
        let workload = Workload::open(
            &self.pipeline,
            self.generator,
            Source::Inputs(&self.inputs, &self.reading.options()),
            report,
        )?;
        let session = if self.model {
            let wanted =
                if self.ports.is_empty() { Wanted::Usual } else { Wanted::Named(&self.ports) };
            Session::model(workload, wanted, self.share, self.target.patience()?)?
        } else {
            let expect = ExpectArgs { expect: Vec::new(), ports: self.ports.clone() };
            Session::check(workload, &self.target, &expect, self.share, report)?
        };
        let Session { job, first, supply, .. } = &session;
        // A device needs a full batch to be busy, so a short input is repeated.
        let is_as_given = self.model && self.share.batch.is_none();
        let events = if is_as_given { first.events() } else { job.batch.get() };
        let mut checker = Checker::new(job, 0, 1)?;
        (0..events).for_each(|position| checker.push(first.event(position % first.events())));
        let checked = checker.check()?;
        (report.tally, report.complete) = (checked.tally.clone(), true);
        if report.tally.findings_total > 0 {
            report.notes.push("A target that gives wrong words is not timed.".to_owned());
            return Ok(());
        }

        let target = job
            .target
            .clone()
            .unwrap_or_else(|| Arc::new(ModelTarget::new(Arc::clone(&job.selection.pipeline))));
        let nanoseconds = bench::sustained(job, &*target, &checked, self.time)?;
        let mut steps = Step::all(&target.profile());
        steps.extend(bench::host_steps(job, supply.generator.as_ref(), &checked, self.time / 10));

        let per_second = |amount: usize| amount as f64 / events as f64 * 1e9 / nanoseconds;
        let inputs =
            job.selection.pipeline.inputs().filter_map(|port| checked.inputs.stream(&port.name));
        let inputs: Vec<_> = inputs.map(|stream| stream.words.view()).collect();
        let outputs = checked.expected.streams.iter().map(|stream| stream.words.view());
        let words = per_second(inputs.iter().map(|words| words.len()).sum());
        let bytes =
            per_second(inputs.into_iter().chain(outputs).map(|words| words.bytes().len()).sum());
        report.measured.text = format!(
            "{} an event (median), in batches of {} on {}\n{} events/s, {:.1} million input words/s, {:.2} GB/s in and out\n\n\
             Times for a batch, or on a device for a round of launches:\n{}",
            check::duration(nanoseconds),
            grouped(events as u64),
            counted(job.jobs.get() as u64, "thread"),
            grouped(per_second(events) as u64),
            words / 1e6,
            bytes / 1e9,
            Step::table(&steps),
        );
        let figures = [
            ("ns_per_event", json!(nanoseconds)),
            ("events_per_second", json!(per_second(events))),
            ("words_per_second", json!(words)),
            ("bytes_per_second", json!(bytes)),
            ("batch", json!(events)),
            ("jobs", json!(job.jobs)),
            ("steps", json!(steps)),
        ];
        report.measured.json.extend(figures.map(|(key, value)| (key.to_owned(), value)));
        Ok(())
    }
}
