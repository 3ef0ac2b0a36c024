//! The card path, on the real Xilinx runtime.

mod discovery;
mod library;
pub mod packer;
mod runs;
mod xrt;

pub use xrt::Xrt;
