//! Records, which are paired as wholes, and the rule that says when two are the same.

use std::ops::Range;

use lockstep_core::Field;

use crate::{Within, WordSlice, bytes_per_word};

/// Some values of up to 64 bits, each with its place among the words of an event.
#[derive(Clone, Debug, Default)]
pub struct Record {
    values: Vec<u64>,
    /// The bytes of the event that hold each value.
    pub(super) places: Vec<Range<usize>>,
    /// How many values at the start belong to a header that other records share.
    pub(super) shared: usize,
}

impl Record {
    /// A record with a value for each of these words, which have at most 64 bits.
    ///
    /// # Panics
    /// If the range runs past the last word, or the words are wider.
    pub fn of_words(words: WordSlice<'_>, indices: Range<usize>) -> Self {
        let width = 8 * bytes_per_word(words.width()) as u32;
        indices.fold(Self::default(), |record, index| record.with(words, index, 0, width))
    }

    /// The record with one more value: `width` bits from bit `lsb` of the word at `index`. Both are
    /// multiples of 8. A value that is wider than a word goes on in the next.
    ///
    /// # Panics
    /// If the value runs past the last word, or has more than 64 bits.
    #[must_use]
    pub fn with(mut self, words: WordSlice<'_>, index: usize, lsb: u32, width: u32) -> Self {
        let start = index * bytes_per_word(words.width()) + lsb as usize / 8;
        let place = start..start + width as usize / 8;
        let mut value = [0; 8];
        value[..place.len()].copy_from_slice(&words.bytes()[place.clone()]);
        self.values.push(u64::from_le_bytes(value));
        self.places.push(place);
        self
    }

    /// The record after the values of a header that it shares with others, as a hit does its module's.
    #[must_use]
    pub fn under(mut self, header: &Self) -> Self {
        self.values.splice(..0, header.values.iter().copied());
        self.places.splice(..0, header.places.iter().cloned());
        self.shared += header.values.len();
        self
    }

    /// Its values.
    pub fn values(&self) -> &[u64] {
        &self.values
    }
}

/// A field of a record.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// The position among the record's values of the one that holds it.
    pub value: usize,
    /// Its bits there.
    pub field: Field<'static>,
}

impl Term {
    /// Its bits in a record's values.
    pub fn bits(&self, values: &[u64]) -> u64 {
        values[self.value] >> self.field.lsb & self.field.mask()
    }
}

/// How far one field may be off, and why.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leeway {
    pub(super) within: Within,
    pub(super) reason: Option<&'static str>,
}

impl Leeway {
    /// For a field that only restates where records stand, such as an end mark or a count. It moves
    /// when they do, so the pipeline checks it on its own and the summary does not count it.
    pub const IMPLIED: Self = Self { within: Within::Anything, reason: None };

    /// The summary counts what this lets pass under `reason`, such as `positions within tolerance`.
    pub const fn new(within: Within, reason: &'static str) -> Self {
        Self { within, reason: Some(reason) }
    }
}

/// When two records of one kind count as the same. Bits in no term must be equal.
pub trait RecordRule {
    /// The fields.
    fn terms(&self) -> &[Term];

    /// What the term at this position may differ by in an expected and an actual record, if anything.
    fn leeway(&self, term: usize, records: [&[u64]; 2]) -> Option<Leeway>;

    /// What records that are the same have in common. Only records with equal keys are tried as pairs.
    fn key(&self, record: &[u64]) -> Vec<u64>;

    /// A term whose tolerance is the same in every record, and is no angle. Where many records have
    /// one key, they are sorted along it, so that few pairs need to be tried.
    fn sweep(&self) -> Option<(Term, Within)> {
        None
    }

    /// The number of fields that differ by more than is allowed.
    fn distance(&self, [expected, actual]: [&Record; 2]) -> usize {
        let values = [expected.values(), actual.values()];
        let is_wrong = |(position, term): &(usize, &Term)| {
            let [expected, actual] = values.map(|values| term.bits(values));
            let allows = |leeway: Leeway| leeway.within.allows(&term.field, expected, actual);
            expected != actual && !self.leeway(*position, values).is_some_and(allows)
        };
        self.terms().iter().enumerate().filter(is_wrong).count()
    }
}
