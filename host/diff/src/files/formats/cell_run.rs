//! The cells of EMP and APx files, and the fast path through them.

use crate::files::digits::short_hex;
use crate::files::flags::PackedFlags;
use crate::files::word::Word;
use crate::files::{Flag, Level, VectorFile};

/// What a cell says beside its word.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    pub valid: Level,
    pub strobe: Level,
    pub flags: Option<PackedFlags>,
}

impl Marks {
    pub const VALID: Self = Self { valid: Level::High, strobe: Level::High, flags: None };
}

/// Cells of a column, in consecutive lines, that differ only in the digits of their words and open or
/// end no packet. Most cells are in such a run, whose flags and places are handled once for all.
pub(super) struct Run {
    /// The bytes before the digits, little-endian, and a mask of them.
    lead: u128,
    mask: u128,
    /// Where the digits start and end.
    digits: (usize, usize),
    /// The link that takes the words; `None` if they are not valid or not wanted.
    link: Option<usize>,
    flags: Option<PackedFlags>,
    /// The words in that link that have no place yet.
    unplaced: usize,
}

impl Run {
    /// The run that may follow a cell, which is given with the blanks before it.
    pub fn after(cell: &[u8], word: &Word, marks: Marks, link: Option<usize>) -> Option<Self> {
        let flags = marks.flags.unwrap_or_default();
        let link = match marks.valid.and(marks.strobe) {
            Level::High if !flags.is_high(Flag::Start) && !flags.is_high(Flag::End) => link,
            Level::Low if flags.code == 0 => None,
            _ => return None,
        };
        let start = cell.len().checked_sub(word.width as usize / 4)?;
        (word.is_short() && start < 16).then(|| Self {
            lead: cell[..start].iter().rfold(0, |lead, &byte| lead << 8 | u128::from(byte)),
            mask: (1 << (8 * start)) - 1,
            digits: (start, cell.len()),
            link,
            flags: marks.flags,
            unplaced: 0,
        })
    }

    /// Takes the cell that `text` starts with, if it belongs to the run, and gives the rest of the text.
    #[inline(always)]
    pub fn take<'a>(&mut self, text: &'a str, file: &mut VectorFile) -> Option<&'a str> {
        let (bytes, (start, end)) = (text.as_bytes(), self.digits);
        let lead = bytes.first_chunk().map(|&lead| u128::from_le_bytes(lead) & self.mask);
        if lead != Some(self.lead) || !matches!(bytes.get(end..)?, [] | [b' ' | b'\t', ..]) {
            return None;
        }
        let (value, rest) = (short_hex(&bytes[start..end])?, text.get(end..)?);
        if let Some(link) = self.link {
            let words = &mut file.links[link].words;
            if !(64 - value.leading_zeros()..=64).contains(&words.width()) {
                return None;
            }
            words.push_short(value);
            self.unplaced += 1;
        }
        Some(rest)
    }

    /// Gives the words their places, which end before this line and frame.
    pub fn place(&mut self, line: u64, frame: u64, file: &mut VectorFile) {
        if let Some(link) = self.link {
            let count = std::mem::take(&mut self.unplaced) as u64;
            file.links[link].push_places(line - count..line, frame - count, self.flags);
        }
    }
}
