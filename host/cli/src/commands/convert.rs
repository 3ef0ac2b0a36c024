//! `lockstep convert`.

use super::Status;

/// convert
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("convert does nothing")
}
