//! ATLAS EF Tracking test vectors: 64-bit words, bare or as a hex list. Bare words of other widths are read
//! in the same way.

use std::io::{self, Write};

use super::Parser;
use crate::files::input::Input;
use crate::files::word::Word;
use crate::files::{ByteOrder, FileFormat, Parsed, Place, ReadOptions, VectorFile, hex};
use crate::{WordSlice, bytes_per_word};

/// The top byte of the word that opens an event.
const HEADER_FLAG: u8 = 0xab;

pub(super) struct BareWords {
    /// The bytes in a word.
    size: usize,
    order: ByteOrder,
    word: Word,
}

pub(super) fn recognise(bytes: &[u8]) -> bool {
    matches!(bytes, [HEADER_FLAG, ..] | [_, _, _, _, _, _, _, HEADER_FLAG, ..])
}

impl BareWords {
    pub fn new(input: &Input, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        if file.format == FileFormat::Raw {
            let said = options.width.zip(options.byte_order);
            let (width, order) = said.ok_or("raw words need --width and --byte-order")?;
            return Ok(Self { size: bytes_per_word(width), order, word: Word::default() });
        }
        file.state_width(64);
        let ends = input.pending().first_chunk::<8>().map(|word| [word[0], word[7]]);
        let order = match (options.byte_order, ends.map(|ends| ends.map(|end| end == HEADER_FLAG)))
        {
            (Some(order), _) => order,
            (None, Some([true, false]) | None) => ByteOrder::Big,
            (None, Some([false, true])) => ByteOrder::Little,
            (None, Some(_)) => {
                return Err("the first word does not show the byte order: pass --byte-order".into());
            }
        };
        Ok(Self { size: 8, order, word: Word::default() })
    }
}

impl Parser for BareWords {
    fn advance(&mut self, input: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        let size = self.size;
        for bytes in input.pending().chunks_exact(size) {
            match self.order {
                ByteOrder::Big => self.word.set(bytes.iter().rev().copied(), size as u32 * 8),
                ByteOrder::Little => self.word.set(bytes.iter().copied(), size as u32 * 8),
            }
            let pushed = file.push(0, &mut self.word, Place::default());
            pushed.map_err(|cause| format!("word {}: {cause}", file.links[0].words_read()))?;
        }
        input.advance(input.pending().len() / size * size);
        let goes_on = input.fill()?;
        match input.pending().len() {
            rest @ 1.. if !goes_on => {
                let whole = file.links[0].words_read();
                Err(format!("after {whole} words it ends with {rest} of a word's {size} bytes"))
            }
            _ => Ok(goes_on),
        }
    }
}

pub(super) fn write_text(output: &mut impl Write, words: WordSlice<'_>) -> io::Result<()> {
    (0..words.len()).try_for_each(|index| writeln!(output, "{:0>16}", hex(words, index)))
}

pub(super) fn write_binary(
    output: &mut impl Write,
    words: WordSlice<'_>,
    order: ByteOrder,
) -> io::Result<()> {
    words.iter().try_for_each(|word| {
        let mut bytes = [0; 8];
        bytes[..word.len()].copy_from_slice(word);
        if order == ByteOrder::Big {
            bytes.reverse();
        }
        output.write_all(&bytes)
    })
}
