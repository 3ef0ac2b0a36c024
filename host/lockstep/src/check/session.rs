//! A workload, a reference and a target, put together as a job that is ready to run.

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{bail, ensure};
use lockstep_diff::{Batch, Stream};
use lockstep_host::pipeline::{Selection, Wanted};
use lockstep_host::runner::{Expected, Generator, Job, Shard, Supply};
use lockstep_host::target::{Injector, Model};

use super::Check;
use super::inputs::Inputs;
use super::options::Options;
use super::readers::{Chain, Warnings};
use super::workload::{Workload, batch_size};
use crate::designs::Roles;
use crate::failure::{Replay, Rig, Role, witnessed};
use crate::output::spare_inputs;
use crate::search::{Adapted, Fresh, Search};
use crate::subject::{self, fingerprint};
use crate::target::Opening;
use crate::{Error, Outcome, Result};

/// More threads than this only fight over memory, unless the user asks for them.
const MAX_DEFAULT_JOBS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// A job with its events.
pub struct Session {
    pub rig: Arc<Rig>,
    pub supply: Supply,
    /// What makes the supply's events, where that is more than a generator.
    pub search: Option<Arc<Search>>,
    /// The first events, as many as make a batch by default.
    pub first: Batch,
    pub warnings: Warnings,
    /// Whether the target runs the plan for a card, whose kernels have capacities built in.
    pub is_firmware: bool,
    /// Whether the target's first batch may take far longer than the others.
    pub warms_up: bool,
    /// Whether the target is a design, which starts each batch of a search from power-up.
    pub is_design: bool,
    /// For a thorough search, a batch that takes such a design much further, if it is quick enough.
    pub long_batch: Option<NonZeroUsize>,
}

/// What a session is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To hold the check's target against the expected outputs.
    Compare,
    /// To give the expected outputs to a caller who compares them.
    Expect,
    /// To give all of the reference's outputs, those on request too.
    Model,
}

