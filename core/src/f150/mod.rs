//! ATLAS Event Filter tracking, F150: words, streams and containers.
//!
//! A stream carries events of 64-bit words. Each is a header, a body of [`Record`]s in the order that
//! the stream's [`Grammar`] allows, and a footer. Payload can look like any flag, so an event's end
//! is found only by reading forward: word by word with a [`Parser`], or at once with [`Event::parse`].
//!
//! ```
//! use lockstep_core::f150::{DEFAULT_HEADER, Event, Grammar, Writer};
//! use lockstep_core::f150::words::{ModuleHeader, PixelRdo};
//!
//! let mut buffer = [0; 16];
//! let mut writer = Writer::new(&mut buffer, DEFAULT_HEADER)?;
//! writer.begin_module(ModuleHeader(0x5510_0000_3800_3800));
//! writer.pixel(PixelRdo(0x0896_bb00_000f_0f0f));
//! assert_eq!(writer.finish(0).words, 8);
//!
//! let event = Event::parse(Grammar::PixelRdo, &buffer)?;
//! let module = event.groups().next().unwrap();
//! assert_eq!(module.module().modhash(), 56);
//! assert_eq!(PixelRdo(module.payload[0]).last(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod container;
pub mod words;

mod bitmap;
mod event;
mod grammar;
mod record;
mod rows;
mod word_count;
mod writer;

pub use bitmap::{Strip, encode_strips};
pub use event::{Event, Group, Oddity};
pub use grammar::{FramingError, Grammar, Parser, Place};
pub use record::{Hit, Record, halves};
pub use rows::RowEvent;
pub use word_count::WordCount;
pub use words::LAYOUTS;
pub use writer::{TooShort, Writer, Written};

/// The header that ATLAS's encoder gives every event: trigger 1 of run 242000.
pub const DEFAULT_HEADER: [u64; 3] = [0xab00_0000_0001_0000, 0x0003_b150_0000_0000, 0];

/// What ATLAS's encoder puts in every footer in place of a checksum.
pub const FOOTER_CRC: u32 = 0x02ad_bac5;

/// The length of an event with no body.
pub const EMPTY_EVENT_WORDS: usize = 6;

/// The bits of a footer's `error_flags`. They are Lockstep's own: ATLAS publishes none.
pub mod error_flags {
    /// The output did not fit its capacity, so its body was left out.
    pub const OVERFLOW: u64 = 1;
    /// Something outside the geometry or the slice list was dropped.
    pub const DROPPED: u64 = 1 << 1;
    /// An input broke its grammar.
    pub const FRAMING: u64 = 1 << 2;
}
