//! Constants made to find faults. CMSSW's defaults are the same at each gain and in each crystal, and
//! several are 0 or 1, so firmware that takes the wrong one, or none, still gives the right answer.

use lockstep_core::ecal::{Crystal, Subdetector};

use super::{Calibration, Conditions, Parameters};
use crate::{Draw, Style};

impl Parameters {
    /// The defaults, with a masked sample, a time offset, and four different limits.
    pub fn varied(subdetector: Subdetector) -> Self {
        let default = *Conditions::DEFAULT.parameters(subdetector);
        let (sample_mask, time_offset_ns) = match subdetector {
            Subdetector::Barrel => (0b11_1111_1011, 0.75),
            Subdetector::Endcap => (0b10_1111_1111, -1.25),
        };
        Self {
            sample_mask,
            time_offset_ns,
            oot_g12_plus: default.oot_g12_plus * 0.8,
            oot_g12_minus: default.oot_g12_minus * 1.2,
            oot_g61_plus: default.oot_g61_plus * 1.4,
            oot_g61_minus: default.oot_g61_minus * 0.6,
            ..default
        }
    }
}

impl Calibration {
    /// How many [`Self::varied`] calibrations the crystals of a subdetector take in turn. It divides no
    /// length of a ring or a row, so an index that is off by one of those finds another calibration.
    pub const VARIANTS: u32 = 31;

    /// A crystal's default, with every value moved. Neighbouring crystals differ.
    pub fn varied(crystal: Crystal) -> Self {
        let subdetector = crystal.subdetector();
        let variant = crystal.index() % Self::VARIANTS;
        let mut rng = Draw::new(subdetector as u64, variant.into(), Style::Plain).rng();
        let mut near = |value: f32, reach: f64| value * rng.real(1.0 - reach, 1.0 + reach) as f32;
        // Round pedestals and noise let counts land exactly on a threshold.
        let in_steps = |value: f32, step: f32| libm::roundf(value / step) * step;

        let default = Conditions::DEFAULT.calibration(crystal);
        let covariance_scale = near(1.0, 0.5);
        let varied = Self {
            mean: default.mean.map(|mean| in_steps(near(mean, 0.25), 0.5)),
            rms: default.rms.map(|rms| in_steps(near(rms, 0.3), 0.125)),
            gain12_over_6: near(default.gain12_over_6, 0.05),
            gain6_over_1: near(default.gain6_over_1, 0.05),
            time_calib_ns: near(2.0, 1.0) - 2.0,
            pulse_template: default.pulse_template.map(|sample| near(sample, 0.02)),
            pulse_covariance: default
                .pulse_covariance
                .map(|row| row.map(|value| value * covariance_scale)),
            noise: default.noise,
        };
        varied.with_usual_correlations(subdetector)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calibrations_differ_between_crystals_and_repeat_so_that_sets_stay_small() {
        let at = |index| Calibration::varied(Crystal::from_index(index).unwrap());
        for other in [1, 20, 100, 360, 30_600, 61_200] {
            assert_ne!(at(0).mean, at(other).mean, "{other}");
        }
        assert_eq!(at(61_200), at(61_231));
    }
}
