//! The CMS electromagnetic calorimeter: samples, crystal ids and the results of the multifit.
//!
//! A channel is one [`DetId`] and [`SAMPLES`] [`Sample`]s, 25 ns apart. The formats are those of
//! CMSSW's `EcalMGPASample`, `EBDetId`, `EEDetId` and `EcalUncalibratedRecHit`.

mod crystal;
mod id;
mod output;
mod sample;

pub use crystal::{Crystal, IdError, Subdetector};
pub use id::{BarrelId, DetId, EndcapId};
pub use output::{AMPLITUDE, AMPLITUDE_ERROR, CHI2, Flags, JITTER, JITTER_ERROR, OOT, PEDESTAL};
pub use sample::{Gain, Sample};

use crate::{Layout, Word};

/// The samples of a channel, and also the pulses fitted to them.
pub const SAMPLES: usize = 10;

/// The sample at which the in-time pulse peaks, and that pulse's place among the fitted ones.
pub const IN_TIME: usize = 5;

/// Every layout of this detector.
pub const LAYOUTS: &[Layout<'static>] = &[
    DetId::LAYOUT,
    BarrelId::LAYOUT,
    EndcapId::LAYOUT,
    Sample::LAYOUT,
    AMPLITUDE,
    AMPLITUDE_ERROR,
    PEDESTAL,
    CHI2,
    JITTER,
    JITTER_ERROR,
    OOT,
    Flags::LAYOUT,
];
