//! What can go wrong with OpenCL.

use opencl3::error_codes::ClError;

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
         folder, usually by `source /opt/xilinx/xrt/setup.sh`"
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
    /// A registered driver does not load.
    #[error("{icd} registers the OpenCL driver {library}, which cannot be loaded: {cause}")]
    Driver {
        /// The file that registers the driver.
        icd: String,
        /// The driver.
        library: String,
        /// What the system said.
        cause: String,
    },
    /// This process has programmed the card already, and is still using it.
    #[error("{0} is still in use by an earlier run in this process")]
    InUse(String),
    /// XRT cannot be told to load an xclbin that a card already holds.
    #[error(
        "XRT cannot be made to load the xclbin afresh: it is too old, or this process has loaded \
         one without asking for that"
    )]
    NoFreshLoad,
    /// A kernel's argument was given the wrong kind of value.
    #[error("argument {index} of the kernel {kernel} is {taken}, but it is given {given}")]
    Argument {
        /// The kernel.
        kernel: String,
        /// The argument, from 0.
        index: usize,
        /// What it takes.
        taken: &'static str,
        /// What it was given.
        given: &'static str,
    },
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
