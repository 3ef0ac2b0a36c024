//! How F150 events are generated, checked and counted.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use lockstep_core::f150::words::EventFooter3;
use lockstep_core::f150::{
    self, EMPTY_EVENT_WORDS, FramingError, Grammar, Oddity, Record, RowEvent, error_flags,
};
use lockstep_diff::{Batch, Event, Stream};
use lockstep_model::Draw;
use lockstep_model::f150::{Generator, StripInputs};

use super::config::Config;
use super::ports::{self, STREAMS};
use super::settings::Dialect;
use super::{defects, mutate, shrink, thorough};
use crate::pipelines::variations::Round;
use crate::pipelines::{Events, Objection};

pub struct F150Events {
    config: Arc<Config>,
    /// The generator's scratch, for each thread that has needed one.
    spare_scratch: Mutex<Vec<Vec<u64>>>,
    /// For each port, the `word_count` of the event that was checked last.
    last_counts: Mutex<HashMap<&'static str, usize>>,
}

impl F150Events {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, spare_scratch: Mutex::default(), last_counts: Mutex::default() }
    }

    fn generator(&self) -> Generator<'_> {
        let config = &*self.config;
        let strips = match config.dialect {
            Dialect::ProcessHits => StripInputs::Defined,
            Dialect::Lockstep if config.accepts_conventions => StripInputs::Agreed,
            Dialect::Lockstep => StripInputs::Any,
        };
        Generator::new(&config.pixels, &config.strips, &config.slices, config.population)
            .aiming_at(config.cuts, config.capacities)
            .with_largest(config.largest)
            .with_strips(strips)
            .with_word_count(config.word_count)
    }

    /// What is wrong with the framing, end marks or footer of an input.
    fn flaw(&self, port: &'static str, grammar: Grammar, words: &[u64]) -> Option<String> {
        let broken = |error: FramingError, answer| {
            Some(format!("word {}: broken framing: {error}; {answer}", error.index()))
        };
        let (is_process_hits, answer) = (
            self.config.dialect == Dialect::ProcessHits,
            "the stages answer this event with error bit 2",
        );
        let event = match (port, f150::Event::parse(grammar, words)) {
            ("strip_clusters", _) if is_process_hits => {
                return broken(RowEvent::parse(words).err()?, answer);
            }
            ("strip_rdo", Err(error)) if is_process_hits => {
                return broken(error, "ATLAS's processHits reads on");
            }
            (_, Err(error)) => return broken(error, answer),
            // ATLAS's kernel copies its input's footer, and sets `lastword` by row.
            ("strip_edm_local", Ok(_)) if is_process_hits => return None,
            (_, Ok(event)) => event,
        };
        let runs_on = self.counts_earlier_events(port, event.words());
        let mut oddities = event.oddities();
        let oddity =
            oddities.find(|oddity| !(runs_on && matches!(oddity, Oddity::WordCount(_))))?;
        Some(format!("word {}: {oddity}", oddity.index()))
    }

    /// Whether `word_count` is the index of the event's footer in its file, as ATLAS's loader allows.
    /// Events are checked in order, so the count before this one says where the event starts.
    fn counts_earlier_events(&self, port: &'static str, words: &[u64]) -> bool {
        let count = words.last().map_or(0, |&last| EventFooter3(last).word_count() as usize);
        let mut counts = self.last_counts.lock().expect("nothing panics while it is locked");
        counts.insert(port, count).is_some_and(|earlier| earlier + words.len() == count)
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
        let generator = self.generator();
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
            STREAMS.iter().filter_map(|&(port, grammar)| Some((port, grammar, event.port(port)?)))
        };
        let too_long = inputs()
            .find_map(|(port, _, words)| Some((port, self.beyond_capacity(port, words.len())?)));
        let undefined = self.config.has_process_hits().then(|| defects::undefined(event)).flatten();
        let flaws: Vec<_> = inputs()
            .filter_map(|(port, grammar, words)| {
                Some((port, self.flaw(port, grammar, words.as_slice())?))
            })
            .collect();
        let fatal = too_long.is_some();
        let undefined = undefined.map(|message| ("strip_rdo", message));
        let (port, message) = too_long.into_iter().chain(undefined).chain(flaws).next()?;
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
        if self.config.has_process_hits() && event.port("strip_rdo").is_some() {
            defects::count(event, add);
        }
    }

    fn variations(&self, seed: u64, is_card: bool) -> Vec<Round> {
        thorough::rounds(&self.config, seed, is_card)
    }

    fn untried(&self, is_card: bool) -> Option<String> {
        Some(thorough::untried(&self.config, is_card))
    }

    fn mutate(&self, event: Event<'_>, draw: Draw, inputs: &mut [Stream]) -> Result<bool> {
        let rng = &mut draw.rng();
        for (port, grammar) in STREAMS {
            let Some(stream) = inputs.iter_mut().find(|stream| stream.name == port) else {
                continue;
            };
            let original = event.words(port);
            let is_allowed = |words: &Vec<u64>| {
                words.len() <= self.config.capacity(port)
                    && (port != "strip_rdo" || self.generator().allows_strips(words))
            };
            let mutant = mutate::mutant(grammar, original, rng).filter(is_allowed);
            stream.words.extend(mutant.as_deref().unwrap_or(original));
        }
        Ok(true)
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
