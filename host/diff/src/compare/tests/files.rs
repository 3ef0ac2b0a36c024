use std::num::NonZeroU32;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::files::{ReadOptions, read_pair};
use crate::{FileComparison, Matching, Multiplexing, Order};

pub fn try_diff(
    matching: &Matching,
    expected: &str,
    actual: &str,
) -> Result<FileComparison, String> {
    let folder = tempfile::tempdir().unwrap();
    let [expected, actual] = [("e", expected), ("a", actual)].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    let options =
        ReadOptions { width: matching.layout.as_ref().map(Port::width), ..ReadOptions::default() };
    matching.compare(&read_pair(&expected, &actual, &options).unwrap()).map_err(|error| error.cause)
}

/// Each finding as `kind event[index]`.
pub fn found(matching: &Matching, expected: &str, actual: &str) -> String {
    let findings = try_diff(matching, expected, actual).unwrap().tally.findings;
    let findings = findings.iter().map(|one| format!("{} {}[{}]", one.kind, one.event, one.index));
    findings.collect::<Vec<_>>().join(", ")
}

pub fn exact(expected: &str, actual: &str) -> String {
    found(&Matching::default(), expected, actual)
}

/// An EMP file with a link for each text, and a frame for each hex digit; `.` is an idle frame.
pub fn emp(links: &[(u32, &str)]) -> String {
    let numbers: String = links.iter().map(|(number, _)| format!(" {number:03}")).collect();
    let mut text = format!("Board test\n Link :{numbers}\n");
    for frame in 0..links[0].1.len() {
        let cell = |(_, frames): &(u32, &str)| match &frames[frame..=frame] {
            "." => " 0v00000000".to_owned(),
            digit => format!(" 1v0000000{digit}"),
        };
        text += &format!("Frame {frame:04} :{}\n", links.iter().map(cell).collect::<String>());
    }
    text
}

pub fn link(frames: &str) -> String {
    emp(&[(0, frames)])
}

/// A co-simulation file with a word for each hex digit, and `|` between transactions.
pub fn cosim(events: &str) -> String {
    let transaction = |(number, digits): (usize, &str)| {
        let words: String = digits.chars().map(|digit| format!("0x0{digit}\n")).collect();
        format!("[[transaction]] {number}\n{words}[[/transaction]]\n")
    };
    format!(
        "[[[runtime]]]\n{}[[[/runtime]]]\n",
        events.split('|').enumerate().map(transaction).collect::<String>()
    )
}

pub fn list(digits: &str) -> String {
    digits.chars().map(|digit| format!("0x0{digit}\n")).collect()
}

#[test]
fn packets_survive_a_lost_word_or_packet() {
    let expected = link("123.456.789");
    assert_eq!(exact(&expected, &link("..123...456.789")), "");
    assert_eq!(exact(&expected, &link("123.4.6.789")), "missing 1[1]");
    assert_eq!(exact(&expected, &link("123..56.789")), "missing 1[0]");
    assert_eq!(exact(&expected, &link("123.45.789")), "missing 1[2]");
    assert_eq!(exact(&expected, &link("123.45789")), "missing 1[2]");
    assert_eq!(exact(&expected, &link("1233.456.789")), "extra 0[3]");
    assert_eq!(exact(&expected, &link("123.4456.789")), "extra 1[1]");
    assert_eq!(exact(&expected, &link("123.789")), "missing 1[0], missing 1[1], missing 1[2]");
    assert_eq!(exact(&link("..."), &link(".1.")), "extra 0[0]");
}

#[test]
fn a_moved_boundary_is_a_finding_unless_boundaries_are_ignored() {
    let expected = link("123.456");
    assert_eq!(exact(&expected, &link("123456")), "framing 0[3]");
    assert_eq!(exact(&expected, &link("123.4.56")), "framing 1[1]");
    assert_eq!(exact(&expected, &cosim("12|3456")), "framing 0[2], framing 0[3]");
    assert_eq!(exact(&expected, &cosim("123||456")), "");
    let ignoring = Matching { ignore_boundaries: true, ..Matching::default() };
    assert_eq!(found(&ignoring, &expected, &link("12.3456")), "");
}

