//! A design with everything connected, ready to be run.

use super::packing::Packing;
use crate::rtl::bus::{
    AxiMemory, Bank, Control, LiteMaster, Pin, Ram, ScalarInput, ScalarOutput, Sink, Source,
};
use crate::rtl::project::Register;

/// How words move through a bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Each call's are appended, and the design takes them from a stream.
    Sent,
    /// Each call's one word is appended. If `is_written`, the design may replace it.
    Held { is_written: bool },
    /// The design appends them, through this sink.
    Received(usize),
    /// They are there for one call, and the design may change them.
    Stored,
}

/// What the bank of the same position holds.
#[derive(Clone, Debug)]
pub struct Link {
    pub argument: usize,
    /// Its port or register, for messages.
    pub name: String,
    pub flow: Flow,
    /// `None` if the bank holds an address.
    pub packing: Option<Packing>,
}

/// A bank behind AXI4-Lite.
#[derive(Clone, Debug)]
pub struct Mapped {
    pub slave: usize,
    pub register: Register,
    pub bank: usize,
    pub is_set: bool,
    pub is_fetched: bool,
}

/// A bank in AXI4 memory.
#[derive(Clone, Copy, Debug)]
pub enum Pointer {
    /// Anywhere, with its address in another bank, which has so many bits.
    Placed { bank: usize, address: usize, bits: u32 },
    /// At address zero of one master.
    Fixed { bank: usize, master: usize },
}

/// When a call may start before the one before it has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// Not at all: it would be unclear whose the words in a memory or a register are.
    Never,
    /// If its stalls ask for that.
    Asked,
    /// Always, as the design cannot wait.
    Always,
}

/// The state machines around a design, and their banks.
#[derive(Clone, Debug)]
pub struct Neighbours {
    pub control: Control,
    pub inputs: Vec<ScalarInput>,
    pub outputs: Vec<ScalarOutput>,
    pub sources: Vec<Source>,
    pub sinks: Vec<Sink>,
    pub rams: Vec<Ram>,
    pub hosts: Vec<LiteMaster>,
    pub memories: Vec<AxiMemory>,
    pub banks: Vec<Bank>,
}

/// The control register.
#[derive(Clone, Copy, Debug)]
pub struct ControlRegister {
    pub slave: usize,
    pub address: u64,
    pub is_chain: bool,
}

#[derive(Clone, Debug)]
pub struct Wiring {
    /// As they are at power-up.
    pub neighbours: Neighbours,
    pub links: Vec<Link>,
    pub mapped: Vec<Mapped>,
    pub pointers: Vec<Pointer>,
    pub control_register: Option<ControlRegister>,
    pub clocks: Vec<Pin>,
    pub resets: Vec<(Pin, bool)>,
    pub ties: Vec<(Pin, u64)>,
    /// Registers that keep one value: the slave, the offset and the value.
    pub tied_registers: Vec<(usize, u64, u32)>,
    pub interrupt: Option<Pin>,
    pub overlap: Overlap,
    /// Whether results only come out while more input goes in.
    pub flush: bool,
    /// Whether a call ends only once its streams have brought their words.
    pub ends_with_streams: bool,
    /// What is neither driven from an argument nor checked.
    pub left_out: Vec<String>,
}
