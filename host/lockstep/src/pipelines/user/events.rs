//! Generates and shrinks the events of a user's pipeline, knowing only its ports' layouts.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use lockstep_core::{Encoding, Field};
use lockstep_diff::{Batch, Event, Stream, WordSlice, bytes_per_word};
use lockstep_model::{Draw, Rng, Style};

use crate::pipelines::{Events, Objection};

/// The most words of each port in which shrinking tries simpler values.
const SIMPLIFIED_WORDS: usize = 32;

/// What an event holds in one port.
pub struct Shape {
    pub port: String,
    pub is_input: bool,
    pub length: Length,
    /// Whether the file gave the length. If not, it only guides the generator.
    pub length_is_stated: bool,
    /// Each field with the raw values that it may take. A record grammar has none.
    pub fields: Vec<(Field<'static>, RangeInclusive<i128>)>,
}

pub enum Length {
    Between(RangeInclusive<usize>),
    /// So many words for each of another port's.
    Following {
        leader: String,
        times: usize,
    },
}

/// The shape of each port, in the pipeline's order.
pub struct FromLayouts(pub Vec<Shape>);

impl Shape {
    fn fill(&self, rng: &mut Rng, style: Style, count: usize, stream: &mut Stream) {
        let stride = bytes_per_word(stream.words.width());
        let words = stream.words.grow::<u8>(count);
        words.fill(0);
        // Some events lean on limits in nearly every field, so that rare combinations come up.
        let odds = if style == Style::Plain { 0 } else { rng.pick([4, 6, 8]) };
        for (field, values) in &self.fields {
            let mut previous = nearest_zero(values);
            for word in words.chunks_exact_mut(stride) {
                previous = if rng.below(8) < odds {
                    notable(rng, field, values, previous)
                } else {
                    ordinary(rng, field, values)
                };
                field.set_bits(word, previous as u64);
            }
        }
    }

    fn simplify(&self, words: WordSlice<'_>, event: Event<'_>, candidates: &mut Batch) {
        let raw = |field: &Field<'_>, index| field.raw(field.bits(words.get(index).unwrap_or(&[])));
        let is_busy = |&index: &usize| {
            self.fields.iter().any(|(field, values)| raw(field, index) != nearest_zero(values))
        };
        let busy: Vec<_> = (0..words.len()).filter(is_busy).collect();
        let mut offer = |indices: &[usize], values: &[(&Field<'_>, i128)]| {
            candidates.push_event(event);
            let Some(stream) = candidates.stream_mut(&self.port) else { return };
            let (start, stride) = (stream.words.len() - words.len(), bytes_per_word(words.width()));
            for (index, (field, value)) in
                indices.iter().flat_map(|index| values.iter().map(move |value| (index, value)))
            {
                field.set_bits(
                    &mut stream.words.bytes_mut()[(start + index) * stride..],
                    *value as u64,
                );
            }
        };
        // Whole runs of words come first, for a port whose length is fixed.
        let plainest: Vec<_> =
            self.fields.iter().map(|(field, values)| (field, nearest_zero(values))).collect();
        busy.chunks(busy.len().div_ceil(8).max(1)).for_each(|run| offer(run, &plainest));
        for &index in busy.iter().take(SIMPLIFIED_WORDS) {
            for (field, values) in &self.fields {
                simpler(raw(field, index), values)
                    .into_iter()
                    .for_each(|value| offer(&[index], &[(field, value)]));
            }
        }
    }

    /// The words that shrinking must leave in it; `None` if it loses words only with its leader.
    fn least(&self) -> Option<usize> {
        match &self.length {
            Length::Between(words) => Some(if self.length_is_stated { *words.start() } else { 0 }),
            Length::Following { .. } => None,
        }
    }
}

fn nearest_zero(values: &RangeInclusive<i128>) -> i128 {
    0.clamp(*values.start(), *values.end())
}

fn float_bits(field: &Field<'_>, value: f64) -> i128 {
    if field.width == 32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}

fn ordinary(rng: &mut Rng, field: &Field<'_>, values: &RangeInclusive<i128>) -> i128 {
    let real = (field.encoding == Encoding::Float).then(|| float_bits(field, rng.real(-1e3, 1e3)));
    let span = (values.end() - values.start()) as u128 + 1;
    let uniform = values.start() + ((u128::from(rng.bits()) * span) >> 64) as i128;
    real.filter(|real| values.contains(real)).unwrap_or(uniform)
}

/// A value at or beside a limit, zero, a power of two, or the field's value in the word before.
fn notable(
    rng: &mut Rng,
    field: &Field<'_>,
    values: &RangeInclusive<i128>,
    previous: i128,
) -> i128 {
    let (low, high) = (*values.start(), *values.end());
    let landmark = if field.encoding == Encoding::Float {
        let real = rng.pick([0.0, 0.0, 1.0, 0.5, f64::INFINITY, f64::INFINITY, f64::NAN]);
        let sign = rng.pick([1.0, -1.0]);
        rng.pick([float_bits(field, real.copysign(sign)), previous])
    } else {
        let power = rng.pick([1, if low < 0 { -1 } else { 1 }]) << rng.below(field.width);
        rng.pick([low, low, high, high, 0, power, previous])
    };
    (landmark + rng.pick([-1, 0, 0, 0, 1])).clamp(low, high)
}

/// Values of a field that are nearer to its simplest than `value`, the nearest first.
fn simpler(value: i128, values: &RangeInclusive<i128>) -> Vec<i128> {
    let distance = value - nearest_zero(values);
    let steps = [distance, distance / 2, distance / 8, distance / 64, distance.signum()];
    let mut simpler: Vec<_> =
        steps.iter().filter(|&&step| step != 0).map(|step| value - step).collect();
    simpler.dedup();
    simpler
}

impl FromLayouts {
    /// The event's ports that have a length of their own, each with its words and the least of them.
    fn leaders<'a>(&'a self, event: Event<'a>) -> impl Iterator<Item = (&'a str, usize, usize)> {
        self.0.iter().filter_map(move |shape| {
            let length = event.port(&shape.port)?.len();
            // Records cannot be cut without knowing them.
            let least = if shape.fields.is_empty() { length } else { shape.least()?.min(length) };
            Some((shape.port.as_str(), length, least))
        })
    }

