//! Saves a failure, and gives the command that shows it again.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::failure::Effort;
use super::{ExpectArgs, Failure, PipelineArgs, Session, TargetArgs};
use crate::report::{Report, shell_line};

/// Every trial that hangs costs a whole deadline, so a hang is shrunk only under one this short.
const SHORT_DEADLINE: Duration = Duration::from_secs(10);

/// The flags that a saved failure needs again.
pub struct Replay<'a> {
    pub pipeline: &'a PipelineArgs,
    pub target: &'a TargetArgs,
    pub expect: &'a ExpectArgs,
}

impl Replay<'_> {
    pub fn save(
        &self,
        session: &Session,
        failure: &Failure,
        shrink: bool,
        folder: &Path,
        report: &mut Report,
    ) -> Result<()> {
        let has_hung = report
            .tally
            .findings
            .iter()
            .any(|finding| finding.kind == lockstep_diff::Kind::Timeout);
        // A device that hung stays so, whereas a command starts afresh.
        let can_retry =
            !has_hung || self.target.exec.is_some() && self.target.deadline() <= SHORT_DEADLINE;
        let effort = match (can_retry, shrink) {
            (true, true) => Effort::Shrink,
            (true, false) if !failure.symptom.is_hang => Effort::Isolate,
            _ => Effort::None,
        };
        if shrink && !can_retry {
            let seconds = SHORT_DEADLINE.as_secs();
            report.notes.push(format!(
                "A hang is shrunk only with --exec, and a --timeout of {seconds} or less."
            ));
        }
        let (first_event, findings) = failure.save(session, effort, folder, report)?;
        if !findings.is_empty() {
            report.tally.findings = findings;
            report.notes.push(
                "The findings are of the shrunk failure, and the counts of the whole search."
                    .to_owned(),
            );
        }
        report
            .reproduce
            .get_or_insert_with(|| self.command(&folder.display().to_string(), first_event));
        Ok(())
    }

    /// The command for a set whose events started at `first_event` in the run.
    fn command(&self, set: &str, first_event: u64) -> String {
        let Self { pipeline, target, expect } = self;
        let path = |path: &std::path::PathBuf| path.display().to_string();
        let flags: [(_, Vec<String>); _] = [
            ("--set", pipeline.set.clone()),
            ("--stage", pipeline.stage.iter().cloned().collect()),
            ("--ports", expect.ports.first().map(|_| expect.ports.join(",")).into_iter().collect()),
            ("--expect", expect.expect.first().map(|_| set.to_owned()).into_iter().collect()),
            ("--device", target.device.clone()),
            ("--xclbin", target.xclbin.iter().map(path).collect()),
            ("--kernel", target.kernel.clone()),
            ("--exec", target.exec.iter().cloned().collect()),
            ("--source", target.source.iter().map(path).collect()),
            ("--plan", target.plan.iter().cloned().collect()),
            (
                "--inject",
                target.inject.iter().map(|fault| fault.rebased(first_event).to_string()).collect(),
            ),
            (
                "--timeout",
                target.timeout.iter().map(|time| time.as_secs_f64().to_string()).collect(),
            ),
        ];
        let flags = flags
            .iter()
            .flat_map(|(flag, values)| values.iter().flat_map(move |value| [*flag, value]));
        let command = ["lockstep", "run", &pipeline.pipeline, set].into_iter().chain(flags);
        shell_line(command.chain(target.assume_compatible.then_some("--assume-compatible")))
    }
}
