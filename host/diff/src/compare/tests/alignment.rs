use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::compare::align::{Pairing, by_index, in_sequence};
use crate::compare::rule::Rule;
use crate::compare::sides::Sides;
use crate::{Kind, Order};

fn sequence(expected: &[u32], actual: &[u32]) -> Tally {
    compare(&plain("p"), expected, actual)
}

fn kinds(tally: &Tally) -> Vec<(Kind, u64)> {
    tally.ports[0].kinds.clone().into_iter().collect()
}

#[test]
fn one_fault_is_one_finding_wherever_it_is() {
    for count in [2, 3, 9, 100] {
        let expected = noise(count, 0);
        for at in 0..count {
            let edited = |edit: &dyn Fn(&mut Vec<u32>)| {
                let mut actual = expected.clone();
                edit(&mut actual);
                brief(&sequence(&expected, &actual))
            };
            assert_eq!(edited(&|words| _ = words.remove(at)), format!("missing {at}"));
            assert_eq!(edited(&|words| words.insert(at, words[at])), format!("extra {}", at + 1));
            assert_eq!(edited(&|words| words.insert(at, 7)), format!("extra {at}"));
            assert_eq!(edited(&|words| words[at] ^= 1), format!("value {at}"));
            assert_eq!(edited(&|words| words[at] = words[(at + 1) % count]), format!("value {at}"));
        }
    }
}

#[test]
fn wrong_values_are_not_explained_by_chance_matches() {
    let counter: Vec<u32> = (0..256).collect();
    for mask in [1, 2, 0x10, 0x80, 0xff, 0x100] {
        let actual: Vec<_> = counter.iter().map(|word| word ^ mask).collect();
        assert_eq!(kinds(&sequence(&counter, &actual)), [(Kind::Value, 256)], "{mask:#x}");
    }
    let expected = [noise(300, 0), vec![0; 400]].concat();
    let stuck = [&expected[..10], &[0; 256], &expected[266..]].concat();
    assert_eq!(kinds(&sequence(&expected, &stuck)), [(Kind::Value, 256)]);
}

#[test]
fn long_gaps_are_found_beside_other_faults() {
    let expected = noise(200_000, 0);
    let mut actual = expected.clone();
    actual.splice(150_000..150_000, noise(700, 1));
    actual.drain(20_000..25_000);
    actual[19_995..20_000].fill(1);
    actual[180_000] = 1;
    let tally = sequence(&expected, &actual);
    assert_eq!(kinds(&tally), [(Kind::Value, 6), (Kind::Missing, 5000), (Kind::Extra, 700)]);
}

#[test]
fn a_gap_of_any_length_is_found_if_it_evens_the_ends() {
    let expected = noise(300_000, 0);
    let mut actual = [&expected[..10], &expected[200_010..]].concat();
    actual[5000] = 0;
    assert_eq!(kinds(&sequence(&expected, &actual)), [(Kind::Value, 1), (Kind::Missing, 200_000)]);
}

#[test]
fn gaps_are_found_among_zeros() {
    let mut expected = vec![0; 2000];
    expected.iter_mut().step_by(50).zip(1..).for_each(|(word, value)| *word = value);
    let mut actual = expected.clone();
    actual.drain(110..113);
    actual[1497] = 0;
    assert_eq!(kinds(&sequence(&expected, &actual)), [(Kind::Value, 1), (Kind::Missing, 3)]);
}

#[test]
fn every_word_repeated_or_every_other_lost_is_told_as_such() {
    let words = noise(500, 0);
    let twice: Vec<_> = words.iter().flat_map(|&word| [word, word]).collect();
    assert_eq!(kinds(&sequence(&words, &twice)), [(Kind::Extra, 500)]);
    let half: Vec<_> = words.iter().copied().step_by(2).collect();
    assert_eq!(kinds(&sequence(&words, &half)), [(Kind::Missing, 250)]);
}

#[test]
fn a_shift_is_measured_and_a_lost_word_is_none() {
    let words = noise(100, 0);
    let shift = |actual: &[u32]| sequence(&words, actual).ports[0].shift.map(|shift| shift.min);
    assert_eq!(shift(&[&[0; 3], &words[..97]].concat()), Some(3));
    assert_eq!(shift(&[&[0; 3], &words[..]].concat()), Some(3));
    assert_eq!(shift(&[&words[1..], &[0]].concat()), Some(-1));
    assert_eq!(shift(&words[1..]), None);
    assert_eq!(shift(&words[..90]), None);
    assert_eq!(shift(&[&words[..10], &words[12..]].concat()), None);
    assert_eq!(shift(&[&words[..80], &words[81..], &[0]].concat()), None);
}

