//! Bit-exact word formats of LHC detector data, for hosts and for bare metal.
//!
//! A word format is declared once with [`word!`]. That gives its accessors and its [`Layout`], from
//! which decoding, field-by-field comparison, documentation and exported headers are all derived.
//!
//! Nothing here allocates, and no input makes anything panic.
#![cfg_attr(not(any(test, feature = "proptest")), no_std)]
#![forbid(unsafe_code)]

pub mod ecal;
pub mod f150;
pub mod pixel;

mod coverage;
mod layout;
mod word;

pub use coverage::Coverage;
pub use layout::{Encoding, Field, Layout, RangeError};
pub use word::Word;

#[cfg(any(test, feature = "proptest"))]
pub mod strategy;

#[doc(hidden)]
pub mod __private {
    pub use bitfield;
    #[cfg(feature = "defmt")]
    pub use defmt;
    pub use pastey;
}
