//! Makes two numbers equal that a design computes from several fields, such as a weighted sum or a
//! product and its threshold.
//!
//! It finds the fields that move the numbers by bisection, and closes the gap by the secant method.
//! Where whole numbers leave a remainder, it moves two fields against each other, and tries again.

use std::ops::Range;
use std::sync::Arc;

use lockstep_model::Rng;

use super::corpus::Entry;
use crate::pipelines::user::events::{Draft, Shape, below, each_mut, mostly_small};

/// It gives up after so many events, or so many if no field has had an effect.
const STEPS: u32 = 512;
const FRUITLESS_STEPS: u32 = 24;
const MAX_KNOBS: usize = 6;
/// After so many corrections that came no nearer, the gap is as small as it gets here.
const FAILURES: u32 = 2;
/// With two knobs it has enough to go on, and looks for another only once in so many times.
const SLIDES_PER_PROBE: u32 = 16;
const LONGEST_SLIDE: usize = 1 << 12;

/// A field of one word, to be turned in steps.
#[derive(Clone, Copy, PartialEq)]
struct Knob {
    input: usize,
    word: usize,
    field: usize,
    /// A step is 2 to this power, as a word of no layout may hold several numbers.
    shift: u32,
}

/// How the latest event differs from the base.
#[derive(Clone)]
enum Move {
    /// Some of [`Knob::all`] were each turned a step. If that has no effect, the `others` are suspects.
    Probe { turned: Range<usize>, others: Range<usize>, shift: u32 },
    /// By so many steps of a knob.
    Turn(Knob, f64),
    /// This knob was turned at random, and another to make up for it.
    Slide(Knob),
}

#[derive(Clone)]
pub struct Solver {
    /// Which comparison, as in [`Comparison::met`](lockstep_sim::trace::Comparison::met).
    met: usize,
    base: Arc<Entry>,
    /// The difference of the two numbers in the base.
    gap: f64,
    /// Each with what a step of it last added to the gap.
    knobs: Vec<(Knob, f64)>,
    /// The knobs among which it is looking for another, and their shift.
    suspects: Option<(Range<usize>, u32)>,
    /// The knob that last slid. Correcting with it would undo that.
    held: Option<Knob>,
    latest: Option<Move>,
    steps: u32,
    failures: u32,
}

/// The least difference that a comparison found in an event.
fn gap(entry: &Entry, met: usize) -> Option<f64> {
    let nearest =
        entry.comparisons.iter().filter(|it| it.met == met).min_by_key(|it| it.distance())?;
    Some(if nearest.was_equal { 0.0 } else { nearest.difference() as f64 })
}

impl Knob {
    /// Each field of each word. A field that is too narrow for `shift` has a smaller one.
    fn all(draft: &Draft, shapes: &[Shape], shift: u32) -> Vec<Self> {
        let words = (0..shapes.len())
            .flat_map(|input| (0..draft.len(input)).map(move |word| (input, word)));
        let knobs = words.flat_map(|(input, word)| {
            let fields = shapes[input].fields.iter().enumerate();
            fields.map(move |(field, values)| Self {
                input,
                word,
                field,
                shift: shift % values.field.width,
            })
        });
        knobs.collect()
    }

    /// The field wraps round, as a word of no layout may be signed.
    fn turn(self, steps: f64, draft: &mut Draft, shapes: &[Shape]) {
        let values = &shapes[self.input].fields[self.field];
        if let Some(word) =
            draft.0[self.input].as_mut().and_then(|words| each_mut(words).nth(self.word))
        {
            values.set(
                word,
                values.wrapped(values.get(word) + (i128::from(steps as i64) << self.shift)),
            );
        }
    }
}

fn either_way(rng: &mut Rng) -> f64 {
    rng.pick([1.0, -1.0])
}

/// The steps that come nearest to closing a gap.
fn closing(gap: f64, slope: f64) -> f64 {
    (-gap / slope).round()
}

impl Solver {
    /// `None` if the comparison has been equal in that entry.
    pub fn new(entry: &Arc<Entry>, met: usize) -> Option<Self> {
        let (base, gap) = (Arc::clone(entry), gap(entry, met).filter(|&gap| gap != 0.0)?);
        let (knobs, suspects, held, latest) = Default::default();
        Some(Self { met, base, gap, knobs, suspects, held, latest, steps: 0, failures: 0 })
    }

