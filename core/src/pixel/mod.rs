//! CMS Phase-1 pixel raw-to-digi: words, the cabling map, fragments, a decoder and an encoder.
//!
//! A FED (readout board) has 48 links, and a link carries up to 8 ROCs (readout chips). The cabling
//! map says which of a module's 16 ROCs each one is. The formats are those of CMSSW and of its
//! extracts, pixel-standalone and pixeltrack-standalone.
//!
//! ```
//! use lockstep_core::pixel::{Cabling, Decoder, Fed, Hit, Options, SLOTS, Slot};
//!
//! // Link 1, ROC 1 of the first FED is ROC 0 of module 7, in the endcap.
//! let mut slots = [Slot::UNCONNECTED; SLOTS];
//! slots[1] = Slot(0x4011_0007_1484_1404);
//!
//! let decoder = Decoder::new(Cabling::new(&slots), Options::default());
//! let row = decoder.row(&decoder.decode(Fed(0), Hit(0x0420_a02a), true));
//! assert_eq!((row.module, row.x, row.y, row.adc), (7, 0, 415, 42));
//! ```

mod address;
mod cabling;
mod decode;
mod det_id;
mod digi;
mod encode;
mod error;
mod fragment;
mod frame;
mod map_block;
mod options;
mod outcome;
mod raw;

pub use address::{Address, Fed, SLOTS};
pub use cabling::{Cabling, Chip, Slot};
pub use decode::{Decoder, starts_run};
pub use det_id::{BarrelId, DetId, EndcapId};
pub use digi::{ModuleDigi, PackedDigi, Row};
pub use encode::{Digi, EncodeError, Encoder};
pub use error::{ErrorRecord, ErrorType};
pub use fragment::{Fragment, FragmentError, Header, Malformed, Trailer};
pub use frame::{Orientation, Pixel, Position};
pub use map_block::{MapBlock, MapError};
pub use options::{Dialect, Options};
pub use outcome::{Decoded, Dropped, Hazard, Hazards, Outcome};
pub use raw::{ErrorWord, Hit, Layer1Hit, TbmTrailer, Timeout};

use crate::{Layout, Word};

/// Every word format of this module.
pub const LAYOUTS: &[Layout<'static>] = &[
    Hit::LAYOUT,
    Layer1Hit::LAYOUT,
    ErrorWord::LAYOUT,
    Timeout::LAYOUT,
    TbmTrailer::LAYOUT,
    Slot::LAYOUT,
    DetId::LAYOUT,
    BarrelId::LAYOUT,
    EndcapId::LAYOUT,
    PackedDigi::LAYOUT,
    ModuleDigi::LAYOUT,
    ErrorRecord::LAYOUT,
    Header::LAYOUT,
    Trailer::LAYOUT,
];

#[cfg(test)]
mod properties;
