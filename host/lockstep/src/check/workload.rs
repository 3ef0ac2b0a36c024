//! A pipeline with its events: what every kind of check starts from.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::anyhow;
use lockstep_core::Coverage;
use lockstep_diff::{Batch, EventReader, Stream};
use lockstep_host::pipeline::{Available, Selection, Wanted};
use lockstep_host::runner::{Generator, Supply};
use lockstep_model::{Draw, Style};

use super::inputs::Inputs;
use super::mutants::Mutants;
use super::options::Options;
use super::readers::{Chain, Examined, Held, Warnings};
use crate::failure::bytes;
use crate::pipelines::{Events, Opened};
use crate::search::{Adapted, add_stalls};
use crate::subject::{Subject, fingerprint};
use crate::{Description, Error, Pipeline, Result};
use lockstep_sim::STALLS_PORT;

const DEFAULT_EVENTS: u64 = 100;
/// Unless the user says otherwise, a batch has as many events as first reach one of these.
const BATCH_BYTES: usize = 3 << 20;
const BATCH_EVENTS: usize = 256;
/// A search starts from as many of the user's events as first reach this size.
const ORIGINALS_BYTES: usize = 256 << 20;

/// An open pipeline, before its ports are chosen.
pub struct Workload {
    pub pipeline: Description,
    pub events: Arc<dyn Events>,
    pub warnings: Warnings,
    /// What each input holds, in their order.
    pub contents: Vec<String>,
    /// How many of the user's own events a search starts from.
    pub originals: u64,
    stage: Option<String>,
    inputs: Inputs,
    /// The readers of a detector's own files, or of events in memory.
    readers: Vec<Box<dyn EventReader>>,
    /// The ports that the user's events hold; `None` if the events are generated.
    available: Option<Vec<String>>,
}

/// A pipeline with the conditions and settings that a vector set holds.
pub fn open_for_set(pipeline: &Pipeline, set: &Path, subject: &mut Subject) -> Result<Description> {
    let options = Options { inputs: vec![set.into()], ..Options::default() };
    Ok(Workload::open(pipeline, &options, false, subject)?.pipeline)
}

impl Workload {
    /// Opens the pipeline and its files, and records what they are.
    pub fn open(
        chosen: &Pipeline,
        options: &Options,
        is_rtl: bool,
        subject: &mut Subject,
    ) -> Result<Self> {
        chosen.name().clone_into(&mut subject.pipeline);
        let settings = chosen.parsed_settings()?;
        let inputs = Inputs::sort(options.input_files()).map_err(Error::input)?;
        let stored = match inputs.sets[..] {
            [] => Vec::new(),
            _ => inputs.constants(&chosen.plain().describe()?).map_err(Error::input)?,
        };
        let files: Vec<&Path> = inputs.others.iter().map(PathBuf::as_path).collect();
        let Opened { mut pipeline, mut events, mut readers } = chosen.open(&files, &stored)?;
        // The user's own events bring no stalls, and are stalled by a hash of their words.
        let brings_none =
            !inputs.by_port.is_empty() || !readers.is_empty() || options.held.is_some();
        if is_rtl && !brings_none && inputs.sets.iter().all(|set| set.has(STALLS_PORT)) {
            add_stalls(&mut pipeline);
            events = Arc::new(Adapted { events, repair: None });
        }
        if let Some(known) = &options.known {
            subject.add_known(known)?;
            known.apply(&mut pipeline.ports).map_err(Error::input)?;
        }

        let held = options.held.clone().map(Held::new);
        if let Some(name) =
            held.iter().flat_map(Held::ports).find(|name| pipeline.port(name).is_none())
        {
            return Err(Error::options(format!("{} has no port {name:?}", pipeline.name)));
        }
        let named = inputs.named_ports(&pipeline).map_err(Error::input)?;
        let kinds = [
            inputs.sets.first().map(|_| inputs.in_every_set(&pipeline)),
            inputs.by_port.first().map(|_| named),
            readers.first().map(|reader| reader.ports()),
            held.as_ref().map(Held::ports),
        ];
        let mut kinds = kinds.into_iter().flatten();
        let available = kinds.next();
        if kinds.next().is_some() {
            let advice = "give one kind of input: vector sets, PORT=FILE or a detector's own files";
            return Err(Error::options(advice));
        }
        readers.extend(held.map(|held| Box::new(held) as Box<dyn EventReader>));

        subject.pipeline.clone_from(&pipeline.name);
        subject.settings.clone_from(settings.given());
        subject.settings.extend(chosen.stage.clone().map(|stage| ("--stage".to_owned(), stage)));
        let is_drawn = available.is_none() || options.search.is_some();
        subject.seed = is_drawn.then(|| options.seed.unwrap_or(0));
        let mut contents = inputs.record(subject).map_err(Error::input)?;
        if !inputs.by_port.is_empty() {
            contents.push(fingerprint([format!("{:?}", options.reading)]));
        }
        for path in chosen.files() {
            subject.add_file(&path)?;
        }
        let (stage, warnings) = (chosen.stage.clone(), Warnings::default());
        Ok(Self {
            pipeline,
            events,
            warnings,
            contents,
            originals: 0,
            stage,
            inputs,
            readers,
            available,
        })
    }

