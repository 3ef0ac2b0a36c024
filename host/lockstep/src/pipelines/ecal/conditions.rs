//! The three constants that hold the conditions: from a file or a vector set, or built in.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail};
use lockstep_core::ecal::{Crystal, Subdetector};
use lockstep_host::pipeline::Constant;
use lockstep_model::ecal::{Calibration, Conditions, Parameters};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{Request, constant, json};

/// The constants, in the order in which kernels take them.
pub const NAMES: [&str; 3] = ["parameters", "calibrations", "calibration_index"];
const SUBDETECTORS: [Subdetector; 2] = [Subdetector::Barrel, Subdetector::Endcap];

/// What [`Conditions`] borrows.
pub struct Tables {
    parameters: [Parameters; 2],
    calibrations: Vec<Calibration>,
    calibration_index: Vec<u32>,
}

impl Tables {
    /// The conditions that a request asks for, for the model and as constants.
    pub fn open(request: &Request<'_>) -> Result<(Conditions<'static>, Vec<Constant>)> {
        let built_in: [(_, fn() -> Self); 2] = [("cmssw", Self::cmssw), ("varied", Self::varied)];
        let (tables, origin) =
            match (request.conditions, request.settings.choice("constants", &built_in)?) {
                (Some(_), Some(_)) => bail!("give --conditions or --set constants, not both"),
                (Some(path), None) => (json::read(path), path.display().to_string()),
                (None, Some(make)) => (Ok(make()), "the built-in conditions".to_owned()),
                (None, None) => (Self::stored(request), "the vector set's conditions".to_owned()),
            };
        // Every thread's model borrows the tables until the command ends.
        let tables: &Self = Box::leak(Box::new(tables.context(origin.clone())?));
        let Self { parameters, calibrations, calibration_index } = tables;
        let conditions =
            Conditions::new(parameters, calibrations, calibration_index).context(origin)?;
        let words = [parameters.as_bytes(), calibrations.as_bytes(), calibration_index.as_bytes()];
        Ok((
            conditions,
            NAMES.into_iter().zip(words).map(|(name, words)| constant(name, words)).collect(),
        ))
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

    fn cmssw() -> Self {
        let default = Conditions::DEFAULT;
        Self::uniform(
            SUBDETECTORS.map(|part| *default.parameters(part)),
            default.calibrations().try_into().expect("the defaults are uniform"),
        )
    }

    fn varied() -> Self {
        let mut tables = Self { parameters: SUBDETECTORS.map(Parameters::varied), ..Self::cmssw() };
        let crystals = (0..).map_while(Crystal::from_index);
        tables.set_apart(crystals.map(|crystal| (crystal, Calibration::varied(crystal))));
        tables
    }

    /// The defaults, with whatever the vector set holds in their place.
    fn stored(request: &Request<'_>) -> Result<Self> {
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
