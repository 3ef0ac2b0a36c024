//! The 32-bit identifier of a module, called `raw_id` in the decoder's output.

use super::Orientation;
use crate::word;

word! {
    /// A module anywhere in CMS.
    pub struct DetId(u32) = "pixel_det_id", 32 {
        /// 1, the tracker.
        detector: u8 = 31, 28;
        /// 1 for the barrel, 2 for the endcaps.
        subdetector: u8 = 27, 25;
        /// As in [`BarrelId`] or [`EndcapId`].
        place: u32 = 24, 0;
    }
}

word! {
    /// A module of the barrel.
    pub struct BarrelId(u32) = "pixel_barrel_id", 32 {
        /// 1.
        detector: u8 = 31, 28;
        /// 1.
        subdetector: u8 = 27, 25;
        /// 1 to 4, from the beam outwards.
        layer: u8 = 23, 20;
        /// From 1 up to 12, 28, 44 or 64, by layer.
        ladder: u8 = 19, 12;
        /// 1 to 8, along the ladder.
        module: u16 = 11, 2;
    }
}

word! {
    /// A module of an endcap.
    pub struct EndcapId(u32) = "pixel_endcap_id", 32 {
        /// 1.
        detector: u8 = 31, 28;
        /// 2.
        subdetector: u8 = 27, 25;
        /// 1 or 2.
        side: u8 = 24, 23;
        /// 1 to 3.
        disk: u8 = 21, 18;
        /// 1 to 56.
        blade: u8 = 17, 12;
        /// 1 or 2.
        panel: u8 = 11, 10;
        /// 1.
        module: u8 = 9, 2;
    }
}

impl DetId {
    /// Stands in an error record that belongs to no module.
    pub const NONE: Self = Self(u32::MAX);

    /// Whether it is in the barrel. Decoders take every other value for an endcap.
    #[inline(always)]
    pub fn is_barrel(self) -> bool {
        self.subdetector() == 1
    }

    /// Whether it is in barrel layer 1, and so sends [`Layer1Hit`](super::Layer1Hit) words.
    #[inline(always)]
    pub fn is_layer1(self) -> bool {
        self.is_barrel() & (BarrelId(self.0).layer() == 1)
    }

    /// Which way round the module is mounted.
    #[inline(always)]
    pub fn orientation(self) -> Orientation {
        let far_half = self.is_barrel() & (BarrelId(self.0).module() >= 5);
        if self.is_layer1() | far_half { Orientation::B } else { Orientation::A }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_come_apart_into_their_places() {
        let barrel = "detector=1 subdetector=1 layer=4 ladder=64 module=8";
        assert_eq!(BarrelId(306_446_368).to_string(), barrel);
        let endcap = "detector=1 subdetector=2 side=2 disk=3 blade=56 panel=2 module=1";
        assert_eq!(EndcapId(0x150f_8804).to_string(), endcap);
    }

    #[test]
    fn only_layer_1_and_the_far_half_of_the_barrel_are_turned() {
        let orientation = |id| DetId(id).orientation();
        assert_eq!([0x1210_1004, 0x1220_1014].map(orientation), [Orientation::B; 2]);
        assert_eq!([0x1220_1010, 0x1410_1404, 9999, 0].map(orientation), [Orientation::A; 4]);
    }
}
