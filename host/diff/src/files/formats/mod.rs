//! One module for each format, behind one interface.

mod apx;
mod atlas;
mod coe;
mod cosim;
mod cosim_binary;
mod decimal_rows;
mod emp;
mod frames;
mod ila;
pub(super) mod memory;
mod memprint;
mod plain_hex;
mod sim_table;
mod write;

use std::fmt;
use std::str::FromStr;

use self::memory::Memory;
use super::source::Source;
use super::{Parsed, Radix, ReadOptions, VectorFile};

pub use write::Conversion;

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

/// The format of a file that is not text, if its bytes show one.
pub(super) fn binary_signature(source: &mut Source) -> Parsed<Option<FileFormat>> {
    if cosim_binary::recognise(source)? {
        return Ok(Some(FileFormat::HlsCosimBinary));
    }
    Ok(atlas::recognise(source.pending()).then_some(FileFormat::AtlasBinary))
}

/// The format whose header some text starts with.
pub(super) fn signature(head: &str) -> Option<FileFormat> {
    const HEADER_LINES: usize = 100;
    let lines = head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.take(HEADER_LINES).map(str::to_ascii_lowercase).collect();
    // A header inside the opening comment of a memory file is none.
    if lines.first()?.starts_with("/*") {
        return None;
    }
    let recognisers = [
        emp::recognise,
        apx::recognise,
        cosim::recognise,
        memprint::recognise,
        ila::recognise,
        sim_table::recognise,
        coe::recognise,
    ];
    recognisers.iter().find_map(|recognise| recognise(&lines))
}

/// The items of a line, up to a comment.
fn items(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().take_while(|item| !item.starts_with('#') && !item.starts_with("//"))
}

impl FileFormat {
    /// Reads a file's header, and gives the parser of the rest.
    pub(super) fn parser(
        self,
        source: &mut Source,
        file: &mut VectorFile,
        options: &ReadOptions,
    ) -> Parsed<Box<dyn Parser>> {
        if !matches!(self, Self::AtlasBinary | Self::HlsCosimBinary) {
            source.skip_byte_order_mark();
        }
        Ok(match self {
            Self::Memh => Box::new(Memory::new(source, file, options.radix.unwrap_or(Radix::Hex))),
            Self::Memb => Box::new(Memory::new(source, file, Radix::Binary)),
            Self::AtlasText => {
                file.state_width(64);
                Box::new(Memory::new(source, file, Radix::Hex))
            }
            Self::AtlasBinary => Box::new(atlas::AtlasBinary::new(source, file, options)?),
            Self::EmpV1 | Self::EmpV2 => Box::new(emp::Emp::new(source, file, options)?),
            Self::Apx | Self::ApxWordcnt | Self::ApxClk => {
                Box::new(apx::Apx::new(source, file, options)?)
            }
            Self::HlsCosim => Box::new(cosim::Cosim::new(file)),
            Self::HlsCosimBinary => Box::new(cosim_binary::CosimBinary),
            Self::Memprint => Box::new(memprint::Memprint::new(file)),
            Self::SimTable => Box::new(sim_table::SimTable::new(source, options)?),
            Self::Coe => Box::new(coe::Coe::new(options)),
            Self::IlaCsv => Box::new(ila::Ila(options.clone())),
            Self::DecimalRows => Box::new(decimal_rows::DecimalRows::new(file, options)?),
        })
    }
}
