//! Which levels each bit of a port has taken. A bit that has taken only one may be stuck.

use serde::{Deserialize, Serialize};

use crate::WordSlice;
use crate::words::low_bits;

/// The levels of each bit, over some of a port's actual words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Levels {
    /// The bits that have been 1, as the bytes of a word.
    #[serde(with = "hex::serde")]
    high: Vec<u8>,
    /// The bits that have been 0.
    #[serde(with = "hex::serde")]
    low: Vec<u8>,
    /// The words that were not looked at. All of them are in events that agree.
    pub(crate) unseen: u64,
}

impl Levels {
    /// The level of a bit, if it has had only one.
    pub fn steady(&self, bit: u32) -> Option<bool> {
        let has = |bytes: &[u8]| {
            bytes.get(bit as usize / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
        };
        (has(&self.high) != has(&self.low)).then(|| has(&self.high))
    }

    /// Whether every actual word was looked at. If not, those of the events that differ were.
    pub fn are_complete(&self) -> bool {
        self.unseen == 0
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.high.is_empty()
    }

    pub(crate) fn add<'a>(&mut self, stride: usize, runs: impl Iterator<Item = WordSlice<'a>>) {
        let runs = runs.filter(|words| !words.is_empty());
        if stride > size_of::<u64>() {
            for word in runs.flat_map(|words| words.iter()) {
                self.join(word.iter().map(|byte| [*byte, !byte]));
            }
            return;
        }
        let (mut high, mut low) = (0, 0);
        for words in runs {
            words.iter().map(low_bits).for_each(|word| (high, low) = (high | word, low | !word));
        }
        if high | low != 0 {
            self.join(
                u64::to_le_bytes(high)
                    .into_iter()
                    .zip(low.to_le_bytes())
                    .take(stride)
                    .map(Into::into),
            );
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.unseen += other.unseen;
        self.join(other.high.iter().zip(&other.low).map(|(high, low)| [*high, *low]));
    }

    fn join(&mut self, bytes: impl ExactSizeIterator<Item = [u8; 2]>) {
        // Where the words of a file grow wider, the earlier ones had zeros in the new bits.
        let (len, earlier) =
            (bytes.len().max(self.high.len()), if self.is_empty() { 0 } else { u8::MAX });
        self.high.resize(len, 0);
        self.low.resize(len, earlier);
        for ((high, low), more) in self.high.iter_mut().zip(&mut self.low).zip(bytes) {
            (*high, *low) = (*high | more[0], *low | more[1]);
        }
    }
}
