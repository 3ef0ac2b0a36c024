//! Faulty kernels: which stage is blamed, and the defects of ATLAS's host that ours must not share.
//!
//! Compiling is slow, so one program holds every fault. An event's third word chooses among them.

use serde_json::Value;

use super::words::{EMPTY, example, example_path, text};
use crate::support::Folder;

/// Code to put after a statement of the kernels.
const PATCHES: [(&str, &str); 9] = [
    (
        "close_module(hits, &for_hits, rdos[at], clusters);",
        "if (rdos[2] == 1 && at == HEADER_WORDS) hits[5] ^= 1 << 20;",
    ),
    ("frame(clusters, in, for_clusters, errors);", "if (rdos[2] == 2) clusters[4] ^= 1UL << 42;"),
    ("frame(edm, records, for_edm, errors);", "if (clusters[2] == 3) edm[9] ^= 1 << 20;"),
    ("set_integer(column, 21, get(record[9], 26, 9));", "if (edm[2] == 4) set_integer(column, 21, 0);"),
    ("set_integer(column, 12, get(record[6], 4, 6));", "if (edm[2] == 5) set_integer(column, 12, 0);"),
    ("frame(out, in, room, 0);", "if (stream[2] == 6) out[6] ^= 1 << 20;"),
    (
        "frame(tracks, in, room, errors);",
        "switch (stream[2]) {
         case 7: tracks[4] ^= 1UL << 32; break;
         case 11: tracks[room.end] |= 0x1234; break;
         case 12: tracks[0] = 0xcd00000000000000UL; break;
         case 13: for (uint at = 6; at < capacity; at++) tracks[at] = 0;
                  tracks[capacity - 4] = LAST; tracks[capacity - 2] = 0xcd00000000000000UL; break;
         case 14: for (uint at = 0; at < 11; at++) tracks[room.end + 3 + at] = tracks[3 + at]; break;
         }",
    ),
    (
        "uint count = open_container(container, in, STRIP_EDM_WORDS, stride);",
        "if (edm[2] == 15) for (volatile uint spin = 0; spin < 50000000; spin++) {}
         if (edm[2] == 16) container[0] = 1;
         if (edm[2] == 17) container[0] = stride + 1;",
    ),
    (
        "for (ulong at = get_global_id(0); at < length; at += get_global_size(0)) stream[at] = hits[at];",
        "for (ulong at = length; at % 8 != 0; at++) stream[0] ^= hits[at];
         if (length != (hits[length - 1] >> 32) + 1) stream[0] = 0;",
    ),
];

/// A folder with `faulty.cl`.
fn planted() -> Folder {
    let folder = Folder::default();
    let mut source = folder.lockstep("list f150 --source").exits(0).stdout;
    for (statement, code) in PATCHES {
        assert_eq!(source.matches(statement).count(), 1, "{statement}");
        source = source.replace(statement, &format!("{statement} {code}"));
    }
    let silent = "void frame(__global ulong *out, Input in, Room room, ulong errors) {";
    folder.write(
        "faulty.cl",
        source.replace(silent, &format!("{silent} if (in.words[2] == 10) return;")),
    );
    folder
}

/// Runs events in one slot. Each is a fault's number, and whether it has the example's hits or none.
fn run(events: &[(u64, bool)], flags: &str) -> Value {
    let folder = planted();
    for port in ["pixel_rdo", "strip_rdo"] {
        let event = |&(fault, has_hits): &(u64, bool)| {
            let mut words = if has_hits { example(port) } else { EMPTY.to_vec() };
            words[2] = fault;
            text(&words)
        };
        folder.write(&format!("set/{port}.hex"), events.iter().map(event).collect::<String>());
    }
    let report =
        folder.lockstep(&format!("run f150 set --source faulty.cl --jobs 1 --json {flags}")).json();
    assert_eq!(report["error"], Value::Null);
    report
}

