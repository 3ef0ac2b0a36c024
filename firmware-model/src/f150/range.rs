//! The check that keeps settings and geometry where no stage overflows.

use core::ops::RangeInclusive;

/// A setting or a geometry entry is outside its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} is {value}, but must be from {min} to {max}")]
#[non_exhaustive]
pub struct OutOfRange {
    /// What it is called.
    pub name: &'static str,
    /// The value refused.
    pub value: i64,
    /// The least value allowed.
    pub min: i64,
    /// The greatest value allowed.
    pub max: i64,
}

#[inline]
pub(super) fn within(
    name: &'static str,
    value: impl Into<i64>,
    range: RangeInclusive<i64>,
) -> Result<i32, OutOfRange> {
    let (value, (min, max)) = (value.into(), range.into_inner());
    if (min..=max).contains(&value) {
        Ok(value as i32)
    } else {
        Err(OutOfRange { name, value, min, max })
    }
}
