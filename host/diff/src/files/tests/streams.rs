//! Files read a little at a time.

use std::io::Cursor;
use std::sync::Arc;

use lockstep_core::Layout;

use super::*;
use crate::{Batch, Format, Framing, Grammar, Part, Port, WordSlice, Words};

/// An event is `ab`, any words but `ee`, and `cd`.
struct Bracketed;

impl Grammar for Bracketed {
    fn name(&self) -> &str {
        "bracketed"
    }

    fn width(&self) -> u32 {
        8
    }

    fn layouts(&self) -> Vec<Layout<'static>> {
        Vec::new()
    }

    fn frame(&self, words: WordSlice<'_>) -> Framing {
        for (index, &word) in words.bytes().iter().enumerate() {
            match word {
                0xcd if index > 0 => return Framing::Complete(index + 1),
                _ if word == 0xee || index == 0 && word != 0xab => {
                    return Framing::Broken { index, cause: String::new() };
                }
                _ => {}
            }
        }
        Framing::Incomplete
    }

    fn parts(&self, _: WordSlice<'_>, _: &[usize]) -> Vec<Part> {
        Vec::new()
    }

    fn empty_event(&self) -> Words {
        Words::from_slice(8, &[0xabu8, 0xcd])
    }
}

/// Each event's words and line, and the notes.
fn stream(text: &str, format: Format) -> (Vec<(Vec<u8>, String)>, String) {
    let (saved, port) = (save(text), Port::new("port", format));
    let mut reader = events(&saved.path, &port, &plain()).unwrap();
    let (mut batch, mut found) = (Batch::new([&port]), Vec::new());
    while reader.read(&mut batch).unwrap() {
        let line = reader.place("port").replace(saved.path.to_str().unwrap(), "");
        found.push((batch.event(0).words::<u8>("port").to_vec(), line));
        batch.reset(0);
    }
    (found, reader.notes().concat())
}

/// The events of some words, on which streaming and [`split`] must agree.
fn framed(words: &[u8]) -> Vec<Vec<u8>> {
    let text: String = words.iter().map(|word| format!("{word:02x}\n")).collect();
    let (streamed, _) = stream(&text, Format::Grammar(Arc::new(Bracketed)));
    let ranges = split(Words::from_slice(8, words).view(), &Bracketed);
    let events: Vec<_> = ranges.into_iter().map(|range| words[range].to_vec()).collect();
    assert!(streamed.iter().map(|(words, _)| words).eq(&events));
    events
}

#[test]
fn padding_and_a_stale_tail_are_skipped_and_a_broken_event_takes_the_rest() {
    assert_eq!(
        framed(&[0, 0xab, 1, 0xcd, 0, 0, 0xab, 0xcd, 7, 0xcd, 0]),
        [&[0xab, 1, 0xcd][..], &[0xab, 0xcd]]
    );
    assert_eq!(
        framed(&[0xab, 0xcd, 0xab, 0xee, 0xcd, 0xab, 0xcd])[1],
        [0xab, 0xee, 0xcd, 0xab, 0xcd]
    );
    assert_eq!(framed(&[0xab, 0xcd, 0xab, 1])[1], [0xab, 1]);
    assert_eq!(framed(&[7, 0xab, 0xcd]), [[7, 0xab, 0xcd]]);
    assert!(
        stream("ab cd 00 07 cd", Format::Grammar(Arc::new(Bracketed))).1.ends_with("skipped: 2")
    );
}

#[test]
fn events_may_span_many_blocks_of_the_file() {
    let event = |length| [&[0xab][..], &vec![5; length], &[0xcd]].concat();
    let events: Vec<_> = [3, 200_000, 0, 90_000].into_iter().chain(0..500).map(event).collect();
    assert!(framed(&events.join(&0)) == events);
}

#[test]
fn a_file_without_a_grammar_is_split_by_its_own_events() {
    let print =
        "BX = 0 Event : 1\nBX = 1 Event : 2\n0 11 0x3\n1 10 0x2\nBX = 10 Event : 3\n0 01 0x1\n";
    let expected = [(vec![], String::new()), (vec![3, 2], ":3".into()), (vec![1], ":6".into())];
    assert_eq!(stream(print, Format::Bits(8)).0, expected);
    assert_eq!(stream("12\n34\n", Format::Bits(8)).0, [(vec![0x12, 0x34], String::new())]);

    let two_links = save("Board B\nLink : 0 1\n");
    let error =
        events(&two_links.path, &Port::new("port", Format::Bits(8)), &plain()).err().unwrap();
    assert!(error.cause.contains("--link"));
}

#[test]
fn a_flat_file_is_split_by_a_ports_fixed_length() {
    let mut port = Port::new("port", Format::Bits(32));
    port.words_per_event = Some(3);
    let saved = save((0..100_000u32).map(|word| format!("{word:08x}\n")).collect::<String>());
    let (mut reader, mut batch) =
        (events(&saved.path, &port, &plain()).unwrap(), Batch::new([&port]));
    for first in (0..99_999).step_by(3) {
        batch.reset(0);
        assert!(reader.read(&mut batch).unwrap());
        assert_eq!(batch.event(0).words::<u32>("port"), [first, first + 1, first + 2]);
    }
    let remainder = reader.read(&mut batch).unwrap_err().to_string();
    assert!(
        remainder.ends_with("its 100000 words are not whole events of port, which have 3 each")
    );
}

#[test]
fn lines_are_counted_across_blocks_whatever_ends_them() {
    let rows = |row: fn(usize) -> String| (0..30_000).map(row).collect::<String>();
    let frames = rows(|n| format!("Frame {n} : 1v{n:016x}\n"));
    let calls = rows(|n| format!("[[transaction]] {n}\n0x{n:x}\n[[/transaction]] \n"));
    for (text, first_line, step) in [
        (format!("Board B\nLink : 0\n{frames}"), 3, 1),
        (format!("n,d\n{}", rows(|n| format!("{n},{n:#x}\n\n"))), 2, 2),
        (format!("[[[runtime]]]\n{calls}[[[/runtime]]]"), 3, 3),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let file = parse(text.replace('\n', ending), &set("column=d width=16")).unwrap();
            let link = &file.links[0];
            assert!(link.words.view().as_slice::<u16>().iter().copied().eq(0..30_000));
            assert!((0..30_000).all(|n| link.place(n).line == Some(first_line + step * n as u64)));
        }
    }
    let skipping = format!("[[[runtime]]]\n{}", calls.replace("]] 7\n", "]] 8\n"));
    refused(skipping, &plain(), 23, "this is transaction 8, but 7 is due");
}

#[test]
fn a_hex_reader_gives_exactly_the_words_asked_for() {
    let text: String = (0..100_000u32).map(|word| format!("{word:08x}\n")).collect();
    let mut reader = HexReader::new(Cursor::new(text + "xx\n"), "a.hex".as_ref(), 32).unwrap();
    let mut words = Words::new(32);
    let counts = [7, 0, 70_000, usize::MAX].map(|count| reader.read(&mut words, count).unwrap());
    assert_eq!((counts, reader.line()), ([7, 0, 70_000, 29_994], 70_008));
    assert!(words.view().as_slice::<u32>()[..100_000].iter().copied().eq(0..100_000));
    assert_eq!(words.view().first_unknown(), Some(100_000));
}
