//! Moves bits between an argument's words and a bank's.
//!
//! An *item* is what one lane of a bank's word holds: a word of the argument, or a member of one.

use std::ops::Range;

use lockstep_diff::{WordSlice, Words, bytes_per_word};

use crate::rtl::bus::{Bank, copy_bits};

/// Bits that lie together both in an item and in a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub from: usize,
    pub to: usize,
    pub width: usize,
}

/// Which item each lane of each word holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Order {
    /// Every n-th item, of any number of them.
    Cyclic { bank: usize, banks: usize },
    /// A list, with gaps where a word is not full. `items` counts the whole argument's.
    Listed { slots: Vec<Option<usize>>, items: usize },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packing {
    /// The bit at which each item of an argument's word starts.
    pub starts: Vec<usize>,
    pub order: Order,
    pub pieces: Vec<Piece>,
    /// The bits of an item that is one number, and whether it has a sign. It is extended to fill a
    /// wider lane, and from a narrower one.
    pub number: Option<(usize, bool)>,
    pub lanes: usize,
    pub lane_bits: usize,
    /// The bits in a word of the bank.
    pub bits: usize,
}

fn bit(bytes: &[u8], index: usize) -> bool {
    bytes[index / 8] >> (index % 8) & 1 != 0
}

fn fill(bytes: &mut [u8], bits: Range<usize>, is_set: bool) {
    let byte = [if is_set { 0xff } else { 0 }];
    bits.clone().step_by(8).for_each(|at| copy_bits(&byte, 0, bytes, at, (bits.end - at).min(8)));
}

impl Packing {
    pub fn stride(&self) -> usize {
        self.bits.div_ceil(8)
    }

    /// The words in the bank, when the argument has so many.
    pub fn words(&self, argument_words: usize) -> usize {
        match &self.order {
            Order::Cyclic { bank, banks } => {
                (argument_words * self.starts.len()).saturating_sub(*bank).div_ceil(*banks)
            }
            Order::Listed { slots, .. } => slots.len() / self.lanes,
        }
    }

    /// The argument's word that a lane belongs to, and the bit at which its item starts there.
    fn place(&self, slot: usize) -> Option<(usize, usize)> {
        let item = match &self.order {
            Order::Cyclic { bank, banks } => slot * banks + bank,
            Order::Listed { slots, items } => {
                slots.get(slot).copied().unwrap_or_else(|| Some(items + slot - slots.len()))?
            }
        };
        Some((item / self.starts.len(), self.starts[item % self.starts.len()]))
    }

    /// The first of the argument's words that lies in this word of the bank, or in a later one.
    pub fn argument_word(&self, word: usize) -> usize {
        (word * self.lanes..).find_map(|slot| self.place(slot)).map_or(0, |(word, _)| word)
    }

    /// How many of the argument's words so many words of the bank reach into.
    pub fn reach(&self, words: usize) -> usize {
        (0..words * self.lanes)
            .rev()
            .find_map(|slot| self.place(slot))
            .map_or(0, |(word, _)| word + 1)
    }

    /// Whether the bank's bytes are those of an argument of this width.
    fn is_plain(&self, width: u32) -> bool {
        let whole = Piece { from: 0, to: 0, width: width as usize };
        let is_alike = self.bits == whole.width && self.stride() == bytes_per_word(width);
        is_alike && self.pieces == [whole] && self.order == Order::Cyclic { bank: 0, banks: 1 }
    }

    /// Appends an argument's words to a bank. Gives the first that its lane cannot hold, if any.
    pub fn pack(&self, words: WordSlice<'_>, bank: &mut Bank) -> Option<usize> {
        if self.is_plain(words.width()) {
            bank.bytes.extend_from_slice(words.bytes());
            return None;
        }
        let (first, mut unfit) = (bank.bytes.len(), None);
        bank.bytes.resize(first + self.words(words.len()) * bank.stride, 0);
        for (index, target) in bank.bytes[first..].chunks_exact_mut(bank.stride).enumerate() {
            for lane in 0..self.lanes {
                let Some((word, start)) = self.place(index * self.lanes + lane) else { continue };
                let (Some(source), low) = (words.get(word), lane * self.lane_bits) else {
                    continue;
                };
                for piece in &self.pieces {
                    copy_bits(source, start + piece.from, target, low + piece.to, piece.width);
                }
                let Some((width, is_signed)) = self.number else { continue };
                let kept = width.min(self.lane_bits);
                let is_negative = is_signed && bit(source, start + kept - 1);
                fill(target, low + kept..low + self.lane_bits, is_negative);
                if (kept..width).any(|at| bit(source, start + at) != is_negative) {
                    unfit.get_or_insert(word);
                }
            }
        }
        unfit
    }

    /// Writes some of a bank's words over an argument's, and notes when each was written.
    pub fn unpack(&self, bank: &Bank, range: Range<usize>, words: &mut Words, cycles: &mut [u64]) {
        let (bytes, width) =
            (&bank.bytes[range.start * bank.stride..range.end * bank.stride], words.width());
        let targets = words.bytes_mut();
        if self.is_plain(width) && bank.cycles.is_none() {
            let count = bytes.len().min(targets.len());
            return targets[..count].copy_from_slice(&bytes[..count]);
        }
        let stride = bytes_per_word(width);
        for (index, source) in bytes.chunks_exact(bank.stride).enumerate() {
            for lane in 0..self.lanes {
                let Some((word, start)) = self.place(index * self.lanes + lane) else { continue };
                let Some(target) = targets.get_mut(word * stride..(word + 1) * stride) else {
                    continue;
                };
                let low = lane * self.lane_bits;
                for piece in &self.pieces {
                    copy_bits(source, low + piece.to, target, start + piece.from, piece.width);
                }
                if let Some((width, is_signed)) =
                    self.number.filter(|(width, _)| *width > self.lane_bits)
                {
                    let is_negative = is_signed && bit(source, low + self.lane_bits - 1);
                    fill(target, start + self.lane_bits..start + width, is_negative);
                }
                let written =
                    bank.cycles.as_ref().and_then(|cycles| cycles.get(range.start + index));
                if let (Some(cycle), Some(&written)) = (cycles.get_mut(word), written) {
                    *cycle = written.max(*cycle);
                }
            }
        }
    }
}
