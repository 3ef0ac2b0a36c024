//! Turns the paired words of one port in one event into counts and findings.

use std::collections::BTreeMap;

use super::align::{Pairing, Span};
use super::describe::Describer;
use super::difference::Difference;
use super::sides::Sides;
use super::unordered::is_permutation;
use super::wrong_values::{WrongValues, offset};
use crate::relax::{Passed, Verdicts};
use crate::{Finding, Format, Kind, Order, Port, PortTally, Spread, Tally, WordSlice, Words};

/// An event is looked for among this many of its neighbours on each side.
const MAX_EVENT_SHIFT: i64 = 2;

/// One port in one event, and what has been found there.
pub(super) struct Score<'a> {
    port: &'a Port,
    event: u64,
    tally: &'a mut PortTally,
    /// How many findings to describe.
    room: usize,
    pub outcome: Outcome,
}

/// What was found in one port in one event.
#[derive(Default)]
pub(super) struct Outcome {
    /// The first findings.
    pub findings: Vec<Finding>,
    /// The number of findings.
    pub total: u64,
    /// The number of words that they concern.
    pub words: u64,
    /// Those of these words that are extra.
    pub extra: u64,
    /// The number of findings in each field, or of each kind where there is no field.
    pub cells: BTreeMap<String, u64>,
}

impl<'a> Score<'a> {
    pub fn new(port: &'a Port, event: u64, tally: &'a mut PortTally, room: usize) -> Self {
        let room = room.max(usize::from(tally.first_finding.is_none()));
        Self { port, event, tally, room, outcome: Outcome::default() }
    }

    /// Every finding is counted here.
    fn count(&mut self, kind: Kind, findings: u64) {
        if findings > 0 {
            self.outcome.total += findings;
            *self.tally.kinds.entry(kind).or_default() += findings;
            if kind != Kind::Value {
                *self.outcome.cells.entry(format!("({kind})")).or_default() += findings;
            }
        }
    }

    /// Records a finding that is not about the value of one word.
    pub fn remark(&mut self, kind: Kind, index: usize, message: String) -> &mut Finding {
        self.count(kind, 1);
        let mut finding = Finding::new(kind, self.event, &self.port.name, index as u64);
        finding.message = Some(message);
        self.outcome.findings.push_mut(finding)
    }

    /// Counts a difference that was allowed.
    pub fn tolerate(&mut self, what: &str, count: u64) {
        self.tally.tolerate(what, count);
    }

    /// Records the differences among paired words.
    pub fn spans(&mut self, sides: Sides<'_>, spans: &[Span]) {
        self.count_allowed(sides, spans.iter().filter(|span| span.pairing == Pairing::Same));
        if spans.iter().any(|span| span.pairing != Pairing::Same) {
            let spans = spans.iter().filter(|span| span.pairing != Pairing::Same);
            let words = spans.flat_map(|span| {
                (0..span.len).map(move |step| Difference::in_span(sides, span, step))
            });
            self.differences([sides; 2], words);
        }
    }

    /// Records what a relaxed comparison found. The port's own rule still applies to its words.
    pub fn verdicts(&mut self, read: Sides<'_>, verdicts: &Verdicts) {
        verdicts.passed.iter().for_each(|(reason, passed)| self.tally.add_passed(reason, *passed));
        let mut changed = Words::new(self.port.width());
        verdicts.changed.values().for_each(|word| changed.extend(word));
        let compared = Sides::new(read.rule, read.expected, changed.view());
        let (mut differences, mut allowed) = (Vec::new(), Vec::new());
        for (row, &[expected, actual]) in verdicts.changed.keys().enumerate() {
            if compared.same(expected, row) && !read.marker.is_unwritten(read.actual, actual) {
                allowed.push(Span { pairing: Pairing::Same, expected, actual: row, len: 1 });
            } else {
                let span = Span { pairing: Pairing::Changed, expected, actual, len: 1 };
                differences
                    .push(Difference { compared: row, ..Difference::in_span(read, &span, 0) });
            }
        }
        self.count_allowed(compared, allowed.iter());
        for (kind, records) in [Kind::Missing, Kind::Extra].into_iter().zip(&verdicts.unpaired) {
            differences.extend(
                records.iter().map(|record| Difference::of_record(kind, record, read.stride())),
            );
        }
        differences.sort_by_key(Difference::index);
        self.differences([read, compared], differences.into_iter());
        for (index, message) in &verdicts.framing {
            self.remark(Kind::Framing, *index, message.clone());
        }
    }

