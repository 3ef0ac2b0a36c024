//! Pairs the words of one link, and cuts them into events.
//!
//! Events with numbers are paired by those. Packets are not: a lost word can split one and a lost
//! packet renumbers the rest. So there the words are aligned first, and the boundaries checked after.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::Matching;
use super::links::Pair;
use super::side::Side;
use crate::Order;
use crate::compare::align::{Pairing, Span};
use crate::compare::rule::Rule;
use crate::compare::sides::Sides;
use crate::compare::unordered::pair;
use crate::files::Boundaries;

/// One event of one link, with its words paired.
pub(super) struct Piece<'a> {
    pub event: u64,
    /// The indices on the link of its first expected and first actual word.
    pub start: (usize, usize),
    pub sides: Sides<'a>,
    pub spans: Vec<Span>,
    /// Boundaries that only one side has: the index of the next word on each side, and a message.
    pub framing: Vec<(usize, usize, String)>,
    /// The expected words that the actual side was allowed to lack.
    pub truncated: usize,
    /// The zeros left out at the end of both sides.
    pub trimmed: usize,
}

impl<'a> Piece<'a> {
    fn new(event: u64, all: Sides<'a>, expected: Range<usize>, actual: Range<usize>) -> Self {
        let (start, sides) = ((expected.start, actual.start), all.slice(expected, actual));
        Self {
            event,
            start,
            sides,
            spans: Vec::new(),
            framing: Vec::new(),
            truncated: 0,
            trimmed: 0,
        }
    }

    /// Allows the words that are missing after the last actual one. In any order, that is all of them.
    fn allow_truncation(&mut self) {
        let end = self.sides.actual.len();
        let lost = self
            .spans
            .extract_if(.., |span| span.pairing == Pairing::Missing && span.actual == end);
        self.truncated = lost.map(|span| span.len).sum();
    }
}

