//! The xclbin container, in which Vitis ships a card's firmware with a description of its kernels.
//!
//! The layout is that of `xclbin.h` in [XRT](https://github.com/Xilinx/XRT). XRT trusts a file's
//! offsets and counts, so every one of them is checked here before XRT sees it.

mod container;
mod contents;
mod metadata;
mod text;
mod topology;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use container::{Container, HEADER_BYTES, Header};
pub use container::{Malformed, Section};
pub use contents::{Argument, ArgumentKind, ComputeUnit, Kernel, Memory, Mode};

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
