//! The pixel kernels under Oclgrind, and the pixel examples under their simulators.

use crate::support::{BINARY, Folder, Outcome, repository};

#[test]
fn oclgrind_finds_no_overrun_or_race_in_any_dialect() {
    let folder = Folder::default();
    for (dialect, errors) in
        [("standalone", true), ("patatrack", false), ("cmssw-gpu", true), ("cmssw-cpu", true)]
    {
        for plan in ["portable", "card"] {
            let settings = format!("--set dialect={dialect} --set errors={errors} --set words=300");
            let flags = format!("{settings} --plan {plan} --ports errors,digis --events 40");
            folder.oclgrind(&format!("fuzz pixel {flags} --out failure")).exits(0);
        }
    }
}

/// Requires an example to match when sound, and with its bug to fail on at most `pairs` of words.
/// Gives what the failing run printed.
fn sound_then_caught(example: &str, pairs: usize) -> Outcome {
    let folder = Folder::default();
    let make = |bug: &str| {
        let mut make = folder.program("make");
        make.args(["-C", &repository(&format!("examples/{example}")), bug]);
        make.arg(format!("LOCKSTEP={BINARY}"))
            .arg(format!("BUILD={}", folder.path("build").display()));
        Outcome::of(&mut make)
    };
    make("BUG=0").exits(0).says("MATCH");
    let failure = make("BUG=1").exits(2).says("MISMATCH");
    let left = folder.read("build/failure/feds.hex").lines().count();
    assert!((1..=pairs).contains(&left), "{}", failure.stdout);
    failure
}

#[test]
fn the_hls_example_has_its_wrong_orientation_caught() {
    sound_then_caught("pixel-hls", 1).says("orientation B");
    let folder = Folder::default();
    let mut make = folder.program("make");
    make.args(["-C", &repository("examples/pixel-hls"), "testbench", "EVENTS=500"]);
    Outcome::of(make.arg(format!("BUILD={}", folder.path("build").display())))
        .exits(0)
        .says("MATCH");
}

#[test]
fn the_verilator_example_has_its_stall_bug_caught() {
    // A stall needs words in the stages ahead of the one that it corrupts.
    sound_then_caught("pixel-verilator", 3);
}
