//! The 32-bit words of a FED's payload.
//!
//! All start with a link and a 5-bit field that is a ROC in a hit and a code in an error word. Only
//! the cabling map tells the two hit layouts apart. A word of all zeros is padding.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{Address, Fed, Pixel};
use crate::{Word, word};

word! {
    /// A hit outside barrel layer 1. Also stands for a payload word whose kind is not yet known.
    #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct Hit(u32) = "pixel_hit", 32 {
        /// The FED's link, 1 to 48.
        link: u8 = 31, 26;
        /// The ROC on that link, 1 to 8.
        roc: u8 = 25, 21;
        /// The double column, 0 to 25.
        dcol: u8 = 20, 16;
        /// The pixel in the double column, 2 to 161.
        pxid: u8 = 15, 8;
        /// The pulse height.
        adc: u8 = 7, 0;
    }
}

word! {
    /// A hit in barrel layer 1.
    pub struct Layer1Hit(u32) = "pixel_layer1_hit", 32 {
        /// The FED's link, 1 to 48.
        link: u8 = 31, 26;
        /// The ROC on that link, 1 to 8.
        roc: u8 = 25, 21;
        /// The column, 0 to 51.
        col: u8 = 20, 15;
        /// The row, 0 to 79.
        row: u8 = 14, 8;
        /// The pulse height.
        adc: u8 = 7, 0;
    }
}

word! {
    /// A FED's report of a fault.
    pub struct ErrorWord(u32) = "pixel_error_word", 32 {
        /// The FED's link.
        link: u8 = 31, 26;
        /// 25 to 31, as in [`ErrorType`](super::ErrorType).
        code: u8 = 25, 21;
        /// Depends on the code. For 28, the low byte names the FIFO.
        payload: u32 = 20, 0;
    }
}

word! {
    /// Either word of a link timeout, code 29.
    pub struct Timeout(u32) = "pixel_timeout", 32 {
        /// The FED's link.
        link: u8 = 31, 26;
        /// 29.
        code: u8 = 25, 21;
        /// 1 in the first of the two words.
        first: u8 = 20, 20;
        /// The block of channels, in the old numbering.
        block: u8 = 10, 8;
        /// One flag for each of the block's channels, in the old numbering.
        channels: u8 = 4, 0;
    }
}

word! {
    /// An error in the trailer of a module's token-bit manager (TBM), code 30.
    pub struct TbmTrailer(u32) = "pixel_tbm_trailer", 32 {
        /// The FED's link.
        link: u8 = 31, 26;
        /// 30.
        code: u8 = 25, 21;
        /// What went wrong.
        state: u8 = 11, 8;
        /// The TBM's status flags.
        status: u8 = 7, 0;
    }
}

impl Hit {
    /// The word that fills a payload up to a whole number of 64-bit words.
    pub const PADDING: Self = Self(0);

    /// The word of a pixel, in the layout that its ROC uses. Each value is cut to its field.
    #[inline(always)]
    pub fn emit(address: Address, layer1: bool, pixel: Pixel, adc: u8) -> Self {
        let (row, col) = (i64::from(pixel.row), i64::from(pixel.col));
        let word = Self::PADDING
            .wrapping(Self::LINK, address.link.into())
            .wrapping(Self::ROC, address.roc.into())
            .wrapping(Self::ADC, adc.into());
        if layer1 {
            word.wrapping(Layer1Hit::ROW, row).wrapping(Layer1Hit::COL, col)
        } else {
            let pxid = 2 * (i64::from(Pixel::ROWS) - row) + col % 2;
            word.wrapping(Self::DCOL, col / 2).wrapping(Self::PXID, pxid)
        }
    }

    /// The ROC that the word names, if it came from this FED.
    #[inline(always)]
    pub fn address(self, fed: Fed) -> Address {
        Address { fed, link: self.link(), roc: self.roc() }
    }

    /// The pixel that the word names. It may lie off the ROC; a `pxid` over 161 wraps the row.
    #[inline(always)]
    pub fn pixel(self, layer1: bool) -> Pixel {
        if layer1 {
            let hit = Layer1Hit(self.0);
            Pixel { row: hit.row().into(), col: hit.col().into() }
        } else {
            let (dcol, pxid) = (u32::from(self.dcol()), u32::from(self.pxid()));
            Pixel { row: Pixel::ROWS.wrapping_sub(pxid / 2), col: 2 * dcol + pxid % 2 }
        }
    }
}

impl Timeout {
    /// The link by the old numbering, which the standalone programs still use, if it is 1 to 36.
    #[inline]
    pub fn old_channel(self) -> Option<u8> {
        let flagged = (1..=5).filter(|channel| self.channels() >> (channel - 1) & 1 == 1);
        let channel = 9 * (self.block() / 2) + 4 * (self.block() % 2) + flagged.sum::<u8>();
        (1..=36).contains(&channel).then_some(channel)
    }
}

impl TbmTrailer {
    /// The `state` of a link that sent too many hits.
    pub const OVERFLOW: u8 = 1;
    /// The `state` of a link that sent the wrong number of ROCs.
    pub const WRONG_ROC_COUNT: u8 = 8;
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADDRESS: Address = Address { fed: Fed(3), link: 45, roc: 1 };

    #[test]
    fn one_word_names_another_pixel_in_each_layout() {
        let word = Hit(0xb42e_41a6);
        assert_eq!(word.to_string(), "link=45 roc=1 dcol=14 pxid=65 adc=166");
        assert_eq!(word.address(Fed(3)), ADDRESS);
        for (layer1, row, col) in [(false, 48, 29), (true, 65, 28)] {
            assert_eq!(word.pixel(layer1), Pixel { row, col });
            assert_eq!(Hit::emit(ADDRESS, layer1, Pixel { row, col }, 166), word);
        }
    }

    #[test]
    fn a_double_column_holds_pxid_2_to_161() {
        let valid = |dcol: u32, pxid: u32| Hit(dcol << 16 | pxid << 8).pixel(false).is_valid();
        assert!(valid(0, 2) && valid(25, 161));
        assert!(!valid(0, 1) && !valid(0, 162) && !valid(26, 2));
    }

    #[test]
    fn the_old_timeout_channel_adds_up_its_flags() {
        let channel = |payload| Timeout(payload).old_channel();
        assert_eq!([0x001, 0x01f, 0x100, 0x710].map(channel), [1, 15, 4, 36].map(Some));
        assert_eq!([0x000, 0x0e0, 0x711].map(channel), [None; 3]);
    }
}
