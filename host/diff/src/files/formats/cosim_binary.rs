//! A memory port in a Vitis HLS co-simulation, in binary.
//!
//! Each transaction is a 64-bit count and that many words of whole bytes, all big-endian. An end mark
//! follows the last. The size of a word is not stored.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use super::Parser;
use crate::files::input::{Counted, Input};
use crate::files::word::Word;
use crate::files::{Boundaries, MAX_WIDTH, Parsed, Place, VectorFile};

const END_MARK: [u8; 8] = [0x5a, 0x5a, 0xa5, 0xa5, 0x0f, 0x0f, 0xf0, 0xf0];

/// The most words and counts that are read at a time.
const STEP: usize = 1 << 14;

pub(super) struct CosimBinary {
    /// What has not been read yet of the bytes before the end mark.
    body: io::Take<BufReader<Counted<File>>>,
    /// The bytes of the last word read.
    bytes: Vec<u8>,
    /// The transactions that have been begun, and the words that the last has and has had.
    transactions: u64,
    count: u64,
    taken: u64,
    word: Word,
}

/// How much of a pipe or an archive is read in search of the end mark, unless the user names the format.
const MAX_SEARCH: usize = 64 << 20;

/// The bytes before the end mark, if the file has one.
fn body_length(mut file: &File) -> Option<u64> {
    let (length, mut end) = (file.seek(SeekFrom::End(-8)).ok()?, [0; 8]);
    (file.read_exact(&mut end).is_ok() && end == END_MARK).then_some(length)
}

pub(super) fn recognise(input: &mut Input) -> Parsed<bool> {
    if let Some(file) = input.reopen() {
        return Ok(body_length(&file).is_some());
    }
    // No count reaches 2^32, which tells most other files apart at once.
    while input.pending().starts_with(&[0; 4]) && input.size() < MAX_SEARCH && input.fill()? {}
    Ok(input.has_ended() && input.pending().ends_with(&END_MARK))
}

fn read_count(body: &mut impl Read) -> io::Result<u64> {
    let mut count = [0; 8];
    body.read_exact(&mut count).map(|()| u64::from_be_bytes(count))
}

/// The words in a body of `length` bytes, if its counts lead to its end with words of `size` bytes.
fn count_words(body: &mut BufReader<&File>, length: u64, size: u64) -> Option<u64> {
    body.rewind().ok()?;
    let (mut left, mut words) = (length, 0);
    while left > 0 {
        let count = read_count(body).ok()?;
        let bytes = count.checked_mul(size)?;
        left = left.checked_sub(8)?.checked_sub(bytes)?;
        body.seek_relative(bytes as i64).ok()?;
        words += count;
    }
    Some(words)
}

/// The one size of word that leads to the end mark, given the number of words that each leads through.
fn only_size(mut words: impl FnMut(u64) -> Option<u64>) -> Parsed<u64> {
    if words(1) == Some(0) {
        return Ok(1);
    }
    let mut sizes = (1..=u64::from(MAX_WIDTH / 8)).filter(|&size| words(size).is_some());
    match (sizes.next(), sizes.next()) {
        (Some(size), None) => Ok(size),
        (Some(one), Some(other)) => {
            Err(format!("its words may have {} bits or {}: pass --width", one * 8, other * 8))
        }
        _ => Err("no size of word leads from its counts to its end mark".into()),
    }
}

impl CosimBinary {
    pub fn new(input: &mut Input, file: &mut VectorFile) -> Parsed<Self> {
        let mut seekable = input.seekable()?;
        let length = body_length(&seekable).ok_or("its end mark is missing")?;
        let mut body = BufReader::new(&seekable);
        let mut words = |size| count_words(&mut body, length, size);
        let stated = file.width_is_stated.then(|| u64::from(file.width().div_ceil(8)));
        let size = stated.map_or_else(|| only_size(&mut words), Ok)?;
        if words(size).is_none() {
            return Err(format!(
                "words of {size} bytes do not lead from its counts to its end mark; check --width"
            ));
        }
        seekable.rewind().map_err(|cause| cause.to_string())?;
        file.boundaries = Boundaries::Numbered;
        let body = BufReader::with_capacity(1 << 16, input.counted(seekable)).take(length);
        let (bytes, word) = (vec![0; size as usize], Word::default());
        Ok(Self { body, bytes, transactions: 0, count: 0, taken: 0, word })
    }

    fn push_word(&mut self, file: &mut VectorFile) -> Parsed<()> {
        self.body.read_exact(&mut self.bytes).map_err(|cause| cause.to_string())?;
        self.word.set(self.bytes.iter().rev().copied(), self.bytes.len() as u32 * 8);
        file.push(0, &mut self.word, Place::default())
    }
}

impl Parser for CosimBinary {
    fn advance(&mut self, _: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        for _ in 0..STEP {
            if self.taken < self.count {
                self.push_word(file).map_err(|cause| {
                    format!("transaction {}, word {}: {cause}", self.transactions - 1, self.taken)
                })?;
                self.taken += 1;
            } else if self.body.limit() > 0 {
                self.count = read_count(&mut self.body).map_err(|cause| cause.to_string())?;
                (self.transactions, self.taken) = (self.transactions + 1, 0);
            } else {
                return Ok(false);
            }
            if self.taken == self.count {
                file.links[0].end_event();
            }
        }
        Ok(true)
    }
}
