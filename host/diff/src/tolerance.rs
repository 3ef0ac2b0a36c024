//! How far a field may be from its expected value. Every tolerance of every pipeline is decided here.

use std::f64::consts::TAU;

use lockstep_core::{Encoding, Field};

/// How far a field may be from its expected value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Within {
    /// The field is masked: it may hold anything, even unknown bits.
    Anything,
    /// This many steps of the raw integer; for a float, units in the last place.
    Raw(u64),
    /// This much of the real value.
    Real(f64),
    /// This many radians of the real value, either way round the circle.
    Angle(f64),
}

/// A difference that the user allows in one field of every word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    /// The field.
    pub field: Field<'static>,
    /// How far it may be off.
    pub within: Within,
}

impl Within {
    /// Whether the bits `actual` may stand for the bits `expected` of a field.
    ///
    /// Any NaN matches any other. Beyond that, no tolerance reaches a NaN or an infinity.
    #[inline]
    pub fn allows(self, field: &Field, expected: u64, actual: u64) -> bool {
        match self {
            _ if expected == actual => true,
            Self::Anything => true,
            _ if !is_finite(field, expected) || !is_finite(field, actual) => {
                is_nan(field, expected) && is_nan(field, actual)
            }
            Self::Raw(limit) => steps(field, expected, actual) <= limit.into(),
            Self::Real(limit) | Self::Angle(limit) => {
                self.error(field, expected, actual).is_some_and(|error| error <= limit)
            }
        }
    }

    /// How far apart two finite values are, in this tolerance's unit. A mask has no unit.
    #[inline]
    pub(crate) fn error(self, field: &Field, expected: u64, actual: u64) -> Option<f64> {
        let real = || match (field.encoding, field.real(expected), field.real(actual)) {
            (Encoding::Float, Some(expected), Some(actual)) => (expected - actual).abs(),
            _ => steps(field, expected, actual) as f64 / field.scale.abs(),
        };
        match self {
            _ if !is_finite(field, expected) || !is_finite(field, actual) => None,
            Self::Anything => None,
            Self::Raw(_) => Some(steps(field, expected, actual) as f64),
            Self::Real(_) => Some(real()),
            Self::Angle(_) => Some(real().min((TAU - real()).abs())),
        }
    }
}

#[inline]
fn is_finite(field: &Field, bits: u64) -> bool {
    field.encoding != Encoding::Float || field.real(bits).is_some_and(f64::is_finite)
}

fn is_nan(field: &Field, bits: u64) -> bool {
    field.encoding == Encoding::Float && field.real(bits).is_some_and(f64::is_nan)
}

#[inline]
fn steps(field: &Field, expected: u64, actual: u64) -> u128 {
    ordinal(field, expected).abs_diff(ordinal(field, actual))
}

/// The place of a value among all those of its field. Minus zero lies just below zero.
#[inline]
pub(crate) fn ordinal(field: &Field, bits: u64) -> i128 {
    let magnitude = bits & field.mask() >> 1;
    match field.encoding {
        Encoding::Float if magnitude != bits => -1 - i128::from(magnitude),
        _ => field.raw(bits),
    }
}

/// Sorts the values of a field so that those within a tolerance of each other lie together.
pub(crate) fn rank(field: &Field, bits: u64) -> i128 {
    if is_nan(field, bits) { i128::MAX } else { ordinal(field, bits) }
}
