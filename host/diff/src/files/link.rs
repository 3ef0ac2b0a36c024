//! One link's words, and where in the file each came from.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use super::ramp::Ramp;
use super::word::Word;
use crate::{Words, bytes_per_word};

/// The valid words of one link. A file without links has one of these, with no number.
#[derive(Clone, Debug)]
pub struct Link {
    /// Its number in the file.
    pub number: Option<u32>,
    /// Its words. Those that are not valid are left out.
    pub words: Words,
    /// Where each event ends among the words. A file that marks no events has one.
    pub ends: Vec<usize>,
    /// The words that a streaming reader has dropped from the front. The members below count them.
    forgotten: usize,
    pub(super) lines: Ramp,
    frames: Ramp,
    times: Ramp,
    bins: Ramp,
    addresses: Ramp,
    flags: Ramp,
    dont_care: BTreeMap<usize, Vec<u8>>,
}

/// Where a word stands in its file. It shows as `line 14, frame 10`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The line, from 1. A binary file has none.
    pub line: Option<u64>,
    /// The frame, clock or sample.
    pub frame: Option<u64>,
    /// The simulated time in picoseconds.
    pub time: Option<u64>,
    /// The bin of a binned memory.
    pub bin: Option<u64>,
    /// The address in its memory or bin.
    pub address: Option<u64>,
    /// The marks that a link carries beside the word.
    pub flags: Option<Flags>,
}

/// The marks beside a valid word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flags {
    /// It is the first of a packet.
    pub start: bool,
    /// It is the last of a packet.
    pub end: bool,
    /// It is the first of an orbit.
    pub orbit: bool,
    /// The link saw an error.
    pub error: bool,
}

