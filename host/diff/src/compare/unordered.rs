//! Pairs expected with actual words where their order does not matter.

use super::align::{Pairing, Span};
use super::rule::Sides;
use crate::WordSlice;

/// With more words than this left over on a side, they are paired in order and not by likeness.
const MAX_BY_LIKENESS: usize = 256;

/// Pairs each word with an equal one, and what is left with the most alike. Spans are one word long.
pub(super) fn in_any_order(sides: Sides<'_>) -> Vec<Span> {
    let (expected, actual) = (Sorted::new(sides, sides.expected), Sorted::new(sides, sides.actual));
    let (mut missing, mut extra) = (expected.unknown.clone(), actual.unknown.clone());
    let span = |pairing, expected, actual| Span { pairing, expected, actual, len: 1 };
    let mut spans = Vec::new();
    let (mut lefts, mut rights) = (expected.known.as_slice(), actual.known.as_slice());
    while let ([left, later_lefts @ ..], [right, later_rights @ ..]) = (lefts, rights) {
        if sides.same(*left, *right) {
            spans.push(span(Pairing::Same, *left, *right));
            (lefts, rights) = (later_lefts, later_rights);
        } else if expected.key(*left) < actual.key(*right) {
            missing.push(*left);
            lefts = later_lefts;
        } else {
            extra.push(*right);
            rights = later_rights;
        }
    }
    missing.extend(lefts);
    extra.extend(rights);
    missing.sort_unstable();
    extra.sort_unstable();

    let mut lone_missing: Vec<_> = missing.iter().copied().map(Some).collect();
    let mut lone_extra: Vec<_> = extra.iter().copied().map(Some).collect();
    for (left, right) in candidates(sides, &missing, &extra) {
        if let (Some(expected), Some(actual)) = (lone_missing[left], lone_extra[right]) {
            let same = sides.same(expected, actual);
            spans.push(span(if same { Pairing::Same } else { Pairing::Changed }, expected, actual));
            (lone_missing[left], lone_extra[right]) = (None, None);
        }
    }
    let (expected_end, actual_end) = (sides.expected.len(), sides.actual.len());
    spans.extend(lone_missing.iter().flatten().map(|&at| span(Pairing::Missing, at, actual_end)));
    spans.extend(lone_extra.iter().flatten().map(|&at| span(Pairing::Extra, expected_end, at)));
    spans.sort_unstable_by_key(|span| (span.expected, span.actual));
    spans
}

/// Positions in `missing` and `extra` that could be paired, the most alike first.
fn candidates(sides: Sides<'_>, missing: &[usize], extra: &[usize]) -> Vec<(usize, usize)> {
    if missing.len().max(extra.len()) > MAX_BY_LIKENESS {
        return (0..missing.len()).zip(0..extra.len()).collect();
    }
    let mut wrong = sides.rule.cared.clone();
    let mut pairs: Vec<_> = (0..missing.len())
        .flat_map(|left| (0..extra.len()).map(move |right| (left, right)))
        .collect();
    pairs.sort_by_cached_key(|&(left, right)| {
        sides.wrong_bits(missing[left], extra[right], &mut wrong);
        wrong.iter().map(|byte| byte.count_ones()).sum::<u32>()
    });
    pairs
}

/// The indices of one side's words.
struct Sorted {
    /// Those with no unknown bit, by key.
    known: Vec<usize>,
    unknown: Vec<usize>,
    keys: Vec<u8>,
    key_len: usize,
}

impl Sorted {
    fn new(sides: Sides<'_>, words: WordSlice<'_>) -> Self {
        let mut keys = Vec::new();
        words.iter().for_each(|word| sides.rule.sort_key(word, &mut keys));
        let key_len = keys.len() / words.len().max(1);
        let matters =
            |mask: &[u8]| mask.iter().zip(&sides.rule.cared).any(|(mask, cared)| mask & cared != 0);
        let (unknown, mut known): (Vec<_>, Vec<_>) =
            (0..words.len()).partition(|&index| words.unknown(index).is_some_and(matters));
        known.sort_by_key(|&index| &keys[index * key_len..][..key_len]);
        Self { known, unknown, keys, key_len }
    }

    fn key(&self, index: usize) -> &[u8] {
        &self.keys[index * self.key_len..][..self.key_len]
    }
}
