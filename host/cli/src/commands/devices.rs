//! `lockstep devices`.

use super::Status;

/// devices
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("devices does nothing")
}
