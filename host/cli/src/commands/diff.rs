//! `lockstep diff`: two vector files, or two vector sets.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lockstep::{Diff, Side};
use lockstep_diff::{Matching, Multiplexing, Order};

use super::{Status, reading};
use crate::flags::{KnownArgs, ReportArgs};
use crate::progress;

/// Compare two vector files of any formats, or two vector sets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep diff emulator.txt capture.txt.gz --layout track.toml --report diff.html
  lockstep diff emulator.txt capture.txt --actual link=41,42 --links-by-position
  lockstep diff keras.dat csim.log --type 'ap_fixed<16,6>' --tolerance 0.05
  lockstep diff golden.hex sim.vcd --clock clk --column tdata --valid tvalid,tready
  lockstep diff golden/ simulated/ --ports digi,errors --known known.toml

The exit status is 0 for a match, 1 for a mismatch and 2 if there is no verdict.")]
pub struct Args {
    /// The right words: a vector file, the folder of a vector set, or - for standard input
    expected: PathBuf,
    /// The words to check: another file, in any format, or another folder
    actual: PathBuf,
    #[command(flatten)]
    words: WordFlags,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    files: AligningFlags,
    #[command(flatten)]
    reading: reading::Flags,
    /// A reading option for the expected file only, by its flag's name: radix=10; repeatable
    #[arg(long = "expected", value_name = "KEY=VALUE", help_heading = "Reading files")]
    reading_expected: Vec<String>,
    /// A reading option for the actual file only: link=41,42; repeatable
    #[arg(long = "actual", value_name = "KEY=VALUE", help_heading = "Reading files")]
    reading_actual: Vec<String>,
    #[command(flatten)]
    sets: SetFlags,
    #[command(flatten)]
    report: ReportArgs,
}

/// When two words count as the same.
#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
#[group(id = "words")]
struct WordFlags {
    /// Name the fields of each word: a built-in layout, PIPELINE:PORT or a layout file
    #[arg(long, value_name = "NAME")]
    layout: Option<String>,
    /// Absolute tolerance on real values, which --type or --layout gives: 0.25 lets 1.0 match 1.25
    #[arg(long, value_name = "X")]
    tolerance: Option<f64>,
    /// Accept differences in bits that belong to no field of the layout
    #[arg(long)]
    ignore_padding: bool,
    /// Accept the words of an event in any order
    #[arg(long)]
    any_order: bool,
    /// Pair word N with word N, as in an array; look for lost or added words only if the lengths differ
    #[arg(long, conflicts_with = "any_order")]
    by_index: bool,
}

/// How to align two files.
#[derive(clap::Args)]
#[command(next_help_heading = "Aligning two files")]
#[group(id = "aligning")]
struct AligningFlags {
    /// Accept an actual event or file that stops early, as a full capture buffer does
    #[arg(long)]
    allow_truncation: bool,
    /// Accept a link that comes a whole event or more after the other links
    #[arg(long)]
    allow_skew: bool,
    /// Leave out the zeros at the end of each event, as in the dump of a whole memory
    #[arg(long)]
    ignore_trailing_zeros: bool,
    /// Compare the words as one stream, wherever the files end their events or packets
    #[arg(long, conflicts_with = "period")]
    ignore_boundaries: bool,
    /// Accept start, end and error flags that differ or are unknown
    #[arg(long)]
    ignore_flags: bool,
    /// Accept the right words at other addresses of a memory
    #[arg(long)]
    ignore_addresses: bool,
    /// Compare only the lowest N bits of addresses, where one file puts a page number above them
    #[arg(long, value_name = "N", conflicts_with = "ignore_addresses")]
    address_bits: Option<u8>,
    /// Pair links from left to right, whatever their numbers
    #[arg(long)]
    links_by_position: bool,
    /// Skip this many frames (clock cycles) at the start of the actual file; words, if it has no frames
    #[arg(long, value_name = "FRAMES")]
    latency: Option<u64>,
    /// Time multiplexing: the frames in one bunch crossing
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
        matching.allow_skew = self.allow_skew;
        matching.ignore_flags = self.ignore_flags;
        matching.ignore_addresses = self.ignore_addresses;
        matching.address_bits = self.address_bits;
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
    /// Compare only these ports, or other files of the two folders
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ports: Vec<String>,
    /// The pipeline whose layouts and rules apply, or its TOML file [default: the manifest's]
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
        let WordFlags { layout, tolerance, ignore_padding, any_order, by_index } = &self.words;
        diff.matching.order =
            any_order.then_some(Order::Any).or(by_index.then_some(Order::Indexed));
        diff.matching.layout = layout.as_deref().map(lockstep::layout).transpose()?;
        (diff.matching.tolerance, diff.matching.ignore_padding) = (*tolerance, *ignore_padding);
        diff.matching.known = self.known.read()?;
        diff.reading_expected.clone_from(&self.reading_expected);
        diff.reading_actual.clone_from(&self.reading_actual);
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
