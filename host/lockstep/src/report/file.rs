//! A file for a report. It holds this run's report or none, and is never one that the run reads.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::contents::Report;
use super::{html, json, junit};
use crate::output::{spare_inputs, write_whole};
use crate::{Error, Result};

/// How much of a file's start shows whether it is a report.
const HEAD_BYTES: u64 = 1 << 15;

/// Where to write a report. The ending of its name gives the form.
#[derive(Clone, Debug)]
pub struct ReportFile {
    path: PathBuf,
    form: Form,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Json,
    Junit,
    Html,
}

impl ReportFile {
    /// A file whose name ends in `.json`, `.xml` for JUnit, or `.html`.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let form = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => Form::Json,
            Some("xml") => Form::Junit,
            Some("html" | "htm") => Form::Html,
            _ => return Err(Error::options("the name must end in .json, .xml or .html")),
        };
        // A link stands for its file, which would otherwise keep an earlier report.
        let linked = path.canonicalize().ok().filter(|_| path.is_symlink());
        Ok(Self { path: linked.unwrap_or(path), form })
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes an earlier report from the file's place, so that a run which is killed leaves none
    /// that could be taken for its own. Any other file stays.
    pub fn remove_earlier(&self) -> Result<()> {
        if !self.holds_a_report() {
            return Ok(());
        }
        let context = || format!("cannot remove the earlier report {}", self.path.display());
        fs::remove_file(&self.path).with_context(context).map_err(Error::output)
    }

    fn holds_a_report(&self) -> bool {
        let marks: &[_] = match self.form {
            Form::Json => &["\"lockstep_version\"", "\"verdict\""],
            Form::Junit => &["<testsuites name=\"lockstep"],
            Form::Html => &["<span class=\"verdict "],
        };
        let mut head = Vec::new();
        if self.path.is_file() {
            _ = File::open(&self.path)
                .and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        }
        let head = String::from_utf8_lossy(&head);
        marks.iter().all(|mark| head.contains(mark))
    }

    /// Writes the report, whole or not at all. It is an error if the run read this file.
    pub fn write(&self, report: &Report) -> Result<()> {
        spare_inputs("--report", &self.path, &report.subject.files)?;
        // A run that failed early never learnt which files it would have read.
        let is_taken = self.path.metadata().is_ok_and(|file| file.len() > 0);
        if report.error.is_some() && is_taken && !self.holds_a_report() {
            let path = self.path.display();
            return Err(Error::output(anyhow!(
                "--report left {path} as it is, since it holds no report"
            )));
        }
        let text = match self.form {
            Form::Json => json::render(report),
            Form::Junit => junit::render(report),
            Form::Html => html::render(report),
        };
        write_whole(&self.path, text.map_err(Error::output)?.as_bytes())
    }
}
