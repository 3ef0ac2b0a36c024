//! What frames say: how far the actual words lag, and whether one link lags the others.

use super::links::UNLINKED;
use super::pair::Pair;
use super::side::Side;
use crate::Location;
use crate::compare::align::{self, Pairing};
use crate::compare::rule::Rule;
use crate::files::FileFormat;

/// Drops the actual words that come before `latency` frames have passed.
pub(super) fn skip_lead(pair: &mut Pair<'_>, latency: u64) {
    let early = |&index: &usize| pair.actual.place(index).frame.unwrap_or(index as u64) < latency;
    pair.lead = (0..pair.actual.len()).take_while(early).count();
    if pair.lead > 0 {
        pair.actual.skip(pair.lead);
    }
}

/// Where a format has no valid flag, a latency shows as more frames of zeros before the first word.
/// `None` if a file has had only zeros so far.
pub(super) fn idle_frames(pairs: &[Pair<'_>]) -> Option<u64> {
    let actual = &pairs.first()?.actual;
    let is_unflagged = matches!(actual.file.format, FileFormat::ApxWordcnt | FileFormat::ApxClk);
    if !is_unflagged || pairs[0].name == UNLINKED {
        return Some(0);
    }
    let first_busy = |side: &Side<'_>| {
        let words = side.words();
        let busy = words.iter().position(|word| word.iter().any(|&byte| byte != 0));
        busy.into_iter().chain(words.first_unknown()).min()
    };
    let expected_start = pairs.iter().filter_map(|pair| first_busy(&pair.expected)).min()?;
    let actual_start = pairs.iter().filter_map(|pair| first_busy(&pair.actual)).min()?;
    let idle = actual_start.saturating_sub(expected_start);
    let agreeing = |skipped: usize| -> usize {
        let agree = |pair: &Pair<'_>| {
            let words = pair.expected.words().iter().zip(pair.actual.words().iter().skip(skipped));
            words.filter(|(left, right)| left == right).count()
        };
        pairs.iter().map(agree).sum()
    };
    Some(actual.place(idle).frame.filter(|_| idle > 0 && agreeing(idle) > agreeing(0)).unwrap_or(0))
}

/// How many frames the actual words of one event lag.
#[derive(Clone)]
pub(super) struct Lag {
    pub frames: i64,
    pub event: u64,
    pub locations: [Option<Location>; 2],
}

/// The latency of one link. It is read at the first word of each event that the two sides share,
/// since a lost word may move those after it.
#[derive(Default)]
pub(super) struct Latency {
    /// The least and the greatest lag.
    extremes: Option<[Lag; 2]>,
    /// The last event that was read, and the frame at which its expected words begin.
    last: Option<(u64, u64)>,
    /// The fewest frames from one expected event to the next.
    pub period: Option<u64>,
}

impl Latency {
    /// Reads the lag of each new event of a pair, and gives the commonest.
    pub fn observe(&mut self, pair: &Pair<'_>, rule: &Rule) -> i64 {
        let (expected, actual) = (&pair.expected, &pair.actual);
        if expected.file.frames == 0 || actual.file.frames == 0 {
            return 0;
        }
        let spans = align::in_sequence(pair.sides(rule));
        let mut shared = spans.iter().filter(|span| span.pairing == Pairing::Same).peekable();
        let mut lags = Vec::new();
        for (event, words) in expected.events.iter().filter(|(_, words)| !words.is_empty()) {
            if self.last.is_some_and(|(last, _)| last == *event) {
                continue;
            }
            let start = expected.place(words.start).frame.unwrap_or_default();
            let distance = self.last.replace((*event, start)).map(|(_, last)| start.abs_diff(last));
            self.period = self.period.into_iter().chain(distance).min();
            while shared.next_if(|span| span.end().0 <= words.start).is_some() {}
            let Some(span) = shared.peek().filter(|span| span.expected < words.end) else {
                continue;
            };
            let step = words.start.saturating_sub(span.expected);
            let indices @ [left, right] = [span.expected + step, span.actual + step];
            let frames = actual.place(right).frame.zip(expected.place(left).frame);
            let Some(frames) = frames.and_then(|(to, from)| to.checked_signed_diff(from)) else {
                continue;
            };
            let lag = || Lag { frames, event: *event, locations: pair.locate(indices) };
            let [least, greatest] = self.extremes.get_or_insert_with(|| [lag(), lag()]);
            if frames < least.frames {
                *least = lag();
            } else if frames > greatest.frames {
                *greatest = lag();
            }
            lags.push(frames);
        }
        lags.sort_unstable();
        lags.chunk_by(i64::eq).max_by_key(|equal| equal.len()).map_or(0, |equal| equal[0])
    }

    /// The least and the greatest lag in frames.
    pub fn range(&self) -> Option<[i64; 2]> {
        Some(self.extremes.as_ref()?.each_ref().map(|lag| lag.frames))
    }

    /// The range of a typical link. Of two in the middle, the earlier counts.
    pub fn typical<'a>(links: impl Iterator<Item = &'a Self>) -> Option<[i64; 2]> {
        let mut ranges: Vec<_> = links.filter_map(Self::range).collect();
        let middle = ranges.len().checked_sub(1)? / 2;
        Some([0, 1].map(|end| ranges.select_nth_unstable_by_key(middle, |range| range[end]).1[end]))
    }

    /// Where the link is a whole event of `period` frames or more from a typical one, and what to say.
    pub fn skew(&self, typical: [i64; 2], period: u64) -> Option<(Lag, String)> {
        let mut extremes = self.extremes.as_ref()?.iter().zip(typical);
        let (lag, usual) = extremes.find(|(lag, usual)| lag.frames.abs_diff(*usual) >= period)?;
        let message = format!(
            "the link is a whole event {}\nits latency is {} frames, and that of the other links \
             {usual}; events are {period} frames apart (--allow-skew accepts this)",
            if lag.frames > usual { "late" } else { "early" },
            lag.frames,
        );
        Some((lag.clone(), message))
    }
}
