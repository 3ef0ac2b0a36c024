//! Flat sensors, and the step from a centroid on one to a position in the detector.

use lockstep_core::f150::Hit;
use lockstep_core::f150::words::*;
use lockstep_core::{Coverage, Field, Word};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::settings::within;
use super::{Case, OutOfRange};

/// π in the 1/8192 rad of a hit's φ.
pub(super) const HALF_TURN: i64 = 25736;

/// Brings a sum or difference of two angles back into one turn.
#[inline(always)]
pub(super) fn wrap(angle: i64) -> i64 {
    angle + 2 * HALF_TURN * (i64::from(angle < -HALF_TURN) - i64::from(angle >= HALF_TURN))
}

/// The two kinds of sensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detector {
    /// Pixels.
    Pixel,
    /// Strips.
    Strip,
}

impl Detector {
    /// The EDM fields that bound local x and y, global x and y, and global z.
    #[inline(always)]
    const fn position_fields(self) -> [Field<'static>; 3] {
        match self {
            Self::Pixel => [
                PixelEdm6::LOCALPOSITION_X,
                PixelEdm8::GLOBALPOSITION_X,
                PixelEdm10::GLOBALPOSITION_Z,
            ],
            Self::Strip => [
                StripEdm6::LOCALPOSITION_X,
                StripEdm7::GLOBALPOSITION_X,
                StripEdm9::GLOBALPOSITION_Z,
            ],
        }
    }
}

/// An entry of a geometry table, which is indexed by `modhash`. The default, all zero, is a gap.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout,
)]
#[repr(C)]
pub struct Module {
    /// Its identifier.
    pub modid: u32,
    /// Its layer.
    pub lyr: u32,
    /// Its index in η.
    pub ring: u32,
    /// Its channels along `u`.
    pub nrow: u32,
    /// Its channels along `v`; 1 for strips.
    pub ncol: u32,
    /// The pitch along `u`, in 2⁻²⁴ mm.
    pub pu: u32,
    /// The pitch along `v`, in 2⁻²⁴ mm.
    pub pv: u32,
    /// Its centre, in 2⁻¹⁶ mm.
    pub centre: [i32; 3],
    /// The unit vector in which rows count, in 2⁻³⁰.
    pub u: [i32; 3],
    /// The unit vector in which columns count, in 2⁻³⁰.
    pub v: [i32; 3],
}

/// The most channels along either side of a module.
pub(super) const MAX_CHANNELS: usize = 2048;

impl Module {
    /// Checks every range. The stages take an entry that fails as a gap in the table.
    #[inline]
    pub fn check(&self, detector: Detector) -> Result<(), OutOfRange> {
        let channels = MAX_CHANNELS as i64;
        within("lyr", self.lyr, 0..=63)?;
        within("ring", self.ring, 0..=63)?;
        within("nrow", self.nrow, 1..=channels)?;
        within("ncol", self.ncol, 1..=if detector == Detector::Pixel { channels } else { 1 })?;
        within("pu", self.pu, 0..=(1 << 30) - 1)?;
        within("pv", self.pv, 0..=(1 << 30) - 1).map(drop)
    }
}

/// A module that is in its table.
#[derive(Clone, Copy)]
pub(super) struct Sensor<'a> {
    pub module: &'a Module,
    pub hash: u32,
    detector: Detector,
}

impl<'a> Sensor<'a> {
    #[inline(always)]
    pub fn find(table: &'a [Module], detector: Detector, hash: impl Into<u32>) -> Option<Self> {
        let hash = hash.into();
        let module = table.get(hash as usize).filter(|module| module.check(detector).is_ok())?;
        Some(Self { module, hash, detector })
    }

    /// The local position in 2⁻¹³ mm of a centroid in 1/256 channel.
    #[inline(always)]
    pub fn local(self, [row, col]: [i64; 2], coverage: &mut Coverage) -> [i64; 2] {
        let &Module { nrow, ncol, pu, pv, .. } = self.module;
        [(row, nrow, pu), (col, ncol, pv)].map(|(centroid, channels, pitch)| {
            let offset = ((centroid - 128 * i64::from(channels)) * i64::from(pitch)) >> 19;
            saturate(offset, self.detector.position_fields()[0], coverage)
        })
    }

    /// The global position in 2⁻¹⁶ mm.
    #[inline(always)]
    pub fn global(self, [x, y]: [i64; 2], coverage: &mut Coverage) -> [i64; 3] {
        let [_, transverse, along] = self.detector.position_fields();
        let Module { centre, u, v, .. } = self.module;
        let mut axis = |axis: usize, field| {
            let offset = (x * i64::from(u[axis]) + y * i64::from(v[axis])) >> 27;
            saturate(i64::from(centre[axis]) + offset, field, coverage)
        };
        [axis(0, transverse), axis(1, transverse), axis(2, along)]
    }

