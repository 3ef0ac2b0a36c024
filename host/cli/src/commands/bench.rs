//! `lockstep bench`.

use super::Status;

/// bench
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("bench does nothing")
}
