//! Searches that a design's branches and comparisons steer.

use crate::cxx::initialised;
use crate::support::{Folder, Outcome, repository};

fn rare(design: &str, flags: &str) -> (Folder, Outcome) {
    let (folder, file) =
        (Folder::default(), repository(&format!("tests/rare-faults/{design}.toml")));
    let outcome = folder.lockstep(&format!("fuzz '{file}' --out failure {flags}"));
    (folder, outcome)
}

#[test]
fn feedback_finds_constants_sums_and_checksums_and_no_fault_where_there_is_none() {
    for (design, faults) in [("packet", &[1, 2, 4][..]), ("jets", &[1, 6]), ("verifier", &[1, 4])] {
        for fault in faults {
            rare(design, &format!("--set fault={fault} --batch 256 --events 100000")).1.exits(1);
        }
        rare(design, "--events 5000").1.exits(0).says("Feedback");
    }
}

#[test]
fn a_filters_output_is_steered_to_a_length_that_nothing_compares_with() {
    let folder = Folder::default();
    let filter = "
        void golden(const unsigned short *in, unsigned words, unsigned short *out, unsigned *count) {
            *count = 0;
            for (unsigned i = 0, hash = 1; i < words; i++)
                hash = hash * 2654435761u + in[i] + i, out[*count] = in[i], *count += hash >> 29 & 1;
        }
        void mine(const unsigned short *in, unsigned words, unsigned short *out, unsigned *count) {
            static char is_spoilt[4001];
            is_spoilt[1025] = 1, golden(in, words, out, count), out[0] ^= is_spoilt[*count];
        }";
    folder.write("a.cpp", filter);
    let file = r#"
        format = 1
        cxx = { files = ["a.cpp"], reference = "golden" }
        ports.in = { width = 16, words = "1..4000" }
        ports.out = { width = 16, order = "indexed" }
        [[stages.filter.card]]
        kernel = "mine"
        args = [{ input = "in" }, { length32 = "in" }, { output = "out", room = 4001 }, { counts = "out" }]"#;
    folder.write("a.toml", file);
    folder.lockstep("fuzz a.toml --batch 64 --events 6000").exits(1);
    assert_eq!(folder.read("lockstep-failure/out.hex").lines().count(), 1025);
}

#[test]
fn a_seed_gives_the_same_failure_on_any_number_of_threads() {
    let found = |jobs| {
        let (folder, outcome) = rare(
            "packet",
            &format!("--set fault=1 --events 300000 --batch 32 --json --jobs {jobs}"),
        );
        (outcome.exits(1).json()["events"].clone(), folder.read("failure/bytes.hex"))
    };
    assert_eq!(found(1), found(3));
}

#[test]
fn a_search_through_rtl_takes_the_same_path_on_any_number_of_threads() {
    let notes = |jobs| {
        let (_, outcome) = rare("summer", &format!("--events 4000 --seed 1 --json --jobs {jobs}"));
        let notes = outcome.exits(0).json()["notes"].to_string();
        assert!(notes.contains("cycles") && notes.contains("features"), "{notes}");
        notes
    };
    assert_eq!(notes(1), notes(3));
}

#[test]
fn a_kept_corpus_finds_at_once_what_took_a_search() {
    let (folder, file) = (Folder::default(), repository("tests/rare-faults/packet.toml"));
    let fuzz = |flags| folder.lockstep(&format!("fuzz '{file}' {flags}"));
    fuzz("--corpus same --out same").exits(2).complains("folders that are apart");
    fuzz("--events 60000 --corpus corpus").exits(0);
    fuzz("--events 2000 --seed 9 --set fault=2").exits(0);
    fuzz("--events 2000 --seed 9 --set fault=2 --corpus corpus").exits(1);
}

#[test]
fn a_product_of_two_fields_is_put_on_its_threshold() {
    let (folder, outcome) = rare("jets", "--set fault=5 --batch 512 --events 2000000");
    outcome.exits(1);
    let towers = folder.read("failure/towers.hex");
    let energies = towers.lines().map(|word| u32::from_str_radix(word, 16).unwrap() & 0xffff);
    assert_eq!(energies.filter(|&energy| energy != 0).product::<u32>(), 8100 * 8100);
}

