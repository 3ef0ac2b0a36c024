//! The choices that hold for a whole run.

/// Which of CMSSW's two versions of the reconstruction to follow. The values are those that the
/// kernels take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rules {
    /// The portable (GPU) kernels, with their defects.
    Portable = 0,
    /// The CPU code: a saturated channel is not fitted, the baseline term of a ratio is always
    /// squared, FNNLS never divides zero by zero, and the in-time entry of `oot` is 0.
    Cpu = 1,
}

/// What both stages are told. The default is the portable rules, with timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The rules to follow.
    pub rules: Rules,
    /// Whether times are computed.
    pub timing: bool,
}

impl Settings {
    /// These rules, with or without timing.
    pub const fn new(rules: Rules, timing: bool) -> Self {
        Self { rules, timing }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Rules::Portable, true)
    }
}
