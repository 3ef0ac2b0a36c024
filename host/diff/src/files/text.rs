//! Words as digits.

use std::io::{self, Write};

use super::Radix;
use super::word::Word;
use crate::{WordSlice, Words};

const DIGITS: &[u8; 16] = b"0123456789abcdef";

/// The word at `index` in zero-padded lower-case hex, with `x` for a digit that has an unknown bit.
///
/// # Panics
/// If there is no such word.
pub fn hex(words: WordSlice<'_>, index: usize) -> String {
    digits(words, index, Radix::Hex)
}

/// As [`hex`], or in binary.
pub(super) fn digits(words: WordSlice<'_>, index: usize, radix: Radix) -> String {
    let word = words.slice(index..index + 1);
    let bits = if radix == Radix::Binary { 1 } else { 4 };
    let at = |bytes: &[u8], bit: usize| bytes[bit / 8] >> (bit % 8) & ((1 << bits) - 1);
    let unknown = word.unknown(0);
    let digit = |bit| match unknown {
        Some(mask) if at(mask, bit) != 0 => 'x',
        _ => DIGITS[usize::from(at(word.bytes(), bit))].into(),
    };
    (0..words.width() as usize).step_by(bits).rev().map(digit).collect()
}

/// Writes each word as [`hex()`] gives it, on a line of its own.
pub fn write_hex(output: &mut impl Write, words: WordSlice<'_>) -> io::Result<()> {
    const WORDS_AT_A_TIME: usize = 4096;
    let line = words.width().div_ceil(4) as usize + 1;
    let mut text = Vec::new();
    for start in (0..words.len()).step_by(WORDS_AT_A_TIME) {
        let block = words.slice(start..words.len().min(start + WORDS_AT_A_TIME));
        text.resize(block.len() * line, b'\n');
        for (index, (word, line)) in block.iter().zip(text.chunks_exact_mut(line)).enumerate() {
            let [digits @ .., _] = line else { continue };
            if block.unknown(index).is_some() {
                digits.copy_from_slice(hex(block, index).as_bytes());
                continue;
            }
            let (odd, pairs) = digits.as_rchunks_mut::<2>();
            if let [top] = odd {
                *top = DIGITS[usize::from(word[pairs.len()] & 15)];
            }
            for (pair, &byte) in pairs.iter_mut().rev().zip(word) {
                *pair = [byte >> 4, byte & 15].map(|digit| DIGITS[usize::from(digit)]);
            }
        }
        output.write_all(&text)?;
    }
    Ok(())
}

/// A word of `width` bits from its hex digits, with or without `0x`.
pub fn parse_hex(text: &str, width: u32) -> Result<Words, String> {
    let (mut word, mut words) = (Word::default(), Words::new(width));
    word.parse_hex(text)?;
    word.fit(width)?;
    word.append_to(&mut words);
    Ok(words)
}
