//! The two things that ATLAS's tools mean by a footer's `word_count`.

use super::Record;
use super::words::EventFooter3;
use crate::Word;

/// What a footer's `word_count` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum WordCount {
    /// The words before the count itself, as `TestVectorTool.cxx` and a [`Writer`](super::Writer) write.
    #[default]
    LengthLess1 = 0,
    /// The words before the footer, as `TestVectorGenerator.cxx` writes and ATLAS's loader requires.
    LengthLess3 = 1,
}

impl WordCount {
    /// Both, in the order of their numbers.
    pub const ALL: &[Self] = &[Self::LengthLess1, Self::LengthLess3];

    /// The count of an event of this length.
    pub const fn of(self, length: usize) -> usize {
        length.saturating_sub(match self {
            Self::LengthLess1 => 1,
            Self::LengthLess3 => Record::EventFooter.words(),
        })
    }

    /// Puts the count in the final word of a whole event.
    pub fn write(self, event: &mut [u64]) {
        let count = self.of(event.len()) as i64;
        if let Some(last) = event.last_mut() {
            *last = EventFooter3(*last).wrapping(EventFooter3::WORD_COUNT, count).0;
        }
    }
}