impl Session {
    /// Opens all that a check needs, and records in the outcome what that is.
    pub fn open(check: &Check, purpose: Purpose, outcome: &mut Outcome) -> Result<Self> {
        let Check { pipeline, target, options, monitor } = check;
        let Outcome { subject, observed, .. } = outcome;
        let designs = pipeline.designs()?;
        let design = target.design(&designs).filter(|_| purpose == Purpose::Compare);
        let roles =
            Roles::new(designs, design, options.search.is_some(), options.timeout, monitor)?;
        let mut workload = Workload::open(pipeline, options, roles.has_stalls(), subject)?;
        let stored = Inputs::sort(&options.expect).map_err(Error::input)?;
        let selection = match purpose {
            Purpose::Model if options.ports.is_empty() => workload.select(Wanted::All)?,
            _ => {
                let ports = compared(options, &workload, &stored).map_err(Error::input)?;
                subject
                    .settings
                    .extend(options.ports.first().map(|_| ("--ports".to_owned(), ports.join(","))));
                workload.select(Wanted::Named(&ports))?
            }
        };
        subject.not_compared = left_out(&workload, &selection, pipeline.stage.is_some())?;
        subject.identity.command = if options.search.is_some() { "fuzz" } else { "run" }.to_owned();
        let expected = stored.record(subject).map_err(Error::input)?;
        subject.identity.inputs = fingerprint([workload.contents.join(" "), expected.join(" ")]);
        subject.files.extend(target.files().into_iter().chain(roles.files()));
        if let Some(out) = &options.out {
            spare_inputs("--out", out, &subject.files)?;
        }

        let (mut supply, first) = workload.supply(&selection, options)?;
        let timeout = options.timeout.unwrap_or_else(|| target.default_timeout());
        let mut job = Job::new(selection, monitor.patience(timeout));
        job.shard = options.shard.unwrap_or(Shard::WHOLE);

        if !options.expect.is_empty() {
            observed.warnings.extend(other_constants(&stored, &workload).map_err(Error::input)?);
            let readers = stored.readers(&job.selection.compared, &options.reading);
            supply.files.expected = Some(Box::new(Chain::new(readers.map_err(Error::input)?)));
            job.expected = Expected::Stored;
        } else if let Some(reference) = roles.reference(&job.selection)? {
            // A command would make the headline too long, and so would the pipeline's name twice.
            let (name, own) = (reference.name(), format!("{} in ", subject.pipeline));
            let name = name.strip_prefix(&own).unwrap_or(&name).to_owned();
            subject.reference = job.selection.pipeline.reference.is_none().then_some(name);
            job.expected = Expected::Target(witnessed(reference, Role::Reference));
        } else if roles.has_design_target() {
            // A stage with no model is refused now, and not after the design's long build.
            Model::new(&job.selection.pipeline)?;
        }

        let (mut jobs, mut batch_scale, mut bare_target, mut warms_up) = (None, 1, None, false);
        if purpose == Purpose::Compare {
            let (selection, patience) = (&job.selection, &job.patience);
            let has_our_kernels = pipeline.has_our_kernels()?;
            let opened = target.open(&mut Opening {
                roles: &roles,
                selection,
                has_our_kernels,
                patience,
                monitor,
                subject,
                observed,
            })?;
            let mut running = Arc::clone(&opened.target);
            if let Some(injection) = options.inject {
                running = Arc::new(Injector::new(running, injection, selection.compared.clone()));
                subject.target += &format!(" with the injected fault {injection}");
                subject.settings.insert("--inject".to_owned(), injection.to_string());
            }
            job.target = Some(witnessed(running, Role::Target));
            warms_up = opened.warms_up;
            (jobs, batch_scale, bare_target) =
                (opened.jobs, opened.batch_scale, Some(opened.target));
        }
        subject.identity.firmware += &roles.identity();
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        job.jobs = options.jobs.or(jobs).unwrap_or(cores.min(MAX_DEFAULT_JOBS));
        job.batch = options
            .batch
            .or_else(|| roles.batch(&first))
            .unwrap_or_else(|| batch_size(&first, batch_scale));
        let is_thorough = options.search.as_ref().is_some_and(|search| search.thorough);
        let long_batch = (is_thorough && options.batch.is_none()).then(|| roles.long_batch(&first));
        let long_batch = long_batch.flatten().filter(|long| long.get() > 2 * job.batch.get());
        let search = search(&roles, &mut workload, &mut supply, &job, options)?;
        subject.shard = options.shard.map(|shard| subject::Shard {
            index: shard.index().into(),
            count: shard.count().into(),
            total_events: total(&supply),
            batch: job.batch.get() as u64,
        });

        let (events, seed, replay) = (workload.events, subject.seed, replay(check));
        let is_firmware = target.is_firmware() || roles.has_design_target();
        let rig = Rig {
            job,
            target: bare_target,
            events,
            has_feedback: roles.has_feedback(),
            timeout,
            seed,
            replay,
            monitor: monitor.clone(),
        };
        Ok(Self {
            rig: Arc::new(rig),
            supply,
            search,
            first,
            warnings: workload.warnings,
            warms_up,
            is_design: roles.has_design_target(),
            long_batch,
            is_firmware,
        })
    }

    /// Numbers the generated events from `first`, so that they follow those of another session.
    pub fn start_at(&mut self, first: u64) {
        self.supply.start = first;
        self.supply.generator =
            self.supply.generator.take().map(|Generator { generate, steered }| {
                let shifted = move |index: u64, reached, inputs: &mut [Stream]| {
                    generate(index.saturating_sub(first), reached, inputs)
                };
                Generator { generate: Box::new(shifted), steered }
            });
    }

    /// The events of this process, if that is known beforehand.
    pub fn own_events(&self) -> Option<u64> {
        let (job, events) = (&self.rig.job, total(&self.supply)?.saturating_sub(self.supply.start));
        Some(job.shard.share(events, job.batch.get() as u64))
    }
}

