//! `lockstep diff`: two vector files, or two vector sets.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lockstep::{Diff, Side};
use lockstep_diff::{Matching, Multiplexing, Order};

use super::{Status, reading};
use crate::flags::ReportArgs;
use crate::progress;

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
    files: AligningFlags,
    #[command(flatten)]
    reading: reading::Flags,
    #[command(flatten)]
    sets: SetFlags,
    #[command(flatten)]
    report: ReportArgs,
}

/// How to align two files.
#[derive(clap::Args)]
#[command(next_help_heading = "Aligning two files")]
#[group(id = "aligning")]
struct AligningFlags {
    /// Accept actual words that stop early, at the end of an event or of the file
    #[arg(long)]
    allow_truncation: bool,
    /// Leave out the zeros at the end of each event, on both sides
    #[arg(long)]
    ignore_trailing_zeros: bool,
    /// Disregard the events and packets that the files mark
    #[arg(long, conflicts_with = "period")]
    ignore_boundaries: bool,
    /// Pair links from left to right, and not by number
    #[arg(long)]
    links_by_position: bool,
    /// Skip this many frames of the actual file; words, if it has no frames
    #[arg(long, value_name = "FRAMES")]
    latency: Option<u64>,
    /// Time multiplexing: the frames in a bunch crossing
    #[arg(long, value_name = "FRAMES", requires = "period")]
    frames_per_crossing: Option<NonZeroU32>,
    /// Time multiplexing: the crossings from one event to the next on the same link
    #[arg(long, value_name = "CROSSINGS", requires = "frames_per_crossing")]
    period: Option<NonZeroU32>,
    /// Time multiplexing: the crossings from one event to the next on any link [default: the period]
    #[arg(long, value_name = "CROSSINGS", requires = "period")]
    stagger: Option<NonZeroU32>,
    /// Time multiplexing: the expected file's frame at which event 0 begins [default: 0]
    #[arg(long, value_name = "FRAME", requires = "period")]
    offset: Option<u32>,
}

impl AligningFlags {
    fn matching(&self) -> Result<Matching> {
        let mut matching = Matching::default();
        matching.allow_truncation = self.allow_truncation;
        matching.ignore_trailing_zeros = self.ignore_trailing_zeros;
        matching.ignore_boundaries = self.ignore_boundaries;
        matching.links_by_position = self.links_by_position;
        matching.latency = self.latency;
        if let Some((frames_per_crossing, period)) = self.frames_per_crossing.zip(self.period) {
            let (stagger, offset) = (self.stagger.unwrap_or(period), self.offset.unwrap_or(0));
            ensure!(
                period.get() % stagger == 0,
                "--stagger {stagger} does not divide --period {period}"
            );
            matching.multiplexing =
                Some(Multiplexing { frames_per_crossing, period, stagger, offset });
        }
        Ok(matching)
    }
}

/// What the ports of two sets mean.
#[derive(clap::Args)]
#[command(next_help_heading = "Two vector sets")]
#[group(id = "sets")]
struct SetFlags {
    /// Compare these ports only
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ports: Vec<String>,
    /// The sets' pipeline, or its TOML file [default: from the manifest, or the ports' names]
    #[arg(long, value_name = "PIPELINE")]
    pipeline: Option<String>,
    /// Change a setting of that pipeline
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Args {
    fn diff(&self) -> Result<Diff> {
        let mut diff =
            Diff::new(Side::Path(self.expected.clone()), Side::Path(self.actual.clone()));
        diff.matching = self.files.matching()?;
        diff.matching.order =
            self.any_order.then_some(Order::Any).or(self.by_index.then_some(Order::Indexed));
        diff.matching.layout = self.layout.as_deref().map(lockstep::layout).transpose()?;
        diff.reading = self.reading.options();
        diff.ports.clone_from(&self.sets.ports);
        diff.pipeline.clone_from(&self.sets.pipeline);
        diff.settings.clone_from(&self.sets.set);
        diff.hashes_files = self.report.shows_hashes();
        diff.monitor = progress::monitor();
        Ok(diff)
    }
}

pub fn run(args: Args) -> Result<Status> {
    args.report.deliver(args.diff().map(|diff| diff.outcome()))
}