#[test]
fn numbered_events_are_paired_by_number() {
    assert_eq!(
        exact(&cosim("12||34"), &cosim("12|34|")),
        "extra 1[0], extra 1[1], missing 2[0], missing 2[1]"
    );
    assert_eq!(exact(&cosim("12|"), &cosim("12")), "framing 1[0]");
    assert_eq!(exact(&cosim("12"), &cosim("12|")), "framing 1[0]");
    assert_eq!(exact(&cosim("12"), &cosim("12|3")), "extra 1[0]");
}

#[test]
fn two_memories_must_hold_their_words_at_the_same_addresses() {
    let print = |rows: &[(u8, u8)]| {
        let rows = rows
            .iter()
            .map(|(address, word)| format!("{address:#04x} 0000|{word:04b} {word:#04x}\n"));
        format!("BX = 000 Event : 1\n{}", rows.collect::<String>())
    };
    let expected = print(&[(0, 7), (1, 8), (2, 9)]);
    assert_eq!(exact(&expected, &print(&[(0, 7), (1, 8), (5, 9)])), "framing 0[2]");
    assert_eq!(exact(&expected, &print(&[(0, 7), (1, 9)])), "missing 0[1]");
    assert_eq!(exact(&expected, &cosim("789")), "");
    let any = Matching { order: Some(Order::Any), ..Matching::default() };
    assert_eq!(found(&any, &expected, &print(&[(3, 9), (4, 8), (5, 7)])), "");
}

#[test]
fn a_plain_list_takes_the_events_of_the_other_file() {
    assert_eq!(exact(&cosim("123||456"), &list("13457")), "missing 0[1], value 2[2]");
    assert_eq!(exact(&list("123456"), &cosim("13|457")), "missing 0[1], value 1[2]");
    assert_eq!(exact(&emp(&[(0, "13."), (1, "..."), (2, "245")]), &list("12345")), "");
}

#[test]
fn findings_have_their_places_and_events_span_links() {
    let [expected, actual] = [[(4, "12.34.."), (7, "56.789.")], [(7, ".5f.79."), (4, ".12.3e.")]]
        .map(|links| emp(&links));
    let FileComparison { tally, latency, .. } =
        try_diff(&Matching::default(), &expected, &actual).unwrap();
    let place = |place: &Option<crate::Location>| {
        place.as_ref().unwrap().to_string().rsplit('/').next().unwrap().to_owned()
    };
    let findings = tally
        .findings
        .iter()
        .map(|one| format!("{} {}; {}", one.port, place(&one.expected_at), place(&one.actual_at)));
    assert_eq!(
        findings.collect::<Vec<_>>(),
        [
            "link 7 e:4, link 7, frame 1; a:5, link 7, frame 2",
            "link 4 e:7, link 4, frame 4; a:8, link 4, frame 5",
            "link 7 e:7, link 7, frame 4; a:8, link 7, frame 5",
        ]
    );
    assert_eq!(
        [
            tally.events,
            tally.events_matching,
            tally.words_compared,
            tally.words_differing,
            tally.findings_total
        ],
        [2, 0, 9, 3, 3]
    );
    assert_eq!((tally.failing_events(), tally.ports[1].events_differing), (vec![0, 1], 2));
    assert_eq!(latency.into_values().collect::<Vec<_>>(), [1, 1]);
}

#[test]
fn a_link_with_words_that_one_side_lacks_is_an_error() {
    let (two, other) = (emp(&[(0, "1"), (1, "2")]), emp(&[(0, "1"), (5, "2")]));
    for (expected, actual) in [(&two, &link("1")), (&link("1"), &two), (&two, &other)] {
        assert!(try_diff(&Matching::default(), expected, actual).unwrap_err().contains("link 1"));
    }
    assert_eq!(exact(&link("1"), &emp(&[(0, "1"), (1, ".")])), "");
    let by_position = Matching { links_by_position: true, ..Matching::default() };
    assert_eq!(found(&by_position, &two, &other), "");
    assert!(try_diff(&by_position, &two, &link("1")).is_err());
}

