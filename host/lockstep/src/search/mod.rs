//! Events that are more than a generator's: those that a design's feedback leads to, and those that
//! the user's code has repaired.

mod adapted;
mod corpus;
mod lengths;
mod proposal;
mod pursuit;
mod repair;
mod solver;
mod stored;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use lockstep_diff::{AnyError, Batch, Port};
use lockstep_host::runner::{self, Checked, Generate};

pub(crate) use self::adapted::{Adapted, add_stalls};
use self::corpus::{Corpus, Entry, Pool};
use self::lengths::{Approach, Lengths};
use self::proposal::Proposal;
pub(crate) use self::pursuit::{MENDS, obstacle};
use self::pursuit::{Pursuit, Running};
pub(crate) use self::repair::Repair;
use crate::pipelines::Events;
use crate::pipelines::user::events::Shape;
use crate::text::grouped;

/// Makes the batches of one run.
pub(crate) struct Search {
    events: Arc<dyn Events>,
    /// An empty batch of the given ports.
    empty: Batch,
    /// The given ports, with only their fields known, for events that have no shapes of their own.
    plain: Vec<Shape>,
    seed: u64,
    fresh: Fresh,
    repair: Option<Arc<Repair>>,
    lag: Option<u64>,
    learnt: Mutex<Learnt>,
}

/// The events that owe nothing to feedback.
pub(crate) struct Fresh {
    pub generate: Box<Generate>,
    /// How many of the first are the user's own, none of which may be passed over.
    pub originals: u64,
}

struct Learnt {
    corpus: Corpus,
    lengths: Lengths,
    batches: u64,
    events: usize,
    /// The pursuits in each batch that has been made and not yet learnt, by its turn.
    running: BTreeMap<u64, Running>,
    /// The leads before each of the last batches, and after the very last.
    leads: VecDeque<Arc<Leads>>,
}

/// What the mutants of one batch are made from.
struct Leads {
    pool: Pool,
    lengths: Vec<Approach>,
    /// Each pursuit of the batch before, with its latest event.
    pursuits: Vec<(Pursuit, Arc<Entry>)>,
}

impl Learnt {
    fn note_leads(&mut self, pursuits: Vec<(Pursuit, Arc<Entry>)>) {
        let leads =
            Leads { pool: self.corpus.pool.clone(), lengths: self.lengths.open(), pursuits };
        self.leads.push_back(Arc::new(leads));
    }
}

impl Search {
    /// With a `lag`, it learns from the designs' traces; see [`runner::Search::lag`].
    pub fn new(
        events: Arc<dyn Events>,
        given: &[Port],
        seed: u64,
        fresh: Fresh,
        repair: Option<Arc<Repair>>,
        lag: Option<u64>,
    ) -> Self {
        let (lengths, running, leads) = Default::default();
        let learnt =
            Learnt { corpus: Corpus::new(), lengths, batches: 0, events: 0, running, leads };
        let (empty, plain) =
            (Batch::new(given), given.iter().map(Shape::of_fixed_length).collect());
        Self { events, empty, plain, seed, fresh, repair, lag, learnt: Mutex::new(learnt) }
    }

    /// Adds a batch's only event to those that are run first, if there is room.
    fn start_from(&self, event: &Batch) {
        let seeds = &mut self.learnt().corpus.pool.seeds;
        if !seeds.is_full() {
            seeds.push(Arc::new(Entry::of(event, self.empty.streams.len(), 0, 0)));
        }
    }

    /// What the summary says of the feedback, if there was any.
    pub fn note(&self) -> Option<String> {
        let corpus = &self.learnt().corpus;
        let kept = corpus.pool.milestones.iter().len() + corpus.pool.novel.iter().len();
        (kept > 0).then(|| {
            let (features, kept) = (grouped(corpus.features()), grouped(kept as u64));
            format!("Feedback from branches and comparisons gave {features} features, and a corpus of {kept} events.")
        })
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl runner::Search for Search {
    fn lag(&self) -> Option<u64> {
        self.lag
    }

    fn begin(&self) {
        let learnt = &mut *self.learnt();
        (learnt.batches, learnt.running, learnt.leads) = Default::default();
        learnt.note_leads(Vec::new());
    }

    fn batch(&self, turn: u64, indices: Range<u64>) -> Result<Batch, AnyError> {
        let leads = {
            let Learnt { batches, leads, .. } = &*self.learnt();
            let unheeded = batches - self.lag.map_or(0, |lag| (turn + 1).saturating_sub(lag));
            Arc::clone(&leads[(leads.len() - 1).saturating_sub(unheeded as usize)])
        };
        let count = (indices.end - indices.start) as usize;
        let propose = |round: u64, count: usize| {
            let (batch, running) = Proposal::new(self, &leads, indices.start, round).fill(count)?;
            if round == 0 && self.lag.is_some() {
                self.learnt().running.insert(turn, running);
            }
            Ok(batch)
        };
        Ok(match &self.repair {
            Some(repair) => repair.gather(count, propose)?,
            None => propose(0, count)?,
        })
    }

    fn learn(&self, checked: &Checked<'_>) {
        let Some(lag) = self.lag else { return };
        let (learnt, ports) = (&mut *self.learnt(), self.empty.streams.len());
        let sides = [checked.expected, checked.actual];
        let running = learnt.running.remove(&learnt.batches).unwrap_or_default();
        learnt.corpus.learn(checked.inputs, ports, sides);
        learnt.lengths.learn(checked.inputs, ports, checked.expected);
        learnt.batches += 1;
        learnt.events += checked.inputs.events();
        learnt.note_leads(running.outcomes(checked.inputs, ports, sides));
        if learnt.leads.len() as u64 > lag {
            learnt.leads.pop_front();
        }
    }
}
