//! Listing and pairing cards, which programs none.

use serde_json::json;

use super::Xrt;
use super::packer::Design;
use crate::support::Outcome;

const U55C: &str = "xilinx_u55c_gen3x16_xdma_3_202210_1";
const SW_EMU: u16 = 5;

fn boards_with_files() -> Xrt {
    let xrt = Xrt::three_boards();
    let u250 = Design { mode: SW_EMU, ..Design::of_listing("void k(int *a);", 1) };
    xrt.folder.write("u250.xclbin", u250.pack());
    for (file, xsa_name) in [("u55c", U55C), ("u280", "xilinx_u280_xdma_1"), ("nameless", "")] {
        let design = Design { xsa_name: xsa_name.to_owned(), ..u250.clone() };
        xrt.folder.write(&format!("{file}.xclbin"), design.pack());
    }
    xrt.folder.write("hardware.xclbin", Design { mode: 0, ..u250 }.pack());
    xrt
}

#[test]
fn three_boards_are_listed_with_their_addresses_and_paired() {
    let xrt = boards_with_files();
    let listed = xrt.lockstep("devices --json --xclbin u55c.xclbin u250.xclbin").exits(0).json();
    let names = listed["devices"].as_array().unwrap().iter().map(|device| &device["name"]);
    let u250 = "xilinx_u250_gen3x16_xdma_shell_4_1";
    assert_eq!(Vec::from_iter(names), [u250, u250, "xilinx_u55c_gen3x16_xdma_base_3"]);
    assert_eq!(
        listed["pairing"]["pairs"],
        json!([
            {"device": 0, "address": "0000:00:00.0", "xclbin": "u250.xclbin", "spare": false},
            {"device": 1, "address": "0000:00:01.0", "xclbin": "u250.xclbin", "spare": true},
            {"device": 2, "address": "0000:00:02.0", "xclbin": "u55c.xclbin", "spare": false},
        ])
    );
    assert_eq!(listed["pairing"]["problems"], json!([]));
}

#[test]
fn cards_are_chosen_by_address_index_or_name() {
    let xrt = boards_with_files();
    let paired = |choice: &str| {
        let outcome = xrt.lockstep(&format!("devices --json --xclbin u250.xclbin {choice}"));
        let pairs = outcome.exits(0).json()["pairing"]["pairs"].as_array().unwrap().clone();
        let used = pairs.iter().filter(|pair| pair["spare"] == false);
        Vec::from_iter(used.map(|pair| pair["device"].as_u64().unwrap()))
    };
    assert_eq!(paired(""), [0]);
    assert_eq!(paired("--device 0000:00:01.0"), [1]);
    assert_eq!(paired("--device 00:01.0 --device 0"), [1, 0]);
    assert_eq!(paired("--device U250"), [0, 1]);
    xrt.lockstep("devices --xclbin u250.xclbin --device 00:09.0").says("names no Xilinx card");
}

#[test]
fn a_wrong_or_unknown_shell_and_a_wrong_mode_are_shown() {
    let xrt = boards_with_files();
    xrt.lockstep("devices --xclbin u280.xclbin").exits(0).says("which is the wrong shell");
    xrt.lockstep("devices --xclbin hardware.xclbin").says("built for hw, but XRT is on sw_emu");
    xrt.lockstep("devices --xclbin nameless.xclbin").says("--assume-compatible tries it");
    xrt.lockstep("devices --xclbin nameless.xclbin --assume-compatible")
        .says("(Xilinx, 0000:00:00.0): gets nameless.xclbin\n");
}

#[test]
fn the_nameless_card_of_noop_is_listed_as_an_emulation() {
    Xrt::noop().lockstep("devices").exits(0).says("noop emulation");
}

#[test]
fn a_missing_or_wrong_xilinx_xrt_is_named_and_nothing_aborts() {
    let xrt = Xrt::noop();
    let icd = xrt.folder.path("vendors/xilinx.icd");
    for vendors in [icd.parent().unwrap(), &icd, "libxilinxopencl.so.2".as_ref()] {
        let mut command = xrt.around(xrt.folder.command("devices"));
        command.env("OCL_ICD_VENDORS", vendors);
        Outcome::of(&mut command).exits(0);
        Outcome::of(command.env("XILINX_XRT", "/usr")).exits(2).complains("XILINX_XRT is /usr");
        Outcome::of(command.env_remove("XILINX_XRT")).exits(2).complains("XILINX_XRT is not set");
    }
}

#[test]
fn an_unknown_emulation_mode_is_named_and_nothing_aborts() {
    let xrt = Xrt::noop();
    for mode in ["hw", ""] {
        let mut command = xrt.around(xrt.folder.command("devices"));
        let outcome = Outcome::of(command.env("XCL_EMULATION_MODE", mode));
        outcome.exits(2).complains(&format!("XCL_EMULATION_MODE is {mode:?}"));
    }
}

#[test]
fn an_xrt_that_would_abort_blocks_no_other_device() {
    let xrt = Xrt::noop();
    xrt.folder.write("vendors/pocl.icd", std::fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
    let mut command = xrt.around(xrt.folder.command("run pixel --events 1 --set words=8"));
    Outcome::of(command.env_remove("XILINX_XRT")).exits(0).says("Portable Computing Language");
}
