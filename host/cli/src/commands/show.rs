//! `lockstep show`.

use super::Status;

/// show
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("show does nothing")
}
