//! The forms of a report: the terminal, JSON, JUnit and HTML, and those of format 1.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::diff::{hex, noise, pair};
use crate::support::{Folder, Outcome, repository};

const TRACK: &str = "format = 1
[layouts.track]
width = 24
fields = { pt = { bits = \"23:16\", scale = 4 }, phi = \"15:8\", eta = \"7:0\" }
";

fn tracks() -> Folder {
    let folder = pair(
        "0a0110\n0b0220\n0c0330\n0d0440\n0e0550\n0f0660\n",
        "0a0110\n0b0320\n0d0440\n0e0650\n0f0660\n",
    );
    folder.write("track.toml", TRACK);
    folder
}

#[test]
fn the_terminal_names_word_field_place_and_pattern() {
    let outcome = tracks().lockstep("diff e a --layout track.toml").exits(1);
    assert_eq!(outcome.stderr, "");
    insta::assert_snapshot!(outcome.stdout, @"
    MISMATCH  a against e: 0 of 1 event agrees, 3 of 6 words differ

    event 0, words[1]     expected 0b0220   actual 0b0320
      phi   expected 2   actual 3
      expected at e:2
      actual at a:2

    event 0, words[2]     expected 0c0330   missing
      pt=12 (3.0) phi=3 eta=48
      expected at e:3
      due at a:3

    event 0, words[4]     expected 0e0550   actual 0e0650
      phi   expected 5   actual 6
      expected at e:5
      actual at a:4

    words: 2 wrong, 1 missing in 1 event
      by field: phi (2)
      by bit: 8 (2), 9 (1)

    Both wrong values are in field phi, each +1.
    ");
}

#[test]
fn json_has_the_public_keys() {
    let folder = tracks();
    let report =
        folder.lockstep("diff e a --layout track.toml --json --report r.json").exits(1).json();
    assert_eq!(serde_json::from_str::<Value>(&folder.read("r.json")).unwrap(), report);
    let keys = [
        "format_version",
        "verdict",
        "target",
        "events",
        "events_matching",
        "words_compared",
        "findings_total",
    ];
    assert_eq!(json!(keys.map(|key| &report[key])), json!([1, "mismatch", "a", 1, 0, 6, 3]));
    assert_eq!(report["command"], "lockstep diff e a --layout track.toml --json --report r.json");
    let sha256sum = Outcome::of(folder.program("sha256sum").arg("e")).stdout;
    assert_eq!(report["input_hashes"]["e"], sha256sum[..64]);
    assert_eq!(
        report["findings"][0]["fields"],
        json!([{"name": "phi", "expected": 2, "actual": 3}])
    );
}

#[test]
fn junit_has_one_case_for_each_port_whatever_the_outcome() {
    let folder = Folder::default();
    let cases = |flags: &str, status| {
        folder
            .lockstep(&format!("run pixel --events 4 --set words=200 {flags} --report out/r.xml"))
            .exits(status);
        let xml = folder.read("out/r.xml");
        let names = xml
            .split("<testcase name=\"")
            .skip(1)
            .map(|case| case.split('"').next().unwrap().to_owned());
        (names.collect::<Vec<_>>(), xml.contains("<failure"))
    };
    let ports = ["x", "y", "adc", "module", "digi", "raw_id", "errors"].map(String::from).to_vec();
    assert_eq!(cases("", 0), (ports.clone(), false));
    assert_eq!(cases("--inject flip", 1), (ports, true));
}

#[test]
fn reports_are_written_when_there_is_no_verdict() {
    let folder = pair("0a\n0b\n", "0a\nq\n");
    let outcome = folder
        .lockstep("diff e a --report r.json --report r.xml --report r.html")
        .exits(2)
        .complains("a:2");
    assert_eq!(outcome.stdout, "");
    let report: Value = serde_json::from_str(&folder.read("r.json")).unwrap();
    assert!(report["verdict"] == "error" && report["error"].as_str().unwrap().contains("a:2"));
    assert!(folder.read("r.xml").contains("<error message=\"a:2"));
    assert!(folder.read("r.html").contains(">ERROR<"));
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let folder = pair("0a\n", "0a\n");
    folder.lockstep("diff e a --report r.txt").exits(2).complains(".json, .xml or .html");
    folder
        .lockstep("diff e a --report e/r.json --report r.json")
        .exits(2)
        .complains("cannot write e/r.json");
    assert!(folder.path("r.json").exists());
    let full = std::fs::File::create("/dev/full").unwrap();
    Outcome::of(folder.command("diff e a").stdout(full)).exits(2).complains("standard output");
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let folder = pair(&hex(&noise(2000)), &hex(&[1; 2000]));
    for flags in ["", "--json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome =
            Outcome::of(folder.command(&format!("diff e a {flags}")).stdout(Stdio::from(writer)));
        assert_eq!(outcome.exits(1).stderr, "");
    }
}

#[test]
fn a_users_names_stay_text() {
    let (folder, name) = (Folder::default(), "<img src=x>&\"]]>\x1b[2J\n");
    folder.write(&format!("e/{name}.hex"), "0a\n");
    folder.write(&format!("a/{name}.hex"), "0b\n");
    let outcome = folder
        .lockstep("diff e a --report r.xml --report r.html")
        .exits(1)
        .says("]]>\\u{1b}[2J\\n[0]");
    for text in [outcome.stdout, folder.read("r.xml"), folder.read("r.html")] {
        assert!(!text.contains('\x1b'), "{text}");
    }
    for page in ["r.xml", "r.html"].map(|file| folder.read(file)) {
        assert!(
            page.contains("&lt;img src=x&gt;&amp;")
                && !page.contains("<img")
                && !page.contains("]]>"),
            "{page}"
        );
    }
}

#[test]
fn a_set_and_a_report_of_format_1_still_open() {
    let (folder, kept) = (Folder::default(), repository("vectors/format-1"));
    folder.lockstep(&format!("run pixel '{kept}/set'")).exits(0).says("2 of 2 events agree");
    let merged = folder.lockstep(&format!("merge '{kept}/report.json' --json")).exits(1).json();
    let stored: Value =
        serde_json::from_str(&std::fs::read_to_string(format!("{kept}/report.json")).unwrap())
            .unwrap();
    for key in
        ["verdict", "events", "events_matching", "words_compared", "findings_total", "findings"]
    {
        assert_eq!(merged[key], stored[key], "{key}");
    }
}
