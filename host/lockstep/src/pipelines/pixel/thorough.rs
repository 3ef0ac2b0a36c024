//! What `fuzz --thorough` varies in the pixel pipeline.

use lockstep_core::pixel::Options;

use super::config::Config;
use crate::pipelines::variations::{Random, Round, set};

/// Its pairs are more than 2¹⁶.
const LARGE_EVENT: usize = 140_000;

pub fn untried(config: &Config) -> String {
    let maps = if config.has_own_map { "" } else { "other cabling maps, " };
    format!(
        "{maps}other values of quality and errors, and events of more than {} words",
        config.words
    )
}

pub fn rounds(config: &Config, seed: u64) -> Vec<Round> {
    let rng = &mut Random(seed).rng();
    let mut map =
        || Vec::from_iter((!config.has_own_map).then(|| set("cabling", Random::draw(rng))));
    let Options { quality, errors, .. } = config.options;
    let (large, quality, errors) =
        (set("words", LARGE_EVENT), set("quality", !quality), set("errors", !errors));
    vec![
        vec![large.clone()],
        map(),
        [map(), vec![quality.clone(), large]].concat(),
        vec![errors.clone()],
        [map(), vec![quality, errors]].concat(),
    ]
}
