//! What the decoder says of a word.

use core::fmt;

use super::{Chip, ErrorRecord, Pixel};

/// Why a word gave neither a digi nor an error record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Dropped {
    /// The word is zero.
    Padding,
    /// Its ROC is marked bad.
    BadRoc,
    /// Its ROC is in the skip mask.
    Skipped,
    /// Its link is above 48.
    NoSuchLink,
    /// It is an error that the dialect or the options do not record.
    Unrecorded,
    /// It is an error that the first word of its run has already reported.
    Repeated,
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Padding => "padding",
            Self::BadRoc => "its ROC is bad or unconnected",
            Self::Skipped => "its ROC is skipped or unconnected",
            Self::NoSuchLink => "its link is above 48",
            Self::Unrecorded => "an error that is not recorded",
            Self::Repeated => "an error that is not the first of its run",
        })
    }
}

/// What becomes of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Outcome {
    /// It is read as a hit.
    Digi {
        /// The ROC that it lands on.
        chip: Chip,
        /// The pixel that it names there.
        pixel: Pixel,
        /// The pulse height.
        adc: u8,
    },
    /// It is recorded as an error.
    Error(ErrorRecord),
    /// It leaves no trace.
    Dropped(Dropped),
}

/// A reason to doubt that firmware should copy upstream's result for a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Hazard {
    /// An illegal link or ROC landed on another address's slot.
    Aliased,
    /// Upstream would read outside the map, which is undefined. Here that finds no module.
    OutOfTable,
    /// A pixel off its ROC became a digi.
    BadPixel,
    /// A hit on an unconnected ROC became a digi.
    Unconnected,
}

impl Hazard {
    /// Every hazard, in the order of its number.
    pub const ALL: &[Self] = &[Self::Aliased, Self::OutOfTable, Self::BadPixel, Self::Unconnected];

    /// What a report calls it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Aliased => "aliased",
            Self::OutOfTable => "out of table",
            Self::BadPixel => "bad pixel",
            Self::Unconnected => "unconnected",
        }
    }
}

/// The hazards of one word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Hazards(u8);

impl Hazards {
    /// Whether the word has none.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether the word has this one.
    pub const fn has(self, hazard: Hazard) -> bool {
        self.0 >> hazard as u8 & 1 == 1
    }

    /// Each that the word has.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Hazard> {
        Hazard::ALL.iter().copied().filter(move |&hazard| self.has(hazard))
    }

    #[inline(always)]
    pub(super) fn add_if(&mut self, condition: bool, hazard: Hazard) {
        self.0 |= u8::from(condition) << hazard as u8;
    }
}

/// Everything that the decoder says of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Decoded {
    /// What became of it.
    pub outcome: Outcome,
    /// What is doubtful about that.
    pub hazards: Hazards,
}
