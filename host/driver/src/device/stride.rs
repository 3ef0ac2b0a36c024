//! Words that lie further apart in a kernel's buffer than in the host's memory.

use std::borrow::Cow;

use lockstep_diff::bytes_per_word;

/// The bytes from one word to the next.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub host: usize,
    pub device: usize,
}

impl Stride {
    /// For words of `width` bits, which the kernel has `device` bytes apart if that is given.
    pub fn new(width: u32, device: Option<usize>) -> Self {
        let host = bytes_per_word(width);
        Self { host, device: device.unwrap_or(host) }
    }

    /// The host's words as the kernel has them, with zeros between them.
    pub fn spread(self, words: &[u8]) -> Cow<'_, [u8]> {
        if self.host == self.device {
            return words.into();
        }
        let mut spread = vec![0; words.len() / self.host * self.device];
        for (place, word) in spread.chunks_mut(self.device).zip(words.chunks(self.host)) {
            place[..self.host].copy_from_slice(word);
        }
        spread.into()
    }

    /// Closes the gaps between the first `count` of a kernel's words.
    pub fn close_gaps(self, words: &mut [u8], count: usize) {
        for index in (0..count).take_while(|_| self.host != self.device) {
            let start = index * self.device;
            words.copy_within(start..start + self.host, index * self.host);
        }
    }
}
