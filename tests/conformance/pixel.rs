//! The pixel pipeline against upstream's event and the reference decoders' tables.

#[path = "../e2e/pixel/tables.rs"]
mod tables;

use std::collections::BTreeMap;
use std::fs;

use lockstep_core::pixel::{
    Cabling, DetId, Dialect, Digi, Encoder, Fragment, MapBlock, Options, Position, SLOTS, Slot,
};
use zerocopy::FromBytes;

use self::tables::flags;
use crate::support::{Folder, shared};

fn text(path: &str) -> String {
    fs::read_to_string(shared(&format!("pixel/{path}"))).unwrap()
}

/// Requires the model's output to be these tables, and the kernel's to be the model's.
#[track_caller]
fn reproduces(folder: &Folder, arguments: &str, expected: &[String; 2]) {
    folder.lockstep(&format!("model pixel {arguments} --out set")).exits(0);
    assert!(tables::of_set(folder, "set") == *expected, "{arguments}");
    folder.lockstep(&format!("run pixel {arguments} --expect set")).exits(0);
    fs::remove_dir_all(folder.path("set")).unwrap();
}

#[test]
fn every_dialect_and_setting_gives_its_tables() {
    let (folder, event) = (Folder::default(), shared("pixel/data/errors.bin"));
    for options in Options::all() {
        let dialect = Dialect::NAMES[options.dialect as usize].replace("standalone", ".");
        let (quality, errors) = (u8::from(options.quality), u8::from(options.errors));
        let table = |kind| text(&format!("data/{dialect}/errors.q{quality}e{errors}.{kind}.tsv"));
        reproduces(
            &folder,
            &format!("'{event}' {}", flags(options)),
            &["digis", "errors"].map(table),
        );
    }
}

#[test]
fn upstreams_event_gives_upstreams_digis_in_every_dialect() {
    let (folder, dump) = (Folder::default(), shared("pixel/outside/dump.bin"));
    folder.lockstep(&format!("run pixel '{dump}'")).exits(0).says("1,699 modules hit");
    for &dialect in Dialect::ALL {
        let digis = text("outside/dump.digis.tsv")
            .replace("\t9999\n", &format!("\t{}\n", dialect.invalid()));
        let arguments = format!("'{dump}' {}", flags(Options::new(dialect, true, true)));
        reproduces(&folder, &arguments, &[digis, text("outside/dump.errors.tsv")]);
    }
}

#[test]
fn the_same_event_as_fragments_gives_the_same_digis() {
    let (folder, dump) = (Folder::default(), fs::read(shared("pixel/outside/dump.bin")).unwrap());
    let (block, _) = MapBlock::ref_from_prefix(&dump).unwrap();
    let skip = block.raw_id.map(|raw_id| u8::from(raw_id == Slot::NO_MODULE));
    folder.write(
        "cablingMap.bin",
        [&dump[..size_of::<MapBlock>()], &57_600u32.to_le_bytes(), &skip].concat(),
    );
    let expected = ["digis", "errors"].map(|kind| text(&format!("outside/dump.{kind}.tsv")));
    for map in ["cablingMap.bin".to_owned(), shared("pixel/outside/dump.bin")] {
        let arguments = format!("'{}' --conditions '{map}'", shared("pixel/outside/dump.raw.bin"));
        reproduces(&folder, &arguments, &expected);
    }
}

#[test]
fn encoding_upstreams_digis_gives_back_its_words() {
    let dump = fs::read(shared("pixel/outside/dump.bin")).unwrap();
    let (block, event) = MapBlock::ref_from_prefix(&dump).unwrap();
    let (mut slots, mut scratch) = (Box::new([Slot(0); SLOTS]), [0; SLOTS]);
    block.pack(None, &mut slots).unwrap();
    let encoder = Encoder::new(Cabling::new(&slots), &mut scratch);

    let mut by_fed = BTreeMap::<_, Vec<_>>::new();
    for row in tables::rows(&text("outside/dump.digis.tsv")) {
        let [x, y, adc, raw_id] = [1, 2, 3, 5].map(|column| row[column].parse::<u32>().unwrap());
        let digi = Digi { raw_id: DetId(raw_id), position: Position { x, y }, adc: adc as u8 };
        if raw_id != 0 {
            by_fed.entry(encoder.word(digi).unwrap().0).or_default().push(digi);
        }
    }
    let (mut words, mut feds, mut buffer) = (Vec::new(), Vec::new(), vec![0; 1 << 16]);
    for (fed, digis) in by_fed {
        let fragment = encoder.fragment(fed, 1, &digis, &[], &mut buffer).unwrap();
        words.extend(
            Fragment::new_checked(fragment)
                .unwrap()
                .payload()
                .flat_map(|word| word.0.to_le_bytes()),
        );
        feds.resize(words.len() / 8, fed.0);
    }
    assert!([words, feds].concat() == event[4..]);
}

#[test]
fn every_fragment_is_checked_as_upstream_checks_it() {
    tables::check_fragments(&text("data/fragments.tsv"));
}
