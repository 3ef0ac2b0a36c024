//! The 32-bit detector id. Its top seven bits say which of two layouts the rest follows.

use crate::word;

word! {
    /// The id of any CMS detector element. [`Crystal`](super::Crystal) is its checked form.
    pub struct DetId(u32) = "ecal_id", 32 {
        /// 3 for the ECAL.
        detector: u8 = 31, 28;
        /// 1 for the barrel, 2 for the endcaps.
        subdetector: u8 = 27, 25;
        /// The crystal's place, as in [`BarrelId`] or [`EndcapId`].
        position: u32 = 24, 0;
    }
}

word! {
    /// The id of a barrel crystal.
    pub struct BarrelId(u32) = "ecal_barrel_id", 32 {
        /// Always 3.
        detector: u8 = 31, 28;
        /// Always 1.
        subdetector: u8 = 27, 25;
        /// 1 at positive z.
        positive_z: u8 = 16, 16;
        /// The ring, 1 to 85 from the centre outwards.
        ieta_abs: u8 = 15, 9;
        /// The place in the ring, 1 to 360.
        iphi: u16 = 8, 0;
    }
}

word! {
    /// The id of an endcap crystal.
    pub struct EndcapId(u32) = "ecal_endcap_id", 32 {
        /// Always 3.
        detector: u8 = 31, 28;
        /// Always 2.
        subdetector: u8 = 27, 25;
        /// 1 at positive z.
        positive_z: u8 = 14, 14;
        /// The column, 1 to 100.
        ix: u8 = 13, 7;
        /// The row, 1 to 100.
        iy: u8 = 6, 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_ids_come_apart() {
        assert_eq!(DetId(0x3201_ab68).to_string(), "detector=3 subdetector=1 position=109416");
        assert_eq!(
            BarrelId(0x3201_ab68).to_string(),
            "detector=3 subdetector=1 positive_z=1 ieta_abs=85 iphi=360"
        );
        assert_eq!(
            EndcapId(0x3400_1481).to_string(),
            "detector=3 subdetector=2 positive_z=0 ix=41 iy=1"
        );
    }
}
