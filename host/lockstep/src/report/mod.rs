//! An outcome described: for a terminal, as JSON, as JUnit XML and as an HTML page.

mod contents;
mod failures;
mod file;
mod html;
mod json;
mod junit;
mod known;
mod patterns;
mod summary;
mod terminal;

use std::io::Write;

pub use self::contents::Report;
pub use self::file::ReportFile;
pub(crate) use self::json::read;
use crate::{Error, Outcome, Result};

impl Outcome {
    /// Describes it, for a terminal, a script, a CI system or a browser.
    pub fn report(&self) -> Report {
        Report::of(self)
    }
}

impl Report {
    /// Lines for a terminal, with colour codes. With `verbose`, a shrunk failure is followed by the
    /// counts of the whole search.
    pub fn to_terminal(&self, verbose: bool) -> String {
        terminal::render(self, verbose, true)
    }

    /// Writes it as JSON.
    pub fn write_json(&self, output: impl Write) -> Result<()> {
        write(json::render(self), output)
    }

    /// Writes it as JUnit XML, with a test case for each port.
    pub fn write_junit(&self, output: impl Write) -> Result<()> {
        write(junit::render(self), output)
    }

    /// Writes it as one HTML page that needs no other file.
    pub fn write_html(&self, output: impl Write) -> Result<()> {
        write(html::render(self), output)
    }
}

/// The lines for a terminal, with no colours.
impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&terminal::render(self, false, false))
    }
}

fn write(text: anyhow::Result<String>, mut output: impl Write) -> Result<()> {
    text.and_then(|text| Ok(output.write_all(text.as_bytes())?)).map_err(Error::output)
}
