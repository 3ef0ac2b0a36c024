//! [`proptest`](mod@proptest) strategies for channels and whole events.
//!
//! ```
//! use lockstep_model::ecal::{Digis, strategy};
//! use proptest::prelude::*;
//!
//! proptest!(|((ids, samples) in strategy::event(0..8))| {
//!     prop_assert!(Digis::new(&ids, &samples).is_ok());
//! });
//! ```

use lockstep_core::ecal::{Crystal, SAMPLES, Sample};
use lockstep_core::strategy::word;
use proptest::collection::{SizeRange, vec};
use proptest::prelude::*;

use super::{Conditions, Generator};
use crate::{Draw, Style};

/// Any crystal.
pub fn crystal() -> impl Strategy<Value = Crystal> {
    let (barrel, all) = (Crystal::IN_BARREL, Crystal::COUNT);
    let ends = proptest::sample::select(vec![0, barrel - 1, barrel, all - 1]);
    prop_oneof![3 => 0..barrel, 3 => barrel..all, 1 => ends]
        .prop_filter_map("a crystal", Crystal::from_index)
}

/// A channel's samples: arbitrary words, or a simulated pulse of any class.
pub fn samples() -> impl Strategy<Value = [Sample; SAMPLES]> {
    let simulated = any::<u64>().no_shrink().prop_filter_map("a channel", |seed| {
        let mut event =
            Generator::new(Conditions::DEFAULT, 1, None).event(Draw::new(seed, 0, Style::Plain));
        event.next().map(|(_, samples)| samples)
    });
    prop_oneof![proptest::array::uniform(word::<Sample>()), simulated]
}

/// The ids and samples of an event with this many channels, as [`Digis::new`](super::Digis::new) takes them.
pub fn event(channels: impl Into<SizeRange>) -> impl Strategy<Value = (Vec<u32>, Vec<u16>)> {
    vec((crystal(), samples()), channels).prop_map(|channels| {
        let ids = channels.iter().map(|(crystal, _)| crystal.emit().0).collect();
        (ids, channels.iter().flat_map(|(_, samples)| samples.map(|sample| sample.0)).collect())
    })
}
