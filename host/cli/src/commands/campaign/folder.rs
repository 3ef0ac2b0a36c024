//! A campaign's folder: which campaign it holds, and which of its results still stand.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lockstep::{is_finished_shard, write_whole};
use serde::{Deserialize, Serialize};

use super::named_files::{Fingerprints, first_change};
use super::scripts::{MERGED, Scripts};

/// The script of one shard. It is also the record of which campaign a folder holds.
pub const SHARD_SCRIPT: &str = "shard.sh";
pub const MERGE_SCRIPT: &str = "merge.sh";
/// The folder for the results that a new submission replaces.
pub const PREVIOUS: &str = "previous";
const RECORD: &str = "submitted.json";

/// What is known of the last submission.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub cluster: Option<String>,
    pub files: Fingerprints,
}

pub struct Folder {
    pub path: PathBuf,
    pub record: Option<Record>,
    /// The shards whose reports have a verdict, and those whose reports have none.
    finished: Vec<u32>,
    unfinished: Vec<u32>,
}

/// What a submission has to do.
pub struct Work {
    pub due: Vec<u32>,
    /// The reports and saved failures that would otherwise pass for this submission's.
    pub stale: Vec<String>,
    /// Why finished shards run again, if they do.
    pub reason: Option<String>,
}

impl Folder {
    /// Requires a folder that is new, empty, without results, or the one of `script`'s campaign.
    pub fn claim(path: &Path, script: &str) -> Result<Self> {
        let names =
            fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let names = Vec::from_iter(names);
        let index = |name: &std::ffi::OsString| {
            name.to_str()?.strip_prefix("shard-")?.strip_suffix(".json")?.parse().ok()
        };
        let has_verdict = |index: &u32| is_finished_shard(&path.join(report(*index)));
        let (mut finished, unfinished): (Vec<_>, _) =
            names.iter().filter_map(index).partition(has_verdict);
        finished.sort_unstable();
        match fs::read_to_string(path.join(SHARD_SCRIPT)) {
            // The first two lines only work out the shard's number.
            Ok(earlier) => ensure!(
                finished.is_empty() || earlier.lines().skip(2).eq(script.lines().skip(2)),
                "{} holds another campaign, whose command is in its {SHARD_SCRIPT}; choose another --dir",
                path.display()
            ),
            Err(_) => ensure!(
                names.is_empty(),
                "{} holds other files; choose a new or empty --dir",
                path.display()
            ),
        }
        let record =
            fs::read(path.join(RECORD)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Ok(Self { path: path.to_owned(), record, finished, unfinished })
    }

    /// Resumes an unfinished campaign whose files are unchanged, and runs any other anew.
    pub fn work(&self, shards: u32, files: &Fingerprints) -> Work {
        let is_finished = |index: &u32| self.finished.binary_search(index).is_ok();
        let reason = match &self.record {
            _ if self.finished.is_empty() => None,
            _ if (0..shards).all(|index| is_finished(&index)) => {
                Some("the campaign had finished".to_owned())
            }
            Some(record) => {
                first_change(&record.files, files).map(|path| format!("{path} has changed"))
            }
            None => Some("its files were not recorded, and may have changed".to_owned()),
        };
        let redone = self.finished.iter().filter(|_| reason.is_some());
        let results = redone
            .chain(&self.unfinished)
            .flat_map(|&index| [report(index), format!("shard-{index}")]);
        Work {
            due: (0..shards).filter(|index| reason.is_some() || !is_finished(index)).collect(),
            stale: self.existing(MERGED.map(String::from).into_iter().chain(results)),
            reason,
        }
    }

    /// Those of these names that are in the folder.
    pub fn existing(&self, names: impl IntoIterator<Item = String>) -> Vec<String> {
        names.into_iter().filter(|name| self.path.join(name).exists()).collect()
    }

    pub fn write_scripts(&self, scripts: &Scripts) -> Result<()> {
        write_whole(&self.path.join(SHARD_SCRIPT), scripts.shard.as_bytes())?;
        write_whole(&self.path.join(MERGE_SCRIPT), scripts.merge.as_bytes())?;
        Ok(())
    }

    pub fn write_record(&self, record: &Record) -> Result<()> {
        write_whole(&self.path.join(RECORD), &serde_json::to_vec_pretty(record)?)?;
        Ok(())
    }

    /// Moves results to [`PREVIOUS`], which keeps the latest of each name.
    pub fn set_aside(&self, names: &[String]) -> Result<()> {
        let previous = self.path.join(PREVIOUS);
        for name in names {
            let place = previous.join(name);
            if place.is_dir() { fs::remove_dir_all(&place) } else { fs::create_dir_all(&previous) }
                .and_then(|()| fs::rename(self.path.join(name), &place))
                .with_context(|| format!("cannot move {name} to {}", previous.display()))?;
        }
        Ok(())
    }
}

fn report(shard: u32) -> String {
    format!("shard-{shard}.json")
}
