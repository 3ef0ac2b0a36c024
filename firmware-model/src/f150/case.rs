//! The branches and limits of the stages that an event can reach.

use crate::cases::cases;

cases! {
    /// A branch or limit of the F150 model.
    pub enum Case {
        PixelFraming = "pixels: broken framing",
        PixelEmpty = "pixels: empty event",
        PixelFlags = "pixels: error flags passed on",
        PixelUnknownModule = "pixels: module not in the table",
        PixelOutside = "pixels: pixel outside its module",
        PixelModuleEmptied = "pixels: module left empty",
        PixelLookalike = "pixels: payload with the footer's flag",
        PixelRepeated = "pixels: repeated pixel",
        PixelCorner = "pixels: joined by a corner",
        PixelMerged = "pixels: partial clusters merged",
        PixelLongModule = "pixels: over 1001 in a module",
        PixelSingle = "pixels: cluster of one",
        PixelListFull = "pixels: cluster of over four",
        PixelPhiSaturates = "pixels: channels_in_phi saturates",
        PixelEtaSaturates = "pixels: channels_in_eta saturates",
        PixelTotSaturates = "pixels: total_tot saturates",
        StripFraming = "strips: broken framing",
        StripEmpty = "strips: empty event",
        StripFlags = "strips: error flags passed on",
        StripUnknownModule = "strips: module not in the table",
        StripOutside = "strips: strip outside its module",
        StripModuleEmptied = "strips: module left empty",
        StripLookalike = "strips: payload with the footer's flag",
        StripRepeated = "strips: repeated strip",
        StripMapCrossesChip = "strips: map reaches the next chip",
        StripBothRows = "strips: both rows of a module",
        StripSingle = "strips: cluster of one",
        StripListFull = "strips: cluster of over four",
        StripCrossesChip = "strips: cluster across chips",
        StripPhiSaturates = "strips: channels_in_phi saturates",
        StripClosed = "strips: cluster closed at 255",
        AngleOnAxis = "position: y exactly 0",
        AngleAtPi = "position: phi beside ±π",
        SliceEmpty = "slicing: empty slice",
        SliceModuleSplit = "slicing: part of a module kept",
        SlicePhiLimit = "slicing: hit at the limit in phi",
        SliceLowZLimit = "slicing: hit beside the lower limit in z",
        SliceHighZLimit = "slicing: hit at the upper limit in z",
        SlicesFull = "slicing: output exactly full",
        SlicesOverflow = "slicing: output overflows",
        TrackFiveHits = "tracks: five hits",
        TrackWithoutLayer0 = "tracks: no hit in layer 0",
        TrackWithoutLayer1 = "tracks: no hit in layer 1",
        TrackWithoutLayer2 = "tracks: no hit in layer 2",
        TrackWithoutLayer3 = "tracks: no hit in layer 3",
        TrackWithoutLayer4 = "tracks: no hit in layer 4",
        TrackSharedSeed = "tracks: several middle hits for one pair",
        TrackBetterHit = "tracks: choice between hits",
        TrackTie = "tracks: tie between hits",
        TrackSlopeLimit = "tracks: slope at its limit",
        TrackZ0Limit = "tracks: z0 at its limit",
        TrackCurvatureLimit = "tracks: curvature at its limit",
        TrackD0Limit = "tracks: d0 at its limit",
        TrackPhiLimit = "tracks: phi at its limit",
        TrackZWindowLimit = "tracks: hit at the edge of the z window",
        TrackUWindowLimit = "tracks: hit at the edge of the u window",
        TrackScoreLimit = "tracks: score at its limit",
        TrackScoreCut = "tracks: cut by score",
        TrackNegativeEta = "tracks: negative eta",
        TrackMomentumSaturates = "tracks: qoverpt saturates",
        TracksFull = "tracks: output exactly full",
        TracksOverflow = "tracks: output overflows",
        ClustersOverflow = "a stream of clusters overflows (needs a small capacity)",
        ContainerOverflow = "a container overflows (needs few columns)",
        PositionSaturates = "a position saturates (needs another geometry)",
        LaterFraming = "broken framing after clustering (needs that stage's own input)",
        L2gDropped = "strip-l2g drops a cluster (needs that stage's own input)",
        UnknownSlice = "slice not in the list (needs that stage's own input)",
        DefectZeroRdo = "processHits: D1, an RDO that is all zero",
        DefectErasedHit = "processHits: D2, a hit erased",
        DefectLongRun = "processHits: D3, a run of 256 strips",
        DefectRowWithoutLast = "processHits: D4, a row without last",
        DefectWideCluster = "processHits: D5, a cluster of 64 strips",
        DefectLastwordByRow = "processHits: D6, both rows in the final module",
    }
}

impl Case {
    /// Whether only [`strip_clustering`](super::strip_clustering) reaches it.
    pub fn needs_strip_clustering(self) -> bool {
        (Self::StripFraming as usize..=Self::StripClosed as usize).contains(&(self as usize))
    }

    /// Whether only [`process_hits`](super::process_hits) reaches it.
    pub fn needs_process_hits(self) -> bool {
        self as usize >= Self::DefectZeroRdo as usize
    }
}
