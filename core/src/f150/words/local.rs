//! Raw hits (RDOs) and clusters in a module's own coordinates.

use crate::word;

word! {
    /// A fired pixel.
    pub struct PixelRdo(u64) = "PIXEL_EF_RDO", 64 {
        /// Ends the module.
        last: u8 = 63, 63;
        /// Index in φ.
        row: u16 = 62, 53;
        /// Index in η.
        col: u16 = 52, 43;
        /// Time over threshold.
        tot: u8 = 42, 39;
        /// Level-1 bit.
        lvl1: u8 = 38, 38;
        /// Unused.
        spare: u64 = 37, 0;
    }
}

word! {
    /// Up to four fired strips. Two of these share a word.
    pub struct StripRdo(u32) = "STRIP_EF_RDO", 32 {
        /// Ends the module.
        last: u8 = 31, 31;
        /// The chip of 128 strips.
        chipid: u8 = 30, 27;
        /// The strip in its chip, plus 128 in the second row.
        strip_num: u8 = 26, 19;
        /// The next three strips, the nearest in the highest bit.
        cluster_map: u8 = 18, 16;
        /// Unused.
        spare: u16 = 15, 0;
    }
}

word! {
    /// A cluster of pixels. No F150 stream carries it.
    pub struct PixelCluster(u64) = "PIXEL_CLUSTER", 64 {
        /// Ends the module.
        last: u8 = 63, 63;
        /// Index in η.
        col: u16 = 62, 50;
        /// Index in φ.
        row: u16 = 49, 37;
        /// Centre in η, in channels.
        centroid_col: u16 = 36, 21 / 256;
        /// Centre in φ, in channels.
        centroid_row: u16 = 20, 5 / 256;
        /// Unused.
        spare: u8 = 4, 0;
    }
}

word! {
    /// A run of strips. Two of these share a word.
    pub struct StripCluster(u32) = "STRIP_CLUSTER", 32 {
        /// Ends the module.
        last: u8 = 31, 31;
        /// The row of strips.
        row: u8 = 30, 30;
        /// Number of strips.
        nstrips: u8 = 29, 22;
        /// The first strip.
        strip_index: u16 = 21, 10;
        /// Unused.
        spare: u16 = 9, 0;
    }
}
