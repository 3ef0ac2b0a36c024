//! The header of an xclbin and its table of sections. Everything is little-endian.

use std::fmt;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout};

use super::contents::Mode;
use super::text::padded_text;

const MAGIC: [u8; 8] = *b"xclbin2\0";
pub const HEADER_BYTES: usize = size_of::<Header>();

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    _magic: [u8; 8],
    _signature_and_keys: [u8; 296],
    length: U64,
    _times_and_version: [u8; 20],
    mode: U16,
    _actions_and_interface: [u8; 18],
    xsa_name: [u8; 64],
    uuid: [u8; 16],
    _debug_name: [u8; 16],
    section_count: U32,
    _padding: [u8; 4],
}

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
struct SectionRow {
    kind: U32,
    _name: [u8; 20],
    offset: U64,
    size: U64,
}

/// A part of an xclbin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Section {
    /// The fixed fields at the start.
    Header,
    /// The list of sections.
    Table,
    /// The FPGA's configuration.
    Bitstream,
    /// The XML that describes the kernels.
    Metadata,
    /// The memories.
    Topology,
    /// Which argument reaches which memory.
    Connectivity,
    /// The compute units.
    IpLayout,
    /// The memories, with groups of them.
    GroupTopology,
    /// Which argument reaches which memory or group.
    GroupConnectivity,
    /// A section of this kind, which is not read.
    Other(u32),
}

/// What is wrong with an xclbin, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{section}: {cause}")]
#[non_exhaustive]
pub struct Malformed {
    /// Where.
    pub section: Section,
    /// What.
    pub cause: String,
}

/// A file whose sections all lie within it.
pub struct Container<'a> {
    pub header: &'a Header,
    sections: Vec<(Section, &'a [u8])>,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<&Self, Malformed> {
        if bytes.is_empty() {
            return Err(Section::Header.error("the file is empty"));
        }
        if bytes.starts_with(b"version https://git-lfs") {
            let cause = "this is a Git LFS pointer, not the xclbin itself; run `git lfs pull`";
            return Err(Section::Header.error(cause));
        }
        if bytes.iter().zip(MAGIC).any(|(&found, wanted)| found != wanted) {
            return Err(Section::Header.error("not an xclbin: it does not start with \"xclbin2\""));
        }
        let (header, _) = Self::ref_from_prefix(bytes).map_err(|_| {
            let cause =
                format!("the file is cut after {} of its {HEADER_BYTES} bytes", bytes.len());
            Section::Header.error(cause)
        })?;
        Ok(header)
    }

    pub fn length(&self) -> u64 {
        self.length.get()
    }

    pub fn xsa_name(&self) -> String {
        padded_text(&self.xsa_name)
    }

    pub fn uuid(&self) -> String {
        [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&self.uuid[group])).join("-")
    }

    pub fn mode(&self) -> Mode {
        match self.mode.get() {
            0..=3 => Mode::Hardware,
            4 | 6 => Mode::HardwareEmulation,
            5 => Mode::SoftwareEmulation,
            code => Mode::Unknown(code),
        }
    }
}

impl<'a> Container<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let header = Header::parse(bytes)?;
        let (length, present) = (header.length(), bytes.len() as u64);
        if length < HEADER_BYTES as u64 {
            let cause = format!("it gives the file {length} bytes, fewer than the header takes");
            return Err(Section::Header.error(cause));
        }
        let contents = &bytes[..length.min(present) as usize];
        let ending = if present < length {
            format!("the file is cut after {present} of its {length} bytes")
        } else {
            format!("the file's length is {length}")
        };

        let count = header.section_count.get() as usize;
        let (rows, _) =
            <[SectionRow]>::ref_from_prefix_with_elems(&contents[HEADER_BYTES..], count).map_err(
                |_| Section::Table.error(format!("it lists {count} sections, but {ending}")),
            )?;
        let start = (HEADER_BYTES + size_of_val(rows)) as u64;
        let locate = |row: &SectionRow| {
            let section = Section::of_kind(row.kind.get());
            let (offset, size) = (row.offset.get(), row.size.get());
            let place = || format!("it takes {size} bytes from byte {offset}");
            match offset.checked_add(size).filter(|&end| end <= contents.len() as u64) {
                None => Err(section.error(format!("{}, but {ending}", place()))),
                Some(_) if size > 0 && offset < start => {
                    Err(section.error(format!("{}, which is inside the header", place())))
                }
                Some(end) => Ok((section, &contents[offset as usize..end as usize])),
            }
        };
        let sections = rows.iter().map(locate).collect::<Result<_, _>>()?;
        if present < length {
            return Err(Section::Header.error(ending));
        }
        Ok(Self { header, sections })
    }

    /// The first section of a kind.
    pub fn section(&self, wanted: Section) -> Option<&'a [u8]> {
        self.sections.iter().find(|(section, _)| *section == wanted).map(|&(_, bytes)| bytes)
    }
}

impl Section {
    fn of_kind(kind: u32) -> Self {
        match kind {
            0 => Self::Bitstream,
            2 => Self::Metadata,
            6 => Self::Topology,
            7 => Self::Connectivity,
            8 => Self::IpLayout,
            26 => Self::GroupTopology,
            27 => Self::GroupConnectivity,
            _ => Self::Other(kind),
        }
    }

    pub(super) fn error(self, cause: impl Into<String>) -> Malformed {
        Malformed { section: self, cause: cause.into() }
    }
}

/// The names are those that `xclbinutil` prints.
impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Header => "header",
            Self::Table => "section table",
            Self::Bitstream => "section BITSTREAM",
            Self::Metadata => "section EMBEDDED_METADATA",
            Self::Topology => "section MEM_TOPOLOGY",
            Self::Connectivity => "section CONNECTIVITY",
            Self::IpLayout => "section IP_LAYOUT",
            Self::GroupTopology => "section GROUP_TOPOLOGY",
            Self::GroupConnectivity => "section GROUP_CONNECTIVITY",
            Self::Other(kind) => return write!(f, "section of kind {kind}"),
        })
    }
}
