//! Checks the fragments of one CMS pixel FED for errors 25 to 40.
//!
//! It needs no cabling map, which would take 450 KiB. So it cannot know of a link or ROC that is
//! legal but unconnected. Like CMS's unpackers, it never raises error 38, for the order of pixels.

use heapless::Vec;
use lockstep_core::pixel::{Address, ErrorType, Fed, Fragment, Hit, Malformed, TbmTrailer};
use zerocopy::IntoBytes;

use crate::monitor::{Checker, LinkWord};

/// What became of a fragment, or of one of its words.
pub enum FedFinding {
    /// One of CMSSW's errors, and the word that has it.
    Error(ErrorType, u64),
    /// The fragment has ended, and its errors have been reported.
    Checked { words: usize },
    /// Its headers and trailers cannot be told apart.
    Malformed(Malformed),
    /// It was not checked, as it is longer than the buffer.
    TooLong { words: usize },
    /// It was not checked, as the queue lost some of its words.
    Incomplete,
}

/// Gathers a fragment of at most `WORDS` words, and checks it once it is whole.
pub struct FedChecker<const WORDS: usize> {
    fed: Fed,
    /// Bit n is set if link n reads barrel layer 1, whose hits have a format of their own.
    layer1_links: u64,
    fragment: Vec<u64, WORDS>,
    excess_words: usize,
    has_gap: bool,
}

impl<const WORDS: usize> FedChecker<WORDS> {
    pub const fn new(fed: Fed, layer1_links: u64) -> Self {
        Self { fed, layer1_links, fragment: Vec::new(), excess_words: 0, has_gap: false }
    }

    fn check_fragment(&self, report: &mut impl FnMut(FedFinding)) -> Result<(), Malformed> {
        let fragment = Fragment::new_checked(self.fragment.as_bytes())?;
        for error in fragment.errors(self.fed) {
            report(FedFinding::Error(error.kind, error.word));
        }
        // With the R bit set, the link has already found the CRC wrong, and that was just reported.
        let trailer = fragment.trailer().filter(|trailer| trailer.crc_rewritten() == 0);
        if let Some(trailer) = trailer.filter(|trailer| trailer.crc() != fragment.crc()) {
            report(FedFinding::Error(ErrorType::Crc, trailer.0));
        }
        for word in fragment.payload().filter(|&word| word != Hit::PADDING) {
            if let Some(kind) = self.error_in(word) {
                report(FedFinding::Error(kind, word.0.into()));
            }
        }
        Ok(())
    }

    fn error_in(&self, word: Hit) -> Option<ErrorType> {
        let Address { link, roc, .. } = word.address(self.fed);
        let is_layer1 = self.layer1_links >> link & 1 == 1;
        match ErrorType::from_code(roc) {
            Some(ErrorType::TbmTrailer) if TbmTrailer(word.0).state() == TbmTrailer::OVERFLOW => {
                Some(ErrorType::Overflow)
            }
            Some(kind) => Some(kind),
            None if !(1..=Address::LINKS).contains(&link) => Some(ErrorType::NoSuchLink),
            None if !(1..=Address::ROCS).contains(&roc) => Some(ErrorType::NoSuchRoc),
            None => (!word.pixel(is_layer1).is_valid()).then_some(ErrorType::BadPixel),
        }
    }
}

impl<const WORDS: usize> Checker for FedChecker<WORDS> {
    type Finding = FedFinding;

    fn check(&mut self, word: LinkWord, report: &mut impl FnMut(FedFinding)) {
        if self.fragment.push(word.bits).is_err() {
            self.excess_words = self.excess_words.saturating_add(1);
        }
        if !word.is_last {
            return;
        }
        let words = self.fragment.len().saturating_add(self.excess_words);
        let outcome = match (self.has_gap, self.excess_words) {
            (true, _) => FedFinding::Incomplete,
            (false, 1..) => FedFinding::TooLong { words },
            (false, 0) => match self.check_fragment(report) {
                Ok(()) => FedFinding::Checked { words },
                Err(cause) => FedFinding::Malformed(cause),
            },
        };
        report(outcome);
        self.fragment.clear();
        (self.excess_words, self.has_gap) = (0, false);
    }

    fn note_gap(&mut self) {
        self.has_gap = true;
    }
}
