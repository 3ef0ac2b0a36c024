//! Single words, from their digits.

use super::*;
use crate::Words;
use crate::files::word::Word;

fn fitted(text: &str, radix: Radix, width: u32) -> Parsed<[Vec<u8>; 3]> {
    let mut word = Word::default();
    word.parse(text, radix)?;
    word.fit(width)?;
    let mut words = Words::new(width);
    word.append_to(&mut words);
    Ok([words.view().get(0), words.view().unknown(0), word.dont_care()]
        .map(|bytes| bytes.unwrap_or_default().to_vec()))
}

#[test]
fn unknown_digits_are_masked_and_may_overhang_the_width() {
    let expected = [vec![0x05, 0x0a], vec![0xf0, 0x30], vec![0xf0, 0]];
    assert_eq!(fitted("Za_-5", Radix::Hex, 14), Ok(expected));
    assert_eq!(fitted("HLU1", Radix::Binary, 4), Ok([vec![9], vec![2], vec![]]));
    assert!(fitted("x00", Radix::Hex, 8).is_err());
    assert!(fitted("12L", Radix::Hex, 16).is_err());
}

#[test]
fn a_set_bit_above_the_width_is_refused_and_a_zero_is_not() {
    assert_eq!(fitted("00001fff", Radix::Hex, 13).unwrap()[0], [0xff, 0x1f]);
    let refused = fitted("2000", Radix::Hex, 13).unwrap_err();
    assert_eq!(refused, "the word needs 14 bits, but the width is 13");
    assert_eq!(fitted("777", Radix::Octal, 9).unwrap()[0], [0xff, 1]);
}

#[test]
fn decimals_are_twos_complement_at_any_width() {
    let value = |text, width| fitted(text, Radix::Decimal, width).map(|[value, ..]| value);
    assert_eq!(value("-4", 13), Ok(vec![0xfc, 0x1f]));
    assert_eq!(value("-128", 8), Ok(vec![0x80]));
    assert_eq!(value("-0", 8), Ok(vec![0]));
    assert_eq!(value("18446744073709551617", 70), Ok(vec![1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]));
    assert!(value("-129", 8).is_err() && value("256", 8).is_err() && value("-", 8).is_err());
}
