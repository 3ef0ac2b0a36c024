//! A pipeline with its settings, opened once to learn its ports and constants.

use std::path::{self, PathBuf};
use std::sync::Arc;

use lockstep::pipelines::built_in;
use lockstep::{Description, Monitor};
use lockstep_host::pipeline::{Available, Wanted};
use pyo3::prelude::*;

use crate::calls::long;
use crate::layout::Layout;
use crate::words::{ShownEvent, show_constants};

#[pyclass(module = "_lockstep.native", frozen)]
pub struct Pipeline {
    /// The name or the path that opens it.
    #[pyo3(get)]
    source: String,
    pub chosen: lockstep::Pipeline,
    /// Whether its reference is Lockstep's own, which never hangs.
    pub is_built_in: bool,
    /// The whole pipeline, or its one chosen stage.
    selected: Arc<Description>,
}

#[pymethods]
impl Pipeline {
    #[new]
    fn new(
        py: Python<'_>,
        name: String,
        settings: Vec<String>,
        conditions: Option<PathBuf>,
        stage: Option<String>,
    ) -> PyResult<Self> {
        long(py, &Monitor::default(), move || {
            let is_built_in = built_in(&name).is_ok();
            lockstep::open(&name)?;
            // Its files are read again for each check, and a script may change its folder meanwhile.
            let source =
                if is_built_in { name } else { path::absolute(name)?.display().to_string() };
            let mut chosen = lockstep::Pipeline::named(&source);
            chosen.conditions = conditions.map(path::absolute).transpose()?;
            (chosen.settings, chosen.stage) = (settings, stage);
            let stage = chosen.stage.as_deref();
            let selected =
                chosen.describe()?.select(Available::Inputs, stage, Wanted::All)?.pipeline;
            Ok(Self { source, chosen, is_built_in, selected })
        })
    }

    #[getter]
    fn name(&self) -> &str {
        &self.selected.name
    }

    fn inputs(&self) -> Vec<Layout> {
        self.selected.inputs().cloned().map(Layout).collect()
    }

    fn outputs(&self) -> Vec<Layout> {
        self.selected.outputs().cloned().map(Layout).collect()
    }

    fn stages(&self) -> Vec<&str> {
        self.selected.stages.iter().map(|stage| stage.name.as_str()).collect()
    }

    fn constants(&self) -> ShownEvent {
        show_constants(&self.selected)
    }
}

/// The outputs of these names, or with no name the usual ones.
pub fn wanted(ports: &[String]) -> Wanted<'_> {
    if ports.is_empty() { Wanted::Usual } else { Wanted::Named(ports) }
}
