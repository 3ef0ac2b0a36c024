//! The pipelines that the commands can open: the built-in ones, and a user's TOML file.

mod ecal;
mod edits;
mod f150;
mod pixel;
mod settings;
pub mod user;
mod variations;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use lockstep_core::Layout;
use lockstep_diff::{Batch, Event, EventReader, Stream, Words};
use lockstep_host::pipeline::{Constant, Pipeline};
use lockstep_model::Draw;

pub use settings::{Setting, Settings, settings_table};

use crate::event_writer::first_too_wide;

/// Every built-in pipeline.
pub const BUILT_IN: &[BuiltIn] = &[pixel::PIPELINE, f150::PIPELINE, ecal::PIPELINE];

/// A built-in pipeline, before its settings and conditions are known.
pub struct BuiltIn {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it does, in one line.
    pub about: &'static str,
    /// What `--set` can change.
    pub settings: &'static [Setting],
    /// Its word formats.
    pub layouts: &'static [Layout<'static>],
    /// Applies settings and conditions.
    pub open: fn(&Request<'_>) -> Result<Opened>,
}

/// What the user asked of a pipeline. Flags come before a vector set, and that before defaults.
pub struct Request<'a> {
    /// The values of `--set`.
    pub settings: &'a Settings,
    /// The file of `--conditions`.
    pub conditions: Option<&'a Path>,
    /// The inputs that are neither vector sets nor `PORT=FILE`. Some may carry conditions.
    pub files: &'a [&'a Path],
    /// The constants of the vector set being replayed, with the widths of the pipeline's default ones.
    /// They are unchecked, and any may be absent.
    pub stored: &'a [Constant],
}

impl<'a> Request<'a> {
    /// The words of a constant in the vector set being replayed.
    pub fn stored(&self, name: &str) -> Option<&'a Words> {
        self.stored.iter().find(|constant| constant.name == name).map(|constant| &constant.words)
    }

    /// The choice whose number a 32-bit constant of that set holds.
    pub fn stored_choice<T: Copy>(&self, name: &str, choices: &[T]) -> Result<Option<T>> {
        match self.stored(name).map(|words| words.view().as_slice::<u32>()) {
            None => Ok(None),
            Some(&[number]) if (number as usize) < choices.len() => {
                Ok(Some(choices[number as usize]))
            }
            Some(_) => bail!("{name}.hex must hold one word, from 0 to {}", choices.len() - 1),
        }
    }
}

/// A pipeline, ready to run.
pub struct Opened {
    /// Its ports, constants and stages.
    pub pipeline: Pipeline,
    /// What it knows of its events.
    pub events: Arc<dyn Events>,
    /// The events of [`Request::files`], a reader for each file that holds any.
    pub readers: Vec<Box<dyn EventReader>>,
}

/// What a pipeline knows about its events: how to make, check, describe and shrink them.
///
/// Under `--stage` or `PORT=FILE`, an event may lack input ports, or have ports that stages write.
pub trait Events: Send + Sync {
    /// Appends one event's words to `inputs`, which are the pipeline's inputs in order.
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()>;

    /// Examines an event from a user's file before it is run.
    fn check(&self, event: Event<'_>) -> Option<Objection>;

    /// Adds to the counts that the summary gives, such as of modules hit, from an event's inputs and
    /// expected outputs. It is called for every event, so it must be cheap.
    fn count(&self, _event: Event<'_>, _add: &mut dyn FnMut(&'static str, u64)) {}

