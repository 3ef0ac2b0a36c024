//! A pipeline as its user chose it: which one, with which settings and conditions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lockstep_diff::Port;
use lockstep_host::pipeline::{Constant, Wanted};

use crate::designs::Roles;
use crate::pipelines::{self, Events, Opened, Request, Settings, user};
use crate::{Description, Error, Model, Monitor, Result};

/// A built-in pipeline, a pipeline file or a program's own, with its settings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Pipeline {
    definition: Definition,
    /// Its settings, each as `KEY=VALUE`. The last value of a key holds.
    pub settings: Vec<String>,
    /// The file of its cabling map, geometry or calibration, in place of the built-in one.
    pub conditions: Option<PathBuf>,
    /// The one stage that is to run, on the model's inputs.
    pub stage: Option<String>,
}

#[derive(Clone)]
enum Definition {
    /// A built-in pipeline's name, or a file's path.
    Named(String),
    Program(Arc<Description>, Arc<dyn Events>),
}

/// Opens `pixel`, `f150`, `ecal`, or the pipeline file at this path.
pub fn open(name: &str) -> Result<Pipeline> {
    let pipeline = Pipeline::named(name);
    pipelines::find(name).and_then(|recipe| recipe.settings()).map_err(Error::pipeline)?;
    Ok(pipeline)
}

/// A built-in layout, `PIPELINE:PORT`, a layout file or `FILE:NAME`, as a port with its rule of comparison.
pub fn layout(name: &str) -> Result<Port> {
    user::layout(name).map_err(Error::pipeline)
}

impl Pipeline {
    /// As [`open`], but a name or a file that is wrong is found only when the pipeline is used.
    pub fn named(name: &str) -> Self {
        Self::of(Definition::Named(name.to_owned()))
    }

    /// A program's own pipeline. Its events are generated and shrunk by its ports' layouts.
    pub fn new(description: Description) -> Result<Self> {
        let names = description.stages.iter().flat_map(|one| one.inputs.iter().chain(&one.outputs));
        if let Some(name) = names.into_iter().find(|name| description.port(name).is_none()) {
            let cause = anyhow::anyhow!("a stage of {} names no port: {name}", description.name);
            return Err(Error::pipeline(cause));
        }
        let events = user::events_of(&description).map_err(Error::pipeline)?;
        Ok(Self::of(Definition::Program(Arc::new(description), events)))
    }

    fn of(definition: Definition) -> Self {
        Self { definition, settings: Vec::new(), conditions: None, stage: None }
    }

    /// Changes a setting, and refuses a key or a value that the pipeline does not take.
    pub fn set(mut self, key: &str, value: impl std::fmt::Display) -> Result<Self> {
        self.settings.push(format!("{key}={value}"));
        self.describe()?;
        Ok(self)
    }

    /// Its ports, constants and stages, with its settings and conditions applied.
    pub fn describe(&self) -> Result<Description> {
        Ok(self.open(&[], &[])?.pipeline)
    }

    /// Its reference model, or that of its one stage, to be given events one at a time.
    pub fn model(&self) -> Result<Model> {
        self.model_of(Wanted::All, &Monitor::default())
    }

    /// As [`Self::model`], with only the stages that these outputs need, and a way to stop it.
    #[doc(hidden)]
    pub fn model_of(&self, wanted: Wanted<'_>, monitor: &Monitor) -> Result<Model> {
        let roles = Roles::new(self.designs()?, None, false, None, monitor)?;
        Model::new(self.open(&[], &[])?, self.stage.as_deref(), wanted, &roles)
    }

    /// What the user called it.
    pub(crate) fn name(&self) -> &str {
        match &self.definition {
            Definition::Named(name) => name,
            Definition::Program(description, _) => &description.name,
        }
    }

    /// The name that opens it from the command line, if one does.
    pub(crate) fn argument(&self) -> Option<&str> {
        matches!(self.definition, Definition::Named(_)).then(|| self.name())
    }

    /// The conditions file, the pipeline file and the files that it names, where there are such.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let recipe = self.argument().and_then(|name| pipelines::find(name).ok());
        let file = recipe.as_ref().and_then(|recipe| recipe.file());
        let named = file.and_then(|file| user::named_files(file).ok()).unwrap_or_default();
        self.conditions
            .as_deref()
            .into_iter()
            .chain(file)
            .map(Path::to_owned)
            .chain(named)
            .collect()
    }

    /// The C++, RTL and Python that its file names.
    pub(crate) fn designs(&self) -> Result<user::Designs> {
        match self.argument().map(pipelines::find).transpose().map_err(Error::pipeline)? {
            Some(pipelines::Recipe::File(path)) => user::designs(&path).map_err(Error::pipeline),
            _ => Ok(user::Designs::default()),
        }
    }

    /// Whether its OpenCL C is Lockstep's, so that a match says nothing of the user's firmware.
    pub(crate) fn has_our_kernels(&self) -> Result<bool> {
        let Some(name) = self.argument() else { return Ok(false) };
        pipelines::find(name).and_then(|recipe| recipe.has_our_kernels()).map_err(Error::pipeline)
    }

    pub(crate) fn parsed_settings(&self) -> Result<Settings> {
        let parse = || match self.argument() {
            Some(name) => Settings::parse(&self.settings, pipelines::find(name)?.settings()?),
            None => Settings::parse(&self.settings, &[]),
        };
        parse().map_err(Error::pipeline)
    }

    /// The same pipeline with its default settings and conditions.
    pub(crate) fn plain(&self) -> Self {
        Self::of(self.definition.clone())
    }

    /// Applies the settings and conditions. A detector's own `files` may hold conditions too, and
    /// `stored` are the constants of a vector set that is replayed.
    pub(crate) fn open(&self, files: &[&Path], stored: &[Constant]) -> Result<Opened> {
        let (settings, conditions) = (&self.parsed_settings()?, self.conditions.as_deref());
        match &self.definition {
            Definition::Named(name) => pipelines::find(name)
                .and_then(|recipe| recipe.open(&Request { settings, conditions, files, stored }))
                .map_err(Error::pipeline),
            Definition::Program(description, events) => {
                if let Some(file) = files.iter().copied().chain(conditions).next() {
                    let (name, file) = (&description.name, file.display());
                    return Err(Error::options(format!(
                        "{name} cannot read {file}; give PORT=FILE"
                    )));
                }
                let pipeline = Description::clone(description);
                Ok(Opened { pipeline, events: Arc::clone(events), readers: Vec::new() })
            }
        }
    }
}
