//! Flags, addresses and latencies of two files, and their words as real numbers.

use super::files::{cosim, emp, exact, found, link, list, try_diff};
use super::*;
use crate::{Allowance, Matching, Within};

/// An EMP file of one link, from cells like `0101:a`: start of orbit, start, end and valid, and a word.
fn flagged(cells: &str) -> String {
    let frame =
        |(number, cell): (usize, &str)| format!("Frame {number} {}\n", cell.replace(':', " "));
    format!("ID: x\nLink 0\n{}", cells.split(' ').enumerate().map(frame).collect::<String>())
}

fn message(expected: &str, actual: &str) -> String {
    let tally = try_diff(&Matching::default(), expected, actual).unwrap().tally;
    tally.findings.iter().filter_map(|finding| finding.message.clone()).collect()
}

#[test]
fn a_wrong_or_unknown_flag_is_one_finding() {
    let expected = flagged("0101:a 0001:b 0011:c");
    let lost_end = flagged("0101:a 0001:b 0001:c");
    assert_eq!(exact(&expected, &lost_end), "framing 0[2]");
    assert_eq!(message(&expected, &lost_end), "end of packet flag: expected 1, actual 0");
    assert_eq!(exact(&expected, &flagged("0101:a 0U01:b 0011:c")), "unknown 0[1]");
    assert_eq!(exact(&expected, &flagged("0101:a 0011:b")), "missing 0[2]");
    assert_eq!(exact(&expected, &flagged("0101:a 0011:b 0111:c")), "framing 0[2]");
    assert_eq!(
        found(&Matching { ignore_flags: true, ..Matching::default() }, &expected, &lost_end),
        ""
    );
    let truncating = Matching { allow_truncation: true, ..Matching::default() };
    assert_eq!(found(&truncating, &expected, &flagged("0101:a 0011:b")), "");
}

#[test]
fn an_end_flag_on_an_invalid_frame_is_compared_and_an_orbit_flag_is_counted() {
    let expected = flagged("UUU0:0 1101:a 0001:b 0010:0");
    assert_eq!(exact(&expected, &flagged("1101:a 0001:b 0000:0")), "framing 0[1]");
    let tally =
        try_diff(&Matching::default(), &expected, &flagged("0101:a 0001:b 0010:0")).unwrap().tally;
    assert_eq!(
        (tally.findings_total, tolerated(&tally)),
        (0, vec![("flags on invalid frames", 1), ("start-of-orbit flags", 1)])
    );
}

#[test]
fn a_link_error_is_a_finding_even_against_a_plain_list() {
    let apx = "#Sideband ON\n#LinkLabel LINK_00\n0x0 0x03 0x1\n0x1 0x19 0x2\n";
    assert_eq!(message(&list("12"), apx), "link error flag: expected none, actual 1");
}

#[test]
fn addresses_are_compared_between_formats() {
    let table = |addresses: [&str; 3]| {
        let row = |(address, word)| format!("1 ns 0 0x{address} 0xa{word}\n");
        "TIME (ns) BX ADDR DATA\n".to_owned()
            + &addresses.into_iter().zip(1..).map(row).collect::<String>()
    };
    let binned = "BX = 000 Event : 1\n0 0 1010|0001 0xa1\n1 0 1010|0010 0xa2\n2 1 1010|0011 0xa3\n";
    assert_eq!(exact(binned, &table(["00", "10", "21"])), "");
    assert_eq!(exact(binned, &table(["00", "10", "31"])), "framing 0[2]");
    assert_eq!(exact("@2 a1 a2 @9 a3\n", &table(["2", "3", "9"])), "");
    assert_eq!(exact("@2 a1 a2 @9 a3\n", &table(["2", "3", "8"])), "framing 0[2]");
    let coe = "memory_initialization_radix=16; \nmemory_initialization_vector=a1,a2,a3;\n";
    assert_eq!(exact(coe, &table(["0", "1", "3"])), "framing 0[2]");
    let paged = Matching { address_bits: Some(7), ..Matching::default() };
    assert_eq!(found(&paged, binned, &table(["80", "90", "a1"])), "");
    assert_eq!(found(&paged, binned, &table(["80", "90", "a2"])), "framing 0[2]");
    let ignoring = Matching { ignore_addresses: true, ..Matching::default() };
    assert_eq!(found(&ignoring, binned, &table(["1", "2", "3"])), "");
}

