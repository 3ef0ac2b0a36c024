//! Whole events, one word at a time.

use lockstep_core::pixel::{Decoder, Outcome};

use super::case::{self, HitCases};
use super::{Event, LengthError, Outputs, Summary};

/// Decodes an event with the reference decoder alone.
pub fn decode_plain(
    decoder: &Decoder<'_>,
    event: Event<'_>,
    outputs: Outputs<'_>,
) -> Result<Summary, LengthError> {
    let mut decoding = Decoding::new(decoder, event, outputs)?;
    (0..event.words().len()).for_each(|index| decoding.word(index));
    Ok(decoding.finish())
}

/// An event that is being decoded.
pub(super) struct Decoding<'a> {
    pub decoder: &'a Decoder<'a>,
    pub event: Event<'a>,
    pub outputs: Outputs<'a>,
    pub hit_cases: HitCases,
    summary: Summary,
}

impl<'a> Decoding<'a> {
    #[inline]
    pub fn new(
        decoder: &'a Decoder<'a>,
        event: Event<'a>,
        outputs: Outputs<'a>,
    ) -> Result<Self, LengthError> {
        outputs.check_room(event.words().len())?;
        let (hit_cases, summary) = Default::default();
        Ok(Self { decoder, event, outputs, hit_cases, summary })
    }

    /// Decodes one word. Records come out in the order of the calls.
    #[inline(never)]
    pub fn word(&mut self, index: usize) {
        let decoded = self.event.decode_word(self.decoder, index);
        self.outputs.set(index, self.decoder.row(&decoded));
        if let Outcome::Error(record) = decoded.outcome {
            self.outputs.errors[self.summary.errors] = record.to_array();
            self.summary.errors += 1;
        }
        if !decoded.hazards.is_empty() {
            decoded.hazards.iter().for_each(|hazard| self.summary.hazards[hazard as usize] += 1);
        }
        let word = self.event.words()[index];
        case::note(word, &decoded, &mut self.hit_cases, &mut self.summary.coverage);
    }

    #[inline]
    pub fn finish(mut self) -> Summary {
        self.hit_cases.add_to(&mut self.summary.coverage);
        self.summary
    }
}
