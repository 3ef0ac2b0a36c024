//! What the unit tests share.

use lockstep_core::f150::words::{GlobalHit1, GlobalHit2, ModuleHeader};
use lockstep_core::f150::{DEFAULT_HEADER, Event, Grammar, Hit, Writer};
use lockstep_core::{Coverage, Word};
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::Draw;

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(150), failure_persistence: None, ..Config::default() }
}

pub fn header(hash: u64) -> ModuleHeader {
    ModuleHeader(0x55 << 56 | 1 << 24 | hash << 8)
}

pub fn hit(layer: i64, rad: i64, phi: i64, z: i64) -> Hit {
    let position = GlobalHit1(0)
        .wrapping(GlobalHit1::LYR, layer)
        .wrapping(GlobalHit1::RAD, rad)
        .wrapping(GlobalHit1::PHI, phi)
        .wrapping(GlobalHit1::Z, z);
    Hit { position, origin: GlobalHit2(0) }
}

pub fn written(write: impl FnOnce(&mut Writer)) -> Vec<u64> {
    let mut words = vec![0; 1 << 15];
    let mut writer = Writer::new(&mut words, DEFAULT_HEADER).unwrap();
    write(&mut writer);
    let written = writer.finish(0);
    assert!(!written.overflowed);
    words[..written.words].to_vec()
}

/// The words of each group of an event, and its error flags.
pub fn records(grammar: Grammar, words: &[u64]) -> (Vec<Vec<u64>>, u64) {
    let event = Event::parse(grammar, words).unwrap();
    (
        event.groups().map(|group| [group.header, group.payload].concat()).collect(),
        event.error_flags(),
    )
}

/// The stages with their conditions and settings.
pub struct Chain {
    pub pixels: Vec<Module>,
    pub strips: Vec<Module>,
    pub slices: Vec<Slice>,
    pub cuts: Cuts,
}

pub struct PixelOutputs {
    pub hits: Vec<u64>,
    pub edm: Vec<u64>,
    pub slices: Vec<u64>,
    pub tracks: Vec<u64>,
    pub coverage: Coverage,
}

pub struct StripOutputs {
    pub clusters: Vec<u64>,
    pub hits: Vec<u64>,
    pub edm: Vec<u64>,
    pub coverage: Coverage,
}

impl Default for Chain {
    fn default() -> Self {
        let (pixels, strips) = (barrel::pixels().collect(), barrel::strips().collect());
        Self { pixels, strips, slices: vec![Slice::DEFAULT], cuts: Cuts::DEFAULT }
    }
}

/// Runs a stage into buffers of these capacities.
fn run<const N: usize, E: core::fmt::Debug>(
    capacities: [usize; N],
    coverage: &mut Coverage,
    stage: impl FnOnce([&mut [u64]; N]) -> Result<Outcome<N>, E>,
) -> [Vec<u64>; N] {
    let mut outputs = capacities.map(|capacity| vec![0; capacity]);
    let outcome = stage(outputs.each_mut().map(Vec::as_mut_slice)).unwrap();
    outputs.iter_mut().zip(outcome.words).for_each(|(output, words)| output.truncate(words));
    *coverage |= outcome.coverage;
    outputs
}

impl Chain {
    pub fn generator(&self, population: Population) -> Generator<'_> {
        Generator::new(&self.pixels, &self.strips, &self.slices, population)
    }

    pub fn generate(&self, population: Population, draw: Draw) -> [Vec<u64>; 2] {
        strategy::generated(&self.generator(population), draw)
    }

    pub fn pixels(&self, rdos: &[u64]) -> PixelOutputs {
        let (mut coverage, capacity) = (Coverage::NONE, Capacities::DEFAULT.slices as usize);
        let mut scratch = vec![7; pixel_clustering_scratch(rdos.len())];
        let [hits, edm] = run([10 * rdos.len() + 6; 2], &mut coverage, |outputs| {
            pixel_clustering(&self.pixels, rdos, &mut scratch, outputs)
        });
        let [slices] = run([capacity], &mut coverage, |[output]| {
            slicing(&self.slices, &self.cuts, &hits, output)
        });
        let mut scratch = vec![7; inside_out_scratch(slices.len())];
        let [tracks] = run([capacity], &mut coverage, |[output]| {
            inside_out(&self.slices, &self.cuts, &slices, &mut scratch, output)
        });
        PixelOutputs { hits, edm, slices, tracks, coverage }
    }

    pub fn strips(&self, rdos: &[u64]) -> StripOutputs {
        let (mut coverage, capacities) = (Coverage::NONE, [36 * rdos.len() + 6; 2]);
        let [clusters, local] =
            run(capacities, &mut coverage, |outputs| strip_clustering(&self.strips, rdos, outputs));
        let [hits, edm] = run(capacities, &mut coverage, |outputs| {
            strip_l2g(&self.strips, [&clusters, &local], outputs)
        });
        StripOutputs { clusters, hits, edm, coverage }
    }
}
