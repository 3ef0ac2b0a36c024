//! How pixel events are generated, checked and counted.

use std::sync::Arc;

use anyhow::{Result, bail};
use lockstep_diff::{Batch, Event, Stream};
use lockstep_model::Draw;
use lockstep_model::pixel::{Generator, modules_hit};

use super::config::Config;
use super::ports::{append, inputs, push_event};
use super::settings::MAX_WORDS;
use super::{mutate, shrink, thorough};
use crate::pipelines::variations::Round;
use crate::pipelines::{Events, Objection};

pub struct PixelEvents {
    config: Arc<Config>,
    generator: Generator,
}

impl PixelEvents {
    pub fn new(config: Arc<Config>) -> Self {
        Self { generator: Generator::new(config.decoder().cabling, config.hazards), config }
    }
}

impl Events for PixelEvents {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let [Stream { words, .. }, Stream { words: feds, .. }] = inputs else {
            bail!("pixel generates words and feds together");
        };
        let (start, pairs) = (feds.len(), self.config.words / 2);
        let room = (words.grow(2 * pairs), feds.grow(pairs));
        let end = start + self.generator.generate(&self.config.decoder(), draw, room.0, room.1);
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
            add("modules hit", modules_hit(self.config.level, module.as_slice()) as u64);
        }
    }

    fn variations(&self, seed: u64, _is_card: bool) -> Vec<Round> {
        thorough::rounds(&self.config, seed)
    }

    fn untried(&self, _is_card: bool) -> Option<String> {
        Some(thorough::untried(&self.config))
    }

    fn mutate(&self, event: Event<'_>, draw: Draw, inputs: &mut [Stream]) -> Result<bool> {
        mutate::mutate(&self.config, event, inputs, &mut draw.rng());
        Ok(true)
    }

    fn levels(&self) -> &'static [&'static str] {
        shrink::LEVELS
    }

    fn parts(&self, event: Event<'_>, level: usize) -> usize {
        let parts = inputs(event)
            .map(|event| shrink::part_of_each_word(&self.config.decoder(), event, level));
        parts.and_then(|parts| parts.into_iter().max()).map_or(0, |last| last + 1)
    }

    fn keep(&self, event: Event<'_>, level: usize, keep: &[bool], smaller: &mut Batch) {
        if let Some(event) = inputs(event) {
            let parts = shrink::part_of_each_word(&self.config.decoder(), event, level);
            let (words, feds) = shrink::kept(event, |index| keep[parts[index]]);
            append(smaller, &words, &feds);
        }
    }

    fn simplify(&self, event: Event<'_>, candidates: &mut Batch) {
        if let Some(event) = inputs(event) {
            shrink::simplify(&self.config.decoder(), event, |words, feds| {
                push_event(candidates, words, feds)
            });
        }
    }
}
