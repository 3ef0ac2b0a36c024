//! `lockstep memory`.

use super::Status;

/// memory
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("memory does nothing")
}
