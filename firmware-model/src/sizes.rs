//! Sizes that break hardware: powers of two and their neighbours, where counters wrap, buffers fill
//! and bursts end.
//!
//! A generator has a list of shapes, each of which makes one thing long: an input, an output, or a part
//! of one. Small sizes are cheap, so they are drawn at random. Large ones are few, so every shape gets
//! each of them in turn, the largest first.

use crate::{Draw, Rng};

/// One event in this many has a shape of a small size.
const SMALL_EVERY: u64 = 8;
/// Small sizes lie between these powers of two, and large ones above.
const SMALL_BITS: [u32; 2] = [2, 10];

/// Which fuzzed events have a shape.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// How many shapes there are.
    pub shapes: usize,
    /// One event in this many, a multiple of eight, is large.
    pub large_every: u64,
    /// The greatest size.
    pub largest: u32,
}

impl Schedule {
    /// The shape and size of an event, unless it is an ordinary one.
    pub fn pick(self, draw: Draw, rng: &mut Rng) -> Option<(usize, Size)> {
        let ([least, most], shapes) = (SMALL_BITS, self.shapes as u64);
        let size = |bits: u32| Size { near: self.largest.min(1 << bits), largest: self.largest };
        if draw.index % SMALL_EVERY != SMALL_EVERY - 2 {
            return None;
        }
        if draw.index % self.large_every != self.large_every - 2 {
            // Each power of two is drawn three quarters as often as the one before.
            let bits = (least..most).find(|_| rng.one_in(4)).unwrap_or(most);
            return Some((rng.below(shapes as u32) as usize, size(bits)));
        }
        let turn = draw.index / self.large_every;
        let above = self.largest.next_power_of_two().ilog2().max(most + 1);
        let step = (turn / shapes % u64::from(above - most)) as u32;
        let bits = if step == 0 { above } else { most + step };
        Some(((turn.wrapping_add(draw.seed) % shapes) as usize, size(bits)))
    }
}

/// A size to aim at: a power of two, or the largest allowed.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    near: u32,
    largest: u32,
}

impl Size {
    /// The same size, or `most` if that is less.
    #[must_use]
    pub fn at_most(self, most: u32) -> Self {
        Self { near: self.near.min(most), largest: self.largest.min(most) }
    }

    /// A number of things: the size or a neighbour.
    pub fn count(self, rng: &mut Rng) -> u32 {
        (self.near + rng.pick([0, 1, 1, 1, 2, 2, 3])).saturating_sub(1).min(self.largest)
    }

    /// A number of records of `each` words, which come with `frame` other words.
    ///
    /// Either the records have the size, or their words just reach it, or their words end on a multiple
    /// of it. That end may need as many records as the size.
    pub fn records(self, each: u32, frame: u32, rng: &mut Rng) -> u32 {
        if !self.near.is_power_of_two() {
            return self.near;
        }
        let end = self.count(rng);
        let reaching = end.saturating_sub(frame).div_ceil(each);
        let ends_there = |records: &u32| (records * each + frame) % self.near == end % self.near;
        match rng.below(4) {
            0 => end,
            1 => reaching,
            _ => (reaching..=self.near).find(ends_there).unwrap_or(reaching),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Style;

    #[test]
    fn every_shape_is_largest_first_and_then_has_each_large_size() {
        let schedule = Schedule { shapes: 3, large_every: 16, largest: 5000 };
        let draws = (0..9 * 16).map(|index| Draw::new(1, index, Style::Plain));
        let picked = draws.filter_map(|draw| schedule.pick(draw, &mut draw.rng()));
        let large = picked.map(|(shape, size)| (size.near, shape)).filter(|&(near, _)| near > 1024);
        let due =
            [5000, 2048, 4096].into_iter().flat_map(|near| [1, 2, 0].map(|shape| (near, shape)));
        assert!(large.eq(due));
    }

    #[test]
    fn records_reach_the_size_and_end_on_a_multiple_of_it() {
        let (size, rng) =
            (Size { near: 64, largest: 5000 }, &mut Draw::new(1, 0, Style::Plain).rng());
        let drawn: BTreeSet<_> = (0..500).map(|_| size.records(10, 6, rng)).collect();
        assert_eq!(Vec::from_iter(drawn), [6, 25, 63, 64, 65, 66]);
    }
}
