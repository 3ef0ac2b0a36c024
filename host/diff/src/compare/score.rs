//! Turns the paired words of one port in one event into counts and findings.

use super::align::{Pairing, Span};
use super::counts::{ExampleOf, Outcome, PortCounts};
use super::describe::{Describer, Subject};
use super::difference::Difference;
use super::lost_records;
use super::plain_values::PlainValues;
use super::sides::Sides;
use super::unordered::is_permutation;
use super::wrong_values::WrongValues;
use crate::condition::Candidate;
use crate::relax::{Passed, Verdicts};
use crate::{Event, Finding, Format, Group, Kind, Order, Port, Spread, WordSlice, Words};

/// An event is looked for among this many of its neighbours on each side.
const MAX_EVENT_SHIFT: i64 = 2;

/// One port in one event, and what has been found there.
pub(super) struct Score<'a> {
    port: &'a Port,
    event: u64,
    counts: &'a mut PortCounts,
    /// How many findings to describe.
    room: usize,
    /// The event's inputs, which known failures may ask about.
    pub inputs: Event<'a>,
    /// The expected and the actual words of the event that were compared before these.
    pub earlier_words: [usize; 2],
    /// Whether each of the port's known failures applies in this event; empty until one is needed.
    applying: Vec<bool>,
    pub outcome: Outcome,
}

impl<'a> Score<'a> {
    pub fn new(port: &'a Port, event: u64, counts: &'a mut PortCounts, room: usize) -> Self {
        Self {
            port,
            event,
            room: room.max(usize::from(counts.tally.first_finding.is_none())),
            counts,
            inputs: Event::new(&[], &[], 0),
            earlier_words: [0; 2],
            applying: Vec::new(),
            outcome: Outcome::default(),
        }
    }

    /// A finding that is not about the value of one word, for [`Self::report`].
    pub fn remark(&self, kind: Kind, index: usize, message: String) -> Finding {
        let index = (self.earlier_words[0] + index) as u64;
        Finding { message: Some(message), ..Finding::new(kind, self.event, &self.port.name, index) }
    }

    /// Records a remark, which concerns so many expected words.
    pub fn report(&mut self, remark: Finding, words: usize) {
        let Finding { kind, index, .. } = remark;
        let candidate = Candidate {
            kind,
            index: index as usize,
            field: None,
            parts: &[],
            expected: None,
            actual: None,
            offset: None,
            message: remark.message.as_deref(),
        };
        if self.is_known(&candidate, || remark.clone()) {
            return self.accept_words(words);
        }
        let position = self.counts.group((kind, None, None));
        self.counts.groups[position].seen.index.add(index.into());
        self.add_to_group(position, || remark.clone());
        self.count(kind, 1);
        self.outcome.words += words as u64;
        if self.outcome.findings.len() < self.room {
            self.outcome.findings.push(remark);
        }
    }

    /// Records a remark that concerns no word's value.
    pub fn complain(&mut self, kind: Kind, index: usize, message: String) {
        self.report(self.remark(kind, index, message), 0);
    }

    fn count(&mut self, kind: Kind, findings: u64) {
        if findings > 0 {
            self.outcome.total += findings;
            *self.counts.tally.kinds.entry(kind).or_default() += findings;
        }
    }

    #[inline]
    fn add_to_group(&mut self, position: usize, finding: impl Fn() -> Finding) {
        let group = &mut self.counts.groups[position];
        group.count += 1;
        if group.count <= Group::MAX_FINDINGS as u64 {
            self.outcome.examples.push((ExampleOf::Group(position), finding()));
        }
    }

    /// Counts a finding under every entry that names it, and tells whether one of them accepts it.
    fn is_known(&mut self, candidate: &Candidate<'_>, finding: impl Fn() -> Finding) -> bool {
        let entries = &self.port.known;
        if self.applying.is_empty() {
            self.applying.extend(entries.iter().map(|it| it.applies_in(self.event, self.inputs)));
        }
        let mut is_accepted = false;
        for (position, entry) in entries.iter().enumerate() {
            if self.applying[position] && entry.names(candidate, self.inputs) {
                let known = &mut self.counts.known[position];
                known.count += 1;
                if known.count == 1 {
                    self.outcome.examples.push((ExampleOf::Known(position), finding()));
                }
                is_accepted |= !known.expired;
            }
        }
        self.outcome.known += u64::from(is_accepted);
        is_accepted
    }

