//! The one rule for tolerances and pairing: unwritten words, infinities, any order, and records.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::relax::{Judgement, Leeway, Pairs, Record, RecordRule, Term};
use crate::{Allowance, Event, Kind, Order, Relaxation, Within};

const UNWRITTEN: u32 = 0xa5a5_a5a5;

fn allowing(layout: Layout<'static>, within: Within) -> Port {
    let allowances = layout.fields.iter().map(|&field| Allowance { field, within }).collect();
    Port { allowances, ..Port::new("p", Format::Layout(layout)) }
}

/// Compares one event from a target whose buffers held the marker.
fn on_device<T: zerocopy::IntoBytes + zerocopy::Immutable>(port: &Port, sides: [&[T]; 2]) -> Tally {
    let ports = std::slice::from_ref(port);
    let [expected, mut actual] = sides.map(|words| {
        let mut batch = Batch::new(ports);
        batch.streams[0].words.extend(words);
        batch.end_event();
        batch
    });
    actual.marker = Some(0xa5);
    compare_batches(ports, &expected, &actual)
}

#[test]
fn an_unwritten_word_is_missing_whatever_the_tolerance() {
    for within in [Within::Real(0.5), Within::Raw(u64::MAX), Within::Anything] {
        for order in [Order::Sequence, Order::Indexed, Order::Any] {
            let port = Port { order, ..allowing(FLOAT, within) };
            assert_eq!(brief(&on_device(&port, [&[0], &[UNWRITTEN]])), "missing 0");
            let tally = on_device(&port, [&[0x4000_0000, 0], &[0x4000_0000, UNWRITTEN]]);
            assert_eq!((tally.findings_total, tally.findings[0].kind), (1, Kind::Missing));
            assert_eq!(brief(&on_device(&port, [&[UNWRITTEN, 0], &[UNWRITTEN, 1]])), "");
        }
    }
}

#[test]
fn a_short_word_may_equal_the_marker_by_chance_but_its_neighbour_may_not() {
    let port = allowing(HALF, Within::Raw(1));
    let tally = on_device::<u16>(&port, [&[0xa5a4, 7], &[0xa5a5, 7]]);
    assert_eq!(tally.findings_total, 0);
    assert!(tolerated(&tally).contains(&("lone words that equal the marker", 1)));
    let tally = on_device::<u16>(&port, [&[0xa5a4, 0xa5a4, 7], &[0xa5a5, 0xa5a5, 7]]);
    assert_eq!(brief(&tally), "missing 0, missing 1");
    let twelve_bits = Port::new("p", Format::Bits(12));
    assert_eq!(brief(&on_device::<u16>(&twelve_bits, [&[0x5a5, 7], &[0xa5a5, 7]])), "missing 0");
}

#[test]
fn no_tolerance_reaches_an_infinity() {
    for within in [Within::Raw(1), Within::Raw(u64::MAX), Within::Real(f64::INFINITY)] {
        let agree = |pair: [f32; 2]| {
            compare(&allowing(FLOAT, within), &[pair[0].to_bits()], &[pair[1].to_bits()])
                .findings
                .is_empty()
        };
        assert!(agree([f32::INFINITY; 2]) && agree([f32::MAX, f32::MAX.next_down()]));
        assert!(!agree([f32::MAX, f32::INFINITY]) && !agree([f32::NEG_INFINITY, f32::MIN]));
        assert!(!agree([f32::NEG_INFINITY, f32::INFINITY]));
    }
}

#[test]
fn a_tolerance_reports_the_largest_error_that_it_let_pass() {
    let tally =
        compare(&allowing(HIT, Within::Real(1.0)), &[0, 0, 0], &[0x03_0001, 0xff_0000, 0x09_0000]);
    let largest =
        tally.ports[0].largest_tolerated.iter().map(|(what, error)| format!("{what} {error}"));
    assert_eq!(largest.collect::<Vec<_>>(), ["x within tolerance 1.0", "z within tolerance 0.75"]);
}

