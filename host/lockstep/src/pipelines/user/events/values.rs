//! The raw values that a field may take, and those among them that are worth trying.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use lockstep_core::{Encoding, Field};
use lockstep_model::Rng;

use super::super::document::integer;

/// A field with the ranges of its values, which ascend and do not touch.
#[derive(Clone)]
pub struct Values {
    pub field: Field<'static>,
    ranges: Vec<RangeInclusive<i128>>,
}

/// `LOW..HIGH` with both ends included, or one number.
pub fn range(text: &str) -> Result<RangeInclusive<i128>> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let ends = integer(low.trim()).zip(integer(high.trim())).filter(|(low, high)| low <= high);
    ends.map(|(low, high)| low..=high)
        .with_context(|| format!("{:?} is not a number or LOW..HIGH", text.trim()))
}

impl Values {
    pub fn all(field: Field<'static>) -> Self {
        Self { field, ranges: vec![field.min()..=field.max()] }
    }

    /// Numbers and ranges with commas between them, such as `0, 8..2000`.
    pub fn parse(field: Field<'static>, text: &str) -> Result<Self> {
        let mut listed = text.split(',').map(range).collect::<Result<Vec<_>>>()?;
        listed.sort_by_key(|range| *range.start());
        let mut ranges: Vec<RangeInclusive<i128>> = Vec::new();
        for next in listed {
            field.encode(*next.start()).and(field.encode(*next.end()))?;
            match ranges.last_mut().filter(|last| *next.start() <= last.end() + 1) {
                Some(last) => *last = *last.start()..=*next.end().max(last.end()),
                None => ranges.push(next),
            }
        }
        Ok(Self { field, ranges })
    }

    pub fn is_limited(&self) -> bool {
        self.ranges[0] != (self.field.min()..=self.field.max())
    }

    pub fn get(&self, word: &[u8]) -> i128 {
        self.field.raw(self.field.bits(word))
    }

    /// Writes the allowed value that is nearest to `value`.
    pub fn set(&self, word: &mut [u8], value: i128) {
        self.field.set_bits(word, self.nearest(value) as u64);
    }

    /// What the field holds of a number that may be too wide for it.
    pub fn wrapped(&self, value: i128) -> i128 {
        self.field.raw(value as u64 & self.field.mask())
    }

    pub fn contains(&self, value: i128) -> bool {
        self.ranges.iter().any(|range| range.contains(&value))
    }

    pub fn nearest(&self, value: i128) -> i128 {
        let clamped = self.ranges.iter().map(|range| value.clamp(*range.start(), *range.end()));
        clamped.min_by_key(|near| near.abs_diff(value)).unwrap_or(value)
    }

    /// Each value is as likely as any other, but a float is mostly of a moderate size.
    pub fn ordinary(&self, rng: &mut Rng) -> i128 {
        let real =
            (self.field.encoding == Encoding::Float).then(|| self.float(rng.real(-1e3, 1e3)));
        let size = |range: &RangeInclusive<i128>| range.end() - range.start() + 1;
        let total: i128 = self.ranges.iter().map(size).sum();
        let mut rank = ((u128::from(rng.bits()) * total as u128) >> 64) as i128;
        let uniform = self.ranges.iter().find_map(|range| {
            rank -= size(range);
            (rank < 0).then(|| range.end() + 1 + rank)
        });
        real.filter(|&real| self.contains(real)).or(uniform).unwrap_or(0)
    }

    /// A value at or beside a limit, zero, a power of two, or the field's value in the word before.
    pub fn notable(&self, rng: &mut Rng, previous: i128) -> i128 {
        let (low, high) =
            self.ranges[rng.below(self.ranges.len() as u32) as usize].clone().into_inner();
        let landmark = if self.field.encoding == Encoding::Float {
            let real = rng.pick([0.0, 0.0, 1.0, 0.5, f64::INFINITY, f64::INFINITY, f64::NAN]);
            let sign = rng.pick([1.0, -1.0]);
            rng.pick([self.float(real.copysign(sign)), previous])
        } else {
            let power = rng.pick([1, if low < 0 { -1 } else { 1 }]) << rng.below(self.field.width);
            rng.pick([low, low, high, high, 0, power, previous])
        };
        self.nearest(landmark + rng.pick([-1, 0, 0, 0, 1]))
    }

    /// A value of at most `bits` bits and either sign, as real signals mostly are.
    pub fn small(&self, rng: &mut Rng, bits: u32) -> i128 {
        if self.field.encoding == Encoding::Float {
            return self.nearest(self.float(rng.real(-1.0, 1.0) * 2f64.powi(bits as i32 / 4)));
        }
        let magnitude = i128::from(rng.bits() >> (u64::BITS - bits.clamp(1, self.field.width)));
        let simplest = self.nearest(0);
        self.nearest(
            simplest
                + if self.contains(simplest - 1) && rng.one_in(2) { -magnitude } else { magnitude },
        )
    }

    /// Values that are nearer to the simplest than `value`, the nearest first.
    pub fn simpler(&self, value: i128) -> Vec<i128> {
        let simplest = self.nearest(0);
        let distance = value - simplest;
        let top_bit = distance.signum() << distance.unsigned_abs().max(1).ilog2();
        let steps = [
            distance,
            distance - top_bit,
            distance / 2,
            top_bit,
            distance / 8,
            distance / 64,
            distance.signum(),
        ];
        let mut simpler = steps.map(|step| self.nearest(value - step)).to_vec();
        simpler.retain(|near| near.abs_diff(simplest) < distance.unsigned_abs());
        simpler.sort_by_key(|near| near.abs_diff(simplest));
        simpler.dedup();
        simpler
    }

    fn float(&self, value: f64) -> i128 {
        if self.field.width == 32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits().into()
        }
    }
}
