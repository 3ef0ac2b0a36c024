use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::{Allowance, BitTally, Kind, Order, Spread, Within, bytes_per_word};

fn hit() -> Port {
    Port::new("hit", Format::Layout(HIT))
}

fn allowing(layout: Layout<'static>, field: &str, within: Within) -> Port {
    let allowances = vec![Allowance { field: *layout.field(field).unwrap(), within }];
    Port { allowances, ..Port::new("p", Format::Layout(layout)) }
}

fn agree(port: &Port, expected: u32, actual: u32) -> bool {
    compare(port, &[expected], &[actual]).findings_total == 0
}

/// Compares three words, with these unknown bits in the second of each side.
fn with_unknown(port: &Port, masks: [u32; 2]) -> Tally {
    let ports = std::slice::from_ref(port);
    let [expected, actual] = masks.map(|mask| {
        let mut batch = Batch::new(ports);
        for (word, mask) in [(1_u32, 0), (0, mask), (3, 0)] {
            batch.streams[0].words.push_masked(&word.to_le_bytes(), &mask.to_le_bytes());
        }
        batch.end_event();
        batch
    });
    compare_batches(ports, &expected, &actual)
}

#[test]
fn every_bit_of_every_word_counts_at_every_width() {
    for width in [1, 8, 12, 32, 45, 64, 70, 96, 464] {
        let ports = [Port::new("p", Format::Bits(width))];
        let mut expected = Batch::new(&ports);
        expected.streams[0].words.grow::<u8>(if width > 96 { 5 } else { 5000 }).fill(0);
        expected.end_event();
        for (bit, index) in
            (0..width).zip([0, 1, 255, 256, 257, 4096, 4097, 4999].into_iter().cycle())
        {
            let (mut actual, index) = (expected.clone(), index % expected.streams[0].words.len());
            actual.streams[0].words.bytes_mut()[index * bytes_per_word(width) + bit as usize / 8] =
                1 << (bit % 8);
            let tally = compare_batches(&ports, &expected, &actual);
            assert_eq!(
                (brief(&tally), fields(&tally)),
                (format!("value {index}"), format!("bit {bit} 0 1"))
            );
        }
    }
}

#[test]
fn a_finding_names_the_fields_that_differ() {
    let tally = compare(&hit(), &[0x00ff_0102], &[0x0002_0103]);
    assert_eq!(fields(&tally), "x 2 3, z -1 2");
    let (finding, z) = (&tally.findings[0], &tally.findings[0].fields[1]);
    assert_eq!(
        [&finding.expected, &finding.actual].map(Option::as_deref),
        [Some("00ff0102"), Some("00020103")]
    );
    let reals = [&z.expected_real, &z.actual_real, &z.difference].map(Option::as_deref);
    assert_eq!((reals, z.ulps, z.float), ([Some("-0.25"), Some("0.5"), Some("0.75")], None, false));
    assert_eq!(fields(&compare(&hit(), &[9, 0x0102], &[9])), "x 2 -, y 1 -, z 0 -");
}

#[test]
fn without_fields_the_bits_are_named() {
    assert_eq!(fields(&compare(&plain("p"), &[0x50], &[0x8000_00a0])), "bit 31 0 1, bits 7:4 5 10");
    assert_eq!(fields(&compare(&plain("p"), &[0], &[0x000a_aaaa])), "bits 19:1 0 349525");
}

#[test]
fn padding_is_ignored_and_counted_unless_the_port_says_otherwise() {
    let tally = compare(&hit(), &[1, 2, 3], &[0x0100_0001, 2, 0x8000_0003]);
    assert_eq!((tally.findings_total, tolerated(&tally)), (0, vec![("padding bits", 2)]));
    assert!(!agree(&hit(), 0, 0x0080_0000));
    let strict = Port { padding_ignored: false, ..hit() };
    assert_eq!(fields(&compare(&strict, &[0], &[0x0100_0001])), "x 0 1, bit 24 0 1");
}

