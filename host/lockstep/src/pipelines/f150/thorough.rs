//! What `fuzz --thorough` varies in the F150 pipeline.

use lockstep_core::f150::{EMPTY_EVENT_WORDS, Record};
use lockstep_model::Rng;
use lockstep_model::f150::{Capacities, Cut, Cuts, Slice};

use super::config::Config;
use super::ports::STRIP_CLUSTERING;
use super::settings::by_port;
use crate::pipelines::variations::{Random, Round, set};

/// More modules, clusters and words than 16 bits can count.
const LARGE_EVENT: u32 = 66_000;
/// The words of a slice with as many hits, and some to spare.
const ROOMY: u32 = 145_000;
/// The largest size in the rounds that vary conditions, which should not spend their time on large events.
const SMALL_EVENT: u32 = 300;
/// More slices than ten bits can count. The first 576 cover the built-in barrel.
const MANY_REGIONS: &str = "0..1024";
/// A common distance between hits of layers 0 and 2. Only so wide a gap tests a seed's inner two hits.
const WIDE_GAP: u32 = 32_000;
/// Two slices that share no hit, so that one may start far into a stream.
const OPPOSITE_REGIONS: &str = "34,50";

pub fn untried(config: &Config, is_card: bool) -> String {
    let sizes = format!("events of more than {} modules, clusters or words", config.largest);
    let geometry = if config.has_own_geometry { "" } else { "geometries, " };
    if is_card {
        sizes
    } else {
        format!("other {geometry}regions, cuts and capacities, and {sizes}")
    }
}

pub fn rounds(config: &Config, seed: u64, is_card: bool) -> Vec<Round> {
    let large = || set("largest", LARGE_EVENT);
    // A card's kernels have their conditions built in.
    if is_card {
        return vec![vec![large()]];
    }
    let rng = &mut Random(seed).rng();
    let geometry = |rng: &mut Rng| vec![set("geometry", Random::draw(rng))];
    let roomy = ["capacity.slices", "capacity.tracks"].map(|key| set(key, ROOMY));
    let (some_cuts, other_cuts) = Cut::ALL.split_at(Cut::ALL.len() / 2);
    let mut rounds = vec![[&[large(), set("regions", OPPOSITE_REGIONS)][..], &roomy].concat()];
    rounds.extend(
        [
            [regions(3, rng), cuts(some_cuts, rng)].concat(),
            [regions(2, rng), cuts(other_cuts, rng), geometry(rng)].concat(),
            small_capacities(0, rng),
            [small_capacities(1, rng), geometry(rng)].concat(),
            vec![set("regions", MANY_REGIONS), set("cut.gap", WIDE_GAP)],
        ]
        .map(|conditions| [conditions, vec![set("largest", SMALL_EVENT)]].concat()),
    );
    rounds.iter_mut().for_each(|round| round.retain(|(key, _)| !is_fixed(config, key)));
    rounds
}

/// Whether a setting must not be varied. One that differs from its default was chosen, perhaps by a
/// vector set.
fn is_fixed(config: &Config, key: &str) -> bool {
    match key.split_once('.') {
        Some(("cut", wanted)) => Cut::ALL
            .iter()
            .any(|&(cut, name)| name == wanted && config.cuts.get(cut) != Cuts::DEFAULT.get(cut)),
        // ATLAS's strip kernel is undefined for an output that does not fit.
        Some((_, port)) if config.has_process_hits() && STRIP_CLUSTERING.contains(&port) => true,
        Some((_, wanted)) => by_port(&mut { Capacities::DEFAULT })
            .iter()
            .any(|(port, default)| *port == wanted && config.capacity(port) != **default as usize),
        None => {
            key == "geometry" && config.has_own_geometry
                || key == "regions" && config.slices != [Slice::DEFAULT]
        }
    }
}

fn regions(count: usize, rng: &mut Rng) -> Round {
    let mut slice = || Slice::random(rng).to_array().map(|number| number.to_string()).join(":");
    vec![set("regions", (0..count).map(|_| slice()).collect::<Vec<_>>().join(","))]
}

fn cuts(cuts: &[(Cut, &str)], rng: &mut Rng) -> Round {
    cuts.iter().map(|&(cut, name)| set(&format!("cut.{name}"), cut.random(rng))).collect()
}

/// Capacities that small events fill. Each port holds fewer clusters than the ports that feed it, so
/// that it overflows before they do. EDM and track buffers are `lacking` words short of holding a whole
/// number of records.
fn small_capacities(lacking: u32, rng: &mut Rng) -> Round {
    let [pixel, strip] = [Record::PixelEdm, Record::StripEdm].map(|record| record.words() as u32);
    let frame = EMPTY_EVENT_WORDS as u32 - lacking;
    let capacities = [
        ("pixel_hits", rng.between(200, 400)),
        ("pixel_edm", frame + pixel * rng.between(30, 60)),
        ("pixel_container", rng.between(8, 25)),
        ("slices", rng.between(100, 180)),
        ("tracks", frame + 11 * rng.between(2, 3) + 13 * rng.between(1, 2)),
        ("strip_clusters", rng.between(60, 100)),
        ("strip_edm_local", frame + strip * rng.between(45, 60)),
        ("strip_hits", rng.between(40, 75)),
        ("strip_edm", frame + strip * rng.between(25, 40)),
        ("strip_container", rng.between(4, 20)),
    ];
    capacities.map(|(port, capacity)| set(&format!("capacity.{port}"), capacity)).to_vec()
}
