//! Several processes on the one card of XRT's noop mode.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Stdio};

use super::Xrt;
use crate::support::Outcome;

const WAITING: &str = "warning: waiting for device 0 (Xilinx), which another run is using";
const LOADED: &str = "clCreateProgramWithBinary";

/// A traced run, which cannot get far while nobody reads its trace.
struct Run {
    process: Child,
    trace: BufReader<ChildStderr>,
}

impl Run {
    /// Each run has a temporary folder of its own, as each user or Slurm job may.
    fn start(xrt: &Xrt, name: &str, events: u32) -> Self {
        let arguments =
            format!("run pixel --set words=8 --events {events} --xclbin pixel.xclbin --verbose");
        let mut command = xrt.around(xrt.folder.command(&arguments));
        xrt.folder.write(&format!("{name}/empty"), "");
        command.env("TMPDIR", xrt.folder.path(name)).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        Self { trace: BufReader::new(process.stderr.take().unwrap()), process }
    }

    /// Reads on to the line at which it waits or loads its xclbin, and requires that it is `wanted`.
    #[track_caller]
    fn comes_to(mut self, wanted: &str) -> Self {
        let mut lines = self.trace.by_ref().lines().map(Result::unwrap);
        let line = lines.find(|line| line.contains(WAITING) || line.contains(LOADED));
        assert!(line.as_ref().is_some_and(|line| line.contains(wanted)), "{line:?}");
        self
    }

    fn signal(self, xrt: &Xrt, signal: &str) -> Self {
        let kill = format!("kill -{signal} {}", self.process.id());
        Outcome::of(xrt.folder.program("sh").args(["-c", &kill])).exits(0);
        self
    }

    fn status(mut self) -> Option<i32> {
        std::io::copy(&mut self.trace, &mut std::io::sink()).unwrap();
        self.process.wait().unwrap().code()
    }
}

#[test]
fn runs_take_turns_a_killed_one_frees_the_card_and_a_waiting_one_can_be_interrupted() {
    let xrt = Xrt::noop();
    xrt.pack("pixel.xclbin", "pixel", 1);
    let first = Run::start(&xrt, "first", 100).comes_to(LOADED);
    let second = Run::start(&xrt, "second", 100).comes_to(WAITING);
    assert_eq!(first.status(), Some(1));
    let second = second.comes_to(LOADED);

    let impatient = Run::start(&xrt, "impatient", 1).comes_to(WAITING);
    assert_eq!(impatient.signal(&xrt, "INT").status(), Some(2));

    let third = Run::start(&xrt, "third", 1).comes_to(WAITING);
    assert_eq!(second.signal(&xrt, "KILL").status(), None);
    assert_eq!(third.comes_to(LOADED).status(), Some(1));
}
