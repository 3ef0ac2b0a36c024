//! Fuzzed features for strip clustering.

use lockstep_core::Word;
use lockstep_core::f150::Writer;
use lockstep_core::f150::words::StripRdo;

use super::fuzzer::{Feature, Fuzzer};
use crate::f150::Case::*;
use crate::f150::geometry::MAX_CHANNELS;

pub const FEATURES: &[Feature] = &[
    Feature {
        weight: 30,
        cases: &[StripRepeated, StripMapCrossesChip, StripBothRows],
        write: huddle,
    },
    Feature { weight: 16, cases: &[StripClosed, StripPhiSaturates, StripCrossesChip], write: run },
    Feature { weight: 16, cases: &[StripOutside, StripModuleEmptied], write: scatter },
    Feature { weight: 4, cases: &[StripUnknownModule], write: unknown_module },
    Feature { weight: 5, cases: &[StripLookalike], write: lookalikes },
    Feature { weight: 1, cases: &[], write: comb },
];

fn begin(fuzzer: &mut Fuzzer, writer: &mut Writer) -> u32 {
    fuzzer.begin_module(fuzzer.generator.strips, writer)[0]
}

pub fn rdo(row: u32, strip: u32, map: u32) -> u32 {
    StripRdo(0)
        .wrapping(StripRdo::CHIPID, (strip / 128).into())
        .wrapping(StripRdo::STRIP_NUM, (strip % 128 + 128 * row).into())
        .wrapping(StripRdo::CLUSTER_MAP, map.into())
        .0
}

/// RDOs with any maps, close enough to overlap, often at the edge of a chip.
fn huddle(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    let (strips, span) = (begin(fuzzer, writer), fuzzer.rng.between(1, 16));
    let start = fuzzer.start(span, strips);
    let rows = fuzzer.rng.pick([[0, 0], [1, 1], [0, 1]]);
    for _ in 0..fuzzer.rng.between(1, 5) {
        writer.half(rdo(
            fuzzer.rng.pick(rows),
            start + fuzzer.rng.below(span),
            fuzzer.rng.below(8),
        ));
    }
}

/// Consecutive strips, as many as a field can count or one more.
fn run(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    let strips = begin(fuzzer, writer);
    let any = fuzzer.rng.between(2, strips + 2);
    let length = fuzzer.rng.pick([2, 2, 4, 4, 8, 16, 32, 64, 64, 128, 255, 255, 257, 510, any])
        + fuzzer.rng.below(3)
        - 1;
    let start = if fuzzer.rng.one_in(3) {
        strips.saturating_sub(length) / 2
    } else {
        fuzzer.start(length, strips)
    };
    let row = fuzzer.rng.below(2);
    for step in fuzzer.order(length.div_ceil(4)) {
        let followers = (length - 4 * step - 1).min(3);
        writer.half(rdo(row, start + 4 * step, 0b11_1000 >> followers & 7));
    }
}

/// A few RDOs at the limits of the module and of their fields.
fn scatter(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    let strips = begin(fuzzer, writer);
    for _ in 0..fuzzer.rng.between(1, 4) {
        let (inside, anywhere) = (fuzzer.index(strips), fuzzer.index(MAX_CHANNELS as u32));
        let strip = fuzzer.rng.pick([0, strips - 1, strips, inside, inside, anywhere]);
        writer.half(rdo(fuzzer.rng.below(2), strip, fuzzer.rng.near_limits(0, 7)));
    }
}

fn unknown_module(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    let [strips, _] = fuzzer.begin_unknown_module(fuzzer.generator.strips, writer);
    for _ in 0..fuzzer.rng.between(1, 4) {
        writer.half(rdo(0, fuzzer.index(strips), 0));
    }
}

/// Pairs whose words are exactly flag words, or zero.
fn lookalikes(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    begin(fuzzer, writer);
    for _ in 0..fuzzer.rng.between(1, 4) {
        writer.half(if fuzzer.rng.one_in(3) { 0 } else { (fuzzer.flag() >> 32) as u32 });
    }
}

/// Every second strip: the most clusters that a module's words can hold.
fn comb(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    let strips = begin(fuzzer, writer);
    let count = fuzzer.rng.pick([17, 33, 65, 129, strips.div_ceil(4), strips.div_ceil(2)]);
    for step in fuzzer.order(count) {
        writer.half(rdo(4 * step / strips % 2, 4 * step % strips, 0b010));
    }
}
