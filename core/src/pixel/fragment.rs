//! What a FED sends for one event: S-link headers, the payload, and trailers, in 64-bit words.

use crc::{CRC_16_CMS, Crc};
use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, IntoBytes};

use super::{ErrorType, Fed, Hit};
use crate::{Word, word};

word! {
    /// The first word of a fragment.
    pub struct Header(u64) = "slink_header", 64 {
        /// [`Header::MARK`].
        marker: u8 = 63, 60;
        /// The kind of trigger.
        trigger: u8 = 59, 56;
        /// The level-1 event number.
        event: u32 = 55, 32;
        /// The bunch crossing.
        bunch: u16 = 31, 20;
        /// The FED's full id.
        source: u16 = 19, 8;
        /// The format's version.
        version: u8 = 7, 4;
        /// 1 if another header follows.
        more: u8 = 3, 3;
    }
}

word! {
    /// The last word of a fragment.
    pub struct Trailer(u64) = "slink_trailer", 64 {
        /// [`Trailer::MARK`].
        marker: u8 = 63, 60;
        /// The fragment's 64-bit words, headers and trailers included.
        length: u32 = 55, 32;
        /// See [`Fragment::crc`].
        crc: u16 = 31, 16;
        /// Two flags set in transit, on whose order CMSSW and the event builder disagree.
        link_errors: u8 = 15, 14;
        /// The event's status.
        status: u8 = 11, 8;
        /// The trigger throttling state.
        tts: u8 = 7, 4;
        /// 1 if another trailer comes before.
        more: u8 = 3, 3;
        /// The R bit: 1 if the CRC was found wrong in transit, and replaced.
        crc_rewritten: u8 = 2, 2;
    }
}

impl Header {
    /// The `marker` of a header.
    pub const MARK: u8 = 0x5;
}

impl Trailer {
    /// The `marker` of a trailer.
    pub const MARK: u8 = 0xa;
}

/// Bytes that upstream's unpacker would cut short or read beyond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Malformed {
    /// The length is not a multiple of 8.
    #[error("{0} bytes are not a whole number of 64-bit words")]
    PartialWord(usize),
    /// A chain of headers or trailers does not end in time.
    #[error("headers and trailers do not fit its {0} 64-bit words")]
    Overlap(usize),
}

/// A header or trailer that the unpacker objects to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct FragmentError {
    /// 32, 33, 34 or 39.
    pub kind: ErrorType,
    /// The word at fault.
    pub word: u64,
}

/// A view of one fragment, divided as upstream's unpacker divides it.
#[derive(Clone, Copy, Debug)]
pub struct Fragment<'a> {
    words: &'a [U64],
    headers: &'a [U64],
    payload: &'a [U64],
    trailers: &'a [U64],
}

impl<'a> Fragment<'a> {
    /// Finds the payload in little-endian bytes. A word with the wrong marker ends its chain, and
    /// still counts as a header or trailer. With the R bit set, the whole fragment is discarded.
    pub fn new_checked(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let words = <[U64]>::ref_from_bytes(bytes).or(Err(Malformed::PartialWord(bytes.len())))?;
        let unread = Self { words, headers: &[], payload: &[], trailers: &[] };
        if unread.trailer().is_none_or(|last| last.crc_rewritten() == 1) {
            return Ok(unread);
        }
        let overlap = Malformed::Overlap(words.len());
        let mut headers = words.iter().map(|word| Header(word.get()));
        let last = headers.position(|word| word.marker() != Header::MARK || word.more() == 0);
        let (headers, rest) = words.split_at(last.ok_or(overlap)? + 1);
        let mut trailers = rest.iter().map(|word| Trailer(word.get()));
        let first = trailers.rposition(|word| word.marker() != Trailer::MARK || word.more() == 0);
        let (payload, trailers) = rest.split_at(first.ok_or(overlap)?);
        Ok(Self { words, headers, payload, trailers })
    }

