//! The command line that shows a saved failure again.

use std::path::Path;
use std::time::Duration;

use lockstep_host::target::Injection;

use crate::target::repeated;
use crate::text::shell_line;

/// The flags that a saved failure needs again. Its conditions are in its vector set.
pub struct Replay {
    pub pipeline: String,
    pub settings: Vec<String>,
    pub stage: Option<String>,
    pub ports: Vec<String>,
    /// The file of known failures.
    pub known: Option<String>,
    /// Whether the expected outputs are those of the set, and not the model's.
    pub expects_the_set: bool,
    pub target: Vec<String>,
    pub inject: Option<Injection>,
    pub timeout: Option<Duration>,
}

impl Replay {
    /// The command for a set whose events started at `first_event` in the run.
    pub fn command(&self, set: &Path, first_event: u64) -> String {
        let set = set.display().to_string();
        let words = [
            ["lockstep", "run", &self.pipeline, &set].map(str::to_owned).to_vec(),
            repeated("--set", &self.settings),
            repeated("--stage", &self.stage),
            repeated("--ports", self.ports.first().map(|_| self.ports.join(","))),
            repeated("--expect", self.expects_the_set.then_some(&set)),
            repeated("--known", &self.known),
            self.target.clone(),
            repeated("--inject", self.inject.map(|fault| fault.rebased(first_event))),
            repeated("--timeout", self.timeout.map(|time| time.as_secs_f64())),
        ];
        shell_line(words.concat())
    }
}
