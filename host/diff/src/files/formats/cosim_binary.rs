//! A memory port in a Vitis HLS co-simulation, in binary.
//!
//! Each transaction is a 64-bit count and that many words of whole bytes, all big-endian. An end mark
//! follows the last. The size of a word is not stored.

use super::Parser;
use crate::files::source::Source;
use crate::files::word::Word;
use crate::files::{Boundaries, MAX_WIDTH, Parsed, Place, VectorFile};

const END_MARK: [u8; 8] = [0x5a, 0x5a, 0xa5, 0xa5, 0x0f, 0x0f, 0xf0, 0xf0];

pub(super) struct CosimBinary;

pub(super) fn recognise(source: &mut Source) -> Parsed<bool> {
    // No count reaches 2^32, so other files are told apart without reading them whole.
    if source.pending().starts_with(&[0; 4]) {
        while source.fill()? {}
    }
    Ok(source.has_ended() && source.pending().ends_with(&END_MARK))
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
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        while source.fill()? {}
        let body = source.pending().strip_suffix(&END_MARK).ok_or("its end mark is missing")?;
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
