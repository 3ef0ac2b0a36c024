//! Pulses as the front end would digitise them.

use core::array::from_fn;

use lockstep_core::ecal::{Gain, IN_TIME, SAMPLES, Sample};

use crate::Rng;
use crate::ecal::Calibration;
use crate::ecal::approx::{exp, log};
use crate::ecal::conditions::{PEAK, TEMPLATE};
use crate::ecal::matrix::{Vector, dot};

/// The amplifier leaves a gain rather than pass this count.
pub const SWITCH_ABOVE: u16 = 4079;
/// After a switch, the amplifier stays at the lower gain for this many more samples.
const HOLD: usize = 5;
const GAINS: [Gain; 3] = [Gain::X12, Gain::X6, Gain::X1];

/// A kind of channel to simulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PulseClass {
    /// No pulse.
    Noise,
    /// A pulse near the noise.
    Small,
    /// Tens to hundreds of counts.
    Medium,
    /// Up to the end of gain 12.
    Large,
    /// With pulses from other bunch crossings.
    Pileup,
    /// Up to 20 ns early or late.
    Shift,
    /// High enough for gain 6.
    Gain6,
    /// High enough for gain 1.
    Gain1,
    /// A gain switch, with the sample before it too low.
    Slew,
    /// Beyond gain 1.
    Saturated,
    /// A gain switch caused by another bunch crossing.
    EarlySwitch,
    /// A spike, a wrong baseline or a negative pulse.
    Odd,
    /// Any 16-bit words.
    Arbitrary,
}

impl PulseClass {
    /// Every class, with its name.
    pub const NAMED: &[(&str, Self)] = &[
        ("noise", Self::Noise),
        ("small", Self::Small),
        ("medium", Self::Medium),
        ("large", Self::Large),
        ("pileup", Self::Pileup),
        ("shift", Self::Shift),
        ("gain6", Self::Gain6),
        ("gain1", Self::Gain1),
        ("slew", Self::Slew),
        ("saturated", Self::Saturated),
        ("early_switch", Self::EarlySwitch),
        ("odd", Self::Odd),
        ("arbitrary", Self::Arbitrary),
    ];

    /// A class from a mix that is far harsher than collisions, which are mostly noise.
    pub(super) fn mixed(rng: &mut Rng) -> Self {
        match rng.below(100) {
            0..10 => Self::Noise,
            10..25 => Self::Small,
            25..38 => Self::Medium,
            38..46 => Self::Large,
            46..62 => Self::Pileup,
            62..75 => Self::Shift,
            75..81 => Self::Gain6,
            81..86 => Self::Gain1,
            86..91 => Self::Slew,
            91..95 => Self::Saturated,
            95..97 => Self::EarlySwitch,
            97..99 => Self::Odd,
            _ => Self::Arbitrary,
        }
    }

    pub(super) fn simulate(self, calibration: &Calibration, rng: &mut Rng) -> [Sample; SAMPLES] {
        let [end_x12, end_x6, end_x1]: [f32; 3] = from_fn(|range| {
            (f32::from(SWITCH_ABOVE) - calibration.mean[range]) * calibration.factors()[range]
        });
        let (height, delay) = match self {
            Self::Arbitrary => return from_fn(|_| Sample(rng.bits() as u16)),
            Self::Noise => (0.0, 0.0),
            Self::Small => (spread(rng, 1.0, 30.0), 0.0),
            Self::Medium | Self::Odd => (spread(rng, 30.0, 500.0), 0.0),
            Self::Large => (spread(rng, 500.0, end_x12), 0.0),
            Self::Pileup | Self::EarlySwitch => (spread(rng, 2.0, 2000.0), 0.0),
            Self::Shift => (spread(rng, 10.0, end_x12), uniform(rng, -0.8, 0.8)),
            Self::Gain6 => (uniform(rng, end_x12, end_x6), uniform(rng, -0.3, 0.3)),
            Self::Gain1 => (uniform(rng, end_x6, end_x1), uniform(rng, -0.4, 0.4)),
            Self::Slew => (spread(rng, end_x12, end_x1), 0.0),
            Self::Saturated => (uniform(rng, end_x1, 3.0 * end_x1), 0.0),
        };
        let mut signal = Signal::pulse(calibration, height, delay);
        match self {
            Self::Pileup => {
                for _ in 0..rng.between(1, 5) {
                    signal.add(out_of_time(rng), spread(rng, 1.0, 300.0));
                }
            }
            Self::EarlySwitch => signal.add(out_of_time(rng), spread(rng, end_x12, end_x1)),
            Self::Slew => signal.slew(end_x12, uniform(rng, 0.7, 0.97)),
            Self::Odd => match rng.below(3) {
                0 => signal.values[rng.below(SAMPLES as u32) as usize] += spread(rng, 20.0, 3000.0),
                1 => signal.offset(uniform(rng, -60.0, 60.0)),
                _ => signal.add(IN_TIME, -1.3 * height),
            },
            _ => {}
        }
        signal.digitise(noise(calibration, rng))
    }
}

/// What reaches the amplifier, in counts at gain 12.
pub struct Signal<'a> {
    calibration: &'a Calibration,
    values: Vector,
}

