//! Real files in every format, against the words that an independent reader found in them.

use sha2::{Digest, Sha256};

use crate::support::{Folder, shared};

fn sample(name: &str) -> String {
    shared(&format!("files/outside/{name}"))
}

#[test]
fn every_sample_gives_its_expected_words() {
    let table = std::fs::read_to_string(sample("expected.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 19);
    let folder = Folder::default();
    for row in rows {
        let [name, format, width, words, _, _, sha256, selection] = row[..] else {
            panic!("{row:?}")
        };
        let selection = match (selection.strip_prefix("column "), selection.split_once("link ")) {
            (Some(column), _) => format!("--column '{column}'"),
            (_, Some((_, link))) => format!("--link {link}"),
            _ => String::new(),
        };
        // Under another name, so that only the content can show the format.
        folder.write("sample", std::fs::read(sample(name)).unwrap());
        let flags = format!("--width {width} {selection}");
        folder
            .lockstep(&format!("show sample {flags}"))
            .exits(0)
            .says(&format!("{format}, {words} x"));
        let printed = folder.lockstep(&format!("convert sample - {flags}")).exits(0).stdout;
        assert_eq!(hex::encode(Sha256::digest(printed)), sha256, "{name}");
    }
}

#[test]
fn the_three_vertex_files_are_written_as_one_another() {
    let folder = Folder::default();
    let frames = |text: &str| -> Vec<String> {
        let rows = text.lines().filter(|line| line.starts_with("Frame"));
        rows.map(|row| row.split_whitespace().collect()).collect()
    };
    let expected = std::fs::read_to_string(sample("example_vertex_emp.txt")).unwrap();
    for name in ["example_vertex_apx.txt", "example_vertex_empV2.txt"] {
        let written = folder.lockstep(&format!("convert {} - --to emp-v1", sample(name))).exits(0);
        assert_eq!(frames(&written.stdout), frames(&expected));
    }
}

#[test]
fn a_memory_print_shows_its_own_fields_and_its_empty_events() {
    let shown = Folder::default()
        .lockstep(&format!("show {}", sample("FullMatches_FM_L5L6_L3PHIC_04.dat")));
    let shown =
        shown.exits(0).says("0c8023ffe018  field1=50 field2=0 field3=287 field4=4080 field5=24");
    assert_eq!(shown.stdout.matches(": empty").count(), 38);
}
