//! The fired strips of one row of a module, as bits.

use super::geometry::MAX_CHANNELS;

#[derive(Clone, Copy)]
pub struct StripRow {
    /// One word more than the strips need, so that every run has an end.
    words: [u64; MAX_CHANNELS / 64 + 1],
    /// A bit for each word that is not zero.
    occupied: u64,
}

/// Consecutive fired strips.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: usize,
    pub size: usize,
    /// Whether it was ended for its length, and the next strip has fired too.
    pub is_cut: bool,
}

impl StripRow {
    pub const EMPTY: Self = Self { words: [0; _], occupied: 0 };

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.occupied == 0
    }

    /// Turns strips `off` and then `on`, where bit 0 of each is strip `first`. Gives the eight strips
    /// from there as they were before.
    #[inline(always)]
    pub fn set(&mut self, first: usize, off: u8, on: u8) -> u8 {
        let (word, shift) = (first / 64, first % 64);
        let before = u128::from(self.words[word + 1]) << 64 | u128::from(self.words[word]);
        let after = before & !(u128::from(off) << shift) | u128::from(on) << shift;
        let [low, high] = [after as u64, (after >> 64) as u64];
        (self.words[word], self.words[word + 1]) = (low, high);
        let occupied = u64::from(low != 0) | u64::from(high != 0) << 1;
        self.occupied = self.occupied & !(0b11 << word) | occupied << word;
        (before >> shift) as u8
    }

    /// Removes the lowest run, or its first `longest` strips.
    #[inline(always)]
    pub fn take_run(&mut self, longest: usize) -> Option<Run> {
        let word = self.occupied.trailing_zeros() as usize;
        let first = 64 * word + self.words.get(word)?.trailing_zeros() as usize;
        let mut size = 0;
        loop {
            let (word, bit) = ((first + size) / 64, (first + size) % 64);
            let run = (self.words[word] >> bit).trailing_ones() as usize;
            let taken = run.min(longest - size);
            self.words[word] &= u64::MAX.unbounded_shl((bit + taken) as u32);
            self.occupied &= !(u64::from(self.words[word] == 0) << word);
            size += taken;
            if bit + taken < 64 {
                return Some(Run { first, size, is_cut: taken < run });
            }
        }
    }
}
