//! Reads conditions from JSON: an object for `EB`, one for `EE`, and a list of single `channels`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use lockstep_core::ecal::{Crystal, DetId, SAMPLES};
use lockstep_diff::files::read_text;
use lockstep_model::ecal::{Calibration, Parameters};
use serde::Deserialize;

use crate::pipelines::ecal::tables::Tables;

pub fn read(path: &Path) -> Result<Tables> {
    let text = read_text(path)?;
    let mut json = serde_json::Deserializer::from_str(&text);
    let file: ConditionsFile = serde_path_to_error::deserialize(&mut json)?;
    json.end()?;

    let parts = [&file.barrel, &file.endcaps];
    let parameters =
        [file.barrel.parameters().context("EB")?, file.endcaps.parameters().context("EE")?];
    let mut tables =
        Tables::uniform(parameters, parts.map(|part| part.calibration(&Overrides::default())));

    let mut crystals = BTreeMap::new();
    for (position, overrides) in file.channels.iter().enumerate() {
        let place = || format!("channels[{position}]");
        let id = overrides.id.0.context("missing field `id`").with_context(place)?;
        let crystal = Crystal::parse(DetId(id)).with_context(place)?;
        if crystals.insert(crystal, overrides).is_some() {
            bail!("{}: id {id} ({crystal}) is listed twice", place());
        }
    }
    tables.set_apart(crystals.into_iter().map(|(crystal, overrides)| {
        (crystal, parts[crystal.subdetector() as usize].calibration(overrides))
    }));
    Ok(tables)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with the keys EB and EE")]
struct ConditionsFile {
    #[serde(rename = "EB")]
    barrel: SubdetectorEntry,
    #[serde(rename = "EE")]
    endcaps: SubdetectorEntry,
    #[serde(default)]
    channels: Vec<Overrides>,
}

/// Declares the two objects that share the keys which vary by channel.
macro_rules! objects {
    (by_channel { $($key:ident: $type:ty,)+ } by_part { $($fixed:ident: $fixed_type:ty,)+ }) => {
        /// The barrel or the endcaps.
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "an object")]
        struct SubdetectorEntry {
            $($key: $type,)+
            $($fixed: $fixed_type,)+
        }

        /// What differs in one crystal.
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "an object")]
        struct Overrides {
            id: Given<u32>,
            $($key: Given<$type>,)+
        }
    };
}

objects! {
    by_channel {
        mean_x12: Finite,
        mean_x6: Finite,
        mean_x1: Finite,
        rms_x12: Finite,
        rms_x6: Finite,
        rms_x1: Finite,
        gain12_over_6: Finite,
        gain6_over_1: Finite,
        time_calib_ns: Finite,
        pulse_template: Exactly<Finite, 12>,
        pulse_covariance: Exactly<Exactly<Finite, 12>, 12>,
    }
    by_part {
        noise_corr_x12: Exactly<f64, SAMPLES>,
        noise_corr_x6: Exactly<f64, SAMPLES>,
        noise_corr_x1: Exactly<f64, SAMPLES>,
        gain_switch_use_max_sample: bool,
        sample_mask: u32,
        alpha: Finite,
        beta: Finite,
        time_fit_poly: Exactly<Finite, 8>,
        time_fit_lower: Finite,
        time_fit_upper: Finite,
        time_constant_term_ns: Finite,
        time_nconst_ns: Finite,
        time_offset_ns: Finite,
        amplitude_threshold: Finite,
        oot_g12_plus: Finite,
        oot_g12_minus: Finite,
        oot_g61_plus: Finite,
        oot_g61_minus: Finite,
        time_bias_amplitude: Vec<Finite>,
        time_bias_shift_ns: Vec<Finite>,
    }
}

