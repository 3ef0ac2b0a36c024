//! Text taken eight bytes at a time, for the inner loops of the readers.

const fn each(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// Eight bytes read as hex digits, all at once, and how many of them from the start are such digits.
#[inline(always)]
pub(super) fn eight_digits(bytes: [u8; 8]) -> (u64, usize) {
    let text = u64::from_be_bytes(bytes);
    let ascii = text & each(0x7f);
    let between = |bytes: u64, low: u8, high: u8| {
        (bytes + each(0x80 - low)) & !(bytes + each(0x7f - high)) & each(0x80)
    };
    let letters = between(ascii | each(0x20), b'a', b'f');
    let digits = (between(ascii, b'0', b'9') | letters) & !text;
    let nibbles = (text & each(0x0f)) + (letters >> 7) * 9;
    let pairs = (nibbles | nibbles >> 4) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs | pairs >> 8) & 0x0000_ffff_0000_ffff;
    ((fours | fours >> 16) & 0xffff_ffff, (digits ^ each(0x80)).leading_zeros() as usize / 8)
}

/// The value of up to 16 hex digits.
#[inline(always)]
pub(super) fn short_hex(digits: &[u8]) -> Option<u64> {
    let Some((&first, &last)) = digits.first_chunk().zip(digits.last_chunk()) else {
        return short_number(digits, 16);
    };
    // Where the two halves overlap, they hold the same digits.
    let ((high, 8), (low, 8)) = (eight_digits(first), eight_digits(last)) else { return None };
    Some(high << (4 * (digits.len() - 8)) | low)
}

/// The value of so few digits that it fits.
#[inline(always)]
pub(super) fn short_number(digits: &[u8], radix: u8) -> Option<u64> {
    // A table, as the processor cannot predict which digits of a word are letters.
    const VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([u8::MAX; 256], 0);
        while byte < 256 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value as u8;
            }
            byte += 1;
        }
        values
    };
    digits.iter().try_fold(0, |value, &digit| {
        let digit = VALUES[usize::from(digit)];
        (digit < radix).then(|| value * u64::from(radix) + u64::from(digit))
    })
}

/// Whether the rest of a line is a comment. What a spreadsheet saves for a lost value is none.
#[inline(always)]
pub(super) fn is_comment(text: &str) -> bool {
    const LOST: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
    text.starts_with("//") || text.starts_with('#') && !LOST.iter().any(|it| text.starts_with(it))
}

/// The items of a line that blanks separate, up to a comment.
pub(super) fn items(line: &str) -> Items<'_> {
    Items { rest: line }
}

#[derive(Clone)]
pub(super) struct Items<'a> {
    rest: &'a str,
}

impl<'a> Items<'a> {
    /// The text after the last item taken.
    #[inline(always)]
    pub fn rest(&self) -> &'a str {
        self.rest
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = &'a str;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a str> {
        let bytes = self.rest.as_bytes();
        let start = bytes.iter().position(|&byte| byte != b' ' && !(9..=13).contains(&byte))?;
        if is_comment(&self.rest[start..]) {
            return None;
        }
        let item;
        (item, self.rest) = self.rest[start..].split_at(1 + until_blank(&bytes[start + 1..]));
        Some(item)
    }
}

/// The bytes before the first blank or control code.
#[inline(always)]
fn until_blank(text: &[u8]) -> usize {
    let (eights, rest) = text.as_chunks::<8>();
    for (index, &eight) in eights.iter().enumerate() {
        let eight = u64::from_le_bytes(eight);
        let blanks = eight.wrapping_sub(each(b' ' + 1)) & !eight & each(0x80);
        if blanks != 0 {
            return index * 8 + blanks.trailing_zeros() as usize / 8;
        }
    }
    eights.len() * 8 + rest.iter().take_while(|&&byte| byte > b' ').count()
}

/// Gives `found` the position of each `mark` in a line. Gives up, with `false`, at a blank or a quote.
#[inline(always)]
pub(super) fn each_mark(line: &[u8], mark: u8, mut found: impl FnMut(usize)) -> bool {
    let (eights, rest) = line.as_chunks::<8>();
    let last = rest.iter().rfold(each(b'0'), |bytes, &byte| bytes << 8 | u64::from(byte));
    let eights = eights.iter().map(|&eight| u64::from_le_bytes(eight));
    for (index, eight) in eights.chain([last]).enumerate() {
        if eight.wrapping_sub(each(b'"' + 1)) & !eight & each(0x80) != 0 {
            return false;
        }
        let others = eight ^ each(mark);
        let mut marks = !(((others & each(0x7f)) + each(0x7f)) | others) & each(0x80);
        while marks != 0 {
            found(index * 8 + marks.trailing_zeros() as usize / 8);
            marks &= marks - 1;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_the_hex_digits_are_taken_at_every_length_and_position() {
        for (length, byte) in (1..=16).flat_map(|length| (0..=255).map(move |byte| (length, byte)))
        {
            for position in 0..length {
                let mut text = b"fF09aA5c7Be1234d"[..length].to_vec();
                text[position] = byte;
                let plainly = || u64::from_str_radix(str::from_utf8(&text).unwrap(), 16).unwrap();
                assert_eq!(short_hex(&text), byte.is_ascii_hexdigit().then(plainly));
                if let Ok(eight) = text[..].try_into() {
                    let count = if byte.is_ascii_hexdigit() { 8 } else { position };
                    assert_eq!(eight_digits(eight).1, count);
                }
            }
        }
    }

    #[test]
    fn exactly_the_marks_are_found() {
        for (position, byte) in (0..11).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
            let (mut line, mut found) = (*b",-,,a+,,\xac,,", Vec::new());
            line[position] = byte;
            assert_eq!(each_mark(&line, b',', |at| found.push(at)), byte > b'"');
            assert!(byte <= b'"' || found.into_iter().eq(memchr::memchr_iter(b',', &line)));
        }
    }

    #[test]
    fn items_end_at_blanks_and_a_control_code_is_not_one() {
        let line = " é\t0123456789abcdef!  1\0 a#b // c";
        assert_eq!(items(line).collect::<Vec<_>>(), ["é", "0123456789abcdef!", "1", "\0", "a#b"]);
    }
}
