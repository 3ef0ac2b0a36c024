//! How F150 events are generated, checked and counted.

use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use lockstep_core::f150::{self, EMPTY_EVENT_WORDS, Grammar, Record, error_flags};
use lockstep_diff::{Batch, Event, Stream};
use lockstep_model::Draw;
use lockstep_model::f150::Generator;

use super::config::Config;
use super::ports::{self, STREAMS};
use super::shrink;
use crate::pipelines::{Events, Objection};

pub struct F150Events {
    config: Arc<Config>,
    /// The generator's scratch, for each thread that has needed one.
    spare_scratch: Mutex<Vec<Vec<u64>>>,
}

impl F150Events {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, spare_scratch: Mutex::default() }
    }

    fn beyond_capacity(&self, port: &str, words: usize) -> Option<String> {
        let capacity = self.config.capacity(port);
        (words > capacity).then(|| {
            format!("{words} words exceed its capacity of {capacity}; raise --set capacity.{port}")
        })
    }
}

impl Events for F150Events {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let Config { pixels, strips, slices, cuts, capacities, population } = &*self.config;
        let generator =
            Generator::new(pixels, strips, slices, *population).aiming_at(*cuts, *capacities);
        let [pixel_rdo, strip_rdo] = inputs else {
            bail!("f150 generates pixel_rdo and strip_rdo together");
        };
        let spare = || self.spare_scratch.lock().expect("nothing panics while it is locked");
        let (mut scratch, room) = (spare().pop().unwrap_or_default(), generator.room(draw.style));
        scratch.resize(room, 0);
        let starts = [pixel_rdo.words.len(), strip_rdo.words.len()];
        let rooms = [pixel_rdo.words.grow(room), strip_rdo.words.grow(room)];
        let lengths = generator.generate(draw, &mut scratch, rooms)?;
        spare().push(scratch);
        for ((stream, start), words) in inputs.iter_mut().zip(starts).zip(lengths) {
            stream.words.truncate(start + words);
            if let Some(message) = self.beyond_capacity(&stream.name, words) {
                bail!("generated event {}, {}: {message}", draw.index, stream.name);
            }
        }
        Ok(())
    }

    fn check(&self, event: Event<'_>) -> Option<Objection> {
        let inputs = || {
            STREAMS.iter().filter_map(|&(port, grammar)| {
                let words = event.port(port)?.as_slice();
                Some((port, words.len(), f150::Event::parse(grammar, words)))
            })
        };
        let too_long =
            inputs().find_map(|(port, words, _)| Some((port, self.beyond_capacity(port, words)?)));
        let broken = inputs().filter_map(|(port, _, parsed)| {
            let error = parsed.err()?;
            let answer = "the stages answer this event with error bit 2";
            Some((port, format!("word {}: broken framing: {error}; {answer}", error.index())))
        });
        let odd = inputs().filter_map(|(port, _, parsed)| {
            let oddity = parsed.ok()?.oddities().next()?;
            Some((port, format!("word {}: {oddity}", oddity.index())))
        });
        let fatal = too_long.is_some();
        let (port, message) = too_long.into_iter().chain(broken).chain(odd).next()?;
        Some(Objection { port: port.to_owned(), message, fatal })
    }

    fn count(&self, event: Event<'_>, add: &mut dyn FnMut(&'static str, u64)) {
        for (port, record, container, [found, cut]) in [
            (
                "pixel_edm",
                Record::PixelEdm,
                "pixel_container",
                ["pixel clusters", "pixel clusters beyond the container"],
            ),
            (
                "strip_edm",
                Record::StripEdm,
                "strip_container",
                ["strip clusters", "strip clusters beyond the container"],
            ),
        ] {
            let records =
                event.words::<u64>(port).len().saturating_sub(EMPTY_EVENT_WORDS) / record.words();
            add(found, records as u64);
            if event.port(container).is_some() {
                add(cut, records.saturating_sub(self.config.capacity(container)) as u64);
            }
        }
        if let Ok(tracks) = f150::Event::parse(Grammar::Tracks, event.words("tracks")) {
            add("tracks", tracks.groups().count() as u64);
        }
        let flags = STREAMS.iter().fold(0, |all, (port, _)| all | ports::flags(event.words(port)));
        add("events with dropped hits", (flags & error_flags::DROPPED != 0).into());
    }

    fn levels(&self) -> &'static [&'static str] {
        shrink::LEVELS
    }

    fn parts(&self, event: Event<'_>, level: usize) -> usize {
        shrink::parts(event, level)
    }

    fn keep(&self, event: Event<'_>, level: usize, keep: &[bool], smaller: &mut Batch) {
        shrink::keep(event, level, keep, smaller);
    }

    fn simplify(&self, event: Event<'_>, candidates: &mut Batch) {
        shrink::simplify(&self.config, event, candidates);
    }
}
