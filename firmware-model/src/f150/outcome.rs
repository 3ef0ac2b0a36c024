//! What every stage gives back.

use lockstep_core::Coverage;
use lockstep_core::f150::{DEFAULT_HEADER, TooShort, Writer, error_flags};

use super::Case;

/// The result of a stage with `N` outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome<const N: usize> {
    /// The length of each output.
    pub words: [usize; N],
    /// The [`Case`]s reached.
    pub coverage: Coverage,
}

impl<const N: usize> Outcome<N> {
    /// The answer to a broken input: empty events with the framing flag alone.
    pub(super) fn broken(outputs: [&mut [u64]; N], case: Case) -> Result<Self, TooShort> {
        let mut outcome = Self { words: [0; N], coverage: Coverage::NONE };
        outcome.coverage.reach(case);
        for (words, output) in outcome.words.iter_mut().zip(outputs) {
            *words = Writer::new(output, DEFAULT_HEADER)?.finish(error_flags::FRAMING).words;
        }
        Ok(outcome)
    }
}

/// What a stage notes while it works through an event.
pub(super) struct Notes {
    flags: u64,
    pub coverage: Coverage,
}

impl Notes {
    pub fn new(inherited_flags: u64) -> Self {
        Self { flags: inherited_flags, coverage: Coverage::NONE }
    }

    /// Something was left out.
    pub fn dropped(&mut self, case: Case) {
        self.flags |= error_flags::DROPPED;
        self.coverage.reach(case);
    }

    /// Writes the footers.
    pub fn finish<const N: usize>(mut self, writers: [Writer; N], overflow: Case) -> Outcome<N> {
        let words = writers.map(|writer| {
            let written = writer.finish(self.flags);
            self.coverage.reach_if(written.overflowed, overflow);
            written.words
        });
        Outcome { words, coverage: self.coverage }
    }
}

/// The first `needed` elements of a buffer.
pub(super) fn room<T>(buffer: &mut [T], needed: usize) -> Result<&mut [T], TooShort> {
    let found = buffer.len();
    buffer.get_mut(..needed).ok_or(TooShort { needed, found })
}
