//! A vector set, as an input and as a test bench's output. NULs separate its files.
#![no_main]

use std::fs;

use lockstep_diff::set::SetReader;
use lockstep_diff::{Batch, EventReader, Format, Port};
use lockstep_fuzz::{EVENTS, file, folder};

const FILES: [&str; 5] = ["words.hex", "words.len", "errors.hex", "errors.len", "manifest.json"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.split(|&byte| byte == 0);
    for name in FILES {
        match parts.next() {
            Some(part) if part != b"-" => drop(file(name, part)),
            _ => drop(fs::remove_file(folder().join(name))),
        }
    }
    let ports = [Port::new("words", Format::Bits(32)), Port::new("errors", Format::Bits(96))];
    for set in [SetReader::open(folder()), SetReader::without_manifest(folder())].iter().flatten() {
        _ = set.constant("words", 32);
        let mut events = Batch::new(&ports);
        if let Ok(mut reader) = set.events(&ports) {
            _ = (0..EVENTS).all(|_| reader.read(&mut events).is_ok_and(|more| more));
        }
        let mut outputs = Batch::new(&ports);
        if let Ok(mut reader) = set.outputs(&ports) {
            _ = reader.read(&mut outputs, 2, None).and_then(|_| reader.finish(&mut outputs));
        }
    }
});
