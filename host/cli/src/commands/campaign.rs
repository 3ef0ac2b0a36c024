//! `lockstep campaign`.

use super::Status;

/// campaign
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("campaign does nothing")
}
