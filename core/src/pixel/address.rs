//! Where a ROC is plugged in.

use core::fmt;

/// The length of a cabling map.
pub const SLOTS: usize = Fed::COUNT as usize * SLOTS_PER_FED as usize;

const SLOTS_PER_FED: u32 = Address::LINKS as u32 * Address::ROCS as u32;

/// A readout board, counted from the pixel detector's first. Shown as its full id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Fed(pub u8);

impl Fed {
    /// The number of FEDs that a cabling map has room for.
    pub const COUNT: u8 = 150;

    const FIRST_ID: u16 = 1200;

    /// The FED of a full id, if that is 1200 to 1349.
    pub fn from_id(id: u32) -> Option<Self> {
        let index = id.checked_sub(Self::FIRST_ID.into())?;
        (index < Self::COUNT.into()).then_some(Self(index as u8))
    }

    /// The id by which all of CMS knows it.
    pub const fn id(self) -> u16 {
        Self::FIRST_ID + self.0 as u16
    }
}

impl fmt::Display for Fed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FED {}", self.id())
    }
}

/// A FED, one of its links and a ROC on that link, as a word names them, legal or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Address {
    /// The board.
    pub fed: Fed,
    /// The link, from 1.
    pub link: u8,
    /// The ROC, from 1.
    pub roc: u8,
}

impl Address {
    /// The links of a FED.
    pub const LINKS: u8 = 48;
    /// The most ROCs on a link.
    pub const ROCS: u8 = 8;

    /// The legal address that owns a slot. Slot 0 has none.
    #[inline]
    pub fn of_slot(slot: u16) -> Option<Self> {
        let position = u32::from(slot.checked_sub(1)?);
        let (fed, in_fed) = (position / SLOTS_PER_FED, position % SLOTS_PER_FED);
        let (link, roc) = (in_fed / u32::from(Self::ROCS), in_fed % u32::from(Self::ROCS));
        Some(Self { fed: Fed(fed as u8), link: link as u8 + 1, roc: roc as u8 + 1 })
    }

    /// Its position in a cabling map, by upstream's wrapping arithmetic. An illegal address lands
    /// on another's slot, or outside the map.
    #[inline(always)]
    pub fn slot(self) -> u32 {
        let (fed, link, roc) = (u32::from(self.fed.0), u32::from(self.link), u32::from(self.roc));
        let rocs = u32::from(Self::ROCS);
        (SLOTS_PER_FED * fed + rocs * link + roc).wrapping_sub(rocs)
    }

    /// Whether a FED has such a link and a link such a ROC.
    #[inline(always)]
    pub fn is_legal(self) -> bool {
        (1..=Self::LINKS).contains(&self.link) & (1..=Self::ROCS).contains(&self.roc)
    }

    /// The first ROC of the same link.
    #[must_use]
    pub const fn first_roc(self) -> Self {
        Self { roc: 1, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_start_at_one_and_the_last_address_is_past_the_end() {
        let slot = |fed, link, roc| Address { fed: Fed(fed), link, roc }.slot();
        assert_eq!([slot(0, 1, 1), slot(1, 2, 3), slot(149, 48, 8)], [1, 395, 57600]);
        assert_eq!([slot(1, 0, 8), slot(0, 0, 7)], [slot(0, 48, 8), u32::MAX]);
    }

    #[test]
    fn every_slot_but_the_first_has_one_legal_address() {
        assert_eq!(Address::of_slot(0), None);
        for slot in 1..=u16::MAX {
            let address = Address::of_slot(slot).unwrap();
            assert_eq!((address.slot(), address.is_legal()), (slot.into(), true));
        }
    }

    #[test]
    fn pixel_feds_are_1200_to_1349() {
        let feds = [1199, 1200, 1349, 1350].map(Fed::from_id);
        assert_eq!(feds, [None, Some(Fed(0)), Some(Fed(149)), None]);
        assert_eq!(Fed(149).to_string(), "FED 1349");
    }
}
