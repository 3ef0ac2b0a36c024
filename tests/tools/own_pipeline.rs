//! The example of a user's own pipeline, whose model is in Python.

use crate::support::{BINARY, Folder, Outcome, repository};

fn make(folder: &Folder, bug: u8) -> Outcome {
    let mut make = folder.program("make");
    make.args(["-C", &repository("examples/own-pipeline"), &format!("LOCKSTEP={BINARY}")]);
    make.arg(format!("BUILD={}", folder.path("my build").display())).arg(format!("BUG={bug}"));
    Outcome::of(&mut make)
}

#[test]
fn the_example_matches_and_its_bug_is_shrunk_to_one_word() {
    let folder = Folder::default();
    assert!(!make(&folder, 0).exits(0).says("2,000").stdout.contains("MISMATCH"));
    make(&folder, 1).exits(2).says("MISMATCH").says("energy");
    assert_eq!(folder.read("my build/failure/samples.len"), "00000001\n");
    let shown = folder
        .lockstep("show 'my build/failure/samples.hex' --layout 'my build/pipeline.toml:samples'");
    shown.exits(0).says("channel=0 pedestal=-");
    folder.lockstep("run 'my build/pipeline.toml' 'my build/failure'").exits(1);
}
