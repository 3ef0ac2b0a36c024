//! Checks the framing of an F150 stream word by word, so an event of any length takes no memory.

use lockstep_core::f150::{FramingError, Grammar, Parser, Record};

use crate::monitor::{Checker, LinkWord};

/// The word of an event's footer that holds its error flags.
const ERROR_FLAGS: usize = 1;

/// What became of an event.
pub enum StreamFinding {
    /// It has ended, and followed its grammar.
    Checked { words: usize },
    /// Its sender flagged errors in its footer.
    Flagged(u64),
    /// It broke its grammar. The words up to the next header are passed over.
    Broken(FramingError),
}

pub struct StreamChecker {
    grammar: Grammar,
    parser: Parser,
    /// The words of the present event so far.
    words: usize,
    is_seeking_header: bool,
}

impl StreamChecker {
    pub const fn new(grammar: Grammar) -> Self {
        Self { grammar, parser: Parser::new(grammar), words: 0, is_seeking_header: false }
    }

    fn seek_header(&mut self) {
        *self = Self { is_seeking_header: true, ..Self::new(self.grammar) };
    }
}

impl Checker for StreamChecker {
    type Finding = StreamFinding;

    fn check(&mut self, word: LinkWord, report: &mut impl FnMut(StreamFinding)) {
        let is_padding = self.words == 0 && word.bits == 0;
        match self.parser.push(word.bits) {
            Err(_) if self.is_seeking_header || is_padding => {}
            Err(cause) => {
                report(StreamFinding::Broken(cause));
                self.seek_header();
                // The word that cut this event short may be the next one's header.
                self.check(word, report);
            }
            Ok(place) => {
                (self.words, self.is_seeking_header) = (self.words.saturating_add(1), false);
                let is_flags = place.record() == Record::EventFooter && place.word() == ERROR_FLAGS;
                if is_flags && word.bits != 0 {
                    report(StreamFinding::Flagged(word.bits));
                }
                if place.ends_event() {
                    report(StreamFinding::Checked { words: core::mem::take(&mut self.words) });
                }
            }
        }
    }

    fn note_gap(&mut self) {
        self.seek_header();
    }
}
