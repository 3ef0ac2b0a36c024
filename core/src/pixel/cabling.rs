//! The cabling map as a decoder reads it: one 64-bit word for each slot.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{Address, DetId, Dialect, SLOTS};
use crate::{Word, word};

word! {
    /// What the cabling map says of one ROC. A slot that the map does not reach is all zero.
    #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct Slot(u64) = "pixel_slot", 64 {
        /// 1 from slot 1 up to the map's `size`.
        listed: u8 = 62, 62;
        /// 1 if the ROC is unconnected, or outside the region to unpack.
        skip: u8 = 61, 61;
        /// 1 if the ROC is unconnected, or marked bad.
        bad: u8 = 60, 60;
        /// The link of the slot's own address.
        link: u8 = 57, 52;
        /// The ROC of the slot's own address.
        roc: u8 = 51, 48;
        /// Which of its module's ROCs this is.
        roc_in_det: u8 = 47, 44;
        /// The module's number.
        module: u16 = 43, 32;
        /// The module's [`DetId`], or [`Slot::NO_MODULE`].
        raw_id: u32 = 31, 0;
    }
}

impl Slot {
    /// The `raw_id` of an unconnected ROC, whose `module` and `roc_in_det` then mean nothing.
    pub const NO_MODULE: u32 = 9999;
    /// What a look-up outside the map gives.
    pub const UNCONNECTED: Self =
        Self(1 << Self::SKIP.lsb | 1 << Self::BAD.lsb | Self::NO_MODULE as u64);

    /// The same slot, listed in a map under this address.
    #[must_use]
    pub fn listed_at(self, address: Address) -> Self {
        self.wrapping(Self::LISTED, 1)
            .wrapping(Self::LINK, address.link.into())
            .wrapping(Self::ROC, address.roc.into())
    }

    /// Whether the map lists a module here.
    #[inline(always)]
    pub fn is_connected(self) -> bool {
        (self.listed() == 1) & (self.raw_id() != Self::NO_MODULE)
    }

    /// The ROC as a dialect sees it, with the dialect's marker throughout if it has no module.
    #[inline]
    pub fn chip(self, dialect: Dialect) -> Chip {
        if self.raw_id() == Self::NO_MODULE {
            let marker = dialect.invalid();
            return Chip { raw_id: DetId(marker.into()), module: marker, roc_in_det: marker };
        }
        let roc_in_det = self.roc_in_det().into();
        Chip { raw_id: DetId(self.raw_id()), module: self.module(), roc_in_det }
    }
}

/// A ROC's place in the detector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Chip {
    /// Its module's identifier.
    pub raw_id: DetId,
    /// Its module's number.
    pub module: u16,
    /// Which of the module's ROCs it is.
    pub roc_in_det: u16,
}

/// A view of a whole cabling map. Any bits make a map that is safe to decode with.
#[derive(Clone, Copy)]
pub struct Cabling<'a>(&'a [Slot; SLOTS]);

impl<'a> Cabling<'a> {
    /// The map of these slots.
    pub const fn new(slots: &'a [Slot; SLOTS]) -> Self {
        Self(slots)
    }

    /// Every slot, by [`Address::slot`].
    pub const fn slots(self) -> &'a [Slot; SLOTS] {
        self.0
    }

    /// The slot that an address lands on, unless that is outside the map.
    #[inline(always)]
    pub fn get(self, address: Address) -> Option<Slot> {
        self.0.get(usize::try_from(address.slot()).ok()?).copied()
    }

    /// The ROCs that have a module, in the order of their addresses.
    pub fn connected(self) -> impl Iterator<Item = (Address, Slot)> + 'a {
        let slots = (0..).zip(self.0).filter(|(_, slot)| slot.is_connected());
        slots.filter_map(|(position, &slot)| Some((Address::of_slot(position)?, slot)))
    }
}

impl core::fmt::Debug for Cabling<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Cabling({} connected ROCs)", self.connected().count())
    }
}