#[test]
fn an_array_is_compared_index_by_index_unless_its_length_is_wrong() {
    let port = Port { order: Order::Indexed, ..plain("p") };
    assert_eq!(
        brief(&compare(&port, &[1, 2, 3, 4, 5], &[2, 3, 4, 5, 6])),
        "value 0, value 1, value 2, value 3, value 4"
    );
    assert_eq!(brief(&compare(&port, &[1, 2, 3], &[2, 3])), "missing 0");
    assert_eq!(brief(&compare(&port, &[1], &[1, 1])), "extra 1");
}

#[test]
fn any_order_still_counts_each_word() {
    let port = Port { order: Order::Any, ..plain("p") };
    let any = |expected: &[u32], actual: &[u32]| brief(&compare(&port, expected, actual));
    assert_eq!(any(&[1, 2, 2, 3], &[2, 3, 1, 2]), "");
    assert_eq!(any(&[1, 2, 2, 3], &[3, 2, 1]), "missing 2");
    assert_eq!(any(&[1, 2], &[2, 1, 1]), "extra 2");
    assert_eq!(any(&[1, 2, 2], &[1, 1, 2]), "value 2");
    let tally = compare(&port, &[0xff00, 5, 0x00ff], &[0x00fe, 5, 0xfe00]);
    let partners: Vec<_> = tally.findings.iter().map(|one| (one.index, one.actual_index)).collect();
    assert_eq!(partners, [(0, Some(2)), (2, Some(0))]);

    let (expected, mut actual) = (noise(1000, 0), noise(1000, 0));
    actual.reverse();
    assert_eq!(any(&expected, &actual), "");
    actual[..400].copy_from_slice(&noise(400, 1));
    assert_eq!(
        kinds(&compare(&port, &expected, &actual[1..])),
        [(Kind::Value, 399), (Kind::Missing, 1)]
    );
}

proptest! {
    #![proptest_config(seeded())]

    /// This is what keeps a wrong word from passing, however poor the alignment.
    #[test]
    fn spans_cover_both_sides_once_and_only_equal_words_are_the_same(
        expected in vec(0..3_u32, 0..200),
        edits in vec((any::<prop::sample::Index>(), 0..30_usize, vec(0..3_u32, 0..30)), 0..6),
    ) {
        let mut actual = expected.clone();
        for (at, lost, added) in edits {
            let at = at.index(actual.len() + 1);
            actual.splice(at..actual.len().min(at + lost), added);
        }
        let rule = &Rule::new(&plain("p"));
        let words = [&expected, &actual].map(|words| Words::from_slice(32, words));
        let sides = Sides::new(rule, words[0].view(), words[1].view());
        for spans in [in_sequence(sides), by_index(sides)] {
            let mut end = (0, 0);
            for span in spans {
                prop_assert!(span.len > 0 && (span.expected, span.actual) == end);
                end = span.end();
                let mut pairs = expected[span.expected..end.0].iter().zip(&actual[span.actual..end.1]);
                prop_assert!(pairs.all(|(left, right)| (left == right) == (span.pairing == Pairing::Same)));
            }
            prop_assert_eq!(end, (expected.len(), actual.len()));
        }
    }

    #[test]
    fn faults_that_lie_apart_are_one_finding_each(faults in vec((0..3, 5..60_usize), 1..40)) {
        let expected = noise(faults.iter().map(|(_, run)| run + 1).sum(), 0);
        let (mut actual, mut rest) = (Vec::new(), &expected[..]);
        for &(fault, run) in &faults {
            actual.extend(match fault { 0 => vec![], 1 => vec![rest[0]; 2], _ => vec![!rest[0]] });
            actual.extend(&rest[1..=run]);
            rest = &rest[run + 1..];
        }
        prop_assert_eq!(sequence(&expected, &actual).findings_total, faults.len() as u64);
    }

    #[test]
    fn any_order_matches_just_when_the_sorted_words_do(mut expected in vec(0..3_u32, 0..6), mut actual in vec(0..3_u32, 0..6)) {
        let tally = compare(&Port { order: Order::Any, ..plain("p") }, &expected, &actual);
        expected.sort_unstable();
        actual.sort_unstable();
        prop_assert_eq!(tally.findings_total == 0, expected == actual);
    }
}

#[test]
fn a_lost_record_is_not_compared_with_the_next() {
    let mut array = plain("slots");
    array.order = crate::Order::Indexed;
    let [a, b, c, d] = noise(4, 5)[..] else { unreachable!() };
    assert_eq!(brief(&compare(&array, &[a, b, c, 0, 0], &[a, c, 0, 0, 0])), "missing 1");
    assert_eq!(brief(&compare(&array, &[a, b, c, 0], &[a, d, b, c])), "extra 1");
    assert_eq!(brief(&compare(&array, &[a, b, c, d], &[a, c, d, d])), "value 1, value 2");
    // The last word is a footer, whose count of words has changed too.
    assert_eq!(brief(&compare(&plain("list"), &[a, b, c, 4], &[a, c, 3])), "missing 1, value 3");
}
