//! A safe wrapper over the OpenCL 1.2 calls that the driver needs. It holds all the unsafe code.
//!
//! No call here blocks on the device: commands are polled, against a deadline. Each call is a
//! `tracing` event at the debug level, with its status and the time that it took.
#![allow(unsafe_code)]

mod abandoned;
mod call;
mod command;
mod context;
mod discovery;
mod error;
mod icd;
mod memory;
mod program;
mod queue;
mod staging;
mod transfer;
mod xilinx;

pub use abandoned::{abandon, exit_if_abandoned};
pub(crate) use abandoned::{has_hung_kernel, release_ended, release_when_ended};
pub use command::{Command, State};
pub use context::Context;
pub use discovery::{Device, DeviceKind, devices};
pub(crate) use discovery::{Listing, list};
pub use error::Error;
pub use memory::Buffer;
pub use program::{Kernel, Program};
pub use queue::{Grid, Queue};
pub use staging::Staging;
pub(crate) use xilinx::load_afresh;

/// What to add to the message about a hang on this device. Only a card needs anything.
pub fn recovery(device: &Device) -> &'static str {
    match device.kind {
        DeviceKind::Card => {
            ". OpenCL cannot cancel it: look at the card with `xrt-smi examine` (`xbutil` in older \
             XRT), recover it with `xrt-smi reset`, and reboot if that fails"
        }
        _ => "",
    }
}
