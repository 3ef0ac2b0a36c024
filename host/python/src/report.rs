//! An outcome, described. It holds on to no device or process.

use std::path::PathBuf;

use lockstep::{Batch, Outcome, ReportFile};
use pyo3::prelude::*;

use crate::calls::{Fallible, brief};
use crate::words::{ShownEvent, show_event};

#[pyclass(module = "_lockstep.native", frozen)]
pub struct Report {
    report: lockstep::Report,
    /// The events of the first shrunk failure.
    shrunk: Batch,
}

impl Report {
    pub fn of(outcome: &Outcome) -> Fallible<Self> {
        let shrunk = match outcome.failures().iter().any(|failure| failure.is_shrunk()) {
            true => outcome.shrink()?.inputs().clone(),
            false => Batch::default(),
        };
        Ok(Self { report: outcome.report(), shrunk })
    }
}

#[pymethods]
impl Report {
    fn text(&self, py: Python<'_>) -> PyResult<String> {
        brief(py, || Ok(self.report.to_string()))
    }

    fn json(&self, py: Python<'_>) -> PyResult<String> {
        brief(py, || text(|bytes| self.report.write_json(bytes)))
    }

    fn html(&self, py: Python<'_>) -> PyResult<String> {
        brief(py, || text(|bytes| self.report.write_html(bytes)))
    }

    fn write(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        brief(py, || Ok(ReportFile::new(path)?.write(&self.report)?))
    }

    fn shrunk(&self) -> Vec<ShownEvent> {
        let ports = || self.shrunk.streams.iter().map(|stream| &stream.name);
        let events = (0..self.shrunk.events()).map(|position| self.shrunk.event(position));
        events.map(|event| show_event(event, ports())).collect()
    }
}

fn text(write: impl FnOnce(&mut Vec<u8>) -> lockstep::Result<()>) -> Fallible<String> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}
