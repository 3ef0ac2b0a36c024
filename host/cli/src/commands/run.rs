//! `lockstep run`.

use super::Status;

/// run
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("run does nothing")
}
