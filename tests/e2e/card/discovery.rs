//! Drivers and devices that are broken, beside one that works.

use std::fs;

use crate::support::{Folder, Outcome};

/// Registers PoCL and `library`, and runs `lockstep` with no others.
fn beside_pocl(folder: &Folder, library: &str, arguments: &str) -> Outcome {
    folder.write("vendors/pocl.icd", fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
    alone(folder, library, arguments)
}

fn alone(folder: &Folder, library: &str, arguments: &str) -> Outcome {
    folder.write("vendors/other.icd", format!("{library}\n"));
    Outcome::of(folder.command(arguments).env("OCL_ICD_VENDORS", folder.path("vendors")))
}

#[test]
fn a_driver_that_does_not_load_is_named_and_blocks_no_other() {
    let (folder, library) = (Folder::default(), "/nowhere/libxilinxopencl.so");
    alone(&folder, library, "devices").exits(2).complains(library);
    beside_pocl(&folder, library, "devices").exits(0).says("Portable").complains(library);
}

#[test]
fn a_card_that_cannot_be_opened_is_left_out_and_the_next_keeps_its_index() {
    let folder = Folder::default();
    folder.write("driver.c", include_str!("two_cards.c"));
    Outcome::of(folder.program("cc").args(["-shared", "-fPIC", "driver.c", "-o", "driver.so"]))
        .exits(0);
    let library = folder.path("driver.so").display().to_string();
    let listed = alone(&folder, &library, "devices --json").exits(0);
    let listed = listed.complains("warning: ").complains("could not open device 0").json();
    assert_eq!(listed["devices"].as_array().unwrap().len(), 1);
    assert_eq!(listed["devices"][0]["index"], 1);
}
