//! The numbers beside the words: frames, addresses and times.

use super::word::strip_prefix;
use super::{Parsed, Radix, quoted};

/// A frame number, an address or the like. `what` names it in an error.
#[inline(always)]
pub(super) fn number(text: &str, radix: Radix, what: &str) -> Parsed<u64> {
    let parsed = match radix {
        Radix::Binary => u64::from_str_radix(text, 2),
        Radix::Octal => u64::from_str_radix(text, 8),
        Radix::Decimal => text.parse(),
        Radix::Hex => u64::from_str_radix(strip_prefix(text).unwrap_or(text), 16),
    };
    parsed.map_err(|_| format!("{} is not {what}", quoted(text)))
}

/// A time such as `3382 ns`, in picoseconds.
pub(super) fn picoseconds(amount: &str, unit: &str) -> Parsed<u64> {
    match (amount.parse::<f64>(), unit_of_time(unit)) {
        (Ok(amount @ 0.0..), Some(unit)) => Ok((amount * unit).round() as u64),
        _ => Err(format!("{} is not a time", quoted(&format!("{amount} {unit}")))),
    }
}

/// The picoseconds in a unit such as `ns`.
pub(super) fn unit_of_time(unit: &str) -> Option<f64> {
    let units = [("fs", 1e-3), ("ps", 1.0), ("ns", 1e3), ("us", 1e6), ("ms", 1e9), ("s", 1e12)];
    units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)).map(|&(_, size)| size)
}
