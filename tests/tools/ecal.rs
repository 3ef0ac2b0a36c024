//! The ECAL kernels under Oclgrind, and their signatures under XRT.

use crate::card::Xrt;
use crate::support::{Folder, Outcome, repository};

/// Oclgrind does not promise exact division, so it needs level B. It must not need the tolerances.
#[track_caller]
fn runs_quietly(folder: &Folder, options: &str) {
    let run = folder.oclgrind(&format!("run ecal --set level=B {options}")).exits(0);
    assert!(!run.stdout.contains("Tolerated"), "{run:#?}");
}

#[test]
fn a_device_without_exact_division_is_refused_and_level_b_is_named() {
    let folder = Folder::default();
    folder.write("vendors/oclgrind.icd", "/usr/lib/oclgrind/liboclgrind-rt-icd.so\n");
    let mut run = folder.command("run ecal --events 1");
    Outcome::of(run.env("OCL_ICD_VENDORS", folder.path("vendors")))
        .exits(2)
        .complains("correctly rounded")
        .complains("--set level=B");
}

#[test]
fn oclgrind_finds_no_overrun_or_race() {
    let folder = Folder::default();
    for options in [
        "--plan portable --set channels=12",
        "--plan gpu --set channels=12 --set rules=cpu",
        "--plan gpu --set channels=6 --set pulses=arbitrary",
    ] {
        runs_quietly(&folder, &format!("--events 2 {options}"));
    }
}

#[test]
fn oclgrind_finds_no_overrun_at_the_ends_of_the_tables() {
    let folder = Folder::default();
    let table = std::fs::read_to_string(repository("vectors/ecal/digis.tsv")).unwrap();
    let mut rows: Vec<_> = table.lines().rev().take(32).collect();
    rows.insert(0, table.lines().next().unwrap());
    folder.write("crafted.tsv", rows.join("\n"));
    runs_quietly(&folder, "crafted.tsv");
}

#[test]
fn a_card_takes_the_published_signatures_and_one_that_writes_nothing_fails() {
    let xrt = Xrt::noop();
    xrt.pack("ecal.xclbin", "ecal", 1);
    xrt.lockstep("run ecal --xclbin ecal.xclbin --events 2 --set channels=5")
        .exits(1)
        .says("wrote nothing");
}
