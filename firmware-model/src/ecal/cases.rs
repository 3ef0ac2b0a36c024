//! The branches of the multifit that a good test reaches.

use super::{Calibration, Conditions, Rules, Settings};
use crate::cases::cases;

cases! {
    /// A named branch of the multifit. Those of the timing stage come last.
    pub enum Case {
        BarrelMinus = "barrel at negative z",
        BarrelPlus = "barrel at positive z",
        EndcapMinus = "endcap at negative z",
        EndcapPlus = "endcap at positive z",
        SpareBits = "spare bits set",
        Gain6 = "sample at gain 6",
        Gain1 = "sample at gain 1",
        SaturatedInTime = "saturation starts at the in-time sample",
        SaturatedElsewhere = "saturation starts at another sample",
        SaturatedRun = "five saturated samples in a row",
        MaxSample = "amplitude from the in-time sample",
        NegativeAmplitude = "negative amplitude",
        Unfitted = "saturation or zero noise leaves no fit",
        NoiseGain6 = "fit with the noise of gain 6",
        NoiseGain1 = "fit with the noise of gain 1",
        FitOnePass = "fit ends after one pass",
        FitConverged = "fit converges",
        FitPassLimit = "fit reaches 50 passes",
        AllPulsesFree = "FNNLS frees all ten pulses",
        NoGradient = "FNNLS finds no pulse to free",
        SameChoice = "FNNLS repeats its choice",
        IterationLimit = "FNNLS reaches 500 iterations",
        ToleranceDoubled = "FNNLS doubles its tolerance",
        PulseBound = "FNNLS binds a pulse again",
        ZeroOverZero = "FNNLS meets zero over zero",
        NotANumber = "FNNLS solution is not a number",
        BaselineFromConditions = "baseline from the conditions",
        BaselineOneSample = "baseline from one sample",
        BaselineTwoSamples = "baseline from two samples",
        Slew = "sample dropped before a gain switch",
        NoUsableSample = "no usable sample",
        NoRatio = "no time, as no ratio is usable",
        WorseThanNull = "no time, as a flat line fits better",
        TimeFromShape = "time from the pulse shape",
        TimeBlended = "time blended from shape and polynomial",
        TimeFromPolynomial = "time from the polynomial",
        BelowBiasTable = "amplitude below the bias table",
        InBiasTable = "amplitude within the bias table",
        AboveBiasTable = "amplitude above the bias table",
        SwitchedLimits = "out-of-time limits for a gain switch",
        Early = "flagged early",
        Late = "flagged late",
    }
}

impl Case {
    /// False if these conditions and settings rule the case out.
    pub fn is_reachable(self, conditions: Conditions, settings: Settings) -> bool {
        match self {
            Self::Unfitted => {
                let is_silent = |calibration: &Calibration| calibration.rms_x12() == 0.0;
                settings.rules == Rules::Cpu || conditions.calibrations().iter().any(is_silent)
            }
            _ => settings.timing || (self as usize) < Self::BaselineFromConditions as usize,
        }
    }
}
