//! Flat sensors, and the step from a centroid on one to a position in the detector.

use core::f64::consts::{FRAC_PI_2, PI};

use lockstep_core::f150::Hit;
use lockstep_core::f150::words::*;
use lockstep_core::{Coverage, Field, Word};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::range::within;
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
        let mut axis = |centroid: i64, channels: u32, pitch: u32| {
            let offset = ((centroid - 128 * i64::from(channels)) * i64::from(pitch)) >> 19;
            saturate(offset, self.detector.position_fields()[0], coverage)
        };
        [axis(row, self.module.nrow, self.module.pu), axis(col, self.module.ncol, self.module.pv)]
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
                .saturating(GlobalHit1::RAD, radius(x, y))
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

/// ⌊√(x² + y²)⌋ >> 8. With the shift first, no root is close enough to an integer to round up to it.
#[inline(always)]
fn radius(x: i64, y: i64) -> i64 {
    libm::sqrt(((x * x + y * y) >> 16) as f64) as i64
}

/// What [`cordic`] gives, found in a quicker way wherever that is sure to be the same.
#[inline(always)]
fn angle(x: i64, y: i64) -> i64 {
    /// atan t / t in powers of t², to 10⁻⁷ for t up to 1 (Abramowitz and Stegun, 4.4.49).
    const SERIES: [f64; 8] = [
        -0.004_054_058,
        0.021_861_228_8,
        -0.055_909_886_1,
        0.096_420_044_1,
        -0.139_085_335_1,
        0.199_465_359_9,
        -0.333_298_560_5,
        0.999_999_332_9,
    ];
    /// In counts. Twenty steps leave 0.016, and from 2 mm outwards their shifts lose at most 0.007.
    const CORDIC_ERROR: f64 = 1.0 / 32.0;

    let (near, far) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
    let tangent = near as f64 / far as f64;
    let octant = tangent * SERIES.iter().fold(0.0, |sum, term| sum * (tangent * tangent) + term);
    let quadrant = if y.abs() > x.abs() { FRAC_PI_2 - octant } else { octant };
    let counts = 8192.0 * if x < 0 { PI - quadrant } else { quadrant };
    let (low, high) = ((counts - CORDIC_ERROR) as i64, (counts + CORDIC_ERROR) as i64);
    if low == high && far >= 2 << 16 { low * if y < 0 { -1 } else { 1 } } else { cordic(x, y) }
}

/// atan2(y, x) in 1/8192 rad, by twenty CORDIC steps.
fn cordic(x: i64, y: i64) -> i64 {
    /// π, and then atan 2⁻ⁱ, in 2⁻²⁸ rad.
    const HALF: i64 = 843_314_857;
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
    let (mut angle, facing) =
        if x >= 0 { (0, 256) } else { (if y >= 0 { HALF } else { -HALF }, -256) };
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
            let (sin, cos) = (f64::from(step) * PI / 720.0).sin_cos();
            let (x, y) = ((cos * 2e6) as i64, (sin * 2e6) as i64);
            let exact = (y as f64).atan2(x as f64) * 8192.0;
            assert!((angle(x, y) as f64 - exact).abs() < 1.1, "{x}, {y}");
        }
    }

    #[test]
    fn the_quick_angle_and_radius_are_those_of_integer_arithmetic() {
        let mut rng = crate::Draw::new(1, 0, crate::Style::Plain).rng();
        for _ in 0..2_000_000 {
            let bits = [rng.pick([0, 9, 18, 19, 23, 27]), rng.between(1, 27)];
            let [x, y] = bits.map(|bits| i64::from(rng.below(1 << bits)) - (1 << bits) / 2);
            assert_eq!([angle(x, y), angle(y, x)], [cordic(x, y), cordic(y, x)], "{x}, {y}");
            assert_eq!(radius(x, y), (x * x + y * y).isqrt() >> 8, "{x}, {y}");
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
