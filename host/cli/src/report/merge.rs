//! One report from those of a campaign's shards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lockstep_diff::files::read_text;

use super::text::{grouped, listed};
use super::{Report, Shard, Verdict};

/// The most faults named in one error.
const MAX_NAMED: usize = 20;

/// A report read from a file.
pub struct Stored {
    path: PathBuf,
    version: String,
    report: Report,
}

impl Stored {
    /// Reads a JSON report.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Report::from_json(&read_text(path)?);
        let (report, version) = read().with_context(|| path.display().to_string())?;
        Ok(Self { path: path.to_owned(), version, report })
    }

    /// Why the report has no verdict, if it has none.
    pub fn shortfall(&self) -> Option<String> {
        match self.report.verdict() {
            Verdict::Match | Verdict::Mismatch => None,
            Verdict::Incomplete => Some("its report is incomplete".to_owned()),
            Verdict::Error => self
                .report
                .failure()
                .and_then(|error| error.lines().next())
                .map(str::to_owned)
                .or(Some(String::new())),
        }
    }

    fn shard(&self) -> Shard {
        self.report.shard.unwrap_or(Shard { count: 1, ..Shard::default() })
    }

    fn name(&self) -> String {
        match self.report.shard {
            Some(Shard { index, count, .. }) => {
                format!("shard {index}/{count} ({})", self.path.display())
            }
            None => self.path.display().to_string(),
        }
    }

    /// What all the shards of one campaign have in common.
    fn identity(&self) -> [(&'static str, String); 11] {
        let (report, shard) = (&self.report, self.shard());
        let or_none =
            |number: Option<u64>| number.map_or("none".to_owned(), |number| number.to_string());
        // The same input may lie at another path on another node.
        let mut hashes: Vec<_> = report.input_hashes.values().collect();
        hashes.sort();
        let mut uuids = report.xclbin_uuids.clone();
        uuids.sort();
        uuids.dedup();
        let settings = report.settings.iter().map(|(key, value)| format!("{key}={value}"));
        [
            ("version of Lockstep", self.version.clone()),
            ("command", report.command.split(' ').nth(1).unwrap_or_default().to_owned()),
            ("pipeline", report.pipeline.clone()),
            ("seed", or_none(report.seed)),
            ("input", listed(hashes, usize::MAX)),
            ("xclbin", uuids.join(", ")),
            ("number of shards", shard.count.to_string()),
            ("number of events", or_none(shard.total_events)),
            ("batch size", shard.batch.to_string()),
            ("setting", listed(settings, usize::MAX)),
            ("choice of ports left out", report.not_compared.join(", ")),
        ]
    }
}

/// Adds the shards' reports to `merged`. Every shard that is missing, repeated, unfinished or
/// foreign is named in the error; the others are added all the same.
pub fn merge(paths: &[PathBuf], merged: &mut Report) -> Result<()> {
    let mut faults = Vec::new();
    let read =
        |path: &PathBuf| Stored::read(path).map_err(|error| faults.push(format!("{error:#}"))).ok();
    let (finished, unfinished): (Vec<_>, Vec<_>) =
        paths.iter().filter_map(read).partition(|one| one.shortfall().is_none());
    faults.extend(unfinished.iter().map(|one| {
        format!("{} is unfinished: {}", one.name(), one.shortfall().unwrap_or_default())
    }));

    // The campaign is what most of the reports say it is, and else what the first says.
    let identities: Vec<_> = finished.iter().map(Stored::identity).collect();
    let mut votes = BTreeMap::new();
    identities.iter().for_each(|identity| *votes.entry(identity).or_insert(0) += 1);
    let Some((model, identity)) =
        finished.iter().zip(&identities).rev().max_by_key(|(_, identity)| votes[identity])
    else {
        bail!("there is no finished shard to merge\n  {}", faults.join("\n  "));
    };
    let mut shards: BTreeMap<u64, &Stored> = BTreeMap::new();
    for (one, own) in finished.iter().zip(&identities) {
        if let Some(((what, own), (_, usual))) =
            own.iter().zip(identity).find(|(own, usual)| own != usual)
        {
            faults.push(format!(
                "{} is foreign, with another {what}: {own:?}, where {} has {usual:?}",
                one.name(),
                model.path.display()
            ));
        } else if one.shard().index >= one.shard().count {
            faults.push(format!("{} is foreign: there is no such shard", one.name()));
        } else if let Some(earlier) = shards.insert(one.shard().index, one) {
            faults.push(format!(
                "{} is repeated: {} is that shard too",
                one.name(),
                earlier.path.display()
            ));
        }
    }
    let Shard { count, total_events, .. } = model.shard();
    let is_named = |index: &u64| {
        shards.contains_key(index)
            || unfinished
                .iter()
                .any(|one| one.report.shard.is_some_and(|shard| shard.index == *index))
    };
    let missing = (0..count).filter(|index| !is_named(index)).take(MAX_NAMED + 1);
    faults.extend(missing.map(|index| format!("shard {index}/{count} is missing")));

    combine(shards.values().map(|one| &one.report).collect(), merged);
    if faults.len() > MAX_NAMED {
        faults.splice(MAX_NAMED.., ["and more".to_owned()]);
    }
    ensure!(faults.is_empty(), "the campaign is not whole\n  {}", faults.join("\n  "));
    // A shard may stop at a failure, but a pass must have seen every event.
    if let Some(total) = total_events.filter(|_| merged.tally.findings_total == 0) {
        let found = merged.tally.events;
        ensure!(
            found == total,
            "the shards hold {} events, and the campaign has {}",
            grouped(found),
            grouped(total)
        );
    }
    merged.notes.push(format!("merged from shards: {count}"));
    merged.complete = true;
    Ok(())
}

fn combine(shards: Vec<&Report>, merged: &mut Report) {
    let Some(&first) = shards.first() else { return };
    let distinct = |lines: fn(&Report) -> &[String]| {
        let mut seen = std::collections::BTreeSet::new();
        let lines = shards.iter().flat_map(|shard| lines(shard));
        lines.filter(|line| seen.insert(*line)).cloned().collect::<Vec<_>>()
    };
    let failing =
        shards.iter().filter_map(|shard| Some((shard.tally.findings.first()?.event, shard)));
    *merged = Report {
        command: std::mem::take(&mut merged.command),
        pipeline: first.pipeline.clone(),
        settings: first.settings.clone(),
        seed: first.seed,
        target: listed(distinct(|shard| std::slice::from_ref(&shard.target)), 4),
        own_kernels: shards.iter().any(|shard| shard.own_kernels),
        emulation: shards.iter().any(|shard| shard.emulation),
        input_hashes: first.input_hashes.clone(),
        xclbin_uuids: first.xclbin_uuids.clone(),
        not_compared: first.not_compared.clone(),
        notes: distinct(|shard| &shard.notes),
        warnings: distinct(|shard| &shard.warnings),
        reproduce: failing
            .min_by_key(|&(event, _)| event)
            .and_then(|(_, shard)| shard.reproduce.clone()),
        ..Report::default()
    };
    for shard in shards {
        merged.tally.merge(shard.tally.clone());
        for (sums, counts) in
            [(&mut merged.cases, &shard.cases), (&mut merged.counts, &shard.counts)]
        {
            counts.iter().for_each(|(name, count)| *sums.entry(name.clone()).or_default() += count);
        }
    }
}
