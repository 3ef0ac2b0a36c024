//! Finds how far each input field can go before the function fails, or takes too long.

use std::ops::{Range, RangeInclusive};

use lockstep_diff::FaultKind;

use super::Limit;
use super::trials::{Bench, Stimulus};
use crate::{Failure, Result};

/// A scalar is limited if it can make a call this much work, and 100 times that of small values.
pub const MOST_WORK: u64 = 4 << 20;
/// It is then given a range with no more work than this, or twice that of small values.
const EASY_WORK: u64 = 1 << 16;

struct Widening<'a> {
    bench: &'a mut Bench,
    /// The widest so far on which the function does not fail.
    stimuli: &'a mut [Stimulus],
    /// The work of a call on them.
    work: u64,
}

/// Widens the ranges of `stimuli`, on which the function does not fail, for as long as that holds.
/// Gives the limits of each argument.
pub fn widen(bench: &mut Bench, stimuli: &mut [Stimulus]) -> Result<Vec<Vec<Limit>>> {
    let (count, work) = (stimuli.len(), bench.run(stimuli)?.work());
    let mut limits = vec![Vec::new(); count];
    // Counts come first, so that the arrays which they govern are then read in full.
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by_key(|&argument| stimuli[argument].words > 1);
    let mut widening = Widening { bench, stimuli, work };
    if widening.try_all(0..count)? {
        return Ok(limits);
    }
    for argument in order {
        if !widening.try_all(argument..argument + 1)? {
            for field in 0..widening.stimuli[argument].fields.len() {
                limits[argument].extend(widening.widen_field(argument, field)?);
            }
        }
    }
    Ok(limits)
}

impl Widening<'_> {
    /// The most work that other values of these arguments may cause. An array's data may cause any.
    fn most_work(&self, arguments: Range<usize>) -> u64 {
        let has_scalar = self.stimuli[arguments].iter().any(|stimulus| stimulus.words == 1);
        if has_scalar { MOST_WORK.max(100 * self.work) } else { u64::MAX }
    }

    /// Takes these stimuli in place of its own, or says why not.
    fn attempt(&mut self, stimuli: &[Stimulus], most_work: u64) -> Result<Option<Failure>> {
        let trial = self.bench.run(stimuli)?;
        let slow = Failure::new(FaultKind::Timeout, "a call is too long to simulate");
        let failure = trial.failure().cloned().or((trial.work() > most_work).then_some(slow));
        if failure.is_none() {
            self.stimuli.clone_from_slice(stimuli);
            self.work = trial.work();
        }
        Ok(failure)
    }

    /// Gives every field of some arguments all its values, unless the function then fails.
    fn try_all(&mut self, arguments: Range<usize>) -> Result<bool> {
        let mut wide = self.stimuli.to_vec();
        for (field, range) in wide[arguments.clone()].iter_mut().flat_map(|it| &mut it.fields) {
            *range = field.min()..=field.max();
        }
        Ok(self.attempt(&wide, self.most_work(arguments))?.is_none())
    }

    fn widen_field(&mut self, argument: usize, index: usize) -> Result<Option<Limit>> {
        let (field, range) = self.stimuli[argument].fields[index].clone();
        let (mut low, mut high) = range.into_inner();
        let (most_work, easy_work) =
            (self.most_work(argument..argument + 1), EASY_WORK.max(2 * self.work));
        let mut attempt = |range: RangeInclusive<i128>| {
            let mut stimuli = self.stimuli.to_vec();
            stimuli[argument].fields[index].1 = range;
            Ok::<_, crate::Error>((self.attempt(&stimuli, most_work)?, self.work))
        };
        let (mut failure, _) = attempt(low..=field.max())?;
        if failure.is_none() {
            high = field.max();
        }
        // Doubling finds a limit that is near in few steps, and never starts a loop that is far too long.
        let (mut refused, mut easy) = (field.max(), high);
        while refused - high > 1 {
            let next = (2 * high + 1).min(high.midpoint(refused));
            match attempt(low..=next)? {
                (None, work) => (high, easy) = (next, if work <= easy_work { next } else { easy }),
                // If the calls did not grow longer step by step, nothing tells where they hang.
                (Some(found), _) if found.kind == FaultKind::Timeout && easy == high => {
                    return Ok(Some(Limit {
                        field: field.name,
                        values: None,
                        failure: found.message,
                    }));
                }
                (Some(found), _) if found.kind == FaultKind::Timeout => {
                    attempt(low..=easy)?;
                    (high, refused) = (easy, easy);
                    failure = Some(Failure::new(found.kind, "calls grow too long to simulate"));
                }
                (found, _) => (refused, failure) = (next, found),
            }
        }
        // A count or an index that has an upper limit is not meant to be negative.
        for lower in [0, if high == field.max() { field.min() } else { 0 }] {
            match if lower < low { attempt(lower..=high)?.0 } else { continue } {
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
}