/// The distinct values of some keys among a report's findings.
fn findings(report: &Value, keys: &[&str]) -> Vec<String> {
    let line = |finding: &Value| {
        keys.iter()
            .map(|&key| finding[key].to_string().replace('"', ""))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let mut lines: Vec<_> = report["findings"].as_array().unwrap().iter().map(line).collect();
    lines.dedup();
    lines
}

#[test]
fn a_fault_in_each_stage_is_blamed_on_that_stage() {
    let report = run(&[1, 2, 3, 4, 5, 6, 7, 0].map(|fault| (fault, true)), "");
    let expected = [
        "0 pixel-clustering null",
        "0 slicing pixel-clustering",
        "0 inside-out pixel-clustering",
        "1 strip-clustering null",
        "1 strip-l2g strip-clustering",
        "2 strip-l2g null",
        "2 strip-edm-prep strip-l2g",
        "3 pixel-edm-prep null",
        "4 strip-edm-prep null",
        "5 slicing null",
        "5 inside-out slicing",
        "6 inside-out null",
    ];
    assert_eq!(findings(&report, &["event", "stage", "consequence_of"]), expected);
}

#[test]
fn a_stage_alone_gets_the_models_inputs_and_not_the_faulty_ones() {
    let report = run(&[(1, true), (6, true)], "--stage slicing");
    assert_eq!(findings(&report, &["event", "port"]), ["1 slices"]);
}

#[test]
fn a_finding_names_module_record_and_field_with_real_values() {
    let finding = &run(&[(3, true)], "")["findings"][0];
    assert_eq!(finding["record"], "module 122, record 0, EDM_STRIPCLUSTER_w7");
    let field = &finding["fields"][0];
    assert_eq!(
        (&field["name"], &field["difference"]),
        (&"globalposition_y".into(), &"0.015625".into())
    );
}

#[test]
fn an_earlier_events_footer_is_not_taken_for_this_ones() {
    let report = run(&[(0, true), (0, false), (0, true), (10, false)], "--ports pixel_hits");
    assert_eq!(findings(&report, &["event", "kind"]), ["3 missing"]);
}

#[test]
fn a_footer_with_a_checksum_is_still_the_footer() {
    let report = run(&[(11, true)], "");
    assert_eq!(findings(&report, &["port", "kind", "index"]), ["tracks value 51"]);
    assert_eq!(run(&[(11, true)], "--set compare=firmware")["verdict"], "match");
}

#[test]
fn an_output_needs_its_header_and_a_whole_footer_within_the_buffer() {
    let report = run(&[(12, true), (13, true)], "");
    assert_eq!(findings(&report, &["event", "kind", "index"]), ["0 framing 0", "1 framing 17096"]);
}

#[test]
fn the_slicing_input_has_its_true_length_and_zeros_up_to_eight_words() {
    assert_eq!(run(&[(0, true), (0, false)], "")["events_matching"], 2);
}

#[test]
fn tracks_after_the_footer_are_not_read() {
    assert_eq!(run(&[(14, true)], "")["verdict"], "match");
}

#[test]
fn a_slow_strip_container_is_waited_for() {
    assert_eq!(run(&[(15, true)], "")["verdict"], "match");
}

#[test]
fn a_containers_count_is_the_kernels_own_and_is_checked() {
    let report = run(&[(16, false), (17, true)], "");
    let found = findings(&report, &["event", "port", "kind", "index"]);
    assert_eq!(
        [&found[0], found.last().unwrap()],
        ["0 strip_container value 0", "1 strip_container framing 0"]
    );
}

#[test]
fn a_missing_kernel_is_an_error_whichever_it_is() {
    let folder = Folder::default();
    folder
        .write("one.cl", "__kernel void mem_read(__global ulong *a, __global ulong *b, uint n) {}");
    folder
        .lockstep("run f150 --stage inside-out --source one.cl --events 1")
        .exits(2)
        .complains("mem_write");
}

#[test]
fn a_shorter_reference_fails_though_every_word_of_it_agrees() {
    let (folder, tracks) = (Folder::default(), example("tracks"));
    folder.write("short.txt", text(&tracks[..tracks.len() - 1]));
    let slices = example_path("slices.txt");
    folder.lockstep(&format!("run f150 slices={slices} --expect tracks=short.txt")).exits(1);
    folder
        .lockstep(&format!("diff {} short.txt --layout f150:tracks", example_path("tracks.txt")))
        .exits(1);
}
