//! Finds how far each input field can go before the function fails.

use lockstep_diff::FaultKind;

use super::Limit;
use super::trials::{Bench, Stimulus};
use crate::{Failure, Result};

/// A range that no more than this leaves a loop too long to wait for is left to the user.
const SLOW_VALUES: i128 = 1 << 10;

/// Widens the ranges of `stimuli`, on which the function does not fail, for as long as that holds.
/// Gives the limits of each argument.
pub fn widen(bench: &mut Bench, stimuli: &mut [Stimulus]) -> Result<Vec<Vec<Limit>>> {
    let mut limits = vec![Vec::new(); stimuli.len()];
    if try_all(bench, stimuli, 0..stimuli.len())? {
        return Ok(limits);
    }
    // Counts come first, so that the arrays which they govern are then read in full.
    let mut order: Vec<_> = (0..stimuli.len()).collect();
    order.sort_by_key(|&argument| stimuli[argument].words > 1);
    for argument in order {
        if !try_all(bench, stimuli, argument..argument + 1)? {
            for field in 0..stimuli[argument].fields.len() {
                limits[argument].extend(widen_field(bench, stimuli, argument, field)?);
            }
        }
    }
    Ok(limits)
}

/// Gives every field of some arguments all its values, unless the function then fails.
fn try_all(
    bench: &mut Bench,
    stimuli: &mut [Stimulus],
    arguments: std::ops::Range<usize>,
) -> Result<bool> {
    let mut wide = stimuli.to_vec();
    for (field, range) in wide[arguments].iter_mut().flat_map(|stimulus| &mut stimulus.fields) {
        *range = field.min()..=field.max();
    }
    let passes = bench.run(&wide)?.failure().is_none();
    if passes {
        stimuli.clone_from_slice(&wide);
    }
    Ok(passes)
}

fn widen_field(
    bench: &mut Bench,
    stimuli: &mut [Stimulus],
    argument: usize,
    index: usize,
) -> Result<Option<Limit>> {
    let (field, range) = stimuli[argument].fields[index].clone();
    let (mut low, mut high) = range.into_inner();
    let mut attempt = |low, high| {
        let before = std::mem::replace(&mut stimuli[argument].fields[index].1, low..=high);
        let failure = bench.run(stimuli)?.failure().cloned();
        if failure.is_some() {
            stimuli[argument].fields[index].1 = before;
        }
        Ok::<_, crate::Error>(failure)
    };
    let mut failure: Option<Failure> = attempt(low, field.max())?;
    if failure.is_none() {
        high = field.max();
    }
    // Doubling finds a limit that is near in few steps, and never starts a loop that is far too long.
    let mut refused = field.max();
    while refused - high > 1 {
        let next = (2 * high + 1).min(high.midpoint(refused));
        match attempt(low, next)? {
            None => high = next,
            Some(found) if found.kind == FaultKind::Timeout => {
                attempt(low, high.min(SLOW_VALUES))?;
                return Ok(Some(Limit { field: field.name, values: None, failure: found.message }));
            }
            Some(found) => (refused, failure) = (next, Some(found)),
        }
    }
    // A count or an index that has an upper limit is not meant to be negative.
    for lower in [0, if high == field.max() { field.min() } else { 0 }] {
        match if lower < low { attempt(lower, high)? } else { continue } {
            None => low = lower,
            Some(found) => failure = failure.or(Some(found)),
        }
    }
    Ok(failure.map(|failure| Limit {
        field: field.name,
        values: Some(low..=high),
        failure: failure.message,
    }))
}
