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
use super::events::excerpt;
use super::found::Found;
use super::trials::Trials;
use crate::Result;
use crate::pipelines::Events;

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
    pub job: &'a Job,
    pub structure: &'a dyn Events,
    pub found: &'a Found,
}

/// What came of some events.
pub enum Trial {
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
            Trials::new(self, None).shrink_mended(isolated.clone())?
        };
        if cut.events() == 1 && !is_of_a_batch {
            let shared = Some(Checker::new(self.job, 0, 1)?);
            let mut small = Trials::new(self, shared).shrink(cut.clone())?;
            // Of the candidates in one call, only the first decides what RTL holds at power-up.
            if small.event(0).words::<u32>(STALLS_PORT).iter().any(|&stalls| stalls != 0) {
                small = Trials::new(self, None).shrink(small)?;
            }
            if let Some(case) = self.confirm(small, REPEATS)? {
                return Ok(Some((isolated, case)));
            }
        }
        let small = Trials::new(self, None).shrink(cut)?;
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
                return Trials::new(self, None).fewest_events(history).map(Some);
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
    pub fn run_alone(&self, events: &Batch) -> Result<Option<(Tally, String)>> {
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

/// Puts candidates end to end in a checker's next batch.
pub fn load(checker: &mut Checker<'_>, first_event: u64, candidates: &[Batch]) {
    checker.begin(first_event);
    for events in candidates {
        (0..events.events()).for_each(|position| checker.push(events.event(position)));
    }
}

/// Runs candidates end to end.
pub fn run(checker: &mut Checker<'_>, first_event: u64, candidates: &[Batch]) -> Result<Trial> {
    load(checker, first_event, candidates);
    match checker.check().map_err(Abort::within) {
        Ok(checked) => Ok(Trial::Compared(checked.tally, checked.printed.to_owned())),
        Err(Ok(abort)) => Ok(Trial::Aborted(abort)),
        Err(Err(Error::Stopped)) => Ok(Trial::Stopped),
        Err(Err(error)) => Err(error.into()),
    }
}