#[test]
fn a_wrong_field_is_found_in_a_long_event_in_any_order() {
    let port = Port { order: Order::Any, ..plain("p") };
    let expected = noise(5000, 0);
    let actual: Vec<_> = expected.iter().rev().map(|word| word ^ 1).collect();
    assert_eq!(compare(&port, &expected, &actual).ports[0].bits.keys().collect::<Vec<_>>(), [&0]);
}

/// Each word holds two records, in any order. Their field `a` may be off by 1.
struct Halves([Term; 2]);

impl RecordRule for Halves {
    fn terms(&self) -> &[Term] {
        &self.0
    }

    fn leeway(&self, term: usize, _: [&[u64]; 2]) -> Option<Leeway> {
        (term == 0).then_some(Leeway::new(Within::Raw(1), "near"))
    }

    fn key(&self, record: &[u64]) -> Vec<u64> {
        vec![record[0] >> 8]
    }
}

impl Relaxation for Halves {
    fn describe(&self) -> String {
        "halves in any order".to_owned()
    }

    /// It forgets every word after the third.
    fn judge(&self, _: &str, _: Event<'_>, _: Event<'_>, judgement: &mut Judgement<'_>) {
        let records = judgement.words().map(|words| {
            let half = |at: usize| Record::default().with(words, at / 2, at as u32 % 2 * 16, 16);
            (0..2 * words.len().min(3)).map(half).collect::<Vec<_>>()
        });
        let records = records.each_ref().map(Vec::as_slice);
        let pairs = Pairs::of_same(self, records).with_nearest(self, records, 0);
        judgement.compare_pairs(self, &pairs, records);
    }
}

fn halves() -> Port {
    let rule = Halves([0, 1].map(|at| Term { value: 0, field: HALF.fields[at] }));
    Port { relaxation: Some(Arc::new(rule)), ..Port::new("p", Format::Grammar(Arc::new(Framed))) }
}

#[test]
fn a_relaxed_finding_shows_the_word_that_the_target_wrote() {
    let tally = compare(&halves(), &[0x0110_0220, 0x0330_0440], &[0x0441_0111, 0x0220_0930]);
    let finding = &tally.findings[0];
    assert_eq!((brief(&tally).as_str(), fields(&tally).as_str()), ("value 1", "b 3 9"));
    assert_eq!(finding.actual.as_deref(), Some("02200930"));
    assert_eq!(tolerated(&tally), [("near", 2), ("records out of order", 1)]);
}

#[test]
fn a_relaxation_hides_no_unwritten_word_and_none_that_it_forgets() {
    let tally = on_device(&halves(), [&[1, 0xa5a4_a5a4], &[1, UNWRITTEN]]);
    assert_eq!(brief(&tally), "missing 1");
    assert_eq!(brief(&compare(&halves(), &[1, 2, 3, 4], &[1, 2, 3, 5])), "value 3");
}

/// Whether some order of `actual` is within 1 of `expected` in both fields, by trying them all.
fn some_order_fits(expected: &[[u8; 2]], actual: &[[u8; 2]]) -> bool {
    let Some((first, rest)) = expected.split_first() else { return actual.is_empty() };
    (0..actual.len()).any(|at| {
        (0..2).all(|field| first[field].abs_diff(actual[at][field]) <= 1)
            && some_order_fits(rest, &[&actual[..at], &actual[at + 1..]].concat())
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_order_matches_just_when_some_order_does(words in vec([[0..4_u8, 0..4], [0..4_u8, 0..4]], 1..7)) {
        let [expected, actual] = [0, 1].map(|side| words.iter().map(|pair| pair[side]).collect::<Vec<_>>());
        let port = Port { order: Order::Any, ..allowing(HALF, Within::Raw(1)) };
        let tally = on_device(&port, [&expected, &actual]);
        prop_assert_eq!(tally.findings_total == 0, some_order_fits(&expected, &actual));
    }
}
