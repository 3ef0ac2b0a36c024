//! Samples made to find faults: a plausible or an extreme channel, then a few edits that each put
//! some value on a limit of the word formats or on a threshold of the algorithm.

use core::array::from_fn;

use lockstep_core::Word;
use lockstep_core::ecal::{Gain, IN_TIME, SAMPLES, Sample};

use super::PulseClass;
use super::simulate::{SWITCH_ABOVE, Signal, noise, spread, uniform};
use crate::Rng;
use crate::ecal::conditions::{GainRange, PEAK};
use crate::ecal::correction::SWITCHED_LIMITS_ABOVE;
use crate::ecal::ratio::RATIO_MARGIN;
use crate::ecal::{Calibration, Case, Parameters};

pub type Samples = [Sample; SAMPLES];

/// In `low..=high`, and mostly at a limit, in the middle, or where a carry runs through the bits.
pub fn notable(rng: &mut Rng, low: u32, high: u32) -> u32 {
    match rng.below(8) {
        0 => ((1 << rng.between(1, high.ilog2())) - rng.below(2)).clamp(low, high),
        1 => (low + high) / 2 + rng.below(2),
        _ => rng.near_limits(low, high),
    }
}

/// Makes one crystal's samples.
pub struct SampleMaker<'a> {
    pub calibration: &'a Calibration,
    pub parameters: &'a Parameters,
    pub rng: &'a mut Rng,
}

