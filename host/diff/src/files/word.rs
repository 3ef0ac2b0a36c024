//! One word, parsed from its digits.

use super::{MAX_WIDTH, Parsed, Radix, quoted};
use crate::bytes_per_word;

/// A word of any width. It is reused from one word to the next, so parsing does not allocate.
#[derive(Debug, Default)]
pub(super) struct Word {
    /// The bits that its digits span.
    pub width: u32,
    /// Its little-endian value.
    pub value: Vec<u8>,
    /// A mask of its unknown bits; empty if it has none.
    pub unknown: Vec<u8>,
    /// A mask of those unknown bits that were written `-`; empty if it has none.
    pub dont_care: Vec<u8>,
    /// The highest unknown bit that begins a digit. The rest of that digit may overhang a width.
    top_unknown: u32,
    negative: bool,
    /// Whether every bit is unknown, whatever the width turns out to be.
    spreads: bool,
}

impl Word {
    /// Takes a number with no prefix.
    pub fn parse(&mut self, text: &str, radix: Radix) -> Parsed<()> {
        if text.len() > 2 * MAX_WIDTH as usize {
            return Err(too_wide(text));
        }
        let (parsed, name) = match radix {
            Radix::Binary => (self.parse_digits(text, 1), "binary"),
            Radix::Octal => (self.parse_digits(text, 3), "octal"),
            Radix::Hex => (self.parse_digits(text, 4), "hex"),
            Radix::Decimal => (self.parse_decimal(text), "decimal"),
        };
        match parsed {
            None => Err(format!("{} is not a {name} word", quoted(text))),
            Some(()) if self.width > MAX_WIDTH => Err(too_wide(text)),
            Some(()) => Ok(()),
        }
    }

    /// Takes hex digits, with or without `0x`.
    pub fn parse_hex(&mut self, text: &str) -> Parsed<()> {
        self.parse(strip_prefix(text).unwrap_or(text), Radix::Hex)
    }

    /// Takes the bytes of a value, least significant first.
    pub fn set(&mut self, bytes: impl IntoIterator<Item = u8>, width: u32) {
        self.clear(0);
        self.value.extend(bytes);
        self.width = width;
    }

    /// Makes every bit unknown.
    pub fn set_unknown(&mut self, width: u32) {
        self.clear(width.div_ceil(8) as usize);
        self.unknown.resize(self.value.len(), 0xff);
        self.width = width;
    }

    fn clear(&mut self, bytes: usize) {
        self.value.clear();
        self.value.resize(bytes, 0);
        self.unknown.clear();
        self.dont_care.clear();
        (self.width, self.top_unknown, self.negative, self.spreads) = (0, 0, false, false);
    }

    fn parse_digits(&mut self, text: &str, bits: u32) -> Option<()> {
        let bytes = text.len() * bits as usize / 8 + 2;
        self.clear(bytes);
        let all = (1 << bits) - 1;
        for digit in text.bytes().rev().filter(|&digit| digit != b'_') {
            let position = self.width;
            let put = |target: &mut Vec<u8>, value: u32| {
                target.resize(bytes, 0);
                let [low, high, ..] = (value << (position % 8)).to_le_bytes();
                target[position as usize / 8] |= low;
                target[position as usize / 8 + 1] |= high;
            };
            match (char::from(digit).to_digit(1 << bits), digit.to_ascii_lowercase()) {
                (Some(value), _) => put(&mut self.value, value),
                (_, b'l' | b'h') if bits == 1 => {
                    put(&mut self.value, digit.eq_ignore_ascii_case(&b'h').into());
                }
                (_, b'x' | b'z' | b'u' | b'w' | b'-') => {
                    put(&mut self.unknown, all);
                    self.top_unknown = position;
                    if digit == b'-' {
                        put(&mut self.dont_care, all);
                    }
                }
                _ => return None,
            }
            self.width += bits;
        }
        (self.width > 0).then_some(())
    }

