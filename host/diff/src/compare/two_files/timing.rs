//! What frames say: how far the actual words lag, and which event a frame belongs to.

use std::num::NonZeroU32;

use super::FileComparison;
use super::links::Pair;
use super::side::Side;
use crate::compare::align::{self, Pairing};
use crate::compare::rule::Rule;
use crate::files::{Boundaries, FileError, FileFormat, VectorFile};

/// How a time-multiplexed board spreads events over frames and links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multiplexing {
    /// The frames in a bunch crossing.
    pub frames_per_crossing: NonZeroU32,
    /// The crossings from one event to the next on the same link.
    pub period: NonZeroU32,
    /// The crossings from one event to the next on any link. It divides `period`.
    pub stagger: NonZeroU32,
    /// The frame of the expected file at which event 0 begins.
    pub offset: u32,
}

impl Multiplexing {
    /// The event of each word of one link. Its first word tells in which turn the link comes.
    fn events(&self, side: &Side<'_>, latency: i64) -> Result<Vec<u64>, FileError> {
        let frames = u64::from(self.frames_per_crossing.get()) * u64::from(self.stagger.get());
        let turns = u64::from(self.period.get() / self.stagger).max(1);
        let start = i64::from(self.offset).saturating_add(latency);
        let slot = |index| {
            let place = side.place(index);
            let frame = place.frame.unwrap_or_default();
            let slot = frame.checked_sub_signed(start).map(|frame| frame / frames);
            slot.ok_or_else(|| {
                let cause = format!(
                    "frame {frame} is valid, but by --offset event 0 begins at frame {start}"
                );
                FileError::new(&side.file.path, place.line, cause)
            })
        };
        let slots: Vec<_> = (0..side.len()).map(slot).collect::<Result<_, _>>()?;
        Ok(slots.iter().map(|slot| slot - slot.saturating_sub(slots[0]) % turns).collect())
    }

    /// The words of all links, event by event.
    pub(super) fn gather<'a>(&self, file: &'a VectorFile) -> Result<Side<'a>, FileError> {
        let mut words = Vec::new();
        for position in 0..file.links.len() {
            let events = self.events(&Side::link(file, position), 0)?;
            words.extend(
                events.into_iter().enumerate().map(|(index, event)| (event, (position, index))),
            );
        }
        words.sort_unstable();
        let (events, picks): (Vec<_>, Vec<_>) = words.into_iter().unzip();
        let mut side = Side::picked(file, picks);
        side.number_events(lengths(&events));
        Ok(side)
    }

    /// Gives each side that has frames its events.
    pub(super) fn divide_pair(&self, pair: &mut Pair<'_>, latency: i64) -> Result<(), FileError> {
        if pair.expected.file.frames + pair.actual.file.frames == 0 {
            let cause = "time multiplexing needs frames, and neither file has any";
            return Err(FileError::new(&pair.expected.file.path, None, cause));
        }
        for (side, latency) in [(&mut pair.expected, 0), (&mut pair.actual, latency)] {
            if side.file.frames > 0 && side.boundaries != Boundaries::Numbered {
                side.number_events(lengths(&self.events(side, latency)?));
            }
        }
        Ok(())
    }
}

/// Each event's number and length, from the event of each word.
fn lengths(events: &[u64]) -> impl Iterator<Item = (u64, usize)> {
    events.chunk_by(u64::eq).map(|words| (words[0], words.len()))
}

/// Drops the actual words that come before the latency has passed.
pub(super) fn skip_lead(pairs: &mut [Pair<'_>], stated: Option<u64>) {
    let latency = stated.or_else(|| idle_frames(pairs)).unwrap_or(0);
    for pair in pairs {
        let early =
            |&index: &usize| pair.actual.place(index).frame.unwrap_or(index as u64) < latency;
        pair.lead = (0..pair.actual.len()).take_while(early).count();
        if pair.lead > 0 {
            pair.actual.skip(pair.lead);
        }
    }
}

/// Where a format has no valid flag, a latency shows as more frames of zeros before the first word.
fn idle_frames(pairs: &[Pair<'_>]) -> Option<u64> {
    let actual = &pairs.first()?.actual;
    let is_unflagged = matches!(actual.file.format, FileFormat::ApxWordcnt | FileFormat::ApxClk);
    if !is_unflagged || pairs[0].name == super::links::UNLINKED {
        return None;
    }
    let first_busy = |side: &Side<'_>| {
        let words = side.words.view();
        let busy = words.iter().position(|word| word.iter().any(|&byte| byte != 0));
        busy.into_iter().chain(words.first_unknown()).min()
    };
    let expected_start = pairs.iter().filter_map(|pair| first_busy(&pair.expected)).min()?;
    let actual_start = pairs.iter().filter_map(|pair| first_busy(&pair.actual)).min()?;
    let idle = actual_start.checked_sub(expected_start)?;
    let agreeing = |skipped: usize| -> usize {
        let agree = |pair: &Pair<'_>| {
            let actual = pair.actual.words.view().iter().skip(skipped);
            pair.expected
                .words
                .view()
                .iter()
                .zip(actual)
                .filter(|(left, right)| left == right)
                .count()
        };
        pairs.iter().map(agree).sum()
    };
    actual.place(idle).frame.filter(|_| agreeing(idle) > agreeing(0))
}

/// Reports the latency of a link and the flags that differ, and gives the commonest latency.
///
/// The latency is read at the first word of each event that the two sides share, since a lost word
/// may move those after it.
pub(super) fn observe(pair: &Pair<'_>, rule: &Rule, result: &mut FileComparison) -> i64 {
    let (expected, actual) = (&pair.expected, &pair.actual);
    if expected.file.frames == 0 || actual.file.frames == 0 {
        return 0;
    }
    let spans = align::in_sequence(pair.sides(rule));
    let shared = spans.iter().filter(|span| span.pairing == Pairing::Same);
    let shared = shared.flat_map(|span| (span.expected..).zip(span.actual..).take(span.len));
    let mut starts = expected.events.iter().map(|(_, words)| words.start).peekable();
    let (mut latencies, mut other_flags) = (Vec::new(), 0);
    for (left, right) in shared {
        let (here, there) = (expected.place(left), actual.place(right));
        other_flags += u64::from(here.flags != there.flags);
        if std::iter::from_fn(|| starts.next_if(|&start| start <= left)).count() > 0 {
            latencies.extend(
                there.frame.zip(here.frame).and_then(|(to, from)| to.checked_signed_diff(from)),
            );
        }
    }
    if other_flags > 0 && expected.file.format == actual.file.format {
        result.notes.push(format!(
            "{}: equal words with different flags beside them: {other_flags}",
            pair.name
        ));
    }
    latencies.sort_unstable();
    match latencies[..] {
        [least, .., most] if least != most => {
            result
                .notes
                .push(format!("{}: the latency varies from {least} to {most} frames", pair.name));
        }
        [latency, ..] => _ = result.latency.insert(pair.name.clone(), latency),
        [] => {}
    }
    latencies.chunk_by(i64::eq).max_by_key(|equal| equal.len()).map_or(0, |equal| equal[0])
}
