//! Tests of the readers and writers, through the public interface.

mod columns;
mod links;
mod lists;
mod memories;
mod pairs;
mod properties;
mod streams;
mod tables;
mod values;
mod waveforms;
mod words;

use std::path::PathBuf;

use tempfile::TempDir;

use super::*;

/// A small, sound file in each text format, with the words that it holds.
const SAMPLES: &[(FileFormat, &str, &str)] = &[
    (FileFormat::Memh, "// two\n00ab 0_c\n/* one\nmore */ x1\n", "00ab 000c 00x1"),
    (FileFormat::AtlasText, "0xab00000000010000\n3b\n", "ab00000000010000 000000000000003b"),
    (
        FileFormat::EmpV1,
        "Board B\n Quad/Chan : q00c0\n Link : 00\nFrame 0000 : 1v00000018\nFrame 0001 : 0v00000000\n",
        "00000018",
    ),
    (
        FileFormat::EmpV2,
        "Id: B\nMetadata: valid\n\n Link 016\nFrame 0000 0111 a0000000000000d3\n",
        "a0000000000000d3",
    ),
    (
        FileFormat::Apx,
        "#Sideband ON\n#LinkLabel LINK_00\n#BeginData\n0x0000 0x0b 0x01\n0x0001 0x00 0x02\n",
        "0000000000000001",
    ),
    (
        FileFormat::ApxWordcnt,
        "=====\nWordCnt LINK_00\n#BeginData\n0x0000 0x0a\n",
        "000000000000000a",
    ),
    (
        FileFormat::ApxClk,
        "# by hand\n# CLK Link 0\n9 0x00 0x0a\n10 0x00 0x0b\n",
        "000000000000000a 000000000000000b",
    ),
    (
        FileFormat::HlsCosim,
        "[[[runtime]]]\n[[transaction]] 0\n0x0a\n0xx1\n[[/transaction]]\n[[[/runtime]]]\n",
        "0a x1",
    ),
    (FileFormat::Memprint, "BX = 000 Event : 1\n0x00 01|101 0x0D\nBX = 001 Event : 2\n", "0d"),
    (FileFormat::SimTable, "TIME (ns) BX ADDR DATA\n3382 ns 0 0x00 0x2F\n", "2f"),
    (FileFormat::Coe, "; a ROM\nradix=10; decimal\ncoefdata=\n255,16\n1,\n;\n", "ff 10 01"),
    (
        FileFormat::IlaCsv,
        "Sample in Buffer,TRIGGER,top/adc[11:0]\nRadix - UNSIGNED,UNSIGNED,SIGNED\n0,0,-4\n1,1,16\n",
        "ffc 010",
    ),
    (FileFormat::Table, "time_ns,data\n0,beef\n4,0ace\n", "beef 0ace"),
    (
        FileFormat::SignalTapCsv,
        "Groups:\nd[4..0] =, d[4], hex\nData:\ntime unit: s, d[4..0], \n0, XX, \n1, 12, \n",
        "xx 12",
    ),
    (FileFormat::IntelMif, "DEPTH = 2;\nWIDTH = 8;\nCONTENT\nBEGIN\n[0..1] : 1A;\nEND;\n", "1a 1a"),
    (FileFormat::IntelHex, ":02000000112AC3\n:02000100334486\n:00000001FF\n", "112a 3344"),
    (
        FileFormat::QuestaMem,
        "// format=mti addressradix=d dataradix=b\n0: 00010010 0011x100\n",
        "12 3x",
    ),
];

/// A file that lasts as long as this does.
struct Saved {
    path: PathBuf,
    _folder: TempDir,
}

fn save_as(name: &str, contents: impl AsRef<[u8]>) -> Saved {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, contents).unwrap();
    Saved { path, _folder: folder }
}

fn save(contents: impl AsRef<[u8]>) -> Saved {
    save_as("file", contents)
}

fn options(change: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
    let mut options = ReadOptions::default();
    change(&mut options);
    options
}

fn width(bits: u32) -> ReadOptions {
    options(|options| options.width = Some(bits))
}

/// Options from `flag=value` pairs.
fn set(flags: &str) -> ReadOptions {
    let pairs = flags.split_whitespace().map(|flag| flag.split_once('=').unwrap());
    options(|options| pairs.for_each(|(name, value)| options.set(name, value).unwrap()))
}

fn plain() -> ReadOptions {
    ReadOptions::default()
}

/// Reads a file. An error is `LINE: cause`.
fn parse(contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<VectorFile, String> {
    let saved = save(contents);
    read(&saved.path, options)
        .map_err(|error| format!("{}: {}", error.line.unwrap_or(0), error.cause))
}

/// A file's words, with `|` between events and `/` between links.
fn shown(file: &VectorFile) -> String {
    let link = |link: &Link| {
        let event = |range: std::ops::Range<usize>| {
            range.map(|index| hex(link.words.view(), index)).collect::<Vec<_>>().join(" ")
        };
        link.events().map(event).collect::<Vec<_>>().join("|")
    };
    file.links.iter().map(link).collect::<Vec<_>>().join("/")
}

#[track_caller]
fn words(contents: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    shown(&parse(contents, options).unwrap())
}

#[track_caller]
fn notes(contents: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    parse(contents, options).unwrap().notes.join("\n")
}

/// Requires an error whose `LINE: cause` starts with `line` and has `cause` in it.
#[track_caller]
fn refused(contents: impl AsRef<[u8]>, options: &ReadOptions, line: u64, cause: &str) {
    let error = parse(contents, options).map(|file| shown(&file)).unwrap_err();
    assert!(error.starts_with(&format!("{line}: ")) && error.contains(cause), "{error}");
}

#[test]
fn each_format_is_recognised_however_it_was_saved() {
    let savings: [fn(&str) -> String; 9] = [
        str::to_owned,
        str::to_uppercase,
        str::to_lowercase,
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.replace('\n', " \t\n\n# a remark\n"),
        |text| text.replace(' ', "\t").replace("Sample\tin\tB", "Sample in B"),
        |text| text.trim_end().to_owned(),
    ];
    for &(format, text, expected) in SAMPLES {
        for saving in savings {
            let file =
                parse(saving(text), &plain()).unwrap_or_else(|error| panic!("{format} {error}"));
            assert_eq!((file.format, shown(&file).trim_end_matches('|')), (format, expected));
        }
    }
}

#[test]
fn each_format_reads_the_same_in_utf16() {
    for &(_, text, expected) in SAMPLES {
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let saved: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
            assert_eq!(words(saved, &plain()).trim_end_matches('|'), expected);
        }
    }
}

#[test]
fn bare_words_may_begin_like_a_byte_order_mark() {
    let big = options(|it| it.byte_order = Some(ByteOrder::Big));
    assert_eq!(words(0xfffe_3100_3200_3300u64.to_be_bytes(), &big), "fffe310032003300");
}

#[test]
fn formats_are_found_by_their_names() {
    for &(format, ..) in SAMPLES {
        assert_eq!(format.to_string().parse(), Ok(format));
    }
    assert!("x2o".parse::<FileFormat>().unwrap_err().contains("X2O"));
}
