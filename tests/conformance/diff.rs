//! `lockstep diff` on real files from emulators, simulators and boards.

use serde_json::{Value, json};

use crate::support::{Folder, shared};

fn sample(name: &str) -> String {
    shared(&format!("files/outside/{name}"))
}

fn diff(folder: &Folder, expected: &str, actual: &str, flags: &str, status: i32) -> Value {
    folder.lockstep(&format!("diff '{expected}' '{actual}' {flags} --json")).exits(status).json()
}

#[test]
fn the_known_pairs_match_both_ways() {
    let pairs = [
        ("c.projout.dat", "rtl.projout.dat", 12, 3072),
        ("bcp_test2_out_ref.txt", "bcp_test2_out.txt", 1, 1440),
        ("ugt_rom3.coe", "ugt_rom3.mif", 1, 4096),
        ("example_vertex_apx.txt", "example_vertex_emp.txt", 3, 30),
        ("example_vertex_emp.txt", "example_vertex_empV2.txt", 3, 30),
        ("example_vertex_empV2.txt", "example_vertex_apx.txt", 3, 30),
    ];
    for (one, other, events, words) in pairs {
        for (expected, actual) in [(one, other), (other, one)] {
            let report = diff(&Folder::default(), &sample(expected), &sample(actual), "", 0);
            assert_eq!(
                json!([report["events_matching"], report["words_compared"]]),
                json!([events, words]),
                "{expected}"
            );
        }
    }
}

#[test]
fn icarus_and_verilator_differ_in_the_ten_unknown_words() {
    let [icarus, verilator] = ["icarus_m64.memh", "verilator_m64.memh"].map(sample);
    for (expected, actual) in [(&icarus, &verilator), (&verilator, &icarus), (&icarus, &icarus)] {
        let report = diff(&Folder::default(), expected, actual, "", 1);
        let findings = report["findings"].as_array().unwrap();
        let indices: Vec<_> = findings.iter().map(|finding| &finding["index"]).collect();
        assert_eq!(json!(indices), json!([3, 4, 5, 6, 7, 8, 36, 37, 38, 39]));
        assert!(findings.iter().all(|finding| finding["kind"] == "unknown"));
    }
}

#[test]
fn a_whole_board_capture_matches_itself_and_one_changed_word_is_placed() {
    let (folder, capture) = (Folder::default(), sample("hgcal_rx_summary.txt"));
    diff(&folder, &capture, &capture, "", 0);
    let text = std::fs::read_to_string(&capture).unwrap();
    let line = text.lines().position(|line| line.starts_with("Frame 0021")).unwrap();
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let word = lines[line].find(" 0001 ").unwrap() + 6;
    lines[line].replace_range(word..word + 16, "0123456789abcdef");
    folder.write("changed.txt", lines.join("\n"));
    let report = diff(&folder, &capture, "changed.txt", "", 1);
    let place = &report["findings"][0]["actual_at"];
    assert_eq!(
        json!([report["findings_total"], place["line"], place["frame"]]),
        json!([1, line + 1, 21])
    );
}

#[test]
fn a_memory_print_gives_its_fields_and_a_lost_row_is_one_finding() {
    let (folder, print) = (Folder::default(), sample("FullMatches_FM_L5L6_L3PHIC_04.dat"));
    let text = std::fs::read_to_string(&print).unwrap();
    let row = text.lines().find(|line| line.starts_with("0x01")).unwrap();
    folder.write("short.dat", text.replacen(&format!("{row}\n"), "", 1));
    let report = diff(&folder, &print, "short.dat", "", 1);
    let finding = &report["findings"][0];
    assert_eq!(
        json!([report["events"], report["findings_total"], finding["kind"]]),
        json!([100, 1, "missing"])
    );
    assert_eq!(finding["fields"].as_array().unwrap().len(), row.matches('|').count() + 1);
}
