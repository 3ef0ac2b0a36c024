//! Makes a failure small: first its events, then their parts, then their fields.
//!
//! A simulator is slow to start, so many candidates go into one call. That is sound only for a
//! fault that needs no earlier event, so the result is confirmed alone on fresh buffers; if it does
//! not hold, the work is done again with one candidate a call.

use std::ops::Range;

use lockstep_diff::{Batch, Tally};
use lockstep_host::Error;
use lockstep_host::runner::{Checker, Job};
use lockstep_sim::STALLS_PORT;

use super::abort::Abort;
use super::events::{bytes, excerpt, replaced};
use super::found::Found;
use super::mender::{Mender, redrafted};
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
/// How often a failure must repeat not to be called flaky.
const REPEATS: usize = 3;
/// How many events are tried alone before a command is said to fail on everything.
const PROBES: usize = 4;

/// Events that fail by themselves.
pub struct Case {
    pub events: Batch,
    pub tally: Tally,
    /// What the side that fails prints.
    pub printed: String,
}

/// Shrinks one failure.
pub struct Shrinker<'a> {
    job: &'a Job,
    structure: &'a dyn Events,
    found: &'a Found,
}

/// Tries candidates: many a call on one checker, or without one, each alone on a fresh checker.
struct Trials<'a> {
    shrinker: &'a Shrinker<'a>,
    shared: Option<Checker<'a>>,
    /// How many more events its candidates may have.
    events_left: usize,
    most_pieces: usize,
}

/// What came of some events.
enum Trial {
    /// Their tally, and what the target printed.
    Compared(Tally, String),
    Aborted(Abort),
    Stopped,
}

impl<'a> Shrinker<'a> {
    pub fn new(found: &'a Found) -> Self {
        Self { job: &found.rig.job, structure: &*found.rig.events, found }
    }

    /// The fewest events that still fail, and the same shrunk if asked; `None` if the failure is flaky.
    pub fn reduce(&self, shrink: bool) -> Result<Option<(Batch, Case)>> {
        let Some(isolated) = self.isolate()? else { return Ok(None) };
        let repeats = if shrink { REPEATS } else { 1 };
        let Some(confirmed) = self.confirm(isolated.clone(), repeats)? else { return Ok(None) };
        if !shrink {
            return Ok(Some((isolated, confirmed)));
        }
        let is_of_a_batch = self.found.symptom.is_of_a_batch();
        let cut = if is_of_a_batch {
            isolated.clone()
        } else {
            self.trials(None).shrink_mended(isolated.clone())?
        };
        if cut.events() == 1 && !is_of_a_batch {
            let shared = Some(Checker::new(self.job, 0, 1)?);
            let mut small = self.trials(shared).shrink(cut.clone())?;
            // Of the candidates in one call, only the first decides what RTL holds at power-up.
            if small.event(0).words::<u32>(STALLS_PORT).iter().any(|&stalls| stalls != 0) {
                small = self.trials(None).shrink(small)?;
            }
            if let Some(case) = self.confirm(small, REPEATS)? {
                return Ok(Some((isolated, case)));
            }
        }
        let small = self.trials(None).shrink(cut)?;
        // Once stopped, nothing can be confirmed any more.
        let case = if self.job.patience.is_stopped() {
            Some(confirmed)
        } else {
            self.confirm(small, REPEATS)?
        };
        Ok(case.map(|case| (isolated, case)))
    }

    /// Whether both sides give outputs for any of a few events of the batch, or for an emptied one.
    pub fn some_event_works(&self) -> bool {
        let batch = &self.found.batch;
        let mut probes = self.given(&[]);
        let first = self.given(&[(batch, 0..1)]);
        let parts =
            self.structure.levels().first().map_or(0, |_| self.structure.parts(first.event(0), 0));
        if parts > 0 {
            self.structure.keep(first.event(0), 0, &vec![false; parts], &mut probes);
            probes.end_event();
        }
        let spread = (0..batch.events()).step_by(batch.events().div_ceil(PROBES));
        spread.for_each(|position| probes.push_event(batch.event(position)));
        (0..probes.events()).any(|position| {
            matches!(self.try_alone(&excerpt(&probes, [position])), Ok(Trial::Compared(..)))
        })
    }

