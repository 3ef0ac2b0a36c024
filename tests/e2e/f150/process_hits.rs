//! ATLAS's own strip kernel: its dialect, its conventions, and what its tools put in `word_count`.

use super::words::{event, example, parse, text};
use crate::support::{Folder, Outcome};

const MODULE: u64 = 0x5520_0000_3800_3800;
/// Stands in for ATLAS's kernel, and for the stages after it.
const ATLAS: &str = "--exec 'lockstep model f150 {in} --set dialect=process-hits --out {out}'";

/// Holds ATLAS's kernel against the default dialect, on one event.
fn compare(folder: &Folder, words: &[u64], flags: &str) -> Outcome {
    folder.write("rdos.txt", text(words));
    folder.lockstep(&format!("run f150 strip_rdo=rdos.txt {flags}"))
}

#[test]
fn the_kernels_follow_the_dialect_on_fuzzed_events() {
    let flags =
        "--set dialect=process-hits --ports strip_clusters,strip_edm_local,strip_hits,strip_edm";
    let fuzz = format!("fuzz f150 --events 300 --out failure {flags} --json");
    let report = Folder::default().lockstep(&fuzz).exits(0).json();
    let cases = report["cases"].as_object().unwrap();
    let met = cases.iter().filter(|(name, count)| name.starts_with("processHits") && **count != 0);
    assert_eq!(met.count(), 6);
}

#[test]
fn conventions_pass_only_when_asked_for() {
    let folder = Folder::default();
    // Three clusters in row 0 and one in row 1; then a module with one.
    let words =
        event(&[MODULE, 0x0054_0f0f_00a0_0f0f, 0x00f0_0f0f_8428_0f0f, MODULE, 0x8028 << 48]);
    compare(&folder, &words, &format!("{ATLAS} --set compare=process-hits")).exits(0);
    compare(&folder, &words, &format!("{ATLAS} --set compare=firmware")).exits(1);
    compare(&folder, &words, "--set compare=process-hits --set dialect=process-hits").exits(2);

    let flags = "--stage strip-clustering --set compare=process-hits";
    let sound = "lockstep model f150 {in} --set dialect=process-hits --out {out}";
    for (port, fault) in [
        ("strip_clusters", "s/^80407800/80407c00/"),
        ("strip_clusters", "s/^80407800/00407800/"),
        ("strip_clusters", "s/02adbac5$/02adbac6/"),
        ("strip_edm_local", "s/^2000003800140000/2000003800160000/"),
        ("strip_edm_local", "s/^0000000000000020/0000000000000030/"),
    ] {
        let faulty = format!("--exec '{sound} && sed -i {fault} {{out}}/{port}.hex'");
        compare(&folder, &words, &format!("{faulty} {flags}")).exits(1).says(port);
    }
}

#[test]
fn a_finding_names_the_defect_and_fuzzing_shrinks_to_the_lost_hit() {
    let (folder, flags) = (Folder::default(), format!("{ATLAS} --set compare=process-hits"));
    compare(&folder, &event(&[MODULE, 0x0058_0f0f_8050_0f0f]), &flags)
        .exits(1)
        .says("its module meets D2 (a hit erases earlier hits up to four strips above it) at strip_rdo[4]")
        .says("1 events that meet a defect");

    let fuzz = format!("fuzz f150 {flags} --stage strip-clustering --events 64 --out failure");
    folder.lockstep(&fuzz).exits(1).says("meets D2");
    assert_eq!(parse(&folder.read("failure/strip_rdo.hex")).len(), 8);
}

#[test]
fn an_undefined_input_is_named() {
    let (folder, words) = (Folder::default(), event(&[MODULE, 0xf800 << 48]));
    folder.write("rdos.txt", text(&words));
    folder
        .lockstep("model f150 strip_rdo=rdos.txt --set dialect=process-hits --out set")
        .exits(0)
        .complains("word 4: ATLAS's processHits is undefined here: U1");
}

#[test]
fn inputs_may_count_their_words_in_any_of_atlas_three_ways() {
    let (folder, rdos) = (Folder::default(), example("strip_rdo"));
    let length = rdos.len() as u64;
    let warnings = |counts: [u64; 3]| {
        let events =
            counts.map(|count| [&rdos[..rdos.len() - 1], &[count << 32 | 0x02ad_bac5]].concat());
        folder.write("rdos.txt", text(&events.concat()));
        folder.lockstep("model f150 strip_rdo=rdos.txt --out set").exits(0).stderr
    };
    for counts in [[length - 1; 3], [length - 3; 3], [1, 2, 3].map(|events| events * length - 3)] {
        assert_eq!(warnings(counts), "");
    }
    assert!(
        warnings([length - 3, 2 * length - 2, length - 3]).contains("event 1: word 43: word_count")
    );
}

#[test]
fn model_and_kernel_write_the_word_count_that_is_set() {
    let folder = Folder::default();
    folder.lockstep("model f150 --events 1 --set word_count=length-3 --out set").exits(0);
    for port in ["pixel_rdo", "strip_rdo", "pixel_edm", "strip_clusters", "strip_hits", "tracks"] {
        let words = parse(&folder.read(&format!("set/{port}.hex")));
        assert_eq!(words[words.len() - 1] >> 32, words.len() as u64 - 3, "{port}");
    }
    folder.lockstep("run f150 set --expect set --stage slicing").exits(0);
}
