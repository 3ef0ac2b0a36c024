//! Turns the paired words of one port in one event into counts and findings.

use std::collections::BTreeMap;

use lockstep_core::{Encoding, Field};

use super::align::{Pairing, Span};
use super::census::{Census, offset};
use super::describe;
use super::rule::Sides;
use crate::files::hex;
use crate::{
    FieldTally, Finding, Format, Kind, Order, Part, Port, PortTally, Spread, Tally, WordSlice,
};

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
    /// The number of findings in each field, or of each kind where there is no field.
    pub cells: BTreeMap<String, u64>,
}

/// One word that differs, by its index on each side that has it.
#[derive(Clone, Copy)]
struct Difference {
    kind: Kind,
    expected: Option<usize>,
    actual: Option<usize>,
}

impl<'a> Score<'a> {
    pub fn new(port: &'a Port, event: u64, tally: &'a mut PortTally, room: usize) -> Self {
        let room = room.max(usize::from(tally.first_finding.is_none()));
        Self { port, event, tally, room, outcome: Outcome::default() }
    }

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

    /// Records the differences among paired words. An actual word made of `marker` was never written.
    pub fn spans(&mut self, sides: Sides<'_>, spans: &[Span], marker: Option<u8>) {
        self.count_allowed(sides, spans);
        if spans.iter().all(|span| span.pairing == Pairing::Same) {
            return;
        }
        let mut census = Census::new(sides, self.layout_fields());
        // A grammar's fields are counted in the same words, however few findings are described.
        let is_grammar = matches!(self.port.format, Format::Grammar(_));
        let wanted = if is_grammar { Tally::MAX_FINDINGS } else { self.room };
        let mut differences = Vec::new();
        let [mut values, mut missing, mut extra, mut unknown] = [0; 4];
        for span in spans.iter().filter(|span| span.pairing != Pairing::Same) {
            for step in 0..span.len {
                let difference = classify(sides, span, step, marker);
                match difference.kind {
                    Kind::Missing => missing += 1,
                    Kind::Extra => extra += 1,
                    Kind::Unknown => unknown += 1,
                    _ => {
                        values += 1;
                        census.add(span.expected + step, span.actual + step, self.tally);
                    }
                }
                if differences.len() < wanted {
                    differences.push(difference);
                }
            }
        }
        census.finish(self.tally, &mut self.outcome.cells);
        self.describe(sides, &differences);
        if values > 0 && self.outcome.cells.is_empty() {
            self.outcome.cells.insert("(value)".to_owned(), values);
        }
        self.outcome.words += values + missing + extra + unknown;
        self.count(Kind::Value, values);
        self.count(Kind::Missing, missing);
        self.count(Kind::Extra, extra);
        self.count(Kind::Unknown, unknown);
    }

    /// Notes that an event is shifted as a whole, if these are all its spans and say so.
    pub fn shift(&mut self, spans: &[Span], order: Order) {
        Spread::widen(
            &mut self.tally.shift,
            shift(spans).filter(|_| order == Order::Sequence).map(Spread::of),
        );
    }

