//! What a generated event depends on, and the random numbers that follow from it.

use lockstep_core::Coverage;
use rand_core::{Rng as _, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// The kind of event to generate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Like the detector's own events.
    Plain,
    /// Small, and rich in limits and rare branches.
    Fuzz {
        /// The cases seen so far. Generation leans towards the others.
        reached: Coverage,
    },
}

/// Everything that a generated event depends on, beside its pipeline's settings and conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draw {
    /// The seed of the whole run.
    pub seed: u64,
    /// The event's index in the run.
    pub index: u64,
    /// The kind of event.
    pub style: Style,
}

impl Draw {
    /// Event `index` of the run with this seed.
    pub const fn new(seed: u64, index: u64, style: Style) -> Self {
        Self { seed, index, style }
    }

    /// The event's own random numbers.
    pub fn rng(&self) -> Rng {
        // Mixed first, so that runs with neighbouring seeds share no events.
        let run = SplitMix64::seed_from_u64(self.seed).next_u64();
        Rng(Xoshiro256PlusPlus::seed_from_u64(run ^ self.index))
    }
}

/// Random numbers that are the same on every machine.
#[derive(Clone, Debug)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `0..bound`; 0 if `bound` is 0.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        (((self.bits() >> 32) * u64::from(bound)) >> 32) as u32
    }

    /// Uniform in `low..=high`.
    #[inline]
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + (((self.bits() >> 32) * (u64::from(high.saturating_sub(low)) + 1)) >> 32) as u32
    }

    /// In `low..=high`, and half the time at or beside one of those limits.
    pub fn near_limits(&mut self, low: u32, high: u32) -> u32 {
        match self.below(12) {
            0 | 1 => low,
            2 | 3 => high,
            4 => low.saturating_add(1).min(high),
            5 => high.saturating_sub(1).max(low),
            _ => self.between(low, high),
        }
    }

    /// True once in `odds` times.
    #[inline]
    pub fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == 0
    }

    /// One of the choices.
    #[inline]
    pub fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        const { assert!(N > 0) };
        choices[self.below(N as u32) as usize]
    }

    /// Uniform in `low..high`.
    #[inline]
    pub fn real(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.bits() >> 11) as f64 / (1u64 << 53) as f64)
    }
}
