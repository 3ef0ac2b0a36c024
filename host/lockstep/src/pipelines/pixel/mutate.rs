//! How a user's pixel event is changed.

use lockstep_core::Word;
use lockstep_core::pixel::{Fed, Hit, Layer1Hit, PackedDigi};
use lockstep_diff::{Event, Stream};
use lockstep_model::Rng;
use zerocopy::FromBytes;

use super::config::Config;
use super::settings::MAX_WORDS;
use crate::pipelines::edits::{change_words, copy_records, nudged};

pub fn mutate(config: &Config, event: Event<'_>, inputs: &mut [Stream], rng: &mut Rng) {
    // The stage `stream` alone is given rows, and no pairs of words.
    let count = event.port("feds").or(event.port("digi")).map_or(0, |words| words.len());
    let starts = copy_records(event, [count, MAX_WORDS / 2], inputs, rng);
    for (stream, &start) in inputs.iter_mut().zip(&starts) {
        let fields = match stream.name.as_str() {
            "words" => rng.pick([Hit::LAYOUT, Hit::LAYOUT, Layer1Hit::LAYOUT]).fields,
            "digi" => PackedDigi::LAYOUT.fields,
            _ => continue,
        };
        change_words(stream, start, rng, |word, rng| nudged(word, fields, rng));
    }
    if let ([words, feds], false) = (inputs, config.hazards)
        && words.name == "words"
    {
        let words = <[Hit]>::mut_from_bytes(words.words.bytes_mut()).expect("a word is a hit");
        let (pairs, decoder) = (words[starts[0]..].chunks_mut(2), config.decoder());
        for (pair, &fed) in pairs.zip(&feds.words.view().bytes()[starts[1]..]) {
            let has_hazard = |word: Hit| !decoder.decode(Fed(fed), word, true).hazards.is_empty();
            pair.iter_mut().filter(|word| has_hazard(**word)).for_each(|word| *word = Hit::PADDING);
        }
    }
}
