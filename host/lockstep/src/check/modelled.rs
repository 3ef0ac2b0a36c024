//! Writes events and the reference's outputs as a vector set.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::anyhow;
use serde::Serialize;

use super::Check;
use super::session::{Purpose, Session};
use super::sums::Sums;
use crate::observed::Observed;
use crate::output::{begin_set, spare_inputs};
use crate::text::counted;
use crate::{Error, Outcome, Result};

/// What [`Check::write_model`] wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Modelled {
    /// The pipeline's name.
    pub pipeline: String,
    /// The set's folder.
    pub out: String,
    /// The number of events.
    pub events: u64,
    /// Their seed, if they were generated.
    pub seed: Option<u64>,
    /// How many events reached each of the model's cases.
    pub cases: BTreeMap<String, u64>,
    /// Other things counted, such as modules hit.
    pub counts: BTreeMap<String, u64>,
    /// What the readers of the inputs had to say.
    pub notes: Vec<String>,
    /// What may not be as the user meant it.
    pub warnings: Vec<String>,
}

pub fn write(check: &Check, folder: &Path) -> Result<Modelled> {
    let (mut outcome, mut sums) = (Outcome::default(), Sums::default());
    let mut session = Session::open(check, Purpose::Model, &mut outcome)?;
    let selection = session.rig.job.selection.clone();
    spare_inputs("--out", folder, &outcome.subject.files)?;
    let mut set = begin_set(folder, &selection.pipeline, outcome.subject.seed)?;
    let mut overflowed = vec![0; selection.compared.len()];
    sums.run(&mut session, &mut outcome, |checked| {
        set.write(checked.inputs).map_err(Error::output)?;
        for (port, overflowed) in selection.compared.iter().zip(&mut overflowed) {
            let Some(stream) = checked.expected.stream(&port.name) else { continue };
            set.stream(stream).map_err(Error::output)?;
            let events = (0..stream.events()).filter_map(|position| stream.event(position));
            *overflowed += events
                .filter(|&words| port.overflowed.is_some_and(|says| says(words)))
                .count() as u64;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if let Some((_, error)) = sums.aborted {
        return Err(error);
    }
    if !outcome.complete {
        return Err(Error::output(anyhow!("interrupted, so {} was not written", folder.display())));
    }
    set.finish().map_err(Error::output)?;

    let Observed { cases, counts, notes, mut warnings, .. } = outcome.observed;
    for (port, events) in
        selection.compared.iter().zip(overflowed).filter(|(_, events)| *events > 0)
    {
        warnings.push(format!("{} overflowed in {}", port.name, counted(events, "event")));
    }
    let (pipeline, seed, out) =
        (outcome.subject.pipeline, outcome.subject.seed, folder.display().to_string());
    Ok(Modelled { pipeline, out, events: sums.events, seed, cases, counts, notes, warnings })
}
