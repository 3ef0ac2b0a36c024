//! Compares two vector files of any formats.
//!
//! `links` decides which words stand against which, `timing` where time moves their events, and
//! `pieces` pairs them event by event. They are then scored like any port.

mod links;
mod pieces;
mod side;
mod timing;

use std::collections::{BTreeMap, BTreeSet};

use lockstep_core::Layout;

use self::links::Pair;
use self::pieces::Piece;
use super::align::Pairing;
use super::any_nonzero;
use super::counts::{Outcome, PortCounts};
use super::rule::Rule;
use super::score::Score;
use crate::files::{FileError, FileFormat, Place, VectorFile};
use crate::group::keep_earliest;
use crate::{FailingEvent, Finding, Format, Kind, Order, Port, Tally};

pub use timing::Multiplexing;

/// How two files are to be matched. The default is exact.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Matching {
    /// What the words mean, and their rule of comparison; else what the files say of themselves.
    pub layout: Option<Port>,
    /// Whether their order matters, in place of what the layout says.
    pub order: Option<Order>,
    /// Whether the actual words of an event may stop early.
    pub allow_truncation: bool,
    /// Whether the zeros at the end of an event are left out on both sides.
    pub ignore_trailing_zeros: bool,
    /// Whether the events and packets that the files mark are disregarded.
    pub ignore_boundaries: bool,
    /// Whether links are paired from left to right, and not by number.
    pub links_by_position: bool,
    /// The frames to skip at the start of the actual file; words, if it has no frames.
    pub latency: Option<u64>,
    /// How frames divide into events, in place of what the files mark.
    pub multiplexing: Option<Multiplexing>,
}

/// What the comparison of two files found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FileComparison {
    /// The counts and findings, with a port for each link.
    pub tally: Tally,
    /// How many frames the actual words lag, on each link where that is constant.
    pub latency: BTreeMap<String, i64>,
    /// What else the summary should say.
    pub notes: Vec<String>,
}

/// The events of all links. An event agrees if it does on every link.
#[derive(Default)]
struct Events {
    all: Vec<u64>,
    failing: BTreeSet<u64>,
    earliest: BTreeMap<u64, BTreeMap<String, BTreeMap<String, u64>>>,
}

impl Matching {
    /// Compares an expected and an actual file, as [`crate::files::read_pair`] gives them.
    pub fn compare(&self, files: &[VectorFile; 2]) -> Result<FileComparison, FileError> {
        let mut port = self.port(files)?;
        let rule = Rule::new(&port);
        let mut result = FileComparison::default();
        result.notes.extend(files.iter().flat_map(|file| file.notes.iter().cloned()));
        let mut pairs = links::pair_up(files, self, &mut result.notes)?;
        timing::skip_lead(&mut pairs, self.latency);
        let mut events = Events::default();
        for mut pair in pairs {
            port.name.clone_from(&pair.name);
            let mut counts = self.new_counts(&port);
            pair.prepare(&port, &rule, self, &mut counts.tally, &mut result)?;
            counts.tally.levels.add(rule.cared.len(), [pair.actual.words.view()].into_iter());
            let mut findings = Vec::new();
            pair.pieces(&rule, port.order, self, &mut |piece| {
                let room = Tally::MAX_FINDINGS - findings.len();
                let mut outcome = piece.score(&pair, &port, &mut counts, room);
                events.all.push(piece.event);
                let cells = counts.record(piece.event, &mut outcome, &mut result.tally);
                if outcome.total > 0 {
                    events.fail(piece.event, &port.name, cells);
                    findings.extend(outcome.findings.into_iter().take(room));
                }
            });
            let total = &mut result.tally;
            counts.finish(total);
            keep_earliest(&mut total.findings, findings, Tally::MAX_FINDINGS, |one| one.event);
        }
        events.count(&mut result.tally);
        Ok(result)
    }

    fn port(&self, files: &[VectorFile; 2]) -> Result<Port, FileError> {
        let width = files[0].width();
        let mut port = self.layout.clone().unwrap_or_else(|| {
            let marked = files.iter().find_map(|file| file.layout);
            let marked = marked.map(|layout| Layout::new(layout.name, width, layout.fields));
            let mut port = Port::new("", marked.map_or(Format::Bits(width), Format::Layout));
            port.padding_ignored = false;
            port
        });
        port.order = self.order.unwrap_or(port.order);
        match files.iter().find(|file| file.width() != port.width()) {
            Some(file) => {
                let (has, needs) = (file.width(), port.width());
                let cause = format!("its words have {has} bits, but the layout has {needs}");
                Err(FileError::new(&file.path, None, cause))
            }
            None => Ok(port),
        }
    }

