//! Global hits, and the roads and tracks made of them.

use crate::word;

word! {
    /// First word of a global hit.
    pub struct GlobalHit1(u64) = "GHITZ_w1", 64 {
        /// Ends the module or track.
        last: u8 = 63, 63;
        /// Layer.
        lyr: u8 = 62, 57;
        /// Distance from the beam in mm.
        rad: u32 = 56, 39 / 256;
        /// Azimuth in rad.
        phi: i16 = 38, 23 / 8192;
        /// Position along the beam in mm.
        z: i32 = 22, 3 / 128;
        /// Ends the slice.
        lastofslice: u8 = 2, 2;
        /// Unused.
        spare: u8 = 1, 0;
    }
}

word! {
    /// Second word of a global hit.
    pub struct GlobalHit2(u64) = "GHITZ_w2", 64 {
        /// The module's `modhash`.
        cluster1: u32 = 63, 45;
        /// A second cluster's number.
        cluster2: u32 = 44, 26;
        /// The module's index in η.
        row: u8 = 25, 20;
        /// Unused.
        spare: u32 = 19, 0;
    }
}

word! {
    /// First word of a road's header, which no F150 stream carries.
    pub struct RoadHeader1(u64) = "RD_HDR_w1", 64 {
        /// Marks the record.
        flag: u8 = 63, 56;
        /// Kind of candidate.
        r#type: u8 = 55, 52;
        /// Region in η.
        eta_region: u8 = 51, 46;
        /// Region in φ.
        phi_region: u8 = 45, 40;
        /// The slice's number.
        slice: u8 = 39, 35;
        /// First coordinate in the Hough image.
        hough_x_bin: u8 = 34, 27;
        /// Second coordinate in the Hough image.
        hough_y_bin: u8 = 26, 19;
        /// Set by the second stage of tracking.
        second_stage: u8 = 18, 18;
        /// Layers with a hit.
        layer_bitmask: u16 = 17, 5;
        /// Unused.
        spare: u8 = 4, 0;
    }
}

word! {
    /// Second word of a road's header, which no F150 stream carries.
    pub struct RoadHeader2(u64) = "RD_HDR_w2", 64 {
        /// Position in φ.
        global_phi: u16 = 63, 48;
        /// Position in η.
        global_eta: u16 = 47, 32;
        /// Unused.
        spare: u32 = 31, 0;
    }
}

word! {
    /// First word of a track's header.
    pub struct TrackHeader1(u64) = "GTRACK_HDR_w1", 64 {
        /// Marks the record.
        flag: u8 = 63, 56;
        /// Kind of candidate.
        r#type: u8 = 55, 52;
        /// Region in η.
        eta_region: u8 = 51, 46;
        /// Region in φ.
        phi_region: u8 = 45, 40;
        /// Bin in φ.
        phi_bin: u16 = 39, 27;
        /// Bin in z.
        z_bin: u16 = 26, 14;
        /// Set by the second stage of tracking.
        second_stage: u8 = 13, 13;
        /// Bit L + 1 is set for a hit in layer L.
        layer_bitmask: u16 = 12, 0;
    }
}

word! {
    /// Second word of a track's header.
    pub struct TrackHeader2(u64) = "GTRACK_HDR_w2", 64 {
        /// Quality of the fit; lower is better.
        score: u16 = 63, 48 / 2048;
        /// Transverse impact parameter in mm.
        d0: i16 = 47, 32 / 4096;
        /// Longitudinal impact parameter in mm.
        z0: i16 = 31, 16 / 32;
        /// Unused.
        spare: u16 = 15, 0;
    }
}

word! {
    /// Third word of a track's header.
    pub struct TrackHeader3(u64) = "GTRACK_HDR_w3", 64 {
        /// Charge over transverse momentum.
        qoverpt: i16 = 63, 48 / 32768;
        /// Azimuth in rad.
        phi: i16 = 47, 32 / 8192;
        /// Pseudorapidity.
        eta: i16 = 31, 16 / 8192;
        /// Unused.
        spare: u16 = 15, 0;
    }
}
