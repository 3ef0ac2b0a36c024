//! What a pipeline file says of physical inputs holds for generated, mutated and shrunk events.

use std::collections::BTreeSet;

use crate::support::Folder;

/// The model copies the tracks, and keeps a log of all the inputs that it has seen.
const TRACKS: &str = r#"
format = 1
model = "cat {in}/tracks.hex >> tracks.log; cat {in}/count.hex >> count.log; cp {in}/tracks.hex {out}/jets.hex; cp {in}/tracks.len {out}/jets.len"
layouts.track = { width = 16, fields = { pt = "15:8", eta = "7:0" } }
layouts.jet = { width = 16, fields = { pt = "15:8", eta = { bits = "7:0", when = "pt" } } }
stages.copy = { inputs = ["tracks", "count"], outputs = ["jets"] }
[ports]
tracks = { layout = "track", words = 4, values.pt = "3, 8..200", empty = "end", sorted = "-pt" }
count = { width = 8, words = 1, counts.word = "tracks" }
jets = "jet"
"#;

fn folder(file: &str) -> Folder {
    let folder = Folder::default();
    folder.write("a.toml", file);
    folder
}

fn words(folder: &Folder, name: &str) -> Vec<u32> {
    folder.read(name).lines().map(|line| u32::from_str_radix(line, 16).unwrap()).collect()
}

/// Requires that every logged event is physical, and gives the numbers of tracks that they had.
fn counts_of_physical_events(folder: &Folder) -> BTreeSet<u32> {
    let counts = words(folder, "count.log");
    for (tracks, &count) in words(folder, "tracks.log").chunks(4).zip(&counts) {
        let (filled, empty) = tracks.split_at(count as usize);
        assert!(filled.iter().all(|track| matches!(track >> 8, 3 | 8..=200)), "{tracks:x?}");
        assert!(filled.is_sorted_by(|one, next| one >> 8 >= next >> 8), "{tracks:x?}");
        assert!(empty.iter().all(|&track| track == 0), "{tracks:x?}");
    }
    counts.into_iter().collect()
}

#[test]
fn slots_stay_sorted_counted_and_in_range_down_to_the_shrunk_failure() {
    let folder = folder(TRACKS);
    let target = r#"--exec 'awk "NR % 4 == 2 && /^[89]/ { \$0 = \"0100\" } 1" {in}/tracks.hex > {out}/jets.hex'"#;
    folder.lockstep(&format!("fuzz a.toml --events 500 {target}")).exits(1);
    assert_eq!(folder.read("lockstep-failure/tracks.hex"), "8000\n8000\n0000\n0000\n");
    assert_eq!(counts_of_physical_events(&folder), BTreeSet::from([0, 1, 2, 3, 4]));
}

#[test]
fn mutants_of_the_users_events_are_physical() {
    let folder = folder(TRACKS);
    folder.write("tracks.txt", "6411\n0922\n0000\n0000\n");
    folder.write("count.txt", "02\n");
    let fuzz = "fuzz a.toml tracks=tracks.txt count=count.txt --events 500";
    folder.lockstep(&format!("{fuzz} --exec 'cp {{in}}/tracks.hex {{out}}/jets.hex'")).exits(0);
    assert!(counts_of_physical_events(&folder).len() > 2);
    assert!(folder.read("tracks.log").matches("6411").count() > 100);
}

#[test]
fn a_field_is_free_only_while_its_gate_is_zero() {
    let run = |edit| {
        let target = format!("sed {edit} {{in}}/tracks.hex > {{out}}/jets.hex");
        folder(TRACKS).lockstep(&format!("fuzz a.toml --events 200 --exec '{target}'"))
    };
    run("s/^0000/00ff/").exits(0);
    run("s/^03../03a7/").exits(1).says("eta");
    run("s/^0000/01ff/").exits(1).says("pt");
}

#[test]
fn rules_that_no_event_can_meet_are_refused_with_their_line() {
    for (old, new, cause) in [
        ("3, 8..200", "3, 8..256", "a.toml:8: port tracks"),
        ("3, 8..200", "200..8", "not a number or LOW..HIGH"),
        ("\"-pt\"", "\"-mass\"", "no field mass"),
        (
            "words = 1,",
            "words = 1, values.word = \"1..4\",",
            "tracks may have 0..4 words, and word cannot be 0",
        ),
        ("when = \"pt\"", "when = \"eta\"", "no other field eta"),
    ] {
        folder(&TRACKS.replace(old, new))
            .lockstep("model a.toml --out set")
            .exits(2)
            .complains(cause);
    }
}

/// A pipeline of bytes, whose model copies them.
fn bytes(words: &str, more: &str) -> Folder {
    folder(&format!(
        r#"
format = 1
model = "cp {{in}}/a.hex {{out}}/b.hex; cp {{in}}/a.len {{out}}/b.len"
{more}
ports = {{ a = {{ width = 8 {words} }}, b = 8 }}
stages.copy = {{ inputs = ["a"], outputs = ["b"] }}
"#
    ))
}

#[test]
fn a_command_repairs_events_and_leaves_out_those_that_it_rejects() {
    let folder = bytes(", words = 1", r#"repair = "sh repair.sh {in} {out}""#);
    let count = "sed s/.*/1/ $2/a.hex > $2/a.len";
    folder.write("repair.sh", format!("grep -v ^0 $1/a.hex | sed s/.$/7/ > $2/a.hex; {count}"));
    folder
        .lockstep("fuzz a.toml --events 300 --exec 'sed s/.$/0/ {in}/a.hex > {out}/b.hex'")
        .exits(1);
    assert_eq!(folder.read("lockstep-failure/a.hex"), "17\n");

    folder.write("repair.sh", format!("head -n 1 $1/a.hex > $2/a.hex; {count}"));
    folder
        .lockstep("model a.toml --events 256 --out set")
        .exits(2)
        .complains("accepted 40 of 10,240 events");
}

#[test]
fn lengths_beside_powers_of_two_are_tried_and_longer_ones_when_thorough() {
    let lengths = |limit: &str, flags: &str| {
        let folder = bytes(limit, "");
        let target = "cat {in}/a.len >> lengths.log; cp {in}/a.hex {out}/b.hex";
        folder.lockstep(&format!("fuzz a.toml --exec '{target}' {flags}")).exits(0);
        BTreeSet::from_iter(words(&folder, "lengths.log"))
    };
    let tried = lengths(", words = \"1..600\"", "--events 2000");
    assert!(tried.is_superset(&[255, 256, 257, 511, 512, 513, 600].into()), "{tried:?}");
    assert_eq!(lengths("", "--events 300").last(), Some(&64));
    assert!(lengths("", "--events 2400 --thorough").last() > Some(&4096));
}
