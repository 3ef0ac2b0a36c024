//! `lockstep pack`.

use super::Status;

/// pack
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Status> {
    anyhow::bail!("pack does nothing")
}