impl<'a> Signal<'a> {
    /// One pulse that peaks `delay` samples after the in-time one: a Catmull-Rom spline through the template.
    pub fn pulse(calibration: &'a Calibration, height: f32, delay: f32) -> Self {
        let whole = libm::floorf(-delay);
        let t = -delay - whole;
        let weights = [
            t * ((2.0 - t) * t - 1.0) / 2.0,
            (t * t * (3.0 * t - 5.0) + 2.0) / 2.0,
            t * ((4.0 - 3.0 * t) * t + 1.0) / 2.0,
            t * t * (t - 1.0) / 2.0,
        ];
        let first = whole as isize + PEAK as isize - IN_TIME as isize - 1;
        let knots: [f32; SAMPLES + 3] = from_fn(|knot| {
            let at = knot.checked_add_signed(first);
            at.map_or(0.0, |at| calibration.pulse_template[at.min(TEMPLATE - 1)])
        });
        Self { calibration, values: from_fn(|i| height * dot(&weights, &knots[i..]).max(0.0)) }
    }

    /// Adds a pulse that peaks at a sample.
    pub fn add(&mut self, peak: usize, height: f32) {
        for i in peak.saturating_sub(PEAK)..SAMPLES {
            self.values[i] += height * self.calibration.pulse_template[i + PEAK - peak];
        }
    }

    fn offset(&mut self, counts: f32) {
        self.values.iter_mut().for_each(|value| *value += counts);
    }

    fn slew(&mut self, switch_above: f32, fraction: f32) {
        if let Some(before) = self.values[1..].iter().position(|&value| value > switch_above) {
            self.values[before] *= fraction;
        }
    }

    /// `noise` is in units of each sample's rms.
    pub fn digitise(&self, noise: Vector) -> [Sample; SAMPLES] {
        let Calibration { mean, rms, .. } = self.calibration;
        let scales = self.calibration.factors().map(f32::recip);
        let (mut range, mut held_until) = (0, 0);
        from_fn(|i| {
            let counts: [f32; 3] =
                from_fn(|r| mean[r] + self.values[i] * scales[r] + noise[i] * rms[r]);
            let overflows = |range: usize| counts[range] > f32::from(SWITCH_ABOVE);
            let needed = usize::from(overflows(0)) + usize::from(overflows(0) & overflows(1));
            if needed > range {
                held_until = i + HOLD;
            }
            range = if i <= held_until { needed.max(range) } else { needed };
            let gain = if counts[range] > f32::from(Sample::FULL_SCALE) {
                Gain::Saturated
            } else {
                GAINS[range]
            };
            Sample::clipped(gain, (counts[range] + 0.5) as u16)
        })
    }
}

/// Nearly Gaussian noise of rms 1, in which neighbours have the correlation of gain 12.
pub fn noise(calibration: &Calibration, rng: &mut Rng) -> Vector {
    /// The mean and rms of the sum of eight random bytes.
    const SUM: (f32, f32) = (1020.0, 209.0);
    let [variance, covariance, ..] = calibration.noise[0];
    let kept = if variance > covariance.abs() { covariance / variance } else { 0.0 };
    let renewed = libm::sqrtf(1.0 - kept * kept);
    let mut gaussian = || {
        let sum: u32 = rng.bits().to_le_bytes().into_iter().map(u32::from).sum();
        (sum as f32 - SUM.0) * SUM.1.recip()
    };
    let mut level = gaussian();
    from_fn(|_| {
        level = kept * level + renewed * gaussian();
        level
    })
}

pub fn uniform(rng: &mut Rng, low: f32, high: f32) -> f32 {
    rng.real(low.into(), high.into()) as f32
}

/// Uniform in its logarithm.
pub fn spread(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low * exp(uniform(rng, 0.0, log((high / low).max(1.0))))
}

fn out_of_time(rng: &mut Rng) -> usize {
    (IN_TIME + rng.between(1, SAMPLES as u32 - 1) as usize) % SAMPLES
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecal::defaults::CALIBRATIONS;
    use crate::{Draw, Style};

    fn words(height: f32, delay: f32) -> [u16; SAMPLES] {
        Signal::pulse(&CALIBRATIONS[0], height, delay).digitise([0.0; _]).map(|sample| sample.0)
    }

    #[test]
    fn a_pulse_is_its_template_on_the_pedestal_and_moves_with_its_delay() {
        let counts = |delay| words(1000.0, delay).map(|word| word - 0x1000 - 200);
        assert_eq!(counts(0.0), [0, 0, 0, 11, 758, 1000, 888, 674, 474, 320]);
        assert_eq!(counts(1.0), [0, 0, 0, 0, 11, 758, 1000, 888, 674, 474]);
        assert!((758..1000).contains(&counts(0.5)[5]));
    }

    #[test]
    fn the_gain_drops_is_held_and_saturates() {
        let gains = |height, delay| words(height, delay).map(|word| Sample(word).gain_id());
        assert_eq!(gains(3879.0, 0.0), [1; 10]);
        assert_eq!(gains(3880.0, -2.0), [1, 1, 1, 2, 2, 2, 2, 2, 2, 1]);
        assert_eq!(gains(9000.0, 0.0), [1, 1, 1, 1, 2, 3, 3, 3, 3, 3]);
        assert_eq!(gains(50_000.0, 0.0), [1, 1, 1, 1, 3, 0, 3, 3, 3, 3]);
        assert_eq!(words(50_000.0, 0.0)[5], 4095);
    }

    #[test]
    fn noise_has_the_calibrated_size_and_correlation() {
        let rng = &mut Draw::new(1, 0, Style::Plain).rng();
        let draws: Vec<_> = (0..20_000).map(|_| noise(&CALIBRATIONS[0], rng)).collect();
        let moment = |i: usize, j: usize| {
            draws.iter().map(|noise| noise[i] * noise[j]).sum::<f32>() / 20_000.0
        };
        assert!((moment(4, 4) - 1.0).abs() < 0.03 && (moment(4, 5) - 0.71).abs() < 0.03);
    }
}
