//! Makes the events of one batch from what a search has learnt.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use lockstep_core::Coverage;
use lockstep_diff::{Batch, Event};
use lockstep_model::{Draw, Rng, Style};
use lockstep_sim::trace::{Comparison, WATCHED_EVERY};

use super::corpus::Entry;
use super::pursuit::{Pursuit, Running};
use super::{Leads, Search, lengths};
use crate::failure::bytes;
use crate::pipelines::user::events::{Draft, Shape, aim, mostly_small, stretch};

/// The style of a search's events. Feedback steers it, in place of the model's cases.
const FUZZ: Style = Style::Fuzz { reached: Coverage::NONE };
/// The most calls in a row that are all one event.
const LONGEST_REPEAT: usize = 300;
/// Solvers may take one event in this many, which leaves some of the watched ones to mutants.
const EVENTS_PER_SOLVER: usize = 6;

/// A batch that is being made, before any repair.
pub struct Proposal<'a> {
    search: &'a Search,
    leads: &'a Leads,
    /// The pipeline's own, or else the plain ones of its given ports.
    shapes: &'a [Shape],
    first_index: u64,
    rng: Rng,
    batch: Batch,
    /// How much of the batch was generated.
    fresh_bytes: usize,
    /// The pursuits that are still to take their next step.
    waiting: std::slice::Iter<'a, (Pursuit, Arc<Entry>)>,
    running: Running,
}

impl<'a> Proposal<'a> {
    /// Each `round` gives other events for the same indices.
    pub fn new(search: &'a Search, leads: &'a Leads, first_index: u64, round: u64) -> Self {
        let (own, first_index) = (search.events.shapes(), first_index.wrapping_add(round << 40));
        Self {
            search,
            leads,
            shapes: if own.is_empty() { &search.plain } else { own },
            first_index,
            rng: Draw::new(!search.seed, first_index, FUZZ).rng(),
            batch: search.empty.clone(),
            fresh_bytes: 0,
            waiting: leads.pursuits.iter(),
            running: Running::default(),
        }
    }

    /// Gives `count` events, and the pursuits among them.
    pub fn fill(mut self, count: usize) -> Result<(Batch, Running)> {
        while self.batch.events() < count {
            let Some(later) = self.index().checked_sub(self.search.fresh.originals) else {
                self.generate()?;
                continue;
            };
            if let Some(stored) = self.leads.pool.seeds.get(later as usize) {
                self.batch.push_event(stored.event());
                continue;
            }
            if self.is_watched() && self.pursue(count) || self.stretch() {
                continue;
            }
            match (!self.is_fresh()).then(|| self.leads.pool.choose(&mut self.rng)).flatten() {
                Some((parent, comparison)) => self.breed(parent, comparison, count)?,
                None => self.generate()?,
            }
        }
        Ok((self.batch, self.running))
    }

    /// The index of the next event.
    fn index(&self) -> u64 {
        self.first_index.wrapping_add(self.batch.events() as u64)
    }

    /// Whether the designs will tell what they compare in the next event.
    fn is_watched(&self) -> bool {
        self.batch.events().is_multiple_of(WATCHED_EVERY)
    }

    /// Whether the next event is to be generated, and not bred.
    fn is_fresh(&mut self) -> bool {
        if self.search.events.shapes().is_empty() {
            // A built-in generator knows far more of its format than feedback can learn.
            return self.rng.one_in(2);
        }
        // Other generated events are often large, and must leave most of the time to mutants.
        self.rng.one_in(3) && 4 * self.fresh_bytes <= bytes(&self.batch)
    }

    /// Makes an event of the words appended. If it is watched, the pursuit goes on from it.
    fn end_event(&mut self, pursuit: impl FnOnce(&mut Rng) -> Pursuit) {
        if self.is_watched() {
            self.running.push(self.batch.events(), pursuit(&mut self.rng));
        }
        self.batch.end_event();
    }

    fn generate(&mut self) -> Result<()> {
        let (index, before) = (self.index(), bytes(&self.batch));
        (self.search.fresh.generate)(index, Coverage::NONE, &mut self.batch.streams)
            .map_err(|cause| anyhow!(cause))?;
        self.end_event(|rng| Pursuit::of_generated(rng.below(2) as usize));
        self.fresh_bytes += bytes(&self.batch) - before;
        Ok(())
    }

    /// Adds a mutant of `parent`, perhaps with calls before or after it.
    fn breed(
        &mut self,
        parent: &Arc<Entry>,
        comparison: Option<Comparison>,
        count: usize,
    ) -> Result<()> {
        // A design with state may need the calls before, or go wrong in the calls after.
        let history = parent.events.events() - 1;
        if self.batch.events() + history < count
            && self.rng.one_in(8)
            && parent.affords_history(&mut self.rng)
        {
            (0..history).for_each(|position| self.batch.push_event(parent.events.event(position)));
        }
        let aimed = comparison.filter(|_| self.rng.one_in(2)).map(|comparison| {
            let mut draft = Draft::of(parent.event(), self.shapes);
            aim(&mut draft, self.shapes, comparison, &mut self.rng);
            draft
        });
        let draw = Draw::new(self.search.seed, self.index(), FUZZ);
        if aimed.is_some_and(|draft| self.append(draft, parent.event()))
            || self.search.events.mutate(parent.event(), draw, &mut self.batch.streams)?
        {
            self.end_event(|_| Pursuit::of_mutant(parent));
        }
        let sequels = match self.rng.below(256) {
            0 => mostly_small(&mut self.rng, LONGEST_REPEAT),
            chance => usize::from(chance < 16),
        };
        (self.batch.events()..count)
            .take(sequels)
            .for_each(|_| self.batch.push_event(parent.event()));
        Ok(())
    }

    /// Adds the next step of a pursuit, which may be a new one.
    fn pursue(&mut self, count: usize) -> bool {
        let (shapes, rng) = (self.shapes, &mut self.rng);
        let step = self.waiting.find_map(|(pursuit, latest)| pursuit.step(latest, shapes, rng));
        let step = step.or_else(|| {
            let has_room = EVENTS_PER_SOLVER * self.running.solvers() < count && rng.one_in(2);
            let (entry, comparison) = has_room.then(|| self.leads.pool.choose(rng))??;
            Pursuit::solve(entry, comparison?, shapes, rng)
        });
        let Some((pursuit, draft, parent)) = step else { return false };
        let is_taken = self.append(draft, parent.event());
        if is_taken {
            self.end_event(|_| pursuit);
        }
        is_taken
    }

    /// Now and then, adds a mutant whose output may have a wanted length.
    fn stretch(&mut self) -> bool {
        let Some(approach) = lengths::choose(&self.leads.lengths, &mut self.rng) else {
            return false;
        };
        let (parent, rng) = (approach.entry.event(), &mut self.rng);
        let mut draft = Draft::of(parent, self.shapes);
        let is_taken = stretch(&mut draft, self.shapes, approach.length, approach.wanted, rng)
            && self.append(draft, parent);
        if is_taken {
            self.batch.end_event();
        }
        is_taken
    }

    /// Appends the words of a changed `parent`, unless the pipeline objects to them.
    fn append(&mut self, mut draft: Draft, parent: Event<'_>) -> bool {
        draft.conform(self.shapes);
        if self.search.events.shapes().is_empty() {
            let mut mutant = self.search.empty.clone();
            draft.append(self.shapes, parent, &mut mutant.streams);
            mutant.end_event();
            if self.search.events.check(mutant.event(0)).is_some() {
                return false;
            }
        }
        draft.append(self.shapes, parent, &mut self.batch.streams);
        true
    }
}
