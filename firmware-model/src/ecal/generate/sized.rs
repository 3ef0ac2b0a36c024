//! Events with a chosen number of channels, which have one thing in common.

use core::array::from_fn;

use lockstep_core::ecal::{Crystal, Gain, IN_TIME, SAMPLES, Sample};

use super::{PulseClass, crystal_at};
use crate::Rng;
use crate::ecal::Conditions;
use crate::sizes::Size;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Barrel channels that switched gain and stay below their pedestal. They need no fit and have no
    /// time, so they are the cheapest way to a long event.
    Unfitted,
    /// The detector in order, as it mostly is: with nothing but noise.
    Quiet,
    /// One crystal over and over.
    OneCrystal,
    /// One class of pulse in all channels.
    OneClass,
}

pub const SHAPES: [Shape; 4] = [Shape::Unfitted, Shape::Quiet, Shape::OneCrystal, Shape::OneClass];

/// The most channels that all hold a pulse. Their fits take long on a CPU.
const MOST_PULSES: u32 = 8200;

/// The channels of one such event.
pub struct Run {
    shape: Shape,
    pub channels: u32,
    first: u32,
    class: PulseClass,
}

impl Run {
    pub fn new(shape: Shape, size: Size, rng: &mut Rng) -> Self {
        let is_cheap = matches!(shape, Shape::Unfitted | Shape::Quiet);
        let size = if is_cheap { size } else { size.at_most(MOST_PULSES) };
        // `samples` and `oot` have ten words for each channel.
        let channels = size.records(SAMPLES as u32, 0);
        let first = rng.below((Crystal::COUNT + 1).saturating_sub(channels));
        let (_, class) = PulseClass::NAMED[rng.below(PulseClass::NAMED.len() as u32) as usize];
        Self { shape, channels, first, class }
    }

    /// The channel at a position; `None` where an ordinary one should stand among the cheap ones.
    pub fn channel(
        &self,
        conditions: Conditions,
        position: u32,
        rng: &mut Rng,
    ) -> Option<(Crystal, [Sample; SAMPLES])> {
        let index = self.first + position;
        let (index, class) = match self.shape {
            Shape::Unfitted if position + 4 >= self.channels || rng.one_in(64) => return None,
            Shape::Quiet if position + 1 == self.channels => return None,
            Shape::Unfitted => {
                let gain = |i| if i == IN_TIME { Gain::X6 } else { Gain::X12 };
                let samples = from_fn(|i| {
                    Sample::clipped(gain(i), if i < 2 { 99 } else { rng.below(99) as u16 })
                });
                return Some((crystal_at((index % Crystal::IN_BARREL).into()), samples));
            }
            Shape::Quiet => (index, PulseClass::Noise),
            Shape::OneCrystal => (self.first, PulseClass::mixed(rng)),
            Shape::OneClass => (index, self.class),
        };
        let crystal = crystal_at(index.into());
        Some((crystal, class.simulate(conditions.calibration(crystal), rng)))
    }
}
