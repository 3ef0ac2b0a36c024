//! A pipeline with its events: what `run`, `model`, `fuzz` and `bench` all start from.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use lockstep_core::Coverage;
use lockstep_diff::files::ReadOptions;
use lockstep_diff::{Batch, Stream};
use lockstep_host::pipeline::{Available, Pipeline, Selection, Wanted};
use lockstep_host::runner::{Generator, Supply};
use lockstep_model::{Draw, Style};

use super::inputs::{Inputs, hash_file};
use super::readers::{Chain, Examined, Warnings};
use crate::pipelines::{self, Events, Opened, Request, Settings};
use crate::report::Report;

const DEFAULT_EVENTS: u64 = 100;
/// Unless the user says otherwise, a batch has as many events as first reach one of these.
const BATCH_BYTES: usize = 3 << 20;
const BATCH_EVENTS: usize = 256;

/// Which pipeline, and how it is set up.
#[derive(Clone, clap::Args)]
pub struct PipelineArgs {
    /// pixel, f150, ecal, or a pipeline's TOML file
    pub pipeline: String,
    /// Change a setting; `lockstep list PIPELINE` shows them
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Pipeline")]
    pub set: Vec<String>,
    /// The cabling map, geometry or calibration [default: built in]
    #[arg(long, value_name = "FILE", help_heading = "Pipeline")]
    pub conditions: Option<PathBuf>,
    /// Run this stage alone, on the model's inputs
    #[arg(long, value_name = "NAME", help_heading = "Pipeline")]
    pub stage: Option<String>,
}

/// How many events, and which.
#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Events")]
pub struct GeneratorArgs {
    /// How many events to generate, or the most to read
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub events: Option<u64>,
    /// The seed of generated events [default: 0]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
}

/// Where the events come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// These INPUT words, or plain generated events if they hold none.
    Inputs(&'a [OsString], &'a ReadOptions),
    /// The generator at its most devious, with no end unless one is set.
    Fuzz,
}

/// An open pipeline, before its ports are chosen.
pub struct Workload {
    pub pipeline: Pipeline,
    pub events: Arc<dyn Events>,
    pub warnings: Warnings,
    pub has_our_kernels: bool,
    stage: Option<String>,
    generator: GeneratorArgs,
    is_fuzz: bool,
    options: ReadOptions,
    inputs: Inputs,
    detector_files: Vec<Box<dyn lockstep_diff::EventReader>>,
    /// The ports that files hold; `None` if the events are generated.
    available: Option<Vec<String>>,
}

impl Workload {
    /// Opens the pipeline and its files, and tells the report what they are.
    pub fn open(
        args: &PipelineArgs,
        generator: GeneratorArgs,
        source: Source<'_>,
        report: &mut Report,
    ) -> Result<Self> {
        report.pipeline.clone_from(&args.pipeline);
        let recipe = pipelines::find(&args.pipeline)?;
        let settings = Settings::parse(&args.set, recipe.settings()?)?;
        let (inputs, options) = match source {
            Source::Inputs(words, options) => (Inputs::sort(words)?, options.clone()),
            Source::Fuzz => Default::default(),
        };
        let files: Vec<&Path> = inputs.others.iter().map(PathBuf::as_path).collect();
        let request = Request {
            settings: &settings,
            conditions: args.conditions.as_deref(),
            files: &files,
            stored: &[],
        };
        let Opened { pipeline, events, readers } = if inputs.sets.is_empty() {
            recipe.open(&request)?
        } else {
            let stored = &inputs.constants(&recipe.open_with(&Settings::default())?.pipeline)?;
            recipe.open(&Request { stored, ..request })?
        };

        let kinds = [
            inputs.sets.first().map(|_| inputs.in_every_set(&pipeline)),
            inputs.by_port.first().map(|_| inputs.named_ports(&pipeline)).transpose()?,
            readers.first().map(|reader| reader.ports()),
        ];
        let mut kinds = kinds.into_iter().flatten();
        let available = kinds.next();
        ensure!(
            kinds.next().is_none(),
            "give one kind of input: vector sets, PORT=FILE or a detector's own files"
        );

        report.pipeline.clone_from(&pipeline.name);
        report.settings.clone_from(settings.given());
        report.settings.extend(args.stage.clone().map(|stage| ("--stage".to_owned(), stage)));
        report.seed = available.is_none().then(|| generator.seed.unwrap_or(0));
        inputs.hash(&mut report.input_hashes)?;
        for path in args.conditions.as_deref().into_iter().chain(recipe.file()) {
            hash_file(path, &mut report.input_hashes)?;
        }
        let (stage, is_fuzz) = (args.stage.clone(), matches!(source, Source::Fuzz));
        let warnings = Warnings::default();
        Ok(Self {
            pipeline,
            events,
            warnings,
            has_our_kernels: recipe.has_our_kernels()?,
            stage,
            generator,
            is_fuzz,
            options,
            inputs,
            detector_files: readers,
            available,
        })
    }