impl Pair<'_> {
    /// Gives each event in turn to `visit`.
    pub fn pieces(
        &self,
        rule: &Rule,
        order: Order,
        matching: &Matching,
        visit: &mut dyn FnMut(Piece<'_>),
    ) {
        let is_numbered = |side: &Side<'_>| side.boundaries == Boundaries::Numbered;
        let have_numbers =
            is_numbered(&self.expected) && is_numbered(&self.actual) && !self.is_framed;
        let may_stop_short = matching.allow_truncation && self.marks_events() == (true, true);
        if have_numbers || may_stop_short || order == Order::Any || matching.ignore_trailing_zeros {
            self.by_event(rule, order, matching, visit);
        } else {
            self.by_word(rule, order, matching, visit);
        }
    }

    fn by_event(
        &self,
        rule: &Rule,
        order: Order,
        matching: &Matching,
        visit: &mut dyn FnMut(Piece<'_>),
    ) {
        let (mut expected, mut actual) = (self.expected.events.clone(), self.actual.events.clone());
        let trims = matching.ignore_trailing_zeros;
        match self.marks_events() {
            (true, false) => actual = cut_like(&self.actual, &self.expected, trims),
            (false, true) => expected = cut_like(&self.expected, &self.actual, trims),
            _ if self.expected.boundaries == self.actual.boundaries => {}
            _ if self.actual.boundaries == Boundaries::Packets => renumber(&mut actual, &expected),
            _ => renumber(&mut expected, &actual),
        }
        let have_numbers = [&self.expected, &self.actual]
            .iter()
            .all(|side| side.boundaries == Boundaries::Numbered);
        let mut events: BTreeMap<u64, [Option<Range<usize>>; 2]> = BTreeMap::new();
        for (side, numbered) in [expected, actual].into_iter().enumerate() {
            for (event, words) in numbered {
                events.entry(event).or_default()[side] = Some(words);
            }
        }
        let mut ends = (0, 0);
        for (event, [expected, actual]) in events {
            let lacking = [("expected", &expected), ("actual", &actual)]
                .into_iter()
                .find(|(_, words)| words.is_none());
            let lacking = lacking.map(|(side, _)| side).filter(|_| have_numbers);
            let mut expected = expected.unwrap_or(ends.0..ends.0);
            let mut actual = actual.unwrap_or(ends.1..ends.1);
            ends = (expected.end, actual.end);
            let untrimmed = expected.len() + actual.len();
            if trims {
                (expected, actual) =
                    (self.expected.trimmed(&expected), self.actual.trimmed(&actual));
            }
            let kept = expected.len() + actual.len();
            let mut piece = Piece::new(event, self.sides(rule), expected, actual);
            piece.trimmed = untrimmed - kept;
            piece.spans = pair(piece.sides, order);
            if matching.allow_truncation {
                piece.allow_truncation();
            }
            if let Some(side) = lacking
                .filter(|&side| kept == 0 && !(matching.allow_truncation && side == "actual"))
            {
                piece.framing.push((0, 0, format!("the {side} file lacks this empty event")));
            }
            visit(piece);
        }
    }

    fn by_word(
        &self,
        rule: &Rule,
        order: Order,
        matching: &Matching,
        visit: &mut dyn FnMut(Piece<'_>),
    ) {
        let all = self.sides(rule);
        let mut spans = VecDeque::from(pair(all, order));
        let (expected_marks, actual_marks) = self.marks_events();
        let by_actual = actual_marks && !expected_marks || self.expected.events.is_empty();
        let events = if by_actual { &self.actual.events } else { &self.expected.events };
        let no_events = [(0, 0..0)];
        let events = if events.is_empty() && !spans.is_empty() { &no_events[..] } else { events };
        let checks_boundaries = expected_marks && actual_marks && !self.is_framed;
        let mut start = (0, 0);
        for (position, (event, words)) in events.iter().enumerate() {
            let end = if position + 1 < events.len() { words.end } else { usize::MAX };
            let mut own = take_until(&mut spans, end, by_actual);
            let stop = own.last().map_or(start, Span::end);
            let mut piece = Piece::new(*event, all, start.0..stop.0, start.1..stop.1);
            if checks_boundaries {
                piece.framing = self.boundaries(&own, spans.front(), start);
            }
            for span in &mut own {
                (span.expected, span.actual) = (span.expected - start.0, span.actual - start.1);
            }
            piece.spans = own;
            if matching.allow_truncation && stop.1 == self.actual.len() {
                piece.allow_truncation();
            }
            visit(piece);
            start = stop;
        }
    }

    /// Where the sides differ on the ends of one expected event. Beside a lost or added word, which
    /// is a finding already, a boundary may stand or not.
    fn boundaries(
        &self,
        own: &[Span],
        next: Option<&Span>,
        start: (usize, usize),
    ) -> Vec<(usize, usize, String)> {
        let is_paired = |span: &Span| matches!(span.pairing, Pairing::Same | Pairing::Changed);
        let starts = &self.actual.events;
        let first_from = |index: usize| starts.partition_point(|(_, words)| words.start < index);
        let mut found = Vec::new();
        for run in own
            .chunk_by(|one, next| is_paired(one) && is_paired(next))
            .filter(|run| is_paired(&run[0]))
        {
            let (first, end) = (run[0], run[run.len() - 1].end().1);
            for (_, words) in &starts[first_from(first.actual + 1)..first_from(end)] {
                let expected = first.expected + (words.start - first.actual) - start.0;
                let message =
                    "the actual event ends before this word, and the expected one goes on";
                found.push((expected, words.start - start.1, message.to_owned()));
            }
        }
        found.dedup();
        if let Some((_, next)) =
            own.last().zip(next).filter(|(last, next)| is_paired(last) && is_paired(next))
            && first_from(next.actual) == first_from(next.actual + 1)
        {
            let message = "the expected event ends before this word, and the actual one goes on";
            found.push((next.expected - start.0, next.actual - start.1, message.to_owned()));
        }
        found
    }
}

/// Takes the spans up to a word of one side, and any that only the other side has there.
fn take_until(spans: &mut VecDeque<Span>, end: usize, by_actual: bool) -> Vec<Span> {
    let side = |(expected, actual)| if by_actual { actual } else { expected };
    let mut taken: Vec<_> =
        std::iter::from_fn(|| spans.pop_front_if(|span| side(span.end()) <= end)).collect();
    if let Some(rest) = spans.front_mut()
        && let len @ 1.. = end.saturating_sub(side((rest.expected, rest.actual)))
    {
        let head = Span { len, ..*rest };
        (rest.expected, rest.actual) = head.end();
        rest.len -= len;
        taken.push(head);
    }
    taken
}

/// Cuts a side that marks no events after the other's. The last event takes what is left.
fn cut_like(flat: &Side<'_>, model: &Side<'_>, trims: bool) -> Vec<(u64, Range<usize>)> {
    // A list of another length is taken to hold only the words before each event's zeros.
    let is_trimmed = trims && flat.len() != model.len();
    let mut end = 0;
    let cut = |(event, words): &(u64, Range<usize>)| {
        let (start, length) =
            (end, if is_trimmed { model.trimmed(words).len() } else { words.len() });
        end = flat.len().min(start + length);
        (*event, start..end)
    };
    let mut events: Vec<_> = model.events.iter().map(cut).collect();
    match events.last_mut() {
        Some((_, words)) => words.end = flat.len(),
        None => events.push((0, 0..flat.len())),
    }
    events
}

/// Gives packets the numbers of the other side's events that are not empty, as no packet is.
fn renumber(packets: &mut [(u64, Range<usize>)], numbered: &[(u64, Range<usize>)]) {
    let taken = numbered.iter().filter(|(_, words)| !words.is_empty()).map(|(event, _)| *event);
    let beyond = numbered.last().map_or(0, |(event, _)| event + 1)..;
    packets.iter_mut().zip(taken.chain(beyond)).for_each(|((event, _), number)| *event = number);
}
