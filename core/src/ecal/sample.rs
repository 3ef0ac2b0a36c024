//! One digitised sample: the count in bits 11:0 and the amplifier's gain in bits 13:12.

use crate::word;

word! {
    /// A sample of the multi-gain preamplifier.
    pub struct Sample(u16) = "ecal_sample", 16 {
        /// Bits that the reconstruction ignores.
        spare: u8 = 15, 14;
        /// The code of the [`Gain`].
        gain_id: u8 = 13, 12;
        /// The count, pedestal included.
        adc: u16 = 11, 0;
    }
}

/// The gain at which a sample was taken, in the order of its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Gain {
    /// The signal was beyond the range of gain 1.
    Saturated,
    /// Gain 12, for small signals.
    X12,
    /// Gain 6.
    X6,
    /// Gain 1.
    X1,
}

impl Sample {
    /// The greatest count.
    pub const FULL_SCALE: u16 = Self::ADC.mask() as u16;

    /// The sample of this gain and count. As in the converter, a count stops at full scale.
    #[inline]
    pub fn clipped(gain: Gain, adc: u16) -> Self {
        Self((gain as u16) << Self::GAIN_ID.lsb | adc.min(Self::FULL_SCALE))
    }

    /// The gain that [`Self::gain_id`] stands for.
    #[inline]
    pub fn gain(self) -> Gain {
        match self.gain_id() {
            0 => Gain::Saturated,
            1 => Gain::X12,
            2 => Gain::X6,
            _ => Gain::X1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_words_come_apart_and_are_built_again() {
        for (bits, gain, adc) in [
            (4095, Gain::Saturated, 4095),
            (4296, Gain::X12, 200),
            (8392, Gain::X6, 200),
            (15590, Gain::X1, 3302),
        ] {
            assert_eq!((Sample(bits).gain(), Sample(bits).adc()), (gain, adc));
            assert_eq!(Sample::clipped(gain, adc), Sample(bits));
        }
    }

    #[test]
    fn spare_bits_are_shown_and_change_nothing_else() {
        assert_eq!(Sample(53448).to_string(), "spare=3 gain_id=1 adc=200");
    }

    #[test]
    fn a_count_past_full_scale_never_reaches_the_gain() {
        assert_eq!(Sample::clipped(Gain::X6, 4096), Sample(0x2fff));
        assert!(Sample(0).set_adc(4096).is_err());
    }
}
