//! Events made to find faults: which crystals they hold, and how each one's samples are chosen.

use lockstep_core::Coverage;
use lockstep_core::ecal::Crystal;

use super::crystal_at;
use super::limits::probe;
use super::samples::{SampleMaker, Samples, notable};
use super::sized::Run;
use crate::Rng;
use crate::ecal::{Case, Conditions};

/// One event in this many walks through all crystals, so that a fault in a single one is soon met.
const SWEEP_EVERY: u64 = 4;
const SWEEP_CHANNELS: u32 = 128;
/// Shares no factor with the number of crystals, and spreads one event over the whole detector.
const SWEEP_STRIDE: u64 = 46_877;
/// With fewer calibrations than this, their probes would only repeat.
const MANY_CALIBRATIONS: usize = 256;

/// The state of one event.
pub struct Fuzzer {
    pub channels: u32,
    /// Where the event's part of the walk starts, if it has one.
    sweep: Option<u64>,
    run: Option<Run>,
    reached: Coverage,
    previous: Option<(Crystal, Samples)>,
}

impl Fuzzer {
    pub fn new(index: u64, reached: Coverage, run: Option<Run>, rng: &mut Rng) -> Self {
        let sweep = (index % SWEEP_EVERY == SWEEP_EVERY - 1)
            .then_some(index / SWEEP_EVERY % u64::from(Crystal::COUNT) * u64::from(SWEEP_CHANNELS));
        let channels = match rng.below(16) {
            _ if sweep.is_some() => SWEEP_CHANNELS,
            0 => 0,
            1 => 1,
            _ => rng.between(2, 64),
        };
        let channels = run.as_ref().map_or(channels, |run| run.channels);
        Self { channels, sweep, run, reached, previous: None }
    }

    pub fn channel(
        &mut self,
        conditions: Conditions,
        position: u32,
        rng: &mut Rng,
    ) -> (Crystal, Samples) {
        if let Some(channel) =
            self.run.as_ref().and_then(|run| run.channel(conditions, position, rng))
        {
            return channel;
        }
        let crystal = match (self.sweep, self.previous) {
            (Some(start), _) => crystal_at((start + u64::from(position)) * SWEEP_STRIDE),
            (None, Some((previous, _))) if rng.one_in(12) => {
                crystal_at((previous.index() + rng.below(2)).into())
            }
            _ => edge_crystal(rng),
        };
        let wanted = Case::ALL[rng.below(Case::ALL.len() as u32) as usize];
        let (calibration, parameters) =
            (conditions.calibration(crystal), conditions.parameters(crystal.subdetector()));
        let mut maker = SampleMaker { calibration, parameters, rng };
        let samples = match self.previous {
            _ if conditions.calibrations().len() >= MANY_CALIBRATIONS && maker.rng.one_in(6) => {
                probe(crystal, calibration, parameters)
            }
            _ if !self.reached.has(wanted) => maker.aim_at(wanted),
            Some((_, previous)) if maker.rng.one_in(16) => maker.edited(previous),
            _ => maker.any(),
        };
        *self.previous.insert((crystal, samples))
    }
}

fn edge_crystal(rng: &mut Rng) -> Crystal {
    let positive_z = rng.one_in(2);
    let crystal = if rng.one_in(2) {
        Crystal::barrel(positive_z, notable(rng, 1, 85), notable(rng, 1, 360))
    } else {
        // Walking along a row from outside the ring, or from inside it, ends on its edge.
        let (start, iy, step) = (notable(rng, 1, 100), notable(rng, 1, 100), rng.pick([1, 99]));
        (0..100)
            .find_map(|steps| Crystal::endcap(positive_z, (start - 1 + steps * step) % 100 + 1, iy))
    };
    crystal.unwrap_or_default()
}
