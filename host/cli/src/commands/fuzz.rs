//! `lockstep fuzz`.

use super::Status;

/// fuzz
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("fuzz does nothing")
}
