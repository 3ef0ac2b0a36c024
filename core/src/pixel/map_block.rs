//! Upstream's form of the cabling map, with which `dump.bin` and `cablingMap.bin` begin.

use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{SLOTS, Slot};
use crate::{Field, RangeError, Word};

/// A zero-copy view of upstream's `SiPixelFedCablingMapGPU`: one array for each column.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct MapBlock {
    /// The full id of each slot's FED. No decoder reads it.
    pub fed: [U32; SLOTS],
    /// Each slot's link.
    pub link: [U32; SLOTS],
    /// Each slot's ROC.
    pub roc: [U32; SLOTS],
    /// Each slot's module identifier.
    pub raw_id: [U32; SLOTS],
    /// Which of its module's ROCs each slot is.
    pub roc_in_det: [U32; SLOTS],
    /// Each slot's module number.
    pub module: [U32; SLOTS],
    /// Not zero for a bad ROC.
    pub bad: [u8; SLOTS],
    /// The last slot that is filled.
    pub size: U32,
    padding: [u8; 124],
}

/// A block that cannot be a cabling map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum MapError {
    /// `size` is not a slot.
    #[error("the cabling map's size is {0}, but its last slot is {last}", last = SLOTS - 1)]
    Size(u32),
    /// A value is beyond anything that its column can mean.
    #[error("slot {slot} of the cabling map: {cause}")]
    Value {
        /// Its position.
        slot: usize,
        /// The column and the value.
        cause: RangeError<'static>,
    },
    /// An unconnected slot has a module or a place on one.
    #[error("slot {0} of the cabling map has raw_id 9999, but not module and roc_in_det 9999")]
    HalfConnected(usize),
}

impl MapBlock {
    /// Packs the map into `slots`. Without a `skip` mask, just the unconnected ROCs are skipped.
    pub fn pack(
        &self,
        skip: Option<&[u8; SLOTS]>,
        slots: &mut [Slot; SLOTS],
    ) -> Result<(), MapError> {
        let size = self.size.get();
        if size >= SLOTS as u32 {
            return Err(MapError::Size(size));
        }
        for (position, slot) in slots.iter_mut().enumerate() {
            let unconnected = self.raw_id[position] == Slot::NO_MODULE;
            let skipped = skip.map_or(unconnected, |mask| mask[position] != 0);
            let listed = (1..=size).contains(&(position as u32));
            *slot = self
                .columns(position)?
                .wrapping(Slot::BAD, (self.bad[position] != 0).into())
                .wrapping(Slot::SKIP, skipped.into())
                .wrapping(Slot::LISTED, listed.into());
        }
        Ok(())
    }

    /// The 32-bit columns of a slot.
    fn columns(&self, position: usize) -> Result<Slot, MapError> {
        let with = |slot: Slot, field: Field<'static>, column: &[U32; SLOTS]| {
            let value = column[position].get();
            field
                .encode(value.into())
                .map_err(|cause| MapError::Value { slot: position, cause })?;
            Ok(slot.wrapping(field, value.into()))
        };
        let slot = with(Slot(0), Slot::RAW_ID, &self.raw_id)?;
        let slot = with(with(slot, Slot::LINK, &self.link)?, Slot::ROC, &self.roc)?;
        if slot.raw_id() != Slot::NO_MODULE {
            with(with(slot, Slot::MODULE, &self.module)?, Slot::ROC_IN_DET, &self.roc_in_det)
        } else if [self.module[position], self.roc_in_det[position]] == [Slot::NO_MODULE; 2] {
            Ok(slot)
        } else {
            Err(MapError::HalfConnected(position))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Packs a map whose slot 1 is connected and whose slot 2 is not, after `edit`.
    fn pack(skip: Option<&[u8; SLOTS]>, edit: fn(&mut MapBlock)) -> Result<[u64; 4], String> {
        let mut bytes = vec![0; 1_440_128];
        let columns: [[u32; 2]; 6] =
            [[1200; 2], [1, 1], [1, 2], [0x1210_1004, 9999], [15, 9999], [1855, 9999]];
        for (column, values) in bytes.chunks_mut(230_400).zip(columns) {
            column[4..12].copy_from_slice(values.map(U32::new).as_bytes());
        }
        (bytes[1_382_402], bytes[1_440_000]) = (7, 2);
        let block = MapBlock::mut_from_bytes(&mut bytes).unwrap();
        edit(block);
        let mut slots = [Slot(u64::MAX); SLOTS];
        block.pack(skip, &mut slots).map_err(|error| error.to_string())?;
        Ok([0, 1, 2, 3].map(|position| slots[position].0))
    }

    #[test]
    fn columns_become_one_word_a_slot() {
        assert_eq!(pack(None, |_| ()), Ok([0, 0x4011_f73f_1210_1004, 0x7012_0000_0000_270f, 0]));
    }

    #[test]
    fn a_mask_replaces_the_default_skip_flags() {
        let mut mask = [0; SLOTS];
        mask[1] = 2;
        let slots = pack(Some(&mask), |_| ()).unwrap();
        assert_eq!(slots.map(|slot| Slot(slot).skip()), [0, 1, 0, 0]);
    }

    #[test]
    fn impossible_maps_are_refused_with_their_place() {
        let error = |edit| pack(None, edit).unwrap_err();
        assert!(pack(None, |block| block.size.set(57599)).is_ok());
        assert!(error(|block| block.size.set(57600)).contains("size is 57600"));
        assert!(error(|block| block.module[2].set(3)).starts_with("slot 2 "));
        assert_eq!(
            error(|block| block.roc_in_det[1].set(16)),
            "slot 1 of the cabling map: 16 does not fit the field roc_in_det, which holds 0 to 15"
        );
    }
}
