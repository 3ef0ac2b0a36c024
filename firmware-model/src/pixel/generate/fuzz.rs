//! Events that look for faults: small, and each with its own mix of words.
//!
//! Most events are a series of bursts, each from one FED. Some events keep to one kind of word, so that
//! buffers fill and counters run high; and many words are an earlier one with little changed, which
//! is what upsets caches, forwarding and runs.

use lockstep_core::pixel::{Fed, Hit};
use lockstep_core::{Coverage, Word};

use super::super::Case;
use super::super::case::{self, HitCases};
use super::words::{Kind, Source};
use crate::Rng;

/// The usual mix of words.
const KINDS: [Kind; 20] = {
    use Kind::{Error, Limits, Noise, OffRoc, Padding, Stray, Uniform};
    [
        Uniform, Uniform, Uniform, Uniform, Uniform, Uniform, Limits, Limits, Limits, Limits,
        Limits, OffRoc, OffRoc, Error, Error, Error, Stray, Stray, Noise, Padding,
    ]
};
/// The words tried in search of one that reaches a new case.
const TRIES: usize = 16;

/// The pairs in a sweep.
const SWEEP: usize = 1024;

/// Writes an event at the start of `pairs` and of as many `feds`, and gives its length.
pub fn fill(
    source: &mut Source<'_>,
    reached: Coverage,
    pairs: &mut [[Hit; 2]],
    feds: &mut [u8],
) -> usize {
    let is_sweep = source.index.count > 0 && source.rng.one_in(10);
    let len = pairs.len().min(if is_sweep { SWEEP } else { length(&mut source.rng) });
    if is_sweep {
        sweep(source, &mut pairs[..len], feds);
    } else {
        bursts(source, reached, &mut pairs[..len], feds);
    }
    len
}

/// A number of pairs. Powers of two and their neighbours are favoured.
fn length(rng: &mut Rng) -> usize {
    let octaves = match rng.below(256) {
        0 => 16,
        1..=15 => 11,
        _ => 8,
    };
    let power = 1 << rng.between(0, octaves);
    let near_power = power + rng.below(3) - 1;
    (if rng.one_in(4) { near_power } else { rng.between(power / 2 + 1, power) }) as usize
}

/// Clean hits spread uniformly over the detector. A fault that needs particular values in several
/// fields gives no other clue, so it takes many words, made cheaply.
fn sweep(source: &mut Source<'_>, pairs: &mut [[Hit; 2]], feds: &mut [u8]) {
    let (connected, count) = (&source.index.connected, source.index.count as u32);
    for (pair, fed) in pairs.iter_mut().zip(feds) {
        let at = source.rng.below(count);
        let first = connected[at as usize];
        let near = connected[((at + source.rng.below(16)) % count) as usize];
        let second = if near.address.fed == first.address.fed { near } else { first };
        *pair = [source.uniform_hit(first), source.uniform_hit(second)];
        *fed = first.address.fed.0;
    }
}

fn bursts(source: &mut Source<'_>, reached: Coverage, pairs: &mut [[Hit; 2]], feds: &mut [u8]) {
    let only = source.rng.one_in(4).then(|| source.rng.pick(KINDS));
    let mut mix = Mix { source, only, recent: [Hit::PADDING; 4] };
    let mut wanted = Wanted::new(mix.source, reached);
    let burst_odds = mix.source.rng.pick([1, 1, 2, 8, 64]);
    let mut fed = None;
    for (pair, pair_fed) in pairs.iter_mut().zip(feds) {
        fed.take_if(|_| mix.source.rng.one_in(burst_odds));
        for place in pair {
            let (mut sender, mut word) = mix.draw(fed);
            if wanted.is_due(&mut mix.source.rng) {
                let found = (0..TRIES).any(|_| {
                    (sender, word) = mix.draw(fed);
                    wanted.take(mix.source, sender, word)
                });
                wanted.searches -= usize::from(!found);
            }
            if !mix.source.index.hazards && !mix.source.hazards(sender, word).is_empty() {
                word = Hit::PADDING;
            }
            mix.recent = [word, mix.recent[0], mix.recent[1], mix.recent[2]];
            (*place, *pair_fed, fed) = (word, sender.0, Some(sender));
        }
    }
}

/// One event's way of choosing words.
struct Mix<'a, 'b> {
    source: &'a mut Source<'b>,
    only: Option<Kind>,
    /// The latest first.
    recent: [Hit; 4],
}

impl Mix<'_, '_> {
    /// A word from `fed`, or from any FED if a burst begins.
    fn draw(&mut self, fed: Option<Fed>) -> (Fed, Hit) {
        let source = &mut *self.source;
        let kind = self.only.unwrap_or_else(|| source.rng.pick(KINDS));
        let address = match fed {
            Some(fed) => source.in_fed(fed, kind),
            None => source.anywhere(kind),
        };
        let any_recent = source.rng.pick(self.recent);
        let earlier = source.rng.pick([self.recent[0], any_recent]);
        let word = match source.rng.below(24) {
            _ if earlier == Hit::PADDING => source.word(kind, address),
            0 => earlier,
            1 => Hit(earlier.0 ^ 1 << source.rng.below(u32::BITS)),
            2 => {
                let field = source.rng.pick([Hit::LINK, Hit::ROC, Hit::DCOL, Hit::PXID, Hit::ADC]);
                let step = source.rng.pick([-1, 1]);
                earlier.wrapping(field, field.bits(&earlier.0.to_le_bytes()) as i64 + step)
            }
            3 | 4 => source.word(kind, earlier.address(address.fed)),
            _ => source.word(kind, address),
        };
        (address.fed, word)
    }
}

/// The search for cases that no event has reached.
struct Wanted {
    known: Coverage,
    /// How many more searches may fail. A map can lack what a case needs.
    searches: usize,
}

impl Wanted {
    fn new(source: &Source<'_>, known: Coverage) -> Self {
        let possible = |case: Case| {
            case.is_reachable(source.decoder.options)
                && (source.index.hazards || !case.needs_hazard())
        };
        let missing = Case::ALL.iter().any(|&case| possible(case) && !known.has(case));
        Self { known, searches: if missing { 4 } else { 0 } }
    }

    fn is_due(&self, rng: &mut Rng) -> bool {
        self.searches > 0 && rng.one_in(4)
    }

    /// Whether a word reaches a new case, which is then no longer wanted.
    fn take(&mut self, source: &Source<'_>, fed: Fed, word: Hit) -> bool {
        let (before, mut hits) = (self.known, HitCases::default());
        case::note(word, &source.decoder.decode(fed, word, true), &mut hits, &mut self.known);
        hits.add_to(&mut self.known);
        self.known != before
    }
}