#[test]
fn a_fault_behind_a_length_and_a_crc_is_found_and_shrunk_with_both_mended() {
    let (folder, source) = (Folder::default(), repository("tests/tools/cxx/fragment.cpp"));
    let file = format!(
        r#"
        format = 1
        cxx = {{ files = ['{source}'], reference = "golden" }}
        ports.words = {{ width = 32, words = "0..400" }}
        ports.out = {{ width = 32, order = "indexed" }}
        [[stages.fragment.card]]
        kernel = "mine"
        args = [{{ input = "words" }}, {{ length32 = "words" }}, {{ output = "out", room = 1 }}]"#
    );
    folder.write("a.toml", file);
    folder.lockstep("fuzz a.toml --batch 256 --events 1000000").exits(1);
    let words = folder.read("lockstep-failure/words.hex");
    let words: Vec<_> = words.lines().collect();
    assert_eq!((words.len(), &words[1][4..], &words[2][..3]), (7, "0007", "5d7"), "{words:?}");
    assert_eq!(words[3..6], ["00000000"; 3]);
}

#[test]
fn a_search_leaves_the_bits_between_fields_at_zero() {
    let folder = Folder::default();
    let source = "
        void golden(const unsigned *in, unsigned *out) { *out = *in == 0x12005a34; }
        void mine(const unsigned *in, unsigned *out) { *out = *in & 0xffff00 ? 2 : *in == 0x12005a34; }";
    folder.write("a.cpp", source);
    let file = r#"
        format = 1
        cxx = { files = ["a.cpp"], reference = "golden" }
        layouts.sparse = { width = 32, fields = { high = "31:24", low = "7:0" } }
        ports.in = { layout = "sparse", words = 1 }
        ports.out = { width = 32, order = "indexed" }
        [[stages.a.card]]
        kernel = "mine"
        args = [{ input = "in" }, { output = "out", room = 1 }]"#;
    folder.write("a.toml", file);
    folder.lockstep("fuzz a.toml --batch 64 --events 10000").exits(0);
    folder.write("a.toml", file.replace("7:0", "15:0"));
    folder.lockstep("fuzz a.toml --batch 64 --events 10000").exits(1);
}

#[test]
fn one_event_comes_many_times_in_a_row() {
    let (folder, init) = initialised(
        "int golden(uint32_t x) { return 0; }
         int mine(uint32_t x) {
             static uint32_t last, run;
             run = x == last && x > 1000 ? run + 1 : 0, last = x;
             return run == 19;
         }",
    );
    init.exits(0);
    folder.lockstep("fuzz a.toml --events 100000").exits(1).says("its set has 19 other events");
}

#[test]
fn a_thorough_search_runs_longer_from_power_up_than_a_plain_one_says() {
    let (folder, init) = initialised(
        "int golden(uint8_t x) { return 0; }
         int mine(uint8_t x) { static uint16_t calls; return ++calls == 3564; }",
    );
    init.exits(0);
    let fuzz = |flags| folder.lockstep(&format!("fuzz a.toml --events 10000 {flags}"));
    fuzz("").exits(0).says("at most 2,048 calls from one power-up");
    fuzz("--thorough").exits(1).says("its set has 3,563 other events");
    fuzz("--thorough --batch 100").exits(0).says("at most 100 calls");
}

#[test]
fn a_marker_that_memcmp_checks_is_found() {
    for (word, length) in [("uint8_t", 3), ("uint8_t", 11), ("uint16_t", 14), ("uint64_t", 16)] {
        let (folder, init) = initialised(&format!(
            r#"#include <cstring>
            int golden(const {word} in[16]) {{ return 0; }}
            int mine(const {word} in[16]) {{ return !std::memcmp(in + 2, "Kq7#x9Zr+b4Tm=2W", {length}); }}"#
        ));
        init.exits(0);
        folder.lockstep("fuzz a.toml --batch 256 --events 100000").exits(1);
    }
}
