//! What every form of report is made from.

use lockstep_diff::Tally;
use serde::Serialize;

use crate::observed::Observed;
use crate::subject::Subject;
use crate::{Measured, Outcome, Verdict};

/// All that there is to say of an [`Outcome`].
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The command line that gave it, quoted for a shell; empty if none did.
    pub command: String,
    /// The name of its JUnit suite, in place of the pipeline's. It keeps several reports of one CI job apart.
    #[serde(skip)]
    pub junit_name: Option<String>,
    #[serde(skip)]
    pub(super) verdict: Verdict,
    #[serde(flatten)]
    pub(super) subject: Subject,
    #[serde(flatten)]
    pub(super) observed: Observed,
    pub(super) error: Option<String>,
    pub(super) complete: bool,
    #[serde(flatten)]
    pub(super) measured: Measured,
    #[serde(flatten)]
    pub(super) tally: Tally,
}

impl Report {
    pub(super) fn of(outcome: &Outcome) -> Self {
        Self {
            command: String::new(),
            junit_name: None,
            verdict: outcome.verdict(),
            subject: outcome.subject.clone(),
            observed: outcome.observed.clone(),
            error: outcome.error.as_ref().map(ToString::to_string),
            complete: outcome.complete,
            measured: outcome.measured.clone(),
            tally: outcome.tally.clone(),
        }
    }

    /// What may not be as the user meant it. These lines are not among those for a terminal.
    pub fn warnings(&self) -> &[String] {
        &self.observed.warnings
    }
}
