//! The nine words of a strip cluster for the event data model (EDM).

use crate::word;

word! {
    /// First word of a strip record.
    pub struct StripEdm1(u64) = "EDM_STRIPCLUSTER_w1", 64 {
        /// Marks the record.
        flag: u8 = 63, 56;
        /// The module's `modhash`.
        id_hash: u32 = 55, 24;
        /// Unused.
        spare: u32 = 23, 0;
    }
}

word! {
    /// Second word of a strip record.
    pub struct StripEdm2(u64) = "EDM_STRIPCLUSTER_w2", 64 {
        /// A channel's identifier, or 0.
        rdo_list_w1: u64 = 63, 0;
    }
}

word! {
    /// Third word of a strip record.
    pub struct StripEdm3(u64) = "EDM_STRIPCLUSTER_w3", 64 {
        /// A channel's identifier, or 0.
        rdo_list_w2: u64 = 63, 0;
    }
}

word! {
    /// Fourth word of a strip record.
    pub struct StripEdm4(u64) = "EDM_STRIPCLUSTER_w4", 64 {
        /// A channel's identifier, or 0.
        rdo_list_w3: u64 = 63, 0;
    }
}

word! {
    /// Fifth word of a strip record.
    pub struct StripEdm5(u64) = "EDM_STRIPCLUSTER_w5", 64 {
        /// A channel's identifier, or 0.
        rdo_list_w4: u64 = 63, 0;
    }
}

word! {
    /// Sixth word of a strip record.
    pub struct StripEdm6(u64) = "EDM_STRIPCLUSTER_w6", 64 {
        /// Position across the module in mm.
        localposition_x: i32 = 63, 43 / 8192;
        /// Position along the module in mm.
        localposition_y: i32 = 42, 22 / 8192;
        /// Variance of local x in mm².
        localcovariance_xx: u32 = 21, 2 / 524288;
        /// Unused.
        spare: u8 = 1, 0;
    }
}

word! {
    /// Seventh word of a strip record.
    pub struct StripEdm7(u64) = "EDM_STRIPCLUSTER_w7", 64 {
        /// Global x in mm.
        globalposition_x: i32 = 63, 37 / 65536;
        /// Global y in mm.
        globalposition_y: i32 = 36, 10 / 65536;
        /// Extent in φ, in channels.
        channels_in_phi: u8 = 9, 4;
        /// Unused.
        spare: u8 = 3, 0;
    }
}

word! {
    /// Eighth word of a strip record.
    pub struct StripEdm8(u64) = "EDM_STRIPCLUSTER_w8", 64 {
        /// The identifier of the central channel.
        identifier: u64 = 63, 0;
    }
}

word! {
    /// Ninth word of a strip record.
    pub struct StripEdm9(u64) = "EDM_STRIPCLUSTER_w9", 64 {
        /// Global z in mm.
        globalposition_z: i32 = 63, 35 / 65536;
        /// Set in the event's final record.
        lastword: u8 = 34, 34;
        /// The record's number in the event.
        index: u32 = 33, 2;
        /// Unused.
        spare: u8 = 1, 0;
    }
}