    /// The words to decode. There is always an even number.
    pub fn payload(&self) -> impl ExactSizeIterator<Item = Hit> + use<'a> {
        self.payload.as_bytes().as_chunks().0.iter().map(|&bytes| Hit(u32::from_le_bytes(bytes)))
    }

    /// The last word, unless the fragment is empty.
    pub fn trailer(&self) -> Option<Trailer> {
        self.words.last().map(|word| Trailer(word.get()))
    }

    /// What the unpacker reports if this came from `fed`, in its order.
    pub fn errors(&self, fed: Fed) -> impl Iterator<Item = FragmentError> + use<'a> {
        let error = |kind, word| FragmentError { kind, word };
        let length = self.words.len() as u64;
        let discarded = self.trailer().filter(|last| last.crc_rewritten() == 1);
        let headers = self.headers.iter().map(|word| Header(word.get()));
        let foreign =
            headers.filter(move |word| word.marker() == Header::MARK && word.source() != fed.id());
        let trailers =
            self.trailers.iter().rev().filter_map(move |word| match Trailer(word.get()) {
                word if word.marker() != Trailer::MARK => {
                    Some(error(ErrorType::TrailerMarker, word.0))
                }
                word if u64::from(word.length()) != length => {
                    Some(error(ErrorType::TrailerLength, word.0))
                }
                _ => None,
            });
        (discarded.map(|word| error(ErrorType::Crc, word.0)).into_iter())
            .chain(foreign.map(move |word| error(ErrorType::SourceId, word.0)))
            .chain(trailers)
    }

    /// The CRC that the last trailer should hold, as CMS's event builder computes it: over every
    /// word from its highest bit down, less the CRC itself and the flags set in transit.
    pub fn crc(&self) -> u16 {
        static CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_CMS);
        let mut digest = CRC.digest();
        if let Some((last, earlier)) = self.words.split_last() {
            earlier.iter().for_each(|word| digest.update(&word.get().to_be_bytes()));
            let uncovered = [Trailer::CRC, Trailer::LINK_ERRORS, Trailer::CRC_REWRITTEN];
            let last =
                uncovered.iter().fold(Trailer(last.get()), |last, &field| last.wrapping(field, 0));
            digest.update(&last.0.to_be_bytes());
        }
        digest.finalize()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: u64 = 0x5000_0001_0004_b000;
    const PAIR: u64 = 0xa0b7_5dcb_b42e_41a6;
    const MORE: u64 = 8;

    fn check(words: &[u64]) -> Result<(Vec<u32>, Vec<u8>, u16), Malformed> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let fragment = Fragment::new_checked(&bytes)?;
        let errors = fragment.errors(Fed(0)).map(|error| error.kind as u8).collect();
        Ok((fragment.payload().map(|word| word.0).collect(), errors, fragment.crc()))
    }

    #[test]
    fn the_low_half_of_a_payload_word_comes_first() {
        let found = check(&[HEADER, PAIR, 0xa000_0003_f744_0000]);
        assert_eq!(found, Ok((vec![0xb42e_41a6, 0xa0b7_5dcb], vec![], 0xf744)));
    }

    #[test]
    fn the_r_bit_discards_all_and_is_outside_the_crc() {
        assert_eq!(check(&[HEADER, PAIR, 0xa000_0003_f744_c004]), Ok((vec![], vec![39], 0xf744)));
    }

    #[test]
    fn errors_come_from_the_first_header_on_and_the_last_trailer_back() {
        let (payload, errors, _) = check(&[HEADER + 0x100, PAIR, 0, 0xa << 60 | MORE]).unwrap();
        assert_eq!((payload.len(), errors), (2, vec![32, 34, 33]));
    }

    #[test]
    fn chains_that_meet_and_partial_words_are_malformed() {
        assert_eq!(check(&[]), Ok((vec![], vec![], 0xffff)));
        assert_eq!(check(&[HEADER]), Err(Malformed::Overlap(1)));
        assert_eq!(check(&[HEADER | MORE, HEADER | MORE]), Err(Malformed::Overlap(2)));
        assert_eq!(check(&[HEADER, 0xa << 60 | MORE]), Err(Malformed::Overlap(2)));
        assert_eq!(Fragment::new_checked(&[0; 20]).err(), Some(Malformed::PartialWord(20)));
    }
}
