//! CMS pixel raw-to-digi: its settings, conditions and events.

mod explain;
mod files;
mod raw_file;
mod shrink;
mod stages;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use lockstep_core::pixel::{self, Cabling, Decoder, Dialect, Hit, Options, SLOTS, Slot};
use lockstep_diff::{Batch, Event, Stream, Words};
use lockstep_host::pipeline::Constant;
use lockstep_model::pixel::{Generator, built_in_map, modules_hit};
use lockstep_model::{Draw, Level};

use super::{BuiltIn, Events, Objection, Opened, Request, Setting};

/// The most words in an event: over 400 times a real one.
const MAX_WORDS: usize = 1 << 24;
const DEFAULT_WORDS: usize = 36_000;

pub const PIPELINE: BuiltIn = BuiltIn {
    name: "pixel",
    about: "CMS Phase-1 pixel raw-to-digi",
    settings: &[
        Setting {
            key: "dialect",
            default: "standalone",
            about: "the upstream decoder to follow: standalone, patatrack, cmssw-gpu or cmssw-cpu",
        },
        Setting { key: "quality", default: "true", about: "drop the hits of ROCs marked bad" },
        Setting { key: "errors", default: "true", about: "record errors" },
        Setting {
            key: "words",
            default: "36000",
            about: "the words in a generated event; when fuzzing, the most in one",
        },
        Setting {
            key: "hazards",
            default: "true",
            about: "also generate words whose upstream result is accidental or undefined",
        },
    ],
    layouts: pixel::LAYOUTS,
    open,
};

type Map = Box<[Slot; SLOTS]>;

fn open(request: &Request<'_>) -> Result<Opened> {
    let options = options(request)?;
    let words = request.settings.get("words")?.unwrap_or(DEFAULT_WORDS);
    ensure!(
        words.is_multiple_of(2) && (2..=MAX_WORDS).contains(&words),
        "--set words={words}: an event has an even number of words, from 2 to {MAX_WORDS}"
    );
    let hazards = request.settings.get("hazards")?.unwrap_or(true);

    let (map, readers) = files::read(request, stored_map(request)?)?;
    let map = map.unwrap_or_else(|| {
        let mut map = zeroed();
        built_in_map(&mut map);
        map
    });
    // Every thread's model borrows the map until the command ends.
    let decoder = Decoder::new(Cabling::new(Box::leak(map)), options);

    let mut pipeline = stages::pipeline(decoder);
    let constant = |name: &str, words| Constant { name: name.to_owned(), words };
    let setting = |name, value: u32| constant(name, Words::from_slice(32, &[value]));
    pipeline.constants = vec![
        constant("cabling", Words::from_slice(64, decoder.cabling.slots())),
        setting("dialect", options.dialect as u32),
        setting("quality", options.quality.into()),
        setting("record_errors", options.errors.into()),
    ];
    let generator = Generator::new(decoder.cabling, hazards);
    let events = PixelEvents { decoder, generator, pairs: words / 2, level: Level::new() };
    Ok(Opened { pipeline, events: Arc::new(events), readers })
}

/// A large array, made on the heap.
fn zeroed<T: Copy + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().ok().expect("the length is right")
}

fn options(request: &Request<'_>) -> Result<Options> {
    let names = Dialect::NAMES.iter().copied();
    let dialects: Vec<_> = names.zip(Dialect::ALL.iter().copied()).collect();
    let dialect = request.stored_choice("dialect", Dialect::ALL)?;
    let quality = request.stored_choice("quality", &[false, true])?;
    let errors = request.stored_choice("record_errors", &[false, true])?;
    let default = Options::default();
    Ok(Options::new(
        request.settings.choice("dialect", &dialects)?.or(dialect).unwrap_or(default.dialect),
        request.settings.get("quality")?.or(quality).unwrap_or(default.quality),
        request.settings.get("errors")?.or(errors).unwrap_or(default.errors),
    ))
}

