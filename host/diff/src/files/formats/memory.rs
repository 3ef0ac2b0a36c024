//! Hex lists and the memory files of Verilog's `$readmemh` and `$readmemb`.
//!
//! ```text
//! // A comment, as after # or between /* and */.
//! @10 dead_beef 0000xx1z
//! ```

use std::io::{self, Write};

use super::{Parser, plain_hex};
use crate::files::source::Source;
use crate::files::text::digits;
use crate::files::word::{Word, number, strip_prefix};
use crate::files::{FileFormat, Link, MAX_GAP, Parsed, Place, Radix, VectorFile, quoted};
use crate::{WordSlice, bytes_per_word};

/// The most memory that the words in address gaps may take.
const MAX_GAP_BYTES: u64 = MAX_GAP * 8;

pub(super) struct Memory {
    radix: Radix,
    prefix: Prefix,
    in_comment: bool,
    /// For each `@` that leaves the sequence, the index of the next word and its address.
    jumps: Vec<(usize, u64)>,
    word: Word,
}

/// What `0x` means at the start of a word.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prefix {
    /// A zero and an unknown digit, since some words lack it.
    Digits,
    /// A prefix, since every word has it.
    Required,
    /// A prefix, in a format that has no unknown digits to confuse it with.
    Optional,
}

impl Memory {
    pub fn new(source: &Source, file: &mut VectorFile, radix: Radix) -> Self {
        let head = source.head();
        let words = words_in(&head);
        let prefixed = words.iter().filter(|word| strip_prefix(word).is_some()).count();
        let prefix = match file.format {
            FileFormat::AtlasText => Prefix::Optional,
            _ if radix == Radix::Hex && prefixed > 0 && prefixed == words.len() => Prefix::Required,
            _ => Prefix::Digits,
        };
        if prefix == Prefix::Digits && radix == Radix::Hex && prefixed > 0 {
            file.note("only some words start with 0x, so that x is read as an unknown digit");
        }
        Self { radix, prefix, in_comment: false, jumps: Vec::new(), word: Word::default() }
    }

    fn read_some(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        let is_plain = self.radix == Radix::Hex && !self.in_comment;
        if is_plain && plain_hex::read(source, file, self.prefix) {
            return Ok(true);
        }
        let Some(line) = source.next_line()? else {
            return if self.in_comment { Err("a /* comment has no end".into()) } else { Ok(false) };
        };
        let mut rest = &*line.text;
        while let Some(token) = next_token(&mut rest, &mut self.in_comment) {
            match token.strip_prefix('@') {
                Some(address) => self.jump(address, &file.links[0])?,
                None => self.push(token, line.number, file)?,
            }
        }
        Ok(true)
    }

    fn push(&mut self, token: &str, line: u64, file: &mut VectorFile) -> Parsed<()> {
        let digits = match (self.prefix, strip_prefix(token)) {
            (Prefix::Required | Prefix::Optional, Some(digits)) => digits,
            (Prefix::Required, None) => {
                return Err(format!("{} lacks the 0x of every word before it", quoted(token)));
            }
            _ => token,
        };
        self.word.parse(digits, self.radix)?;
        file.push(0, &mut self.word, Place::on_line(line)).map_err(|cause| {
            let may_be_binary =
                self.radix == Radix::Hex && token.trim_matches(['0', '1']).is_empty();
            if may_be_binary {
                format!("{cause}; if it is binary, pass --format memb")
            } else {
                cause
            }
        })
    }

    fn jump(&mut self, address: &str, link: &Link) -> Parsed<()> {
        let address = number(&address.replace('_', ""), Radix::Hex, "an address")?;
        let index = link.words_read();
        if address > index as u64 + MAX_GAP {
            return Err(format!("@{address:x} skips more than the limit of {MAX_GAP} words"));
        }
        let (start, base) = self.jumps.last().copied().unwrap_or_default();
        if address != base + (index - start) as u64 {
            if index != link.words.len() {
                return Err(format!("@{address:x} is out of sequence in a file read as a stream"));
            }
            self.jumps.push((index, address));
        }
        Ok(())
    }

    /// Puts the words at their addresses. The last one written to an address holds.
    fn arrange(&mut self, link: &mut Link) -> Parsed<()> {
        let (mut jumps, mut address) = (self.jumps.iter().peekable(), 0);
        let mut cells = Vec::with_capacity(link.words.len());
        for index in 0..link.words.len() {
            while let Some(&(_, target)) = jumps.next_if(|&&(start, _)| start == index) {
                address = target;
            }
            cells.push((address, index));
            address += 1;
        }
        cells.sort_unstable();

        let width = link.words.width();
        let size = cells.last().map_or(0, |&(address, _)| address + 1);
        if size.saturating_sub(cells.len() as u64) * bytes_per_word(width) as u64 > MAX_GAP_BYTES {
            return Err(format!("its addresses skip more than {} MiB", MAX_GAP_BYTES >> 20));
        }
        self.word.set_unknown(width);
        self.word.fit(width)?;
        let mut memory = Link::new(None, width);
        for writes in cells.chunk_by(|a, b| a.0 == b.0) {
            let (address, index) = writes[writes.len() - 1];
            for skipped in memory.words.len() as u64..address {
                let place = Place { address: Some(skipped), ..Place::on_line(Link::GAP) };
                memory.push(&self.word, place);
            }
            memory.push_copy(link, index, Place { address: Some(address), ..link.place(index) });
        }
        *link = memory;
        Ok(())
    }
}

impl Parser for Memory {
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        let goes_on = self.read_some(source, file)?;
        if self.jumps.is_empty() {
            return Ok(goes_on);
        }
        // After a jump, no word is final until the file ends.
        while self.read_some(source, file)? {}
        self.arrange(&mut file.links[0])?;
        Ok(false)
    }
}

/// The words in some text, without its comments and addresses.
pub(in crate::files) fn words_in(text: &str) -> Vec<&str> {
    let (mut words, mut in_comment) = (Vec::new(), false);
    for mut line in text.split(['\n', '\r']) {
        words.extend(std::iter::from_fn(|| next_token(&mut line, &mut in_comment)));
    }
    words.retain(|word| !word.starts_with('@'));
    words
}

/// Takes the next word or address from the rest of a line.
fn next_token<'a>(rest: &mut &'a str, in_comment: &mut bool) -> Option<&'a str> {
    loop {
        if *in_comment {
            *rest = rest.split_once("*/")?.1;
        }
        *rest = rest.trim_start();
        *in_comment = rest.starts_with("/*");
        if *in_comment {
            *rest = &rest[2..];
        } else if rest.is_empty() || rest.starts_with("//") || rest.starts_with('#') {
            return None;
        } else {
            let ends = |&(_, c): &(usize, char)| c.is_whitespace() || c == '/' || c == '#';
            let end = rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(end, _)| end);
            let token;
            (token, *rest) = rest.split_at(end);
            return Some(token);
        }
    }
}

pub(super) fn write_binary(output: &mut impl Write, words: WordSlice<'_>) -> io::Result<()> {
    (0..words.len())
        .try_for_each(|index| writeln!(output, "{}", digits(words, index, Radix::Binary)))
}
