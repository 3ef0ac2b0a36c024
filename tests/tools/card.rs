//! The card path, on the real Xilinx runtime.

mod discovery;
pub mod packer;
mod xrt;

pub use xrt::Xrt;
