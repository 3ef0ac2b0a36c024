//! Where a report goes: standard output, standard error and files.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::{Report, Verdict, html, junit, printable, terminal};
use crate::commands::Status;

/// The forms in which to give a report.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Report")]
pub struct ReportArgs {
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Also write the report to a .json, .xml (JUnit) or .html file; repeatable
    #[arg(long = "report", value_name = "FILE", value_parser = PathBufValueParser::new().try_map(known_form))]
    pub files: Vec<PathBuf>,
}

type Render = fn(&Report) -> Result<String>;

fn form(path: &Path) -> Result<Render> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json") => Ok(Report::to_json),
        Some("xml") => Ok(junit::render),
        Some("html" | "htm") => Ok(html::render),
        _ => anyhow::bail!("the name must end in .json, .xml or .html"),
    }
}

fn known_form(path: PathBuf) -> Result<PathBuf> {
    form(&path).map(|_| path)
}

impl ReportArgs {
    /// Lets `work` fill in a report, and gives that out whether or not the work succeeds.
    pub fn deliver(&self, work: impl FnOnce(&mut Report) -> Result<()>) -> Result<Status> {
        let mut report = Report::begin();
        if let Err(error) = work(&mut report) {
            report.error = Some(format!("{error:#}"));
        }
        self.emit(&report)
    }

    /// Gives out a report, with its warnings and its error, and tells the exit status.
    pub fn emit(&self, report: &Report) -> Result<Status> {
        let write = |path: &PathBuf| write_whole(path, form(path)?(report)?.as_bytes());
        let written: Vec<_> = self.files.iter().map(write).collect();

        report.warnings.iter().for_each(|warning| complain("warning", warning));
        let text = if self.json { report.to_json()? } else { terminal::render(report) };
        let mut stdout = anstream::stdout();
        let printed = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
        report.failure().into_iter().for_each(|error| complain("error", error));

        written.into_iter().collect::<Result<()>>()?;
        // The reader of a pipe may stop early, and the verdict stands.
        if !printed.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            printed.context("cannot write to standard output")?;
        }
        Ok(match report.verdict() {
            Verdict::Match => Status::Success,
            Verdict::Mismatch => Status::Mismatch,
            Verdict::Error | Verdict::Incomplete => Status::NoVerdict,
        })
    }
}

fn complain(label: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    // With standard error closed, the exit status is all that is left to tell.
    _ = writeln!(io::stderr(), "{label}: {}", lines.join("\n"));
}

/// Writes a file, and the folders that lead to it, so that it appears whole or not at all.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        fs::create_dir_all(&folder)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(".lockstep-partial-").permissions(Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
