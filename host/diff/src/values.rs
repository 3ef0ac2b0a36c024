//! A set of integers as a user writes it: `0, 8..2000, 0xffff`. A range includes its end.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A set that is gathered from more values than this keeps only their range.
const MAX_LISTED: usize = 8;

/// The least and the greatest value of each range.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Values(Vec<[i128; 2]>);

impl Values {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many values there are.
    pub fn len(&self) -> u128 {
        self.0.iter().map(|[least, greatest]| greatest.abs_diff(*least) + 1).sum()
    }

    pub fn contains(&self, value: i128) -> bool {
        self.0.iter().any(|&[least, greatest]| least <= value && value <= greatest)
    }

    /// The least and the greatest value.
    pub fn bounds(&self) -> Option<[i128; 2]> {
        self.0.iter().copied().reduce(|one, other| [one[0].min(other[0]), one[1].max(other[1])])
    }

    /// Whether every value from `least` to `greatest` is in the set.
    pub fn covers(&self, least: i128, greatest: i128) -> bool {
        let after_ranges = self.0.iter().map(|[_, end]| end + 1);
        let edges = after_ranges.filter(|value| (least..=greatest).contains(value));
        edges.chain([least]).all(|value| self.contains(value))
    }

    /// Gathers a value. The result does not depend on the order in which values come.
    #[inline]
    pub fn add(&mut self, value: i128) {
        match &mut self.0[..] {
            [[least, greatest]] if *least < *greatest => {
                (*least, *greatest) = (value.min(*least), value.max(*greatest));
            }
            _ => self.add_range([value; 2]),
        }
    }

    /// Gathers the values of another gathered set.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&range| self.add_range(range));
    }

    fn add_range(&mut self, range: [i128; 2]) {
        if let Err(position) = self.0.binary_search(&range) {
            self.0.insert(position, range);
            if self.0.len() > MAX_LISTED || self.0.iter().any(|[least, greatest]| least < greatest)
            {
                self.0 = self.bounds().into_iter().collect();
            }
        }
    }

    fn written(&self, number: impl Fn(i128) -> String) -> String {
        let ranges = self.0.iter().map(|&[least, greatest]| match least == greatest {
            true => number(least),
            false => format!("{}..{}", number(least), number(greatest)),
        });
        ranges.collect::<Vec<_>>().join(", ")
    }

    /// The set in hex. No value is negative.
    pub fn to_hex(&self) -> String {
        self.written(|value| format!("{value:#x}"))
    }
}

impl From<[i128; 2]> for Values {
    fn from(range: [i128; 2]) -> Self {
        Self(vec![range])
    }
}

fn integer(text: &str) -> Result<i128, String> {
    let plain = text.trim().replace('_', "").to_ascii_lowercase();
    let digits = plain.strip_prefix('-').unwrap_or(&plain);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    let magnitude = magnitude.map_err(|_| {
        format!(
            "{:?} is not an integer of up to 64 bits; write values like \"0, 8..2000\"",
            text.trim()
        )
    })?;
    Ok(if plain.starts_with('-') { -i128::from(magnitude) } else { magnitude.into() })
}

impl FromStr for Values {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |text: &str| {
            let (least, greatest) = text.split_once("..").unwrap_or((text, text));
            match [integer(least)?, integer(greatest)?] {
                [least, greatest] if least > greatest => {
                    Err(format!("the range {} is empty", text.trim()))
                }
                range => Ok(range),
            }
        };
        text.split(',').map(range).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written(|value| value.to_string()))
    }
}

impl From<Values> for String {
    fn from(values: Values) -> Self {
        values.to_string()
    }
}

impl TryFrom<String> for Values {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gathered(values: impl IntoIterator<Item = i128>) -> Values {
        let mut set = Values::default();
        values.into_iter().for_each(|value| set.add(value));
        set
    }

    #[test]
    fn few_values_are_listed_and_many_become_their_range() {
        assert_eq!(gathered([7, -2, 7, 8]).to_string(), "-2, 7, 8");
        assert_eq!(gathered((0..9).map(|n| n * n).chain([-1])).to_string(), "-1..64");
        let mut halves = gathered(0..5);
        halves.merge(&gathered(10..15));
        assert_eq!(halves, gathered((10..15).chain(0..5)));
    }

    #[test]
    fn a_written_set_holds_both_ends_of_its_ranges() {
        let set: Values = "-3..-1, 0xF0..0x1_00, 0".parse().unwrap();
        let held: Vec<_> = [-4, -3, 0, 1, 0x100, 0x101].map(|value| set.contains(value)).into();
        assert_eq!(held, [false, true, true, false, true, false]);
        assert!(set.covers(-3, 0) && !set.covers(-3, 0xf0));
        for bad in ["", "1,", "5..2", "1.5", "0x1ffffffffffffffff"] {
            assert!(bad.parse::<Values>().is_err(), "{bad}");
        }
    }
}
