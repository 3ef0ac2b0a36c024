//! The formats, and their names.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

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
    /// A test bench's own table, with a header that names its columns.
    Table,
    /// An Intel SignalTap export.
    SignalTapCsv,
    /// A stream of the AI Engine simulator.
    AiePlio,
    /// A NumPy array.
    Npy,
    /// An Intel memory initialisation file.
    IntelMif,
    /// Intel HEX records.
    IntelHex,
    /// A memory that Questa or ModelSim saved.
    QuestaMem,
    /// A value change dump.
    Vcd,
    /// GTKWave's compressed waveform.
    Fst,
    /// GHDL's waveform.
    Ghw,
    /// Bare words, each in the bytes that its width takes in memory.
    Raw,
}

const NAMES: [(FileFormat, &str); 27] = [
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
    (FileFormat::Table, "table"),
    (FileFormat::SignalTapCsv, "signaltap-csv"),
    (FileFormat::AiePlio, "aie-plio"),
    (FileFormat::Npy, "npy"),
    (FileFormat::IntelMif, "intel-mif"),
    (FileFormat::IntelHex, "intel-hex"),
    (FileFormat::QuestaMem, "questa-mem"),
    (FileFormat::Vcd, "vcd"),
    (FileFormat::Fst, "fst"),
    (FileFormat::Ghw, "ghw"),
    (FileFormat::Raw, "raw"),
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

impl FileFormat {
    /// Every format that can be read.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.into_iter().map(|(format, _)| format)
    }

    /// The format that a file's name calls for, looking past `.gz` and `.xz`.
    pub fn of_name(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "gz" | "xz" => Self::of_name(&path.with_extension("")),
            "hex" | "memh" => Some(Self::Memh),
            "memb" | "mif" => Some(Self::Memb),
            "bin" => Some(Self::AtlasBinary),
            "coe" => Some(Self::Coe),
            "npy" => Some(Self::Npy),
            _ => None,
        }
    }

    /// Whether a file's name says that it is a hex list.
    pub(super) fn is_named_hex(path: &Path) -> bool {
        Self::of_name(path) == Some(Self::Memh)
    }

    pub(super) fn is_text(self) -> bool {
        !matches!(
            self,
            Self::AtlasBinary
                | Self::HlsCosimBinary
                | Self::Npy
                | Self::Fst
                | Self::Ghw
                | Self::Raw
        )
    }
}

/// The extension of a name, in lower case.
pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
