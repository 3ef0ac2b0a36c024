//! The report as JSON, and a stored one as the outcome that it describes.

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::contents::Report;
use super::known;
use super::patterns::patterns;
use crate::{Error, Outcome, Verdict};

const FORMAT_VERSION: u64 = 1;

/// The keys that stand before a report's own.
#[derive(Serialize)]
struct Document<'a> {
    format_version: u64,
    lockstep_version: &'a str,
    verdict: Verdict,
    patterns: Vec<String>,
    known_entries: Vec<String>,
    #[serde(flatten)]
    report: &'a Report,
}

#[derive(Deserialize)]
struct Versioned {
    format_version: u64,
}

/// What a stored report says of itself.
#[derive(Deserialize)]
pub struct Claims {
    pub lockstep_version: String,
    #[serde(default)]
    pub command: String,
    verdict: Verdict,
    error: Option<String>,
    #[serde(default)]
    complete: bool,
}

pub fn render(report: &Report) -> Result<String> {
    let document = Document {
        format_version: FORMAT_VERSION,
        lockstep_version: env!("CARGO_PKG_VERSION"),
        verdict: report.verdict,
        patterns: patterns(&report.tally),
        known_entries: known::entries(report),
        report,
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

/// The outcome that a report describes, and what else it says.
pub fn read(text: &str) -> Result<(Outcome, Claims)> {
    // Each part is read from the whole text, as serde cannot read numbers as keys under `flatten`.
    fn part<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
        serde_json::from_str(text).context("not a whole Lockstep report")
    }
    let Versioned { format_version } = part(text)?;
    ensure!(
        format_version == FORMAT_VERSION,
        "the report has format version {format_version}, and this Lockstep reads version {FORMAT_VERSION}"
    );
    let (subject, observed, tally, claims): (_, _, _, Claims) =
        (part(text)?, part(text)?, part(text)?, part(text)?);
    let outcome = Outcome::of(|outcome| {
        *outcome =
            Outcome { subject, observed, tally, complete: claims.complete, ..Outcome::default() };
        claims.error.clone().map_or(Ok(()), |error| Err(Error::input(anyhow!(error))))
    });
    ensure!(
        claims.verdict == outcome.verdict(),
        "its verdict, {}, is not what the rest of it says",
        format!("{:?}", claims.verdict).to_lowercase()
    );
    Ok((outcome, claims))
}