    /// The stages that the inputs reach and these outputs need.
    pub fn select(&self, wanted: Wanted<'_>) -> Result<Selection> {
        let available = self.available.as_deref().map_or(Available::Inputs, Available::Ports);
        let selection = self.pipeline.select(available, self.stage.as_deref(), wanted);
        selection.map_err(|error| match self.inputs.sets.first() {
            Some(set) => Error::input(anyhow!("{}: {error}", set.folder().display())),
            None => error.into(),
        })
    }

    /// The events, and a copy of as many of the first as make a good batch. It can be called once.
    pub fn supply(&mut self, selection: &Selection, options: &Options) -> Result<(Supply, Batch)> {
        let (mut supply, mut first) = (Supply::default(), Batch::new(&selection.given));
        supply.limit = options.events;
        let seed = options.seed.unwrap_or(0);
        let generator = match (&self.available, &options.search) {
            (None, search) => {
                supply.limit = supply.limit.or(search.is_none().then_some(DEFAULT_EVENTS));
                self.generator(seed, search.is_some())
            }
            (Some(_), None) => {
                let reader = self.read(selection, options, &mut first, is_a_batch)?;
                supply.files.inputs = Some(Box::new(reader));
                return Ok((supply, first));
            }
            (Some(_), Some(_)) => {
                let mut originals = Batch::new(&selection.given);
                let is_enough = |events: &Batch| bytes(events) >= ORIGINALS_BYTES;
                self.read(selection, options, &mut originals, is_enough)?;
                if is_enough(&originals) {
                    let (count, most) = (originals.events(), ORIGINALS_BYTES >> 20);
                    self.warn(format!(
                        "the search starts from the first {count} events, which fill {most} MB"
                    ));
                }
                self.originals = originals.events() as u64;
                Mutants::new(originals, &selection.given, &self.events, seed).generator()
            }
        };
        while !is_a_batch(&first) && supply.limit.is_none_or(|end| (first.events() as u64) < end) {
            (generator.generate)(first.events() as u64, Coverage::NONE, &mut first.streams)
                .map_err(|cause| Error::input(anyhow::Error::from_boxed(cause)))?;
            first.end_event();
        }
        supply.generator = Some(generator);
        Ok((supply, first))
    }

    /// A reader of the user's events, the first of which are copied to `first`.
    fn read(
        &mut self,
        selection: &Selection,
        options: &Options,
        first: &mut Batch,
        is_enough: impl Fn(&Batch) -> bool,
    ) -> Result<Examined> {
        for (name, path) in &self.inputs.by_port {
            let file = format!("{name}={}", path.display());
            if selection.pipeline.producer(name).is_some() {
                return Err(Error::options(format!(
                    "{file}: {name} is an output of this run; give expected outputs with --expect"
                )));
            }
            if selection.given.iter().all(|port| port.name != *name) {
                self.warn(format!("{file} is not read, as no stage of this run needs it"));
            }
        }
        let mut readers =
            self.inputs.readers(&selection.given, &options.reading).map_err(Error::input)?;
        readers.append(&mut self.readers);
        let (events, warnings) = (Arc::clone(&self.events), Arc::clone(&self.warnings));
        let mut reader = Examined::new(Chain::new(readers), events, warnings);
        let looked = reader.look_ahead(first, is_enough);
        looked.map_err(|cause| Error::input(anyhow::Error::from_boxed(cause)))?;
        match first.events() {
            0 => Err(Error::input(anyhow!("the inputs hold no event"))),
            _ => Ok(reader),
        }
    }

    fn warn(&self, warning: String) {
        self.warnings.lock().into_iter().for_each(|mut warnings| warnings.push(warning.clone()));
    }

    fn generator(&self, seed: u64, steered: bool) -> Generator {
        let events = Arc::clone(&self.events);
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