fn stored_map(request: &Request<'_>) -> Result<Option<Map>> {
    let whole = |words: &Words| {
        let map = words.view().as_slice::<Slot>().to_vec().try_into().ok();
        map.with_context(|| format!("cabling.hex has {} words, but a map has {SLOTS}", words.len()))
    };
    request.stored("cabling").map(whole).transpose()
}

/// An event's `words` and `feds`, if it has them and they go together.
fn inputs(event: Event<'_>) -> Option<lockstep_model::pixel::Event<'_>> {
    lockstep_model::pixel::Event::new(event.port("words")?.as_slice(), event.words("feds")).ok()
}

/// Appends an event to the `words` and `feds` of a batch, where it has them.
fn push_event(batch: &mut Batch, words: &[Hit], feds: &[u8]) {
    for stream in append(batch, words, feds) {
        stream.end_event();
    }
}

/// As [`push_event`], but leaves the event open, and gives the streams that took its words.
fn append<'a>(batch: &'a mut Batch, words: &[Hit], feds: &[u8]) -> Vec<&'a mut Stream> {
    let append = |stream: &'a mut Stream| {
        match stream.name.as_str() {
            "words" => stream.words.extend(words),
            "feds" => stream.words.extend(feds),
            _ => return None,
        }
        Some(stream)
    };
    batch.streams.iter_mut().filter_map(append).collect()
}

struct PixelEvents {
    decoder: Decoder<'static>,
    generator: Generator,
    pairs: usize,
    level: Level,
}

impl Events for PixelEvents {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let [Stream { words, .. }, Stream { words: feds, .. }] = inputs else {
            bail!("pixel generates words and feds together");
        };
        let start = feds.len();
        let room = (words.grow(2 * self.pairs), feds.grow(self.pairs));
        let end = start + self.generator.generate(&self.decoder, draw, room.0, room.1);
        words.truncate(2 * end);
        feds.truncate(end);
        Ok(())
    }

    fn check(&self, event: Event<'_>) -> Option<Objection> {
        let len = |port| event.port(port).map(|words| words.len());
        let (port, message) = match [len("words"), len("feds"), len("module"), len("digi")] {
            [Some(words), ..] if words > MAX_WORDS => {
                ("words", format!("{words} words are more than the limit of {MAX_WORDS}"))
            }
            [Some(words), ..] if !words.is_multiple_of(2) => {
                ("words", format!("{words} words are an odd number, but a FED sends pairs"))
            }
            [Some(words), Some(feds), ..] if words != 2 * feds => {
                ("feds", format!("{feds} FED bytes, but {words} words need {}", words / 2))
            }
            [.., Some(modules), Some(digis)] if modules != digis => {
                ("digi", format!("{digis} words, but module has {modules}"))
            }
            _ => return None,
        };
        Some(Objection { port: port.to_owned(), message, fatal: true })
    }

    fn count(&self, event: Event<'_>, add: &mut dyn FnMut(&'static str, u64)) {
        if let Some(module) = event.port("module") {
            add("modules hit", modules_hit(self.level, module.as_slice()) as u64);
        }
    }

    fn levels(&self) -> &'static [&'static str] {
        shrink::LEVELS
    }

    fn parts(&self, event: Event<'_>, level: usize) -> usize {
        let parts =
            inputs(event).map(|event| shrink::part_of_each_word(&self.decoder, event, level));
        parts.and_then(|parts| parts.into_iter().max()).map_or(0, |last| last + 1)
    }

    fn keep(&self, event: Event<'_>, level: usize, keep: &[bool], smaller: &mut Batch) {
        if let Some(event) = inputs(event) {
            let parts = shrink::part_of_each_word(&self.decoder, event, level);
            let (words, feds) = shrink::kept(event, |index| keep[parts[index]]);
            append(smaller, &words, &feds);
        }
    }

    fn simplify(&self, event: Event<'_>, candidates: &mut Batch) {
        if let Some(event) = inputs(event) {
            shrink::simplify(&self.decoder, event, |words, feds| {
                push_event(candidates, words, feds)
            });
        }
    }
}