    /// The stages that the inputs reach and these outputs need.
    pub fn select(&self, wanted: Wanted<'_>) -> Result<Selection> {
        let available = self.available.as_deref().map_or(Available::Inputs, Available::Ports);
        self.pipeline.select(available, self.stage.as_deref(), wanted).map_err(|error| {
            match self.inputs.sets.first() {
                Some(set) => anyhow!("{}: {error}", set.folder().display()),
                None => error.into(),
            }
        })
    }

    pub fn read_options(&self) -> &ReadOptions {
        &self.options
    }

    /// The events, and a copy of as many of the first as make a good batch. It can be called once.
    pub fn supply(&mut self, selection: &Selection) -> Result<(Supply, Batch)> {
        let (mut supply, mut first) = (Supply::default(), Batch::new(&selection.given));
        supply.limit = self.generator.events;
        if self.available.is_none() {
            supply.limit = supply.limit.or((!self.is_fuzz).then_some(DEFAULT_EVENTS));
            let generator = supply.generator.insert(self.generator());
            while !is_a_batch(&first)
                && supply.limit.is_none_or(|limit| (first.events() as u64) < limit)
            {
                (generator.generate)(first.events() as u64, Coverage::NONE, &mut first.streams)
                    .map_err(|error| anyhow!(error))?;
                first.end_event();
            }
            return Ok((supply, first));
        }
        for (name, path) in &self.inputs.by_port {
            let file = format!("{name}={}", path.display());
            ensure!(
                selection.pipeline.producer(name).is_none(),
                "{file}: {name} is an output of this run; give expected outputs with --expect"
            );
            if selection.given.iter().all(|port| port.name != *name) {
                let unread = format!("{file} is not read, as no stage of this run needs it");
                self.warnings.lock().map_err(|error| anyhow!("{error}"))?.push(unread);
            }
        }
        let mut readers = self.inputs.readers(&selection.given, &self.options)?;
        readers.append(&mut self.detector_files);
        let mut reader = Examined::new(
            Chain::new(readers),
            Arc::clone(&self.events),
            Arc::clone(&self.warnings),
            first,
        );
        let first = reader.look_ahead(is_a_batch).map_err(|error| anyhow!(error))?.clone();
        ensure!(first.events() > 0, "the inputs hold no event");
        supply.files.inputs = Some(Box::new(reader));
        Ok((supply, first))
    }

    fn generator(&self) -> Generator {
        let (events, seed, steered) =
            (Arc::clone(&self.events), self.generator.seed.unwrap_or(0), self.is_fuzz);
        let generate = move |index, reached, inputs: &mut [Stream]| {
            let style = if steered { Style::Fuzz { reached } } else { Style::Plain };
            Ok(events.generate(Draw::new(seed, index, style), inputs)?)
        };
        Generator { generate: Box::new(generate), steered }
    }
}

/// How many events like these make a batch, with `scale` times the usual bytes.
pub fn batch_size(events: &Batch, scale: usize) -> NonZeroUsize {
    let size = (BATCH_BYTES * events.events()).div_ceil(bytes(events).max(1)) * scale;
    NonZeroUsize::new(size.min(BATCH_EVENTS)).unwrap_or(NonZeroUsize::MIN)
}

fn is_a_batch(events: &Batch) -> bool {
    bytes(events) >= BATCH_BYTES || events.events() >= BATCH_EVENTS
}

/// The memory that a batch's words take.
pub fn bytes(events: &Batch) -> usize {
    events.streams.iter().map(|stream| stream.words.view().bytes().len()).sum()
}
