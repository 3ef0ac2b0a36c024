//! `lockstep diff` of two vector files.

use std::num::NonZeroU32;

use anyhow::{Context, Result, ensure};
use lockstep_diff::files::read_pair;
use lockstep_diff::set::sha256;
use lockstep_diff::{Matching, Multiplexing, Port};

use super::Args;
use crate::commands::reading;
use crate::report::{Progress, Report};

/// How to align two files.
#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Aligning two files")]
#[group(id = "aligning")]
pub struct Flags {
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

impl Flags {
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

pub fn compare(args: &Args, report: &mut Report) -> Result<()> {
    let mut matching = args.files.matching()?;
    matching.order = args.order();
    matching.layout = args.layout.as_deref().map(reading::layout).transpose()?;
    let mut options = args.reading.options();
    options.width = options.width.or(matching.layout.as_ref().map(Port::width));

    let _progress = Progress::unmeasured("comparing");
    let found = matching.compare(&read_pair(&args.expected, &args.actual, &options)?)?;
    (report.tally, report.latency, report.notes) = (found.tally, found.latency, found.notes);
    // The terminal shows no hashes, and a pipe cannot be read again.
    if args.report.json || !args.report.files.is_empty() {
        for path in [&args.expected, &args.actual].into_iter().filter(|path| path.is_file()) {
            let name = path.display().to_string();
            report.input_hashes.insert(name.clone(), sha256(path).context(name)?);
        }
    }
    Ok(())
}
