//! What can be wrong with the input and the conditions of a stage.

use lockstep_core::ecal::IdError;

/// The most points in a table of time bias.
pub const BIAS_CAPACITY: usize = 128;

/// Why a stage could not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A channel's id names no crystal.
    #[error("channel {channel}: {cause}")]
    Id {
        /// The channel's position in the input.
        channel: usize,
        /// What is wrong with its id.
        cause: IdError,
    },
    /// A buffer does not have the length that the others call for.
    #[error("{buffer} has {found} words, but needs {needed}")]
    Length {
        /// The buffer's name.
        buffer: &'static str,
        /// Its length.
        found: usize,
        /// The length that it should have.
        needed: usize,
    },
    /// A crystal's calibration is missing.
    #[error("calibration_index holds {index}, but there are only {count} calibrations")]
    NoCalibration {
        /// The position asked for.
        index: u32,
        /// The number of calibrations.
        count: usize,
    },
    /// A table of time bias is empty, too long or out of order.
    #[error("a table of time bias needs 1 to {} ascending amplitudes", BIAS_CAPACITY)]
    BiasTable,
    /// A constant is infinite or NaN.
    #[error("a constant, or a noise variance that follows from the constants, is not finite")]
    NotFinite,
    /// The analytic pulse has no shape.
    #[error("alpha and beta must be positive")]
    PulseShape,
}

impl Error {
    pub(super) fn check_length(
        buffer: &'static str,
        found: usize,
        needed: usize,
    ) -> Result<(), Self> {
        if found == needed { Ok(()) } else { Err(Self::Length { buffer, found, needed }) }
    }
}