    fn new_counts(&self, port: &Port) -> PortCounts {
        let asked = [
            (self.allow_truncation, "truncation allowed"),
            (self.ignore_trailing_zeros, "trailing zeros ignored"),
            (self.ignore_boundaries, "event boundaries ignored"),
        ];
        let mut counts = PortCounts::new(port);
        counts
            .tally
            .relaxed
            .extend(asked.iter().filter(|(on, _)| *on).map(|(_, name)| (*name).to_owned()));
        counts
    }
}

impl Events {
    fn fail(&mut self, event: u64, link: &str, cells: BTreeMap<String, u64>) {
        self.failing.insert(event);
        self.earliest.entry(event).or_default().insert(link.to_owned(), cells);
        if self.earliest.len() > Tally::MAX_FAILING_EVENTS {
            self.earliest.pop_last();
        }
    }

    fn count(mut self, tally: &mut Tally) {
        self.all.sort();
        self.all.dedup();
        tally.events = self.all.len() as u64;
        tally.events_matching = tally.events - self.failing.len() as u64;
        let failing = self.earliest.into_iter().map(|(event, ports)| FailingEvent { event, ports });
        tally.failing = failing.collect();
    }
}

impl Piece<'_> {
    fn score(&self, pair: &Pair<'_>, port: &Port, counts: &mut PortCounts, room: usize) -> Outcome {
        let tally = &mut counts.tally;
        let expected = self.sides.expected;
        let unread = self.truncated + self.sides.wholly_ignored();
        tally.words_compared += expected.len().saturating_sub(unread) as u64;
        tally.nonzero = tally.nonzero || any_nonzero(expected);
        tally.events_overflowed += u64::from(port.overflowed.is_some_and(|says| says(expected)));
        tally.tolerate("words lost to truncation", self.truncated as u64);
        tally.tolerate("trailing zeros", self.trimmed as u64);

        let mut score = Score::new(port, self.event, counts, room);
        score.spans(self.sides, &self.spans);
        score.look_for_patterns(self.sides, &self.spans);
        let unpaired: Vec<_> =
            self.spans.iter().filter(|span| span.pairing == Pairing::Missing).collect();
        for finding in score.outcome.described() {
            let span = unpaired
                .get(unpaired.partition_point(|span| span.end().0 <= finding.index as usize));
            let due_at = span.filter(|_| finding.kind == Kind::Missing).map(|span| span.actual);
            self.locate(pair, finding, due_at);
        }
        let moved =
            self.moved_word(pair).filter(|_| score.outcome.total == 0 && port.order != Order::Any);
        for (index, actual, message) in self.framing.iter().chain(&moved) {
            let mut finding = score.remark(Kind::Framing, *index, message.clone());
            finding.expected_at = pair.expected.locate(self.start.0 + index);
            finding.actual_at = pair.actual.locate(self.start.1 + actual);
            score.report(finding, 0);
        }
        score.outcome
    }

    /// The first word that two memories of one format hold at different addresses.
    fn moved_word(&self, pair: &Pair<'_>) -> Option<(usize, usize, String)> {
        let format = pair.expected.file.format;
        if format != pair.actual.file.format
            || !matches!(format, FileFormat::Memprint | FileFormat::SimTable)
        {
            return None;
        }
        let address = |place: Place| (place.bin, place.address);
        let is_moved = |index: &usize| {
            address(pair.expected.place(self.start.0 + index))
                != address(pair.actual.place(self.start.1 + index))
        };
        let index = (0..self.sides.expected.len().min(self.sides.actual.len())).find(is_moved)?;
        Some((index, index, "the word is right, but at another address".to_owned()))
    }

    /// Gives a finding its places in the files. A missing word was due before the actual word `due_at`.
    fn locate(&self, pair: &Pair<'_>, finding: &mut Finding, due_at: Option<usize>) {
        let (index, actual) =
            (finding.index as usize, finding.actual_index.unwrap_or(finding.index));
        if finding.expected.is_some() {
            finding.expected_at = pair.expected.locate(self.start.0 + index);
        }
        finding.actual_at = pair.actual.locate(self.start.1 + due_at.unwrap_or(actual as usize));
    }
}
