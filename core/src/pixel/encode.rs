//! Digi to raw: the words and fragments that CMSSW's `PixelDataFormatter` makes of digis.

use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, IntoBytes};

use super::{
    Address, Cabling, DetId, ErrorType, ErrorWord, Fed, Header, Hit, Position, SLOTS, Trailer,
};
use crate::{RangeError, Word};

/// A hit to encode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Digi {
    /// The module.
    pub raw_id: DetId,
    /// The pixel on it.
    pub position: Position,
    /// The pulse height.
    pub adc: u8,
}

/// Digis that cannot be written as asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum EncodeError {
    /// The position is beyond [`Position::MAX`].
    #[error("x {}, y {} lies off module {}", .0.position.x, .0.position.y, .0.raw_id.0)]
    OffModule(Digi),
    /// The digi's ROC is not in the map.
    #[error("the cabling map has no ROC at x {}, y {} of module {}", .0.position.x, .0.position.y, .0.raw_id.0)]
    Uncabled(Digi),
    /// The digi belongs in another fragment.
    #[error("module {} is read by {fed}", raw_id.0)]
    OtherFed {
        /// The digi's module.
        raw_id: DetId,
        /// The FED that reads it.
        fed: Fed,
    },
    /// Modules are not in ascending order.
    #[error("module {} comes after one with a higher raw_id", .0.0)]
    Unordered(DetId),
    /// The event number, a link or the length is too wide for its field.
    #[error("{0}")]
    Range(RangeError<'static>),
    /// The buffer is too short.
    #[error("the fragment does not fit in {0} bytes")]
    Full(usize),
}

/// The cabling map, read backwards.
#[derive(Clone, Copy, Debug)]
pub struct Encoder<'a> {
    cabling: Cabling<'a>,
    /// The connected slots, in order of [`place`].
    by_place: &'a [u16],
}

fn place(cabling: Cabling<'_>, slot: u16) -> (u32, u32) {
    let slot = cabling.slots()[usize::from(slot)];
    (slot.raw_id(), slot.roc_in_det().into())
}

impl<'a> Encoder<'a> {
    /// Indexes the map in `scratch`.
    pub fn new(cabling: Cabling<'a>, scratch: &'a mut [u16; SLOTS]) -> Self {
        let entries = scratch.iter_mut().zip(cabling.connected());
        let count = entries.map(|(entry, (address, _))| *entry = address.slot() as u16).count();
        let by_place = &mut scratch[..count];
        by_place.sort_unstable_by_key(|&slot| (place(cabling, slot), slot));
        Self { cabling, by_place }
    }

    /// The word of a digi, and the FED that sends it.
    pub fn word(&self, digi: Digi) -> Result<(Fed, Hit), EncodeError> {
        let on_roc = digi.raw_id.orientation().pixel(digi.position);
        let (roc_in_det, pixel) = on_roc.ok_or(EncodeError::OffModule(digi))?;
        let wanted = (digi.raw_id.0, roc_in_det);
        let found = self.by_place.binary_search_by_key(&wanted, |&slot| place(self.cabling, slot));
        let address = found.ok().and_then(|entry| Address::of_slot(self.by_place[entry]));
        let address = address.ok_or(EncodeError::Uncabled(digi))?;
        Ok((address.fed, Hit::emit(address, digi.raw_id.is_layer1(), pixel, digi.adc)))
    }

