//! [`proptest`](mod@proptest) strategies for whole events.
//!
//! ```
//! use lockstep_core::f150::{Event, Grammar};
//! use lockstep_model::f150::strategy;
//! use proptest::prelude::*;
//!
//! proptest!(|(words in strategy::event(Grammar::Tracks))| {
//!     prop_assert_eq!(Event::parse(Grammar::Tracks, &words)?.words(), &words);
//! });
//! ```

use lockstep_core::f150::words::{ModuleHeader, SliceHeader};
use lockstep_core::f150::{Grammar, Hit, Record, Writer, words::PixelRdo};
use lockstep_core::{Coverage, Layout, strategy};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{Generator, Population, Slice, barrel};
use crate::{Draw, Style};

/// The pixel and strip RDOs of a fuzzed event in the built-in barrel. Its framing may be broken.
pub fn rdos() -> impl Strategy<Value = [Vec<u64>; 2]> {
    let (pixels, strips): (Vec<_>, Vec<_>) =
        (barrel::pixels().collect(), barrel::strips().collect());
    any::<u64>().no_shrink().prop_map(move |seed| {
        let generator = Generator::new(&pixels, &strips, &[Slice::DEFAULT], Population::SMALL);
        generated(&generator, Draw::new(seed, 0, Style::Fuzz { reached: Coverage::NONE }))
    })
}

pub(super) fn generated(generator: &Generator, draw: Draw) -> [Vec<u64>; 2] {
    let [mut scratch, mut pixels, mut strips] =
        [(); 3].map(|()| vec![0; generator.room(draw.style)]);
    let lengths = generator.generate(draw, &mut scratch, [&mut pixels, &mut strips]);
    let [pixel_words, strip_words] = lengths.expect("the buffers have the room asked for");
    [pixels[..pixel_words].to_vec(), strips[..strip_words].to_vec()]
}

/// An event that follows a grammar, with any values in its fields. It shrinks record by record.
pub fn event(grammar: Grammar) -> impl Strategy<Value = Vec<u64>> {
    let opener =
        if grammar == Grammar::Tracks { Record::TrackHeader } else { Record::ModuleHeader };
    let group = (record(opener), vec(record(grammar.item()), 1..6));
    let section = (record(Record::SliceHeader), vec(group, 0..5));
    (record(Record::EventHeader), vec(section, 0..3), any::<u64>()).prop_map(
        move |(header, sections, flags)| {
            let mut words = vec![0; 512];
            let mut writer =
                Writer::new(&mut words, fixed(&header)).expect("room for an empty event");
            for (slice, groups) in sections {
                if grammar == Grammar::Slices {
                    writer.begin_slice(SliceHeader(slice[0]));
                }
                for (opener, items) in groups {
                    match grammar {
                        Grammar::Tracks => writer.begin_track(fixed(&opener)),
                        Grammar::PixelEdm | Grammar::StripEdm => {}
                        _ => writer.begin_module(ModuleHeader(opener[0])),
                    }
                    items.iter().for_each(|words| write(grammar.item(), words, &mut writer));
                }
            }
            let length = writer.finish(flags).words;
            words[..length].to_vec()
        },
    )
}

fn write(item: Record, words: &[u64], writer: &mut Writer) {
    match item {
        Record::PixelRdo => writer.pixel(PixelRdo(words[0])),
        Record::Hit => writer.hit(Hit::from(fixed::<2>(words))),
        Record::PixelEdm => writer.pixel_edm(fixed(words)),
        Record::StripEdm => writer.strip_edm(fixed(words)),
        _ => writer.half(words[0] as u32),
    }
}

fn fixed<const N: usize>(words: &[u64]) -> [u64; N] {
    core::array::from_fn(|index| words[index])
}

fn record(record: Record) -> impl Strategy<Value = Vec<u64>> {
    let word = move |layout: &'static Layout| {
        let fields = layout.fields.iter().filter(|field| field.name != "flag");
        let bits = fields.map(|&field| {
            strategy::field(field).prop_map(move |raw| (raw as u64 & field.mask()) << field.lsb)
        });
        let flag = if layout.field("flag").is_some() { record.blank() } else { 0 };
        bits.collect::<Vec<_>>()
            .prop_map(move |bits| bits.iter().fold(flag, |word, bits| word | bits))
    };
    record.layouts().iter().map(word).collect::<Vec<_>>()
}

#[cfg(test)]
mod tests {
    use lockstep_core::f150::{Event, container};

    use super::super::testing::{Chain, config};
    use super::super::*;
    use super::*;

    fn sound(grammar: Grammar, words: &[u64]) -> bool {
        Event::parse(grammar, words)
            .is_ok_and(|event| event.words() == words && event.oddities().count() == 0)
    }

    proptest! {
        #![proptest_config(config(64))]

        #[test]
        fn every_output_is_sound_whatever_the_raw_hits([pixels, strips] in rdos()) {
            let chain = Chain::default();
            let (pixels, strips) = (chain.pixels(&pixels), chain.strips(&strips));
            prop_assert!(sound(Grammar::Hits, &pixels.hits) && sound(Grammar::PixelEdm, &pixels.edm));
            prop_assert!(sound(Grammar::Slices, &pixels.slices) && sound(Grammar::Tracks, &pixels.tracks));
            prop_assert!(sound(Grammar::StripClusters, &strips.clusters) && sound(Grammar::StripEdm, &strips.edm));
        }

        #[test]
        fn later_stages_take_any_values_in_their_fields(
            clusters in event(Grammar::StripClusters),
            records in event(Grammar::StripEdm),
            hits in event(Grammar::Hits),
        ) {
            let (chain, [mut first, mut second]) = (Chain::default(), [[0; 512]; 2]);
            let lengths = strip_l2g(&chain.strips, [&clusters, &records], [&mut first, &mut second])?.words;
            prop_assert!(sound(Grammar::Hits, &first[..lengths[0]]) && sound(Grammar::StripEdm, &second[..lengths[1]]));
            let [length] = slicing(&chain.slices, &chain.cuts, &hits, &mut first)?.words;
            prop_assert!(sound(Grammar::Slices, &first[..length]));
            let [cells] = edm_prep(&container::STRIP, 50, &records, &mut [0; 1000])?.words;
            prop_assert_eq!(cells, container::STRIP.cells(records.len() / 9));
        }
    }
}
