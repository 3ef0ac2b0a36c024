//! The words that frame an event, a module or a slice.

use crate::word;

word! {
    /// First word of an event's header.
    pub struct EventHeader1(u64) = "EVT_HDR_w1", 64 {
        /// Marks the record.
        flag: u8 = 63, 56;
        /// Level-0 trigger number.
        l0id: u64 = 55, 16;
        /// Bunch crossing.
        bcid: u16 = 15, 4;
        /// Unused.
        spare: u8 = 3, 0;
    }
}

word! {
    /// Second word of an event's header.
    pub struct EventHeader2(u64) = "EVT_HDR_w2", 64 {
        /// Run number.
        runnumber: u32 = 63, 32;
        /// Time stamp.
        time: u32 = 31, 0;
    }
}

word! {
    /// Third word of an event's header.
    pub struct EventHeader3(u64) = "EVT_HDR_w3", 64 {
        /// Status bits.
        status: u32 = 63, 32;
        /// Room for a checksum.
        crc: u32 = 31, 0;
    }
}

word! {
    /// First word of an event's footer.
    pub struct EventFooter1(u64) = "EVT_FTR_w1", 64 {
        /// Marks the record.
        flag: u8 = 63, 56;
        /// Unused.
        spare: u32 = 55, 32;
        /// Room for a checksum of the header.
        hdr_crc: u32 = 31, 0;
    }
}

word! {
    /// Second word of an event's footer.
    pub struct EventFooter2(u64) = "EVT_FTR_w2", 64 {
        /// What went wrong in this stage or an earlier one.
        error_flags: u64 = 63, 0;
    }
}

word! {
    /// Third word of an event's footer.
    pub struct EventFooter3(u64) = "EVT_FTR_w3", 64 {
        /// The event's length less one, or less three.
        word_count: u32 = 63, 32;
        /// Room for a checksum.
        crc: u32 = 31, 0;
    }
}

word! {
    /// Opens a module.
    pub struct ModuleHeader(u64) = "M_HDR_w1", 64 {
        /// Marks the record.
        flag: u8 = 63, 56;
        /// The module's identifier.
        modid: u32 = 55, 24;
        /// The module's dense index among pixel or strip modules.
        modhash: u16 = 23, 8;
        /// Unused.
        spare: u8 = 7, 0;
    }
}

word! {
    /// Opens a slice.
    pub struct SliceHeader(u64) = "SLICE_HDR_w1", 64 {
        /// Marks the record.
        flag: u8 = 63, 56;
        /// The slice's number.
        sliceid: u16 = 55, 45;
        /// Region in η.
        eta_region: u8 = 44, 39;
        /// Region in φ.
        phi_region: u8 = 38, 33;
        /// Unused.
        spare: u64 = 32, 0;
    }
}
