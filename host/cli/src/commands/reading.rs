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
    /// The bits in a word
    #[arg(long, value_name = "BITS", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_WIDTH)))]
    width: Option<u32>,
    /// The file's format, if its content does not show it
    ///
    /// One of memh, memb, atlas-text, atlas-binary, emp-v1, emp-v2, apx, apx-wordcnt, apx-clk,
    /// hls-cosim, hls-cosim-binary, memprint, sim-table, coe, ila-csv and decimal-rows.
    #[arg(long, value_name = "NAME")]
    format: Option<FileFormat>,
    /// Keep only these links of an EMP or APx file
    #[arg(long, value_name = "N", value_delimiter = ',')]
    link: Vec<u32>,
    /// The column of a table that holds the words
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Count only the rows of an ILA export in which these columns are 1
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    valid: Vec<String>,
    /// The column of an ILA export that marks an event's last word
    #[arg(long, value_name = "NAME")]
    last: Option<String>,
    /// The radix of a list or column that does not state one: 2, 8, 10 or 16
    #[arg(long, value_name = "N")]
    radix: Option<Radix>,
    /// The type of the values in decimal rows, such as 'ap_fixed<16,6>'
    #[arg(long = "type", value_name = "TYPE")]
    fixed_point: Option<FixedPoint>,
    /// The meaning of APx sideband bits: 2021, 2025 or ignore [default: 2021]
    #[arg(long, value_name = "YEAR")]
    sideband: Option<Sideband>,
    /// The byte order of bare binary words: big or little
    #[arg(long, value_name = "ORDER")]
    byte_order: Option<ByteOrder>,
}

impl Flags {
    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.width = self.width;
        options.format = self.format;
        options.links.clone_from(&self.link);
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
