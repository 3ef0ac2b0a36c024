//! Writes an event record by record, and places its end marks.

use super::record::{LOWER_LAST, UPPER_LAST, bit};
use super::words::{GlobalHit1, ModuleHeader, PixelRdo, SliceHeader};
use super::{EMPTY_EVENT_WORDS, FOOTER_CRC, Hit, Record, error_flags};

const HEADER: usize = Record::EventHeader.words();
const LAST_OF_SLICE: u64 = bit(GlobalHit1::LASTOFSLICE);

/// A buffer is too short for its purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("a buffer has {found} elements where {needed} are needed")]
pub struct TooShort {
    /// The least length that would do.
    pub needed: usize,
    /// Its length.
    pub found: usize,
}

/// What a [`Writer`] left in its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Written {
    /// The event's length.
    pub words: usize,
    /// Whether the body was left out for want of room.
    pub overflowed: bool,
}

/// A bit to be set once it is known that no further item follows.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    index: usize,
    bit: u64,
}

/// Writes one event into a buffer, whose length is the capacity.
///
/// It sets `last`, `lastofslice` and `lastword`, whatever the items held, and leaves out a module or
/// track that gets no item.
#[derive(Debug)]
pub struct Writer<'a> {
    buffer: &'a mut [u64],
    /// Counts on past the buffer's end.
    len: usize,
    /// The length without a module or track that is still empty.
    kept: usize,
    last: Mark,
    in_slice: bool,
    last_of_slice: Mark,
}

impl<'a> Writer<'a> {
    /// Starts an event. The buffer must have room for an empty one.
    pub fn new(buffer: &'a mut [u64], header: [u64; HEADER]) -> Result<Self, TooShort> {
        if buffer.len() < EMPTY_EVENT_WORDS {
            return Err(TooShort { needed: EMPTY_EVENT_WORDS, found: buffer.len() });
        }
        buffer[..HEADER].copy_from_slice(&header);
        let none = Mark::default();
        Ok(Self {
            buffer,
            len: HEADER,
            kept: HEADER,
            last: none,
            in_slice: false,
            last_of_slice: none,
        })
    }

    /// Opens a slice, which stays even if it gets no hit.
    pub fn begin_slice(&mut self, header: SliceHeader) {
        self.end_slice();
        self.in_slice = true;
        self.item([header.0], Mark::default());
    }

    /// Opens a module.
    #[inline]
    pub fn begin_module(&mut self, header: ModuleHeader) {
        self.end_group();
        self.append([header.0]);
    }

    /// Opens a track.
    pub fn begin_track(&mut self, header: [u64; Record::TrackHeader.words()]) {
        self.end_group();
        self.append(header);
    }

    /// Adds a pixel to the open module.
    #[inline]
    pub fn pixel(&mut self, pixel: PixelRdo) {
        let bit = Record::PixelRdo.last_bits();
        self.item([pixel.0 & !bit], Mark { index: self.len, bit });
    }

    /// Adds a strip RDO or strip cluster to the open module.
    #[inline]
    pub fn half(&mut self, half: u32) {
        let half = u64::from(half) & !LOWER_LAST;
        if self.last.bit == UPPER_LAST {
            self.set(Mark { bit: half, ..self.last });
            self.last.bit = LOWER_LAST;
        } else {
            self.item([half << 32], Mark { index: self.len, bit: UPPER_LAST });
        }
    }

    /// Adds a global hit to the open module or track.
    #[inline]
    pub fn hit(&mut self, hit: Hit) {
        let (index, bit) = (self.len, Record::Hit.last_bits());
        if self.in_slice {
            self.last_of_slice = Mark { index, bit: LAST_OF_SLICE };
        }
        self.item([hit.position.0 & !(bit | LAST_OF_SLICE), hit.origin.0], Mark { index, bit });
    }

    /// Adds a pixel EDM record.
    #[inline]
    pub fn pixel_edm(&mut self, words: [u64; Record::PixelEdm.words()]) {
        self.edm(words, Record::PixelEdm.lastword_bit());
    }

    /// Adds a strip EDM record.
    #[inline]
    pub fn strip_edm(&mut self, words: [u64; Record::StripEdm.words()]) {
        self.edm(words, Record::StripEdm.lastword_bit());
    }

    /// Whether the event can no longer fit.
    #[inline]
    pub fn overflowed(&self) -> bool {
        self.kept > self.buffer.len() - Record::EventFooter.words()
    }

