//! Debian's XRT with no card. Its settings are variables, so each use of it is a process of its own.

use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Command;

use super::packer::Design;
use crate::support::{Folder, Outcome, repository};

const LIBRARIES: &str = "/usr/lib/x86_64-linux-gnu";

/// A folder in which Xilinx's is the only OpenCL driver.
pub struct Xrt {
    pub folder: Folder,
    mode: &'static str,
}

impl Xrt {
    /// One nameless card, which checks every call and completes each kernel without running it.
    pub fn noop() -> Self {
        Self::new("noop", "")
    }

    /// The same, where each kernel takes 4 s. A longer delay overflows inside XRT.
    pub fn slow() -> Self {
        Self::new("noop", "noop_completion_delay_us=4000000")
    }

    /// The same as [`Self::noop`], but its copies between buffers move words.
    pub fn copying() -> Self {
        Self::new("noop", "cdma=false")
    }

    /// Two U250 boards and a U55C, which can be listed but not programmed.
    pub fn three_boards() -> Self {
        Self::new("sw_emu", "")
    }

    fn new(mode: &'static str, setting: &str) -> Self {
        let folder = Folder::default();
        folder.write("vendors/xilinx.icd", "libxilinxopencl.so.2\n");
        folder.write("xrt/xrt.ini", format!("[Runtime]\n{setting}\n"));
        symlink(LIBRARIES, folder.path("xrt/lib")).unwrap();
        assert!(folder.path("xrt/lib/libxrt_noop.so.2").exists(), "these tests need libxrt1");
        Self { folder, mode }
    }

    /// Writes an xclbin built against `lockstep list ARGUMENTS`, with `units` of each kernel.
    pub fn pack(&self, file: &str, arguments: &str, units: usize) -> Design {
        let listing = self.folder.lockstep(&format!("list {arguments}")).exits(0).stdout;
        let design = Design::of_listing(&listing, units);
        self.folder.write(file, design.pack());
        design
    }

    /// Points a command at this XRT.
    pub fn around(&self, mut command: Command) -> Command {
        command.env("XILINX_XRT", self.folder.path("xrt"));
        command.env("XRT_INI_PATH", self.folder.path("xrt/xrt.ini"));
        command.env("OCL_ICD_VENDORS", self.folder.path("vendors"));
        // Tests must not wait for each other.
        command.env("LOCKSTEP_LOCK_DIR", self.folder.path(""));
        command.env("XCL_EMULATION_MODE", self.mode);
        command.env("EMCONFIG_PATH", repository("vectors/card"));
        command
    }

    /// Runs `lockstep` with these arguments.
    pub fn lockstep(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.around(self.folder.command(arguments)))
    }

    /// Runs `body` on this XRT, by running the calling test again in a process of its own.
    pub fn run_test(&self, body: impl FnOnce()) {
        const INSIDE: &str = "LOCKSTEP_TEST_INSIDE_XRT";
        const PASSED: &str = "the body passed";
        if std::env::var_os(INSIDE).is_some() {
            body();
            // Past the test harness, which keeps what a test prints.
            writeln!(std::io::stdout(), "{PASSED}").unwrap();
            return lockstep_host::opencl::exit_if_abandoned(0);
        }
        let mut command = self.around(self.folder.program(std::env::current_exe().unwrap()));
        command.args(["--exact", std::thread::current().name().unwrap()]).env(INSIDE, "1");
        Outcome::of(&mut command).exits(0).says(PASSED);
    }
}
