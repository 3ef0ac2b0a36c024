//! What a command found, and its forms: the terminal, JSON, JUnit and an HTML page.

mod html;
mod junit;
mod merge;
mod output;
mod patterns;
mod progress;
mod summary;
mod terminal;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use lockstep::text;
use lockstep_diff::Tally;
use serde::{Deserialize, Serialize};

pub use merge::{Stored, merge};
pub use output::{ReportArgs, write_whole};
pub use progress::Progress;
pub use text::{counted, grouped, printable, shell_line};

const FORMAT_VERSION: u64 = 1;

/// Everything that a command has to say about a comparison.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The command line, quoted for a shell.
    pub command: String,
    /// The pipeline, if there is one.
    pub pipeline: String,
    /// The file or set of the expected words, where two of those are compared.
    pub reference: Option<String>,
    /// Whatever else decides the events and their results: `--set`, `--stage`, `--inject`.
    pub settings: BTreeMap<String, String>,
    /// The seed of generated events.
    pub seed: Option<u64>,
    /// What gave the actual words: a device, a command or a file.
    pub target: String,
    /// Whether the target ran Lockstep's own kernels, and so no firmware of the user's.
    pub own_kernels: bool,
    /// Whether the target only emulates hardware.
    pub emulation: bool,
    /// The SHA-256 of each input, by its path.
    pub input_hashes: BTreeMap<String, String>,
    /// The UUID of each xclbin.
    pub xclbin_uuids: Vec<String>,
    /// This process's share of a campaign.
    pub shard: Option<Shard>,
    /// The outputs that were left out.
    pub not_compared: Vec<String>,
    /// The events that reached each of the model's cases.
    pub cases: BTreeMap<String, u64>,
    /// Other things counted, such as modules hit. Shards' counts add up.
    pub counts: BTreeMap<String, u64>,
    /// How many frames the actual words lag, by link.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub latency: BTreeMap<String, i64>,
    /// Lines for the summary.
    pub notes: Vec<String>,
    /// Lines for standard error.
    pub warnings: Vec<String>,
    /// The command that shows the first failure again.
    pub reproduce: Option<String>,
    /// Why there is no verdict.
    pub error: Option<String>,
    /// Whether every event was compared that was meant to be.
    pub complete: bool,
    /// What a benchmark measured.
    #[serde(flatten, skip_deserializing)]
    pub measured: Measured,
    /// The counts and findings.
    #[serde(flatten, skip_deserializing)]
    pub tally: Tally,
}

/// What a benchmark measured, in each form of report.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Measured {
    /// Keys for the top level of the JSON.
    #[serde(flatten)]
    pub json: serde_json::Map<String, serde_json::Value>,
    /// Lines for the terminal, under the findings.
    #[serde(skip)]
    pub text: String,
    /// Markup for under the page's headline. Whatever a user wrote is already escaped in it.
    #[serde(skip)]
    pub html: String,
}

/// One process's share of a campaign: the batches whose number is `index` modulo `count`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which share, from 0.
    pub index: u64,
    /// The number of shares.
    pub count: u64,
    /// The events of the whole campaign, if their number is fixed.
    pub total_events: Option<u64>,
    /// The events in a batch.
    pub batch: u64,
}

/// What a report comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Words were compared, and all agree.
    Match,
    /// There are findings.
    Mismatch,
    /// The comparison could not be made.
    Error,
    /// It was stopped early.
    Incomplete,
}

/// The keys that stand before a report's own in JSON.
#[derive(Serialize)]
struct Document<'a> {
    format_version: u64,
    lockstep_version: &'a str,
    verdict: Verdict,
    patterns: Vec<String>,
    #[serde(flatten)]
    report: &'a Report,
}

#[derive(Deserialize)]
struct Versioned {
    format_version: u64,
}

/// What a stored report says of itself.
#[derive(Deserialize)]
struct Claims {
    lockstep_version: String,
    verdict: Verdict,
}

impl Report {
    /// An empty report of this process's command.
    pub fn begin() -> Self {
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        let command = shell_line(["lockstep".to_owned()].into_iter().chain(arguments));
        Self { command, ..Self::default() }
    }

    /// Why there is no verdict. Comparing no words is such a reason, unless other shards had the events.
    pub fn failure(&self) -> Option<&str> {
        let is_vacuous = self.tally.words_compared == 0 && self.tally.findings_total == 0;
        let is_vacuous =
            is_vacuous && self.complete && self.shard.is_none_or(|shard| shard.count < 2);
        self.error.as_deref().or(is_vacuous.then_some("no words were compared"))
    }

    /// What the report comes to.
    pub fn verdict(&self) -> Verdict {
        match self.failure() {
            Some(_) => Verdict::Error,
            None if !self.complete => Verdict::Incomplete,
            None if self.tally.findings_total > 0 => Verdict::Mismatch,
            None => Verdict::Match,
        }
    }

    /// The report as JSON.
    pub fn to_json(&self) -> Result<String> {
        let error = self.failure().map(str::to_owned);
        let document = Document {
            format_version: FORMAT_VERSION,
            lockstep_version: env!("CARGO_PKG_VERSION"),
            verdict: self.verdict(),
            patterns: patterns::patterns(&self.tally),
            report: &Self { error, ..self.clone() },
        };
        Ok(serde_json::to_string_pretty(&document)? + "\n")
    }

    /// Reads a report, and gives with it the version of Lockstep that wrote it.
    pub fn from_json(text: &str) -> Result<(Self, String)> {
        const DAMAGED: &str = "not a whole Lockstep report";
        let Versioned { format_version } = serde_json::from_str(text).context(DAMAGED)?;
        ensure!(
            format_version == FORMAT_VERSION,
            "the report has format version {format_version}, and this Lockstep reads version {FORMAT_VERSION}"
        );
        // On its own, as serde cannot read a map with numbers for keys inside a flattened struct.
        let tally = serde_json::from_str(text).context(DAMAGED)?;
        let report = Self { tally, ..serde_json::from_str(text).context(DAMAGED)? };
        let Claims { lockstep_version, verdict } = serde_json::from_str(text).context(DAMAGED)?;
        ensure!(
            verdict == report.verdict(),
            "its verdict, {}, is not what the rest of it says",
            format!("{verdict:?}").to_lowercase()
        );
        Ok((report, lockstep_version))
    }
}
