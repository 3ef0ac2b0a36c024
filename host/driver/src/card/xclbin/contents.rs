//! What an xclbin describes: kernels, their compute units, and the memories that those reach.

use std::fmt;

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
    pub(super) connections: Vec<(usize, usize)>,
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
    pub(super) base: u64,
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
    pub(crate) fn contains(&self, other: &Self) -> bool {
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