    fn trials(&'a self, shared: Option<Checker<'a>>) -> Trials<'a> {
        Trials { shrinker: self, shared, events_left: usize::MAX, most_pieces: MAX_PIECES }
    }

    /// The given ports of some events of some batches.
    fn given(&self, events: &[(&Batch, Range<usize>)]) -> Batch {
        let mut joined = Batch::new(&self.job.selection.given);
        for (batch, positions) in events {
            positions.clone().for_each(|position| joined.push_event(batch.event(position)));
        }
        joined
    }

    fn isolate(&self) -> Result<Option<Batch>> {
        let Found { batch, earlier, symptom, .. } = self.found;
        let (through, all) = (self.found.through(), batch.events());
        let histories = [
            (!symptom.is_of_a_batch() && through > 1)
                .then(|| self.given(&[(batch, through - 1..through)])),
            Some(self.given(&[(batch, 0..through)])),
            // In a pipelined design, a later event can spoil an earlier one.
            (through < all).then(|| self.given(&[(batch, 0..all)])),
            (earlier.events() > 0)
                .then(|| self.given(&[(earlier, 0..earlier.events()), (batch, 0..all)])),
        ];
        for history in histories.into_iter().flatten() {
            if self.run_alone(&history)?.is_some() {
                return self.trials(None).fewest_events(history).map(Some);
            }
        }
        Ok(None)
    }

    fn confirm(&self, mut events: Batch, repeats: usize) -> Result<Option<Case>> {
        events.first_event = self.first_index(&events);
        let mut shown = Default::default();
        for _ in 0..repeats {
            let Some(again) = self.run_alone(&events)? else { return Ok(None) };
            shown = again;
        }
        let (tally, printed) = shown;
        Ok(Some(Case { events, tally, printed }))
    }

    /// The last event keeps the index that it had in the run.
    fn first_index(&self, events: &Batch) -> u64 {
        (self.found.event + 1).saturating_sub(events.events() as u64)
    }

    /// The tally of some events on fresh buffers and what was printed, if they show the fault.
    fn run_alone(&self, events: &Batch) -> Result<Option<(Tally, String)>> {
        if events.events() == 0 {
            return Ok(None);
        }
        let symptom = &self.found.symptom;
        Ok(match self.try_alone(events)? {
            Trial::Compared(tally, printed) if symptom.first_event(&tally).is_some() => {
                Some((tally, printed))
            }
            Trial::Aborted(abort) if symptom.is_shown_by(&abort) => {
                Some((Tally::default(), abort.printed))
            }
            _ => None,
        })
    }

    fn try_alone(&self, events: &Batch) -> Result<Trial> {
        run(
            &mut Checker::new(self.job, 0, 1)?,
            self.first_index(events),
            std::slice::from_ref(events),
        )
    }
}

/// Runs candidates end to end.
fn run(checker: &mut Checker<'_>, first_event: u64, candidates: &[Batch]) -> Result<Trial> {
    checker.begin(first_event);
    for events in candidates {
        (0..events.events()).for_each(|position| checker.push(events.event(position)));
    }
    match checker.check().map_err(Abort::within) {
        Ok(checked) => Ok(Trial::Compared(checked.tally, checked.printed.to_owned())),
        Err(Ok(abort)) => Ok(Trial::Aborted(abort)),
        Err(Err(Error::Stopped)) => Ok(Trial::Stopped),
        Err(Err(error)) => Err(error.into()),
    }
}

impl Trials<'_> {
    fn shrink(&mut self, mut events: Batch) -> Result<Batch> {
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
    fn shrink_mended(&mut self, mut events: Batch) -> Result<Batch> {
        // Each candidate now takes several runs.
        self.most_pieces = MIN_PIECES;
        let shapes = self.shrinker.structure.shapes();
        for position in (0..events.events()).rev().take(MENDED_EVENTS) {
            let Some(mut mender) = Mender::new(self.shrinker.found, &events, position) else {
                break;
            };
            events = self.drop_parts(events, position, |candidate| mender.mended(candidate))?;
            let busy = |events: &Batch| busy_count(shapes, events.event(position));
            events = self.minimise(events, busy, |events, keep| {
                let draft = keep_busy(shapes, events.event(position), keep);
                mender.mended(redrafted(events, position, draft, shapes))
            })?;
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
                finish(replaced(events, position, |smaller| {
                    structure.keep(events.event(position), level, keep, smaller);
                    smaller.end_event();
                }))
            })?;
        }
        Ok(events)
    }

    fn fewest_events(&mut self, events: Batch) -> Result<Batch> {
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
            if bytes(&excerpt(&events, [position])) > self.shrinker.structure.small_bytes() {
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
