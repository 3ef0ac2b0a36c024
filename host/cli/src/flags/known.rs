//! The failures that a team accepts for now.

use std::path::PathBuf;

use anyhow::Result;
use lockstep_diff::KnownFailures;

#[derive(clap::Args)]
pub struct KnownArgs {
    /// Accept the failures that this TOML file names; for any other, print an entry to paste. It may be empty
    #[arg(long, value_name = "FILE", help_heading = "Comparison")]
    known: Option<PathBuf>,
}

impl KnownArgs {
    pub fn read(&self) -> Result<Option<KnownFailures>> {
        Ok(self.known.as_deref().map(KnownFailures::read).transpose()?)
    }
}
