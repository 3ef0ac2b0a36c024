//! `lockstep merge`: one verdict from the shards of a campaign.

use std::path::PathBuf;

use anyhow::Result;

use super::Status;
use crate::flags::ReportArgs;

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
    args.report.deliver(Ok(lockstep::merge(&args.reports)))
}
