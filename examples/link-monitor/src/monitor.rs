//! The queue between a link's receiver and its checker.

use heapless::Deque;

/// A word as a link's receiver gives it.
#[derive(Clone, Copy)]
pub struct LinkWord {
    pub bits: u64,
    /// Whether the link flags it as the last of a fragment.
    pub is_last: bool,
}

/// Follows one link's format.
pub trait Checker {
    type Finding;

    /// Takes the next word.
    fn check(&mut self, word: LinkWord, report: &mut impl FnMut(Self::Finding));

    /// Learns that words were lost before the next, so that it does not blame the sender for that.
    fn note_gap(&mut self);
}

/// The last words of a burst did not fit the queue.
pub struct QueueFull {
    pub lost_words: usize,
}

/// A checker behind a queue of `DEPTH` words.
pub struct Monitor<C, const DEPTH: usize> {
    queue: Deque<Queued, DEPTH>,
    /// Whether words have been lost since the last that was queued.
    has_gap: bool,
    checker: C,
}

struct Queued {
    word: LinkWord,
    follows_gap: bool,
}

impl<C: Checker, const DEPTH: usize> Monitor<C, DEPTH> {
    pub const fn new(checker: C) -> Self {
        Self { queue: Deque::new(), has_gap: false, checker }
    }

    /// Queues a burst of words. This is quick enough for the receiver's interrupt.
    pub fn receive(&mut self, burst: &[LinkWord]) -> Result<(), QueueFull> {
        for (index, &word) in burst.iter().enumerate() {
            let queued = self.queue.push_back(Queued { word, follows_gap: self.has_gap });
            self.has_gap = queued.is_err();
            queued.map_err(|_| QueueFull { lost_words: burst.len() - index })?;
        }
        Ok(())
    }

    /// Checks every word in the queue.
    pub fn poll(&mut self, mut report: impl FnMut(C::Finding)) {
        while let Some(Queued { word, follows_gap }) = self.queue.pop_front() {
            if follows_gap {
                self.checker.note_gap();
            }
            self.checker.check(word, &mut report);
        }
    }
}