    /// Counts expected words of which known failures have left nothing to compare.
    pub fn accept_words(&mut self, words: usize) {
        self.counts.tally.words_known += words as u64;
    }

    /// Counts a difference that was allowed.
    pub fn tolerate(&mut self, what: &str, count: u64) {
        self.counts.tally.tolerate(what, count);
    }

    /// Records the differences among paired words.
    pub fn spans(&mut self, sides: Sides<'_>, spans: &[Span]) {
        self.count_allowed(sides, spans.iter().filter(|span| span.pairing == Pairing::Same));
        if spans.iter().all(|span| span.pairing == Pairing::Same) {
            return;
        }
        let words = |is_wanted: fn(Pairing) -> bool| {
            let spans = spans.iter().filter(move |span| is_wanted(span.pairing));
            spans.flat_map(move |span| {
                (0..span.len).map(move |step| Difference::in_span(sides, span, step))
            })
        };
        let Format::Grammar(grammar) = &self.port.format else {
            return self.differences([sides; 2], words(|pairing| pairing != Pairing::Same));
        };
        let records = lost_records::records(&**grammar, sides, spans);
        let mut differences: Vec<_> = words(|pairing| pairing == Pairing::Changed).collect();
        for (kind, records) in [Kind::Missing, Kind::Extra].into_iter().zip(&records) {
            let records = records.iter().map(std::slice::from_ref);
            differences
                .extend(records.map(|record| Difference::of_record(kind, record, sides.stride())));
        }
        differences.sort_by_key(Difference::index);
        self.differences([sides; 2], differences.iter().copied());
    }

    /// Records what a relaxed comparison found. The port's own rule still applies to its words.
    pub fn verdicts(&mut self, read: Sides<'_>, verdicts: &Verdicts) {
        for (reason, passed) in &verdicts.passed {
            self.counts.tally.add_passed(reason, *passed);
        }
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
        self.differences([read, compared], differences.iter().copied());
        for (index, message) in &verdicts.framing {
            self.complain(Kind::Framing, *index, message.clone());
        }
    }

    /// Counts each difference in a word or record as one finding, and describes the first few.
    /// `sides` are the words as they were read, and as they are compared.
    fn differences<'d>(
        &mut self,
        sides: [Sides<'_>; 2],
        all: impl Iterator<Item = Difference<'d>> + Clone,
    ) {
        let [read, compared] = sides;
        let (event, earlier_words) = (self.event, self.earlier_words);
        let describer = Describer::new(self.port, sides, earlier_words, all.clone());
        let mut wrong_values = WrongValues::new(compared, read.actual);
        let (mut wrong, mut subjects) = (vec![0; read.stride()], Vec::new());
        let kinds = [Kind::Value, Kind::Missing, Kind::Extra, Kind::Unknown];
        let mut counts = [0; 4];
        let mut plain = PlainValues::new(self.port, compared);
        all.for_each(|difference| {
            if let (Kind::Value, Some(expected), Some(actual)) =
                (difference.kind, difference.expected, difference.actual)
                && self.outcome.findings.len() >= self.room
                && let Some(wrong) = plain.count(expected, difference.compared, self.counts)
            {
                let (indices, wrong) =
                    ([expected, difference.compared, actual], wrong.to_le_bytes());
                wrong_values.add(indices, &wrong[..read.stride()], &mut self.counts.tally);
                counts[Kind::Value as usize] += 1;
                self.outcome.words += 1;
                return;
            }
            let finding = || describer.finding(event, &difference);
            describer.subjects(&difference, &mut wrong, &mut subjects);
            if !self.port.known.is_empty() {
                let has_no_other_field = self.port.fields().len() < 2 && subjects[0].part.is_none();
                subjects.retain(|subject| {
                    let is_known =
                        self.is_known(&describer.candidate(&difference, subject), finding);
                    if let Some(field) = subject.field.filter(|_| is_known) {
                        field.set_bits(&mut wrong, 0);
                    }
                    !is_known
                });
                let is_wholly_known =
                    subjects.is_empty() && (difference.kind != Kind::Value || has_no_other_field);
                if is_wholly_known && difference.expected.is_some() {
                    self.accept_words(difference.words(read.stride()) as usize);
                }
            }
            if subjects.is_empty() {
                return;
            }
            for subject in &subjects {
                let position = self.observe(&describer, &difference, subject);
                self.add_to_group(position, finding);
            }
            if let (Kind::Value, Some(expected), Some(actual)) =
                (difference.kind, difference.expected, difference.actual)
            {
                let indices = [expected, difference.compared, actual];
                wrong_values.add(indices, &wrong, &mut self.counts.tally);
            }
            let words = difference.words(read.stride());
            counts[difference.kind as usize] += 1;
            self.outcome.words += words;
            self.outcome.extra += if difference.kind == Kind::Extra { words } else { 0 };
            if self.outcome.findings.len() < self.room {
                self.outcome.findings.push(finding());
            }
        });
        wrong_values.finish(&mut self.counts.tally);
        kinds.into_iter().for_each(|kind| self.count(kind, counts[kind as usize]));
    }

