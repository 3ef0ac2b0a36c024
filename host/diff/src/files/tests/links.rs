//! EMP and APx files.

use super::*;

fn emp(header: &str, rows: &[&str]) -> String {
    let rows = rows.iter().enumerate().map(|(frame, row)| format!("Frame {frame:04} : {row}\n"));
    format!("{header}\n{}", rows.collect::<String>())
}

#[test]
fn version_1_packets_are_runs_of_valid_frames_and_outlast_a_low_strobe() {
    let text =
        emp("Board B\nLink : 4 07", &["1v1 0v0", "0s0v2 1va", "1s1v3 1vb", "0v4 0v0", "1v5 Uv0"]);
    let file = parse(&text, &plain()).unwrap();
    assert_eq!(shown(&file), "1 3|5/a b|x");
    assert_eq!(file.links[1].place(1).to_string(), "line 5, frame 2");
    assert_eq!(file.in_file_order(), [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2), (1, 2)]);
    assert_eq!(words(&text, &options(|it| it.links = vec![7])), "a b|x");
    refused(&text, &options(|it| it.links = vec![5]), 2, "no link 5");
}

#[test]
fn version_2_packets_follow_their_flags() {
    let rows = [
        "1101 1", "0000 0", "0001 2", "0010 0", "0101 3", "00001 f", "10101 4", "0011 5", "0111 6",
    ];
    let file = parse(emp("ID: B\nLink 0", &rows), &width(4)).unwrap();
    assert_eq!(shown(&file), "1 2|3|4 5|6");
    assert_eq!(
        file.links[0].place(0).to_string(),
        "line 3, frame 0, start of orbit, start of packet"
    );
}

#[test]
fn bad_rows_are_refused_at_their_line() {
    let header = "Board B\nLink : 0 1";
    refused(
        emp(header, &["1v1 1v1", "1v1 1v1 1v1"]),
        &plain(),
        4,
        "3 cells, but the header names 2",
    );
    refused(emp(header, &["1v1 2v1"]), &plain(), 3, "not an emp-v1 cell");
    refused(emp(header, &["1v1 0vg"]), &plain(), 3, "not a hex word");
    refused(emp(header, &["1v1 1v1"]) + "Frame 2 : 1v1 1v1", &plain(), 4, "frame 1 is due");
    refused(emp("Board B\nLink : 3 3", &[]), &plain(), 2, "twice");
    refused(format!("ID: B\nLink{}", " 1".repeat(4097)), &plain(), 2, "limit of 4096");
    refused("ID: B\n", &plain(), 1, "no Link line");
    refused("#LinkLabel LINK_00\n0x9 0x1 0x1\n0x10 0x1 0x1\n", &plain(), 3, "frame 10 is due");
    refused("#Sideband ON\n#LinkLabel LINK_00\n0x0 0x1\n", &plain(), 3, "cells");
}

#[test]
fn the_meaning_of_the_sideband_is_an_option() {
    let text =
        "#LinkLabel LINK_03\n#BeginData\n0x0 0x03 0x1\n0x1 0x0a 0x2\n0x2 0x0c 0x3\n0x3 0x0b 0x4\n";
    let meaning = |sideband| ReadOptions { sideband, ..width(4) };
    assert_eq!(words(text, &meaning(Sideband::Of2021)), "1|4");
    assert_eq!(words(text, &meaning(Sideband::Of2025)), "2 3|4");
    assert_eq!(words(text, &meaning(Sideband::Ignored)), "1 2 3 4");
    refused(text, &plain(), 4, "pass --sideband 2021 or --sideband 2025");
    assert!(notes(&text[..text.find("0x1 0x0a").unwrap()], &plain()).contains("layout of 2021"));
    assert_eq!(words("#Sideband OFF\n#LinkLabel LINK_00 LINK_01\n0x0 0x1 0x0\n", &width(4)), "1/0");
}

#[test]
fn a_conversion_says_what_it_loses_and_refuses_to_change_a_word() {
    let file =
        parse(emp("ID: B\nLink 0 1", &["0111 1 0111 2", "0111 3 0000 0"]), &plain()).unwrap();
    let losses = |format| Conversion::new(&file, format).unwrap().losses().join("; ");
    assert!(
        losses(FileFormat::Memh).contains("links") && losses(FileFormat::Memh).contains("event")
    );
    assert!(losses(FileFormat::EmpV1).contains("packets that touch"));
    assert!(!losses(FileFormat::Apx).contains("packets"));

    let refusal =
        |text, format| Conversion::new(&parse(text, &plain()).unwrap(), format).err().unwrap();
    assert_eq!(refusal("2\nx\n", FileFormat::Coe).line, Some(2));
    assert!(refusal("20000000000000000\n", FileFormat::EmpV2).cause.contains("holds 64"));
}

#[test]
fn apx_rows_need_no_header() {
    assert_eq!(
        words(
            "9 0x00 0x00071 0x00 0x00072\n10 0x00 0x1 0x00 0x2\n",
            &set("format=apx-clk width=8")
        ),
        "71 01/72 02"
    );
    assert_eq!(words("0x9 0x01 0x00071 0x00 0x00072\n", &set("format=apx width=8")), "71/");
    assert_eq!(words("0x9 0x71 0x72\n", &set("format=apx-wordcnt width=8 link=1")), "72");
}

/// The flags of each word and of each invalid frame that has some.
fn flags(file: &VectorFile) -> Vec<String> {
    let link = &file.links[0];
    let words = (0..link.words.len()).map(|index| link.place(index));
    let places = words.chain(link.idle_flags().map(|(_, place)| place));
    places.map(|place| Place { line: None, ..place }.to_string()).collect()
}

#[test]
fn every_flag_is_handed_on_and_written_again() {
    let file =
        parse(emp("ID: B\nLink 0", &["0U01 1", "0001 2", "0010 0", "0000 0"]), &plain()).unwrap();
    assert_eq!(
        flags(&file),
        ["frame 0, start of packet unknown", "frame 1", "frame 2, end of packet"]
    );
    let levels =
        [Flag::End, Flag::Error].map(|flag| file.links[0].place(0).flags.unwrap().level(flag));
    assert_eq!(levels, [Some(Level::Low), None]);

    let apx = parse("#LinkLabel LINK_00\n0x0 0x93 0x1\n0x1 0x10 0x0\n", &plain()).unwrap();
    assert_eq!(
        flags(&apx),
        ["frame 0, start of packet, link error, sideband bit 7", "frame 1, link error"]
    );
    for (file, other) in [(&file, FileFormat::Apx), (&apx, FileFormat::EmpV2)] {
        let copy = Conversion::new(file, file.format).unwrap().to_bytes("copy".as_ref()).unwrap();
        assert_eq!(flags(&parse(copy, &plain()).unwrap()), flags(file));
        assert!(Conversion::new(file, other).unwrap().losses().contains(&"some flags"));
    }
}
