//! How a pixel event is made smaller and simpler.

use std::collections::HashMap;
use std::mem::discriminant;

use lockstep_core::pixel::{Decoder, DetId, ErrorType, ErrorWord, Fed, Hit, Layer1Hit, Outcome};
use lockstep_core::{Field, Word};
use lockstep_model::pixel::Event;

/// Losing whole pairs keeps each word in its half of a pair, on which a fault may depend.
pub const LEVELS: &[&str] = &["modules", "pairs of words", "words"];

/// The most words of an event whose fields are worth simplifying one by one.
const SMALL: usize = 64;

/// The number of the part to which each word belongs, at one of the [`LEVELS`].
pub fn part_of_each_word(decoder: &Decoder<'_>, event: Event<'_>, level: usize) -> Vec<usize> {
    let mut modules = HashMap::new();
    let part = |(index, word): (usize, &Hit)| match level {
        0 => {
            let address = word.address(Fed(event.feds()[index / 2]));
            let module = decoder.cabling.get(address.first_roc()).map(|slot| slot.raw_id());
            let next = modules.len();
            *modules.entry((address.fed, module)).or_insert(next)
        }
        1 => index / 2,
        _ => index,
    };
    event.words().iter().enumerate().map(part).collect()
}

/// The words that `keep` accepts, in pairs again, and the FED of each pair.
pub fn kept(event: Event<'_>, keep: impl Fn(usize) -> bool) -> (Vec<Hit>, Vec<u8>) {
    let (mut words, mut feds) = (Vec::new(), Vec::new());
    for index in (0..event.words().len()).filter(|&index| keep(index)) {
        let fed = event.feds()[index / 2];
        if words.len() == 2 * feds.len() || feds.last() != Some(&fed) {
            words.resize(2 * feds.len(), Hit::PADDING);
            feds.push(fed);
        }
        words.push(event.words()[index]);
    }
    words.resize(2 * feds.len(), Hit::PADDING);
    (words, feds)
}

/// Offers the words and FEDs of simpler events: a single pair that losing words alone would not
/// leave, or the same event with one word lowered to padding or in one field.
///
/// A lowered word stays the kind that it was, so that a clean hit never turns into an illegal one.
pub fn simplify(decoder: &Decoder<'_>, event: Event<'_>, mut offer: impl FnMut(&[Hit], &[u8])) {
    if event.words().len() > SMALL {
        return;
    }
    for (index, &word) in event.words().iter().enumerate().filter(|(_, word)| word.0 != 0) {
        let fed = Fed(event.feds()[index / 2]);
        if event.words().len() > 2 {
            for first in leaders(event, index) {
                offer(&[first, word], &[fed.0]);
            }
        }
        let kind = |word| {
            let decoded = decoder.decode(fed, word, true);
            let error =
                if let Outcome::Error(record) = decoded.outcome { record.r#type() } else { 0 };
            (discriminant(&decoded.outcome), error, decoded.hazards)
        };
        let lowered = fields(decoder, fed, word).iter().flat_map(|&field| lower(word, field));
        for simpler in
            [Hit::PADDING].into_iter().chain(lowered.filter(|&low| kind(low) == kind(word)))
        {
            let mut words = event.words().to_vec();
            words[index] = simpler;
            offer(&words, event.feds());
        }
    }
}

/// What may stand before a word in a pair of its FED: padding, the word that was before it, and
/// that word moved to its ROC, in case it came from another FED.
fn leaders(event: Event<'_>, index: usize) -> Vec<Hit> {
    let word = event.words()[index];
    let before = event.words()[..index].last().filter(|&&before| before != Hit::PADDING);
    let before = before.into_iter().flat_map(|&before| {
        let moved = before.wrapping(Hit::LINK, word.link().into());
        [before, moved.wrapping(Hit::ROC, word.roc().into())]
    });
    [Hit::PADDING].into_iter().chain(before).collect()
}

/// The fields below a word's address.
fn fields(decoder: &Decoder<'_>, fed: Fed, word: Hit) -> &'static [Field<'static>] {
    let slot = decoder.cabling.get(word.address(fed));
    if ErrorType::from_code(word.roc()).is_some() {
        &[ErrorWord::PAYLOAD, Hit::DCOL, Hit::PXID, Hit::ADC]
    } else if slot.is_some_and(|slot| DetId(slot.raw_id()).is_layer1()) {
        &[Hit::ADC, Layer1Hit::COL, Layer1Hit::ROW]
    } else {
        &[Hit::ADC, Hit::DCOL, Hit::PXID]
    }
}

/// The word with lower values in a field, the lowest first: 0, 2 (the first `pxid`), and then
/// steps of halving size that close in on its own.
fn lower(word: Hit, field: Field<'_>) -> Vec<Hit> {
    let value = field.bits(&word.0.to_le_bytes());
    let steps = (1..=field.width.min(8)).map(|halvings| value - (value >> halvings));
    let mut values: Vec<_> = [0, 2].into_iter().chain(steps).filter(|&low| low < value).collect();
    values.sort_unstable();
    values.dedup();
    values.into_iter().map(|low| word.wrapping(field, low as i64)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kept_words_pair_up_only_within_a_fed() {
        let words = [1, 2, 3, 4, 5, 6, 7, 8].map(Hit);
        let event = Event::new(&words, &[9, 9, 4, 4]).unwrap();
        let kept = |indices: &[usize]| kept(event, |index| indices.contains(&index));
        assert_eq!(kept(&[1, 2]), ([2, 3].map(Hit).to_vec(), vec![9]));
        assert_eq!(kept(&[3, 4, 5, 7]), ([4, 0, 5, 6, 8, 0].map(Hit).to_vec(), vec![9, 4, 4]));
    }

    #[test]
    fn a_field_is_lowered_in_halving_steps() {
        let values = |adc| lower(Hit(adc), Hit::ADC).iter().map(|word| word.0).collect::<Vec<_>>();
        assert_eq!(values(200), [0, 2, 100, 150, 175, 188, 194, 197, 199]);
        assert_eq!([values(1), values(0)], [vec![0], vec![]]);
    }
}