/// Puts a search in the generator's place, if designs give feedback or the user's code repairs events.
fn search(
    roles: &Roles,
    workload: &mut Workload,
    supply: &mut Supply,
    job: &Job,
    options: &Options,
) -> Result<Option<Arc<Search>>> {
    let (selection, events) = (&job.selection, Arc::clone(&workload.events));
    let repair = roles.repair(selection, &events)?;
    if repair.is_some() {
        workload.events = Arc::new(Adapted { events: Arc::clone(&events), repair: repair.clone() });
    }
    let corpus = options.search.as_ref().and_then(|search| search.corpus.as_deref());
    if corpus.is_some() && !roles.has_feedback() {
        return Err(Error::options("--corpus needs feedback, which only C++ and RTL give"));
    }
    let Some(generator) = supply.generator.take_if(|_| repair.is_some() || roles.has_feedback())
    else {
        return Ok(None);
    };
    // With a fixed lag, the events do not depend on the number of threads.
    let lag = if options.events.is_some() { MAX_DEFAULT_JOBS } else { job.jobs };
    let fresh = Fresh { generate: generator.generate, originals: workload.originals };
    let lag = roles.has_feedback().then_some(lag.get() as u64);
    let search = Arc::new(Search::new(
        events,
        &selection.given,
        options.seed.unwrap_or(0),
        fresh,
        repair,
        lag,
    ));
    corpus.map_or(Ok(()), |folder| search.read_corpus(folder, selection)).map_err(Error::input)?;
    supply.search = Some(search.clone());
    Ok(Some(search))
}

/// The events of all shards together, if that is known beforehand.
fn total(supply: &Supply) -> Option<u64> {
    match &supply.files.inputs {
        Some(reader) => reader.events().map(|events| events.min(supply.limit.unwrap_or(u64::MAX))),
        None => supply.limit,
    }
}

/// The outputs to compare. A port with no expected words is never filled in from the model.
fn compared(
    options: &Options,
    workload: &Workload,
    stored: &Inputs,
) -> anyhow::Result<Vec<String>> {
    if let Some(path) = stored.others.first() {
        bail!(
            "--expect {0}: give a vector set, or name the port: --expect PORT={0}",
            path.display()
        );
    }
    let (in_sets, named) =
        (stored.in_every_set(&workload.pipeline), stored.named_ports(&workload.pipeline)?);
    let is_known =
        |port: &String| options.expect.is_empty() || in_sets.contains(port) || named.contains(port);
    if let Some(port) = options.ports.iter().find(|port| !is_known(port)) {
        bail!("--ports names {port}, and --expect has no words for it");
    }
    let ports = match (&options.ports[..], &named[..]) {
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

/// The usual outputs of the pipeline, or of its one stage, that are not compared.
fn left_out(workload: &Workload, selection: &Selection, is_one_stage: bool) -> Result<Vec<String>> {
    let usual = match is_one_stage {
        true => workload.select(Wanted::Usual)?.compared,
        false => workload.pipeline.outputs().filter(|port| !port.on_request).cloned().collect(),
    };
    let is_left_out = |name: &String| selection.compared.iter().all(|port| port.name != *name);
    Ok(usual.into_iter().map(|port| port.name).filter(is_left_out).collect())
}

/// A warning for each constant in which the stored expected outputs differ from this run.
fn other_constants(stored: &Inputs, workload: &Workload) -> anyhow::Result<Vec<String>> {
    let mut constants = stored.constants(&workload.pipeline)?;
    constants.retain(|theirs| {
        let ours = workload.pipeline.constant(&theirs.name);
        ours.is_some_and(|words| words.view().bytes() != theirs.words.view().bytes())
    });
    let warning =
        |name| format!("the expected outputs were made with another {name} than this run's");
    Ok(constants.into_iter().map(|constant| warning(constant.name)).collect())
}

/// What the command line needs to run a saved failure again, if it can name pipeline and target.
fn replay(Check { pipeline, target, options, .. }: &Check) -> Option<Replay> {
    Some(Replay {
        pipeline: pipeline.argument()?.to_owned(),
        settings: pipeline.settings.clone(),
        stage: pipeline.stage.clone(),
        ports: options.ports.clone(),
        known: options.known.as_ref().map(|known| known.path().display().to_string()),
        expects_the_set: !options.expect.is_empty(),
        target: target.arguments()?,
        inject: options.inject,
        timeout: options.timeout,
    })
}
