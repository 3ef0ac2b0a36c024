//! Makes a failure small: first its events, then their parts, then their fields.
//!
//! A simulator is slow to start, so many candidates go into one call. That is sound only for a
//! fault that needs no earlier event, so the result is confirmed alone on fresh buffers; if it does
//! not hold, the work is done again with one candidate a call.

use std::ops::Range;

use anyhow::Result;
use lockstep_diff::{Batch, Finding, Tally};
use lockstep_host::Error;
use lockstep_host::runner::{Checker, Job};

use super::failure::{Failure, excerpt};
use super::workload::bytes;
use crate::pipelines::Events;
use crate::report::grouped;

/// The most candidates in one call of the target, and the most bytes.
const CALL_EVENTS: usize = 128;
const CALL_BYTES: usize = 8 << 20;
/// Parts are cut into no more pieces than this, which bounds the work on a fault that needs many.
const MAX_PIECES: usize = 128;
/// Fields are simplified only in an event of at most this many bytes, and in at most so many steps.
const SMALL_BYTES: usize = 4096;
const MAX_SIMPLIFICATIONS: usize = 300;
/// How often a failure must repeat not to be called flaky.
const REPEATS: usize = 3;

/// Events that fail by themselves.
pub struct Case {
    pub events: Batch,
    pub findings: Vec<Finding>,
}

/// Shrinks one failure.
pub struct Shrinker<'a> {
    job: &'a Job,
    structure: &'a dyn Events,
    failure: &'a Failure,
}

/// Tries candidates: many a call on one checker, or without one, each alone on a fresh checker.
struct Trials<'a> {
    shrinker: &'a Shrinker<'a>,
    shared: Option<Checker<'a>>,
}

impl<'a> Shrinker<'a> {
    pub fn new(job: &'a Job, structure: &'a dyn Events, failure: &'a Failure) -> Self {
        Self { job, structure, failure }
    }

    /// The fewest events that still fail, shrunk if asked; `None` if the failure is flaky.
    pub fn reduce(&self, shrink: bool) -> Result<Option<Case>> {
        let Some(isolated) = self.isolate()? else { return Ok(None) };
        if !shrink {
            return Ok(Some(Case { events: self.numbered(isolated), findings: Vec::new() }));
        }
        let Some(confirmed) = self.confirm(isolated.clone())? else { return Ok(None) };
        if isolated.events() == 1 && !self.failure.symptom.is_hang {
            let shared = Some(Checker::new(self.job, 0, 1)?);
            let small = Trials { shrinker: self, shared }.shrink(isolated.clone())?;
            if let Some(case) = self.confirm(small)? {
                return Ok(Some(case));
            }
        }
        let small = Trials { shrinker: self, shared: None }.shrink(isolated)?;
        // Once stopped, nothing can be confirmed any more.
        Ok(if self.job.patience.is_stopped() { Some(confirmed) } else { self.confirm(small)? })
    }

    /// The size of the events from `first` on, in the pipeline's own terms.
    pub fn size(&self, events: &Batch, first: usize) -> String {
        let mut given = Batch::new(&self.job.selection.given);
        (first..events.events()).for_each(|position| given.push_event(events.event(position)));
        let levels = self.structure.levels().iter().enumerate().filter_map(|(level, name)| {
            let parts = (0..given.events())
                .map(|position| self.structure.parts(given.event(position), level));
            let parts = parts.sum::<usize>() as u64;
            (parts > 0).then(|| format!("{name} {}", grouped(parts)))
        });
        let levels = levels.collect::<Vec<_>>().join(", ");
        if levels.is_empty() { "nothing".to_owned() } else { levels }
    }

    fn isolate(&self) -> Result<Option<Batch>> {
        let Failure { batch, earlier, symptom, .. } = self.failure;
        let given = |events: &[(&Batch, Range<usize>)]| {
            let mut joined = Batch::new(&self.job.selection.given);
            for (batch, positions) in events {
                positions.clone().for_each(|position| joined.push_event(batch.event(position)));
            }
            joined
        };
        let (all, last) = (0..batch.events(), batch.events() - 1..batch.events());
        let histories = [
            (!symptom.is_hang).then(|| given(&[(batch, last)])),
            (symptom.is_hang || batch.events() > 1).then(|| given(&[(batch, all.clone())])),
            (earlier.events() > 0).then(|| given(&[(earlier, 0..earlier.events()), (batch, all)])),
        ];
        for history in histories.into_iter().flatten() {
            if self.run_alone(&history)?.is_some() {
                let keep = |events: &Batch, keep: &[bool]| {
                    excerpt(events, (0..keep.len()).filter(|&position| keep[position]))
                };
                return Trials { shrinker: self, shared: None }
                    .minimise(history, Batch::events, keep)
                    .map(Some);
            }
        }
        Ok(None)
    }

    fn confirm(&self, events: Batch) -> Result<Option<Case>> {
        let mut findings = Vec::new();
        for _ in 0..REPEATS {
            let Some(tally) = self.run_alone(&events)? else { return Ok(None) };
            findings = tally.findings;
        }
        Ok(Some(Case { events: self.numbered(events), findings }))
    }