#[test]
fn all_nans_are_equal_and_nothing_else_is() {
    let port = Port::new("e", Format::Layout(FLOAT));
    let tally = compare(&port, &[0x7fc0_0000], &[0xff80_0001]);
    assert_eq!((tally.findings_total, tolerated(&tally)), (0, vec![("e another NaN", 1)]));
    for (expected, actual) in [(f32::NAN, f32::INFINITY), (1.0, f32::NAN), (0.0, -0.0), (1.0, -1.0)]
    {
        assert!(!agree(&port, expected.to_bits(), actual.to_bits()), "{expected} {actual}");
    }
    let any = Port { order: Order::Any, ..port };
    assert_eq!(
        brief(&compare(&any, &[0x7fc0_0000, 5, 0xbf80_0000], &[0xbf80_0000, 0xffc0_0000, 5])),
        ""
    );
}

#[test]
fn floats_are_told_with_their_difference_and_ulps() {
    let port = Port::new("e", Format::Layout(FLOAT));
    let tally = compare(&port, &[0.1_f32.to_bits(), 1], &[0.1_f32.to_bits() + 2, 0x8000_0001]);
    let field = &tally.findings[0].fields[0];
    let reals = [&field.expected_real, &field.actual_real, &field.difference].map(Option::as_deref);
    assert_eq!(
        (reals, field.ulps),
        ([Some("0.1"), Some("0.10000002"), Some("1.4901161e-8")], Some(2))
    );
    assert_eq!(tally.ports[0].fields["e"].offset, Spread { count: 2, min: -3, max: 2 });
    assert_eq!(compare(&port, &[0], &[f32::NAN.to_bits()]).findings[0].fields[0].ulps, None);
}

#[test]
fn an_allowance_reaches_just_to_its_limit_and_only_in_its_field() {
    let raw = allowing(HIT, "y", Within::Raw(2));
    assert!(agree(&raw, 0x0500, 0x0700) && agree(&raw, 0x0500, 0x0300));
    assert!(
        !agree(&raw, 0x0500, 0x0800) && !agree(&raw, 0xff00, 0) && !agree(&raw, 0x0500, 0x0601)
    );
    assert_eq!(fields(&compare(&raw, &[0x0500], &[0x0601])), "x 0 1");
    let real = allowing(HIT, "z", Within::Real(0.5));
    assert!(agree(&real, 0x00ff_0000, 0x0001_0000) && !agree(&real, 0x00ff_0000, 0x0002_0000));
    let float = allowing(FLOAT, "e", Within::Real(0.5));
    let near = |expected: f32, actual: f32| agree(&float, expected.to_bits(), actual.to_bits());
    assert!(near(4.0, 4.5) && near(4.0, 3.5) && near(f32::INFINITY, f32::INFINITY));
    assert!(
        !near(4.0, 4.51)
            && !near(-4.0, 4.0)
            && !near(4.0, f32::NAN)
            && !near(f32::MAX, f32::INFINITY)
    );
    assert!(!agree(&allowing(FLOAT, "e", Within::Raw(1)), f32::INFINITY.to_bits(), 0x7f80_0001));
}

#[test]
fn what_was_allowed_is_counted_even_after_a_lost_word() {
    let port = allowing(HIT, "y", Within::Anything);
    let tally = compare(&port, &[1, 2, 3, 4, 5], &[1, 0x0903, 4, 0x0905]);
    assert_eq!((brief(&tally).as_str(), tolerated(&tally)), ("missing 1", vec![("y masked", 2)]));
    assert_eq!(tally.ports[0].relaxed, ["y masked"]);
}

