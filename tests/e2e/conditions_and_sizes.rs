//! What `fuzz` tries in the built-in pipelines beyond their defaults: other conditions, larger events,
//! and changed copies of the user's events.

use crate::support::{Folder, repository};

fn fuzz(arguments: &str) -> crate::support::Outcome {
    Folder::default().lockstep(&format!("fuzz {arguments}")).exits(0)
}

#[test]
fn our_kernels_pass_every_round_of_a_thorough_search() {
    fuzz("pixel --thorough --events 360").says("varied cabling, errors, quality, words");
    fuzz("ecal --thorough --events 84").says("varied constants, largest, timing");
    fuzz("f150 --thorough --events 112").says("cut.z_window, geometry, largest, regions");
}

#[test]
fn a_thorough_search_keeps_the_users_conditions() {
    let conditions = repository("vectors/ecal/alt/conditions.json");
    fuzz(&format!("ecal --thorough --events 12 --conditions {conditions}"))
        .says("varied largest, timing.");

    let folder = Folder::default();
    folder
        .lockstep("model f150 --events 1 --set regions=2..3 --set cut.z0=9000 --out set")
        .exits(0);
    let said = folder.lockstep("fuzz f150 set --thorough --events 16").exits(0).stdout;
    let varied = said.split_once("--thorough varied").unwrap().1;
    assert!(varied.contains("cut.d0") && !varied.contains("cut.z0"), "{varied}");
    assert!(!varied.contains("regions"), "{varied}");
}

#[test]
fn a_pass_says_what_only_a_thorough_search_tries() {
    fuzz("ecal --events 2").says("did not try other constants, timing=false, and events of more");
}

#[test]
fn random_conditions_follow_from_their_seed_and_exclude_a_file() {
    let folder = Folder::default();
    let constants = |setting: &str| {
        folder.lockstep(&format!("model pixel --events 1 --set {setting} --out set")).exits(0);
        folder.read("set/cabling.hex")
    };
    let maps = ["random:1", "random:1", "random:2"].map(|map| constants(&format!("cabling={map}")));
    assert!(maps[0] == maps[1] && maps[1] != maps[2]);
    folder.lockstep("run pixel --set cabling=random").exits(2).complains("random:SEED");
    let geometry = repository("vectors/f150/example/geometry.tsv");
    folder
        .lockstep(&format!("run f150 --set geometry=random:1 --conditions {geometry}"))
        .exits(2)
        .complains("not both");
}

#[test]
fn changed_copies_of_the_users_events_are_sound_and_reach_more_cases() {
    let folder = Folder::default();
    let slices = format!("slices={}", repository("vectors/f150/example/slices.txt"));
    for (pipeline, size) in [("pixel", "words=40"), ("ecal", "channels=3"), ("f150", "size=single")]
    {
        folder
            .lockstep(&format!("model {pipeline} --events 1 --set {size} --out {pipeline}-set"))
            .exits(0);
    }
    let inputs = ["pixel pixel-set", "ecal ecal-set", "f150 f150-set", &format!("f150 {slices}")];
    for input in inputs {
        let reached = |events: u32| {
            let search = format!("fuzz {input} --events {events} --json");
            let report = folder.lockstep(&search).exits(0).json();
            let cases = report["cases"].as_object().unwrap();
            let reached = cases.iter().filter(|(_, events)| **events != 0);
            reached.map(|(case, _)| case.clone()).collect::<Vec<_>>()
        };
        let (own, changed) = (reached(1), reached(150));
        assert!(changed.len() > own.len(), "{input}: {changed:?}");
        assert!(!changed.iter().any(|case| case.contains("broken framing")), "{input}");
    }
    let said = folder.lockstep("fuzz pixel pixel-set --set hazards=false --events 300").exits(0);
    assert!(!said.stdout.contains("aliased words"), "{}", said.stdout);
}
