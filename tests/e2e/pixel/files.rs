//! Upstream's file formats, sound and not.

use std::io::Read;

use super::tables::{self, raw_event};
use super::vector;
use crate::support::Folder;

/// The length of the map with which `dump.bin` and `cablingMap.bin` begin.
const MAP: usize = 1_440_128;

fn reference_dump() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut file = lockstep_diff::files::open(vector("errors.bin.xz").as_ref()).unwrap();
    file.read_to_end(&mut bytes).unwrap();
    bytes
}

/// The reference map, with a count and then `rest`.
fn map_with(count: u32, rest: &[u8]) -> Vec<u8> {
    [&reference_dump()[..MAP], &count.to_le_bytes(), rest].concat()
}

fn fragment(fed: u64, payload: &[u64]) -> (u32, Vec<u8>) {
    let trailer = 0xa << 60 | (payload.len() as u64 + 2) << 32;
    let words = [&[0x5 << 60 | fed << 8], payload, &[trailer]].concat();
    (fed as u32, words.into_iter().flat_map(u64::to_le_bytes).collect())
}

#[test]
fn a_skip_mask_drops_hits_in_every_dialect_but_standalone() {
    let folder = Folder::default();
    folder.write("event", reference_dump());
    folder.write("map", map_with(57_600, &[1; 57_600]));
    let hits = |arguments: &str, set: &str| {
        folder.lockstep(&format!("model pixel {arguments} --out {set}")).exits(0);
        tables::words(&folder, set, "digis").len()
    };
    assert_eq!(hits("event --conditions map", "a"), hits("event", "b"));
    assert!(hits("event --set dialect=patatrack", "c") > 1000);
    assert_eq!(hits("event --conditions map --set dialect=patatrack", "d"), 0);
    assert_eq!(hits("map event --set dialect=cmssw-cpu", "e"), 0);
}

#[test]
fn a_dump_as_long_as_a_map_file_is_still_a_dump() {
    let folder = Folder::default();
    folder.write("cablingMap.bin", map_with(12_800, &[1; 57_600]));
    folder.lockstep("model pixel cablingMap.bin --out set").exits(0);
    assert_eq!(folder.read("set/words.len"), "00003200\n");
}

#[test]
fn a_raw_file_gives_its_feds_in_ascending_order_and_keeps_empty_events() {
    let folder = Folder::default();
    let event =
        raw_event(&[fragment(1349, &[0x6_0000_0005]), (1201, vec![]), fragment(1200, &[1, 2])]);
    folder.write("raw.bin", [raw_event(&[]), event].concat());
    folder.lockstep("model pixel raw.bin --out set").exits(0);
    assert_eq!(folder.read("set/words.len"), "00000000\n00000006\n");
    assert_eq!(tables::words(&folder, "set", "words"), [1, 0, 2, 0, 5, 6]);
    assert_eq!(tables::words(&folder, "set", "feds"), [0, 0, 149]);
    folder.lockstep("run pixel raw.bin").exits(0).says("built-in cabling map");
}

#[test]
fn broken_files_are_refused_with_their_place_and_cause() {
    let dump = reference_dump();
    let patched =
        |at: usize, value: u32| [&dump[..at], &value.to_le_bytes(), &dump[at + 4..]].concat();
    let good = raw_event(&[fragment(1200, &[1])]);
    let after_good = |event: &[u8]| [&good, event].concat();
    let numbers = |numbers: &[u32]| {
        numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>()
    };
    for (bytes, cause) in [
        (vec![], "the file is empty"),
        (b"0420a02a\n".to_vec(), "its 9 bytes are too few"),
        (dump[..MAP].to_vec(), "its 1440128 bytes are too few"),
        (dump[..dump.len() - 1].to_vec(), "1458105 bytes, but the file ends after 1458104"),
        ([&dump[..], &[0]].concat(), "1458105 bytes, but the file is longer"),
        (map_with(57_600, &[0; 57_599]), "the file ends after 1497731"),
        (map_with(3, &[0; 13]), "byte 1440128 counts 3 words, an odd number"),
        (patched(MAP, u32::MAX - 1), "byte 1440128 counts 4294967294 words"),
        (patched(1_440_000, 57_600), "size is 57600"),
        (patched(230_400 + 4 * 7, 64), "slot 7 of the cabling map: 64 does not fit the field link"),
        (good[..good.len() - 1].to_vec(), "event 0: FED 1200 at byte 4: the file ends at byte 35"),
        (after_good(&[1]), "event 1: the file ends at byte 37"),
        (after_good(&numbers(&[u32::MAX])), "event 1: byte 36 counts 4294967295 FEDs"),
        (after_good(&numbers(&[1, 40, 0])), "event 1: byte 40 names FED 40"),
        (numbers(&[1, 1200, u32::MAX]), "a fragment of 4294967295 bytes"),
        (numbers(&[2, 1200, 0, 1200, 0]), "byte 12 names FED 1200 a second time"),
        (numbers(&[1, 1200, 4, 0]), "4 bytes are not a whole number of 64-bit words"),
        (numbers(&[1, 1200, 8, 0, 0]), "headers and trailers do not fit"),
    ] {
        let folder = Folder::default();
        folder.write("input.bin", bytes);
        folder
            .lockstep("model pixel input.bin --out set")
            .exits(2)
            .complains("input.bin")
            .complains(cause);
        assert!(!folder.path("set").exists());
    }
}

#[test]
fn a_run_has_one_map() {
    let folder = Folder::default();
    let mut dump = reference_dump();
    folder.write("a.bin", &dump);
    dump[1_382_400 + 9] ^= 1;
    folder.write("b.bin", &dump);
    folder.write("raw.bin", raw_event(&[fragment(1200, &[1])]));
    assert_eq!(
        folder.lockstep("run pixel a.bin raw.bin a.bin --json").exits(0).json()["events"],
        3
    );
    folder
        .lockstep("run pixel a.bin b.bin")
        .exits(2)
        .complains("different cabling maps, from slot 9");
    folder.lockstep("run pixel a.bin b.bin --conditions b.bin").exits(0);
    folder
        .lockstep("run pixel a.bin --conditions raw.bin")
        .exits(2)
        .complains("holds no cabling map");
}

#[test]
fn sets_whose_ports_do_not_go_together_are_refused() {
    for (file, contents, cause) in [
        ("words.hex", "0420a02a\n", "odd number"),
        ("feds.hex", "00\n00\n", "2 FED bytes, but 2 words need 1"),
        ("cabling.hex", "0000000000000000\n", "a map has 57600"),
        ("dialect.hex", "00000004\n", "from 0 to 3"),
    ] {
        let folder = Folder::default();
        folder.write("set/words.hex", "0420a02a\n00000000\n");
        folder.write("set/feds.hex", "00\n");
        folder.write(&format!("set/{file}"), contents);
        folder.lockstep("run pixel set").exits(2).complains(file).complains(cause);
    }
}
