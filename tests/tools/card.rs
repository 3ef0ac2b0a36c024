//! The card path, on the real Xilinx runtime.

mod discovery;
mod library;
mod memory;
pub mod packer;
mod runs;
mod sharing;
mod xrt;

pub use xrt::Xrt;