    /// Writes the footer. An event that does not fit loses its body and gains the overflow flag.
    pub fn finish(mut self, mut flags: u64) -> Written {
        self.end_slice();
        let overflowed = self.overflowed();
        if overflowed {
            self.len = HEADER;
            flags |= error_flags::OVERFLOW;
        }
        let count = (self.len as u64 + 2) << 32 | u64::from(FOOTER_CRC);
        self.append([Record::EventFooter.blank(), flags, count]);
        Written { words: self.len, overflowed }
    }

    #[inline(always)]
    fn edm<const N: usize>(&mut self, mut words: [u64; N], bit: u64) {
        words[N - 1] &= !bit;
        self.item(words, Mark { index: self.len.saturating_add(N - 1), bit });
    }

    #[inline(always)]
    fn item<const N: usize>(&mut self, words: [u64; N], last: Mark) {
        self.append(words);
        (self.kept, self.last) = (self.len, last);
    }

    #[inline(always)]
    fn append<const N: usize>(&mut self, words: [u64; N]) {
        if let Some(room) = self.buffer.get_mut(self.len..).and_then(<[u64]>::first_chunk_mut) {
            *room = words;
        }
        self.len = self.len.saturating_add(N);
    }

    #[inline(always)]
    fn set(&mut self, mark: Mark) {
        if let Some(word) = self.buffer.get_mut(mark.index) {
            *word |= mark.bit;
        }
    }

    #[inline]
    fn end_group(&mut self) {
        self.set(self.last);
        (self.len, self.last) = (self.kept, Mark::default());
    }

    fn end_slice(&mut self) {
        self.end_group();
        self.set(self.last_of_slice);
        self.last_of_slice = Mark::default();
    }
}

#[cfg(test)]
mod tests {
    use super::super::DEFAULT_HEADER;
    use super::*;

    const MODULE: ModuleHeader = ModuleHeader(0x55 << 56);
    const SLICE: SliceHeader = SliceHeader(0x88 << 56);

    fn written(capacity: usize, write: impl FnOnce(&mut Writer)) -> Vec<u64> {
        let mut buffer = vec![0x5a5a_5a5a_5a5a_5a5a; capacity];
        let mut writer = Writer::new(&mut buffer, DEFAULT_HEADER).unwrap();
        write(&mut writer);
        let words = writer.finish(0).words;
        buffer[..words].to_vec()
    }

    #[test]
    fn the_empty_event_is_that_of_atlas() {
        let empty = [0xab00_0000_0001_0000, 0x0003_b150_0000_0000, 0, 0xcd << 56, 0, 0x5_02ad_bac5];
        assert_eq!(written(6, |writer| writer.begin_module(MODULE)), empty);
        let error = Writer::new(&mut [0; 5], DEFAULT_HEADER).unwrap_err();
        assert_eq!(error, TooShort { needed: 6, found: 5 });
    }

    #[test]
    fn halves_pair_up_within_their_module() {
        let words = written(20, |writer| {
            for halves in [&[0x8000_0001, 2, 3][..], &[], &[4, 5]] {
                writer.begin_module(MODULE);
                halves.iter().for_each(|&half| writer.half(half));
            }
        });
        let body = [MODULE.0, 0x1_0000_0002, 0x8000_0003 << 32, MODULE.0, 0x4_8000_0005];
        assert_eq!(words[3..words.len() - 3], body);
    }

    #[test]
    fn a_slice_marks_its_final_hit_and_stays_when_empty() {
        let words = written(20, |writer| {
            writer.begin_slice(SLICE);
            writer.begin_module(MODULE);
            writer.hit([1 << 63 | 4, 1].into());
            writer.hit([0, 2].into());
            writer.begin_module(MODULE);
            writer.begin_slice(SLICE);
        });
        assert_eq!(words[3..words.len() - 3], [SLICE.0, MODULE.0, 0, 1, 1 << 63 | 4, 2, SLICE.0]);
    }

    #[test]
    fn one_word_too_many_empties_the_event() {
        let two_records = |writer: &mut Writer| (0..2).for_each(|_| writer.strip_edm([0; 9]));
        let fitting = written(24, two_records);
        assert_eq!((fitting[11], fitting[20], fitting[22]), (0, 1 << 34, 0));
        assert_eq!(written(23, two_records)[3..], [0xcd << 56, 1, 0x5_02ad_bac5]);
    }
}
