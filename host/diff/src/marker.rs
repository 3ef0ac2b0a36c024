//! Tells which words a target never wrote, by the byte that filled its buffers beforehand.

use crate::WordSlice;

/// A right result holds this many marker bytes in a row too seldom to matter.
const CONVINCING_BYTES: usize = 4;

/// The byte that filled a target's buffers, if they were filled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marker(pub Option<u8>);

impl Marker {
    /// Whether all the bytes are the marker.
    #[inline]
    pub fn fills(self, bytes: &[u8]) -> bool {
        self.0.is_some_and(|marker| bytes.iter().all(|&byte| byte == marker))
    }

    /// Whether a word is surely unwritten, so that no tolerance or mask lets it pass.
    ///
    /// A right word of 8 or 16 bits often equals the marker by chance. Such a word counts only if its
    /// neighbours hold the marker too, or if the marker has more bits than the word.
    #[inline]
    pub fn is_unwritten(self, words: WordSlice<'_>, index: usize) -> bool {
        let Some(marker) = self.0 else { return false };
        let word = words.word(index);
        if !self.fills(word) {
            return false;
        }
        let bits_in_marker = 8 * word.len() as u32 - marker.leading_zeros();
        let (before, after) = words.bytes().split_at(index * word.len());
        let is_marker = |byte: &&u8| **byte == marker;
        let run = before.iter().rev().take(CONVINCING_BYTES).take_while(is_marker).count()
            + after.iter().take(CONVINCING_BYTES).take_while(is_marker).count();
        bits_in_marker > words.width() || run >= CONVINCING_BYTES.min(words.bytes().len())
    }
}