impl SampleMaker<'_> {
    pub fn any(&mut self) -> Samples {
        let samples = match self.rng.below(16) {
            0 => [self.word(); SAMPLES],
            1 => from_fn(|_| self.word()),
            2 => {
                let (words, edge) = ([self.word(), self.word()], self.position());
                from_fn(|i| words[usize::from(i >= edge)])
            }
            3 => {
                let gain = self.gain();
                from_fn(|_| Sample::clipped(gain, self.count(gain)))
            }
            4 => self.ripple(),
            5 | 6 => self.noiseless(),
            7 => self.displaced(),
            8 => self.crowded(),
            9 => return self.at_a_threshold(),
            _ => {
                let (_, class) =
                    PulseClass::NAMED[self.rng.below(PulseClass::NAMED.len() as u32) as usize];
                class.simulate(self.calibration, self.rng)
            }
        };
        self.edited(samples)
    }

    /// Samples that are likelier than others to reach a case.
    pub fn aim_at(&mut self, case: Case) -> Samples {
        let class = match case {
            Case::AllPulsesFree | Case::ToleranceDoubled | Case::IterationLimit => {
                return self.crowded();
            }
            Case::ZeroOverZero | Case::SameChoice => return self.noiseless(),
            Case::Early | Case::Late => return self.displaced(),
            Case::FitOnePass | Case::WorseThanNull | Case::NoRatio => return self.ripple(),
            Case::Gain6 | Case::NoiseGain6 | Case::Slew | Case::MaxSample => PulseClass::Gain6,
            Case::Gain1 | Case::NoiseGain1 | Case::AboveBiasTable | Case::SwitchedLimits => {
                PulseClass::Gain1
            }
            Case::SaturatedInTime | Case::SaturatedElsewhere | Case::SaturatedRun => {
                PulseClass::Saturated
            }
            Case::TimeFromShape | Case::TimeBlended => PulseClass::Small,
            Case::FitPassLimit => PulseClass::Shift,
            Case::NotANumber | Case::NegativeAmplitude | Case::SpareBits => PulseClass::Arbitrary,
            _ => return self.any(),
        };
        class.simulate(self.calibration, self.rng)
    }

    pub fn edited(&mut self, mut samples: Samples) -> Samples {
        for _ in 0..self.rng.pick([0, 0, 1, 1, 1, 2, 2, 3]) {
            self.edit(&mut samples);
        }
        samples
    }

    fn edit(&mut self, samples: &mut Samples) {
        let at = self.position();
        let sample = samples[at];
        match self.rng.below(12) {
            0 | 1 => samples[at] = self.word(),
            2 => samples[at] = sample.wrapping(Sample::ADC, self.count(sample.gain()).into()),
            3 => samples[at] = sample.wrapping(Sample::SPARE, self.rng.between(1, 3).into()),
            4 => samples[at] = samples[self.position()],
            5 => samples[at] = Sample(sample.0 ^ 1 << self.rng.below(u16::BITS)),
            6 | 7 => {
                let (other, length) = (self.gain(), self.rng.pick([1, 1, 2, 4, 5, 5, 6, SAMPLES]));
                let gain = self.rng.pick([Gain::Saturated, other]);
                for sample in samples[at..].iter_mut().take(length) {
                    *sample = sample.wrapping(Sample::GAIN_ID, gain as i64);
                }
            }
            8 => {
                // The step between the first two samples decides the baseline.
                let limit = 3.0 * self.calibration.rms_x12();
                let step =
                    (limit + self.rng.pick([-1.0, 0.0, 1.0])) as i64 * self.rng.pick([-1, 1]);
                samples[1] = samples[0]
                    .saturating(Sample::ADC, i64::from(samples[0].adc()).saturating_add(step));
            }
            9 => self.set_ratio(samples, at.max(3)),
            _ => {
                // Where a switch makes the in-time sample the amplitude, this hits a height exactly.
                let gain = self.rng.pick([Gain::X12, Gain::X6, Gain::X1]);
                let range = GainRange::from(gain) as usize;
                let signal = self.height() * self.calibration.pulse_template[PEAK];
                let count =
                    self.calibration.mean[range] + signal / self.calibration.factors()[range];
                samples[IN_TIME] =
                    Sample::clipped(gain, (count + self.rng.pick([0.5, 0.5, -0.5, 1.5])) as u16);
            }
        }
    }

    /// Puts the ratio of a sample's predecessor to it on a limit.
    fn set_ratio(&mut self, samples: &mut Samples, at: usize) {
        let Parameters { time_fit_lower, time_fit_upper, .. } = *self.parameters;
        let (ratio, unit) = self.rng.pick([
            (time_fit_lower, 10),
            (time_fit_upper, 10),
            (1.0, 1),
            (RATIO_MARGIN, 1000),
        ]);
        let baseline = samples[0].adc();
        let later = (samples[at].adc().saturating_sub(baseline) / unit + 1) * unit;
        samples[1] = samples[0];
        samples[at - 1] = Sample::clipped(
            Gain::X12,
            baseline.saturating_add((ratio * f32::from(later) + 0.5) as u16),
        );
        samples[at] = Sample::clipped(Gain::X12, baseline + later);
    }

    /// A few counts about the pedestal, where ties and small thresholds abound.
    pub fn ripple(&mut self) -> Samples {
        let (reach, pedestal) = (self.rng.pick([0, 1, 2, 4, 8]), self.calibration.mean[0] + 0.5);
        let lowest = pedestal - self.rng.below(3) as f32;
        from_fn(|_| Sample::clipped(Gain::X12, (lowest + self.rng.between(0, reach) as f32) as u16))
    }

    /// An exact pulse, whose fit leaves gradients and heights at or next to zero.
    fn noiseless(&mut self) -> Samples {
        let mut signal = Signal::pulse(self.calibration, 0.0, 0.0);
        for _ in 0..self.rng.pick([1, 1, 1, 2]) {
            let elsewhere = self.position();
            signal.add(self.rng.pick([IN_TIME, elsewhere]), self.height());
        }
        signal.digitise([0.0; _])
    }

    /// A pulse at any time whose amplitude is exactly a threshold, or one count from it.
    ///
    /// Only a channel that is not fitted has such an amplitude. A gain switch in the last sample can
    /// make it one, and leaves the in-time sample its finest steps.
    fn at_a_threshold(&mut self) -> Samples {
        let threshold = self.parameters.amplitude_threshold * self.calibration.rms_x12();
        let any = self.height();
        let height = self.rng.pick([SWITCHED_LIMITS_ABOVE, threshold, any]);
        let pulse = Signal::pulse(self.calibration, height, uniform(self.rng, -0.6, 0.6));
        let mut samples = pulse.digitise([0.0; _]);
        let [mean_x12, mean_x6, _] = self.calibration.mean;
        let peak = mean_x12 + height * self.calibration.pulse_template[PEAK];
        samples[IN_TIME] =
            Sample::clipped(Gain::X12, (peak + self.rng.pick([0.5, 0.5, -0.5, 1.5])) as u16);
        let tail =
            (f32::from(samples[SAMPLES - 1].adc()) - mean_x12) / self.calibration.gain12_over_6;
        samples[SAMPLES - 1] = Sample::clipped(Gain::X6, (mean_x6 + tail) as u16);
        samples
    }

    /// A pulse at any time, and mostly near the limits of being in time.
    pub fn displaced(&mut self) -> Samples {
        let reach = self.rng.pick([0.3, 1.0, 6.0]);
        let signal =
            Signal::pulse(self.calibration, self.height(), uniform(self.rng, -reach, reach));
        signal.digitise(noise(self.calibration, self.rng))
    }

    /// A pulse in nearly every bunch crossing.
    fn crowded(&mut self) -> Samples {
        let mut signal = Signal::pulse(self.calibration, 0.0, 0.0);
        let most = spread(self.rng, 10.0, 20_000.0);
        for peak in 0..SAMPLES {
            signal.add(peak, uniform(self.rng, -0.1 * most, most).max(0.0));
        }
        signal.digitise(noise(self.calibration, self.rng))
    }

    /// A height in counts at gain 12, and mostly one at which something changes.
    fn height(&mut self) -> f32 {
        let (rms, (bias_points, _)) = (self.calibration.rms_x12(), self.parameters.time_bias());
        let range = self.rng.below(3) as usize;
        match self.rng.below(8) {
            0 => rms * self.rng.pick([5.0, 10.0, self.parameters.amplitude_threshold]),
            1 => SWITCHED_LIMITS_ABOVE,
            2 | 3 => bias_points[self.rng.near_limits(0, bias_points.len() as u32 - 1) as usize],
            4 => {
                let end = f32::from(self.rng.pick([SWITCH_ABOVE, Sample::FULL_SCALE]));
                (end - self.calibration.mean[range]) * self.calibration.factors()[range]
            }
            _ => spread(self.rng, 1.0, 100_000.0),
        }
    }

    fn position(&mut self) -> usize {
        let any = self.rng.below(SAMPLES as u32) as usize;
        self.rng.pick([any, any, any, any, 0, IN_TIME, SAMPLES - 1])
    }

    fn gain(&mut self) -> Gain {
        self.rng.pick([Gain::Saturated, Gain::X12, Gain::X6, Gain::X1])
    }

    fn count(&mut self, gain: Gain) -> u16 {
        let pedestal = self.calibration.mean[GainRange::from(gain) as usize];
        match self.rng.below(12) {
            0 | 1 => (pedestal + self.rng.pick([-0.5, 0.5, 0.5, 1.5, 2.5])) as u16,
            2 => SWITCH_ABOVE + self.rng.pick([0, 1]),
            _ => notable(self.rng, 0, Sample::FULL_SCALE.into()) as u16,
        }
    }

    fn word(&mut self) -> Sample {
        let gain = self.gain();
        let spare = self.rng.pick([0, 0, 0, 0, 1, 2, 3, 3]);
        Sample::clipped(gain, self.count(gain)).wrapping(Sample::SPARE, spare)
    }
}
