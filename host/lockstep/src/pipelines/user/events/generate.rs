//! Generates the words of an input: uniform for `run`, and devious for `fuzz`.

use std::ops::RangeInclusive;

use lockstep_diff::Words;
use lockstep_model::{Rng, Style};

use super::shape::{Shape, each_mut};
use super::values::Values;

/// Lengths up to this are cheap. The longer one is than this, the less often it is tried.
const CHEAP_WORDS: usize = 256;

/// How a field's values follow each other in an event.
#[derive(Clone, Copy)]
enum Pattern {
    /// Notable values, this many times in eight.
    Mixed(u32),
    /// Values of at most so many bits.
    Small(u32),
    /// One value for so many words, as from one source, and then another.
    Runs(usize),
    /// Each value is the last one plus this step, and wraps round.
    Ramp(i128),
}

/// A length in `words`. Counters, FIFOs and bursts break at powers of two.
pub fn length(rng: &mut Rng, style: Style, words: &RangeInclusive<usize>) -> usize {
    let (low, high) = (*words.start() as u32, *words.end() as u32);
    if style == Style::Plain {
        return rng.between(low, high) as usize;
    }
    let short = rng.between(low, high.min(low + 16)) as usize;
    let aimed = match rng.below(8) {
        0 | 1 => rng.near_limits(low, high) as usize,
        2 | 3 => beside_power_of_two(rng, high as usize),
        _ => short,
    };
    let excess = aimed.saturating_sub(low as usize) / CHEAP_WORDS;
    let odds = (excess * excess.isqrt()).isqrt().max(1);
    if words.contains(&aimed) && rng.one_in(odds as u32) { aimed } else { short }
}

/// A power of two of at most `most`, or a neighbour of one.
pub fn beside_power_of_two(rng: &mut Rng, most: usize) -> usize {
    let power = 1usize << rng.below((most + 1).ilog2() + 1);
    power.saturating_add_signed(rng.pick([-1, 0, 0, 1, 1, 2]))
}

/// `count` words, which are still to be made to conform.
pub fn fill(shape: &Shape, rng: &mut Rng, style: Style, count: usize) -> Words {
    let mut words = Words::new(shape.width);
    words.grow::<u8>(count).fill(0);
    // Some events lean on limits in nearly every field, so that rare combinations come up.
    let odds = if style == Style::Plain { 0 } else { rng.pick([0, 4, 4, 6, 8]) };
    // In others all fields change together, so that a filter passes or drops whole runs.
    let shared =
        (odds > 0 && rng.one_in(if count > CHEAP_WORDS { 2 } else { 8 })).then(|| runs(rng, count));
    for values in &shape.fields {
        let pattern = match if style == Style::Plain { u32::MAX } else { rng.below(16) } {
            0 | 1 => Pattern::Small(rng.between(1, values.field.width)),
            2 => runs(rng, count),
            3 => Pattern::Ramp(step(rng, values)),
            _ => shared.unwrap_or(Pattern::Mixed(odds)),
        };
        let mut previous = values.nearest(0);
        for (index, word) in each_mut(&mut words).enumerate() {
            previous = next(rng, values, pattern, index, previous);
            values.field.set_bits(word, previous as u64);
        }
    }
    if shape.empty.is_some() {
        let filled = length(rng, style, &(0..=count));
        each_mut(&mut words)
            .filter(|_| rng.below(count as u32) as usize >= filled)
            .for_each(|word| word.fill(0));
    }
    words
}

/// The step of a counter, an address or a slope.
fn step(rng: &mut Rng, values: &Values) -> i128 {
    let bits = rng.below(values.field.width);
    let any = values.small(rng, bits) - values.nearest(0);
    rng.pick([1, 1, 1 << bits, any]) * rng.pick([1, 1, -1])
}

fn runs(rng: &mut Rng, count: usize) -> Pattern {
    Pattern::Runs(if rng.one_in(2) { count } else { beside_power_of_two(rng, count) }.max(1))
}

fn next(rng: &mut Rng, values: &Values, pattern: Pattern, index: usize, previous: i128) -> i128 {
    let odds = match pattern {
        Pattern::Mixed(odds) => odds,
        Pattern::Small(bits) => return values.small(rng, bits),
        Pattern::Runs(run) if !index.is_multiple_of(run) => return previous,
        Pattern::Ramp(step) if index > 0 && values.contains(values.wrapped(previous + step)) => {
            return values.wrapped(previous + step);
        }
        Pattern::Runs(_) | Pattern::Ramp(_) => 4,
    };
    if rng.below(8) < odds { values.notable(rng, previous) } else { values.ordinary(rng) }
}
