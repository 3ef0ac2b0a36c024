//! `lockstep merge`: one verdict from the shards of a campaign.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Status;
use crate::report::{self, ReportArgs};

/// Give one verdict from the JSON reports of a campaign's shards
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lockstep run pixel --events 1000 --shard 0/2 --report shard-0.json
  lockstep run pixel --events 1000 --shard 1/2 --report shard-1.json
  lockstep merge shard-0.json shard-1.json --report all.html")]
pub struct Args {
    /// The reports, or a folder that holds them as shard-N.json
    #[arg(required = true, value_name = "REPORT")]
    pub reports: Vec<PathBuf>,
    #[command(flatten)]
    pub report: ReportArgs,
}

pub fn run(args: Args) -> Result<Status> {
    args.report.deliver(|merged| {
        let files: Vec<_> =
            args.reports.iter().map(|path| reports_in(path)).collect::<Result<_>>()?;
        report::merge(&files.concat(), merged)
    })
}

fn reports_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path).with_context(|| path.display().to_string())? {
        let name = entry?.file_name();
        if name.to_str().is_some_and(|name| name.starts_with("shard-") && name.ends_with(".json")) {
            files.push(path.join(name));
        }
    }
    ensure!(!files.is_empty(), "every shard is missing: {} holds no shard-N.json", path.display());
    files.sort();
    Ok(files)
}