#[test]
fn a_latency_is_stated_only_if_it_is_constant() {
    let result = try_diff(&Matching::default(), &link("12.34"), &link(".12...34")).unwrap();
    assert!(result.latency.is_empty());
    assert_eq!(result.notes, ["link 0: the latency varies from 1 to 3 frames"]);
    let skipping = |frames| Matching { latency: Some(frames), ..Matching::default() };
    assert_eq!(found(&skipping(2), &list("123"), &list("ff123")), "");
    assert_eq!(found(&skipping(3), &list("123"), &list("ff123")), "missing 0[0]");
    assert_eq!(found(&skipping(3), &link("12.3"), &link("f.f12.3")), "");
}

#[test]
fn without_a_valid_flag_leading_zeros_are_a_latency() {
    let apx = |digits: &str| {
        let rows = digits
            .chars()
            .enumerate()
            .map(|(frame, digit)| format!("{frame:#06x} 0x000000000000000{digit}\n"));
        format!("=====\nWordCnt LINK_00\n#BeginData\n{}", rows.collect::<String>())
    };
    let result = try_diff(&Matching::default(), &apx("0123"), &apx("000123")).unwrap();
    assert_eq!((result.tally.findings_total, result.latency["link 0"]), (0, 2));
    assert_eq!(exact(&apx("1234"), &apx("0234")), "value 0[0]");
    assert_eq!(exact(&apx("1234"), &apx("00123")), "missing 0[3]");
    assert_eq!(exact(&apx("1234"), &apx("0x1234")), "extra 0[0], extra 0[1]");
    assert_eq!(exact(&list("123"), &list("0123")), "extra 0[0]");
}

#[test]
fn time_multiplexing_numbers_events_across_links() {
    let [frames_per_crossing, period, stagger] =
        [2, 2, 1].map(|number| NonZeroU32::new(number).unwrap());
    let multiplexing = Some(Multiplexing { frames_per_crossing, period, stagger, offset: 1 });
    let matching = Matching { multiplexing, ..Matching::default() };
    let expected = emp(&[(0, ".1234567.."), (1, "...89a.bcd")]);
    let actual = emp(&[(0, "....1234f67.."), (1, "......89a.bce")]);
    assert_eq!(found(&matching, &expected, &actual), "value 2[0], value 3[2]");
    assert_eq!(try_diff(&matching, &expected, &expected).unwrap().tally.events, 4);
    assert_eq!(found(&matching, &expected, &cosim("1234|89a|567|bcd")), "");
    assert!(try_diff(&matching, &link("12"), &link("12")).unwrap_err().contains("--offset"));
    assert!(try_diff(&matching, &list("12"), &list("12")).unwrap_err().contains("needs frames"));
}

#[test]
fn truncation_allows_only_the_end_to_be_lost() {
    let matching = Matching { allow_truncation: true, ..Matching::default() };
    let tally = try_diff(&matching, &cosim("1234|56|7|"), &cosim("12|56")).unwrap().tally;
    assert_eq!(
        (tally.findings_total, tally.words_compared, tolerated(&tally)),
        (0, 4, vec![("words lost to truncation", 3)])
    );
    assert_eq!(found(&matching, &list("123456"), &list("1345")), "missing 0[1]");
    assert_eq!(found(&matching, &cosim("123|456"), &list("1245")), "missing 0[2]");
    assert_eq!(found(&matching, &cosim("123|456"), &list("12")), "");
    assert_eq!(found(&matching, &list("12"), &list("123")), "extra 0[2]");
    assert_eq!(found(&matching, &cosim("12"), &cosim("12|")), "framing 1[0]");
    let any = Matching { order: Some(Order::Any), ..matching };
    assert_eq!(found(&any, &cosim("1234"), &cosim("42")), "");
    assert_eq!(found(&any, &cosim("1234"), &cosim("45")), "value 0[0]");
}

#[test]
fn only_zeros_at_the_end_are_ignored() {
    let matching = Matching { ignore_trailing_zeros: true, ..Matching::default() };
    let tally = try_diff(&matching, &cosim("10200|000"), &cosim("102|0")).unwrap().tally;
    assert_eq!(
        (tally.findings_total, tally.words_compared, tolerated(&tally)),
        (0, 3, vec![("trailing zeros", 6)])
    );
    assert_eq!(found(&matching, &cosim("1020"), &cosim("1200")), "missing 0[1]");
    assert_eq!(found(&matching, &cosim("12"), &cosim("12x")), "extra 0[2]");
    assert_eq!(found(&matching, &cosim("120|300"), &list("123")), "");
    assert_eq!(found(&matching, &list("120300"), &cosim("120|300")), "");
    assert_eq!(found(&matching, &cosim("120|300"), &list("1234")), "extra 1[1]");
}

