//! A memory port in a Vitis HLS co-simulation, in binary.
//!
//! Each transaction is a 64-bit count and that many words of whole bytes, all big-endian. An end mark
//! follows the last. The size of a word is not stored.

use std::io::{Read, Seek, SeekFrom};

use super::Parser;
use crate::files::input::Input;
use crate::files::word::Word;
use crate::files::{Boundaries, MAX_WIDTH, Parsed, Place, VectorFile};

const END_MARK: [u8; 8] = [0x5a, 0x5a, 0xa5, 0xa5, 0x0f, 0x0f, 0xf0, 0xf0];

pub(super) struct CosimBinary;

/// How much of a pipe or an archive is read in search of the end mark, unless the user names the format.
const MAX_SEARCH: usize = 64 << 20;

/// Whether the file has the end mark, if it is a file that can be looked into there.
fn has_end_mark(input: &Input) -> Option<bool> {
    let (mut file, mut end) = (input.reopen()?, [0; 8]);
    Some(
        file.seek(SeekFrom::End(-8)).and_then(|_| file.read_exact(&mut end)).is_ok()
            && end == END_MARK,
    )
}

pub(super) fn recognise(input: &mut Input) -> Parsed<bool> {
    if let Some(has_mark) = has_end_mark(input) {
        return Ok(has_mark);
    }
    // No count reaches 2^32, which tells most other files apart at once.
    while input.pending().starts_with(&[0; 4]) && input.size < MAX_SEARCH && input.fill()? {}
    Ok(input.has_ended() && input.pending().ends_with(&END_MARK))
}

/// The words of each transaction if they have `size` bytes, and if that uses up the body exactly.
fn transactions(mut body: &[u8], size: usize) -> Option<Vec<&[u8]>> {
    let mut transactions = Vec::new();
    while !body.is_empty() {
        let (count, rest) = body.split_first_chunk()?;
        let length = usize::try_from(u64::from_be_bytes(*count)).ok()?.checked_mul(size)?;
        let words;
        (words, body) = rest.split_at_checked(length)?;
        transactions.push(words);
    }
    Some(transactions)
}

/// The one size of word that leads to the end mark.
fn only_size(body: &[u8]) -> Parsed<usize> {
    if body.iter().all(|&byte| byte == 0) && body.len().is_multiple_of(8) {
        return Ok(1);
    }
    let mut sizes = (1..=MAX_WIDTH as usize / 8).filter(|&size| transactions(body, size).is_some());
    match (sizes.next(), sizes.next()) {
        (Some(size), None) => Ok(size),
        (Some(one), Some(other)) => {
            Err(format!("its words may have {} bits or {}: pass --width", one * 8, other * 8))
        }
        _ => Err("no size of word leads from its counts to its end mark".into()),
    }
}

impl Parser for CosimBinary {
    fn advance(&mut self, input: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        while has_end_mark(input) != Some(false) && input.fill()? {}
        let body = input.pending().strip_suffix(&END_MARK).ok_or("its end mark is missing")?;
        let size =
            if file.width_is_stated { file.width().div_ceil(8) as usize } else { only_size(body)? };
        let transactions = transactions(body, size).ok_or_else(|| {
            format!(
                "words of {size} bytes do not lead from its counts to its end mark; check --width"
            )
        })?;
        file.boundaries = Boundaries::Numbered;
        let mut word = Word::default();
        for (transaction, words) in transactions.into_iter().enumerate() {
            for (index, bytes) in words.chunks(size).enumerate() {
                word.set(bytes.iter().rev().copied(), size as u32 * 8);
                let pushed = file.push(0, &mut word, Place::default());
                pushed
                    .map_err(|cause| format!("transaction {transaction}, word {index}: {cause}"))?;
            }
            file.links[0].end_event();
        }
        Ok(false)
    }
}
