//! How ECAL events are generated, checked and counted.

use std::sync::Arc;

use anyhow::{Result, bail};
use lockstep_core::ecal;
use lockstep_diff::{Batch, Event, Stream};
use lockstep_model::Draw;
use lockstep_model::ecal::{Conditions, Error, Generator};

use super::config::Config;
use super::ports::digis;
use super::{mutate, shrink, thorough};
use crate::pipelines::variations::Round;
use crate::pipelines::{Events, Objection};

pub struct EcalEvents {
    config: Arc<Config>,
}

impl EcalEvents {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config }
    }
}

impl Events for EcalEvents {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let [ids, samples] = inputs else { bail!("ecal generates ids and samples together") };
        let Config { channels, pulses, largest, .. } = *self.config;
        let generator = Generator::new(self.config.conditions(), channels, pulses);
        let channels = generator.with_largest(largest).event(draw);
        let count = channels.len();
        let room = ids.words.grow(count).iter_mut().zip(samples.words.grow(count * ecal::SAMPLES));
        for ((id_word, sample_words), (id, samples)) in room.zip(channels) {
            (*id_word, *sample_words) = (id.0, samples.map(|sample| sample.0));
        }
        Ok(())
    }

    fn check(&self, event: Event<'_>) -> Option<Objection> {
        let channels = event.port("ids")?.len();
        let (port, message) = match (digis(event), event.port("amplitude")) {
            (Err(error @ Error::Id { .. }), _) => ("ids", error.to_string()),
            (Err(error), _) => ("samples", format!("{error}, ten for each id")),
            (Ok(_), Some(amplitude)) if amplitude.len() != channels => {
                ("amplitude", format!("{} amplitudes, but {channels} ids", amplitude.len()))
            }
            (Ok(_), _) => return None,
        };
        Some(Objection { port: port.to_owned(), message, fatal: true })
    }

    fn count(&self, event: Event<'_>, add: &mut dyn FnMut(&'static str, u64)) {
        add("channels", event.words::<u32>("ids").len() as u64);
    }

    fn blind_spot(&self) -> Option<&'static str> {
        (self.config.conditions().calibrations() == Conditions::DEFAULT.calibrations()).then_some(
            "These constants are alike in all crystals, so a wrong one can pass. Try --set constants=varied.",
        )
    }

    fn variations(&self, seed: u64, _is_card: bool) -> Vec<Round> {
        thorough::rounds(&self.config, seed)
    }

    fn untried(&self, _is_card: bool) -> Option<String> {
        Some(thorough::untried(&self.config))
    }

    fn mutate(&self, event: Event<'_>, draw: Draw, inputs: &mut [Stream]) -> Result<bool> {
        mutate::mutate(event, inputs, &mut draw.rng());
        Ok(true)
    }

    fn levels(&self) -> &'static [&'static str] {
        &["channels"]
    }

    fn parts(&self, event: Event<'_>, _level: usize) -> usize {
        event.words::<u32>("ids").len()
    }

    fn keep(&self, event: Event<'_>, _level: usize, keep: &[bool], smaller: &mut Batch) {
        shrink::keep(event, keep, smaller);
    }

    fn simplify(&self, event: Event<'_>, candidates: &mut Batch) {
        shrink::simplify(event, candidates);
    }
}
