//! What holds for any words and any bytes.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

/// Words in hex, and a width that they fit.
fn any_words(max_width: u32) -> impl Strategy<Value = (u32, Vec<String>)> {
    (1..=max_width).prop_flat_map(|width| {
        let word = vec(0..16u32, width.div_ceil(4) as usize).prop_map(move |mut digits| {
            digits[0] >>= (4 - width % 4) % 4;
            digits.into_iter().filter_map(|digit| char::from_digit(digit, 16)).collect()
        });
        (Just(width), vec(word, 1..60))
    })
}

fn written(file: &VectorFile, format: FileFormat) -> Vec<u8> {
    Conversion::new(file, format).unwrap().to_bytes("plain".as_ref()).unwrap()
}

/// A sound file of each format that is text or has a header.
fn samples() -> Vec<Vec<u8>> {
    let vcd =
        "$var wire 1 ! c $end\n$var wire 2 # d $end\n$enddefinitions $end\n#0\n0!\nb1x #\n#5\n1!\n";
    let texts =
        SAMPLES.iter().map(|sample| sample.1).chain([vcd, "T 4 ns\nTLAST\n1 -2\n", "0.5, -1e-2\n"]);
    texts.map(Vec::from).chain([memories::npy("'<f2'", "True", "2, 2", &[1; 8])]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        cases: 400,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_fast_path_reads_as_the_general_one((bits, list) in any_words(600), stated: bool, prefix in select(&["", "0x"][..])) {
        let mut options = options(|it| it.format = Some(FileFormat::Memh));
        options.width = stated.then_some(bits);
        let lines = |ending| list.iter().map(|word| format!("{prefix}{word}{ending}")).collect::<String>();
        for ending in ["\n", "\r\n", " \n\t", " // The general path.\n"] {
            let file = parse(lines(ending), &options).unwrap();
            prop_assert_eq!(shown(&file), list.join(" "));
            prop_assert!((0..list.len()).all(|index| file.links[0].place(index).line == Some(index as u64 + 1)));
        }
    }

    #[test]
    fn runs_of_cells_read_as_single_cells(
        runs in vec((select(&["0001", "0000", "0101", "0011", "0010", "1001", "10001", "00001", "000U"][..]), 1..6usize), 1..30),
        bits in select(&[20, 64, 70][..]),
    ) {
        let flags: Vec<_> = runs.iter().flat_map(|&(flags, frames)| vec![flags; frames]).collect();
        let read = |blanks: fn(usize) -> &'static str| {
            let row = |frame: usize| {
                let cell = |link: usize| format!("{}{} {:016x}", blanks(frame), flags[(frame + link) % flags.len()], frame * 77 + link);
                format!("Frame {frame}{}{}\n{}", cell(0), cell(1), if frame % 7 == 6 { "\n" } else { "" })
            };
            let rows: String = (0..flags.len()).map(row).collect();
            let file = parse(format!("ID: x\nLink 0 1\n{rows}"), &width(bits)).unwrap();
            let places = |link: &Link| (0..=link.words.len()).map(|index| link.place(index)).chain(link.idle_flags().map(|it| it.1)).collect::<Vec<_>>();
            (shown(&file), file.links.iter().map(places).collect::<Vec<_>>())
        };
        prop_assert_eq!(read(|_| " "), read(|frame| [" ", "  "][frame % 2]));
    }

    #[test]
    fn every_writer_round_trips((bits, list) in prop_oneof![any_words(64), any_words(500)]) {
        let as_format = |format| ReadOptions { format: Some(format), byte_order: Some(ByteOrder::Big), ..width(bits) };
        let file = parse(list.join("\n"), &as_format(FileFormat::Memh)).unwrap();
        let wide = [FileFormat::Memh, FileFormat::Memb, FileFormat::Coe, FileFormat::HlsCosim];
        for &format in FileFormat::WRITABLE.iter().filter(|format| bits <= 64 || wide.contains(format)) {
            prop_assert_eq!(words(written(&file, format), &as_format(format)), list.join(" "));
        }
    }

    #[test]
    fn link_formats_keep_links_frames_and_packets(rows in vec([any::<Option<u32>>(), any::<Option<u32>>()], 0..30)) {
        let cell = |cell: Option<u32>| format!("{}v{:016x}", u8::from(cell.is_some()), cell.unwrap_or(9));
        let rows = rows.iter().enumerate().map(|(frame, row)| format!("Frame {frame} : {}\n", row.map(cell).join(" ")));
        let file = parse(format!("Board B\nLink : 3 17\n{}", rows.collect::<String>()), &width(64)).unwrap();
        let frames = |file: &VectorFile| {
            let place = |(link, index): (usize, usize)| (file.links[link].number, file.links[link].place(index).frame);
            (file.frames, file.in_file_order().into_iter().map(place).collect::<Vec<_>>())
        };
        for format in [FileFormat::EmpV1, FileFormat::EmpV2, FileFormat::Apx] {
            let copy = parse(written(&file, format), &plain()).unwrap();
            prop_assert_eq!((copy.format, shown(&copy), frames(&copy)), (format, shown(&file), frames(&file)));
        }
    }

    #[test]
    fn no_reader_panics(
        mut bytes in select(samples()),
        edits in vec((any::<Index>(), 0..4usize, prop_oneof![
            vec(any::<u8>(), 0..9),
            select(&["\n", " ", "-", "_", "|", "@", "x", "\"", ",", "é", "/*", ";", "=", ":", "%", "..", "18446744073709551615"][..]).prop_map(Vec::from),
        ]), 0..4),
        bits in proptest::option::of(1..80u32),
        flags in select(&["", "", "clock=c column=d", "column=data valid=data last=data"][..]),
    ) {
        for (at, removed, inserted) in edits {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), inserted);
        }
        let saved = save(bytes);
        let others = [FileFormat::Memb, FileFormat::AtlasBinary, FileFormat::HlsCosimBinary, FileFormat::DecimalRows, FileFormat::Npy, FileFormat::AiePlio, FileFormat::Vcd];
        for format in SAMPLES.iter().map(|sample| sample.0).chain(others).map(Some).chain([None]) {
            let fixed_point = "ap_fixed<12,4>".parse().ok();
            if let Ok(file) = read(&saved.path, &ReadOptions { format, width: bits, fixed_point, ..set(flags) }) {
                prop_assert!(file.links.iter().all(|link| link.ends.last().unwrap_or(&0) == &link.words.len()));
            }
        }
    }
}
