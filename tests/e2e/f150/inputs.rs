//! ATLAS's vector files, geometry tables and settings, sound and not.

use std::fs;

use super::words::{EMPTY, FOOTER, event, example, example_path, parse, text};
use crate::support::{Folder, Outcome};

/// Runs the model on a file of one port, into `set`.
fn model(folder: &Folder, port: &str, contents: impl AsRef<[u8]>, flags: &str) -> Outcome {
    folder.write("input", contents);
    folder.lockstep(&format!("model f150 {port}=input --out set {flags}"))
}

fn output(folder: &Folder, port: &str) -> Vec<u64> {
    parse(&folder.read(&format!("set/{port}.hex")))
}

fn with_flags(flags: u64) -> [u64; 6] {
    let mut words = EMPTY;
    words[4] = flags;
    words
}

#[test]
fn text_and_binary_files_split_into_events_by_their_grammar() {
    let (folder, rdos) = (Folder::default(), example("pixel_rdo"));
    // A whole-buffer dump: padding, then the end of a longer event.
    let words = [&rdos, &[0, 0, 0][..], &EMPTY, &rdos, &rdos[20..]].concat();
    let bytes =
        |order: fn(u64) -> [u8; 8]| words.iter().copied().flat_map(order).collect::<Vec<_>>();
    for contents in [text(&words).into_bytes(), bytes(u64::to_be_bytes), bytes(u64::to_le_bytes)] {
        model(&folder, "pixel_rdo", contents, "").exits(0);
        assert_eq!(
            output(&folder, "tracks"),
            [&example("tracks"), &EMPTY[..], &example("tracks")].concat()
        );
    }
}

#[test]
fn payload_that_imitates_a_footer_splits_no_file() {
    let (folder, module) = (Folder::default(), example("strip_rdo")[3]);
    let words = event(&[module, FOOTER, module, 1 << 31]);
    assert_eq!(model(&folder, "strip_rdo", text(&words.repeat(2)), "").exits(0).stderr, "");
    assert_eq!(folder.read("set/strip_rdo.len"), "0000000a\n0000000a\n");
    assert_eq!(output(&folder, "strip_clusters")[4], 0xc052_8000 << 32);
}

#[test]
fn an_empty_slice_and_a_second_one_are_both_read() {
    let (folder, slices) = (Folder::default(), example("slices"));
    let body = &slices[3..slices.len() - 3];
    model(&folder, "slices", text(&event(&[&body[..1], body].concat())), "").exits(0);
    assert_eq!(output(&folder, "tracks"), example("tracks"));
}

#[test]
fn broken_framing_warns_and_the_rest_of_the_file_is_one_event() {
    let (folder, rdos) = (Folder::default(), example("pixel_rdo"));
    let mut words = rdos.repeat(3);
    words[rdos.len() + 6] = 0x56 << 56;
    model(&folder, "pixel_rdo", text(&words), "")
        .exits(0)
        .complains("input:62")
        .complains("word 6")
        .complains("0x56");
    assert_eq!(output(&folder, "tracks"), [&example("tracks"), &with_flags(4)[..]].concat());
    assert_eq!(
        folder.lockstep("run f150 pixel_rdo=input --json").exits(0).json()["events_matching"],
        2
    );
}

#[test]
fn a_wrong_word_count_only_warns() {
    let (folder, mut rdos) = (Folder::default(), example("pixel_rdo"));
    rdos[60] += 1 << 32;
    model(&folder, "pixel_rdo", text(&rdos), "").exits(0).complains("word 60: word_count");
    assert_eq!(output(&folder, "tracks"), example("tracks"));
}

#[test]
fn damaged_files_are_refused_with_their_place() {
    let (folder, rdos) = (Folder::default(), example("pixel_rdo"));
    model(&folder, "pixel_rdo", text(&rdos).replacen("0896bb", "08g6bb", 1), "")
        .exits(2)
        .complains("input:5");
    let mut bytes: Vec<_> = rdos.iter().flat_map(|word| word.to_be_bytes()).collect();
    model(&folder, "pixel_rdo", &bytes[..bytes.len() - 3], "")
        .exits(2)
        .complains("input")
        .complains("60 words");
    bytes[7] = 0xab;
    model(&folder, "pixel_rdo", &bytes, "").exits(2).complains("--byte-order");
    model(&folder, "pixel_rdo", &bytes, "--byte-order big").exits(0);
    folder.lockstep("model f150 input --out set").exits(2).complains("pixel_rdo=input");
}

#[test]
fn nothing_beyond_a_capacity_is_cut_silently() {
    let (folder, rdos) = (Folder::default(), text(&example("pixel_rdo")));
    model(&folder, "pixel_rdo", &rdos, "--set capacity.pixel_rdo=60")
        .exits(2)
        .complains("61 words");
    model(&folder, "pixel_rdo", &rdos, "--set capacity.pixel_rdo=61 --set capacity.slices=60")
        .exits(0);
    assert_eq!([output(&folder, "slices"), output(&folder, "tracks")], [with_flags(1); 2]);
    folder.lockstep("run f150 set").exits(0).says("Overflowed: slices");
    folder
        .lockstep("run f150 set --set capacity.pixel_container=20")
        .exits(0)
        .says("2 pixel clusters beyond");
    folder.lockstep("run f150 --set capacity.strip_rdo=9").exits(2).complains("capacity.strip_rdo");
}