    pub fn is_reached_by(&self, event: &Entry) -> bool {
        gap(event, self.met).is_some()
    }

    /// Learns from the event of its latest move; `None` if it has won or given up.
    pub fn heed(mut self, event: &Arc<Entry>) -> Option<Self> {
        let gap = gap(event, self.met);
        match self.latest.take()? {
            Move::Probe { turned, others, shift } => {
                let suspects = if gap == Some(self.gap) { others } else { turned };
                self.suspects = Some((suspects, shift));
            }
            Move::Turn(knob, steps) => {
                let was_known = self.knobs.extract_if(.., |(known, _)| *known == knob).count() > 0;
                if let Some(gap) = gap.filter(|&gap| gap != self.gap) {
                    self.knobs.push((knob, (gap - self.gap) / steps));
                    self.knobs.drain(..self.knobs.len().saturating_sub(MAX_KNOBS));
                    self.failures = if was_known { self.failures + 1 } else { 0 };
                }
                self.adopt(event, gap.filter(|gap| gap.abs() < self.gap.abs()));
            }
            Move::Slide(knob) => {
                self.held = Some(knob);
                self.adopt(event, gap);
            }
        }
        self.steps += 1;
        let patience = if self.knobs.is_empty() { FRUITLESS_STEPS } else { STEPS };
        (gap != Some(0.0) && self.steps < patience).then_some(self)
    }

    fn adopt(&mut self, event: &Arc<Entry>, gap: Option<f64>) {
        if let Some(gap) = gap {
            (self.base, self.gap, self.failures) = (Arc::clone(event), gap, 0);
        }
    }

    /// Its next event, and the entry from which that was drafted.
    pub fn next(&mut self, shapes: &[Shape], rng: &mut Rng) -> Option<(Draft, Arc<Entry>)> {
        let mut draft = Draft::of(self.base.event(), shapes);
        let first = below(rng, self.knobs.len());
        self.knobs.rotate_left(first);
        let free = self
            .knobs
            .iter()
            .filter(|(knob, _)| self.failures < FAILURES && self.held != Some(*knob));
        let correction =
            free.map(|&(knob, slope)| (knob, closing(self.gap, slope))).find(|it| it.1 != 0.0);
        let chosen = match (&self.suspects, correction, &self.knobs[..]) {
            (None, Some((knob, steps)), _) => Move::Turn(knob, steps),
            (None, None, [(slid, slope), others @ ..])
                if !others.is_empty() && !rng.one_in(SLIDES_PER_PROBE) =>
            {
                let steps = either_way(rng) * (1 + mostly_small(rng, LONGEST_SLIDE)) as f64;
                let (other, other_slope) = others[below(rng, others.len())];
                slid.turn(steps, &mut draft, shapes);
                other.turn(closing(self.gap + steps * slope, other_slope), &mut draft, shapes);
                Move::Slide(*slid)
            }
            _ => self.probe(&mut draft, shapes, rng)?,
        };
        if let Move::Turn(knob, steps) = chosen {
            knob.turn(steps, &mut draft, shapes);
        }
        self.latest = Some(chosen);
        Some((draft, Arc::clone(&self.base)))
    }

    /// Takes the search for another knob one step further.
    fn probe(&mut self, draft: &mut Draft, shapes: &[Shape], rng: &mut Rng) -> Option<Move> {
        let (suspects, shift) = self.suspects.take().unwrap_or_else(|| {
            let anywhere = rng.below(u64::BITS);
            (0..usize::MAX, rng.pick([0, 0, anywhere]))
        });
        let mut knobs = Knob::all(draft, shapes, shift);
        knobs.retain(|knob| self.knobs.iter().all(|(known, _)| known != knob));
        let Range { start, end } = suspects.start..suspects.end.min(knobs.len());
        if let [knob] = knobs.get(start..end).filter(|it| !it.is_empty())? {
            return Some(Move::Turn(*knob, either_way(rng)));
        }
        let (low, high) = (start..start.midpoint(end), start.midpoint(end)..end);
        let (turned, others) = if rng.one_in(2) { (low, high) } else { (high, low) };
        knobs[turned.clone()].iter().for_each(|knob| knob.turn(either_way(rng), draft, shapes));
        Some(Move::Probe { turned, others, shift })
    }
}
