use std::sync::Arc;

use super::*;
use crate::{Event, Fault, FaultKind, Producer, Relaxation, Relaxed, StageTally};

fn fault(kind: FaultKind, position: usize, port: &str) -> Fault {
    Fault { kind, position, port: port.to_owned(), index: 1, message: "so".to_owned() }
}

fn counts(tally: &Tally) -> [u64; 5] {
    [
        tally.events,
        tally.events_matching,
        tally.words_compared,
        tally.words_differing,
        tally.findings_total,
    ]
}

#[test]
fn equal_ports_are_counted_and_described() {
    let mut ports = [plain("a"), plain("zero"), plain("empty")];
    ports[0].overflowed = Some(|words| words.len() > 1);
    let events = batch(&ports, &[&[&[0, 2], &[0]], &[&[0], &[0]], &[&[], &[]]]);
    let tally = compare_batches(&ports, &events, &events);
    assert_eq!(counts(&tally), [2, 2, 5, 0, 0]);
    let ports =
        tally.ports.iter().map(|port| (port.words_compared, port.nonzero, port.events_overflowed));
    assert_eq!(ports.collect::<Vec<_>>(), [(3, true, 1), (2, false, 0), (0, false, 0)]);
}

#[test]
fn the_same_words_in_other_events_or_ports_do_not_match() {
    let ports = [plain("a")];
    let expected = batch(&ports, &[&[&[1, 2], &[3]]]);
    let against = |actual: &Batch| brief(&compare_batches(&ports, &expected, actual));
    assert_eq!(against(&batch(&ports, &[&[&[1], &[2, 3]]])), "missing 1, extra 0");
    assert_eq!(against(&batch(&ports, &[&[&[1, 2]]])), "missing 0");
    assert_eq!(compare(&ports[0], &[3], &[]).findings[0].expected.as_deref(), Some("00000003"));
    assert_eq!(against(&batch(&ports, &[&[&[1, 2], &[3], &[4]]])), "extra 0");
    assert_eq!(against(&batch(&[plain("b")], &[&[&[1, 2], &[3]]])), "missing 0, missing 0");
}

#[test]
fn words_that_were_never_written_say_so() {
    const MARKER: u32 = 0xa5a5_a5a5;
    let ports = [plain("a")];
    let expected = batch(&ports, &[&[&[1, 2, 3], &[4, 5, 6], &[MARKER, MARKER], &[7, 8], &[9]]]);
    let mut actual =
        batch(&ports, &[&[&[MARKER; 3], &[4, MARKER, 0xa5], &[MARKER, MARKER], &[], &[MARKER]]]);
    actual.marker = Some(0xa5);
    let tally = compare_batches(&ports, &expected, &actual);
    assert_eq!(
        (brief(&tally).as_str(), counts(&tally)),
        ("missing 0, missing 1, value 2, missing 0, missing 0", [5, 1, 11, 8, 5])
    );
    let says = |text| {
        tally
            .findings
            .iter()
            .map(|one| one.message.as_ref().is_some_and(|message| message.contains(text)))
            .collect::<Vec<_>>()
    };
    assert_eq!(says("wrote nothing"), [true, false, false, true, true]);
    assert_eq!(says("never written"), [false, true, false, false, false]);
}

#[test]
fn faults_stand_in_place_of_words() {
    let ports = [plain("a"), plain("b")];
    let expected = batch(&ports, &[&[&[1], &[2], &[3]], &[&[4], &[5], &[6]]]);
    let with = |fault: Fault, second: u32| {
        let mut actual = batch(&ports, &[&[&[1], &[second], &[3]], &[&[4], &[5], &[6]]]);
        actual.faults.push(fault);
        let tally = compare_batches(&ports, &expected, &actual);
        (brief(&tally), tally.events, tally.words_compared, tally.failing_events())
    };
    assert_eq!(with(fault(FaultKind::Framing, 1, "a"), 9), ("framing 1".into(), 3, 6, vec![1]));
    assert_eq!(with(fault(FaultKind::Missing, 2, "b"), 2), ("missing 1".into(), 3, 6, vec![2]));
    assert_eq!(with(fault(FaultKind::Length, 1, "a"), 2), ("framing 1".into(), 3, 6, vec![1]));
    assert_eq!(with(fault(FaultKind::Length, 1, "a"), 9), ("value 0".into(), 3, 6, vec![1]));
    assert_eq!(with(fault(FaultKind::Length, 3, "a"), 2), ("framing 1".into(), 4, 6, vec![3]));
    assert_eq!(with(fault(FaultKind::Framing, 1, "left out"), 2), (String::new(), 3, 6, vec![]));
    assert_eq!(with(fault(FaultKind::Timeout, 1, "b"), 9), ("timeout 1".into(), 2, 2, vec![1]));
    assert_eq!(
        with(fault(FaultKind::Timeout, 0, "left out"), 2),
        ("timeout 1".into(), 1, 0, vec![0])
    );
}