    /// Appends the event's words, but for those at the indices of leading ports that `drops` names.
    fn copy(&self, event: Event<'_>, batch: &mut Batch, drops: impl Fn(&str, usize) -> bool) {
        for shape in &self.0 {
            let (Some(words), Some(stream)) =
                (event.port(&shape.port), batch.stream_mut(&shape.port))
            else {
                continue;
            };
            let (leader, times) = match &shape.length {
                Length::Following { leader, times } => (leader, (*times).max(1)),
                Length::Between(_) => (&shape.port, 1),
            };
            for index in (0..words.len()).filter(|index| !drops(leader, index / times)) {
                stream.words.append(words.slice(index..index + 1));
            }
        }
    }
}

impl Events for FromLayouts {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let mut rng = draw.rng();
        let mut counts: Vec<(&str, usize)> = Vec::new();
        for (shape, stream) in self.0.iter().filter(|shape| shape.is_input).zip(inputs) {
            let port = &shape.port;
            ensure!(
                !shape.fields.is_empty(),
                "records cannot be generated: give them as {port}=FILE"
            );
            let count = match &shape.length {
                Length::Between(words) => {
                    let (low, high) = (*words.start() as u32, *words.end() as u32);
                    let count = match draw.style {
                        Style::Plain => rng.between(low, high),
                        _ if rng.one_in(4) => rng.near_limits(low, high),
                        _ => rng.between(low, high.min(low + 16)),
                    };
                    count as usize
                }
                Length::Following { leader, times } => counts
                    .iter()
                    .find(|(port, _)| port == leader)
                    .map_or(0, |(_, count)| count * times),
            };
            counts.push((port, count));
            shape.fill(&mut rng, draw.style, count, stream);
        }
        Ok(())
    }

    fn check(&self, event: Event<'_>) -> Option<Objection> {
        self.0.iter().filter(|shape| shape.length_is_stated).find_map(|shape| {
            let length = event.port(&shape.port)?.len();
            let due = match &shape.length {
                Length::Between(words) => words.clone(),
                Length::Following { leader, times } => {
                    let words = event.port(leader)?.len() * times;
                    words..=words
                }
            };
            // Kernels rely on a stated length, and would read past a shorter event.
            (!due.contains(&length)).then(|| Objection {
                port: shape.port.clone(),
                message: format!(
                    "it has {length} words, and the pipeline takes {}..{}",
                    due.start(),
                    due.end()
                ),
                fatal: true,
            })
        })
    }

    fn levels(&self) -> &'static [&'static str] {
        &["words"]
    }

    fn parts(&self, event: Event<'_>, _level: usize) -> usize {
        self.leaders(event).map(|(_, length, least)| length - least).sum()
    }

    fn keep(&self, event: Event<'_>, _level: usize, mut keep: &[bool], smaller: &mut Batch) {
        let mut marks = Vec::new();
        for (port, length, least) in self.leaders(event) {
            let own;
            (own, keep) = keep.split_at(length - least);
            marks.push((port, least, own));
        }
        self.copy(event, smaller, |port, index| {
            let is_dropped = |&(leader, least, own): &(&str, usize, &[bool])| {
                leader == port
                    && index.checked_sub(least).and_then(|part| own.get(part)) == Some(&false)
            };
            marks.iter().any(is_dropped)
        });
    }

    fn simplify(&self, event: Event<'_>, candidates: &mut Batch) {
        // The words that `keep` must leave are the first, so here a later one may take their place.
        for (leader, _, least) in self.leaders(event).filter(|(_, length, least)| length > least) {
            for dropped in 0..least.min(SIMPLIFIED_WORDS) {
                self.copy(event, candidates, |port, index| (port, index) == (leader, dropped));
                candidates.end_event();
            }
        }
        for shape in &self.0 {
            if let Some(words) = event.port(&shape.port) {
                shape.simplify(words, event, candidates);
            }
        }
    }
}
