//! The times of one mode.

use crate::Times;

/// The device's times for the three steps of a mode.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Measurement {
    /// All inputs, from the host to the device.
    pub upload: Step,
    /// The kernel, whose loads and stores both count.
    pub kernel: Step,
    /// All outputs, from the device to the host.
    pub download: Step,
}

/// The times that it took to move some bytes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Step {
    /// The bytes moved each time.
    pub bytes: usize,
    /// The times.
    pub times: Times,
}

impl Step {
    /// Gigabytes a second at the median time; `None` if the device's clock did not move.
    pub fn rate(&self) -> Option<f64> {
        Some(self.bytes as f64 / self.times.median()).filter(|rate| rate.is_finite())
    }
}
