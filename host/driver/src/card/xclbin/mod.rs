//! The xclbin container, in which Vitis ships a card's firmware with a description of its kernels.
//!
//! The layout is that of `xclbin.h` in [XRT](https://github.com/Xilinx/XRT). XRT trusts a file's
//! offsets and counts, so every one of them is checked here before XRT sees it.

mod container;
mod metadata;
mod topology;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use container::{Container, HEADER_BYTES, Header};
pub use container::{Malformed, Section};

/// An xclbin file whose sections agree with each other.
#[derive(Clone)]
#[non_exhaustive]
pub struct Xclbin {
    /// Where it was read from.
    pub path: PathBuf,
    /// The build's identity, as XRT prints it. It is all zero in some old files.
    pub uuid: String,
    /// The platform, or shell, that it was linked for. It may be empty.
    pub xsa_name: String,
    /// The FPGA part; empty in a file with no metadata.
    pub fpga_device_name: String,
    /// What it was built to run on.
    pub mode: Mode,
    /// Its kernels, in XRT's order.
    pub kernels: Vec<Kernel>,
    /// Its memory banks and on-chip streams, by XRT's memory index.
    pub memories: Vec<Memory>,
    bytes: Vec<u8>,
}

/// What an xclbin was built to run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// A card.
    Hardware,
    /// An RTL simulation of one.
    HardwareEmulation,
    /// Its kernels' C code, on the host.
    SoftwareEmulation,
    /// Something that a later XRT defines.
    Unknown(u16),
}

/// A function that the firmware offers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// Its arguments by index, without those that the runtime fills in.
    pub args: Vec<Argument>,
    /// Its copies on the chip. With none, it cannot run.
    pub compute_units: Vec<ComputeUnit>,
}

/// A kernel's argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name.
    pub name: String,
    /// What it takes.
    pub kind: ArgumentKind,
    /// Its type in the kernel's source.
    pub host_type: String,
    /// The interface that carries it.
    pub port: String,
    /// The offset of its register.
    pub offset: u64,
    /// The bytes of its register.
    pub size: u64,
    /// The bytes that the host must pass for it.
    pub host_size: u64,
}

/// What an argument takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    /// A value.
    Scalar,
    /// A buffer in the card's memory, global or constant.
    Buffer,
    /// Memory inside the kernel.
    Local,
    /// One end of an on-chip stream.
    Stream,
}

/// One copy of a kernel on the chip.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComputeUnit {
    /// Its name after the colon in `kernel:instance`.
    pub instance: String,
    /// Whether it runs by itself, so that the host cannot start it.
    pub free_running: bool,
    /// Pairs of an argument's index and the index of a memory that it reaches, sorted.
    connections: Vec<(usize, usize)>,
}

/// A memory bank or an on-chip stream.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Its name, such as `bank0` or `HBM[3]`.
    pub tag: String,
    /// Its technology, such as `DDR4`.
    pub technology: &'static str,
    /// Whether it is a stream, whose ends are the arguments that reach it.
    pub is_stream: bool,
    /// Whether the design uses it.
    pub used: bool,
    /// Its size.
    pub bytes: u64,
    /// The address of its first byte.
    base: u64,
}

/// Why an xclbin file cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum XclbinError {
    /// The file cannot be read.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is cut, foreign or inconsistent.
    #[error("{}: {cause}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// The section and the cause.
        cause: Malformed,
    },
}

impl Xclbin {
    /// Reads a file once, and no further than its header says that it goes.
    pub fn read(path: &Path) -> Result<Self, XclbinError> {
        let unreadable = |cause| XclbinError::Io { path: path.to_owned(), cause };
        let malformed = |cause| XclbinError::Malformed { path: path.to_owned(), cause };
        let mut file = File::open(path).map_err(unreadable)?.take(HEADER_BYTES as u64);
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unreadable)?;
        let length = Header::parse(&bytes).map_err(malformed)?.length();
        file.set_limit(length.saturating_sub(HEADER_BYTES as u64));
        file.read_to_end(&mut bytes).map_err(unreadable)?;
        Self::parse(path, bytes).map_err(malformed)
    }

    /// Reads the bytes of a file, which messages will call `path`.
    pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<Self, Malformed> {
        let container = Container::parse(&bytes)?;
        let mut metadata = metadata::parse(container.section(Section::Metadata))?;
        let memories = topology::attach_compute_units(&container, &mut metadata.kernels)?;
        Ok(Self {
            path: path.to_owned(),
            uuid: container.header.uuid(),
            xsa_name: container.header.xsa_name(),
            fpga_device_name: metadata.fpga_device_name,
            mode: container.header.mode(),
            kernels: metadata.kernels.into_iter().map(|declared| declared.kernel).collect(),
            memories,
            bytes,
        })
    }

    /// The bytes that were checked, which are those that a card is programmed with.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}

impl fmt::Debug for Xclbin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Xclbin").field("path", &self.path).finish_non_exhaustive()
    }
}

impl Kernel {
    /// The indices of the memories that an argument reaches from any compute unit, in order.
    pub fn memories(&self, argument: usize) -> Vec<usize> {
        let units = self.compute_units.iter();
        let mut reached: Vec<_> = units.flat_map(|unit| unit.memories(argument)).collect();
        reached.sort_unstable();
        reached.dedup();
        reached
    }
}

impl Memory {
    /// Whether `other` lies within it, as a bank does within a group of banks.
    pub(super) fn contains(&self, other: &Self) -> bool {
        let end = |memory: &Self| memory.base.saturating_add(memory.bytes);
        self.base <= other.base && end(other) <= end(self)
    }
}

impl ComputeUnit {
    /// The indices of the memories that an argument reaches, in order.
    pub fn memories(&self, argument: usize) -> impl Iterator<Item = usize> {
        let first = self.connections.partition_point(|&(index, _)| index < argument);
        let own = self.connections[first..].iter().take_while(move |(index, _)| *index == argument);
        own.map(|&(_, memory)| memory)
    }

    /// Each argument's index with that of each memory that it reaches.
    pub fn connections(&self) -> impl Iterator<Item = (usize, usize)> {
        self.connections.iter().copied()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hardware => f.write_str("hw"),
            Self::HardwareEmulation => f.write_str("hw_emu"),
            Self::SoftwareEmulation => f.write_str("sw_emu"),
            Self::Unknown(code) => write!(f, "mode {code}"),
        }
    }
}

impl fmt::Display for ArgumentKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "scalar",
            Self::Buffer => "buffer",
            Self::Local => "local array",
            Self::Stream => "stream",
        })
    }
}

/// Names reach terminals, which would obey their control characters.
fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

/// The text in a field that is padded with NULs.
fn padded_text(field: &[u8]) -> String {
    let text = field.split(|&byte| byte == 0).next().unwrap_or_default();
    printable(&String::from_utf8_lossy(text))
}
