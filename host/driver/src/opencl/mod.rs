//! A safe wrapper over the OpenCL 1.2 calls that the driver needs. It holds all the unsafe code.
//!
//! No call here blocks on the device: commands are polled, against a deadline.
#![allow(unsafe_code)]

mod discovery;
mod memory;
mod program;
mod queue;
mod xilinx;

use std::sync::atomic::{AtomicBool, Ordering};

use opencl3::error_codes::ClError;

pub use discovery::{Device, DeviceKind, devices};
pub use memory::{Buffer, Staging};
pub use program::{Context, Kernel, Program};
pub use queue::{Command, Grid, Queue, State};

use crate::GaveUp;

/// What went wrong with OpenCL.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no loader, no platform or no device.
    #[error(
        "no OpenCL device: {0}. To use the CPU, install PoCL and the loader \
         (Debian, Ubuntu: apt-get install pocl-opencl-icd ocl-icd-libopencl1)"
    )]
    NoDevice(&'static str),
    /// Xilinx's driver would abort the process.
    #[error(
        "Xilinx's OpenCL driver is registered in {icd}, but XILINX_XRT {problem}. Set it to XRT's \
         folder (usually by `source /opt/xilinx/xrt/setup.sh`), or point OCL_ICD_VENDORS at a \
         folder without that file"
    )]
    XilinxXrt {
        /// The file that registers the driver.
        icd: String,
        /// What is wrong with the variable.
        problem: String,
    },
    /// Xilinx's driver would abort the process at this value of `XCL_EMULATION_MODE`.
    #[error(
        "XCL_EMULATION_MODE is {0:?}: unset it for a card, or set it to hw_emu, sw_emu or noop"
    )]
    EmulationMode(String),
    /// A call or a command failed.
    #[error("OpenCL could not {action}: {} ({code})", ClError(*code))]
    Call {
        /// What was being done.
        action: String,
        /// OpenCL's status.
        code: i32,
    },
    /// The compiler refused a source.
    #[error("the kernels do not compile:\n{0}")]
    Build(String),
    /// Host memory was asked for while the device may still be using it.
    #[error("a transfer is still under way")]
    InFlight,
    /// A wait was given up.
    #[error(transparent)]
    GaveUp(#[from] GaveUp),
}

/// Says what a failed call was for.
trait Doing<T> {
    fn doing(self, action: impl std::fmt::Display) -> Result<T, Error>;
}

impl<T> Doing<T> for Result<T, ClError> {
    fn doing(self, action: impl std::fmt::Display) -> Result<T, Error> {
        self.map_err(|ClError(code)| Error::Call { action: action.to_string(), code })
    }
}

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

static ABANDONED: AtomicBool = AtomicBool::new(false);

/// Leaks something that a command which never ended may still use. Releasing it could block for ever.
pub fn abandon<T>(in_use: T) {
    ABANDONED.store(true, Ordering::Relaxed);
    std::mem::forget(in_use);
}

/// Ends the process at once if anything was [`abandon`]ed, since a runtime's exit handlers wait for
/// its kernels. Flush all output first.
pub fn exit_if_abandoned(status: u8) {
    if ABANDONED.load(Ordering::Relaxed) {
        // SAFETY: `_exit` runs no handler and touches no memory.
        unsafe { libc::_exit(status.into()) }
    }
}
