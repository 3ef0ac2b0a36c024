//! A workload and a target, put together as a job.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use lockstep_diff::EventReader;
use lockstep_host::Patience;
use lockstep_host::pipeline::{Selection, Wanted};
use lockstep_host::runner::{Expected, Job, Shard, Supply};
use lockstep_host::target::ExecTarget;

use super::inputs::Inputs;
use super::readers::Chain;
use super::workload::batch_size;
use super::{TargetArgs, Workload};
use crate::report::{self, Report};

/// More threads than this only fight over memory, unless the user asks for them.
const MAX_DEFAULT_JOBS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// Which outputs are compared, and with what.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Comparison")]
pub struct ExpectArgs {
    /// Your own expected outputs, in place of the model's: a vector set, or PORT=FILE
    #[arg(long, value_name = "SET|PORT=FILE")]
    pub expect: Vec<OsString>,
    /// Compare these outputs only
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub ports: Vec<String>,
}

/// How the events are divided.
#[derive(Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Events")]
pub struct ShareArgs {
    /// Threads [default: the cores, up to 8; 1 with --exec; the sets of compute units on cards]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Events in a batch [default: about 3 MB of input, or 12 on a GPU, up to 256; 1 on cards]
    #[arg(long, value_name = "N")]
    pub batch: Option<NonZeroUsize>,
    /// Take only share I of N, from 0; `lockstep merge` joins the reports
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

/// A job that is ready to run.
pub struct Session {
    pub workload: Workload,
    pub job: Job,
    pub supply: Supply,
    /// The first events, as many as make a batch by default.
    pub first: lockstep_diff::Batch,
}

impl Session {
    /// The model alone, with every output.
    pub fn model(
        mut workload: Workload,
        wanted: Wanted<'_>,
        share: ShareArgs,
        patience: Patience,
    ) -> Result<Self> {
        let selection = workload.select(wanted)?;
        let (supply, first) = workload.supply(&selection)?;
        let mut job = Job::new(selection, patience);
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        job.jobs = share
            .jobs
            .and_then(|jobs| NonZeroUsize::new(jobs.into()))
            .unwrap_or(cores.min(MAX_DEFAULT_JOBS));
        job.batch = share.batch.unwrap_or_else(|| batch_size(&first, 1));
        job.shard = share.shard.unwrap_or(Shard::WHOLE);
        if let Some(command) = &workload.pipeline.reference {
            let Selection { pipeline, compared, .. } = job.selection.clone();
            job.expected = Expected::Target(Arc::new(ExecTarget::new(
                command,
                pipeline,
                compared,
                job.patience.clone(),
            )));
        }
        Ok(Self { workload, job, supply, first })
    }

    /// A target against the model or the user's expected outputs.
    pub fn check(
        workload: Workload,
        target: &TargetArgs,
        expect: &ExpectArgs,
        share: ShareArgs,
        report: &mut Report,
    ) -> Result<Self> {
        let stored = Inputs::sort(&expect.expect)?;
        let ports = expect.compared(&workload, &stored)?;
        let mut session = Self::model(workload, Wanted::Named(&ports), share, target.patience()?)?;
        let Self { workload, job, supply, first } = &mut session;

        let is_left_out = |name: &String| !ports.contains(name);
        let usual = match report.settings.contains_key("--stage") {
            true => workload.select(Wanted::Usual)?.compared,
            false => workload.pipeline.outputs().filter(|port| !port.on_request).cloned().collect(),
        };
        report.not_compared = usual.into_iter().map(|port| port.name).filter(is_left_out).collect();
        report
            .settings
            .extend((!expect.ports.is_empty()).then(|| ("--ports".to_owned(), ports.join(","))));
        if !expect.expect.is_empty() {
            stored.hash(&mut report.input_hashes)?;
            for constant in stored.constants(&workload.pipeline)? {
                if workload
                    .pipeline
                    .constant(&constant.name)
                    .is_some_and(|words| words.view().bytes() != constant.words.view().bytes())
                {
                    report.warnings.push(format!(
                        "the expected outputs were made with another {} than this run's",
                        constant.name
                    ));
                }
            }
            let reader =
                Chain::new(stored.readers(&job.selection.compared, workload.read_options())?);
            supply.files.expected = Some(Box::new(reader));
            job.expected = Expected::Stored;
        }

        let opened =
            target.open(&job.selection, workload.has_our_kernels, &job.patience, report)?;
        job.target = Some(opened.target);
        job.jobs = opened.jobs.filter(|_| share.jobs.is_none()).unwrap_or(job.jobs);
        job.batch = share.batch.unwrap_or_else(|| batch_size(first, opened.batch_scale));
        report.shard = share.shard.map(|shard| report::Shard {
            index: shard.index().into(),
            count: shard.count().into(),
            total_events: session.total(),
            batch: session.job.batch.get() as u64,
        });
        Ok(session)
    }

    /// The events of all shards together, if that is known beforehand.
    fn total(&self) -> Option<u64> {
        match &self.supply.files.inputs {
            Some(reader) => {
                reader.events().map(|events| events.min(self.supply.limit.unwrap_or(u64::MAX)))
            }
            None => self.supply.limit,
        }
    }

    /// The events of this process, if that is known beforehand.
    pub fn own_events(&self) -> Option<u64> {
        Some(self.job.shard.share(self.total()?, self.job.batch.get() as u64))
    }

    /// What the files' readers have to say.
    pub fn notes(&self) -> Vec<String> {
        let files = &self.supply.files;
        files
            .inputs
            .iter()
            .chain(&files.expected)
            .flat_map(|reader| EventReader::notes(&**reader))
            .collect()
    }
}

impl ExpectArgs {
    /// The outputs to compare. A port with no expected words is never filled in from the model.
    fn compared(&self, workload: &Workload, stored: &Inputs) -> Result<Vec<String>> {
        if let Some(path) = stored.others.first() {
            bail!(
                "--expect {0}: give a vector set, or name the port: --expect PORT={0}",
                path.display()
            );
        }
        let (in_sets, named) =
            (stored.in_every_set(&workload.pipeline), stored.named_ports(&workload.pipeline)?);
        let is_known = |port: &String| {
            self.expect.is_empty() || in_sets.contains(port) || named.contains(port)
        };
        if let Some(port) = self.ports.iter().find(|port| !is_known(port)) {
            bail!("--ports names {port}, and --expect has no words for it");
        }
        let ports = match (&self.ports[..], &named[..]) {
            ([], []) => {
                let usual = workload.select(Wanted::Usual)?.compared;
                usual.into_iter().map(|port| port.name).filter(is_known).collect()
            }
            ([], named) => named.to_vec(),
            (ports, _) => ports.to_vec(),
        };
        ensure!(!ports.is_empty(), "--expect holds none of this run's outputs");
        Ok(ports)
    }
}
