//! The ECAL multifit against all of CMSSW's reference results.

#[path = "../e2e/ecal/upstream.rs"]
mod upstream;

use crate::support::{Folder, shared};

/// Each folder of results, with its conditions.
fn sets() -> [(String, String); 3] {
    [("ecal", "ecal"), ("ecal/alt", "ecal/alt"), ("ecal/edge", "ecal")]
        .map(|(data, conditions)| (shared(data), shared(&format!("{conditions}/conditions.json"))))
}

#[test]
fn the_portable_rules_meet_level_a() {
    for (data, conditions) in sets() {
        upstream::follows_the_portable_kernels(&data, &conditions);
    }
}

#[test]
fn the_cpu_rules_meet_level_b() {
    for (data, conditions) in sets() {
        upstream::follows_the_cpu_code(&data, &conditions);
    }
}

#[test]
fn fused_multiply_add_fails_exactly_and_passes_at_level_b() {
    let folder = Folder::default();
    let source = folder.lockstep("list ecal --source").exits(0).stdout;
    folder.write("fused.cl", source.replace("FP_CONTRACT OFF", "FP_CONTRACT ON"));
    // Level B is for pulses. One of the crafted channels has an unstable fit.
    let [main, alt, _crafted] = sets();
    for (data, conditions) in [main, alt] {
        let run =
            format!("run ecal '{data}/digis.tsv' --conditions '{conditions}' --source fused.cl");
        folder.lockstep(&run).exits(1);
        folder.lockstep(&format!("{run} --set level=B")).exits(0).says("within tolerance");
    }
}
