//! How a user's ECAL event is changed.

use lockstep_core::Word;
use lockstep_core::ecal::{Crystal, Sample};
use lockstep_diff::{Event, Stream};
use lockstep_model::Rng;

use crate::pipelines::edits::{change_words, copy_records, nudged};

pub fn mutate(event: Event<'_>, inputs: &mut [Stream], rng: &mut Rng) {
    let channels = event.words::<u32>("ids").len();
    let starts = copy_records(event, [channels, usize::MAX], inputs, rng);
    for (stream, start) in inputs.iter_mut().zip(starts) {
        match stream.name.as_str() {
            "samples" => change_words(stream, start, rng, |sample, rng| {
                nudged(sample, Sample::LAYOUT.fields, rng)
            }),
            "ids" if rng.one_in(4) => change_words(stream, start, rng, |id, rng| {
                let other = Crystal::from_index(rng.below(Crystal::COUNT));
                other.map_or(id, |crystal| crystal.emit().0.into())
            }),
            _ => {}
        }
    }
}
