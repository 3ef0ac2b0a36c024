//! Calibration constants, laid out as the 32-bit words that the kernels read.

use lockstep_core::ecal::{Crystal, Gain, SAMPLES, Subdetector};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::error::{BIAS_CAPACITY, Error};

/// The samples of a pulse template.
pub const TEMPLATE: usize = 12;
/// The sample at which a template peaks.
pub const PEAK: usize = 2;

/// One of the amplifier's three ranges: an index into the arrays of a [`Calibration`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GainRange {
    X12,
    X6,
    X1,
}

impl From<Gain> for GainRange {
    fn from(gain: Gain) -> Self {
        match gain {
            Gain::X12 => Self::X12,
            Gain::X6 => Self::X6,
            Gain::X1 | Gain::Saturated => Self::X1,
        }
    }
}

/// The constants that may differ from crystal to crystal. Arrays of three are for gains 12, 6 and 1.
#[derive(Clone, Copy, Debug, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Calibration {
    /// The pedestals, in counts.
    pub mean: [f32; 3],
    /// The noise, in counts.
    pub rms: [f32; 3],
    /// The ratio of the highest gain to the middle one.
    pub gain12_over_6: f32,
    /// The ratio of the middle gain to the lowest.
    pub gain6_over_1: f32,
    /// Added to the time before it is judged out of time.
    pub time_calib_ns: f32,
    /// The shape of a pulse of height 1, which peaks at its third sample.
    pub pulse_template: [f32; TEMPLATE],
    /// The covariance of that shape. Only the lower triangle is read.
    pub pulse_covariance: [[f32; TEMPLATE]; TEMPLATE],
    /// The covariance of the noise by distance between samples. See [`Self::with_noise`].
    pub noise: [[f32; SAMPLES]; 3],
}

impl Calibration {
    /// Fills in [`Self::noise`] from the rms, the gains and each range's correlation by distance.
    ///
    /// This is the multifit's only use of `f64`. Doing it here spares a device that type.
    #[must_use]
    pub const fn with_noise(mut self, correlation: &[[f64; SAMPLES]; 3]) -> Self {
        let mut range = 0;
        while range < self.noise.len() {
            let (factor, rms) = (self.factors()[range], self.rms[range]);
            let variance = (factor * factor * rms * rms) as f64;
            let mut distance = 0;
            while distance < SAMPLES {
                self.noise[range][distance] = (variance * correlation[range][distance]) as f32;
                distance += 1;
            }
            range += 1;
        }
        self
    }

    /// What turns each range's counts into counts at gain 12.
    pub(super) const fn factors(&self) -> [f32; 3] {
        [1.0, self.gain12_over_6, self.gain6_over_1 * self.gain12_over_6]
    }

    /// The noise at gain 12, the unit of several thresholds.
    pub(super) const fn rms_x12(&self) -> f32 {
        self.rms[GainRange::X12 as usize]
    }
}

/// The constants that hold for the whole barrel, or for both endcaps.
#[derive(Clone, Copy, Debug, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Parameters {
    /// Unless 0, a channel that switched gain is not fitted: its in-time sample is its amplitude.
    pub gain_switch_use_max_sample: u32,
    /// Bit 9 − i lets timing use sample i.
    pub sample_mask: u32,
    /// The power of the analytic pulse shape. Positive.
    pub alpha: f32,
    /// The decay time of the analytic pulse shape, in samples. Positive.
    pub beta: f32,
    /// The polynomial that turns a ratio of neighbouring samples into a time, constant term first.
    pub time_fit_poly: [f32; 8],
    /// The least ratio that the polynomial holds for.
    pub time_fit_lower: f32,
    /// The greatest ratio that the polynomial holds for.
    pub time_fit_upper: f32,
    /// The time resolution at high amplitude.
    pub time_constant_term_ns: f32,
    /// The time resolution of a pulse as high as the noise.
    pub time_nconst_ns: f32,
    /// Added to the time before it is judged out of time.
    pub time_offset_ns: f32,
    /// Only a pulse higher than this many times the noise can be out of time.
    pub amplitude_threshold: f32,
    /// How many resolutions late a pulse may be.
    pub oot_g12_plus: f32,
    /// How many resolutions early a pulse may be.
    pub oot_g12_minus: f32,
    /// How many resolutions late a large pulse that switched gain may be.
    pub oot_g61_plus: f32,
    /// How many resolutions early a large pulse that switched gain may be.
    pub oot_g61_minus: f32,
    /// The points in use in the two tables below, from 1 to [`Self::BIAS_CAPACITY`].
    pub time_bias_points: u32,
    /// Amplitudes, ascending.
    pub time_bias_amplitude: [f32; Self::BIAS_CAPACITY],
    /// The correction to the time at each of those amplitudes.
    pub time_bias_shift_ns: [f32; Self::BIAS_CAPACITY],
}

impl Parameters {
    /// The most points in a table of time bias.
    pub const BIAS_CAPACITY: usize = BIAS_CAPACITY;