    /// Notes the values of a subject in its group, and gives the group's position.
    #[inline]
    fn observe(
        &mut self,
        describer: &Describer<'_>,
        difference: &Difference<'_>,
        subject: &Subject<'_>,
    ) -> usize {
        let position = subject.position.unwrap_or_else(|| {
            let layout = subject.part.map(|part| part.layout.name);
            self.counts.group((difference.kind, layout, subject.field.map(|field| field.name)))
        });
        let group = &mut self.counts.groups[position];
        let Some((field, [expected, actual])) = describer.values(difference, subject) else {
            group.seen.index.add(describer.index(difference) as i128);
            return position;
        };
        match (difference.kind, expected, actual) {
            (Kind::Value, Some(expected), Some(actual)) => {
                group.see_value(&field, expected, actual)
            }
            (_, Some(expected), _) => group.seen.expected.add(field.raw(expected)),
            (_, None, actual) => {
                actual.into_iter().for_each(|bits| group.seen.actual.add(field.raw(bits)))
            }
        }
        position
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
            self.counts.tally.add_passed(name, passed);
        }
    }

    /// Notes whether an event that differs is shifted as a whole, or only in another order.
    pub fn look_for_patterns(&mut self, sides: Sides<'_>, spans: &[Span]) {
        if self.outcome.words == 0 || self.port.order == Order::Any {
            return;
        }
        self.outcome.is_reordered = is_permutation(sides);
        if !self.outcome.is_reordered && self.port.order == Order::Sequence {
            Spread::widen(&mut self.counts.tally.shift, shift(spans).map(Spread::of));
        }
    }

    /// Notes whether the words of an event that differs are those of another event. `earlier` gives
    /// the words that were expected a number of events before.
    pub fn look_for_event_shift<'w>(
        &mut self,
        actual: WordSlice<'_>,
        earlier: impl Fn(i64) -> Option<WordSlice<'w>>,
    ) {
        if self.outcome.words > 0 {
            let shift = event_shift(actual, earlier);
            Spread::widen(&mut self.counts.tally.event_shift, shift.map(Spread::of));
        }
    }
}

/// How many events late some words are, if `earlier` gives just those for a number of events before.
pub(super) fn event_shift<'w>(
    actual: WordSlice<'_>,
    earlier: impl Fn(i64) -> Option<WordSlice<'w>>,
) -> Option<i64> {
    let mut shifts = (1..=MAX_EVENT_SHIFT).flat_map(|events| [events, -events]);
    let is_there = |&shift: &i64| earlier(shift).is_some_and(|words| words.is_identical(actual));
    shifts.find(is_there).filter(|_| !actual.is_empty())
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
