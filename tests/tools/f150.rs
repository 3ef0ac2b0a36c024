//! F150 under Oclgrind, XRT and GHDL.

use crate::card::Xrt;
use crate::support::{BINARY, Folder, Outcome, repository};

const KERNELS: [&str; 9] = [
    "pixel_clustering_tool",
    "processHits",
    "l2g_strip_tool",
    "PixelEDMPrep",
    "StripEDMPrep",
    "configurableLengthWideLoader",
    "dynamicLengthWideUnloader",
    "mem_read",
    "mem_write",
];

/// Small buffers overflow now and then, and spare Oclgrind from filling large ones.
const SMALL: &str = "--jobs 1 --set capacity.pixel_container=20 --set capacity.strip_container=20 \
                     --set capacity.slices=60 --set capacity.tracks=40 --set capacity.pixel_edm=400";

#[test]
fn oclgrind_finds_no_overrun_in_the_tasks() {
    Folder::default().oclgrind(&format!("fuzz f150 --events 60 --out failure {SMALL}")).exits(0);
}

#[test]
fn oclgrind_finds_no_race_in_the_work_groups() {
    let example = repository("vectors/f150/example");
    let inputs = format!("pixel_rdo={example}/pixel_rdo.txt strip_rdo={example}/strip_rdo.txt");
    // The second slice's tracks overflow after the first one's were written.
    let settings = "--set regions=34,34 --set capacity.slices=200 --set capacity.tracks=60";
    let command = format!("run f150 {inputs} --plan gpu {SMALL} {settings}");
    Folder::default().oclgrind(&command).exits(0).says("Overflowed: tracks");
}

#[test]
fn xrt_takes_the_whole_card_plan_and_every_unwritten_output_is_a_finding() {
    let xrt = Xrt::noop();
    xrt.pack("f150.xclbin", "f150", 1);
    let report = xrt.lockstep("run f150 --xclbin f150.xclbin --events 2 --json").exits(1).json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!((findings.len(), &report["error"]), (2 * 10, &serde_json::Value::Null));
    assert!(findings.iter().all(|finding| finding["kind"] == "missing"), "{findings:?}");
    let steps = report["steps"].to_string();
    for kernel in KERNELS {
        assert!(steps.contains(&format!("kernel {kernel}")), "{kernel}: {steps}");
    }
}

#[test]
fn an_xclbin_without_the_kernels_is_refused_with_all_nine_names() {
    let xclbin = repository("vectors/card/noop.xclbin");
    let refusal = Xrt::noop().lockstep(&format!("run f150 --xclbin {xclbin}")).exits(2);
    KERNELS.into_iter().fold(refusal, Outcome::complains);
}

fn vhdl_example(folder: &Folder, bug: u8) -> Outcome {
    let mut make = folder.program("make");
    make.args([
        "-C",
        &repository("examples/f150-vhdl"),
        &format!("LOCKSTEP={BINARY}"),
        &format!("BUG={bug}"),
    ]);
    Outcome::of(make.arg(format!("BUILD={}", folder.path("build").display())))
}

#[test]
fn the_vhdl_slicer_matches() {
    vhdl_example(&Folder::default(), 0).exits(0).says("600 of 600 events agree");
}

#[test]
fn the_vhdl_slicers_bug_is_caught_and_shrunk_to_one_hit() {
    let folder = Folder::default();
    vhdl_example(&folder, 1).exits(2).says("MISMATCH");
    // A header, a module, a hit of two words and a footer.
    assert_eq!(folder.read("build/failure/pixel_hits.len"), "00000009\n");
}
