//! An event's input and output.

use core::ops::Range;

use lockstep_core::Coverage;
use lockstep_core::pixel::{Decoded, Decoder, Dialect, Fed, Hazard, Hit, Row, starts_run};

/// Slices whose lengths do not go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LengthError {
    /// Words do not come two to a FED byte.
    #[error("{words} words have {feds} FED bytes, but each pair of words needs one")]
    Unpaired {
        /// The number of words.
        words: usize,
        /// The number of FED bytes.
        feds: usize,
    },
    /// An output has no room for every word.
    #[error("an output is shorter than the event's {0} words")]
    ShortOutput(usize),
}

/// The payloads of an event's fragments, end to end.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    words: &'a [Hit],
    feds: &'a [u8],
}

impl<'a> Event<'a> {
    /// The event of these words, with the [`Fed`] of each pair of them.
    pub fn new(words: &'a [Hit], feds: &'a [u8]) -> Result<Self, LengthError> {
        if words.len() != 2 * feds.len() {
            return Err(LengthError::Unpaired { words: words.len(), feds: feds.len() });
        }
        Ok(Self { words, feds })
    }

    /// Its words.
    pub fn words(self) -> &'a [Hit] {
        self.words
    }

    /// The FED of each pair of words.
    pub fn feds(self) -> &'a [u8] {
        self.feds
    }

    /// What a decoder makes of one word, hazards included.
    ///
    /// # Panics
    /// If the event has no such word.
    #[inline(always)]
    pub fn decode_word(self, decoder: &Decoder<'_>, index: usize) -> Decoded {
        let word = self.words[index];
        // Looking back from padding too would make a long stretch of it quadratic.
        let in_runs = decoder.options.dialect == Dialect::CmsswCpu && word != Hit::PADDING;
        let starts_run = in_runs && starts_run(self.words, self.feds, index);
        decoder.decode(Fed(self.feds[index / 2]), word, starts_run)
    }
}

/// Where an event's results go. Each slice needs room for one entry for each word.
#[derive(Debug)]
pub struct Outputs<'a> {
    /// [`Row::x`] of each word.
    pub x: &'a mut [u16],
    /// [`Row::y`] of each word.
    pub y: &'a mut [u16],
    /// [`Row::adc`] of each word.
    pub adc: &'a mut [u16],
    /// [`Row::module`] of each word.
    pub module: &'a mut [u16],
    /// [`Row::digi`] of each word.
    pub digi: &'a mut [u32],
    /// [`Row::raw_id`] of each word.
    pub raw_id: &'a mut [u32],
    /// [`Summary::errors`] error records, in the order of their words.
    pub errors: &'a mut [[u32; 3]],
}

impl Outputs<'_> {
    pub(super) fn check_room(&self, words: usize) -> Result<(), LengthError> {
        let Self { x, y, adc, module, digi, raw_id, errors } = self;
        let rooms = [x.len(), y.len(), adc.len(), module.len(), digi.len(), raw_id.len()];
        let enough = rooms.iter().all(|&room| room >= words) && errors.len() >= words;
        if enough { Ok(()) } else { Err(LengthError::ShortOutput(words)) }
    }

    /// The rows of some words, and no room for errors.
    #[inline(always)]
    pub(super) fn rows(&mut self, range: Range<usize>) -> Outputs<'_> {
        Outputs {
            x: &mut self.x[range.clone()],
            y: &mut self.y[range.clone()],
            adc: &mut self.adc[range.clone()],
            module: &mut self.module[range.clone()],
            digi: &mut self.digi[range.clone()],
            raw_id: &mut self.raw_id[range],
            errors: &mut [],
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, row: Row) {
        self.x[index] = row.x;
        self.y[index] = row.y;
        self.adc[index] = row.adc;
        self.module[index] = row.module;
        self.digi[index] = row.digi.0;
        self.raw_id[index] = row.raw_id.0;
    }
}

/// What decoding an event found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of error records.
    pub errors: usize,
    /// The [`Case`](super::Case)s reached.
    pub coverage: Coverage,
    pub(super) hazards: [usize; Hazard::ALL.len()],
}

impl Summary {
    /// The number of words with this hazard.
    pub fn words_with(&self, hazard: Hazard) -> usize {
        self.hazards[hazard as usize]
    }
}