    fn layout_fields(&self) -> &'static [Field<'static>] {
        match &self.port.format {
            Format::Layout(layout) => layout.fields,
            _ => &[],
        }
    }

    fn count_allowed(&mut self, sides: Sides<'_>, spans: &[Span]) {
        if sides.rule.is_strict {
            return;
        }
        let names: Vec<_> = sides.rule.allowed_names().collect();
        let mut counts = vec![0; names.len()];
        for span in spans.iter().filter(|span| span.pairing == Pairing::Same) {
            sides.count_allowed(span.expected, span.actual, span.len, &mut counts);
        }
        names.iter().zip(counts).for_each(|(name, count)| self.tolerate(name, count));
    }

    /// The grammar's parts of some words, by index.
    fn parts(&self, words: WordSlice<'_>, indices: impl Iterator<Item = usize>) -> Vec<Part> {
        let Format::Grammar(grammar) = &self.port.format else { return Vec::new() };
        let mut indices: Vec<_> = indices.collect();
        indices.sort_unstable();
        if indices.is_empty() { Vec::new() } else { grammar.parts(words, &indices) }
    }

    fn describe(&mut self, sides: Sides<'_>, differences: &[Difference]) {
        let added = differences.iter().filter(|one| one.expected.is_none());
        let actual_parts = self.parts(sides.actual, added.filter_map(|one| one.actual));
        let expected_parts =
            self.parts(sides.expected, differences.iter().filter_map(|one| one.expected));
        for (position, difference) in differences.iter().enumerate() {
            let (index, parts) = match (difference.expected, difference.actual) {
                (Some(index), _) => (index, &expected_parts),
                (None, index) => (index.unwrap_or_default(), &actual_parts),
            };
            let parts = &parts[parts.partition_point(|part| part.index < index)..];
            let parts = &parts[..parts.partition_point(|part| part.index == index)];
            let mut records = Vec::new();
            for part in parts {
                if self.count_part(sides, difference, part) && position < self.room {
                    records.push(format!("{}, {}", part.place, part.layout.name));
                }
            }
            if position < self.room {
                let mut finding = self.finding(sides, difference, index, parts);
                finding.record = (!records.is_empty()).then(|| records.join("; "));
                self.outcome.findings.push(finding);
            }
        }
    }

    /// Counts the wrong fields of one part of a word, and tells whether the part is concerned.
    fn count_part(&mut self, sides: Sides<'_>, difference: &Difference, part: &Part) -> bool {
        let Difference { kind: Kind::Value, expected: Some(expected), actual: Some(actual) } =
            *difference
        else {
            return true;
        };
        let (expected, actual) = (sides.expected.word(expected), sides.actual.word(actual));
        for field in placed(part).filter(|field| field.bits(expected) != field.bits(actual)) {
            let name = format!("{}.{}", part.layout.name, field.name);
            let offset = Spread::of(offset(&field, field.bits(expected), field.bits(actual)));
            self.tally
                .add_field(&name, FieldTally { offset, float: field.encoding == Encoding::Float });
            *self.outcome.cells.entry(name).or_default() += 1;
        }
        let whole = Field::new("", part.lsb, part.layout.width);
        part.layout.width > whole.width || whole.bits(expected) != whole.bits(actual)
    }

    fn finding(
        &self,
        sides: Sides<'_>,
        difference: &Difference,
        index: usize,
        parts: &[Part],
    ) -> Finding {
        let Difference { expected, actual, .. } = *difference;
        let unwritten = difference.kind == Kind::Missing && actual.is_some();
        let fields: Vec<_> =
            self.layout_fields().iter().copied().chain(parts.iter().flat_map(placed)).collect();
        let mut finding = Finding::new(difference.kind, self.event, &self.port.name, index as u64);
        finding.fields = describe::fields(sides, &fields, expected, actual.filter(|_| !unwritten));
        finding.expected = expected.map(|index| hex(sides.expected, index));
        finding.actual = actual.map(|index| hex(sides.actual, index));
        finding.actual_index = difference.actual.filter(|&at| at != index).map(|at| at as u64);
        finding.message = unwritten.then(|| "never written: it still holds the marker".to_owned());
        finding
    }
}

/// The fields of a part, at their places in the whole word.
fn placed(part: &Part) -> impl Iterator<Item = Field<'static>> {
    part.layout.fields.iter().map(|&field| {
        let mut field = field;
        field.lsb += part.lsb;
        field
    })
}

#[inline]
fn classify(sides: Sides<'_>, span: &Span, step: usize, marker: Option<u8>) -> Difference {
    let (expected, actual) = (span.expected + step, span.actual + step);
    let kind = match span.pairing {
        Pairing::Missing => Kind::Missing,
        Pairing::Extra => Kind::Extra,
        _ if sides.unknown_bits(expected, actual).is_some() => Kind::Unknown,
        _ if sides.actual.word(actual).iter().all(|&byte| Some(byte) == marker) => Kind::Missing,
        _ => Kind::Value,
    };
    Difference {
        kind,
        expected: (span.pairing != Pairing::Extra).then_some(expected),
        actual: (span.pairing != Pairing::Missing).then_some(actual),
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
