//! `lockstep diff`.

use super::Status;

/// diff
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("diff does nothing")
}
