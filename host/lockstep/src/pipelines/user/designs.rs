//! The `[cxx]` and `[rtl]` tables of a pipeline file, and its `model` and `repair`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lockstep_sim::{cxx, rtl};
use serde::Deserialize;
use toml::Spanned;

use super::document::{Document, Scalar, Short};
use crate::text::shell_line;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CxxEntry {
    #[serde(default)]
    files: Vec<String>,
    top: Option<String>,
    reference: Option<String>,
    repair: Option<String>,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    flags: Vec<String>,
    #[serde(default)]
    sanitize: Vec<cxx::Sanitizer>,
}

/// A command, or a table that names a Python function.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgramEntry {
    python: String,
    #[serde(skip)]
    command: Option<String>,
}

/// Code of the user's that is given events.
#[derive(Clone)]
pub enum Program {
    /// A command line with `{in}` and `{out}`, which runs from any folder.
    Command(String),
    /// `FILE.py:NAME`, and the folder from which that is seen.
    Python(String, PathBuf),
}

/// The C++ functions and RTL that a pipeline file names.
#[derive(Clone, Default)]
pub struct Designs {
    pub cxx: Option<Functions>,
    pub rtl: Option<rtl::Options>,
    pub model: Option<Program>,
    /// What repairs or rejects generated events, if that is no C++ function.
    pub repair: Option<Program>,
    /// Whether a built-in pipeline gives the file a model.
    pub has_base: bool,
    /// Whether the file has OpenCL C of its own.
    pub has_source: bool,
}

#[derive(Clone, Default)]
pub struct Functions {
    pub sources: cxx::Sources,
    /// The function of the only kernel, where its name is not the kernel's.
    pub top: Option<String>,
    /// A function that is the reference, whatever the target is.
    pub reference: Option<String>,
    /// A function that repairs or rejects generated events.
    pub repair: Option<String>,
}

impl CxxEntry {
    /// RTL may bring its own C++ files.
    pub fn resolve(&self, has_rtl: bool, document: &Document) -> Result<Functions> {
        if self.files.is_empty() && !has_rtl {
            anyhow::bail!("{}: [cxx] needs its files", document.path().display());
        }
        let beside = |names: &[String]| -> Vec<PathBuf> {
            names.iter().map(|name| document.beside(name)).collect()
        };
        let mut sources = cxx::Sources::default();
        (sources.files, sources.include) = (beside(&self.files), beside(&self.include));
        (sources.flags, sources.sanitize) = (self.flags.clone(), self.sanitize.clone());
        let Self { top, reference, repair, .. } = self;
        Ok(Functions {
            sources,
            top: top.clone(),
            reference: reference.clone(),
            repair: repair.clone(),
        })
    }
}

impl ProgramEntry {
    pub fn python_file(&self) -> Option<&str> {
        Some(self.python.rsplit_once(':')?.0)
    }
}

impl From<Scalar> for ProgramEntry {
    fn from(Scalar(command): Scalar) -> Self {
        Self { python: String::new(), command: Some(command) }
    }
}

/// A `model` or a `repair`, made to run in the file's folder.
pub fn program(
    key: &str,
    entry: Option<&Spanned<Short<ProgramEntry>>>,
    document: &Document,
) -> Result<Option<Program>> {
    let Some(entry) = entry else { return Ok(None) };
    let (Short(ProgramEntry { python, command }), folder) = (entry.get_ref(), document.beside(""));
    Ok(Some(match command {
        None if python.contains(':') => Program::Python(python.clone(), folder),
        None => return Err(document.error(entry, "name a Python function as FILE.py:NAME")),
        Some(command) if !command.contains("{out}") => {
            return Err(
                document.error(entry, format!("the {key}'s command needs {{in}} and {{out}}"))
            );
        }
        Some(command) if folder.as_os_str().is_empty() => Program::Command(command.clone()),
        Some(command) => {
            let folder = shell_line([Path::new(".").join(folder).to_string_lossy()]);
            Program::Command(format!("cd {folder} && {command}"))
        }
    }))
}
