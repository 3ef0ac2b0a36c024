//! What is left when the words of one port in one event have been paired.

use std::ops::Range;

use super::align::{Pairing, Span};
use super::sides::Sides;
use crate::Kind;

/// One word that differs, or one record that a side lacks.
#[derive(Clone, Copy)]
pub(super) struct Difference<'a> {
    pub kind: Kind,
    /// The index of the expected word, if there is one.
    pub expected: Option<usize>,
    /// The index of the actual word as it was read, if there is one.
    pub actual: Option<usize>,
    /// The index of that word as it is compared, with the differences that are allowed taken out.
    pub compared: usize,
    /// The bytes of the event that hold the record; none for a single word.
    pub record: &'a [Range<usize>],
}

impl<'a> Difference<'a> {
    /// The word at `step` in a span of words that are not the same.
    #[inline]
    pub fn in_span(sides: Sides<'_>, span: &Span, step: usize) -> Self {
        let (expected, actual) = (span.expected + step, span.actual + step);
        let kind = match span.pairing {
            Pairing::Missing => Kind::Missing,
            Pairing::Extra => Kind::Extra,
            _ if sides.unknown_bits(expected, actual).is_some() => Kind::Unknown,
            _ if sides.marker.fills(sides.actual.word(actual)) => Kind::Missing,
            _ => Kind::Value,
        };
        Self {
            kind,
            expected: (span.pairing != Pairing::Extra).then_some(expected),
            actual: (span.pairing != Pairing::Missing).then_some(actual),
            compared: actual,
            record: &[],
        }
    }

    /// A record that is missing or extra, among words of `stride` bytes.
    pub fn of_record(kind: Kind, record: &'a [Range<usize>], stride: usize) -> Self {
        let first = Some(record.first().map_or(0, |place| place.start / stride));
        let (expected, actual) = if kind == Kind::Missing { (first, None) } else { (None, first) };
        Self { kind, expected, actual, compared: 0, record }
    }

    /// The index under which it is reported.
    pub fn index(&self) -> usize {
        self.expected.or(self.actual).unwrap_or_default()
    }

    /// The indices of all its words.
    pub fn indices(&self, stride: usize) -> impl Iterator<Item = usize> + use<'a> {
        let words = self
            .record
            .iter()
            .flat_map(move |place| place.start / stride..place.end.div_ceil(stride));
        words.chain(self.record.is_empty().then(|| self.index()))
    }

    /// The number of its words.
    #[inline]
    pub fn words(&self, stride: usize) -> u64 {
        if self.record.is_empty() { 1 } else { self.indices(stride).count() as u64 }
    }
}
