//! Events that follow from one another, a batch apart, each changed by what a design compared in the last.
//!
//! A mutant mostly spoils a length or a checksum, and is turned away. A pursuit mends those one after
//! another. It may also carry a [`Solver`], whose events need mending as much as any other.

use std::sync::Arc;

use lockstep_diff::Batch;
use lockstep_model::Rng;
use lockstep_sim::trace::{Comparison, Trace};

use super::corpus::{Entry, recent};
use super::solver::Solver;
use crate::pipelines::user::events::{Draft, Shape, below, mend};

/// A change is given up if it is still turned away after so many mends.
pub const MENDS: u32 = 4;

#[derive(Clone)]
pub struct Pursuit {
    /// The entry that it set out from. What failed there did not turn that event away.
    origin: Option<Arc<Entry>>,
    /// The design whose comparisons it heeds, as in [`Entry::side`].
    side: usize,
    /// How often the latest change has been mended.
    mends: u32,
    solver: Option<Solver>,
}

/// A pursuit, its next event, and the entry from which that was drafted.
pub type Step = (Pursuit, Draft, Arc<Entry>);

/// The pursuits in a batch, in the order of their events' positions.
#[derive(Default)]
pub struct Running {
    pursuits: Vec<(usize, Pursuit)>,
    solvers: usize,
}

impl Pursuit {
    pub fn of_generated(side: usize) -> Self {
        Self { origin: None, side, mends: 0, solver: None }
    }

    pub fn of_mutant(parent: &Arc<Entry>) -> Self {
        Self { origin: Some(Arc::clone(parent)), ..Self::of_generated(parent.side) }
    }

    /// Sets out to make one of an entry's comparisons equal.
    pub fn solve(
        entry: &Arc<Entry>,
        comparison: Comparison,
        shapes: &[Shape],
        rng: &mut Rng,
    ) -> Option<Step> {
        Self::of_mutant(entry).with(Solver::new(entry, comparison.met)?, shapes, rng)
    }

    /// What follows its `latest` event; `None` if the pursuit is over.
    pub fn step(&self, latest: &Arc<Entry>, shapes: &[Shape], rng: &mut Rng) -> Option<Step> {
        let is_astray = self.solver.as_ref().is_none_or(|solver| !solver.is_reached_by(latest));
        let before = self.origin.as_ref().map_or(&[][..], |origin| &origin.comparisons);
        if is_astray
            && self.mends < MENDS
            && let Some(obstacle) = obstacle(before, &latest.comparisons, rng)
        {
            let mut draft = Draft::of(latest.event(), shapes);
            mend(&mut draft, shapes, obstacle, rng);
            return Some((
                Self { mends: self.mends + 1, ..self.clone() },
                draft,
                Arc::clone(latest),
            ));
        }
        self.with(self.solver.clone()?.heed(latest)?, shapes, rng)
    }

    fn with(&self, mut solver: Solver, shapes: &[Shape], rng: &mut Rng) -> Option<Step> {
        let (draft, parent) = solver.next(shapes, rng)?;
        let pursuit =
            Self { origin: self.origin.clone(), side: self.side, mends: 0, solver: Some(solver) };
        Some((pursuit, draft, parent))
    }
}

/// A comparison that may have turned an event away: one that never found its numbers equal, unlike in
/// the event `before`. It is likely to be one of the last.
pub fn obstacle(before: &[Comparison], now: &[Comparison], rng: &mut Rng) -> Option<Comparison> {
    let failed_before = |met| before.iter().any(|it| it.met == met && !it.was_equal);
    let sites = now.chunk_by(|one, other| one.met == other.met);
    let failed: Vec<_> =
        sites.filter(|site| !site[0].was_equal && !failed_before(site[0].met)).collect();
    let site = failed.get(recent(rng, failed.len()))?;
    site.get(below(rng, site.len())).copied()
}

impl Running {
    pub fn push(&mut self, position: usize, pursuit: Pursuit) {
        self.solvers += usize::from(pursuit.solver.is_some());
        self.pursuits.push((position, pursuit));
    }

    pub fn solvers(&self) -> usize {
        self.solvers
    }

    /// Each pursuit with its event, once the batch has been run. The first `ports` inputs were given.
    pub fn outcomes(
        self,
        inputs: &Batch,
        ports: usize,
        sides: [&Batch; 2],
    ) -> Vec<(Pursuit, Arc<Entry>)> {
        let mut compared = vec![Vec::new(); self.pursuits.len()];
        for (side, outputs) in sides.into_iter().enumerate() {
            for (position, words) in &outputs.traces {
                let (trace, found) =
                    (Trace::new(words), self.pursuits.binary_search_by_key(position, |it| it.0));
                if let Some(index) =
                    found.ok().filter(|&it| trace.is_sampled && self.pursuits[it].1.side == side)
                {
                    compared[index].extend(trace.comparisons());
                }
            }
        }
        // A repair may have been offered more events than the batch holds.
        let run = self
            .pursuits
            .into_iter()
            .zip(compared)
            .filter(|((position, _), _)| *position < inputs.events());
        run.map(|((position, pursuit), comparisons)| {
            let mut latest = Entry::of(inputs, ports, position, 0);
            (latest.comparisons, latest.side) = (comparisons, pursuit.side);
            (pursuit, Arc::new(latest))
        })
        .collect()
    }
}
