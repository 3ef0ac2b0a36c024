//! Turns a size into numbers of words, records, modules and hits.
//!
//! Where a stream's capacity is within reach, that is a size too: exactly full, and one word more.

use lockstep_core::f150::{EMPTY_EVENT_WORDS, Record};

use super::fuzzer::Fuzzer;
use crate::sizes::Size;

const FRAME: u32 = EMPTY_EVENT_WORDS as u32;
/// The words that may count towards a stream's length beside its body: its frame, its header, or none.
pub const FRAMINGS: [u32; 3] = [FRAME, Record::EventHeader.words() as u32, 0];

impl Fuzzer<'_> {
    /// What fills a capacity or just exceeds it, half of the times that a small one can be reached.
    fn brim(&mut self, room: u32) -> Option<u32> {
        (room <= 4096 && self.rng.one_in(2)).then(|| room + self.rng.below(2))
    }

    /// The words of a stream's body.
    pub fn body_words(&mut self, size: Size, capacity: u32) -> u32 {
        let aimed = size.count().saturating_sub(FRAMINGS[size.framing]);
        self.brim(capacity.saturating_sub(FRAME)).unwrap_or(aimed)
    }

    /// A number of modules that leaves each a few items, or many.
    pub fn modules_for(&mut self, items: u32) -> u32 {
        items.div_ceil(self.rng.pick([3, 12, 40, 200]))
    }

    /// The modules and hits that make up this many words of global hits.
    pub fn modules_and_hits(&mut self, words: u32) -> [u32; 2] {
        let modules = self.modules_for(words / 3);
        let modules = modules + (modules ^ words) % 2;
        [modules, words.saturating_sub(modules) / 2]
    }

    /// The EDM records for a stream of one of these capacities, and for a container.
    pub fn records(&mut self, size: Size, record: Record, capacity: u32, columns: u32) -> u32 {
        let (each, frame) = (record.words() as u32, FRAMINGS[size.framing]);
        let aimed = size.records(each, frame);
        self.brim(capacity.saturating_sub(FRAME) / each).or(self.brim(columns)).unwrap_or(aimed)
    }
}