    /// The amplitudes and shifts in use, which [`Conditions::new`] has checked.
    pub(super) fn time_bias(&self) -> (&[f32], &[f32]) {
        let points = self.time_bias_points as usize;
        (&self.time_bias_amplitude[..points], &self.time_bias_shift_ns[..points])
    }

    fn has_sound_bias(&self) -> bool {
        (1..=Self::BIAS_CAPACITY).contains(&(self.time_bias_points as usize))
            && self.time_bias().0.is_sorted()
    }
}

/// The constants of every crystal.
#[derive(Clone, Copy, Debug)]
pub struct Conditions<'a> {
    parameters: &'a [Parameters; 2],
    calibrations: &'a [Calibration],
    /// Empty if the barrel has the first calibration and the endcaps the second.
    calibration_index: &'a [u32],
}

impl<'a> Conditions<'a> {
    /// One calibration for the barrel and one for the endcaps, taken to be sound.
    pub(super) const fn uniform(
        parameters: &'a [Parameters; 2],
        calibrations: &'a [Calibration; 2],
    ) -> Self {
        Self { parameters, calibrations, calibration_index: &[] }
    }

    /// The parameters of barrel and endcaps, the distinct calibrations, and for each crystal in
    /// order of [`Crystal::index`] the position of its own among them.
    pub fn new(
        parameters: &'a [Parameters; 2],
        calibrations: &'a [Calibration],
        calibration_index: &'a [u32],
    ) -> Result<Self, Error> {
        Error::check_length("calibration_index", calibration_index.len(), Crystal::COUNT as usize)?;
        let highest = calibration_index.iter().fold(0, |highest, &index| index.max(highest));
        if highest as usize >= calibrations.len() {
            return Err(Error::NoCalibration { index: highest, count: calibrations.len() });
        }
        // The few whole numbers among the parameters are small, so they pass as finite too.
        let values =
            [parameters.as_bytes(), calibrations.as_bytes()].map(|bytes| bytes.as_chunks().0);
        if !values.into_iter().flatten().all(|&value| f32::from_ne_bytes(value).is_finite()) {
            return Err(Error::NotFinite);
        }
        if !parameters.iter().all(Parameters::has_sound_bias) {
            return Err(Error::BiasTable);
        }
        if !parameters.iter().all(|part| part.alpha > 0.0 && part.beta > 0.0) {
            return Err(Error::PulseShape);
        }
        Ok(Self { parameters, calibrations, calibration_index })
    }

    /// The parameters of the barrel or of the endcaps.
    #[inline]
    pub fn parameters(&self, subdetector: Subdetector) -> &'a Parameters {
        &self.parameters[subdetector as usize]
    }

    /// The distinct calibrations.
    pub fn calibrations(&self) -> &'a [Calibration] {
        self.calibrations
    }

    /// The calibration of a crystal.
    #[inline]
    pub fn calibration(&self, crystal: Crystal) -> &'a Calibration {
        let own = self.calibration_index.get(crystal.index() as usize);
        &self.calibrations[own.map_or(crystal.subdetector() as usize, |&index| index as usize)]
    }
}

#[cfg(test)]
mod tests {
    use super::super::defaults::{CALIBRATIONS, PARAMETERS};
    use super::*;

    #[test]
    fn each_crystal_finds_its_own_calibration() {
        let mut index = vec![0; 75_848];
        index[7] = 1;
        let conditions = Conditions::new(&PARAMETERS, &CALIBRATIONS, &index).unwrap();
        let rms = |index| conditions.calibration(Crystal::from_index(index).unwrap()).rms_x12();
        assert_eq!([6, 7, 75_847].map(rms), [1.1, 2.5, 1.1]);
    }

    #[test]
    fn unsound_tables_are_refused() {
        let refusal = |parameters: &[Parameters; 2], index: &[u32]| {
            Conditions::new(parameters, &CALIBRATIONS, index).unwrap_err()
        };
        assert_eq!(
            refusal(&PARAMETERS, &[0; 3]).to_string(),
            "calibration_index has 3 words, but needs 75848"
        );
        let mut index = vec![0; 75_848];
        for points in [0, 72, 129] {
            let barrel = Parameters { time_bias_points: points, ..PARAMETERS[0] };
            assert_eq!(refusal(&[barrel, PARAMETERS[1]], &index), Error::BiasTable);
        }
        let flat = Parameters { beta: 0.0, ..PARAMETERS[1] };
        assert_eq!(refusal(&[PARAMETERS[0], flat], &index), Error::PulseShape);
        let endless = Parameters { time_nconst_ns: f32::INFINITY, ..PARAMETERS[1] };
        assert_eq!(refusal(&[PARAMETERS[0], endless], &index), Error::NotFinite);
        index[9] = 2;
        assert_eq!(refusal(&PARAMETERS, &index), Error::NoCalibration { index: 2, count: 2 });
    }
}
