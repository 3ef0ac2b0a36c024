//! F150 against all of its reference data.

#[path = "../e2e/f150/reference.rs"]
mod reference;

use std::fs;

use crate::support::{Folder, shared};

#[test]
fn every_word_packs_and_unpacks_as_atlas_does() {
    assert_eq!(reference::check_raw_words(&shared("f150/words.tsv")), 12 * 38);
}

#[test]
fn every_real_value_packs_as_atlas_does() {
    assert_eq!(reference::check_real_words(&shared("f150/words_real.tsv")), 8 * 11);
}

#[test]
fn model_and_kernels_give_the_example_word_for_word() {
    reference::check_example(&shared("f150/example"));
}

/// The inputs for ATLAS's strip kernel, with what it made of them.
fn process_hits(file: &str) -> String {
    shared(&format!("f150/outside/process-hits/{file}"))
}

/// The defects that each of those events meets, such as `D2,D4`.
fn defects() -> Vec<String> {
    let cases = fs::read_to_string(process_hits("cases.tsv")).unwrap();
    cases.lines().skip(1).map(|line| line.split('\t').nth(2).unwrap().to_owned()).collect()
}

#[test]
fn model_and_kernel_give_the_words_of_atlas_strip_kernel() {
    let (folder, set) = (Folder::default(), process_hits(""));
    let inputs = format!("f150 {set} --set dialect=process-hits");
    folder.lockstep(&format!("model {inputs} --out set")).exits(0);
    for port in ["strip_clusters", "strip_edm_local"] {
        for file in [format!("{port}.hex"), format!("{port}.len")] {
            assert!(
                folder.read(&format!("set/{file}"))
                    == fs::read_to_string(process_hits(&file)).unwrap(),
                "{file}"
            );
        }
    }
    let report = folder.lockstep(&format!("run {inputs} --expect {set} --json")).exits(0).json();
    assert_eq!(report["events_matching"], 232);

    // Later stages take those outputs, and the summary counts each defect.
    folder.write("raw/strip_rdo.hex", folder.read("set/strip_rdo.hex"));
    folder.write("raw/strip_rdo.len", folder.read("set/strip_rdo.len"));
    let report = folder.lockstep("run f150 raw --set dialect=process-hits --json").exits(0).json();
    let counts = report["counts"].as_object().unwrap();
    for defect in ["D1", "D2", "D3", "D4", "D5", "D6"] {
        let (_, count) = counts.iter().find(|(name, _)| name.contains(defect)).unwrap();
        assert_eq!(count, defects().iter().filter(|met| met.contains(defect)).count(), "{defect}");
    }
}
