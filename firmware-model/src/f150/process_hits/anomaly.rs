//! The kernel's apparent defects, and the inputs for which it has no defined result.

use core::fmt;

use lockstep_core::f150::words::ModuleHeader;

use crate::f150::Case;

/// Something unintended that an input can make ATLAS's strip clustering do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Anomaly {
    /// D1: an RDO that is all zero is skipped.
    ZeroRdo,
    /// D2: a hit erases earlier hits up to four strips above it.
    ErasedHit,
    /// D3: a run of 256 strips or more is not split, and its `nstrips` wraps.
    LongRun,
    /// D4: a row whose top was erased has no `last`, and may lose its final cluster.
    RowWithoutLast,
    /// D5: `channels_in_phi` wraps at 64.
    WideCluster,
    /// D6: in the final module, row 0 ends with `lastword` although row 1 follows.
    LastwordByRow,
    /// U1: an RDO names strip 1916 or a higher one.
    BeyondRow,
    /// U2: a row has more than 500 clusters.
    CrowdedRow,
    /// U3: the input ends with the word that closes a module.
    ReadPastEnd,
}

impl Anomaly {
    /// The case that a defect reaches. An undefined input has none.
    pub const fn case(self) -> Option<Case> {
        Some(match self {
            Self::ZeroRdo => Case::DefectZeroRdo,
            Self::ErasedHit => Case::DefectErasedHit,
            Self::LongRun => Case::DefectLongRun,
            Self::RowWithoutLast => Case::DefectRowWithoutLast,
            Self::WideCluster => Case::DefectWideCluster,
            Self::LastwordByRow => Case::DefectLastwordByRow,
            Self::BeyondRow | Self::CrowdedRow | Self::ReadPastEnd => return None,
        })
    }

    /// Whether the real kernel has no defined result.
    pub const fn is_undefined(self) -> bool {
        self.case().is_none()
    }
}

impl fmt::Display for Anomaly {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::ZeroRdo => "D1 (an RDO that is all zero is skipped)",
            Self::ErasedHit => "D2 (a hit erases earlier hits up to four strips above it)",
            Self::LongRun => "D3 (a run of 256 strips or more is not split)",
            Self::RowWithoutLast => "D4 (a row whose top was erased has no last)",
            Self::WideCluster => "D5 (channels_in_phi wraps at 64)",
            Self::LastwordByRow => "D6 (lastword is set for each row of the final module)",
            Self::BeyondRow => "U1 (an RDO names strip 1916 or a higher one)",
            Self::CrowdedRow => "U2 (a row has more than 500 clusters)",
            Self::ReadPastEnd => "U3 (the result depends on the word after the input)",
        })
    }
}

/// Where an input meets an [`Anomaly`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sighting {
    /// What it meets.
    pub anomaly: Anomaly,
    /// The word of the RDO at fault, or the word that closes the module if no single RDO is.
    pub index: usize,
    /// The module.
    pub module: ModuleHeader,
}
