//! The smaller and simpler candidates that shrinking tries, and their order.

use lockstep_diff::Batch;
use lockstep_host::runner::Checker;

use super::events::{bytes, event_bytes, excerpt, replaced};
use super::mender::{Mender, redrafted};
use super::shrink::{Shrinker, Trial, run};
use crate::Result;
use crate::pipelines::Events;
use crate::pipelines::user::events::{busy_count, keep_busy};

/// The most candidates in one call of the target, and the most bytes.
const CALL_EVENTS: usize = 128;
const CALL_BYTES: usize = 8 << 20;
/// Parts are cut into no more pieces than this, which bounds the work on a fault that needs many.
const MAX_PIECES: usize = 128;
/// A long event is cut into fewer, down to [`MIN_PIECES`], so that its candidates have about this many
/// bytes in all. A fault that needs 2¹⁶ words would otherwise take minutes to shrink.
const PIECES_BYTES: usize = 4 << 20;
const MIN_PIECES: usize = 8;
/// Fields are simplified in at most this many steps.
const MAX_SIMPLIFICATIONS: usize = 300;
/// A failure that needs hundreds of events runs them all for each change to each of them. Shrinking
/// ends once so many events have run beside the ones that were changed.
const MAX_TRIED_EVENTS: usize = 1 << 17;
/// Lengths and checksums are mended in so many of a failure's last events.
const MENDED_EVENTS: usize = 2;
/// From an event of at most so many words, every run of at most so many is dropped in turn.
const SHORT_EVENT: usize = 24;
const LONGEST_RUN: usize = 8;

/// Tries candidates: many a call on one checker, or without one, each alone on a fresh checker.
pub struct Trials<'a> {
    shrinker: &'a Shrinker<'a>,
    shared: Option<Checker<'a>>,
    /// How many more events its candidates may have.
    events_left: usize,
    most_pieces: usize,
}

/// A copy of `events` with only the marked parts of the one at `position`.
fn with_parts(
    structure: &dyn Events,
    events: &Batch,
    position: usize,
    level: usize,
    keep: &[bool],
) -> Batch {
    replaced(events, position, |smaller| {
        structure.keep(events.event(position), level, keep, smaller);
        smaller.end_event();
    })
}

impl<'a> Trials<'a> {
    pub fn new(shrinker: &'a Shrinker<'a>, shared: Option<Checker<'a>>) -> Self {
        Self { shrinker, shared, events_left: usize::MAX, most_pieces: MAX_PIECES }
    }

    pub fn shrink(&mut self, mut events: Batch) -> Result<Batch> {
        let mut before = usize::MAX;
        self.events_left = MAX_TRIED_EVENTS;
        // Simpler fields can free parts that were needed before.
        while bytes(&events) < before {
            before = bytes(&events);
            for position in (0..events.events()).rev() {
                events = self.drop_parts(events, position, Some)?;
                events = self.simplify(events, position)?;
            }
            if events.events() > 1 {
                events = self.fewest_events(events)?;
            }
        }
        Ok(events)
    }

    /// Drops and empties words, with the lengths and checksums that guard the fault mended.
    pub fn shrink_mended(&mut self, mut events: Batch) -> Result<Batch> {
        // Each candidate now takes several runs.
        self.most_pieces = MIN_PIECES;
        let shapes = self.shrinker.structure.shapes();
        for position in (0..events.events()).rev().take(MENDED_EVENTS) {
            let Some(mut mender) = Mender::new(self.shrinker.found, &events, position) else {
                break;
            };
            events = self.drop_parts(events, position, |candidate| mender.mended(candidate))?;
            events = self.drop_runs(events, position, &mut mender)?;
            let busy = |events: &Batch| busy_count(shapes, events.event(position));
            events = self.minimise(events, busy, |events, keep| {
                let draft = keep_busy(shapes, events.event(position), keep);
                mender.mended(redrafted(events, position, draft, shapes))
            })?;
        }
        Ok(events)
    }

    /// Drops any run of a short event's words. A block need not start where a piece does.
    fn drop_runs(
        &mut self,
        mut events: Batch,
        position: usize,
        mender: &mut Mender<'_>,
    ) -> Result<Batch> {
        let structure = self.shrinker.structure;
        while let count @ ..=SHORT_EVENT = structure.parts(events.event(position), 0) {
            let lengths = (1..count.min(LONGEST_RUN + 1)).rev();
            let runs =
                lengths.flat_map(|length| (length..=count).map(move |end| end - length..end));
            let candidates = runs.filter_map(|run| {
                let keep: Vec<_> = (0..count).map(|part| !run.contains(&part)).collect();
                let cut = mender.mended(with_parts(structure, &events, position, 0, &keep))?;
                (bytes(&cut) < bytes(&events)).then_some(((), cut))
            });
            let Some(((), smaller)) = self.first_failing(candidates)? else { break };
            events = smaller;
        }
        Ok(events)
    }

