//! Counts over the wrong values of one port in one event, from which patterns are read. This runs
//! for every wrong word, so it allocates nothing for one.

use std::collections::BTreeMap;

use lockstep_core::{Encoding, Field};

use super::rule::{Sides, low_bits, ordinal};
use crate::{BitTally, FieldTally, PortTally, Spread, WordSlice};

/// For each byte, its bits spread over the eight bytes of a `u64`, so that one sum counts them all.
const LANES: [u64; 256] = {
    let mut lanes = [0; 256];
    let mut byte = 1;
    while byte < 256 {
        lanes[byte] = lanes[byte / 2] << 8 | (byte & 1) as u64;
        byte += 1;
    }
    lanes
};

pub(super) struct Census<'a> {
    sides: Sides<'a>,
    width: u32,
    fields: &'a [Field<'static>],
    /// The offsets in each of `fields`.
    offsets: Vec<Option<Spread>>,
    /// The wrong bits of the word in hand.
    wrong: Vec<u8>,
    /// For each byte of a word, the lanes of its raised and of its cleared bits.
    lanes: Vec<[u64; 2]>,
    words_in_lanes: u8,
    bits: Vec<BitTally>,
}

impl<'a> Census<'a> {
    pub fn new(sides: Sides<'a>, fields: &'a [Field<'static>]) -> Self {
        let stride = sides.rule.cared.len();
        Self {
            sides,
            width: sides.expected.width(),
            fields,
            offsets: vec![None; fields.len()],
            wrong: vec![0; stride],
            lanes: vec![[0; 2]; stride],
            words_in_lanes: 0,
            bits: vec![BitTally::default(); 8 * stride],
        }
    }

    /// Counts one wrong value.
    #[inline]
    pub fn add(&mut self, expected: usize, actual: usize, port: &mut PortTally) {
        self.sides.wrong_bits(expected, actual, &mut self.wrong);
        let (expected, actual) =
            (self.sides.expected.word(expected), self.sides.actual.word(actual));
        for (([raised, cleared], wrong), actual) in
            self.lanes.iter_mut().zip(&self.wrong).zip(actual)
        {
            *raised += LANES[usize::from(wrong & actual)];
            *cleared += LANES[usize::from(wrong & !actual)];
        }
        self.words_in_lanes += 1;
        if self.words_in_lanes == u8::MAX {
            self.empty_lanes();
        }
        let fields = self.fields.iter().zip(&mut self.offsets);
        if self.width > u64::BITS {
            for (field, offsets) in fields.filter(|(field, _)| field.bits(&self.wrong) != 0) {
                let offset = offset(field, field.bits(expected), field.bits(actual));
                Spread::widen(offsets, Some(Spread::of(offset)));
            }
            port.bytes_swapped += u64::from(expected.iter().eq(actual.iter().rev()));
            return;
        }
        let whole = Field::new("", 0, self.width);
        let [expected, actual, wrong] =
            [expected, actual, &self.wrong].map(|bytes| low_bits(bytes) & whole.mask());
        for (field, offsets) in fields {
            let bits = |word: u64| word >> field.lsb & field.mask();
            if bits(wrong) != 0 {
                Spread::widen(
                    offsets,
                    Some(Spread::of(offset(field, bits(expected), bits(actual)))),
                );
            }
        }
        Spread::widen(&mut port.offset, Some(Spread::of(offset(&whole, expected, actual))));
        Spread::widen(&mut port.actual, Some(Spread::of(actual.cast_signed())));
        let (spare, half) = (u64::BITS - self.width, self.width / 2);
        let exchanged = (expected >> half | expected << half) & whole.mask();
        port.bytes_swapped += u64::from(spare % 8 == 0 && expected.swap_bytes() >> spare == actual);
        port.halves_swapped += u64::from(spare % 2 == 0 && exchanged == actual);
        port.bits_reversed += u64::from(expected.reverse_bits() >> spare == actual);
    }

    fn empty_lanes(&mut self) {
        for (lanes, bits) in self.lanes.iter_mut().zip(self.bits.chunks_mut(8)) {
            let [raised, cleared] = std::mem::take(lanes).map(u64::to_le_bytes);
            for ((bit, raised), cleared) in bits.iter_mut().zip(raised).zip(cleared) {
                bit.raised += u64::from(raised);
                bit.cleared += u64::from(cleared);
            }
        }
        self.words_in_lanes = 0;
    }

    /// Adds the counts to the port's, and the number in each field to `cells`.
    pub fn finish(mut self, port: &mut PortTally, cells: &mut BTreeMap<String, u64>) {
        self.empty_lanes();
        let is_wrong = |bit: &BitTally| bit.raised + bit.cleared > 0;
        let byte = |bits: &[BitTally]| {
            bits.iter().rev().fold(0, |byte, bit| byte << 1 | u8::from(is_wrong(bit)))
        };
        let steady = steady_bits(self.sides.actual, self.bits.chunks(8).map(byte).collect());
        for (index, bit) in self.bits.into_iter().enumerate().filter(|(_, bit)| is_wrong(bit)) {
            port.add_bit(
                index as u32,
                BitTally { toggles: steady[index / 8] >> (index % 8) & 1 == 0, ..bit },
            );
        }
        for (field, offsets) in self.fields.iter().zip(self.offsets) {
            if let Some(offset) = offsets {
                port.add_field(
                    field.name,
                    FieldTally { offset, float: field.encoding == Encoding::Float },
                );
                *cells.entry(field.name.to_owned()).or_default() += offset.count;
            }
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
pub(super) fn offset(field: &Field, expected: u64, actual: u64) -> i64 {
    if field.encoding == Encoding::Float {
        let ulps = ordinal(field, actual) - ordinal(field, expected);
        return ulps.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    }
    let spare = if field.width == 1 { 0 } else { u64::BITS - field.width };
    (actual.wrapping_sub(expected) << spare).cast_signed() >> spare
}