#[test]
fn any_order_holds_within_an_event_only() {
    let matching = Matching { order: Some(Order::Any), ..Matching::default() };
    assert_eq!(found(&matching, &cosim("12||34"), &link("21.43")), "");
    assert_eq!(found(&matching, &link("21.43"), &cosim("12||34")), "");
    assert_eq!(found(&matching, &cosim("12|34"), &list("2143")), "");
    assert_eq!(found(&matching, &cosim("12|34"), &cosim("13|24")), "value 0[1], value 1[0]");
    assert_eq!(found(&matching, &cosim("12"), &link("21.3")), "extra 1[0]");
}

#[test]
fn a_reference_may_leave_bits_open() {
    assert_eq!(exact("a-\nb-\nc-\nd-\n", "a1\nbx\nd3\n"), "missing 0[2]");
    assert_eq!(exact("a2\nb-\n", "a1\nc2\n"), "value 0[0], value 0[1]");
    assert_eq!(exact("a1\n", "a-\n"), "unknown 0[0]");
    assert_eq!(exact("a-\nxb\n", "x1\nxb\n"), "unknown 0[0], unknown 0[1]");
    assert_eq!(exact("a1\n@3\nb2\n", "a1\n@3\nb2\n"), "");
    assert_eq!(exact("a1\n@3\nb2\n", "a1\n@2\n00\nb2\n"), "unknown 0[2]");
    assert_eq!(
        try_diff(&Matching::default(), "--\na-\n", "12\na4\n").unwrap().tally.words_compared,
        1
    );
}

#[test]
fn open_bits_belong_to_their_own_word_in_any_event() {
    let matching = Matching {
        layout: Some(Port::new("p", Format::Grammar(Arc::new(Framed)))),
        ..Matching::default()
    };
    let expected = "ab 11 cd ab 21 2- -------- 24 cd";
    let tally = try_diff(&matching, expected, "ab 11 cd ab 21 2f 12345678 24 cd").unwrap().tally;
    assert_eq!((tally.findings_total, tally.words_compared), (0, 8));
    assert_eq!(
        found(&matching, expected, "ab 1f cd ab 2f 32 23 2f cd"),
        "value 0[1], value 1[1], value 1[2], value 1[4]"
    );
}

#[test]
fn a_grammar_splits_events_and_a_broken_one_spoils_no_other() {
    let layout = Some(Port::new("p", Format::Grammar(Arc::new(Framed))));
    let matching = Matching { layout, ..Matching::default() };
    let expected = "ab 1 cd ab 2 3 cd ab 4 cd";
    let tally = try_diff(&matching, expected, "ab 1 cd 0 0 ab 2 3 cd ab 4 cd 7").unwrap().tally;
    assert_eq!(
        (tally.events_matching, tolerated(&tally)),
        (3, vec![("words outside any event", 3)])
    );
    assert_eq!(found(&matching, expected, "ab 1 ab 2 3 cd ab 5 cd"), "missing 0[2], value 2[1]");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn two_links_match_just_when_their_packets_are_equal(
        expected in vec(prop::sample::select(vec!['1', '2', '.']), 1..7),
        edits in vec((any::<prop::sample::Index>(), 0..2_usize, prop::sample::select(vec!["", "1", "2", "."])), 0..3),
    ) {
        let expected: String = expected.into_iter().collect();
        let mut actual = expected.clone() + "...";
        for (at, lost, added) in edits {
            let at = at.index(actual.len());
            actual.replace_range(at..at + lost, added);
        }
        let packets = |frames: &str| frames.split('.').filter(|packet| !packet.is_empty()).collect::<Vec<_>>().join(".");
        prop_assert_eq!(exact(&link(&expected), &link(&actual)).is_empty(), packets(&expected) == packets(&actual));
    }
}