#[test]
fn the_first_stage_whose_inputs_agree_is_blamed() {
    let stage = |name: &str, stage: &str, input: &str| {
        let producer = Some(Producer { stage: stage.to_owned(), inputs: vec![input.to_owned()] });
        Port { producer, ..plain(name) }
    };
    let ports = [
        stage("a", "one", "in"),
        stage("a2", "one", "in"),
        stage("b", "two", "a"),
        stage("c", "three", "b"),
        stage("d", "four", "unseen"),
    ];
    let right: &[&[u32]] = &[&[0], &[0]];
    let mut expected = batch(&ports, &[right; 5]);
    expected.first_event = 10;
    let actual =
        batch(&ports, &[&[&[1], &[0]], &[&[1], &[0]], &[&[1], &[1]], &[&[1], &[1]], &[&[0], &[1]]]);
    let tally =
        Comparison::new(ports.to_vec()).batch(&Batch::new(&[plain("in")]), &expected, &actual);
    let blame = tally.findings.iter().map(|one| {
        format!(
            "{} {} {}",
            one.event,
            one.stage.as_ref().unwrap(),
            one.consequence_of.as_deref().unwrap_or("-")
        )
    });
    assert_eq!(
        blame.collect::<Vec<_>>(),
        [
            "10 one -",
            "10 one -",
            "10 two one",
            "10 three one",
            "11 two -",
            "11 three two",
            "11 four -"
        ]
    );
    let stages = ["one", "two", "three", "four"].map(|name| tally.stages[name]);
    let stages = stages.map(|StageTally { at_fault, suspected, consequences }| {
        [at_fault, suspected, consequences]
    });
    assert_eq!(stages, [[1, 0, 0], [1, 0, 1], [0, 0, 2], [0, 1, 0]]);
}

#[test]
fn a_grammar_gives_the_record_and_finds_broken_framing() {
    let port = Port::new("p", Format::Grammar(Arc::new(Framed)));
    let expected = [0xab, 0x0102_0304, 0xcd];
    let tally = compare(&port, &expected, &[0xab, 0x0502_0304, 0xcd]);
    assert_eq!(
        (fields(&tally).as_str(), tally.findings[0].record.as_deref()),
        ("b 1 5", Some("half 3, half"))
    );
    assert_eq!(tally.ports[0].fields["half.b"].offset.constant(), Some(4));
    assert_eq!(brief(&compare(&port, &expected, &expected[..2])), "missing 2, framing 2");
    assert_eq!(brief(&compare(&port, &expected, &expected[1..])), "missing 0, framing 0");
    assert_eq!(
        brief(&compare(&port, &expected, &[&expected[..], &[0]].concat())),
        "extra 3, framing 3"
    );
    assert_eq!(brief(&compare(&port, &[1, 2], &[1, 3])), "value 1");
}

/// Allows any first word.
struct FirstIsFree;

impl Relaxation for FirstIsFree {
    fn describe(&self) -> String {
        "any first word".to_owned()
    }

    fn relax(&self, port: &str, expected: Event<'_>, actual: Event<'_>) -> Option<Relaxed> {
        let words = [&expected.words::<u32>(port)[..1], &actual.words(port)[1..]].concat();
        Some(Relaxed {
            expected: None,
            actual: Words::from_slice(32, &words),
            tolerated: vec![("first".to_owned(), 1)],
        })
    }
}

#[test]
fn a_relaxation_is_counted_and_the_rest_is_traced_to_its_origin() {
    let mut port = plain("p");
    port.relaxation = Some(Arc::new(FirstIsFree));
    port.origin =
        Some(Arc::new(|event, index| Some(format!("{}", event.words::<u32>("p")[index]))));
    let tally = compare(&port, &[1, 2], &[9, 2]);
    assert_eq!((tally.findings_total, tolerated(&tally)), (0, vec![("first", 1)]));
    assert_eq!(tally.ports[0].relaxed, ["any first word"]);
    let tally = compare(&port, &[1, 2], &[9, 3, 4]);
    assert_eq!(brief(&tally), "value 1, extra 2");
    assert_eq!(
        [&tally.findings[0].origin, &tally.findings[1].origin],
        [&Some("2".to_owned()), &None]
    );
}

#[test]
fn tallies_are_bounded_and_merge_alike_in_any_order_and_any_batches() {
    let mut ports = [Port::new("b", Format::Layout(HIT)), plain("a")];
    ports[0].producer = Some(Producer { stage: "s".to_owned(), inputs: Vec::new() });
    ports[1].overflowed = Some(|_| true);
    let run = |size: usize, comparison: Comparison, reversed: bool| {
        let tally = |first: usize| {
            let [mut expected, mut actual] = [Batch::new(&ports), Batch::new(&ports)];
            expected.first_event = first as u64;
            for event in first..first + size {
                let words = noise(12, event as u32 % 200);
                let changes = [
                    |word| word,
                    u32::swap_bytes,
                    u32::reverse_bits,
                    |word: u32| word.rotate_left(16),
                    |word| word ^ 1 << 31,
                ];
                let changed: Vec<_> = words.iter().map(|&word| changes[event % 5](word)).collect();
                for (right, wrong) in expected.streams.iter_mut().zip(&mut actual.streams) {
                    right.words.extend(&words);
                    wrong.words.extend(&changed[if event % 35 == 5 { 2 } else { 0 }..]);
                }
                expected.end_event();
                actual.end_event();
            }
            comparison.batch(&Batch::default(), &expected, &actual)
        };
        let mut firsts: Vec<_> = (0..400).step_by(size).collect();
        if reversed {
            firsts.reverse();
        }
        let merged = firsts.into_iter().map(tally).reduce(|mut total, more| {
            total.merge(more);
            total
        });
        merged.unwrap()
    };
    let whole = run(400, Comparison::new(ports.to_vec()), false);
    assert_eq!(
        (whole.findings.len(), whole.failing.len()),
        (Tally::MAX_FINDINGS, Tally::MAX_FAILING_EVENTS)
    );
    assert_eq!(
        (whole.events, whole.events_matching, &whole.failing_events()[..6]),
        (400, 68, &[1, 2, 3, 4, 5, 6][..])
    );
    for (size, reversed) in [(1, true), (8, false), (100, false), (100, true)] {
        assert!(
            run(size, Comparison::new(ports.to_vec()).for_one_run(), reversed) == whole,
            "{size}"
        );
    }
    assert!(
        serde_json::from_str::<Tally>(&serde_json::to_string(&whole).unwrap()).unwrap() == whole
    );
}
