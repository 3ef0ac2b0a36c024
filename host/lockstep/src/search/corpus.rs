//! The events that a search keeps, because they took a design somewhere new.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use lockstep_diff::{Batch, Event};
use lockstep_model::Rng;
use lockstep_sim::trace::{self, Comparison, Trace};

use crate::failure::{bytes, event_bytes, like};
use crate::pipelines::user::events::{below, mostly_small};

/// No list of the corpus has more entries than this, or more bytes.
const MAX_ENTRIES: usize = 2048;
const MAX_BYTES: usize = 32 << 20;
/// How many of the events before it an entry keeps, for a design that has state.
const HISTORY: usize = 3;
/// So many bytes cost less than the call that takes them.
const SMALL_BYTES: usize = 32;
/// An event that costs more than the cheapest by more comparisons than this is chosen less often, so
/// that the mutants of each event get about the same time.
const CHEAP_WORK: usize = 512;
/// The last of so many entries that are drawn for one mutant is taken whatever it costs.
const DRAWS: usize = 32;

/// An event, and what one design compared in it.
pub struct Entry {
    /// The event comes last.
    pub events: Batch,
    pub comparisons: Vec<Comparison>,
    /// Which design that was: 0 for the reference, and 1 for the target.
    pub side: usize,
    /// How many comparisons the designs made for it, as far as they said.
    work: usize,
}

/// Entries from the oldest to the newest. The oldest make room.
#[derive(Clone, Default)]
pub struct List {
    entries: VecDeque<Arc<Entry>>,
    bytes: usize,
}

/// A comparison that has never found its numbers equal, and the event that came nearest.
#[derive(Clone)]
struct Goal {
    entry: Arc<Entry>,
    comparison: Comparison,
    /// Rises each time that any goal gets nearer.
    age: u64,
}

/// What mutants are made from, at one moment of a search.
#[derive(Clone, Default)]
pub struct Pool {
    /// The corpus of an earlier search, which is run first.
    pub seeds: List,
    /// Events with a new feature.
    pub novel: List,
    /// Those of them that first took a branch, or first made a comparison equal.
    pub milestones: List,
    /// From the oldest to the newest.
    goals: Vec<Goal>,
    /// The work of the cheapest event that has had a new feature.
    least_work: Option<usize>,
}

pub struct Corpus {
    pub pool: Pool,
    /// A bit for each feature of the reference, and then for each of the target's.
    reached: Vec<u64>,
    goals: BTreeMap<usize, Goal>,
    improvements: u64,
}

impl Entry {
    /// The event at `position`, and up to `history` before it, in the first `ports` streams.
    pub fn of(inputs: &Batch, ports: usize, position: usize, history: usize) -> Self {
        let mut events = like(&inputs.streams[..ports]);
        (position.saturating_sub(history)..=position)
            .for_each(|kept| events.push_event(inputs.event(kept)));
        Self { events, comparisons: Vec::new(), side: 0, work: 0 }
    }

    pub fn event(&self) -> Event<'_> {
        self.events.event(self.events.events() - 1)
    }

    /// Whether to run the events before it again. If they are far larger than it, that is seldom worth it.
    pub fn affords_history(&self, rng: &mut Rng) -> bool {
        let count = self.events.events();
        let own = event_bytes(&self.events, count - 1);
        below(rng, bytes(&self.events) / count) <= own + SMALL_BYTES
    }

    fn bytes(&self) -> usize {
        bytes(&self.events) + size_of_val(&self.comparisons[..])
    }
}

impl List {
    pub fn is_full(&self) -> bool {
        self.entries.len() >= MAX_ENTRIES || self.bytes >= MAX_BYTES
    }

    pub fn push(&mut self, entry: Arc<Entry>) {
        while self.is_full() {
            self.bytes -= self.entries.pop_front().map_or(0, |oldest| oldest.bytes());
        }
        self.bytes += entry.bytes();
        self.entries.push_back(entry);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.entries.iter().map(|entry| &**entry)
    }

    pub fn get(&self, index: usize) -> Option<&Arc<Entry>> {
        self.entries.get(index)
    }

    fn any(&self, rng: &mut Rng) -> Option<&Arc<Entry>> {
        self.get(below(rng, self.entries.len()))
    }

    /// Mostly one of the newest, which have been mutated least.
    fn recent(&self, rng: &mut Rng) -> Option<&Arc<Entry>> {
        self.get(recent(rng, self.entries.len()))
    }
}

/// An index below `count`, and mostly one of the last.
pub fn recent(rng: &mut Rng, count: usize) -> usize {
    count.saturating_sub(1 + mostly_small(rng, count))
}