    /// Drops the parts of one event, level by level. Each candidate passes through `finish`, which may refuse it.
    fn drop_parts(
        &mut self,
        mut events: Batch,
        position: usize,
        mut finish: impl FnMut(Batch) -> Option<Batch>,
    ) -> Result<Batch> {
        let structure = self.shrinker.structure;
        for level in 0..structure.levels().len() {
            let parts = |events: &Batch| structure.parts(events.event(position), level);
            events = self.minimise(events, parts, |events, keep| {
                finish(with_parts(structure, events, position, level, keep))
            })?;
        }
        Ok(events)
    }

    pub fn fewest_events(&mut self, events: Batch) -> Result<Batch> {
        let keep = |events: &Batch, keep: &[bool]| {
            Some(excerpt(events, (0..keep.len()).filter(|&position| keep[position])))
        };
        self.minimise(events, Batch::events, keep)
    }

    /// Delta debugging: cuts the parts into pieces, and tries each piece alone and then all but each.
    fn minimise(
        &mut self,
        mut events: Batch,
        parts: impl Fn(&Batch) -> usize,
        mut keep: impl FnMut(&Batch, &[bool]) -> Option<Batch>,
    ) -> Result<Batch> {
        let coarsest = if self.shared.is_some() { 16 } else { 2 };
        let mut pieces = coarsest;
        loop {
            let count = parts(&events);
            let most = (PIECES_BYTES / bytes(&events).max(1)).clamp(MIN_PIECES, self.most_pieces);
            pieces = pieces.min(count).min(most);
            let alone = if pieces > 1 { pieces } else { 0 };
            let all_but = if pieces == 2 { 0 } else { pieces };
            let candidates = (0..alone)
                .map(|piece| (piece, true))
                .chain((0..all_but).map(|piece| (piece, false)));
            let candidates = candidates.filter_map(|(piece, is_kept)| {
                let mask: Vec<_> =
                    (0..count).map(|part| (part * pieces / count == piece) == is_kept).collect();
                Some((is_kept, keep(&events, &mask)?))
            });
            let is_smaller = |(_, candidate): &(bool, Batch)| {
                bytes(candidate) < bytes(&events) || parts(candidate) < count
            };
            match self.first_failing(candidates.filter(is_smaller))? {
                Some((was_alone, smaller)) => {
                    (events, pieces) =
                        (smaller, if was_alone { coarsest } else { (pieces - 1).max(2) });
                }
                None if pieces >= count.min(most) => return Ok(events),
                None => pieces *= 2,
            }
        }
    }

    fn simplify(&mut self, mut events: Batch, position: usize) -> Result<Batch> {
        let mut resume = 0;
        for _ in 0..MAX_SIMPLIFICATIONS {
            if event_bytes(&events, position) > self.shrinker.structure.small_bytes() {
                break;
            }
            let mut simpler = excerpt(&events, []);
            self.shrinker.structure.simplify(events.event(position), &mut simpler);
            // Those before the last success have only just been refused, so they come last.
            let count = simpler.events();
            let candidates = (0..count).map(|step| (step + resume) % count).map(|index| {
                (index, replaced(&events, position, |copy| copy.push_event(simpler.event(index))))
            });
            let Some(found) = self.first_failing(candidates)? else { break };
            (resume, events) = found;
        }
        Ok(events)
    }

    /// The first candidate that still shows the fault, with its tag.
    fn first_failing<T>(
        &mut self,
        mut candidates: impl Iterator<Item = (T, Batch)>,
    ) -> Result<Option<(T, Batch)>> {
        let shrinker = self.shrinker;
        // Candidates after the first that fails are wasted, which matters where each takes long.
        let is_quick = shrinker.found.rig.target.iter().any(|target| target.starts_quickly());
        let mut room = if is_quick { 1 } else { CALL_EVENTS };
        while !shrinker.job.patience.is_stopped() && self.events_left > 0 {
            let (mut tags, mut call, mut size) = (Vec::new(), Vec::new(), 0);
            let most = if self.shared.is_some() { room } else { 1 };
            room = (2 * room).min(CALL_EVENTS);
            while call.len() < most
                && size < CALL_BYTES
                && let Some((tag, candidate)) = candidates.next()
            {
                size += bytes(&candidate);
                self.events_left =
                    self.events_left.saturating_sub(candidate.events().saturating_sub(1));
                tags.push(tag);
                call.push(candidate);
            }
            let found = match &mut self.shared {
                _ if call.is_empty() => break,
                Some(checker) => match run(checker, 0, &call)? {
                    Trial::Compared(tally, _) => shrinker.found.symptom.first_event(&tally),
                    _ => None,
                },
                None => shrinker.run_alone(&call[0])?.map(|_| 0),
            };
            if let Some(index) = found {
                return Ok(tags.into_iter().zip(call).nth(index as usize));
            }
        }
        Ok(None)
    }
}
