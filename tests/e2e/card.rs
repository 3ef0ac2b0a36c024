//! What can be known of a card's firmware with no XRT at hand.

mod checks;
mod discovery;
mod driver;
mod files;
#[path = "../tools/card/packer.rs"]
mod packer;

use crate::support::{Folder, Outcome};

#[test]
fn devices_lists_the_cpu_with_its_limits() {
    let folder = Folder::default();
    folder.lockstep("devices").exits(0).says("Portable Computing Language").says("WORK-GROUP");
    let listed = folder.lockstep("devices --json").exits(0).json();
    let cpu = listed["devices"].as_array().unwrap().iter().find(|device| device["kind"] == "cpu");
    for limit in ["compute_units", "max_work_group_size", "memory_bytes"] {
        assert!(cpu.unwrap()[limit].as_u64().unwrap() > 0, "{limit}");
    }
    assert_eq!(listed["xclbins"], serde_json::json!([]));
}

#[test]
fn with_no_platform_devices_says_what_to_install_but_still_reads_files() {
    let folder = Folder::default();
    folder.write("noop.xclbin", files::sample());
    let without_platform =
        |arguments| Outcome::of(folder.command(arguments).env("OCL_ICD_VENDORS", folder.path("")));
    without_platform("devices").exits(2).complains("pocl-opencl-icd");
    without_platform("devices --xclbin noop.xclbin")
        .exits(0)
        .says("kernel pass, compute units: pass_1, pass_2")
        .says("pass_1: bank0, pass_2: bank1")
        .says("dc_0: feed:feed_1.link and drain:drain_1.link")
        .says("there is no Xilinx card");
}
