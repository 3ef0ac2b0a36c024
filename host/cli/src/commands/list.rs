//! `lockstep list`.

use super::Status;

/// list
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("list does nothing")
}
