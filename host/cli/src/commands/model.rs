//! `lockstep model`.

use super::Status;

/// model
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("model does nothing")
}