#[test]
fn an_unknown_bit_never_matches_unless_it_is_masked() {
    for order in [Order::Sequence, Order::Indexed, Order::Any] {
        for masks in [
            [0x0100, 0],
            [0, 0x0100],
            [0x0100, 0x0100],
            [0x0100_0000, 0x0100],
            [0x0100, 0x0100_0000],
        ] {
            assert_eq!(brief(&with_unknown(&Port { order, ..hit() }, masks)), "unknown 1");
            let masked = Port { order, ..allowing(HIT, "y", Within::Anything) };
            assert_eq!(brief(&with_unknown(&masked, masks)), "");
            assert_eq!(
                brief(&with_unknown(
                    &Port { order, ..allowing(HIT, "y", Within::Raw(255)) },
                    masks
                )),
                "unknown 1"
            );
        }
    }
    let tally = with_unknown(&hit(), [0, 0x0100]);
    assert_eq!(tally.ports[0].kinds.iter().collect::<Vec<_>>(), [(&Kind::Unknown, &1)]);
    assert_eq!(
        tally.failing[0].ports["hit"].iter().collect::<Vec<_>>(),
        [(&"(unknown)".to_owned(), &1)]
    );
    assert_eq!(
        (fields(&tally).as_str(), tally.findings[0].actual.as_deref()),
        ("y 0 -", Some("00000x00"))
    );
}

#[test]
fn wrong_values_are_counted_by_field_and_bit() {
    let expected: Vec<u32> = (0..1000).map(|index| (index % 256) << 8).collect();
    let plus_one: Vec<_> = expected.iter().map(|word| (word + 0x100) & 0xff00 | 1).collect();
    let port = &compare(&hit(), &expected, &plus_one).ports[0];
    assert_eq!(port.fields.keys().collect::<Vec<_>>(), ["x", "y"]);
    assert_eq!(port.fields["y"].offset, Spread { count: 1000, min: 1, max: 1 });
    assert_eq!(port.bits[&0], BitTally { raised: 1000, cleared: 0, toggles: false });
    assert_eq!(port.bits[&8], BitTally { raised: 500, cleared: 500, toggles: true });
    assert_eq!((port.bits.len(), port.kinds[&Kind::Value]), (9, 1000));
}

#[test]
fn swaps_and_offsets_are_counted() {
    let counts = |change: fn(u32) -> u32| {
        let expected = noise(50, 0);
        let actual: Vec<_> = expected.iter().map(|&word| change(word)).collect();
        let port = compare(&plain("p"), &expected, &actual).ports.remove(0);
        (
            [port.bytes_swapped, port.halves_swapped, port.bits_reversed],
            port.offset.unwrap().constant(),
        )
    };
    assert_eq!(counts(u32::swap_bytes), ([50, 0, 0], None));
    assert_eq!(counts(|word| word.rotate_left(16)), ([0, 50, 0], None));
    assert_eq!(counts(u32::reverse_bits), ([0, 0, 50], None));
    assert_eq!(counts(|word| word.wrapping_sub(1 << 30)), ([0, 0, 0], Some(-1 << 30)));
}

proptest! {
    #![proptest_config(seeded())]

    /// The rule said again in plain arithmetic: x exact, y masked, z within 2, the top byte padding.
    #[test]
    fn a_word_passes_just_when_its_rule_says_so(
        words in vec((any::<u32>(), 0..3_usize, 0..32_u32), 1..4),
        order in prop::sample::select(vec![Order::Sequence, Order::Indexed, Order::Any]),
    ) {
        let mut port = Port { order, ..allowing(HIT, "y", Within::Anything) };
        port.allowances.extend(allowing(HIT, "z", Within::Raw(2)).allowances);
        let ports = [port];
        let (mut expected, mut actual, mut passes) = (Batch::new(&ports), Batch::new(&ports), true);
        for (word, change, bit) in words {
            let [flipped, left_unknown, right_unknown] = [0, 1, 2].map(|kind| u32::from(change == kind) << bit);
            expected.streams[0].words.push_masked(&word.to_le_bytes(), &left_unknown.to_le_bytes());
            actual.streams[0].words.push_masked(&(word ^ flipped).to_le_bytes(), &right_unknown.to_le_bytes());
            passes &= matches!((change, bit), (_, 8..16 | 24..) | (0, 16 | 17));
        }
        expected.end_event();
        actual.end_event();
        prop_assert_eq!(compare_batches(&ports, &expected, &actual).findings_total == 0, passes);
    }
}
