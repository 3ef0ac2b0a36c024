//! The memory benchmark on XRT's noop mode, and under Oclgrind.

use super::Xrt;
use crate::support::{Folder, repository};

const BENCH: &str = "bench memory --set elements=1000 --xclbin memory.xclbin";

#[test]
fn it_takes_its_xclbin_and_fails_for_unwritten_outputs() {
    let xrt = Xrt::noop();
    assert_eq!(xrt.pack("memory.xclbin", "memory", 1).kernels.len(), 14);
    let outcome = xrt.lockstep(&format!("{BENCH} --json")).exits(1);
    assert_eq!(outcome.stderr, "");
    let report = outcome.json();
    let modes = report["modes"].as_array().unwrap();
    assert_eq!(modes.iter().filter(|mode| mode["verified"] == false).count(), 16);
    assert_eq!((&report["form"], &report["emulation"]), (&"single".into(), &true.into()));

    let foreign = repository("vectors/card/noop.xclbin");
    xrt.lockstep(&format!("bench memory --xclbin '{foreign}'"))
        .exits(2)
        .complains("no kernel loads4;")
        .complains("no kernel stores8_unroll32;");
}

#[test]
fn its_kernels_stay_in_their_buffers() {
    let command = "bench memory --set elements=77 --set iterations=1";
    Folder::default().oclgrind(command).exits(0);
}

#[test]
fn a_slow_kernel_hits_the_deadline() {
    let xrt = Xrt::slow();
    xrt.pack("memory.xclbin", "memory", 1);
    xrt.lockstep(&format!("{BENCH} --timeout 0.5"))
        .exits(1)
        .says("loads4:{loads4_1}")
        .says("xrt-smi reset");
}
