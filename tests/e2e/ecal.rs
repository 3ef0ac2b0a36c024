//! The ECAL multifit, through the binary.

mod conditions;
mod levels;
mod upstream;

use crate::support::{Folder, repository};
use upstream::read_port;

const HEADER: &str = "id,s0,s1,s2,s3,s4,s5,s6,s7,s8,s9";
/// A pulse of 746 counts in EB ieta=+32 iphi=177.
const PULSE: &str = "838942897,4297,4297,4296,4324,4901,5062,4964,4798,4647,4531";

fn vectors(name: &str) -> String {
    repository(&format!("vectors/ecal/{name}"))
}

/// A folder that holds the vectors' `digis.tsv`.
fn folder_with_digis() -> Folder {
    let folder = Folder::default();
    folder.write("digis.tsv", std::fs::read(vectors("digis.tsv")).unwrap());
    folder
}

#[test]
fn model_and_kernels_follow_cmssw() {
    for data in [vectors("."), vectors("alt")] {
        let conditions = format!("{data}/conditions.json");
        upstream::follows_the_portable_kernels(&data, &conditions);
        upstream::follows_the_cpu_code(&data, &conditions);
    }
}

#[test]
fn kernels_match_on_the_whole_detector() {
    let run = Folder::default().lockstep("run ecal --events 1 --set channels=75848 --json");
    assert_eq!(run.exits(0).json()["words_compared"], 75_848 * 17);
}

#[test]
fn kernels_match_on_arbitrary_words_under_every_setting_and_plan() {
    let folder = Folder::default();
    for options in ["", "--set rules=cpu", "--set timing=false", "--plan gpu"] {
        folder.lockstep(&format!("run ecal --events 3 --set pulses=arbitrary {options}")).exits(0);
    }
    folder.lockstep("run ecal --events 5 --batch 2 --plan gpu").exits(0);
}

#[test]
fn kernels_match_on_fuzzed_events() {
    let folder = Folder::default();
    folder.lockstep("fuzz ecal --events 300 --out a").exits(0);
    let alt = vectors("alt/conditions.json");
    folder
        .lockstep(&format!("fuzz ecal --events 300 --set rules=cpu --conditions '{alt}' --out b"))
        .exits(0);
}

#[test]
fn each_stage_runs_alone() {
    let folder = folder_with_digis();
    for (stage, words_per_channel) in [("amplitude", 14), ("timing", 3)] {
        let run = folder.lockstep(&format!("run ecal digis.tsv --stage {stage} --json"));
        assert_eq!(run.exits(0).json()["words_compared"], 142 * words_per_channel);
    }
}

#[test]
fn without_timing_the_times_are_zero_and_only_gains_are_flagged() {
    let folder = folder_with_digis();
    folder.lockstep("model ecal digis.tsv --out on").exits(0);
    folder.lockstep("model ecal digis.tsv --out off --set timing=false").exits(0);
    let flags = read_port(&folder, "on", "flags");
    assert!(flags.iter().any(|flags| flags & 4 != 0));
    assert_eq!(
        read_port(&folder, "off", "flags"),
        flags.iter().map(|flags| flags & !4).collect::<Vec<_>>()
    );
    assert_eq!(read_port(&folder, "off", "jitter"), [0; 142]);
    assert_eq!(read_port(&folder, "off", "jitter_error"), [0; 142]);
}

#[test]
fn barrel_alone_and_endcaps_alone_give_their_values_in_a_mixed_event() {
    let folder = folder_with_digis();
    let table = folder.read("digis.tsv");
    let (header, rows) = table.split_once('\n').unwrap();
    let (barrel, endcaps): (Vec<_>, Vec<_>) = rows.lines().partition(|row| row.starts_with("838"));
    assert!(!barrel.is_empty() && !endcaps.is_empty());
    folder.write("barrel.tsv", format!("{header}\n{}", barrel.join("\n")));
    folder.write("endcaps.tsv", format!("{header}\n{}", endcaps.join("\n")));
    folder.write("mixed.tsv", format!("{header}\n{}", [barrel, endcaps].concat().join("\n")));
    folder.lockstep("run ecal barrel.tsv endcaps.tsv --batch 1 --out apart").exits(0);
    folder.lockstep("run ecal mixed.tsv --out mixed").exits(0);
    for port in ["amplitude", "pedestal", "chi2", "oot", "jitter", "jitter_error", "flags"] {
        assert!(read_port(&folder, "apart", port) == read_port(&folder, "mixed", port), "{port}");
    }
}

