//! The expected and the actual side of one link.

use super::side::Side;
use crate::compare::rule::Rule;
use crate::compare::sides::Sides;
use crate::{Location, bytes_per_word};

/// The two sides of one link.
pub(super) struct Pair<'a> {
    pub name: String,
    pub expected: Side<'a>,
    pub actual: Side<'a>,
    /// The words dropped from the start of the actual side.
    pub lead: usize,
    /// Whether the actual side's events are only a guess, so that the words alone are aligned.
    pub is_framed: bool,
    /// Whether the files go on after these words.
    pub is_cut: bool,
    /// For each expected word, the bits that the file leaves open; empty if it leaves none.
    ignored: Vec<u8>,
}

impl<'a> Pair<'a> {
    pub fn new(name: String, expected: Side<'a>, actual: Side<'a>) -> Self {
        let (is_framed, is_cut) = (false, false);
        Self { name, expected, actual, lead: 0, is_framed, is_cut, ignored: Vec::new() }
    }

    pub fn both(&self) -> [&Side<'a>; 2] {
        [&self.expected, &self.actual]
    }

    /// All the words of both sides.
    pub fn sides<'s>(&'s self, rule: &'s Rule) -> Sides<'s> {
        let (expected, actual) = (self.expected.words(), self.actual.words());
        Sides { ignored: &self.ignored, ..Sides::new(rule, expected, actual) }
    }

    /// Where an expected and an actual word stand in their files.
    pub fn locate(&self, [expected, actual]: [usize; 2]) -> [Option<Location>; 2] {
        [self.expected.locate(expected), self.actual.locate(actual)]
    }

    /// Ignores bits that the reference writes as `-`, and addresses that both files skip. Gives the
    /// number of such words.
    pub fn find_ignored(&mut self) -> u64 {
        let words = self.expected.words();
        let stride = bytes_per_word(words.width());
        let mut count = 0;
        self.ignored.clear();
        for index in
            (0..words.masks().len() / stride).filter(|&index| words.unknown(index).is_some())
        {
            let is_gap = |side: &Side<'_>| index < side.len() && side.is_gap(index);
            let (link, in_link) = self.expected.origin(index);
            let skipped =
                words.unknown(index).filter(|_| is_gap(&self.expected) && is_gap(&self.actual));
            if let Some(mask) = link.dont_care(in_link).or(skipped) {
                self.ignored.resize(index * stride, 0);
                self.ignored.extend_from_slice(mask);
                count += 1;
            }
        }
        count
    }

    /// Whether each side marks events.
    pub fn marks_events(&self) -> (bool, bool) {
        (self.expected.marks_events(), self.actual.marks_events())
    }
}
