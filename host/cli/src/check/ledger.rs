//! Runs a session, and adds up its batches.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use lockstep_core::Coverage;
use lockstep_diff::{Event, Tally};
use lockstep_host::runner::{Checked, Ending};
use lockstep_host::target::last_lines;

use super::{Failure, Session, Step};
use crate::report::{Progress, Report, write_whole};

/// The most failures that are kept to be saved.
const MAX_FAILURES: usize = 3;

/// What a run came to, beside its report.
pub struct Ledger {
    pub ending: Ending,
    pub events: u64,
    /// The first few failing events.
    pub failures: Vec<Failure>,
    /// What the target printed during the first batch that failed, or else during the last.
    pub printed: String,
    pub steps: Vec<Step>,
}

impl Ledger {
    /// Writes what the target printed, if anything, beside the vector set in `folder`.
    pub fn keep_printed(&self, folder: &Path) -> Result<()> {
        if self.printed.is_empty() {
            return Ok(());
        }
        write_whole(&folder.join("target.log"), self.printed.as_bytes())
    }
}

/// Sums over events.
struct Counts {
    cases: [u64; Coverage::CAPACITY],
    named: BTreeMap<&'static str, u64>,
}

impl Default for Counts {
    fn default() -> Self {
        Self { cases: [0; Coverage::CAPACITY], named: BTreeMap::new() }
    }
}

impl Session {
    /// Runs the events, and fills in the report even if that fails. `also` sees each batch in order.
    pub fn run(
        &mut self,
        report: &mut Report,
        mut also: impl FnMut(&Checked<'_>) -> Result<ControlFlow<()>> + Send,
    ) -> Result<Ledger> {
        let progress = Progress::new("events", self.own_events());
        let mut ledger = Ledger {
            ending: Ending::Complete,
            events: 0,
            failures: Vec::new(),
            printed: String::new(),
            steps: Vec::new(),
        };
        let (mut tally, mut totals) = (Tally::default(), Counts::default());
        let (events, pipeline) = (&self.workload.events, &self.job.selection.pipeline);
        let count = |checked: &Checked<'_>| {
            let mut counts = Counts { named: checked.counts.clone(), ..Counts::default() };
            for (position, reached) in checked.cases.iter().enumerate() {
                (0..pipeline.cases.len())
                    .for_each(|case| counts.cases[case] += u64::from(reached.has(case)));
                let event =
                    Event::new(&checked.inputs.streams, &checked.expected.streams, position);
                events.count(event, &mut |name, count| {
                    *counts.named.entry(name).or_default() += count
                });
            }
            counts
        };
        let ending = self.job.run(&mut self.supply, count, |checked, counts| {
            let flow =
                also(&checked).map_err(|error| lockstep_host::Error::Events(error.into()))?;
            progress.advance(checked.cases.len() as u64);
            ledger.events += checked.cases.len() as u64;
            if ledger.failures.is_empty() {
                checked.printed.clone_into(&mut ledger.printed);
            }
            let room = MAX_FAILURES - ledger.failures.len();
            ledger.failures.extend(Failure::all(&checked).take(room));
            totals.cases.iter_mut().zip(counts.cases).for_each(|(total, count)| *total += count);
            counts
                .named
                .into_iter()
                .for_each(|(name, count)| *totals.named.entry(name).or_default() += count);
            tally.merge(checked.tally);
            Ok(flow)
        });

        report.tally = tally;
        let cases = pipeline.cases.iter().zip(totals.cases).enumerate();
        let possible =
            cases.filter(|&(case, (_, count))| count > 0 || !pipeline.impossible.has(case));
        report.cases = possible.map(|(_, (&name, count))| (name.to_owned(), count)).collect();
        report.counts =
            totals.named.into_iter().map(|(name, count)| (name.to_owned(), count)).collect();
        report.notes.extend(self.notes());
        report.warnings.extend(
            self.workload.warnings.lock().iter().flat_map(|warnings| warnings.iter().cloned()),
        );
        if !ledger.failures.is_empty() && !ledger.printed.trim().is_empty() {
            report.notes.push("The target's output ends:".to_owned());
            report.notes.extend(last_lines(&ledger.printed).iter().map(|line| format!("  {line}")));
        }
        ledger.steps =
            self.job.target.as_ref().map_or_else(Vec::new, |target| Step::all(&target.profile()));
        ledger.steps.extend(Step::all(&self.job.profile()));
        report.measured.json.insert("steps".to_owned(), serde_json::to_value(&ledger.steps)?);
        ledger.ending = ending?;
        report.complete = ledger.ending != Ending::Interrupted;
        if report.complete && report.tally.findings_total == 0 && self.job.target.is_some() {
            self.qualify_pass(report);
        }
        Ok(ledger)
    }

    /// Says why a run with no finding may prove less than it seems to.
    fn qualify_pass(&self, report: &mut Report) {
        if self.supply.generator.is_some() {
            report.notes.extend(self.workload.events.blind_spot().map(str::to_owned));
        }
        if let Some(fault) = report.settings.get("--inject").filter(|_| report.shard.is_none()) {
            report.warnings.push(format!(
                "--inject {fault} gave no finding: the run has no such event, the event has no words, or the change is tolerated"
            ));
        }
    }
}
