//! The CMS ECAL multifit: its settings, conditions and events.

mod conditions;
mod json;
mod shrink;
mod stages;
mod table;
mod tolerance;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use lockstep_core::ecal::{self, Crystal};
use lockstep_diff::{Batch, Event, EventReader, Stream, Words};
use lockstep_host::pipeline::Constant;
use lockstep_model::Draw;
use lockstep_model::ecal::{Conditions, Digis, Error, Generator, PulseClass, Rules, Settings};

use super::{BuiltIn, Events, Objection, Opened, Request, Setting};
use conditions::Tables;
use table::Table;
use tolerance::Strictness;

const DEFAULT_CHANNELS: u32 = 1000;

pub const PIPELINE: BuiltIn = BuiltIn {
    name: "ecal",
    about: "CMS ECAL multifit amplitude and time",
    settings: &[
        Setting {
            key: "rules",
            default: "portable",
            about: "the version of CMSSW to follow: portable (its GPU kernels) or cpu",
        },
        Setting { key: "timing", default: "true", about: "compute times" },
        Setting {
            key: "level",
            default: "exact",
            about: "how closely to compare: exact, A (times within tolerance) or B (all floats)",
        },
        Setting {
            key: "constants",
            default: "cmssw",
            about: "the built-in conditions: cmssw (its defaults) or varied (by crystal and gain)",
        },
        Setting {
            key: "channels",
            default: "1000",
            about: "the channels in a generated event; the whole detector has 75848",
        },
        Setting {
            key: "pulses",
            default: "mixed",
            about: "what they hold: mixed, noise, small, medium, large, pileup, shift, gain6, \
                    gain1, slew, saturated, early_switch, odd or arbitrary",
        },
    ],
    layouts: ecal::LAYOUTS,
    open,
};

fn open(request: &Request<'_>) -> Result<Opened> {
    let settings = settings(request)?;
    let strictness = request.settings.get("level")?.unwrap_or(Strictness::Exact);
    let channels = request.settings.get("channels")?.unwrap_or(DEFAULT_CHANNELS);
    ensure!(
        channels <= Crystal::COUNT,
        "--set channels={channels}: the detector has only {}",
        Crystal::COUNT
    );
    let classes = PulseClass::NAMED.iter().map(|&(name, class)| (name, Some(class)));
    let classes: Vec<_> = [("mixed", None)].into_iter().chain(classes).collect();
    let class = request.settings.choice("pulses", &classes)?.flatten();

    let (conditions, constants) = Tables::open(request)?;
    let mut pipeline = stages::pipeline(conditions, settings, strictness);
    pipeline.constants = constants;
    for (name, value) in [("rules", settings.rules as u32), ("timing", settings.timing.into())] {
        pipeline.constants.push(constant(name, &[value]));
    }
    let readers =
        request.files.iter().map(|path| Box::new(Table::new(path)) as Box<dyn EventReader>);
    let events = EcalEvents {
        generator: Generator::new(conditions, channels, class),
        has_default_constants: conditions.calibrations() == Conditions::DEFAULT.calibrations(),
    };
    Ok(Opened { pipeline, events: Arc::new(events), readers: readers.collect() })
}

fn settings(request: &Request<'_>) -> Result<Settings> {
    let names = [("portable", Rules::Portable), ("cpu", Rules::Cpu)];
    let rules = request.stored_choice("rules", &names.map(|(_, rules)| rules))?;
    let timing = request.stored_choice("timing", &[false, true])?;
    let default = Settings::default();
    Ok(Settings::new(
        request.settings.choice("rules", &names)?.or(rules).unwrap_or(default.rules),
        request.settings.get("timing")?.or(timing).unwrap_or(default.timing),
    ))
}

/// Every constant of this pipeline is made of 32-bit words.
fn constant<T: zerocopy::IntoBytes + zerocopy::Immutable>(name: &str, records: &[T]) -> Constant {
    Constant { name: name.to_owned(), words: Words::from_slice(32, records) }
}

fn digis(event: Event<'_>) -> Result<Digis<'_>, Error> {
    Digis::new(event.words("ids"), event.words("samples"))
}

struct EcalEvents {
    generator: Generator<'static>,
    has_default_constants: bool,
}

impl Events for EcalEvents {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let [ids, samples] = inputs else { bail!("ecal generates ids and samples together") };
        let channels = self.generator.event(draw);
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
        self.has_default_constants.then_some(
            "These constants are alike in all crystals, so a wrong one can pass. Try --set constants=varied.",
        )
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
