//! Constants drawn at random, for firmware that leans on some property of the usual ones.
//!
//! About half of the values stay round, so that whole counts can land exactly on a threshold.

use lockstep_core::ecal::{SAMPLES, Subdetector};

use super::conditions::PEAK;
use super::{Calibration, Conditions, Parameters};
use crate::Rng;

/// `value`, or as often one that is up to this fraction away from it.
fn perhaps_moved(value: f32, reach: f64, rng: &mut Rng) -> f32 {
    if rng.one_in(2) { value } else { value * rng.real(1.0 - reach, 1.0 + reach) as f32 }
}

impl Parameters {
    /// Sound parameters of any kind, with limits that differ enough for a flag to show which was used.
    pub fn random(subdetector: Subdetector, rng: &mut Rng) -> Self {
        let usual = *Conditions::DEFAULT.parameters(subdetector);
        let [first, second, any] = [(); 3].map(|()| 1 << rng.below(SAMPLES as u32));
        let masked = rng.pick([0, any, any, first | second, 1 << 9, 1 << 8, 1, 0b11_0000_0001]);
        let (tight, loose) = (rng.pick([0.0, 0.5, 1.0]), rng.pick([3.0, 5.0, 1000.0]));
        let (g12, g61) = rng.pick([(tight, loose), (loose, tight)]);
        let mut parameters = Self {
            gain_switch_use_max_sample: match subdetector {
                Subdetector::Barrel => (!rng.one_in(4)).into(),
                Subdetector::Endcap => rng.below(2),
            },
            sample_mask: usual.sample_mask & !masked,
            alpha: perhaps_moved(usual.alpha, 0.7, rng),
            beta: perhaps_moved(usual.beta, 0.3, rng),
            time_fit_poly: usual.time_fit_poly.map(|term| perhaps_moved(term, 0.001, rng)),
            time_fit_lower: rng.pick([0.1, 0.2, 0.5]),
            time_fit_upper: rng.pick([1.0, 1.2, 1.5]),
            time_constant_term_ns: perhaps_moved(usual.time_constant_term_ns, 0.5, rng),
            time_nconst_ns: perhaps_moved(usual.time_nconst_ns, 0.5, rng),
            time_offset_ns: perhaps_moved(rng.pick([-2.0, 0.0, 1.5]), 0.5, rng),
            amplitude_threshold: rng.pick([0.0, 8.0, 16.0, 48.0]),
            oot_g12_plus: g12,
            oot_g12_minus: perhaps_moved(g12, 0.9, rng),
            oot_g61_plus: perhaps_moved(g61, 0.9, rng),
            oot_g61_minus: g61,
            time_bias_points: rng.pick([1, 2, 33, 65, 100, 127, 128, 128]),
            time_bias_amplitude: [0.0; _],
            time_bias_shift_ns: [0.0; _],
        };
        let table =
            parameters.time_bias_amplitude.iter_mut().zip(&mut parameters.time_bias_shift_ns);
        let mut amplitude = rng.below(20);
        for (point, shift) in table.take(parameters.time_bias_points as usize) {
            // A point may repeat, which makes a step.
            amplitude += 2 * rng.below(8 + amplitude / 20);
            (*point, *shift) = (amplitude as f32, rng.real(-1.0, 1.0) as f32);
        }
        parameters
    }
}

impl Calibration {
    /// A sound calibration that differs between the gains. One in 32 has no noise, and so no fit.
    pub fn random(subdetector: Subdetector, rng: &mut Rng) -> Self {
        let usual = Conditions::DEFAULT.calibrations()[subdetector as usize];
        let scale = perhaps_moved(1.0, 0.9, rng);
        let mut calibration = Self {
            mean: [(); 3].map(|()| perhaps_moved(rng.between(100, 400) as f32, 0.1, rng)),
            rms: [(); 3].map(|()| perhaps_moved(rng.between(2, 12) as f32 / 4.0, 0.1, rng)),
            gain12_over_6: perhaps_moved(usual.gain12_over_6, 0.1, rng),
            gain6_over_1: perhaps_moved(usual.gain6_over_1, 0.1, rng),
            time_calib_ns: rng.below(2) as f32 * rng.real(-3.0, 3.0) as f32,
            pulse_template: usual.pulse_template.map(|sample| perhaps_moved(sample, 0.02, rng)),
            pulse_covariance: usual.pulse_covariance.map(|row| row.map(|value| value * scale)),
            noise: usual.noise,
        };
        // The built-in covariance is 0 at the peak, which would hide firmware that never reads it.
        calibration.pulse_covariance[PEAK][PEAK] = rng.pick([0.0, 1e-5]);
        if rng.one_in(32) {
            calibration.rms[0] = 0.0;
        } else if rng.one_in(16) {
            // Only in a very noisy channel is a gradient as small as the tolerance of FNNLS.
            let louder = (1 << rng.between(4, 20)) as f32;
            calibration.rms = calibration.rms.map(|rms| rms * louder);
        } else if rng.one_in(32) {
            // In fixed point, so little noise would be taken for none.
            let quieter = (1 << rng.between(4, 12)) as f32;
            calibration.rms = calibration.rms.map(|rms| rms / quieter);
        }
        calibration.with_usual_correlations(subdetector)
    }

    /// [`Self::with_noise`], with the correlations of the subdetector's default.
    pub(super) fn with_usual_correlations(self, subdetector: Subdetector) -> Self {
        let usual = Conditions::DEFAULT.calibrations()[subdetector as usize].noise;
        self.with_noise(&usual.map(|noise| noise.map(|value| (value / noise[0]).into())))
    }
}
