//! `lockstep export`.

use super::Status;

/// export
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("export does nothing")
}