impl SubdetectorEntry {
    fn calibration(&self, own: &Overrides) -> Calibration {
        macro_rules! value {
            ($key:ident) => {
                own.$key.0.as_ref().unwrap_or(&self.$key)
            };
        }
        let calibration = Calibration {
            mean: [value!(mean_x12).0, value!(mean_x6).0, value!(mean_x1).0],
            rms: [value!(rms_x12).0, value!(rms_x6).0, value!(rms_x1).0],
            gain12_over_6: value!(gain12_over_6).0,
            gain6_over_1: value!(gain6_over_1).0,
            time_calib_ns: value!(time_calib_ns).0,
            pulse_template: value!(pulse_template).floats(),
            pulse_covariance: value!(pulse_covariance).0.each_ref().map(Exactly::floats),
            noise: Default::default(),
        };
        calibration.with_noise(&[
            *self.noise_corr_x12.0,
            *self.noise_corr_x6.0,
            *self.noise_corr_x1.0,
        ])
    }

    fn parameters(&self) -> Result<Parameters> {
        let (amplitudes, shifts) = (&self.time_bias_amplitude, &self.time_bias_shift_ns);
        let (points, most) = (amplitudes.len(), Parameters::BIAS_CAPACITY);
        ensure!(
            (1..=most).contains(&points),
            "time_bias_amplitude has {points} entries, but needs 1 to {most}"
        );
        ensure!(
            shifts.len() == points,
            "time_bias_shift_ns has {} entries, but time_bias_amplitude has {points}",
            shifts.len()
        );
        ensure!(
            amplitudes.is_sorted_by_key(|point| point.0),
            "time_bias_amplitude does not ascend"
        );
        let mask = self.sample_mask;
        ensure!(mask >> SAMPLES == 0, "sample_mask is {mask}, but has only ten bits");

        let padded =
            |table: &[Finite]| std::array::from_fn(|at| table.get(at).map_or(0.0, |point| point.0));
        Ok(Parameters {
            gain_switch_use_max_sample: self.gain_switch_use_max_sample.into(),
            sample_mask: mask,
            alpha: self.alpha.0,
            beta: self.beta.0,
            time_fit_poly: self.time_fit_poly.floats(),
            time_fit_lower: self.time_fit_lower.0,
            time_fit_upper: self.time_fit_upper.0,
            time_constant_term_ns: self.time_constant_term_ns.0,
            time_nconst_ns: self.time_nconst_ns.0,
            time_offset_ns: self.time_offset_ns.0,
            amplitude_threshold: self.amplitude_threshold.0,
            oot_g12_plus: self.oot_g12_plus.0,
            oot_g12_minus: self.oot_g12_minus.0,
            oot_g61_plus: self.oot_g61_plus.0,
            oot_g61_minus: self.oot_g61_minus.0,
            time_bias_points: points as u32,
            time_bias_amplitude: padded(amplitudes),
            time_bias_shift_ns: padded(shifts),
        })
    }
}

/// A number read as `f64` and rounded to `f32`, as CMSSW does.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Finite(f32);

impl TryFrom<f64> for Finite {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let rounded = number as f32;
        rounded
            .is_finite()
            .then_some(Self(rounded))
            .ok_or_else(|| format!("{number:e} is not finite as an f32"))
    }
}

/// A list of `N` entries.
#[derive(Deserialize)]
#[serde(try_from = "Vec<T>")]
struct Exactly<T, const N: usize>(Box<[T; N]>);

impl<T, const N: usize> TryFrom<Vec<T>> for Exactly<T, N> {
    type Error = String;

    fn try_from(list: Vec<T>) -> Result<Self, String> {
        let wrong = |list: Vec<T>| format!("the list has {} entries, but needs {N}", list.len());
        list.try_into().map(Self).map_err(wrong)
    }
}

impl<const N: usize> Exactly<Finite, N> {
    fn floats(&self) -> [f32; N] {
        self.0.map(|number| number.0)
    }
}

/// A key that may be left out. It may not be `null`, which is how some tools write NaN.
#[derive(Deserialize)]
#[serde(from = "T")]
struct Given<T>(Option<T>);

impl<T> Default for Given<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> From<T> for Given<T> {
    fn from(value: T) -> Self {
        Self(Some(value))
    }
}