    fn parse_decimal(&mut self, text: &str) -> Option<()> {
        // This is how a simulator prints a decimal number that has unknown bits.
        if !text.is_empty() && text.bytes().all(|digit| b"xXzZuU".contains(&digit)) {
            self.set_unknown(1);
            self.spreads = true;
            return Some(());
        }
        self.clear(0);
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        for digit in digits.chars() {
            let mut carry = digit.to_digit(10)?;
            for byte in &mut self.value {
                carry += u32::from(*byte) * 10;
                (*byte, carry) = (carry as u8, carry >> 8);
            }
            self.value.extend((carry > 0).then_some(carry as u8));
        }
        self.width = significant_bits(&self.value).max(1);
        self.negative = text.starts_with('-') && !self.value.is_empty();
        (!digits.is_empty()).then_some(())
    }

    /// Whether its bits depend on the width that it is given.
    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// Lays the word out as one of `width` bits, or says that it does not fit.
    pub fn fit(&mut self, width: u32) -> Parsed<()> {
        if self.spreads {
            self.set_unknown(width);
        }
        let mut needed = significant_bits(&self.value);
        if self.negative {
            let ones: u32 = self.value.iter().map(|byte| byte.count_ones()).sum();
            needed += u32::from(ones > 1);
        }
        if !self.unknown.is_empty() {
            needed = needed.max(self.top_unknown + 1);
        }
        if needed > width {
            return Err(format!("the word needs {needed} bits, but the width is {width}"));
        }
        self.value.resize(bytes_per_word(width), 0);
        if std::mem::take(&mut self.negative) {
            negate(&mut self.value);
        }
        for bytes in [&mut self.value, &mut self.unknown, &mut self.dont_care] {
            if !bytes.is_empty() {
                bytes.truncate(width.div_ceil(8) as usize);
                if let Some(top) = bytes.get_mut(width as usize / 8) {
                    *top &= (1 << (width % 8)) - 1;
                }
                bytes.resize(bytes_per_word(width), 0);
            }
        }
        self.width = width;
        Ok(())
    }

    /// Whether two words of one width are equal in the bits that both know.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let known = |word: &Self, byte| !word.unknown.get(byte).unwrap_or(&0);
        let mut bytes = self.value.iter().zip(&other.value).enumerate();
        bytes.all(|(byte, (a, b))| (a ^ b) & known(self, byte) & known(other, byte) == 0)
    }
}

/// The digits after `0x`, if the text starts with that and has more.
pub(super) fn strip_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).filter(|digits| !digits.is_empty())
}

/// A frame number, an address or the like. `what` names it in an error.
pub(super) fn number(text: &str, radix: Radix, what: &str) -> Parsed<u64> {
    let parsed = match radix {
        Radix::Binary => u64::from_str_radix(text, 2),
        Radix::Octal => u64::from_str_radix(text, 8),
        Radix::Decimal => text.parse(),
        Radix::Hex => u64::from_str_radix(strip_prefix(text).unwrap_or(text), 16),
    };
    parsed.map_err(|_| format!("{} is not {what}", quoted(text)))
}

fn significant_bits(bytes: &[u8]) -> u32 {
    let top = bytes.iter().rposition(|&byte| byte != 0);
    top.map_or(0, |top| top as u32 * 8 + bytes[top].ilog2() + 1)
}

fn negate(bytes: &mut [u8]) {
    let mut carry = true;
    for byte in bytes {
        (*byte, carry) = (!*byte).overflowing_add(carry.into());
    }
}

fn too_wide(text: &str) -> String {
    format!("{} is wider than the limit of {MAX_WIDTH} bits", quoted(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(text: &str, radix: Radix, width: u32) -> Parsed<[Vec<u8>; 3]> {
        let mut word = Word::default();
        word.parse(text, radix)?;
        word.fit(width)?;
        Ok([word.value, word.unknown, word.dont_care])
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
}
