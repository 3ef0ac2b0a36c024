//! The settings and conditions of a run, and the constants that carry them in a vector set.

use anyhow::{Context, Result};
use lockstep_diff::Words;
use lockstep_host::pipeline::Constant;
use lockstep_model::ecal::{Conditions, Generator, PulseClass, Settings};
use self_cell::self_cell;
use zerocopy::IntoBytes;

use super::tables::{NAMES, Tables};
use super::{files, settings};
use crate::pipelines::Request;
use crate::pipelines::variations::{self, BuiltInConditions};

self_cell! {
    /// The tables, with the view of them that has been checked once.
    struct CheckedTables {
        owner: Tables,
        #[covariant]
        dependent: Conditions,
    }
}

pub struct Config {
    tables: CheckedTables,
    pub settings: Settings,
    /// The channels in a generated event.
    pub channels: u32,
    /// The most channels in a fuzzed event.
    pub largest: u32,
    /// Whether the conditions are the user's.
    pub has_own_conditions: bool,
    /// What generated channels hold; `None` for a mix.
    pub pulses: Option<PulseClass>,
}

impl Config {
    pub fn new(request: &Request<'_>) -> Result<Self> {
        let tables = tables(request)?;
        let is_default = tables.borrow_owner().bytes() == Tables::cmssw().bytes();
        Ok(Self {
            settings: settings::of_stages(request)?,
            channels: settings::channels(request, "channels", settings::DEFAULT_CHANNELS)?,
            largest: settings::channels(request, "largest", Generator::LARGEST)?,
            has_own_conditions: request.conditions.is_some() || !is_default,
            pulses: settings::pulses(request)?,
            tables,
        })
    }

    pub fn conditions(&self) -> Conditions<'_> {
        *self.tables.borrow_dependent()
    }

    /// Every constant of this pipeline is made of 32-bit words.
    pub fn constants(&self) -> Vec<Constant> {
        let (rules, timing) = (self.settings.rules as u32, u32::from(self.settings.timing));
        let tables = NAMES.into_iter().zip(self.tables.borrow_owner().bytes());
        tables
            .chain([("rules", rules.as_bytes()), ("timing", timing.as_bytes())])
            .map(|(name, bytes)| Constant {
                name: name.into(),
                words: Words::from_slice(32, bytes),
            })
            .collect()
    }
}

/// The conditions that a request asks for: from a file or a vector set, or built in.
fn tables(request: &Request<'_>) -> Result<CheckedTables> {
    let built_in: [(_, fn() -> Tables); 2] = [("cmssw", Tables::cmssw), ("varied", Tables::varied)];
    let made = variations::conditions(request, "constants", &built_in)?.map(|asked| match asked {
        BuiltInConditions::Named(make) => make(),
        BuiltInConditions::Random(random) => Tables::random(&mut random.rng()),
    });
    let (tables, origin) = match (made, request.conditions) {
        (Some(tables), _) => (Ok(tables), "the built-in conditions".to_owned()),
        (None, Some(path)) => (files::json::read(path), path.display().to_string()),
        (None, None) => (Tables::stored(request), "the vector set's conditions".to_owned()),
    };
    CheckedTables::try_new(tables.context(origin.clone())?, Tables::check).context(origin)
}
