//! Every word type, as laid out by `FPGADataFormatUtilities.h` of ATLAS Athena at commit 4f14d116.

mod frame;
mod local;
mod pixel_edm;
mod strip_edm;
mod track;

pub use frame::*;
pub use local::*;
pub use pixel_edm::*;
pub use strip_edm::*;
pub use track::*;

use crate::{Field, Layout, Word};

/// The layouts of all word types, under ATLAS's names.
pub const LAYOUTS: &[Layout<'static>] = &[
    EventHeader1::LAYOUT,
    EventHeader2::LAYOUT,
    EventHeader3::LAYOUT,
    EventFooter1::LAYOUT,
    EventFooter2::LAYOUT,
    EventFooter3::LAYOUT,
    ModuleHeader::LAYOUT,
    SliceHeader::LAYOUT,
    PixelRdo::LAYOUT,
    StripRdo::LAYOUT,
    PixelCluster::LAYOUT,
    StripCluster::LAYOUT,
    GlobalHit1::LAYOUT,
    GlobalHit2::LAYOUT,
    RoadHeader1::LAYOUT,
    RoadHeader2::LAYOUT,
    TrackHeader1::LAYOUT,
    TrackHeader2::LAYOUT,
    TrackHeader3::LAYOUT,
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
    StripEdm1::LAYOUT,
    StripEdm2::LAYOUT,
    StripEdm3::LAYOUT,
    StripEdm4::LAYOUT,
    StripEdm5::LAYOUT,
    StripEdm6::LAYOUT,
    StripEdm7::LAYOUT,
    StripEdm8::LAYOUT,
    StripEdm9::LAYOUT,
];

/// Stores a real value as ATLAS does: scaled, cut towards zero, and wrapped to the field's width.
#[must_use]
pub fn with_real<W: Word>(word: W, field: Field<'_>, real: f64) -> W {
    word.wrapping(field, (real * field.scale) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_fill_all_38_words_exactly() {
        assert_eq!(LAYOUTS.len(), 38);
        for layout in LAYOUTS {
            let bits: u32 = layout.fields.iter().map(|field| field.width).sum();
            assert_eq!(bits, layout.width, "{}", layout.name);
        }
    }

    #[test]
    fn literal_words_come_apart_and_go_together() {
        let module = ModuleHeader(0x5510_0000_3800_3800);
        assert_eq!((module.flag(), module.modid(), module.modhash()), (0x55, 0x1000_0038, 56));

        let mut pixel = PixelRdo(u64::MAX);
        pixel.set_last(0).unwrap();
        pixel.set_row(68).unwrap();
        pixel.set_col(727).unwrap();
        pixel.set_tot(6).unwrap();
        pixel.set_lvl1(0).unwrap();
        pixel.set_spare(0x0f_0f0f).unwrap();
        assert_eq!(pixel, PixelRdo(0x0896_bb00_000f_0f0f));
        assert!(pixel.set_row(1024).is_err());
    }

    #[test]
    fn reals_are_cut_towards_zero_and_wrap() {
        let eta = |real| with_real(TrackHeader3(0), TrackHeader3::ETA, real).eta();
        assert_eq!([eta(0.0002), eta(-0.0002), eta(-0.0001), eta(4.0)], [1, -1, 0, -32768]);
    }
}
