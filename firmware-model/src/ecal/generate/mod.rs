//! Seeded events: simulated pulses in distinct crystals, or small events made to find faults.

mod fuzz;
mod limits;
mod samples;
mod simulate;
mod sized;

use lockstep_core::ecal::{Crystal, DetId, SAMPLES, Sample};

pub use simulate::PulseClass;

use super::Conditions;
use crate::sizes::Schedule;
use crate::{Draw, Style};
use sized::Run;

/// Makes events for some conditions.
#[derive(Clone, Copy, Debug)]
pub struct Generator<'a> {
    conditions: Conditions<'a>,
    channels: u32,
    class: Option<PulseClass>,
    largest: u32,
}

impl<'a> Generator<'a> {
    /// The most channels in a fuzzed event, unless [`Self::with_largest`] says otherwise.
    pub const LARGEST: u32 = 8200;

    /// Plain events have `channels` channels, or all [`Crystal::COUNT`] if that is fewer, in the
    /// crystals' order. Their pulses are all of `class`, or else of every class.
    pub fn new(conditions: Conditions<'a>, channels: u32, class: Option<PulseClass>) -> Self {
        Self { conditions, channels: channels.min(Crystal::COUNT), class, largest: Self::LARGEST }
    }

    /// The same generator, with up to this many channels in a fuzzed event, or all [`Crystal::COUNT`].
    #[must_use]
    pub fn with_largest(self, largest: u32) -> Self {
        Self { largest: largest.min(Crystal::COUNT), ..self }
    }

    /// The channels of one event.
    pub fn event(
        self,
        draw: Draw,
    ) -> impl ExactSizeIterator<Item = (DetId, [Sample; SAMPLES])> + use<'a> {
        let mut rng = draw.rng();
        let mut fuzzer = match draw.style {
            Style::Plain => None,
            Style::Fuzz { reached } => {
                let (shapes, largest) = (sized::SHAPES.len(), self.largest);
                let large_every = if largest > Self::LARGEST { 16 } else { 256 };
                let schedule = Schedule { shapes, framings: 1, burst: 1024, large_every, largest };
                let picked = schedule.pick(draw, &mut rng);
                let run =
                    picked.map(|(shape, size)| Run::new(sized::SHAPES[shape], size, &mut rng));
                Some(fuzz::Fuzzer::new(draw.index, reached, run, &mut rng))
            }
        };
        let count =
            fuzzer.as_ref().map_or(self.channels, |fuzzer| fuzzer.channels.min(self.largest));
        (0..count).map(move |position| {
            let (crystal, samples) = match &mut fuzzer {
                Some(fuzzer) => fuzzer.channel(self.conditions, position, &mut rng),
                None => {
                    // One crystal from each of `count` equal runs, so that none comes twice.
                    let start = |run| {
                        (u64::from(run) * u64::from(Crystal::COUNT) / u64::from(count)) as u32
                    };
                    let crystal =
                        crystal_at(rng.between(start(position), start(position + 1) - 1).into());
                    let class = self.class.unwrap_or_else(|| PulseClass::mixed(&mut rng));
                    (crystal, class.simulate(self.conditions.calibration(crystal), &mut rng))
                }
            };
            (crystal.emit(), samples)
        })
    }
}

/// The crystal of this index, counting round again after the last.
fn crystal_at(index: u64) -> Crystal {
    Crystal::from_index((index % u64::from(Crystal::COUNT)) as u32).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use lockstep_core::Coverage;

    use super::*;

    fn crystals(channels: u32, draw: Draw) -> Vec<u32> {
        let event = Generator::new(Conditions::DEFAULT, channels, None).event(draw);
        event.map(|(id, _)| Crystal::parse(id).unwrap().index()).collect()
    }

    #[test]
    fn plain_events_hold_distinct_crystals_up_to_the_whole_detector() {
        for (asked, made) in
            [(0, 0), (1, 1), (50_000, 50_000), (75_848, 75_848), (u32::MAX, 75_848)]
        {
            let crystals = crystals(asked, Draw::new(1, 0, Style::Plain));
            assert_eq!(crystals.len(), made);
            assert!(crystals.is_sorted_by(|before, after| before < after));
        }
    }

    #[test]
    fn an_event_follows_from_its_seed_and_index() {
        let event = |seed, index| {
            let generator = Generator::new(Conditions::DEFAULT, 20, None);
            generator.event(Draw::new(seed, index, Style::Plain)).collect::<Vec<_>>()
        };
        assert_eq!(event(3, 4), event(3, 4));
        assert!(event(3, 4) != event(3, 5) && event(3, 4) != event(4, 4));
    }

    #[test]
    fn fuzzing_soon_visits_every_crystal() {
        let style = Style::Fuzz { reached: Coverage::NONE };
        let seen: BTreeSet<_> =
            (0..2400).flat_map(|index| crystals(0, Draw::new(9, index, style))).collect();
        assert_eq!(seen.len(), 75_848);
    }
}
