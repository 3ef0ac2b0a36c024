//! Two vector files.

use std::path::Path;

use anyhow::Result;
use lockstep_diff::Port;
use lockstep_diff::files::read_pair;

use super::options::Diff;
use crate::{Outcome, Work};

pub fn compare(diff: &Diff, paths: [&Path; 2], outcome: &mut Outcome) -> Result<()> {
    let mut options = diff.reading.clone();
    options.width = options.width.or(diff.matching.layout.as_ref().map(Port::width));

    let _working = diff.monitor.begin(Work::Uncounted("comparing"));
    let found = diff.matching.compare(&read_pair(paths[0], paths[1], &options)?)?;
    outcome.tally = found.tally;
    (outcome.observed.latency, outcome.observed.notes) = (found.latency, found.notes);
    for path in paths.into_iter().filter(|_| diff.hashes_files) {
        outcome.subject.add_file(path)?;
    }
    Ok(())
}
