//! What the built-in pipelines share to vary their conditions under `fuzz --thorough`.

use std::fmt::Display;
use std::str::FromStr;

use lockstep_model::{Draw, Rng, Style};

/// The settings of one round of a search.
pub type Round = Vec<(String, String)>;

/// One `KEY=VALUE` of a round.
pub fn set(key: &str, value: impl Display) -> (String, String) {
    (key.to_owned(), value.to_string())
}

/// The setting `random:SEED`, which stands for conditions drawn from that seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Random(pub u64);

impl Random {
    /// A seed short enough to read in a command.
    pub fn draw(rng: &mut Rng) -> Self {
        Self(rng.below(1_000_000).into())
    }

    pub fn rng(self) -> Rng {
        Draw::new(self.0, 0, Style::Plain).rng()
    }
}

impl Display for Random {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "random:{}", self.0)
    }
}

impl FromStr for Random {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let seed = text.strip_prefix("random:").and_then(|seed| seed.parse().ok());
        seed.map(Self).ok_or("write random:SEED, with a whole number")
    }
}

/// Where a pipeline's built-in conditions come from.
#[derive(Clone, Copy)]
pub enum BuiltInConditions<T> {
    Named(T),
    Random(Random),
}

/// Reads a setting that names built-in conditions. It excludes `--conditions`.
pub fn conditions<T: Copy>(
    request: &super::Request<'_>,
    key: &str,
    named: &[(&str, T)],
) -> anyhow::Result<Option<BuiltInConditions<T>>> {
    let Some(value) = request.settings.given().get(key) else { return Ok(None) };
    anyhow::ensure!(request.conditions.is_none(), "give --conditions or --set {key}, not both");
    if value.starts_with("random") {
        return Ok(request.settings.get(key)?.map(BuiltInConditions::Random));
    }
    let choice = request.settings.choice(key, named);
    Ok(choice
        .map_err(|error| anyhow::anyhow!("{error}, random:SEED"))?
        .map(BuiltInConditions::Named))
}