    /// Writes a FED's fragment at the start of `buffer`, and returns that part.
    ///
    /// `digis` are this FED's, by ascending `raw_id`. Each dead link adds an error word after them.
    /// As upstream, the CRC is left zero, and a FED with no words has an empty fragment.
    pub fn fragment<'b>(
        &self,
        fed: Fed,
        event: u32,
        digis: &[Digi],
        dead_links: &[u8],
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], EncodeError> {
        let pairs = (digis.len() + dead_links.len()).div_ceil(2);
        if pairs == 0 {
            return Ok(&[]);
        }
        if let Some(pair) = digis.windows(2).find(|pair| pair[0].raw_id.0 > pair[1].raw_id.0) {
            return Err(EncodeError::Unordered(pair[1].raw_id));
        }
        let full = EncodeError::Full(buffer.len());
        let (words, _) =
            <[[U32; 2]]>::mut_from_prefix_with_elems(buffer, pairs + 2).or(Err(full))?;
        let (header, trailer) = frame(fed, event, words.len()).map_err(EncodeError::Range)?;
        words[0] = zerocopy::transmute!(header.0.to_le_bytes());
        words[pairs] = [U32::ZERO; 2];
        words[pairs + 1] = zerocopy::transmute!(trailer.0.to_le_bytes());

        let hits = digis.iter().map(|&digi| match self.word(digi)? {
            (sender, word) if sender == fed => Ok(word.0),
            (fed, _) => Err(EncodeError::OtherFed { raw_id: digi.raw_id, fed }),
        });
        let dead = dead_links.iter().map(|&link| dead_link(link).map_err(EncodeError::Range));
        for (place, word) in words[1..].as_flattened_mut().iter_mut().zip(hits.chain(dead)) {
            place.set(word?);
        }
        Ok(words.as_mut_bytes())
    }
}

fn frame(fed: Fed, event: u32, length: usize) -> Result<(Header, Trailer), RangeError<'static>> {
    let (mut header, mut trailer) = (Header(0), Trailer(0));
    header.set_marker(Header::MARK)?;
    header.set_event(event)?;
    header.set_source(fed.id())?;
    trailer.set_marker(Trailer::MARK)?;
    trailer.set_length(length.try_into().unwrap_or(u32::MAX))?;
    Ok((header, trailer))
}

fn dead_link(link: u8) -> Result<u32, RangeError<'static>> {
    let mut word = ErrorWord(0).wrapping(ErrorWord::CODE, ErrorType::DeadLink as i64);
    word.set_link(link).map(|()| word.0)
}

#[cfg(test)]
mod tests {
    use super::super::Slot;
    use super::*;

    const fn digi(raw_id: u32, x: u32, y: u32) -> Digi {
        Digi { raw_id: DetId(raw_id), position: Position { x, y }, adc: 42 }
    }

    const BARREL: Digi = digi(0x1210_1004, 159, 0);
    const ENDCAP: Digi = digi(0x1484_1404, 0, 415);

    fn fragment(
        fed: u8,
        digis: &[Digi],
        dead: &[u8],
        room: usize,
    ) -> Result<Vec<u64>, EncodeError> {
        let mut slots = [Slot::UNCONNECTED; SLOTS];
        (slots[1], slots[10]) = (Slot(0x4011_0007_1484_1404), Slot(0x4022_0000_1210_1004));
        let (mut scratch, mut buffer) = ([0; SLOTS], vec![0xee; room]);
        let encoder = Encoder::new(Cabling::new(&slots), &mut scratch);
        let bytes = encoder.fragment(Fed(fed), 1, digis, dead, &mut buffer)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    #[test]
    fn a_fragment_is_hits_then_dead_links_then_padding() {
        let words =
            [0x5000_0001_0004_b000, 0x0420_a02a_0840_002a, 0xc320_0000, 0xa << 60 | 4 << 32];
        assert_eq!(fragment(0, &[BARREL, ENDCAP], &[48], 32), Ok(words.to_vec()));
        assert_eq!(fragment(0, &[], &[], 32), Ok(vec![]));
    }

    #[test]
    fn nothing_is_skipped_or_cut_silently() {
        let error = |fed, digis: &[Digi], room| fragment(fed, digis, &[], room).unwrap_err();
        let (off, uncabled) = (digi(0x1210_1004, 160, 0), digi(0x1210_1004, 159, 52));
        assert_eq!(error(0, &[off], 24), EncodeError::OffModule(off));
        assert_eq!(error(0, &[uncabled], 24), EncodeError::Uncabled(uncabled));
        assert_eq!(error(0, &[ENDCAP, BARREL], 24), EncodeError::Unordered(BARREL.raw_id));
        assert_eq!(error(1, &[BARREL], 24).to_string(), "module 303042564 is read by FED 1200");
        assert_eq!(error(0, &[BARREL], 23), EncodeError::Full(23));
        assert!(matches!(fragment(0, &[], &[64], 24), Err(EncodeError::Range(_))));
    }
}
