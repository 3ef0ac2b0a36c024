//! Where a report goes: standard output, standard error and files.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::builder::{PathBufValueParser, TypedValueParser};
use lockstep::text::shell_line;
use lockstep::{Error, Outcome, ReportFile, Verdict};

use crate::invocation;
use crate::status::{Status, complain};

/// The forms in which to give a report.
#[derive(Default, clap::Args)]
#[command(next_help_heading = "Report")]
pub struct ReportArgs {
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Also write the report to a .json, .xml (JUnit) or .html file; repeatable
    #[arg(long = "report", value_name = "FILE", value_parser = PathBufValueParser::new().try_map(ReportFile::new))]
    pub files: Vec<ReportFile>,
    /// Name the JUnit suite, so that several reports of one CI job stay apart; it also gets a case for the caveats
    #[arg(long, value_name = "NAME")]
    junit_name: Option<String>,
    #[arg(from_global)]
    verbose: bool,
}

/// Removes the reports that an earlier run left where these words ask for new ones, so that none
/// survives a usage error, a signal or a kill. One that the command also reads stays.
pub fn remove_earlier_reports(words: &[OsString]) -> Result<()> {
    let (mut reports, mut others) = (Vec::new(), Vec::new());
    let mut words = words.iter().take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        match word.to_str().and_then(|word| word.strip_prefix("--report")) {
            Some("") => reports.extend(words.next().map(Path::new)),
            Some(rest) if rest.starts_with('=') => reports.push(Path::new(&rest[1..])),
            _ => others.extend(Path::new(word).canonicalize()),
        }
    }
    let is_read = |report: &Path| {
        let is_shard =
            report.file_name().is_some_and(|name| name.to_string_lossy().starts_with("shard-"));
        let folder =
            report.parent().filter(|_| is_shard && report.extension() == Some("json".as_ref()));
        others.iter().any(|other| other == report || Some(&**other) == folder)
    };
    reports.retain(|report| report.canonicalize().is_ok_and(|report| !is_read(&report)));
    Ok(reports.into_iter().flat_map(ReportFile::new).try_for_each(|file| file.remove_earlier())?)
}

impl ReportArgs {
    /// Whether any form is asked for that shows the inputs' hashes.
    pub fn shows_hashes(&self) -> bool {
        self.json || !self.files.is_empty()
    }

    /// Gives out an outcome's report, its warnings and its error, and tells the exit status. Flags
    /// that led to no outcome are reported too.
    pub fn deliver(&self, outcome: Result<Outcome>) -> Result<Status> {
        let outcome =
            outcome.unwrap_or_else(|error| Outcome::refused(Error::Options(format!("{error:#}"))));
        let mut report = outcome.report();
        let arguments = invocation::words().into_iter().skip(1);
        let arguments = arguments.map(|word| word.to_string_lossy().into_owned());
        report.command = shell_line(["lockstep".to_owned()].into_iter().chain(arguments));
        report.junit_name.clone_from(&self.junit_name);
        let written: Vec<_> = self.files.iter().map(|file| file.write(&report)).collect();

        report.warnings().iter().for_each(|warning| complain("warning", warning));
        let mut text = Vec::new();
        match self.json {
            true => report.write_json(&mut text)?,
            false => text = report.to_terminal(self.verbose).into_bytes(),
        }
        let mut stdout = anstream::stdout();
        let printed = stdout.write_all(&text).and_then(|()| stdout.flush());
        outcome.error().into_iter().for_each(|error| complain("error", &error.to_string()));

        written.into_iter().collect::<lockstep::Result<()>>()?;
        // The reader of a pipe may stop early, and the verdict stands.
        if !printed.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            printed.context("cannot write to standard output")?;
        }
        Ok(match outcome.verdict() {
            Verdict::Match => Status::Success,
            Verdict::Mismatch => Status::Mismatch,
            Verdict::Error | Verdict::Incomplete => Status::NoVerdict,
        })
    }
}
