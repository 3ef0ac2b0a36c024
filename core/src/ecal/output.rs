//! What the multifit gives for a channel: `f32` words, and one word of flags.

use crate::{Encoding, Field, Layout, word};

macro_rules! float_layouts {
    ($($(#[$doc:meta])* $name:ident = $field:literal;)+) => {$(
        $(#[$doc])*
        pub const $name: Layout<'static> = Layout::new(
            concat!("ecal_", $field),
            32,
            &[Field::new($field, 0, 32).encoded(Encoding::Float)],
        );
    )+};
}

float_layouts! {
    /// The height of the in-time pulse, in counts at gain 12.
    AMPLITUDE = "amplitude";
    /// Always 0: CMSSW's portable kernels do not compute it.
    AMPLITUDE_ERROR = "amplitude_error";
    /// The calibrated pedestal at the gain of the in-time sample.
    PEDESTAL = "pedestal";
    /// The χ² of the amplitude fit, not divided by its degrees of freedom.
    CHI2 = "chi2";
    /// The time of the peak after the in-time sample, in units of 25 ns.
    JITTER = "jitter";
    /// The uncertainty of the time; 999 if no time was found.
    JITTER_ERROR = "jitter_error";
    /// The height of one fitted pulse. A channel has ten, the in-time one sixth.
    OOT = "oot";
}

word! {
    /// The flags of a reconstructed hit.
    pub struct Flags(u32) = "ecal_flags", 32 {
        /// Some sample was taken at gain 1.
        gain1: u8 = 5, 5;
        /// Some sample was taken at gain 6.
        gain6: u8 = 4, 4;
        /// Never set by the multifit.
        leading_edge_recovered: u8 = 3, 3;
        /// The time is too far from that of a collision.
        out_of_time: u8 = 2, 2;
        /// Some sample is saturated. Set under the CPU rules only.
        saturated: u8 = 1, 1;
        /// Never set by the multifit.
        poor_reco: u8 = 0, 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_show_as_numbers() {
        assert_eq!(JITTER.display(&0xbe80_0000u32.to_le_bytes()).to_string(), "jitter=-0.25");
    }

    #[test]
    fn flags_sit_at_cmssw_positions() {
        assert_eq!(
            Flags(36).to_string(),
            "gain1=1 gain6=0 leading_edge_recovered=0 out_of_time=1 saturated=0 poor_reco=0"
        );
        assert_eq!((Flags(18).gain6(), Flags(18).saturated()), (1, 1));
    }
}
