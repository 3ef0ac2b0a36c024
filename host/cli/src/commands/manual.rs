//! `lockstep completions` and `lockstep man`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::{CommandLine, Status};

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lockstep completions bash > ~/.local/share/bash-completion/completions/lockstep")]
pub struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
}

/// Print the manual page, or write one for every command
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep man | man -l -
  lockstep man --out ~/.local/share/man/man1")]
pub struct ManArgs {
    /// The folder in which to write all the pages
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn completions(args: &CompletionsArgs) -> Result<Status> {
    // Into memory first, as the generator panics at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut CommandLine::command(), "lockstep", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Status::Success)
}

pub fn man(args: &ManArgs) -> Result<Status> {
    match &args.out {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(CommandLine::command(), folder))
            .with_context(|| format!("cannot write in {}", folder.display()))?,
        None => clap_mangen::Man::new(CommandLine::command()).render(&mut std::io::stdout())?,
    }
    Ok(Status::Success)
}