fn with_geometry(folder: &Folder, table: impl AsRef<[u8]>) -> Outcome {
    folder.write("geometry.tsv", table);
    model(folder, "pixel_rdo", text(&example("pixel_rdo")), "--conditions geometry.tsv")
}

#[test]
fn a_geometry_table_reads_as_editors_save_it() {
    let (folder, table) =
        (Folder::default(), fs::read_to_string(example_path("geometry.tsv")).unwrap());
    let backwards =
        table.lines().map(|row| row.rsplit('\t').collect::<Vec<_>>().join("\t") + "\tnote\n");
    for variant in [
        format!("\u{feff}{}\r\n\r\n", table.replace('\n', "\r\n")),
        format!("# Survey of \"last year\n{}", table.trim_end().replace('\t', " \t")),
        backwards.collect(),
    ] {
        with_geometry(&folder, variant).exits(0);
        assert_eq!(output(&folder, "pixel_edm"), example("pixel_edm"));
    }
}

#[test]
fn a_bad_geometry_row_is_refused_with_its_line_and_cause() {
    let (folder, table) =
        (Folder::default(), fs::read_to_string(example_path("geometry.tsv")).unwrap());
    for (from, to, message) in [
        ("\tpv\t", "\tpw\t", ":1: there is no column pv"),
        ("\t768\t", "\t2049\t", ":2: nrow is 2049"),
        ("\t1389275\t", "\t21.2\t", ":2: Cx is \"21.2\""),
        ("\t1389275\t", "\t2147483648\t", ":2: Cx is 2147483648"),
        ("\t838861\t838861", "\t838861", ":2: the row has 17 cells"),
        ("\npixel\t60\t", "\n\r\n\npixel\t56\t", ":5: modhash 56 is in an earlier row"),
        ("pixel\t60\t", "pixel\t65536\t", ":3: modhash is 65536"),
        ("pixel\t60\t", "strip\t60\t", ":3: ncol is 800"),
        ("pixel\t60\t", "timing\t60\t", ":3: det is \"timing\""),
    ] {
        with_geometry(&folder, table.replacen(from, to, 1))
            .exits(2)
            .complains(&format!("geometry.tsv{message}"));
    }
    with_geometry(&folder, table.lines().next().unwrap()).exits(2).complains("no module");
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    let folder = Folder::default();
    for (setting, message) in [
        ("size=huge", "tenth, full"),
        ("regions=34,1280", "region is 1280"),
        ("regions=1:0:0:25736:0:0:32", "pc is 25736"),
        ("regions=1:0:0:0:2147483648:0:32", "tlo is 2147483648"),
        ("regions=1:2", "sliceid:eta_region"),
        ("max_score=65536", "max_score is 65536"),
        ("cut.gap=0", "gap is 0"),
        ("capacity.tracks=5", "from 6"),
        ("mask=colour", "no F150 word has a field"),
        ("tolerance=-1", "length in mm"),
        ("tolerance=1 --set compare=exact", "compare=exact"),
    ] {
        folder
            .lockstep(&format!("model f150 --out set --set {setting}"))
            .exits(2)
            .complains(message);
    }
}

#[test]
fn a_dump_of_a_containers_whole_buffer_is_read_as_its_live_cells() {
    use lockstep_core::f150::container::{HEADER_CELLS, STRIP};

    let (folder, live) = (Folder::default(), example("strip_container"));
    let buffer = |stale: &[u8; 9]| {
        let mut cells = vec![*stale; STRIP.buffer];
        let rows = STRIP.spans(live[0] as usize).zip(STRIP.spans(STRIP.stride));
        let rows = rows.map(|((_, from), (_, to))| (from, to.start));
        for (from, to) in rows.chain([(0..HEADER_CELLS, 0)]) {
            let lines = live[from].iter().map(|word| format!("{word:08x}\n"));
            cells[to..]
                .iter_mut()
                .zip(lines)
                .for_each(|(cell, line)| cell.copy_from_slice(line.as_bytes()));
        }
        cells
    };
    let save = |text: &[u8]| folder.write("dump.txt", text);
    let mut dump = [buffer(b"00000000\n"), buffer(b"00000007\n")].concat();
    folder.write("rdos.txt", text(&example("strip_rdo").repeat(2)));
    save(dump.as_flattened());
    folder
        .lockstep("run f150 strip_rdo=rdos.txt --expect strip_container=dump.txt")
        .exits(0)
        .says("whole buffers, of which the live words are read: 2");

    dump[HEADER_CELLS + 12 * STRIP.stride + 1] = *b"0000003f\n";
    save(dump[..STRIP.buffer].as_flattened());
    let live = example_path("strip_container.txt");
    let diff = format!("diff {live} dump.txt --layout f150:strip_container --json");
    let report = folder.lockstep(&diff).exits(1).json();
    assert_eq!(report["findings_total"], 1);
    assert_eq!(report["findings"][0]["fields"][0]["name"], "channels_in_phi");
}
