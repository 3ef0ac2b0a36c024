//! One module for each format, behind one interface.

pub(super) mod memory;
mod plain_hex;

use std::fmt;
use std::str::FromStr;

use super::source::Source;
use super::{Parsed, Radix, ReadOptions, VectorFile};

/// A format's reader, once past the file's header.
pub(super) trait Parser: Send {
    /// Adds some more words and event ends to `file`. Gives `false` once the file has ended.
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool>;
}

/// A format of vector files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFormat {
    /// A hex list, or a memory file for `$readmemh`.
    Memh,
    /// A memory file for `$readmemb`, or a Vivado `.mif`.
    Memb,
    /// 64-bit hex words.
    AtlasText,
    /// Bare 64-bit words, in either byte order.
    AtlasBinary,
    /// EMP or MP7 buffers, with a valid flag.
    EmpV1,
    /// EMP buffers, with packet flags.
    EmpV2,
    /// APx links, with or without sideband bytes.
    Apx,
    /// APx links under a `WordCnt` heading.
    ApxWordcnt,
    /// APx links with a decimal clock.
    ApxClk,
    /// A port of a Vitis HLS co-simulation.
    HlsCosim,
    /// The same in binary.
    HlsCosimBinary,
    /// A memory print of the CMS track finder's emulator.
    Memprint,
    /// A VHDL test bench's table of writes to a memory.
    SimTable,
    /// A Xilinx coefficient file.
    Coe,
    /// A Vivado ILA export.
    IlaCsv,
    /// Rows of decimal values, as hls4ml writes them.
    DecimalRows,
}

const NAMES: [(FileFormat, &str); 16] = [
    (FileFormat::Memh, "memh"),
    (FileFormat::Memb, "memb"),
    (FileFormat::AtlasText, "atlas-text"),
    (FileFormat::AtlasBinary, "atlas-binary"),
    (FileFormat::EmpV1, "emp-v1"),
    (FileFormat::EmpV2, "emp-v2"),
    (FileFormat::Apx, "apx"),
    (FileFormat::ApxWordcnt, "apx-wordcnt"),
    (FileFormat::ApxClk, "apx-clk"),
    (FileFormat::HlsCosim, "hls-cosim"),
    (FileFormat::HlsCosimBinary, "hls-cosim-binary"),
    (FileFormat::Memprint, "memprint"),
    (FileFormat::SimTable, "sim-table"),
    (FileFormat::Coe, "coe"),
    (FileFormat::IlaCsv, "ila-csv"),
    (FileFormat::DecimalRows, "decimal-rows"),
];

impl fmt::Display for FileFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}

impl FromStr for FileFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("x2o") {
            return Err(
                "X2O is not supported: CMSSW names the format but does not define it".into()
            );
        }
        let found = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text));
        let unknown = || format!("the formats are {}", NAMES.map(|(_, name)| name).join(", "));
        found.map(|&(format, _)| format).ok_or_else(unknown)
    }
}

pub(super) fn binary_signature(_: &Source, _: &ReadOptions) -> Option<FileFormat> {
    None
}

pub(super) fn signature(_: &str) -> Option<FileFormat> {
    None
}

impl FileFormat {
    /// Reads a file's header, and gives the parser of the rest.
    pub(super) fn parser(
        self,
        source: &mut Source,
        file: &mut VectorFile,
        options: &ReadOptions,
    ) -> Parsed<Box<dyn Parser>> {
        source.skip_byte_order_mark();
        let radix =
            if self == Self::Memb { Radix::Binary } else { options.radix.unwrap_or(Radix::Hex) };
        Ok(Box::new(memory::Memory::new(source, file, radix)))
    }
}
