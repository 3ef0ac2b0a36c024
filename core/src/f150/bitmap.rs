//! The strip bitmap: one RDO names a strip and says which of the next three fired too.

use core::iter;

use super::words::StripRdo;
use crate::Word;

const CHIP_STRIPS: u16 = 128;

/// A strip of a module. Strips order by row first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Strip {
    /// The row: 0 or 1.
    pub row: u8,
    /// The position in the row. An RDO can name 0 to 2047.
    pub index: u16,
}

impl StripRdo {
    /// The strip that it names.
    #[inline]
    pub fn first(self) -> Strip {
        let number = u16::from(self.strip_num());
        let index = u16::from(self.chipid()) * CHIP_STRIPS + number % CHIP_STRIPS;
        Strip { row: (number / CHIP_STRIPS) as u8, index }
    }

    /// Bit n is set if the strip n places after [`Self::first`] fired. It may lie in the next chip.
    #[inline]
    pub fn fired(self) -> u8 {
        (0b1000 | self.cluster_map()).reverse_bits() >> 4
    }
}

/// Covers ascending strips with RDOs as ATLAS's encoder does, with no map reaching past its chip.
/// A strip that no RDO can name is an error.
pub fn encode_strips(
    strips: impl IntoIterator<Item = Strip>,
) -> impl Iterator<Item = Result<StripRdo, Strip>> {
    let mut strips = strips.into_iter().peekable();
    iter::from_fn(move || {
        let first = strips.next()?;
        let (chip, within) = (first.index / CHIP_STRIPS, first.index % CHIP_STRIPS);
        if first.row > 1 || StripRdo::CHIPID.encode(chip.into()).is_err() {
            return Some(Err(first));
        }
        let covered = first.index..=first.index + 3.min(CHIP_STRIPS - 1 - within);
        let mut map = 0;
        while let Some(strip) = strips.next_if(|s| s.row == first.row && covered.contains(&s.index))
        {
            map |= 0b1000 >> (strip.index - first.index);
        }
        Some(Ok(StripRdo(0)
            .wrapping(StripRdo::CHIPID, chip.into())
            .wrapping(StripRdo::STRIP_NUM, (within + CHIP_STRIPS * u16::from(first.row)).into())
            .wrapping(StripRdo::CLUSTER_MAP, map)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(strips: &[(u8, u16)]) -> Vec<(u8, u8, u8)> {
        encode_strips(strips.iter().map(|&(row, index)| Strip { row, index }))
            .map(Result::unwrap)
            .map(|rdo| (rdo.chipid(), rdo.strip_num(), rdo.cluster_map()))
            .collect()
    }

    #[test]
    fn a_map_covers_three_strips_of_one_chip_and_row() {
        assert_eq!(encoded(&[(0, 5), (0, 5), (0, 6), (0, 8), (0, 9)]), [(0, 5, 0b101), (0, 9, 0)]);
        assert_eq!(encoded(&[(1, 126), (1, 127), (1, 128)]), [(0, 254, 0b100), (1, 128, 0)]);
        assert_eq!(encoded(&[(0, 2047), (1, 2047)]), [(15, 127, 0), (15, 255, 0)]);
    }

    #[test]
    fn strips_that_no_rdo_can_name_are_refused() {
        let strips = [Strip { row: 0, index: 2048 }, Strip { row: 2, index: 0 }];
        assert!(encode_strips(strips).eq(strips.map(Err)));
    }

    #[test]
    fn the_highest_bit_of_the_map_is_the_nearest_strip() {
        let lookalike = StripRdo(0xcd00_0000);
        assert_eq!((lookalike.first(), lookalike.fired()), (Strip { row: 1, index: 1184 }, 1));
        assert_eq!([StripRdo(4 << 16).fired(), StripRdo(1 << 16).fired()], [0b0011, 0b1001]);
    }
}