    /// Counts each difference in a word or record as one finding, and describes the first few.
    /// `sides` are the words as they were read, and as they are compared.
    fn differences<'d>(
        &mut self,
        sides: [Sides<'_>; 2],
        all: impl Iterator<Item = Difference<'d>>,
    ) {
        let [read, compared] = sides;
        let mut wrong_values = WrongValues::new(compared, read.actual, self.port.fields());
        // A grammar's fields are counted in the same words, however few findings are described.
        let is_grammar = matches!(self.port.format, Format::Grammar(_));
        let wanted = if is_grammar { Tally::MAX_FINDINGS } else { self.room };
        let mut first = Vec::new();
        let [mut values, mut missing, mut extra, mut unknown] = [0; 4];
        all.for_each(|difference| {
            let words = difference.words(read.stride());
            self.outcome.words += words;
            match difference {
                Difference {
                    kind: Kind::Value, expected: Some(at), actual: Some(actual), ..
                } => {
                    values += 1;
                    wrong_values.add([at, difference.compared, actual], self.tally);
                }
                Difference { kind: Kind::Missing, .. } => missing += 1,
                Difference { kind: Kind::Extra, .. } => {
                    extra += 1;
                    self.outcome.extra += words;
                }
                _ => unknown += 1,
            }
            if first.len() < wanted {
                first.push(difference);
            }
        });
        wrong_values.finish(self.tally, &mut self.outcome.cells);
        self.describe(&Describer::new(self.port, sides, &first), &first);
        if values > 0 && self.outcome.cells.is_empty() {
            self.outcome.cells.insert("(value)".to_owned(), values);
        }
        self.count(Kind::Value, values);
        self.count(Kind::Missing, missing);
        self.count(Kind::Extra, extra);
        self.count(Kind::Unknown, unknown);
    }

    fn describe(&mut self, describer: &Describer<'_>, differences: &[Difference<'_>]) {
        for (name, field, [expected, actual]) in
            differences.iter().flat_map(|one| describer.wrong_fields(one))
        {
            self.tally.add_field(&name, offset(&field, expected, actual));
            *self.outcome.cells.entry(name).or_default() += 1;
        }
        let findings =
            differences.iter().take(self.room).map(|one| describer.finding(self.event, one));
        self.outcome.findings.extend(findings);
    }

    fn count_allowed<'s>(&mut self, sides: Sides<'_>, same: impl Iterator<Item = &'s Span>) {
        if sides.rule.is_strict {
            return;
        }
        let mut passed = vec![Passed::default(); sides.rule.allowed_names.len()];
        same.for_each(|span| {
            sides.count_allowed(span.expected, span.actual, span.len, &mut passed)
        });
        for (name, passed) in sides.rule.allowed_names.iter().zip(passed) {
            self.tally.add_passed(name, passed);
        }
    }

    /// Notes whether an event that differs is shifted as a whole, or only in another order.
    pub fn look_for_patterns(&mut self, sides: Sides<'_>, spans: &[Span]) {
        if self.outcome.words == 0 || self.port.order == Order::Any {
            return;
        }
        if is_permutation(sides) {
            self.tally.events_reordered += 1;
        } else if self.port.order == Order::Sequence {
            Spread::widen(&mut self.tally.shift, shift(spans).map(Spread::of));
        }
    }

    /// Notes whether the words of an event that differs are those of another event. `earlier` gives
    /// the words that were expected a number of events before.
    pub fn look_for_event_shift<'w>(
        &mut self,
        actual: WordSlice<'_>,
        earlier: impl Fn(i64) -> Option<WordSlice<'w>>,
    ) {
        if self.outcome.words > 0 && !actual.is_empty() {
            let mut shifts = (1..=MAX_EVENT_SHIFT).flat_map(|events| [events, -events]);
            let shift = shifts
                .find(|&shift| earlier(shift).is_some_and(|words| words.is_identical(actual)));
            Spread::widen(&mut self.tally.event_shift, shift.map(Spread::of));
        }
    }
}

/// How many words late the actual side is, if the first gap comes before any agreement or is made
/// up for at the very end.
fn shift(spans: &[Span]) -> Option<i64> {
    let late = |span: &Span| match span.pairing {
        Pairing::Extra => Some(span.len as i64),
        Pairing::Missing => Some(-(span.len as i64)),
        _ => None,
    };
    let first = spans.iter().position(|span| late(span).is_some())?;
    let (gap, later) = (late(&spans[first])?, &spans[first + 1..]);
    let made_up = late(later.last()?) == Some(-gap);
    let agreeing = later.iter().filter(|span| span.pairing == Pairing::Same).map(|span| span.len);
    let holds = agreeing.sum::<usize>() > spans[..first].iter().map(|span| span.len).sum();
    (holds && (made_up || first == 0 && gap.abs() > 1)).then_some(gap)
}