#[test]
fn a_link_may_lag_the_others_by_less_than_an_event() {
    let expected = emp(&[(0, "12..34......"), (1, "56..78......"), (2, "9a..bc......")]);
    let actual = |second| emp(&[(0, "....12..34....."), (1, second), (2, "....9a..bc.....")]);
    assert_eq!(exact(&expected, &actual(".......56..78..")), "");
    assert!(
        message(&expected, &actual("........56..78."))
            .starts_with("the link is a whole event late")
    );
    assert!(
        message(&expected, &actual("56..78........."))
            .starts_with("the link is a whole event early")
    );
    assert_eq!(exact(&expected, &actual("....56......78.")), "framing 1[0]");
    let allowing = Matching { allow_skew: true, ..Matching::default() };
    assert_eq!(found(&allowing, &expected, &actual("........56..78.")), "");
}

#[test]
fn events_that_come_late_are_noticed() {
    let shift = |expected: &str, actual: &str| {
        let tally = try_diff(&Matching::default(), expected, actual).unwrap().tally;
        tally.ports[0].event_shift.map(|shift| (shift.count, shift.constant()))
    };
    assert_eq!(shift(&cosim("12|34|56"), &cosim("|12|34")), Some((2, Some(1))));
    assert_eq!(shift(&link("12.34.56"), &link("34.56.ff")), Some((2, Some(-1))));
    assert_eq!(shift(&cosim("12|12|56"), &cosim("12|12|57")), None);
}

fn typed(tolerance: Option<f64>, layout: Option<Port>) -> Matching {
    let fixed_point = Some("ap_fixed<8,4>".parse().unwrap());
    Matching { fixed_point, tolerance, layout, ..Matching::default() }
}

#[test]
fn a_type_gives_real_numbers_and_a_tolerance_its_largest_error() {
    let tally = try_diff(&typed(None, None), "f4\n", "f8\n").unwrap().tally;
    let field = &tally.findings[0].fields[0];
    assert_eq!(
        [&field.expected_real, &field.actual_real],
        [&Some("-0.75".into()), &Some("-0.5".into())]
    );

    let tally = try_diff(&typed(Some(0.3), None), "f4\nff\n7f\n", "f8\n01\n80\n").unwrap().tally;
    assert_eq!(
        (brief(&tally), tolerated(&tally)),
        ("value 2".into(), vec![("value within tolerance", 2)])
    );
    assert_eq!(tally.ports[0].largest_tolerated["value within tolerance"].as_f64(), Some(0.25));
    assert_eq!(found(&typed(Some(0.3), None), "0f4\n", "1f4\n"), "value 0[0]");
}

#[test]
fn a_type_and_a_layout_must_agree() {
    let with = |field: Field<'static>, within| {
        let mut port = Port::new("p", Format::Layout(Layout::new("p", 8, vec![field].leak())));
        port.allowances.push(Allowance { field, within });
        try_diff(&typed(None, Some(port)), "10\n", "10\n").map(drop)
    };
    let (unsigned, signed) =
        (Field::new("y", 0, 8), Field::new("y", 0, 8).encoded(Encoding::Signed));
    assert_eq!(with(signed.scaled(16.0), Within::Real(0.1)), Ok(()));
    assert_eq!(with(signed, Within::Raw(1)), Ok(()));
    assert!(with(signed.scaled(256.0), Within::Real(0.1)).unwrap_err().contains("scale of 256"));
    assert!(with(signed, Within::Real(0.1)).is_err());
    assert!(with(unsigned, Within::Raw(1)).unwrap_err().contains("is unsigned"));
}
