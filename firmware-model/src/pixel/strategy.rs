//! [`proptest`](mod@proptest) strategies for whole pixel events.
//!
//! ```
//! use lockstep_core::pixel::{Decoder, Outcome};
//! use lockstep_model::pixel::strategy;
//! use proptest::prelude::*;
//!
//! let cabling = strategy::built_in_cabling();
//! proptest!(|(options in strategy::options(), event in strategy::event(cabling, 8))| {
//!     let event = event.view();
//!     for (index, word) in event.words().iter().enumerate() {
//!         let decoded = event.decode_word(&Decoder::new(cabling, options), index);
//!         if let Outcome::Digi { adc, .. } = decoded.outcome {
//!             prop_assert_eq!(adc, word.adc());
//!         }
//!     }
//! });
//! ```

use std::sync::LazyLock;

use lockstep_core::pixel::{Cabling, Decoder, Hit, Options, SLOTS, Slot};
use lockstep_core::{Coverage, strategy};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{Event, Generator, built_in_map};
use crate::{Draw, Style};

/// An event that owns its words.
#[derive(Clone, Debug)]
pub struct OwnedEvent {
    words: Vec<Hit>,
    feds: Vec<u8>,
}

impl OwnedEvent {
    /// The event, for decoding.
    pub fn view(&self) -> Event<'_> {
        Event::new(&self.words, &self.feds).expect("it was built from pairs")
    }

    fn of_pairs(pairs: Vec<([Hit; 2], u8)>) -> Self {
        let (words, feds): (Vec<_>, _) = pairs.into_iter().unzip();
        Self { words: words.into_flattened(), feds }
    }
}

/// The map of [`built_in_map`], made once.
pub fn built_in_cabling() -> Cabling<'static> {
    static MAP: LazyLock<Box<[Slot; SLOTS]>> = LazyLock::new(|| {
        let mut slots = vec![Slot(0); SLOTS].try_into().expect("the length is right");
        built_in_map(Box::as_mut(&mut slots));
        slots
    });
    Cabling::new(&MAP)
}

/// Any dialect in any setting.
pub fn options() -> impl Strategy<Value = Options> {
    proptest::sample::select(Options::all().collect::<Vec<_>>())
}

/// Events of up to `max_pairs` pairs of words for this map: clean hits, limits and every fault.
/// They shrink by losing pairs.
pub fn event(cabling: Cabling<'_>, max_pairs: usize) -> impl Strategy<Value = OwnedEvent> {
    let generator = Box::new(Generator::new(cabling, true));
    let decoder = Decoder::new(cabling, Options::default());
    (any::<u64>().no_shrink(), vec(proptest::bool::weighted(0.9), max_pairs)).prop_map(
        move |(seed, kept)| {
            let (mut pairs, mut feds) = (vec![[Hit::PADDING; 2]; max_pairs], vec![0; max_pairs]);
            let draw = Draw::new(seed, 0, Style::Fuzz { reached: Coverage::NONE });
            let len = generator.generate(&decoder, draw, &mut pairs, &mut feds);
            let pairs = pairs.into_iter().zip(feds).take(len).zip(kept);
            OwnedEvent::of_pairs(pairs.filter_map(|(pair, kept)| kept.then_some(pair)).collect())
        },
    )
}

/// Events of up to `max_pairs` pairs of any words, from any FEDs, with no regard to a map.
pub fn arbitrary_event(max_pairs: usize) -> impl Strategy<Value = OwnedEvent> {
    let pair = [strategy::word::<Hit>(), strategy::word::<Hit>()];
    vec((pair, prop_oneof![any::<u8>(), 0..2u8, 148..151u8]), 0..=max_pairs)
        .prop_map(OwnedEvent::of_pairs)
}