    /// A kind of fault that no event can show under these conditions, and the way round.
    fn blind_spot(&self) -> Option<&'static str> {
        None
    }

    /// The settings of each round of `fuzz --thorough`. A card's kernels may have conditions built in.
    fn variations(&self, _seed: u64, _is_card: bool) -> Vec<Vec<(String, String)>> {
        Vec::new()
    }

    /// What only [`Self::variations`] try, as a phrase: `other constants, and larger events`.
    fn untried(&self, _is_card: bool) -> Option<String> {
        None
    }

    /// Appends to `inputs`, which are ports of a user's sound `event`, a sound copy of it with a few
    /// changes, and says whether it did. If not, the search changes fields by their layouts.
    fn mutate(&self, _event: Event<'_>, _draw: Draw, _inputs: &mut [Stream]) -> Result<bool> {
        Ok(false)
    }

    /// What a pipeline file says of each input, by which a search can change any of its fields.
    fn shapes(&self) -> &[user::events::Shape] {
        &[]
    }

    /// The names of an event's removable parts in the plural, coarsest first: `modules`, `hits`.
    fn levels(&self) -> &'static [&'static str];

    /// How many parts an event has at one of [`Self::levels`].
    fn parts(&self, event: Event<'_>, level: usize) -> usize;

    /// Appends to `smaller` the words of a sound event that has only the parts that `keep` marks.
    /// The caller ends the event.
    fn keep(&self, event: Event<'_>, level: usize, keep: &[bool], smaller: &mut Batch);

    /// Appends to `candidates`, as an event each, sound copies of a small event with one field made
    /// simpler. Repeating this must come to an end.
    fn simplify(&self, event: Event<'_>, candidates: &mut Batch);

    /// The bytes of the largest event that counts as small for [`Self::simplify`].
    fn small_bytes(&self) -> usize {
        4096
    }

    /// Whether the user's code repairs or rejects each event, so that no other may change one.
    fn is_repaired(&self) -> bool {
        false
    }
}

/// What is wrong with an event in a user's file.
pub struct Objection {
    /// The port concerned. The caller names its file.
    pub port: String,
    /// The word and the cause.
    pub message: String,
    /// Whether the event cannot be run. If not, it is a stimulus like any other, and only warns.
    pub fatal: bool,
}

/// What is wrong with a user's event at `position`, by the rules for all inputs and by its pipeline's.
pub(crate) fn objection(events: &dyn Events, inputs: &Batch, position: usize) -> Option<Objection> {
    let unsound = inputs.streams.iter().find_map(|stream| {
        let words = stream.event(position)?;
        let unknown = |index| format!("word {index} has unknown bits, which no input may");
        let too_wide = |index| format!("word {index} has more than {} bits", words.width());
        let message = words.first_unknown().map(unknown).or(first_too_wide(words).map(too_wide))?;
        Some(Objection { port: stream.name.clone(), message, fatal: true })
    });
    unsound.or_else(|| events.check(inputs.event(position)))
}

/// The built-in pipeline of this name.
pub fn built_in(name: &str) -> Result<&'static BuiltIn> {
    match BUILT_IN.iter().find(|pipeline| pipeline.name == name) {
        Some(pipeline) => Ok(pipeline),
        None => {
            let names: Vec<_> = BUILT_IN.iter().map(|pipeline| pipeline.name).collect();
            bail!("no pipeline is called {name:?}; there are {}", names.join(", "))
        }
    }
}

/// What a command's PIPELINE names.
pub enum Recipe {
    /// One of [`BUILT_IN`].
    BuiltIn(&'static BuiltIn),
    /// A user's pipeline file.
    File(PathBuf),
}

/// The built-in pipeline of this name, or else the pipeline file at this path.
pub fn find(name: &str) -> Result<Recipe> {
    match built_in(name) {
        Ok(pipeline) => Ok(Recipe::BuiltIn(pipeline)),
        Err(_) if name.contains(['/', '.']) || Path::new(name).is_file() => {
            Ok(Recipe::File(name.into()))
        }
        Err(error) => bail!("{error}, or give a pipeline's TOML file"),
    }
}

impl Recipe {
    /// Its file, unless it is built in.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::BuiltIn(_) => None,
            Self::File(path) => Some(path),
        }
    }

    /// Whether its OpenCL C is Lockstep's, so that a match says nothing of the user's firmware.
    pub fn has_our_kernels(&self) -> Result<bool> {
        self.file().map_or(Ok(true), |path| Ok(!user::has_own_source(path)?))
    }

    /// What `--set` can change.
    pub fn settings(&self) -> Result<&'static [Setting]> {
        match self {
            Self::BuiltIn(pipeline) => Ok(pipeline.settings),
            Self::File(path) => user::settings(path),
        }
    }

    /// Applies settings and conditions.
    pub fn open(&self, request: &Request<'_>) -> Result<Opened> {
        match self {
            Self::BuiltIn(pipeline) => (pipeline.open)(request),
            Self::File(path) => user::open(path, request),
        }
    }

    /// The pipeline with these settings and its default conditions.
    pub fn open_with(&self, settings: &Settings) -> Result<Opened> {
        self.open(&Request { settings, conditions: None, files: &[], stored: &[] })
    }
}

impl BuiltIn {
    /// The pipeline with its default settings and conditions.
    pub fn open_default(&self) -> Result<Opened> {
        let settings = &Settings::default();
        (self.open)(&Request { settings, conditions: None, files: &[], stored: &[] })
    }
}
