//! `lockstep diff`: two vector files, or two vector sets.

mod files;
mod sets;

use std::path::PathBuf;

use anyhow::bail;

use super::{Status, reading};
use crate::report::ReportArgs;

/// Compare two vector files of any formats, or two vector sets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep diff emulator.txt capture.txt.gz --layout track.toml --report diff.html
  lockstep diff golden/ simulated/ --ports digi,errors")]
pub struct Args {
    /// The reference: a file, or the folder of a vector set
    expected: PathBuf,
    /// What is checked against it
    actual: PathBuf,
    /// The words' fields: a built-in layout, PIPELINE:PORT or a layout file
    #[arg(long, value_name = "NAME")]
    layout: Option<String>,
    /// Accept the words of an event in any order
    #[arg(long)]
    any_order: bool,
    /// Look for lost or added words only where the two sides differ in length
    #[arg(long, conflicts_with = "any_order")]
    by_index: bool,
    #[command(flatten)]
    files: files::Flags,
    #[command(flatten)]
    reading: reading::Flags,
    #[command(flatten)]
    sets: sets::Flags,
    #[command(flatten)]
    report: ReportArgs,
}

impl Args {
    fn order(&self) -> Option<lockstep_diff::Order> {
        let any = self.any_order.then_some(lockstep_diff::Order::Any);
        any.or(self.by_index.then_some(lockstep_diff::Order::Indexed))
    }
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    args.report.deliver(|report| {
        report.reference = Some(args.expected.display().to_string());
        report.target = args.actual.display().to_string();
        if let [Ok(expected), Ok(actual)] = [&args.expected, &args.actual].map(|path| path.canonicalize())
            && expected == actual
        {
            report.warnings.push(format!("{} is compared with itself", args.expected.display()));
        }
        match [&args.expected, &args.actual].map(|path| path.is_dir()) {
            [false, false] if args.sets != sets::Flags::default() => {
                bail!("--ports, --pipeline and --set are for two vector sets, and these are not folders")
            }
            [false, false] => files::compare(&args, report)?,
            [true, true] if args.files != files::Flags::default() => {
                bail!("the flags for aligning files do not apply to vector sets; name two of their .hex files")
            }
            [true, true] => sets::compare(&args, report)?,
            [first_is_set, _] => {
                let (set, other) = if first_is_set { (&args.expected, &args.actual) } else { (&args.actual, &args.expected) };
                let cause = if other.exists() { "is a file" } else { "does not exist" };
                bail!("{} is a folder, but {} {cause}: name two files or two vector sets", set.display(), other.display())
            }
        }
        report.complete = true;
        Ok(())
    })
}
