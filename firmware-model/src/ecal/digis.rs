//! The input of both stages.

use core::ops::Range;

use lockstep_core::ecal::{Crystal, DetId, Gain, SAMPLES, Sample};

use super::{Calibration, Conditions, Error, Parameters};

/// Channels whose ids all name crystals. They are independent, so they may be of several events.
#[derive(Clone, Copy, Debug)]
pub struct Digis<'a> {
    ids: &'a [u32],
    samples: &'a [[u16; SAMPLES]],
}

impl<'a> Digis<'a> {
    /// Checks an id and ten samples for each channel.
    pub fn new(ids: &'a [u32], samples: &'a [u16]) -> Result<Self, Error> {
        Error::check_length("samples", samples.len(), ids.len() * SAMPLES)?;
        for (channel, &id) in ids.iter().enumerate() {
            Crystal::parse(DetId(id)).map_err(|cause| Error::Id { channel, cause })?;
        }
        Ok(Self { ids, samples: samples.as_chunks().0 })
    }

    pub(super) fn count(self) -> usize {
        self.ids.len()
    }

    pub(super) fn channels(self, conditions: Conditions<'a>) -> Channels<'a> {
        Channels { digis: self, conditions, positions: 0..self.count() }
    }
}

/// Each channel of some [`Digis`], with its position among them.
pub struct Channels<'a> {
    digis: Digis<'a>,
    conditions: Conditions<'a>,
    positions: Range<usize>,
}

impl<'a> Iterator for Channels<'a> {
    type Item = (usize, Channel<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let position = self.positions.next()?;
        let crystal =
            Crystal::parse(DetId(self.digis.ids[position])).expect("Digis::new checked it");
        let channel = Channel {
            crystal,
            samples: self.digis.samples[position].map(Sample),
            calibration: self.conditions.calibration(crystal),
            parameters: self.conditions.parameters(crystal.subdetector()),
        };
        Some((position, channel))
    }
}

/// One crystal's samples, with its constants.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub crystal: Crystal,
    pub samples: [Sample; SAMPLES],
    pub calibration: &'a Calibration,
    pub parameters: &'a Parameters,
}

impl Channel<'_> {
    /// Bit i is set if sample i has this gain.
    #[inline]
    pub fn samples_at(&self, gain: Gain) -> u32 {
        self.samples.iter().rfold(0, |set, sample| set << 1 | u32::from(sample.gain() == gain))
    }

    /// Whether some sample has this gain.
    #[inline]
    pub fn has(&self, gain: Gain) -> bool {
        self.samples.iter().fold(false, |any, sample| any | (sample.gain() == gain))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_id_or_a_missing_sample_is_named() {
        let refusal = |ids, samples| Digis::new(ids, samples).unwrap_err().to_string();
        assert_eq!(refusal(&[0x3200_0201], &[0; 9]), "samples has 9 words, but needs 10");
        assert!(
            refusal(&[0x3200_0201, 7], &[0; 20]).starts_with("channel 1: id 7 names no crystal")
        );
    }
}
