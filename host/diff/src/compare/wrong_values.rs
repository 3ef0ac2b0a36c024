//! Counts over the wrong values of one port in one event, from which patterns are read. This runs
//! for every wrong word, so it allocates nothing for one.

use lockstep_core::{Encoding, Field};

use super::sides::Sides;
use crate::files::hex;
use crate::tolerance::ordinal;
use crate::words::low_bits;
use crate::{BitTally, FieldTally, PortTally, Spread, WordSlice};

/// For each byte, its bits spread over the eight bytes of a `u64`, so that one sum counts them all.
const BIT_COUNTERS: [u64; 256] = {
    let mut counters = [0; 256];
    let mut byte = 1;
    while byte < 256 {
        counters[byte] = counters[byte / 2] << 8 | (byte & 1) as u64;
        byte += 1;
    }
    counters
};

pub(super) struct WrongValues<'a> {
    /// The words as they are compared.
    sides: Sides<'a>,
    /// The actual words as they were read.
    written: WordSlice<'a>,
    width: u32,
    /// The indices of the least and the greatest wrong word, if the words are wide.
    extremes: Option<[usize; 2]>,
    /// For each byte of a word, the counters of its raised and of its cleared bits.
    counters: Vec<[u64; 2]>,
    words_counted: u8,
    bits: Vec<BitTally>,
}

impl<'a> WrongValues<'a> {
    pub fn new(sides: Sides<'a>, written: WordSlice<'a>) -> Self {
        let stride = sides.rule.cared.len();
        Self {
            sides,
            written,
            extremes: None,
            width: sides.expected.width(),
            counters: vec![[0; 2]; stride],
            words_counted: 0,
            bits: vec![BitTally::default(); 8 * stride],
        }
    }

    /// Counts one wrong value, by its index among the expected, the compared and the written words,
    /// and the mask of its wrong bits.
    #[inline]
    pub fn add(
        &mut self,
        [expected, actual, written]: [usize; 3],
        wrong: &[u8],
        port: &mut PortTally,
    ) {
        let (expected, actual) =
            (self.sides.expected.word(expected), self.sides.actual.word(actual));
        for (([raised, cleared], wrong), actual) in self.counters.iter_mut().zip(wrong).zip(actual)
        {
            *raised += BIT_COUNTERS[usize::from(wrong & actual)];
            *cleared += BIT_COUNTERS[usize::from(wrong & !actual)];
        }
        self.words_counted += 1;
        if self.words_counted == u8::MAX {
            self.flush_counters();
        }
        if self.width > u64::BITS {
            return self.add_wide(expected, written, port);
        }
        let whole = Field::new("", 0, self.width);
        let [expected, actual] =
            [expected, self.written.word(written)].map(|bytes| low_bits(bytes) & whole.mask());
        let offset = offset(&whole, expected, actual);
        Spread::widen(&mut port.offset, Some(offset.offset));
        port.offsets_wrapped += offset.wrapped;
        Spread::widen(&mut port.actual, Some(Spread::of(actual.cast_signed())));
        let (spare, half) = (u64::BITS - self.width, self.width / 2);
        let exchanged = (expected >> half | expected << half) & whole.mask();
        port.bytes_swapped += u64::from(spare % 8 == 0 && expected.swap_bytes() >> spare == actual);
        port.halves_swapped += u64::from(spare % 2 == 0 && exchanged == actual);
        port.bits_reversed += u64::from(expected.reverse_bits() >> spare == actual);
    }

