//! The sentences about known failures, and the entries that would accept new ones.

use lockstep_diff::{Group, KnownFailure, Tally};

use super::contents::Report;
use crate::text::counted;

/// What an entry names, as in `digi.adc` or `errors (missing)`.
pub fn name(entry: &KnownFailure) -> String {
    match &entry.field {
        Some(field) if *field != entry.port => format!("{}.{field}", entry.port),
        Some(_) => entry.port.clone(),
        None => format!("{} ({})", entry.port, entry.kind),
    }
}

/// What became of an entry: a label and a text.
pub fn sentence(entry: &KnownFailure, report: &Report) -> (&'static str, String) {
    let file = report.subject.known_file.as_deref().unwrap_or_default();
    let (label, what) = match (entry.count, entry.expired) {
        (0, _) => ("No longer fails", "did not fire in this run".to_owned()),
        (count, true) => {
            ("Expired", format!("no longer accepts its {}", counted(count, "finding")))
        }
        (count, false) => ("Known", format!("accepts {}", counted(count, "failure"))),
    };
    let tense = if entry.expired { "expired after" } else { "until" };
    let until = entry.expires.as_ref().map(|day| format!(", {tense} {day}")).unwrap_or_default();
    (label, format!("{}: {} ({file}:{} {what}{until})", name(entry), entry.reason, entry.line))
}

/// A sentence for each entry.
pub fn caveats(report: &Report) -> impl Iterator<Item = (&'static str, String)> {
    report.tally.known.iter().map(|entry| sentence(entry, report))
}

/// An entry for each group of findings, which also accepts what a shrunk failure shows of it.
pub fn entries(report: &Report) -> Vec<String> {
    let mut all = Tally::default();
    for tally in
        report.observed.failures.iter().map(|failure| &failure.tally).chain([&report.tally])
    {
        let mut only_groups = Tally::default();
        only_groups.groups.clone_from(&tally.groups);
        all.merge(only_groups);
    }
    all.groups.iter().filter_map(Group::known_entry).collect()
}
