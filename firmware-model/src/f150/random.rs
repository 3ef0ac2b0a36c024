//! Conditions drawn at random. The built-in ones have small numbers, upright sensors and one slice
//! in the middle of the detector, so they leave much of the firmware's arithmetic idle.

use super::geometry::MAX_CHANNELS;
use super::polar::HALF_TURN;
use super::{Cut, Cuts, Detector, Module, Slice};
use crate::Rng;

impl Module {
    /// A module of any size, place and tilt, which passes [`Self::check`]. One in sixteen is a gap.
    pub fn random(detector: Detector, rng: &mut Rng) -> Self {
        if rng.one_in(16) {
            return Self::default();
        }
        // Most are large enough for any cluster, and lie where no position saturates.
        let is_wild = rng.one_in(4);
        let mut channels = || rng.near_limits(if is_wild { 1 } else { 760 }, MAX_CHANNELS as u32);
        let (nrow, ncol) = (channels(), if detector == Detector::Pixel { channels() } else { 1 });
        let [pu, pv] = [(); 2].map(|()| magnitude(if is_wild { 30 } else { 21 }, rng));
        let mut vector = |bits| [(); 3].map(|()| magnitude(bits, rng) as i32 * rng.pick([-1, 1]));
        let (centre, u, v) = (vector(if is_wild { 30 } else { 25 }), vector(30), vector(30));
        let [lyr, ring] = [7, 63].map(|usual| rng.near_limits(0, if is_wild { 63 } else { usual }));
        Self { modid: rng.bits() as u32, lyr, ring, nrow, ncol, pu, pv, centre, u, v }
    }
}

/// Below 2 to the power of `bits`, and mostly not far below.
fn magnitude(bits: u32, rng: &mut Rng) -> u32 {
    let fewer = rng.below(bits);
    let bits = rng.pick([bits, bits, bits - 1, fewer]);
    rng.near_limits(0, (1 << bits) - 1)
}

impl Slice {
    /// A slice whose tracks cross the built-in barrel, often where φ wraps or changes sign. It has any
    /// number and region labels.
    pub fn random(rng: &mut Rng) -> Self {
        let anywhere = rng.below(32);
        let phi_bin = rng.pick([15, 16, 15, 16, 0, 31, anywhere, anywhere]);
        let region = phi_bin | rng.below(2) << 5 | rng.pick([0, 0, 1, 1, 2, 3, 5, 7]) << 6;
        let usual = Self::region(region.into()).unwrap_or(Self::DEFAULT);
        let [id, eta_region, phi_region] =
            [2047, 63, 63].map(|most| rng.near_limits(0, most) as i32);
        let at_wrap = rng.pick([-HALF_TURN, HALF_TURN - 1]) as i32;
        let phi_centre = if rng.one_in(8) { at_wrap } else { usual.phi_centre };
        let max_score = rng.pick([usual.max_score, usual.max_score, 5, 300, 65535]);
        Self { id, eta_region, phi_region, phi_centre, max_score, ..usual }
    }

    /// Its [`Self::FIELDS`].
    pub const fn to_array(self) -> [i32; 7] {
        let Self { id, eta_region, phi_region, phi_centre, low_slope, high_slope, max_score } =
            self;
        [id, eta_region, phi_region, phi_centre, low_slope, high_slope, max_score]
    }
}

impl Cut {
    /// A value under which tracks are still found.
    pub fn random(self, rng: &mut Rng) -> i64 {
        // The default gap refuses no seed. These values are common distances between hits of the outer
        // two layers, which are the nearest of any seed.
        if self == Self::Gap {
            return rng.between(16_100, 16_150).into();
        }
        let usual = Cuts::DEFAULT.get(self) as u32;
        let most = rng.pick([2, 2, 4]) * usual;
        rng.between(usual / 2, most).into()
    }
}