#[test]
fn an_event_with_no_channels_works_also_after_a_full_one() {
    let folder = folder_with_digis();
    folder.write("empty.csv", HEADER);
    for options in ["--batch 1 --jobs 1", "--batch 4", "--batch 1 --plan gpu"] {
        let run = folder.lockstep(&format!(
            "run ecal empty.csv digis.tsv empty.csv digis.tsv --json {options}"
        ));
        let report = run.exits(0).json();
        assert_eq!(
            (&report["events_matching"], &report["words_compared"]),
            (&4.into(), &(2 * 142 * 17).into())
        );
    }
    // Alone, it compares nothing, and that is never a pass.
    folder.lockstep("run ecal empty.csv").exits(2);
}

#[test]
fn a_finding_gives_the_crystal_and_the_difference_in_ulps() {
    let folder = Folder::default();
    folder.write("one.csv", format!("{HEADER}\n{PULSE}\n"));
    folder.write("amplitude.hex", format!("{:08x}\n", 745.99384f32.to_bits() + 3));
    folder
        .lockstep("run ecal one.csv --expect amplitude=amplitude.hex")
        .exits(1)
        .says("EB ieta=+32 iphi=177 (id 838942897), counts 201 201 200 228 805 966 868 702 551 435")
        .says("3 ulp");
}

#[test]
fn a_spreadsheets_table_gives_the_same_set_as_a_clean_one() {
    let folder = folder_with_digis();
    let reversed = |row: &str| row.to_uppercase().rsplit('\t').collect::<Vec<_>>().join(";");
    let rows: Vec<_> = folder.read("digis.tsv").lines().map(reversed).collect();
    folder.write(
        "saved.csv",
        format!("\u{feff}Test beam, run 7;;\r\n\r\n{}\r\n;;;;;;;;;;\r\n", rows.join("\r\n")),
    );
    let utf16: Vec<_> =
        folder.read("saved.csv").encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.write("unicode.txt", utf16);
    folder.write(
        "latin.csv",
        [b"Faisceau \xe0 25 ns\n", folder.read("digis.tsv").as_bytes()].concat(),
    );
    folder.lockstep("model ecal digis.tsv --out clean").exits(0);
    for file in ["saved.csv", "unicode.txt", "latin.csv"] {
        folder.lockstep(&format!("model ecal {file} --out saved")).exits(0);
        for port in ["ids", "samples"] {
            assert_eq!(read_port(&folder, "clean", port), read_port(&folder, "saved", port));
        }
    }
}

#[test]
fn a_bad_row_is_refused_with_its_file_and_line() {
    let folder = Folder::default();
    for (from, to, cause) in [
        (
            "838942897",
            "872421682",
            "id 872421682 names no crystal: an endcap has none at ix 50, iy 50",
        ),
        (",4531", "", "the row has 10 cells and the header 11"),
        ("5062", "70000", "s5: 70000 does not fit in 16 bits"),
    ] {
        folder.write("bad.csv", format!("{HEADER}\n{PULSE}\n{}\n", PULSE.replace(from, to)));
        folder
            .lockstep("run ecal bad.csv")
            .exits(2)
            .complains(&format!("bad.csv: line 3: {cause}"));
    }
}

#[test]
fn ports_that_do_not_go_together_are_refused() {
    let folder = Folder::default();
    folder.write("good.hex", "32000201\n");
    folder.write("bad.hex", "32000200\n");
    folder.write("ten.hex", "10c8\n".repeat(10));
    folder.write("nine.hex", "10c8\n".repeat(9));
    folder.write("two.hex", "00000000\n".repeat(2));
    folder.lockstep("run ecal ids=good.hex samples=ten.hex").exits(0);
    for (inputs, file, cause) in [
        ("ids=bad.hex samples=ten.hex", "bad.hex", "channel 0: id 838861312 names no crystal"),
        ("ids=good.hex samples=nine.hex", "nine.hex", "samples has 9 words, but needs 10"),
        (
            "ids=good.hex samples=ten.hex amplitude=two.hex --stage timing",
            "two.hex",
            "2 amplitudes, but 1 ids",
        ),
    ] {
        folder.lockstep(&format!("run ecal {inputs}")).exits(2).complains(file).complains(cause);
    }
}

#[test]
fn a_bad_setting_is_refused() {
    for (setting, cause) in [
        ("channels=75849", "the detector has only 75848"),
        ("rules=gpu", "choose one of portable, cpu"),
        ("level=C", "choose one of exact, A, B"),
    ] {
        Folder::default().lockstep(&format!("run ecal --set {setting}")).exits(2).complains(cause);
    }
}