impl Pool {
    /// An entry to mutate, with one of its comparisons to aim at.
    pub fn choose(&self, rng: &mut Rng) -> Option<(&Arc<Entry>, Option<Comparison>)> {
        let goal =
            |index: usize| self.goals.get(index).map(|goal| (&goal.entry, Some(goal.comparison)));
        let mut draw = |is_last: bool| {
            let (entry, comparison) = match rng.below(9) {
                0 | 1 => goal(below(rng, self.goals.len()))?,
                2 | 3 => goal(recent(rng, self.goals.len()))?,
                4 | 5 => (self.milestones.recent(rng)?, None),
                6 => (self.milestones.any(rng)?, None),
                7 => (self.novel.recent(rng)?, None),
                _ => (self.novel.any(rng)?, None),
            };
            let any = entry.comparisons.get(below(rng, entry.comparisons.len())).copied();
            (is_last || self.affords(entry, rng)).then_some((entry, comparison.or(any)))
        };
        (1..=DRAWS).find_map(|drawn| draw(drawn == DRAWS))
    }

    fn affords(&self, entry: &Entry, rng: &mut Rng) -> bool {
        below(rng, entry.work) < self.least_work.unwrap_or(0) + CHEAP_WORK
    }
}

impl Corpus {
    pub fn new() -> Self {
        Self {
            pool: Pool::default(),
            reached: vec![0; 2 * trace::FEATURES / 64],
            goals: BTreeMap::new(),
            improvements: 0,
        }
    }

    /// How many features the designs have shown.
    pub fn features(&self) -> u64 {
        self.reached.iter().map(|bits| u64::from(bits.count_ones())).sum()
    }

    /// Takes in the traces of a batch's reference and target. Its first `ports` inputs were given.
    ///
    /// A process leaves out the features that it has reported before, so what it reports depends on
    /// which batches it ran. Only what is new to the whole search, or sampled, may therefore count.
    pub fn learn(&mut self, inputs: &Batch, ports: usize, sides: [&Batch; 2]) {
        let mut sampled_work = vec![0; inputs.events()];
        for (position, words) in sides.iter().flat_map(|outputs| &outputs.traces) {
            let trace = Trace::new(words);
            sampled_work[*position] += if trace.is_sampled { trace.work } else { 0 };
        }
        for (side, outputs) in sides.into_iter().enumerate() {
            for (position, words) in &outputs.traces {
                let (trace, offset) = (Trace::new(words), side * trace::FEATURES);
                let (is_novel, is_milestone) = self.reach(trace, offset);
                if !is_novel && !trace.is_sampled {
                    continue;
                }
                let entry = std::cell::LazyCell::new(|| {
                    let comparisons = trace.comparisons().collect();
                    let work =
                        sampled_work[*position].max(trace.work).min(u32::MAX.into()) as usize;
                    Arc::new(Entry {
                        comparisons,
                        side,
                        work,
                        ..Entry::of(inputs, ports, *position, HISTORY)
                    })
                });
                for comparison in trace.comparisons() {
                    self.approach(offset + comparison.met, comparison, is_milestone, || {
                        Arc::clone(&entry)
                    });
                }
                if is_novel {
                    let least = self.pool.least_work.get_or_insert(usize::MAX);
                    *least = entry.work.min(*least);
                }
                if is_milestone {
                    self.pool.milestones.push(Arc::clone(&entry));
                } else if is_novel {
                    self.pool.novel.push(Arc::clone(&entry));
                }
            }
        }
        self.list_goals();
    }

    /// Marks a trace's features, and tells whether any was new, and any a milestone.
    fn reach(&mut self, trace: Trace<'_>, offset: usize) -> (bool, bool) {
        let (mut is_novel, mut is_milestone) = (false, false);
        for feature in trace.features().map(|feature| offset + feature) {
            let (group, bit) = (&mut self.reached[feature / 64], 1 << (feature % 64));
            is_novel |= *group & bit == 0;
            is_milestone |= trace::is_milestone(feature, *group);
            *group |= bit;
        }
        (is_novel, is_milestone)
    }

    /// An event that got further into the design takes over the goals that it passed.
    fn approach(
        &mut self,
        met: usize,
        comparison: Comparison,
        is_deeper: bool,
        entry: impl Fn() -> Arc<Entry>,
    ) {
        if trace::has_met(self.reached[met / 64]) {
            return;
        }
        let nearest = self.goals.get(&met).map(|goal| goal.comparison.distance());
        if nearest.is_none_or(|nearest| comparison.distance() < nearest + u64::from(is_deeper)) {
            self.improvements += 1;
            self.goals.insert(met, Goal { entry: entry(), comparison, age: self.improvements });
        }
    }

    fn list_goals(&mut self) {
        self.goals.retain(|met, _| !trace::has_met(self.reached[met / 64]));
        let mut goals: Vec<_> = self.goals.values().cloned().collect();
        goals.sort_by_key(|goal| goal.age);
        let mut bytes = 0;
        let kept = goals.iter().rev().take(MAX_ENTRIES).take_while(|goal| {
            bytes += goal.entry.bytes();
            bytes <= MAX_BYTES
        });
        goals.drain(..goals.len() - kept.count());
        self.goals.retain(|_, goal| goals.first().is_some_and(|oldest| goal.age >= oldest.age));
        self.pool.goals = goals;
    }
}