    /// The patterns of a whole word of more than 64 bits.
    fn add_wide(&mut self, expected: &[u8], written: usize, port: &mut PortTally) {
        let (words, width) = (self.written, self.width as usize);
        let actual = words.word(written);
        let is_below = |one: &[u8], other: &[u8]| one.iter().rev().lt(other.iter().rev());
        let [least, greatest] = self.extremes.get_or_insert([written; 2]);
        if is_below(actual, words.word(*least)) {
            *least = written;
        } else if is_below(words.word(*greatest), actual) {
            *greatest = written;
        }
        if let Some(offset) = wide_offset(expected, actual, width) {
            Spread::widen(&mut port.offset, Some(Spread::of(offset)));
            port.offsets_wrapped += u64::from((offset < 0) != is_below(actual, expected));
        }
        let bit = |word: &[u8], index: usize| word[index / 8] >> (index % 8) & 1;
        let is_moved = |from: &dyn Fn(usize) -> usize| {
            u64::from((0..width).all(|index| bit(actual, index) == bit(expected, from(index))))
        };
        if width % 8 == 0 {
            port.bytes_swapped += is_moved(&|index| width - 8 - index / 8 * 8 + index % 8);
        }
        if width % 2 == 0 {
            port.halves_swapped += is_moved(&|index| (index + width / 2) % width);
        }
        port.bits_reversed += is_moved(&|index| width - 1 - index);
    }

    fn flush_counters(&mut self) {
        for (counters, bits) in self.counters.iter_mut().zip(self.bits.chunks_mut(8)) {
            let [raised, cleared] = std::mem::take(counters).map(u64::to_le_bytes);
            for ((bit, raised), cleared) in bits.iter_mut().zip(raised).zip(cleared) {
                bit.raised += u64::from(raised);
                bit.cleared += u64::from(cleared);
            }
        }
        self.words_counted = 0;
    }

    /// Adds the counts to the port's.
    pub fn finish(mut self, port: &mut PortTally) {
        self.flush_counters();
        let is_wrong = |bit: &BitTally| bit.raised + bit.cleared > 0;
        let byte = |bits: &[BitTally]| {
            bits.iter().rev().fold(0, |byte, bit| byte << 1 | u8::from(is_wrong(bit)))
        };
        let steady = steady_bits(self.written, self.bits.chunks(8).map(byte).collect());
        for (index, bit) in self.bits.into_iter().enumerate().filter(|(_, bit)| is_wrong(bit)) {
            port.add_bit(
                index as u32,
                BitTally { toggles: steady[index / 8] >> (index % 8) & 1 == 0, ..bit },
            );
        }
        if let Some(extremes) = self.extremes {
            port.add_wide(extremes.map(|index| hex(self.written, index)));
        }
    }
}

/// Those of some bits that have one value in all the words.
fn steady_bits(words: WordSlice<'_>, mut bits: Vec<u8>) -> Vec<u8> {
    let first = words.get(0).unwrap_or_default();
    for word in words.iter() {
        if bits.iter().all(|&byte| byte == 0) {
            break;
        }
        bits.iter_mut()
            .zip(word.iter().zip(first))
            .for_each(|(bits, (byte, first))| *bits &= !(byte ^ first));
    }
    bits
}

/// Actual less expected: in ulps for a float, and otherwise modulo the field's size, so that a
/// constant error stays constant where the field wraps.
#[inline]
pub(super) fn offset(field: &Field, expected: u64, actual: u64) -> FieldTally {
    let steps = ordinal(field, actual) - ordinal(field, expected);
    let float = field.encoding == Encoding::Float;
    let offset = if float {
        steps.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    } else {
        let spare = if field.width == 1 { 0 } else { u64::BITS - field.width };
        (actual.wrapping_sub(expected) << spare).cast_signed() >> spare
    };
    let wrapped = u64::from(i128::from(offset) != steps);
    FieldTally { offset: Spread::of(offset), float, width: field.width, wrapped }
}

/// Actual less expected, modulo the size of a word of more than 64 bits, if that fits 64 bits.
fn wide_offset(expected: &[u8], actual: &[u8], width: usize) -> Option<i64> {
    let (offset, mut borrow) = low_bits(actual).overflowing_sub(low_bits(expected));
    let sign = if offset.cast_signed() < 0 { u8::MAX } else { 0 };
    for index in size_of::<u64>()..width.div_ceil(8) {
        let byte;
        (byte, borrow) = actual[index].borrowing_sub(expected[index], borrow);
        let spare = (8 * (index + 1)).saturating_sub(width);
        if (byte ^ sign) << spare != 0 {
            return None;
        }
    }
    Some(offset.cast_signed())
}
