//! The words that one file brings to the comparison of one link, with their events.

use std::ops::Range;

use crate::files::{self, Boundaries, Link, Place, VectorFile};
use crate::{Grammar, Location, WordSlice, Words};

/// Some of a file's words, in the order in which they are compared.
pub(super) struct Side<'a> {
    pub file: &'a VectorFile,
    selection: Selection,
    /// What marks the events.
    pub boundaries: Boundaries,
    /// Each event's number and words. Both ascend, and every word is in an event.
    pub events: Vec<(u64, Range<usize>)>,
}

/// Where the words stand in the file.
enum Selection {
    /// They are these words of the link at this position.
    Run(usize, Range<usize>),
    /// Each has the position of its link and its index there.
    Picked(Vec<(usize, usize)>, Words),
}

impl<'a> Side<'a> {
    /// All that is held of one link of a file. Its last event may not have ended yet.
    pub fn link(file: &'a VectorFile, position: usize) -> Self {
        let link = &file.links[position];
        let unended = link.ends.last().copied().unwrap_or(0)..link.words.len();
        let events = link.events().chain(Some(unended).filter(|words| !words.is_empty()));
        Self {
            file,
            selection: Selection::Run(position, 0..link.words.len()),
            boundaries: file.boundaries,
            events: (file.first_event..).zip(events).collect(),
        }
    }

    /// Words from any links of a file, as one event.
    pub fn picked(file: &'a VectorFile, picks: Vec<(usize, usize)>) -> Self {
        let mut words = Words::new(file.width());
        for &(position, index) in &picks {
            words.append(file.links[position].words.view().slice(index..index + 1));
        }
        let events = vec![(0, 0..picks.len())];
        let selection = Selection::Picked(picks, words);
        Self { file, selection, boundaries: Boundaries::None, events }
    }

    pub fn words(&self) -> WordSlice<'_> {
        match &self.selection {
            Selection::Run(position, run) => {
                self.file.links[*position].words.view().slice(run.clone())
            }
            Selection::Picked(_, words) => words.view(),
        }
    }

    pub fn len(&self) -> usize {
        match &self.selection {
            Selection::Run(_, run) => run.len(),
            Selection::Picked(picks, _) => picks.len(),
        }
    }

    /// The position of the link and the place of the words in it, if they are one run of one link.
    pub fn run(&self) -> Option<(usize, Range<usize>)> {
        match &self.selection {
            Selection::Run(position, run) => Some((*position, run.clone())),
            Selection::Picked(..) => None,
        }
    }

    /// The position in the file of a word's link, and the word's index there.
    pub fn pick(&self, index: usize) -> (usize, usize) {
        match &self.selection {
            Selection::Run(position, run) => (*position, run.start + index),
            Selection::Picked(picks, _) => picks[index],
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

    /// The place of the first word, which shows what the format states beside each.
    pub fn first_place(&self) -> Place {
        if self.len() > 0 { self.place(0) } else { Place::default() }
    }

    /// Where a word stands in the file, if there is such a word. It may be the first after a cut.
    pub fn locate(&self, index: usize) -> Option<Location> {
        let held = self
            .run()
            .map_or(self.len(), |(link, run)| self.file.links[link].words.len() - run.start);
        let place = (index < held).then(|| self.place(index))?;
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

    /// Whether the file's addresses skip a word.
    pub fn is_gap(&self, index: usize) -> bool {
        let (link, index) = self.origin(index);
        link.is_gap(index)
    }

    pub fn marks_events(&self) -> bool {
        self.boundaries != Boundaries::None
    }

    /// Whether an event begins or ends just before the word at `index`.
    pub fn has_boundary_at(&self, index: usize) -> bool {
        index == 0 || self.events.binary_search_by_key(&index, |(_, words)| words.end).is_ok()
    }

    /// The words of the event with this number.
    pub fn event(&self, number: u64) -> Option<WordSlice<'_>> {
        let position = self.events.binary_search_by_key(&number, |(event, _)| *event).ok()?;
        Some(self.words().slice(self.events[position].1.clone()))
    }

    /// Makes one event of all the words.
    pub fn join_events(&mut self) {
        (self.boundaries, self.events) = (Boundaries::None, vec![(0, 0..self.len())]);
    }

    /// Numbers the events from `first`.
    pub fn renumber_from(&mut self, first: u64) {
        self.events.iter_mut().zip(first..).for_each(|((event, _), number)| *event = number);
    }

    /// Keeps some consecutive words, and every event.
    fn keep(&mut self, kept: Range<usize>) {
        match &mut self.selection {
            Selection::Run(_, run) => *run = run.start + kept.start..run.start + kept.end,
            Selection::Picked(picks, _) => {
                self.selection = Self::picked(self.file, picks[kept.clone()].to_vec()).selection;
            }
        }
        let moved = |index: usize| index.clamp(kept.start, kept.end) - kept.start;
        self.events.iter_mut().for_each(|(_, words)| *words = moved(words.start)..moved(words.end));
    }

    /// Drops the first words.
    pub fn skip(&mut self, count: usize) {
        self.keep(count..self.len());
        if self.boundaries == Boundaries::Packets {
            self.events.retain(|(_, words)| !words.is_empty());
            self.renumber_from(0);
        }
    }

    /// Keeps so many words and events.
    pub fn truncate(&mut self, words: usize, events: usize) {
        self.events.truncate(events);
        self.keep(0..words);
    }

    /// Keeps the words that pass a test of their index, in their events.
    pub fn retain(&mut self, is_kept: impl Fn(&Self, usize) -> bool) {
        let kept = |words: &Range<usize>| words.clone().filter(|&index| is_kept(self, index));
        let events = self.events.iter();
        let lengths: Vec<_> = events.map(|(event, words)| (*event, kept(words).count())).collect();
        let picks = kept(&(0..self.len())).map(|index| self.pick(index)).collect();
        let boundaries = self.boundaries;
        *self = Self::picked(self.file, picks);
        self.number_events(lengths.into_iter());
        self.boundaries = boundaries;
    }

    /// Takes the events from a grammar, drops the words between them, and gives their number.
    pub fn frame(&mut self, grammar: &dyn Grammar) -> usize {
        let (before, events) = (self.len(), files::split_dumps(self.words(), grammar));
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
        let all = self.words();
        let counts = |&index: &usize| {
            all.word(index).iter().any(|&byte| byte != 0) || all.unknown(index).is_some()
        };
        words.start..words.clone().rfind(counts).map_or(words.start, |last| last + 1)
    }
}
