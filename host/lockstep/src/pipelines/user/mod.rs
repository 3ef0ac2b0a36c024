//! A user's own layouts and pipelines, in TOML. A layout file is a pipeline file with only layouts.

mod constants;
mod document;
mod events;
mod layouts;
mod names;
mod plans;
mod ports;
mod print;
mod stages;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use lockstep_diff::Port;
use lockstep_host::pipeline::{Pipeline, Source};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use self::constants::ConstantEntry;
use self::document::{Document, Entries, Short};
use self::layouts::LayoutEntry;
use self::ports::PortEntry;
use self::stages::StageEntry;
use super::{BuiltIn, Opened, Request, Setting, built_in};
use crate::text::shell_line;

pub use document::integer;
pub use names::{layout, layouts};
pub use print::to_toml;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    name: Option<Spanned<String>>,
    base: Option<Spanned<String>>,
    model: Option<Spanned<String>>,
    source: Option<Spanned<String>>,
    options: Option<String>,
    #[serde(default)]
    layouts: Entries<LayoutEntry>,
    #[serde(default)]
    ports: Entries<Short<PortEntry>>,
    #[serde(default)]
    constants: Entries<Short<ConstantEntry>>,
    #[serde(default)]
    stages: Entries<StageEntry>,
}

/// What a pipeline or a file offers to `--layout` and to `export`.
struct Catalogue {
    /// Its layouts, each as a port of its name.
    layouts: Vec<Port>,
    ports: Vec<Port>,
}

/// Opens the pipeline that a file describes.
pub fn open(path: &Path, request: &Request<'_>) -> Result<Opened> {
    let (file, document) = File::read(path)?;
    let mut opened = match file.base(&document)? {
        Some(base) => file.open_based(base, request, &document)?,
        None => file.open_own(request, &document)?,
    };
    if let Some(name) = &file.name {
        opened.pipeline.name = document.identifier(name)?;
    }
    opened.pipeline.reference = file.model_command(&document)?;
    Ok(opened)
}

/// What `--set` can change: the settings of the file's base, or else its constants of one word.
pub fn settings(path: &Path) -> Result<&'static [Setting]> {
    let (file, document) = File::read(path)?;
    if let Some(base) = file.base(&document)? {
        return Ok(base.settings);
    }
    let settings =
        file.constants.0.iter().filter_map(|(name, Short(entry))| entry.setting(name.get_ref()));
    Ok(settings.collect::<Vec<_>>().leak())
}

/// Whether the file's kernels are the user's, and not those of its base.
pub fn has_own_source(path: &Path) -> Result<bool> {
    let (file, _) = File::read(path)?;
    Ok(file.base.is_none() || file.source.is_some())
}

/// Generates and shrinks the events of a program's own pipeline by its ports' layouts.
pub(crate) fn events_of(pipeline: &Pipeline) -> Result<Arc<dyn super::Events>> {
    let mut shapes = Vec::new();
    for port in &pipeline.ports {
        let is_input = pipeline.producer(&port.name).is_none();
        shapes.push(PortEntry::default().shape(port, is_input, &shapes)?);
    }
    Ok(Arc::new(events::FromLayouts(shapes)))
}

fn catalogue(path: &Path) -> Result<Catalogue> {
    let (file, document) = File::read(path)?;
    let mut catalogue = file.catalogue(&document)?;
    if let Some(base) = file.base(&document)? {
        catalogue.layouts.extend(names::layouts_of(base));
        catalogue.ports = base.open_default()?.pipeline.ports;
    }
    Ok(catalogue)
}

impl File {
    fn read(path: &Path) -> Result<(Self, Document)> {
        let document = Document::read(path)?;
        Ok((document.parse()?, document))
    }

    fn base(&self, document: &Document) -> Result<Option<&'static BuiltIn>> {
        let Some(base) = &self.base else { return Ok(None) };
        if let Some(name) = self.ports.names().chain(self.constants.names()).next() {
            return Err(
                document.error(name, format!("ports and constants come from the base, {base}"))
            );
        }
        built_in(base.get_ref()).map(Some).map_err(|cause| document.error(base, cause))
    }

    fn catalogue(&self, document: &Document) -> Result<Catalogue> {
        let layouts = self.layouts.0.iter().map(|(name, entry)| entry.resolve(name, document));
        let layouts = layouts.collect::<Result<Vec<_>>>()?;
        let ports =
            self.ports.0.iter().map(|(name, Short(entry))| entry.port(name, &layouts, document));
        Ok(Catalogue { ports: ports.collect::<Result<_>>()?, layouts })
    }

    /// The file's own code and options, in place of those of `inherited`.
    fn source(&self, inherited: Option<&Source>, document: &Document) -> Result<Option<Source>> {
        let mut source = inherited.cloned();
        if let Some(name) = &self.source {
            let path = document.beside(name.get_ref());
            let text = lockstep_diff::files::read_text(&path)
                .with_context(|| format!("cannot read {}", path.display()));
            source.get_or_insert(Source::new("")).text =
                text.map_err(|cause| document.error(name, cause))?;
        }
        if let (Some(source), Some(options)) = (&mut source, &self.options) {
            source.options.clone_from(options);
        }
        Ok(source)
    }

    /// The model's command, made to run in the file's folder.
    fn model_command(&self, document: &Document) -> Result<Option<String>> {
        let Some(model) = &self.model else { return Ok(None) };
        if !model.get_ref().contains("{out}") {
            return Err(document.error(model, "the model's command needs {in} and {out}"));
        }
        let folder = Path::new(".").join(document.beside(""));
        Ok(Some(match document.beside("").as_os_str().is_empty() {
            true => model.to_string(),
            false => format!("cd {} && {model}", shell_line([folder.to_string_lossy()])),
        }))
    }

    fn open_based(
        &self,
        base: &BuiltIn,
        request: &Request<'_>,
        document: &Document,
    ) -> Result<Opened> {
        let mut opened = (base.open)(request)?;
        let printed = base.open_default()?.pipeline;
        let source = |inherited: Option<&Source>| self.source(inherited, document);
        stages::replace_plans(&self.stages, &mut opened.pipeline, &printed, source, document)?;
        Ok(opened)
    }

    fn open_own(&self, request: &Request<'_>, document: &Document) -> Result<Opened> {
        let path = document.path();
        ensure!(
            request.conditions.is_none(),
            "{} takes its conditions from [constants]",
            path.display()
        );
        if let Some(file) = request.files.first() {
            bail!("say which port {} is for: PORT={0}", file.display());
        }
        if self.stages.0.is_empty() {
            return Err(document.error_at(0, "a pipeline needs [stages.NAME] or a base"));
        }
        let names: Vec<_> = self.ports.names().chain(self.constants.names()).collect();
        for (position, name) in names.iter().enumerate() {
            if names[..position]
                .iter()
                .any(|earlier| earlier.get_ref().eq_ignore_ascii_case(name.get_ref()))
            {
                return Err(document
                    .error(name, format!("two files of a vector set would be called {name}")));
            }
        }

        let mut pipeline = Pipeline::new(path.file_stem().unwrap_or_default().to_string_lossy());
        pipeline.ports = self.catalogue(document)?.ports;
        for (name, Short(entry)) in &self.constants.0 {
            pipeline.constants.push(entry.resolve(name, request, document)?);
        }
        let source = self.source(None, document)?;
        pipeline.stages = stages::resolve(&self.stages, &pipeline, source.as_ref(), document)?;
        let shapes = ports::shapes(&self.ports, &pipeline, document)?;
        Ok(Opened { pipeline, events: Arc::new(events::FromLayouts(shapes)), readers: Vec::new() })
    }
}
