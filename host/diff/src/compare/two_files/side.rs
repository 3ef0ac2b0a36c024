//! The words that one file brings to the comparison of one link, with their events.

use std::borrow::Cow;
use std::ops::Range;

use crate::files::{self, Boundaries, Link, Place, VectorFile};
use crate::{Grammar, Location, Words};

/// Some of a file's words, in the order in which they are compared.
pub(super) struct Side<'a> {
    pub file: &'a VectorFile,
    pub words: Cow<'a, Words>,
    source: Source,
    /// What marks the events.
    pub boundaries: Boundaries,
    /// Each event's number and words. Both ascend, and every word is in an event.
    pub events: Vec<(u64, Range<usize>)>,
}

/// Where the words stand in the file.
enum Source {
    /// They are all those of the link at this position.
    Link(usize),
    /// Each has the position of its link and its index there.
    Picked(Vec<(usize, usize)>),
}

impl<'a> Side<'a> {
    /// One link of a file.
    pub fn link(file: &'a VectorFile, position: usize) -> Self {
        let link = &file.links[position];
        Self {
            file,
            words: Cow::Borrowed(&link.words),
            source: Source::Link(position),
            boundaries: file.boundaries,
            events: (file.first_event..).zip(link.events()).collect(),
        }
    }

    /// Words from any links of a file, as one event.
    pub fn picked(file: &'a VectorFile, picks: Vec<(usize, usize)>) -> Self {
        let mut words = Words::new(file.width());
        for &(position, index) in &picks {
            words.append(file.links[position].words.view().slice(index..index + 1));
        }
        let events = vec![(0, 0..picks.len())];
        let source = Source::Picked(picks);
        Self { file, words: Cow::Owned(words), source, boundaries: Boundaries::None, events }
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// The position in the file of a word's link, and the word's index there.
    pub fn pick(&self, index: usize) -> (usize, usize) {
        match &self.source {
            Source::Link(position) => (*position, index),
            Source::Picked(picks) => picks[index],
        }
    }

    /// A word's link, and its index there.
    pub fn origin(&self, index: usize) -> (&'a Link, usize) {
        let (position, index) = self.pick(index);
        (&self.file.links[position], index)
    }

    pub fn place(&self, index: usize) -> Place {
        let (link, index) = self.origin(index);
        link.place(index)
    }

    /// Where a word stands in the file, if there is such a word.
    pub fn locate(&self, index: usize) -> Option<Location> {
        let place = (index < self.len()).then(|| self.place(index))?;
        Some(Location {
            file: self.file.path.display().to_string(),
            line: place.line,
            link: self.origin(index).0.number,
            frame: place.frame,
            time_ps: place.time,
            bin: place.bin,
            address: place.address,
        })
    }

    /// Makes one event of all the words.
    pub fn join_events(&mut self) {
        (self.boundaries, self.events) = (Boundaries::None, vec![(0, 0..self.len())]);
    }

    /// Drops the first words.
    pub fn skip(&mut self, count: usize) {
        let shifted = |(event, words): &(u64, Range<usize>)| {
            (*event, words.start.saturating_sub(count)..words.end.saturating_sub(count))
        };
        let events = self.events.iter().map(shifted);
        let events = match self.boundaries {
            Boundaries::Packets => (0..)
                .zip(events.map(|(_, words)| words).filter(|words| !words.is_empty()))
                .collect(),
            _ => events.collect(),
        };
        let picks = (count..self.len()).map(|index| self.pick(index)).collect();
        *self = Self { boundaries: self.boundaries, events, ..Self::picked(self.file, picks) };
    }

    /// Takes the events from a grammar, drops the words between them, and gives their number.
    pub fn frame(&mut self, grammar: &dyn Grammar) -> usize {
        let (before, events) = (self.len(), files::split_dumps(self.words.view(), grammar));
        let lengths = events.iter().map(|pieces| pieces.iter().map(Range::len).sum::<usize>());
        if lengths.clone().sum::<usize>() < before {
            let picks = events.iter().flatten().cloned().flatten().map(|index| self.pick(index));
            *self = Self::picked(self.file, picks.collect());
        }
        self.number_events((0..).zip(lengths));
        before - self.len()
    }

    /// Divides the words into events of these numbers and lengths.
    pub fn number_events(&mut self, lengths: impl Iterator<Item = (u64, usize)>) {
        let mut end = 0;
        let range = |(event, length)| {
            end += length;
            (event, end - length..end)
        };
        (self.boundaries, self.events) = (Boundaries::Numbered, lengths.map(range).collect());
    }

    /// An event's words without the zeros that it ends with.
    pub fn trimmed(&self, words: &Range<usize>) -> Range<usize> {
        let all = self.words.view();
        let counts = |&index: &usize| {
            all.word(index).iter().any(|&byte| byte != 0) || all.unknown(index).is_some()
        };
        words.start..words.clone().rfind(counts).map_or(words.start, |last| last + 1)
    }
}
