//! What a report says of one failure.

use lockstep_diff::Tally;
use serde::{Deserialize, Serialize};

/// A failure that was shrunk or saved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Failure {
    /// The index in the run of the event that failed.
    pub event: u64,
    /// How many events it needs, that one included.
    pub events: u64,
    /// The seconds that a search took to find it.
    pub found_after: Option<f64>,
    /// How much smaller it became, such as `from 64 non-zero words to 1`.
    pub shrunk: Option<String>,
    /// `target` or `reference`, if that side gives no outputs for it.
    pub aborts: Option<String>,
    /// Its input words by field, if it was shrunk.
    pub inputs: Vec<InputWord>,
    /// Its own counts and findings, if it was shrunk.
    pub tally: Tally,
    /// The folder of its vector set.
    pub folder: Option<String>,
    /// The other files that were saved with it, each with what it is, such as `Waveform`.
    pub evidence: Vec<(String, String)>,
    /// The command that shows it again.
    pub reproduce: Option<String>,
}

/// A line about a shrunk failure's input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputWord {
    /// The event's index in the run.
    pub event: u64,
    /// The port, with the word's index if the line is about one word.
    pub place: String,
    /// The word's fields, or what there is to say of the port.
    pub fields: String,
    /// What is left unsaid, such as `the other 63 are 0`.
    pub rest: Option<String>,
}

impl Failure {
    /// Whether it was run again and made as small as it will go.
    pub fn is_shrunk(&self) -> bool {
        !self.inputs.is_empty()
    }
}