    /// The global hit at a global position.
    #[inline(always)]
    pub fn hit(self, [x, y, z]: [i64; 3], coverage: &mut Coverage) -> Hit {
        let phi = angle(x, y);
        coverage.reach_if(y == 0, Case::AngleOnAxis);
        coverage.reach_if(phi.abs() >= HALF_TURN - 1, Case::AngleAtPi);
        Hit {
            position: GlobalHit1(0)
                .wrapping(GlobalHit1::LYR, self.module.lyr.into())
                .saturating(GlobalHit1::RAD, (((x * x + y * y) as u64).isqrt() >> 8) as i64)
                .saturating(GlobalHit1::PHI, phi)
                .saturating(GlobalHit1::Z, z / 512),
            origin: GlobalHit2(0)
                .saturating(GlobalHit2::CLUSTER1, self.hash.into())
                .wrapping(GlobalHit2::ROW, self.module.ring.into()),
        }
    }

    /// The global hit at a centroid.
    #[inline(always)]
    pub fn hit_at(self, centroid: [i64; 2], coverage: &mut Coverage) -> Hit {
        let local = self.local(centroid, coverage);
        self.hit(self.global(local, coverage), coverage)
    }
}

#[inline(always)]
fn saturate(value: i64, field: Field<'_>, coverage: &mut Coverage) -> i64 {
    let bounded = value.clamp(field.min() as i64, field.max() as i64);
    if bounded != value {
        coverage.reach(Case::PositionSaturates);
    }
    bounded
}

/// The variance in 2⁻¹⁹ mm² of a position known to one pitch.
#[inline(always)]
pub(super) fn variance(pitch: u32) -> i64 {
    (i64::from(pitch).pow(2) >> 29) / 12
}

/// Stands in for ATLAS's identifier of a channel.
#[inline(always)]
pub(super) fn channel(module: ModuleHeader, first: i64, second: i64) -> u64 {
    (u64::from(module.modid()) << 32) + ((first as u64) << 16) + second as u64
}

/// atan2(y, x) in 1/8192 rad, by twenty CORDIC steps.
#[inline(always)]
fn angle(x: i64, y: i64) -> i64 {
    /// π, and then atan 2⁻ⁱ, in 2⁻²⁸ rad.
    const PI: i64 = 843_314_857;
    const TURNS: [i64; 20] = [
        210_828_714,
        124_459_457,
        65_760_959,
        33_381_290,
        16_755_422,
        8_385_879,
        4_193_963,
        2_097_109,
        1_048_571,
        524_287,
        1 << 18,
        1 << 17,
        1 << 16,
        1 << 15,
        1 << 14,
        1 << 13,
        1 << 12,
        1 << 11,
        1 << 10,
        1 << 9,
    ];
    let (mut angle, facing) = if x >= 0 { (0, 256) } else { (if y >= 0 { PI } else { -PI }, -256) };
    let (mut x, mut y) = (x * facing, y * facing);
    for (step, turn) in TURNS.into_iter().enumerate() {
        // The direction is a coin toss at every step, so it is a mask and not a branch.
        let backwards = (y - 1) >> 63;
        let directed = |value: i64| (value ^ backwards) - backwards;
        (x, y) = (x + directed(y >> step), y - directed(x >> step));
        angle += directed(turn);
    }
    angle / 32768
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_angle_is_within_one_count_of_atan2_all_round() {
        for step in -720..=720 {
            let (sin, cos) = (f64::from(step) * core::f64::consts::PI / 720.0).sin_cos();
            let (x, y) = ((cos * 2e6) as i64, (sin * 2e6) as i64);
            let exact = (y as f64).atan2(x as f64) * 8192.0;
            assert!((angle(x, y) as f64 - exact).abs() < 1.1, "{x}, {y}");
        }
    }

    #[test]
    fn wrapping_keeps_the_lower_end_and_not_the_upper() {
        assert_eq!([-25737, -25736, 25735, 25736].map(wrap), [25735, -25736, 25735, -25736]);
    }

    #[test]
    fn the_most_extreme_module_saturates_without_overflow() {
        let (far, pitch) = ([i32::MIN; 3], (1 << 30) - 1);
        let module = Module {
            nrow: 2048,
            ncol: 2048,
            pu: pitch,
            pv: pitch,
            centre: far,
            u: far,
            v: far,
            ..Module::default()
        };
        let table = [module];
        let (sensor, mut coverage) =
            (Sensor::find(&table, Detector::Pixel, 0u32).unwrap(), Coverage::NONE);
        assert_eq!(sensor.local([128, 2047 * 256], &mut coverage), [-(1 << 19), (1 << 19) - 1]);
        assert_eq!(sensor.global([0, 0], &mut coverage), [-(1 << 25), -(1 << 25), -(1 << 28)]);
        assert!(coverage.has(Case::PositionSaturates));
        assert!(Sensor::find(&table, Detector::Strip, 0u32).is_none());
    }
}
