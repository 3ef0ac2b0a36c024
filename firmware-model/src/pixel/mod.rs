//! CMS Phase-1 pixel raw-to-digi, for whole events.
//!
//! [`decode_plain`] sends every word through the reference [`Decoder`](lockstep_core::pixel::Decoder).
//! [`FastDecoder`] gives the same results, and takes clean hits many at a time.
//!
//! ```
//! use lockstep_core::pixel::{Cabling, Decoder, Hit, Options, SLOTS, Slot};
//! use lockstep_model::pixel::{Case, Event, FastDecoder, Generator, Outputs, built_in_map};
//! use lockstep_model::{Draw, Level, Style};
//!
//! let mut slots = Box::new([Slot(0); SLOTS]);
//! built_in_map(&mut slots);
//! let decoder = Decoder::new(Cabling::new(&slots), Options::default());
//!
//! let (mut words, mut feds) = ([[Hit::PADDING; 2]; 50], [0; 50]);
//! let draw = Draw::new(1, 0, Style::Plain);
//! Generator::new(decoder.cabling, true).generate(&decoder, draw, &mut words, &mut feds);
//!
//! let outputs = Outputs {
//!     x: &mut [0; 100],
//!     y: &mut [0; 100],
//!     adc: &mut [0; 100],
//!     module: &mut [0; 100],
//!     digi: &mut [0; 100],
//!     raw_id: &mut [0; 100],
//!     errors: &mut [[0; 3]; 100],
//! };
//! let event = Event::new(words.as_flattened(), &feds)?;
//! let mut scratch = Box::new([0; FastDecoder::SCRATCH]);
//! let summary = FastDecoder::new(Level::baseline(), decoder, &mut scratch).decode(event, outputs)?;
//! assert!(summary.coverage.has(Case::Layer4));
//! # Ok::<(), lockstep_model::pixel::LengthError>(())
//! ```

mod case;
mod event;
mod fast;
mod generate;
mod map;
mod plain;
mod rows;
#[cfg(any(test, feature = "proptest"))]
pub mod strategy;

pub use case::Case;
pub use event::{Event, LengthError, Outputs, Summary};
pub use fast::FastDecoder;
pub use generate::Generator;
pub use map::{built_in_map, random_map};
pub use plain::decode_plain;
pub use rows::{modules_hit, stream_digis};

/// The decoder again in OpenCL C, with kernels for a batch and for one event.
pub const OPENCL: &str = include_str!("../../opencl/pixel.cl");

#[cfg(test)]
mod tests;
