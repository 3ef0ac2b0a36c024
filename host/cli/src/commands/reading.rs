//! Flags that say how to read a file, and which layout its words have.

use lockstep_diff::files::{
    ByteOrder, FileFormat, FixedPoint, MAX_WIDTH, Radix, ReadOptions, Sideband,
};

pub(crate) use lockstep::pipelines::user::layout;

/// How to read a file that does not say.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reading files")]
#[group(id = "reading")]
pub struct Flags {
    /// The number of bits in a word [default: as the format says, or as in the longest word]
    #[arg(long, value_name = "BITS", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_WIDTH)))]
    width: Option<u32>,
    /// The file's format [default: as its content shows]
    #[arg(long, value_name = "NAME", long_help = formats_help())]
    format: Option<FileFormat>,
    /// Read only these links of an EMP or APx file
    #[arg(long, value_name = "N", value_delimiter = ',')]
    link: Vec<u32>,
    /// Sample a waveform just before each rising edge of this signal
    #[arg(long, value_name = "NAME")]
    clock: Option<String>,
    /// The signal of a waveform, or the column of a table, that holds the words
    ///
    /// Give its full path, or any ending of it that is unique: tb.dut.tdata or tdata.
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Count a word only when these signals or columns are all 1, such as tvalid,tready
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    valid: Vec<String>,
    /// The signal or column that is 1 beside the last word of each event
    #[arg(long, value_name = "NAME")]
    last: Option<String>,
    /// The radix of a list or column that does not state one: 2, 8, 10 or 16
    #[arg(long, value_name = "N")]
    radix: Option<Radix>,
    /// The HLS type that turns decimal values into words, such as 'ap_fixed<16,6>'
    ///
    /// It may name a quantisation mode and an overflow mode: 'ap_fixed<16,6,AP_TRN,AP_SAT>'. With
    /// none, a value goes to the nearest word, and one outside the range is an error.
    #[arg(long = "type", value_name = "TYPE")]
    fixed_point: Option<FixedPoint>,
    /// The layout of an APx file's sideband bits: 2021, 2025 or ignore
    ///
    /// Without it the layout is that of 2021, unless that would leave out a word that is valid in
    /// the layout of 2025.
    #[arg(long, value_name = "YEAR")]
    sideband: Option<Sideband>,
    /// The byte order of binary words: big or little
    #[arg(long, value_name = "ORDER")]
    byte_order: Option<ByteOrder>,
}

fn formats_help() -> String {
    let names: Vec<_> = FileFormat::all().map(|format| format.to_string()).collect();
    format!("The file's format [default: as its content shows]\n\nOne of {}.", names.join(", "))
}

impl Flags {
    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.width = self.width;
        options.format = self.format;
        options.links.clone_from(&self.link);
        options.clock.clone_from(&self.clock);
        options.column.clone_from(&self.column);
        options.valid.clone_from(&self.valid);
        options.last.clone_from(&self.last);
        options.radix = self.radix;
        options.fixed_point = self.fixed_point;
        options.sideband = self.sideband.unwrap_or_default();
        options.byte_order = self.byte_order;
        options
    }
}
