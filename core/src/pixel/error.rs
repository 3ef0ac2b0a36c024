//! The errors that an unpacker reports.

use core::fmt;

use super::{DetId, Fed, Hit};
use crate::{Word, word};

macro_rules! error_types {
    ($($name:ident = $code:literal, $meaning:literal;)+) => {
        /// CMSSW's error types. Those up to 31 are also the codes of a FED's error words.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum ErrorType {
            $(#[doc = $meaning] $name = $code,)+
        }

        impl ErrorType {
            /// The type of this number, if it is 25 to 40.
            #[inline]
            pub const fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)+
                    _ => None,
                }
            }

            /// What went wrong, in a few words.
            pub const fn meaning(self) -> &'static str {
                match self {
                    $(Self::$name => $meaning,)+
                }
            }
        }
    };
}

error_types! {
    DeadLink = 25, "link masked or silent";
    Gap = 26, "gap word";
    Dummy = 27, "dummy word";
    FifoNearlyFull = 28, "FIFO nearly full";
    Timeout = 29, "link timed out";
    TbmTrailer = 30, "error in a TBM trailer";
    EventNumber = 31, "event numbers disagree";
    SourceId = 32, "header names another FED";
    TrailerMarker = 33, "wrong marker in a trailer";
    TrailerLength = 34, "wrong length in a trailer";
    NoSuchLink = 35, "link does not exist";
    NoSuchRoc = 36, "ROC does not exist";
    BadPixel = 37, "pixel lies off its ROC";
    PixelOrder = 38, "pixels in the wrong order";
    Crc = 39, "CRC failed in transit";
    Overflow = 40, "link overflowed";
}

impl fmt::Display for ErrorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error {} ({})", *self as u8, self.meaning())
    }
}

word! {
    /// A word that the decoder objects to.
    pub struct ErrorRecord(u128) = "pixel_error", 96 {
        /// The FED, counted from id 1200.
        fed: u8 = 79, 72;
        /// An [`ErrorType`].
        r#type: u8 = 71, 64;
        /// The word itself.
        word: u32 = 63, 32;
        /// The module at fault, or [`DetId::NONE`].
        raw_id: u32 = 31, 0;
    }
}

impl ErrorRecord {
    /// The record of one word.
    #[inline]
    pub fn new(raw_id: DetId, word: Hit, kind: ErrorType, fed: Fed) -> Self {
        Self(0)
            .wrapping(Self::RAW_ID, raw_id.0.into())
            .wrapping(Self::WORD, word.0.into())
            .wrapping(Self::TYPE, kind as i64)
            .wrapping(Self::FED, fed.0.into())
    }

    /// Its 96 bits, lowest first, as a device stores them.
    #[inline]
    pub const fn to_array(self) -> [u32; 3] {
        [self.0 as u32, (self.0 >> 32) as u32, (self.0 >> 64) as u32]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_holds_module_word_type_and_fed_from_the_low_end() {
        let record = ErrorRecord::new(DetId(9999), Hit(0x07c0_0100), ErrorType::Overflow, Fed(149));
        assert_eq!(record.to_array(), [9999, 0x07c0_0100, 0x9528]);
        assert_eq!(record.to_string(), "fed=149 type=40 word=130023680 raw_id=9999");
    }

    #[test]
    fn types_are_25_to_40() {
        let known = (0..=255).filter_map(ErrorType::from_code).map(|kind| kind as u8);
        assert!(known.eq(25..=40));
        assert_eq!(ErrorType::Crc.to_string(), "error 39 (CRC failed in transit)");
    }
}
