//! The three constants that hold the conditions.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use lockstep_core::ecal::{Crystal, Subdetector};
use lockstep_model::Rng;
use lockstep_model::ecal::{Calibration, Conditions, Error, Parameters};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::pipelines::Request;

/// The constants, in the order in which kernels take them.
pub const NAMES: [&str; 3] = ["parameters", "calibrations", "calibration_index"];
const SUBDETECTORS: [Subdetector; 2] = [Subdetector::Barrel, Subdetector::Endcap];
/// The random calibrations of each subdetector: a prime, and in all more than an index of ten bits can reach.
const RANDOM_VARIANTS: u32 = 521;

/// What [`Conditions`] borrows.
pub struct Tables {
    parameters: [Parameters; 2],
    calibrations: Vec<Calibration>,
    calibration_index: Vec<u32>,
}

impl Tables {
    /// The model's view of the tables, if they are sound.
    pub fn check(&self) -> Result<Conditions<'_>, Error> {
        Conditions::new(&self.parameters, &self.calibrations, &self.calibration_index)
    }

    /// The bytes of each of [`NAMES`].
    pub fn bytes(&self) -> [&[u8]; 3] {
        [
            self.parameters.as_bytes(),
            self.calibrations.as_bytes(),
            self.calibration_index.as_bytes(),
        ]
    }

    /// One calibration for the barrel and one for the endcaps.
    pub fn uniform(parameters: [Parameters; 2], calibrations: [Calibration; 2]) -> Self {
        let calibration_index =
            (0..Crystal::COUNT).map(|index| (index >= Crystal::IN_BARREL).into());
        Self {
            parameters,
            calibrations: calibrations.to_vec(),
            calibration_index: calibration_index.collect(),
        }
    }

    /// Gives some crystals calibrations of their own. Equal ones are stored once.
    pub fn set_apart(&mut self, crystals: impl Iterator<Item = (Crystal, Calibration)>) {
        let known = self.calibrations.iter().map(|calibration| calibration.as_bytes().to_vec());
        let mut positions: HashMap<_, _> = known.zip(0..).collect();
        for (crystal, calibration) in crystals {
            let position = positions.entry(calibration.as_bytes().to_vec()).or_insert_with(|| {
                self.calibrations.push(calibration);
                self.calibrations.len() as u32 - 1
            });
            self.calibration_index[crystal.index() as usize] = *position;
        }
    }

    pub fn cmssw() -> Self {
        let default = Conditions::DEFAULT;
        Self::uniform(
            SUBDETECTORS.map(|part| *default.parameters(part)),
            default.calibrations().try_into().expect("the defaults are uniform"),
        )
    }

    pub fn varied() -> Self {
        Self::in_turns(
            SUBDETECTORS.map(Parameters::varied),
            Calibration::VARIANTS,
            Calibration::varied,
        )
    }

    pub fn random(rng: &mut Rng) -> Self {
        let parameters = SUBDETECTORS.map(|part| Parameters::random(part, rng));
        Self::in_turns(parameters, RANDOM_VARIANTS, |crystal| {
            let (part, is_tuned) = (crystal.subdetector(), rng.one_in(2));
            let drawn = Calibration::random(part, rng);
            if is_tuned {
                drawn.tuned_to_a_limit(crystal, &parameters[part as usize], rng)
            } else {
                drawn
            }
        })
    }

    /// The first crystals of each subdetector get calibrations, which the others then take in turn.
    fn in_turns(
        parameters: [Parameters; 2],
        variants: u32,
        mut calibration: impl FnMut(Crystal) -> Calibration,
    ) -> Self {
        let mut tables = Self { parameters, calibration_index: Vec::new(), ..Self::cmssw() };
        for crystals in [0..Crystal::IN_BARREL, Crystal::IN_BARREL..Crystal::COUNT] {
            let start = tables.calibrations.len() as u32;
            tables.calibration_index.extend((start..start + variants).cycle().take(crystals.len()));
            let first = crystals.take(variants as usize).filter_map(Crystal::from_index);
            tables.calibrations.extend(first.map(&mut calibration));
        }
        tables
    }

    /// The defaults, with whatever the vector set holds in their place.
    pub fn stored(request: &Request<'_>) -> Result<Self> {
        let mut tables = Self::cmssw();
        let [parameters, calibrations, calibration_index] = NAMES;
        if let Some(records) = records(request, parameters)? {
            let count = records.len();
            tables.parameters = records
                .try_into()
                .map_err(|_| anyhow!("{parameters}.hex has {count} records, but needs 2"))?;
        }
        tables.calibrations = records(request, calibrations)?.unwrap_or(tables.calibrations);
        tables.calibration_index =
            records(request, calibration_index)?.unwrap_or(tables.calibration_index);
        Ok(tables)
    }
}

fn records<T: FromBytes + Immutable + Clone>(
    request: &Request<'_>,
    name: &str,
) -> Result<Option<Vec<T>>> {
    let Some(words) = request.stored(name) else { return Ok(None) };
    let records = <[T]>::ref_from_bytes(words.view().bytes()).map_err(|_| {
        let each = size_of::<T>() / size_of::<u32>();
        anyhow!(
            "{name}.hex has {} words, which is no whole number of records of {each}",
            words.len()
        )
    })?;
    Ok(Some(records.to_vec()))
}
