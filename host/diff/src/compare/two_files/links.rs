//! Decides which words of one file stand against which of the other.

use super::side::Side;
use super::{FileComparison, Matching, timing};
use crate::compare::rule::Rule;
use crate::compare::sides::Sides;
use crate::files::{Boundaries, FileError, VectorFile};
use crate::{Format, Port, PortTally, bytes_per_word};

/// The name of the one port of files that have no links.
pub(super) const UNLINKED: &str = "words";

/// The two sides of one link.
pub(super) struct Pair<'a> {
    pub name: String,
    pub expected: Side<'a>,
    pub actual: Side<'a>,
    /// The words dropped from the start of the actual side.
    pub lead: usize,
    /// Whether the actual side's events are only a guess, so that the words alone are aligned.
    pub is_framed: bool,
    /// For each expected word, the bits that the file leaves open; empty if it leaves none.
    ignored: Vec<u8>,
}

/// Pairs the links of two files by number. A link with words that one file lacks is an error.
pub(super) fn pair_up<'a>(
    files: &'a [VectorFile; 2],
    matching: &Matching,
    notes: &mut Vec<String>,
) -> Result<Vec<Pair<'a>>, FileError> {
    let [expected, actual] = files;
    let has_links = |file: &VectorFile| file.links[0].number.is_some();
    if !has_links(expected) || !has_links(actual) {
        let [expected, actual] = [expected, actual].map(|file| whole(file, matching, notes));
        return Ok(vec![Pair::new(UNLINKED.to_owned(), expected?, actual?)]);
    }
    let by_position = matching.links_by_position || files.iter().all(|file| file.links.len() == 1);
    let partner = |file: &VectorFile, position: usize, other: &VectorFile| match by_position {
        true => (position < other.links.len()).then_some(position),
        false => other.links.iter().position(|link| link.number == file.links[position].number),
    };
    for (file, other) in [(expected, actual), (actual, expected)] {
        let lone =
            (0..file.links.len()).filter(|&position| partner(file, position, other).is_none());
        let lone: Vec<_> = lone.map(|position| &file.links[position]).collect();
        if let Some(link) = lone.iter().find(|link| !link.words.is_empty()) {
            let (number, path) = (link.number.unwrap_or_default(), file.path.display());
            let cause = format!(
                "it has nothing to compare with link {number} of {path}; \
                 choose links with --link, or pair them with --links-by-position"
            );
            return Err(FileError::new(&other.path, None, cause));
        }
        if !lone.is_empty() {
            notes.push(format!(
                "links with no valid word that only {} has: {}",
                file.path.display(),
                lone.len()
            ));
        }
    }
    let pairs = (0..expected.links.len()).filter_map(|position| {
        let other = partner(expected, position, actual)?;
        let [number, other_number] = [&expected.links[position], &actual.links[other]]
            .map(|link| link.number.unwrap_or_default());
        if number != other_number {
            notes.push(format!(
                "link {number} is compared with link {other_number} of {}",
                actual.path.display()
            ));
        }
        Some(Pair::new(
            format!("link {number}"),
            Side::link(expected, position),
            Side::link(actual, other),
        ))
    });
    Ok(pairs.collect())
}

/// All the words of a file, to stand against a file that has no links.
fn whole<'a>(
    file: &'a VectorFile,
    matching: &Matching,
    notes: &mut Vec<String>,
) -> Result<Side<'a>, FileError> {
    let mut busy = (0..file.links.len()).filter(|&position| !file.links[position].words.is_empty());
    match (busy.next(), busy.next(), matching.multiplexing) {
        (first, None, _) => Ok(Side::link(file, first.unwrap_or(0))),
        (_, _, Some(multiplexing)) => multiplexing.gather(file),
        _ => {
            notes.push(format!(
                "{}: its links are read row by row, from left to right",
                file.path.display()
            ));
            Ok(Side::picked(file, file.in_file_order()))
        }
    }
}

impl<'a> Pair<'a> {
    fn new(name: String, expected: Side<'a>, actual: Side<'a>) -> Self {
        Self { name, expected, actual, lead: 0, is_framed: false, ignored: Vec::new() }
    }

    /// All the words of both sides.
    pub fn sides<'s>(&'s self, rule: &'s Rule) -> Sides<'s> {
        let (expected, actual) = (self.expected.words.view(), self.actual.words.view());
        Sides { ignored: &self.ignored, ..Sides::new(rule, expected, actual) }
    }

    /// Settles the events of both sides and the bits to ignore, and measures the latency.
    pub fn prepare(
        &mut self,
        port: &Port,
        rule: &Rule,
        matching: &Matching,
        tally: &mut PortTally,
        result: &mut FileComparison,
    ) -> Result<(), FileError> {
        tally.tolerate("words before the latency had passed", self.lead as u64);
        if let Format::Grammar(grammar) = &port.format {
            let outside = self.expected.frame(&**grammar) + self.actual.frame(&**grammar);
            tally.tolerate("words outside any event", outside as u64);
            self.is_framed = true;
        }
        tally.tolerate("words with don't-care bits or no address", self.find_ignored());
        let latency = timing::observe(self, rule, result);
        if let Some(multiplexing) = matching.multiplexing {
            multiplexing.divide_pair(self, latency)?;
        }
        if matching.ignore_boundaries {
            self.expected.join_events();
            self.actual.join_events();
        }
        Ok(())
    }

    /// Ignores bits that the reference writes as `-`, and addresses that both files skip.
    fn find_ignored(&mut self) -> u64 {
        let words = self.expected.words.view();
        let stride = bytes_per_word(words.width());
        let mut count = 0;
        for index in
            (0..words.masks().len() / stride).filter(|&index| words.unknown(index).is_some())
        {
            let is_gap = |side: &Side<'_>| {
                index < side.len() && {
                    let (link, index) = side.origin(index);
                    link.is_gap(index)
                }
            };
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
        (self.expected.boundaries != Boundaries::None, self.actual.boundaries != Boundaries::None)
    }
}