    /// The last event keeps the index that it had in the run.
    fn numbered(&self, mut events: Batch) -> Batch {
        events.first_event = self.first_index(&events);
        events
    }

    fn first_index(&self, events: &Batch) -> u64 {
        (self.failure.event + 1).saturating_sub(events.events() as u64)
    }

    /// The tally of some events on fresh buffers, if they show the fault.
    fn run_alone(&self, events: &Batch) -> Result<Option<Tally>> {
        if events.events() == 0 {
            return Ok(None);
        }
        let tally = run(
            &mut Checker::new(self.job, 0, 1)?,
            self.first_index(events),
            std::slice::from_ref(events),
        )?;
        Ok(tally.filter(|tally| self.failure.symptom.events(tally).next().is_some()))
    }
}

/// Runs candidates end to end. A command that fails on them, or a stop, gives no tally.
fn run(checker: &mut Checker<'_>, first_event: u64, candidates: &[Batch]) -> Result<Option<Tally>> {
    checker.begin(first_event);
    for events in candidates {
        (0..events.events()).for_each(|position| checker.push(events.event(position)));
    }
    match checker.check() {
        Ok(checked) => Ok(Some(checked.tally)),
        Err(Error::Command { .. } | Error::Stopped) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// A copy of `events` in which `write` supplies the words of the one at `position`.
fn replaced(events: &Batch, position: usize, write: impl FnOnce(&mut Batch)) -> Batch {
    let mut copy = excerpt(events, 0..position);
    write(&mut copy);
    (position + 1..events.events()).for_each(|later| copy.push_event(events.event(later)));
    copy
}

impl Trials<'_> {
    fn shrink(&mut self, mut events: Batch) -> Result<Batch> {
        let structure = self.shrinker.structure;
        let mut before = usize::MAX;
        // Simpler fields can free parts that were needed before.
        while bytes(&events) < before {
            before = bytes(&events);
            for position in (0..events.events()).rev() {
                for level in 0..structure.levels().len() {
                    let parts = |events: &Batch| structure.parts(events.event(position), level);
                    let keep = |events: &Batch, keep: &[bool]| {
                        replaced(events, position, |smaller| {
                            structure.keep(events.event(position), level, keep, smaller);
                            smaller.end_event();
                        })
                    };
                    events = self.minimise(events, parts, keep)?;
                }
                events = self.simplify(events, position)?;
            }
        }
        Ok(events)
    }

    /// Delta debugging: cuts the parts into pieces, and tries each piece alone and then all but each.
    fn minimise(
        &mut self,
        mut events: Batch,
        parts: impl Fn(&Batch) -> usize,
        keep: impl Fn(&Batch, &[bool]) -> Batch,
    ) -> Result<Batch> {
        let coarsest = if self.shared.is_some() { 16 } else { 2 };
        let mut pieces = coarsest;
        loop {
            let count = parts(&events);
            pieces = pieces.min(count);
            let alone = if pieces > 1 { pieces } else { 0 };
            let all_but = if pieces == 2 { 0 } else { pieces };
            let candidates = (0..alone)
                .map(|piece| (piece, true))
                .chain((0..all_but).map(|piece| (piece, false)));
            let candidates = candidates.map(|(piece, is_kept)| {
                let mask: Vec<_> =
                    (0..count).map(|part| (part * pieces / count == piece) == is_kept).collect();
                (is_kept, keep(&events, &mask))
            });
            let is_smaller = |(_, candidate): &(bool, Batch)| {
                bytes(candidate) < bytes(&events) || parts(candidate) < count
            };
            match self.first_failing(candidates.filter(is_smaller))? {
                Some((was_alone, smaller)) => {
                    (events, pieces) =
                        (smaller, if was_alone { coarsest } else { (pieces - 1).max(2) });
                }
                None if pieces >= count.min(MAX_PIECES) => return Ok(events),
                None => pieces = (pieces * 2).min(MAX_PIECES),
            }
        }
    }

    fn simplify(&mut self, mut events: Batch, position: usize) -> Result<Batch> {
        let mut resume = 0;
        for _ in 0..MAX_SIMPLIFICATIONS {
            if bytes(&excerpt(&events, [position])) > SMALL_BYTES {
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
        while !shrinker.job.patience.is_stopped() {
            let (mut tags, mut call, mut size) = (Vec::new(), Vec::new(), 0);
            let most = if self.shared.is_some() { CALL_EVENTS } else { 1 };
            while call.len() < most
                && size < CALL_BYTES
                && let Some((tag, candidate)) = candidates.next()
            {
                size += bytes(&candidate);
                tags.push(tag);
                call.push(candidate);
            }
            let found = match &mut self.shared {
                _ if call.is_empty() => break,
                Some(checker) => run(checker, 0, &call)?
                    .and_then(|tally| shrinker.failure.symptom.events(&tally).next()),
                None => shrinker.run_alone(&call[0])?.map(|_| 0),
            };
            if let Some(index) = found {
                return Ok(tags.into_iter().zip(call).nth(index as usize));
            }
        }
        Ok(None)
    }
}
