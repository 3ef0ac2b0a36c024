//! The records that streams are made of.

use super::words::*;
use crate::{Field, Layout, Word};

/// A run of words that belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Record {
    /// Opens an event.
    EventHeader,
    /// Closes an event.
    EventFooter,
    /// Opens a module.
    ModuleHeader,
    /// Opens a slice.
    SliceHeader,
    /// Opens a track.
    TrackHeader,
    /// A fired pixel.
    PixelRdo,
    /// Two [`StripRdo`]s, the earlier in the upper half.
    StripRdoPair,
    /// Two [`StripCluster`]s, the earlier in the upper half.
    StripClusterPair,
    /// A global hit.
    Hit,
    /// A pixel cluster for the event data model.
    PixelEdm,
    /// A strip cluster for the event data model.
    StripEdm,
}

impl Record {
    /// The layout of each of its words. That of a pair is the layout of either half.
    #[inline]
    pub const fn layouts(self) -> &'static [Layout<'static>] {
        match self {
            Self::EventHeader => {
                &[EventHeader1::LAYOUT, EventHeader2::LAYOUT, EventHeader3::LAYOUT]
            }
            Self::EventFooter => {
                &[EventFooter1::LAYOUT, EventFooter2::LAYOUT, EventFooter3::LAYOUT]
            }
            Self::ModuleHeader => &[ModuleHeader::LAYOUT],
            Self::SliceHeader => &[SliceHeader::LAYOUT],
            Self::TrackHeader => {
                &[TrackHeader1::LAYOUT, TrackHeader2::LAYOUT, TrackHeader3::LAYOUT]
            }
            Self::PixelRdo => &[PixelRdo::LAYOUT],
            Self::StripRdoPair => &[StripRdo::LAYOUT],
            Self::StripClusterPair => &[StripCluster::LAYOUT],
            Self::Hit => &[GlobalHit1::LAYOUT, GlobalHit2::LAYOUT],
            Self::PixelEdm => &[
                PixelEdm1::LAYOUT,
                PixelEdm2::LAYOUT,
                PixelEdm3::LAYOUT,
                PixelEdm4::LAYOUT,
                PixelEdm5::LAYOUT,
                PixelEdm6::LAYOUT,
                PixelEdm7::LAYOUT,
                PixelEdm8::LAYOUT,
                PixelEdm9::LAYOUT,
                PixelEdm10::LAYOUT,
            ],
            Self::StripEdm => &[
                StripEdm1::LAYOUT,
                StripEdm2::LAYOUT,
                StripEdm3::LAYOUT,
                StripEdm4::LAYOUT,
                StripEdm5::LAYOUT,
                StripEdm6::LAYOUT,
                StripEdm7::LAYOUT,
                StripEdm8::LAYOUT,
                StripEdm9::LAYOUT,
            ],
        }
    }

    /// Its length in words.
    #[inline]
    pub const fn words(self) -> usize {
        self.layouts().len()
    }

    /// The top byte of its first word, if that is fixed.
    #[inline]
    pub const fn flag(self) -> Option<u8> {
        match self {
            Self::EventHeader => Some(0xab),
            Self::EventFooter => Some(0xcd),
            Self::ModuleHeader => Some(0x55),
            Self::SliceHeader => Some(0x88),
            Self::TrackHeader => Some(0xee),
            Self::PixelEdm => Some(0x77),
            Self::StripEdm => Some(0x66),
            Self::PixelRdo | Self::StripRdoPair | Self::StripClusterPair | Self::Hit => None,
        }
    }

    /// Its first word with only the flag set.
    #[inline]
    pub const fn blank(self) -> u64 {
        match self.flag() {
            Some(flag) => (flag as u64) << ModuleHeader::FLAG.lsb,
            None => 0,
        }
    }

    /// The bits of its first word of which any one ends the module or track.
    #[inline]
    pub const fn last_bits(self) -> u64 {
        match self {
            Self::PixelRdo => bit(PixelRdo::LAST),
            Self::Hit => bit(GlobalHit1::LAST),
            Self::StripRdoPair | Self::StripClusterPair => UPPER_LAST | LOWER_LAST,
            _ => 0,
        }
    }

    /// The bit of its final word that marks the event's final record.
    #[inline]
    pub const fn lastword_bit(self) -> u64 {
        match self {
            Self::PixelEdm => bit(PixelEdm10::LASTWORD),
            Self::StripEdm => bit(StripEdm9::LASTWORD),
            _ => 0,
        }
    }
}

pub(super) const LOWER_LAST: u64 = bit(StripRdo::LAST);
pub(super) const UPPER_LAST: u64 = LOWER_LAST << 32;

pub(super) const fn bit(field: Field<'_>) -> u64 {
    1 << field.lsb
}

/// The halves of a module's pairs, in order. The half after `last` is left out, whatever it holds.
#[inline]
pub fn halves(pairs: &[u64]) -> impl Iterator<Item = u32> {
    let padded = pairs.last().is_some_and(|pair| pair & UPPER_LAST != 0);
    let count = 2 * pairs.len() - usize::from(padded);
    pairs.iter().flat_map(|&pair| [(pair >> 32) as u32, pair as u32]).take(count)
}

/// Both words of a global hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Hit {
    /// Where it is.
    pub position: GlobalHit1,
    /// The module that it came from.
    pub origin: GlobalHit2,
}

impl From<[u64; 2]> for Hit {
    #[inline]
    fn from([position, origin]: [u64; 2]) -> Self {
        Self { position: GlobalHit1(position), origin: GlobalHit2(origin) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zero_half_counts_and_the_half_after_last_does_not() {
        assert!(halves(&[0, 0x8000_0001_dead_beef]).eq([0, 0, 0x8000_0001]));
        assert!(halves(&[0x0000_0001_8000_0002]).eq([1, 0x8000_0002]));
    }
}
