//! Events that look for faults: small, and each with its own mix of words.
//!
//! Most events are a series of bursts, each from one FED. Some events keep to one kind of word, so that
//! buffers fill and counters run high; and many words are an earlier one with little changed, which
//! is what upsets caches, forwarding and runs.

use lockstep_core::pixel::{Fed, Hit};
use lockstep_core::{Coverage, Word};

use super::super::Case;
use super::super::case::{self, HitCases};
use super::words::{KINDS, WordKind, WordMaker};
use crate::Rng;

/// The words tried in search of one that reaches a new case.
const TRIES: usize = 16;

/// The pairs in a sweep.
const SWEEP: usize = 1024;

/// Writes an event at the start of `pairs` and of as many `feds`, and gives its length.
pub fn fill(
    maker: &mut WordMaker<'_>,
    reached: Coverage,
    pairs: &mut [[Hit; 2]],
    feds: &mut [u8],
) -> usize {
    let is_sweep = maker.generator.rocs() > 0 && maker.rng.one_in(10);
    let len = pairs.len().min(if is_sweep { SWEEP } else { length(&mut maker.rng) });
    if is_sweep {
        sweep(maker, &mut pairs[..len], feds);
    } else {
        bursts(maker, reached, &mut pairs[..len], feds);
    }
    len
}

/// A number of pairs, up to a few thousand.
fn length(rng: &mut Rng) -> usize {
    let octaves = if rng.one_in(16) { 11 } else { 8 };
    let power = 1 << rng.between(0, octaves);
    let near_power = power + rng.below(3) - 1;
    (if rng.one_in(4) { near_power } else { rng.between(power / 2 + 1, power) }) as usize
}

/// Clean hits spread uniformly over the detector. A fault that needs particular values in several
/// fields gives no other clue, so it takes many words, made cheaply.
fn sweep(maker: &mut WordMaker<'_>, pairs: &mut [[Hit; 2]], feds: &mut [u8]) {
    let (generator, count) = (maker.generator, maker.generator.rocs());
    for (pair, fed) in pairs.iter_mut().zip(feds) {
        let at = maker.rng.below(count);
        let first = generator.roc(at);
        let near = generator.roc((at + maker.rng.below(16)) % count);
        let second = if near.address.fed == first.address.fed { near } else { first };
        *pair = [maker.uniform_hit(first), maker.uniform_hit(second)];
        *fed = first.address.fed.0;
    }
}

fn bursts(maker: &mut WordMaker<'_>, reached: Coverage, pairs: &mut [[Hit; 2]], feds: &mut [u8]) {
    let only = maker.rng.one_in(4).then(|| maker.rng.pick(KINDS));
    let mut mix = Mix { maker, only, recent: [Hit::PADDING; 4] };
    let mut wanted = Wanted::new(mix.maker, reached);
    let burst_odds = mix.maker.rng.pick([1, 1, 2, 8, 64]);
    let mut fed = None;
    for (pair, pair_fed) in pairs.iter_mut().zip(feds) {
        fed.take_if(|_| mix.maker.rng.one_in(burst_odds));
        for place in pair {
            let (mut sender, mut word) = mix.draw(fed);
            if wanted.is_due(&mut mix.maker.rng) {
                let found = (0..TRIES).any(|_| {
                    (sender, word) = mix.draw(fed);
                    wanted.take(mix.maker, sender, word)
                });
                wanted.searches -= usize::from(!found);
            }
            word = mix.maker.allowed(sender, word);
            mix.recent = [word, mix.recent[0], mix.recent[1], mix.recent[2]];
            (*place, *pair_fed, fed) = (word, sender.0, Some(sender));
        }
    }
}

/// One event's way of choosing words.
struct Mix<'a, 'b> {
    maker: &'a mut WordMaker<'b>,
    only: Option<WordKind>,
    /// The latest first.
    recent: [Hit; 4],
}

impl Mix<'_, '_> {
    /// A word from `fed`, or from any FED if a burst begins.
    fn draw(&mut self, fed: Option<Fed>) -> (Fed, Hit) {
        let maker = &mut *self.maker;
        let kind = self.only.unwrap_or_else(|| maker.rng.pick(KINDS));
        let address = match fed {
            Some(fed) => maker.in_fed(fed, kind),
            None => maker.anywhere(kind),
        };
        let any_recent = maker.rng.pick(self.recent);
        let earlier = maker.rng.pick([self.recent[0], any_recent]);
        let word = match maker.rng.below(24) {
            _ if earlier == Hit::PADDING => maker.word(kind, address),
            0 => earlier,
            1 => Hit(earlier.0 ^ 1 << maker.rng.below(u32::BITS)),
            2 => {
                let field = maker.rng.pick([Hit::LINK, Hit::ROC, Hit::DCOL, Hit::PXID, Hit::ADC]);
                let step = maker.rng.pick([-1, 1]);
                earlier.wrapping(field, field.bits(&earlier.0.to_le_bytes()) as i64 + step)
            }
            3 | 4 => maker.word(kind, earlier.address(address.fed)),
            _ => maker.word(kind, address),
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
    fn new(maker: &WordMaker<'_>, known: Coverage) -> Self {
        let possible = |case: Case| {
            case.is_reachable(maker.decoder.options)
                && (maker.generator.hazards || !case.needs_hazard())
        };
        let missing = Case::ALL.iter().any(|&case| possible(case) && !known.has(case));
        Self { known, searches: if missing { 4 } else { 0 } }
    }

    fn is_due(&self, rng: &mut Rng) -> bool {
        self.searches > 0 && rng.one_in(4)
    }

    /// Whether a word reaches a new case, which is then no longer wanted.
    fn take(&mut self, maker: &WordMaker<'_>, fed: Fed, word: Hit) -> bool {
        let (before, mut hits) = (self.known, HitCases::default());
        case::note(word, &maker.decoder.decode(fed, word, true), &mut hits, &mut self.known);
        hits.add_to(&mut self.known);
        self.known != before
    }
}
