//! What the decoder gives for a hit.

use super::{DetId, Position};
use crate::{Word, word};

word! {
    /// A hit on its module.
    pub struct PackedDigi(u32) = "pixel_digi", 32 {
        /// The pulse height.
        adc: u16 = 31, 22;
        /// Along the module, 0 to 415.
        y: u16 = 21, 11;
        /// Across the module, 0 to 159.
        x: u16 = 10, 0;
    }
}

word! {
    /// A [`PackedDigi`] with its module: the output of streaming firmware.
    pub struct ModuleDigi(u64) = "pixel_module_digi", 48 {
        /// The module's number.
        module: u16 = 47, 32;
        /// The pulse height.
        adc: u16 = 31, 22;
        /// Along the module.
        y: u16 = 21, 11;
        /// Across the module.
        x: u16 = 10, 0;
    }
}

impl PackedDigi {
    /// Packs as upstream does: `adc` saturates, while an `x` or `y` too wide for its field spills
    /// into those above.
    #[inline(always)]
    pub fn pack(position: Position, adc: u16) -> Self {
        let place = Self(position.x << Self::X.lsb | position.y << Self::Y.lsb);
        Self(place.0 | Self(0).saturating(Self::ADC, adc.into()).0)
    }
}

impl ModuleDigi {
    /// A digi of this module.
    #[inline(always)]
    pub fn new(module: u16, digi: PackedDigi) -> Self {
        Self(digi.0.into()).wrapping(Self::MODULE, module.into())
    }
}

/// The decoder's output for one word. A word that is no hit has the empty row: all zero, with the
/// dialect's [`invalid`](super::Dialect::invalid) marker for its module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Row {
    /// The low 16 bits of x.
    pub x: u16,
    /// The low 16 bits of y.
    pub y: u16,
    /// The pulse height.
    pub adc: u16,
    /// The module's number.
    pub module: u16,
    /// Packed from the whole of x and y.
    pub digi: PackedDigi,
    /// The module's identifier.
    pub raw_id: DetId,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_saturates_the_adc_and_lets_positions_spill() {
        let pack = |x, y, adc| PackedDigi::pack(Position { x, y }, adc);
        assert_eq!(pack(71, 323, 110), PackedDigi(0x1b8a_1847));
        assert_eq!(pack(0, 0, 1024), PackedDigi(0xffc0_0000));
        assert_eq!(pack(2048, 2048, 0).to_string(), "adc=1 y=1 x=0");
        assert_eq!(ModuleDigi::new(1855, PackedDigi(0x1b8a_1847)).0, 0x073f_1b8a_1847);
    }
}
