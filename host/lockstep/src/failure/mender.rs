//! Mends the lengths and checksums that shrinking spoils, by what the designs compare.

use lockstep_diff::Batch;
use lockstep_host::runner::Checker;
use lockstep_model::{Draw, Rng, Style};
use lockstep_sim::trace::{Comparison, Trace};

use super::events::replaced;
use super::found::Found;
use super::shrink::load;
use crate::pipelines::user::events::{Draft, Shape, mend};
use crate::search::{MENDS, obstacle};

/// Mending ends once the designs have made so many comparisons, which takes a second or two.
const MOST_WORK: u64 = 1 << 28;
/// What it costs to start a run, and to make a call, in comparisons.
const RUN_WORK: u64 = 1 << 17;
const CALL_WORK: u64 = 1 << 10;

/// What the reference and the target compared in an event.
type Compared = [Vec<Comparison>; 2];

/// Mends the event at one position among those of a failure.
pub struct Mender<'a> {
    found: &'a Found,
    checker: Checker<'a>,
    shapes: &'a [Shape],
    position: usize,
    /// What they compared while the fault showed.
    failing: Compared,
    work: u64,
    rng: Rng,
}

impl<'a> Mender<'a> {
    /// `None` if no design tells what it compares, or if only the user's code knows what is legal.
    pub fn new(found: &'a Found, events: &Batch, position: usize) -> Option<Self> {
        let structure = &*found.rig.events;
        if !found.rig.has_feedback || structure.shapes().is_empty() || structure.is_repaired() {
            return None;
        }
        let mut mender = Self {
            found,
            checker: Checker::new(&found.rig.job, 0, 1).ok()?,
            shapes: structure.shapes(),
            position,
            failing: Compared::default(),
            work: 0,
            rng: Draw::new(0, 0, Style::Plain).rng(),
        };
        mender.failing = mender.run(events)?.1;
        Some(mender)
    }

    /// The events, mended until they show the fault, if they can be.
    pub fn mended(&mut self, mut events: Batch) -> Option<Batch> {
        for _ in 0..=MENDS {
            let (is_shown, compared) = self.run(&events)?;
            if is_shown {
                return Some(events);
            }
            let mut sides = self.failing.iter().zip(&compared);
            let comparison =
                sides.find_map(|(before, now)| obstacle(before, now, &mut self.rng))?;
            let mut draft = Draft::of(events.event(self.position), self.shapes);
            mend(&mut draft, self.shapes, comparison, &mut self.rng);
            events = redrafted(&events, self.position, draft, self.shapes);
        }
        None
    }

    /// Whether the events show the fault, and what was compared; `None` if they are not run.
    fn run(&mut self, events: &Batch) -> Option<(bool, Compared)> {
        if self.work > MOST_WORK {
            return None;
        }
        load(&mut self.checker, 0, std::slice::from_ref(events));
        let checked = self.checker.check().ok()?;
        let traces = checked.expected.traces.iter().chain(&checked.actual.traces);
        self.work += traces.map(|(_, words)| Trace::new(words).work).sum::<u64>();
        self.work += RUN_WORK + CALL_WORK * events.events() as u64;
        let compared = [checked.expected, checked.actual].map(|side| {
            let own = side.traces.iter().filter(|(position, _)| *position == self.position);
            own.flat_map(|(_, words)| Trace::new(words).comparisons()).collect()
        });
        Some((self.found.symptom.first_event(&checked.tally).is_some(), compared))
    }
}

/// A copy of `events` with a draft in place of the one at `position`.
pub fn redrafted(events: &Batch, position: usize, mut draft: Draft, shapes: &[Shape]) -> Batch {
    draft.conform(shapes);
    replaced(events, position, |copy| {
        draft.append(shapes, events.event(position), &mut copy.streams);
        copy.end_event();
    })
}
