//! ATLAS EF Tracking test vectors: 64-bit words, bare or as a hex list.

use std::io::{self, Write};

use super::Parser;
use crate::WordSlice;
use crate::files::source::Source;
use crate::files::word::Word;
use crate::files::{ByteOrder, Parsed, Place, ReadOptions, VectorFile, hex};

/// The top byte of the word that opens an event.
const HEADER_FLAG: u8 = 0xab;

pub(super) struct AtlasBinary {
    order: ByteOrder,
    word: Word,
}

pub(super) fn recognise(bytes: &[u8]) -> bool {
    matches!(bytes, [HEADER_FLAG, ..] | [_, _, _, _, _, _, _, HEADER_FLAG, ..])
}

impl AtlasBinary {
    pub fn new(source: &Source, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        file.state_width(64);
        let ends = source.pending().first_chunk::<8>().map(|word| [word[0], word[7]]);
        let order = match (options.byte_order, ends.map(|ends| ends.map(|end| end == HEADER_FLAG)))
        {
            (Some(order), _) => order,
            (None, Some([true, false]) | None) => ByteOrder::Big,
            (None, Some([false, true])) => ByteOrder::Little,
            (None, Some(_)) => {
                return Err("the first word does not show the byte order: pass --byte-order".into());
            }
        };
        Ok(Self { order, word: Word::default() })
    }
}

impl Parser for AtlasBinary {
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        let (words, _) = source.pending().as_chunks::<8>();
        for &(mut bytes) in words {
            if self.order == ByteOrder::Big {
                bytes.reverse();
            }
            self.word.set(bytes, 64);
            let pushed = file.push(0, &mut self.word, Place::default());
            pushed.map_err(|cause| format!("word {}: {cause}", file.links[0].words_read()))?;
        }
        source.advance(words.len() * 8);
        let goes_on = source.fill()?;
        match source.pending().len() {
            rest @ 1.. if !goes_on => {
                let whole = file.links[0].words_read();
                Err(format!("after {whole} words it ends with {rest} of a word's 8 bytes"))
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
