//! [`proptest`](mod@proptest) strategies for every word type.
//!
//! ```
//! use lockstep_core::{strategy, word};
//! use proptest::prelude::*;
//!
//! word! {
//!     /// Two small numbers.
//!     pub struct Pair(u8) = "pair", 7 {
//!         /// The first.
//!         high: u8 = 6, 4;
//!         /// The second.
//!         low: i8 = 3, 0;
//!     }
//! }
//!
//! proptest!(|(pair in strategy::word::<Pair>())| {
//!     prop_assert!(pair.0 < 0x80 && (-8..8).contains(&pair.low()));
//! });
//! ```

use core::fmt::Debug;

use proptest::prelude::*;

use crate::{Field, Word};

/// Any raw value of a field. Half of them lie at its limits or beside zero.
pub fn field(field: Field<'_>) -> impl Strategy<Value = i128> + use<> {
    let (min, max) = (field.min(), field.max());
    let edges = [0, 1, -1, min, min + 1, max - 1, max].map(|edge| edge.clamp(min, max));
    prop_oneof![min..=max, proptest::sample::select(edges.to_vec())]
}

/// Any word of a type, legal or not, with each field drawn by [`field`].
pub fn word<W: Word + Debug>() -> impl Strategy<Value = W> {
    let values: Vec<_> = W::LAYOUT.fields.iter().copied().map(field).collect();
    values.prop_map(|values| {
        let fields = W::LAYOUT.fields.iter().zip(values);
        fields.fold(W::from_bits(0), |word, (&field, value)| word.wrapping(field, value as i64))
    })
}