impl Place {
    pub(super) fn on_line(line: u64) -> Self {
        Self { line: Some(line), ..Self::default() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = self.flags.unwrap_or_default();
        let flag = |set: bool, name: &str| set.then(|| name.to_owned());
        let parts = [
            self.line.map(|line| format!("line {line}")),
            self.frame.map(|frame| format!("frame {frame}")),
            self.time.map(|time| format!("{} ns", time as f64 / 1000.0)),
            self.bin.map(|bin| format!("bin {bin}")),
            self.address.map(|address| format!("address {address:#x}")),
            flag(flags.orbit, "start of orbit"),
            flag(flags.start, "start of packet"),
            flag(flags.end, "end of packet"),
            flag(flags.error, "link error"),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

impl Flags {
    fn to_bits(self) -> u64 {
        let flags = [self.error, self.orbit, self.end, self.start];
        flags.into_iter().fold(0, |bits, flag| bits << 1 | u64::from(flag))
    }

    fn from_bits(bits: u64) -> Self {
        let [start, end, orbit, error] = [0, 1, 2, 3].map(|bit| bits >> bit & 1 == 1);
        Self { start, end, orbit, error }
    }
}

impl Link {
    /// The line given to a word that the file's addresses skip.
    pub(super) const GAP: u64 = 0;

    pub(super) fn new(number: Option<u32>, width: u32) -> Self {
        Self {
            number,
            words: Words::new(width),
            ends: Vec::new(),
            forgotten: 0,
            lines: Ramp::default(),
            frames: Ramp::default(),
            times: Ramp::default(),
            bins: Ramp::default(),
            addresses: Ramp::default(),
            flags: Ramp::default(),
            dont_care: BTreeMap::new(),
        }
    }

    /// Where each event lies among the words.
    pub fn events(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| start..end)
    }

    /// Where the word at `index` came from.
    pub fn place(&self, index: usize) -> Place {
        let index = index + self.forgotten;
        Place {
            line: self.lines.get(index).filter(|&line| line != Self::GAP),
            frame: self.frames.get(index),
            time: self.times.get(index),
            bin: self.bins.get(index),
            address: self.addresses.get(index),
            flags: self.flags.get(index).map(Flags::from_bits),
        }
    }

    /// The mask of a word's bits that were written `-`, if any were. They are also unknown.
    pub fn dont_care(&self, index: usize) -> Option<&[u8]> {
        self.dont_care.get(&(index + self.forgotten)).map(Vec::as_slice)
    }

    /// Whether the file's addresses skip this word, which is then unknown.
    pub fn is_gap(&self, index: usize) -> bool {
        self.lines.get(index + self.forgotten) == Some(Self::GAP)
    }

    pub(super) fn has_dont_care(&self) -> bool {
        !self.dont_care.is_empty()
    }

    /// Appends a word that has been fitted to the link's width.
    pub(super) fn push(&mut self, word: &Word, place: Place) {
        self.record(place, Some(&word.dont_care[..]).filter(|mask| !mask.is_empty()));
        self.words.push_masked(&word.value, &word.unknown);
    }

    /// Appends a copy of another link's word, as if it stood at `place`.
    pub(super) fn push_copy(&mut self, other: &Self, index: usize, place: Place) {
        self.record(place, other.dont_care(index));
        self.words.append(other.words.view().slice(index..index + 1));
    }

    fn record(&mut self, place: Place, dont_care: Option<&[u8]>) {
        if let Some(mask) = dont_care {
            self.dont_care.insert(self.words.len() + self.forgotten, mask.to_vec());
        }
        let numbers = [
            (&mut self.lines, place.line),
            (&mut self.frames, place.frame),
            (&mut self.times, place.time),
            (&mut self.bins, place.bin),
            (&mut self.addresses, place.address),
            (&mut self.flags, place.flags.map(Flags::to_bits)),
        ];
        for (ramp, number) in numbers {
            if let Some(number) = number {
                ramp.push(number);
            }
        }
    }

    pub(super) fn end_event(&mut self) {
        self.ends.push(self.words.len());
    }

    /// Ends an event, unless it would be empty.
    pub(super) fn end_packet(&mut self) {
        if self.words.len() > self.ends.last().copied().unwrap_or(0) {
            self.end_event();
        }
    }

    /// Extends every word with zeros.
    pub(super) fn widen(&mut self, width: u32) {
        if width <= self.words.width() || self.words.relabel(width) {
            return;
        }
        let narrow = std::mem::replace(&mut self.words, Words::new(width));
        let (narrow, stride) = (narrow.view(), bytes_per_word(width));
        let (mut value, mut unknown) = (vec![0; stride], vec![0; stride]);
        for (index, bytes) in narrow.iter().enumerate() {
            value[..bytes.len()].copy_from_slice(bytes);
            match narrow.unknown(index) {
                Some(mask) => {
                    unknown[..mask.len()].copy_from_slice(mask);
                    self.words.push_masked(&value, &unknown);
                }
                None => self.words.extend(&value),
            }
        }
        self.dont_care.values_mut().for_each(|mask| mask.resize(stride, 0));
    }

    /// Rebuilds each event from the words that `choose` leaves in the list of its indices.
    pub(super) fn rearrange(&mut self, choose: impl Fn(&Self, &mut Vec<usize>)) {
        let mut arranged = Self::new(self.number, self.words.width());
        for event in self.events() {
            let mut indices = event.collect();
            choose(self, &mut indices);
            for index in indices {
                arranged.push_copy(self, index, self.place(index));
            }
            arranged.end_event();
        }
        *self = arranged;
    }

    /// Drops the first `words` words and the first `events` events, which end among them.
    pub(super) fn forget(&mut self, words: usize, events: usize) {
        let mut rest = Words::new(self.words.width());
        rest.append(self.words.view().slice(words..self.words.len()));
        self.words = rest;
        self.ends.drain(..events);
        self.ends.iter_mut().for_each(|end| *end = end.saturating_sub(words));
        self.forgotten += words;
        self.dont_care = self.dont_care.split_off(&self.forgotten);
        let Self { lines, frames, times, bins, addresses, flags, .. } = self;
        for ramp in [lines, frames, times, bins, addresses, flags] {
            ramp.forget(self.forgotten);
        }
    }

    /// The words read so far, forgotten ones included.
    pub(super) fn words_read(&self) -> usize {
        self.forgotten + self.words.len()
    }
}
