//! The ten words of a pixel cluster for the event data model (EDM).

use crate::word;

word! {
    /// First word of a pixel record.
    pub struct PixelEdm1(u64) = "EDM_PIXELCLUSTER_w1", 64 {
        /// Marks the record.
        flag: u8 = 63, 56;
        /// The module's `modhash`.
        id_hash: u32 = 55, 24;
        /// Unused.
        spare: u32 = 23, 0;
    }
}

word! {
    /// Second word of a pixel record.
    pub struct PixelEdm2(u64) = "EDM_PIXELCLUSTER_w2", 64 {
        /// A channel's identifier, or 0.
        rdo_list_w1: u64 = 63, 0;
    }
}

word! {
    /// Third word of a pixel record.
    pub struct PixelEdm3(u64) = "EDM_PIXELCLUSTER_w3", 64 {
        /// A channel's identifier, or 0.
        rdo_list_w2: u64 = 63, 0;
    }
}

word! {
    /// Fourth word of a pixel record.
    pub struct PixelEdm4(u64) = "EDM_PIXELCLUSTER_w4", 64 {
        /// A channel's identifier, or 0.
        rdo_list_w3: u64 = 63, 0;
    }
}

word! {
    /// Fifth word of a pixel record.
    pub struct PixelEdm5(u64) = "EDM_PIXELCLUSTER_w5", 64 {
        /// A channel's identifier, or 0.
        rdo_list_w4: u64 = 63, 0;
    }
}

word! {
    /// Sixth word of a pixel record.
    pub struct PixelEdm6(u64) = "EDM_PIXELCLUSTER_w6", 64 {
        /// Position across the module in mm.
        localposition_x: i32 = 63, 44 / 8192;
        /// Position along the module in mm.
        localposition_y: i32 = 43, 24 / 8192;
        /// Extent in φ, in channels.
        channels_in_phi: u8 = 23, 16;
        /// Extent in η, in channels.
        channels_in_eta: u8 = 15, 8;
        /// Extent in η, in whole mm.
        width_in_eta: u8 = 7, 0;
    }
}

word! {
    /// Seventh word of a pixel record.
    pub struct PixelEdm7(u64) = "EDM_PIXELCLUSTER_w7", 64 {
        /// Variance of local x in mm².
        localcovariance_xx: u32 = 63, 44 / 524288;
        /// Variance of local y in mm².
        localcovariance_yy: u32 = 43, 24 / 524288;
        /// Charge sharing in x.
        omega_x: u16 = 23, 12 / 4096;
        /// Charge sharing in y.
        omega_y: u16 = 11, 0 / 4096;
    }
}

word! {
    /// Eighth word of a pixel record.
    pub struct PixelEdm8(u64) = "EDM_PIXELCLUSTER_w8", 64 {
        /// Global x in mm.
        globalposition_x: i32 = 63, 38 / 65536;
        /// Global y in mm.
        globalposition_y: i32 = 37, 12 / 65536;
        /// Unused.
        spare: u16 = 11, 0;
    }
}

word! {
    /// Ninth word of a pixel record.
    pub struct PixelEdm9(u64) = "EDM_PIXELCLUSTER_w9", 64 {
        /// The identifier of the central channel.
        identifier: u64 = 63, 0;
    }
}

word! {
    /// Tenth word of a pixel record.
    pub struct PixelEdm10(u64) = "EDM_PIXELCLUSTER_w10", 64 {
        /// Global z in mm.
        globalposition_z: i32 = 63, 35 / 65536;
        /// Summed time over threshold.
        total_tot: u16 = 34, 26;
        /// Set in the event's final record.
        lastword: u8 = 25, 25;
        /// The record's number in the event.
        index: u32 = 24, 0;
    }
}
