//! What `--set` can change in the ECAL pipeline.

use anyhow::{Result, ensure};
use lockstep_core::ecal::Crystal;
use lockstep_model::ecal::{PulseClass, Rules, Settings};

use crate::pipelines::{Request, Setting};

pub const DEFAULT_CHANNELS: u32 = 1000;

pub const SETTINGS: &[Setting] = &[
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
        about: "the built-in conditions: cmssw (its defaults), varied (by crystal and gain) or random:SEED",
    },
    Setting {
        key: "channels",
        default: "1000",
        about: "the channels in a generated event; the whole detector has 75848",
    },
    Setting { key: "largest", default: "8200", about: "the most channels in a fuzzed event" },
    Setting {
        key: "pulses",
        default: "mixed",
        about: "what they hold: mixed, noise, small, medium, large, pileup, shift, gain6, \
                gain1, slew, saturated, early_switch, odd or arbitrary",
    },
];

/// What both stages are told.
pub fn of_stages(request: &Request<'_>) -> Result<Settings> {
    let names = [("portable", Rules::Portable), ("cpu", Rules::Cpu)];
    let rules = request.stored_choice("rules", &names.map(|(_, rules)| rules))?;
    let timing = request.stored_choice("timing", &[false, true])?;
    let default = Settings::default();
    Ok(Settings::new(
        request.settings.choice("rules", &names)?.or(rules).unwrap_or(default.rules),
        request.settings.get("timing")?.or(timing).unwrap_or(default.timing),
    ))
}

/// A setting that is a number of channels.
pub fn channels(request: &Request<'_>, key: &str, default: u32) -> Result<u32> {
    let channels = request.settings.get(key)?.unwrap_or(default);
    ensure!(
        channels <= Crystal::COUNT,
        "--set {key}={channels}: the detector has only {}",
        Crystal::COUNT
    );
    Ok(channels)
}

/// What generated channels hold; `None` for a mix.
pub fn pulses(request: &Request<'_>) -> Result<Option<PulseClass>> {
    let classes = PulseClass::NAMED.iter().map(|&(name, class)| (name, Some(class)));
    let classes: Vec<_> = [("mixed", None)].into_iter().chain(classes).collect();
    Ok(request.settings.choice("pulses", &classes)?.flatten())
}
