//! Packed words of any width, laid out as a device holds them.

use std::ops::Range;

use zerocopy::{FromBytes, Immutable, IntoBytes};

/// The bytes that a word takes in memory: 1, 2, 4 or 8, and above 64 bits a multiple of 4.
pub const fn bytes_per_word(width: u32) -> usize {
    match width {
        0..=64 => width.div_ceil(8).next_power_of_two() as usize,
        _ => width.div_ceil(32) as usize * 4,
    }
}

/// A growing list of little-endian words of one width. Clearing it keeps its memory.
#[derive(Clone, Debug)]
pub struct Words {
    width: u32,
    len: usize,
    /// Held as `u64`, so that the words can be viewed as any integer type.
    cells: Vec<u64>,
    /// Masks in the words' own layout, ending with the last word that has an unknown bit.
    unknown: Vec<u8>,
}

impl Words {
    /// No words, of `width` bits each.
    pub const fn new(width: u32) -> Self {
        Self { width, len: 0, cells: Vec::new(), unknown: Vec::new() }
    }

    /// A copy of `words`. `T` is as for [`Self::grow`].
    pub fn from_slice<T: IntoBytes + Immutable>(width: u32, words: &[T]) -> Self {
        let mut copy = Self::new(width);
        copy.extend(words);
        copy
    }

    /// The bits in a word.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Gives the same words another width, if that takes the same bytes, and tells whether it does.
    pub(crate) fn relabel(&mut self, width: u32) -> bool {
        let fits = bytes_per_word(width) == bytes_per_word(self.width);
        if fits {
            self.width = width;
        }
        fits
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// All the words.
    pub fn view(&self) -> WordSlice<'_> {
        let bytes = &self.cells.as_bytes()[..self.len * bytes_per_word(self.width)];
        WordSlice { width: self.width, bytes, unknown: &self.unknown }
    }

    /// All the words' bytes.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.cells.as_mut_bytes()[..self.len * bytes_per_word(self.width)]
    }

    /// Appends `count` words for the caller to write. Until then they hold earlier words, or zero.
    ///
    /// `T` is the integer, float or array that [`bytes_per_word`] calls for, or `u8` for the bytes.
    ///
    /// # Panics
    /// If the words are not a whole number of `T`.
    pub fn grow<T: FromBytes + IntoBytes>(&mut self, count: usize) -> &mut [T] {
        let stride = bytes_per_word(self.width);
        let range = self.len * stride..(self.len + count) * stride;
        if self.cells.len() * 8 < range.end {
            self.cells.resize(range.end.div_ceil(8), 0);
        }
        self.len += count;
        <[T]>::mut_from_bytes(&mut self.cells.as_mut_bytes()[range])
            .expect("the type fits the words")
    }

    /// Appends words. `T` is as for [`Self::grow`].
    pub fn extend<T: IntoBytes + Immutable>(&mut self, words: &[T]) {
        let bytes = words.as_bytes();
        self.grow(bytes.len() / bytes_per_word(self.width)).copy_from_slice(bytes);
    }

    /// Appends words of the same width, with their unknown bits.
    pub fn append(&mut self, words: WordSlice<'_>) {
        self.push_masked(words.bytes, words.unknown);
    }

    /// Appends words, and masks with a 1 for each of their bits that is unknown (X, Z or U).
    pub fn push_masked(&mut self, bytes: &[u8], unknown: &[u8]) {
        if unknown.iter().any(|&mask| mask != 0) {
            self.unknown.resize(self.len * bytes_per_word(self.width), 0);
            self.unknown.extend_from_slice(unknown);
        }
        self.extend(bytes);
    }

    /// Keeps the first `len` words.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.unknown.truncate(self.len * bytes_per_word(self.width));
    }
}

/// A borrowed run of [`Words`].
#[derive(Clone, Copy, Debug)]
pub struct WordSlice<'a> {
    width: u32,
    bytes: &'a [u8],
    unknown: &'a [u8],
}

impl<'a> WordSlice<'a> {
    /// Words with no unknown bits. [`Self::as_slice`] needs the bytes to be aligned.
    pub fn from_bytes(width: u32, bytes: &'a [u8]) -> Self {
        Self { width, bytes, unknown: &[] }
    }

    /// No words.
    pub fn empty(width: u32) -> Self {
        Self { width, bytes: <[u64]>::as_bytes(&[]), unknown: &[] }
    }

    /// The bits in a word.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.bytes.len() / bytes_per_word(self.width)
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The words' bytes, end to end.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The words as `T`, which is as for [`Words::grow`].
    ///
    /// # Panics
    /// If the words are not a whole number of `T`.
    pub fn as_slice<T: FromBytes + Immutable>(&self) -> &'a [T] {
        <[T]>::ref_from_bytes(self.bytes).expect("the type fits the words")
    }

    /// The bytes of one word, if there is one at `index`.
    pub fn get(&self, index: usize) -> Option<&'a [u8]> {
        self.bytes.chunks_exact(bytes_per_word(self.width)).nth(index)
    }

    /// The bytes of each word.
    pub fn iter(&self) -> std::slice::ChunksExact<'a, u8> {
        self.bytes.chunks_exact(bytes_per_word(self.width))
    }

    /// The mask of a word's unknown bits, if it has any.
    pub fn unknown(&self, index: usize) -> Option<&'a [u8]> {
        let stride = bytes_per_word(self.width);
        let mask = self.unknown.get(index.checked_mul(stride)?..)?.get(..stride)?;
        mask.iter().any(|&byte| byte != 0).then_some(mask)
    }

    /// The index of the first word with an unknown bit.
    pub fn first_unknown(&self) -> Option<usize> {
        Some(self.unknown.iter().position(|&mask| mask != 0)? / bytes_per_word(self.width))
    }

    /// Whether both hold the same words, with no unknown bit.
    pub(crate) fn is_identical(&self, other: Self) -> bool {
        self.bytes == other.bytes && self.first_unknown().or(other.first_unknown()).is_none()
    }

    /// The bytes of the word at `index`, which must exist.
    #[inline]
    pub(crate) fn word(&self, index: usize) -> &'a [u8] {
        let stride = bytes_per_word(self.width);
        &self.bytes[index * stride..][..stride]
    }

    /// The masks of unknown bits, end to end. Words past their end have none.
    pub(crate) fn masks(&self) -> &'a [u8] {
        self.unknown
    }

    /// Some of the words.
    ///
    /// # Panics
    /// If the range runs past the last word.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let stride = bytes_per_word(self.width);
        let (start, end) = (range.start * stride, range.end * stride);
        let masked = self.unknown.len();
        Self {
            width: self.width,
            bytes: &self.bytes[start..end],
            unknown: &self.unknown[start.min(masked)..end.min(masked)],
        }
    }
}
