//! `lockstep merge`.

use super::Status;

/// merge
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("merge does nothing")
}
