//! What a pipeline file says of its inputs, and how any event is made to obey that.

use std::ops::RangeInclusive;

use lockstep_core::{Encoding, Field};
use lockstep_diff::{Event, Format, Port, Stream, WordSlice, Words, bytes_per_word};
use serde::Deserialize;

use super::values::Values;

/// The lengths that are generated for a port whose file states none.
const DEFAULT_WORDS: RangeInclusive<usize> = 1..=64;

/// What an event holds in one input port.
pub struct Shape {
    pub port: String,
    pub width: u32,
    pub length: Length,
    /// Whether the file gave the length. If not, it only guides the generator.
    pub length_is_stated: bool,
    /// The fields that are free to vary. A record grammar has none, and neither has a mere count.
    pub fields: Vec<Values>,
    pub is_records: bool,
    /// Where words may be all zero, whatever their fields' values are.
    pub empty: Option<Empty>,
    /// The field by which the words that are not empty are sorted, and whether it descends.
    pub sorted: Option<(Field<'static>, bool)>,
    /// The field that is 1 in the last word and 0 in the others.
    pub last: Option<Field<'static>>,
    /// The fields that hold how many words another input has, leaving out its empty ones.
    pub counts: Vec<(Field<'static>, usize)>,
}

pub enum Length {
    Between(RangeInclusive<usize>),
    /// So many words for each of an earlier input's.
    Following {
        leader: usize,
        times: usize,
    },
    /// As many as the event has: the rule is known only to a built-in pipeline.
    Given,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Empty {
    End,
    Anywhere,
}

/// An event that is being made: each input's words, or `None` for a port that the run lacks.
#[derive(Clone)]
pub struct Draft(pub Vec<Option<Words>>);

pub fn is_zero(word: &[u8]) -> bool {
    word.iter().all(|&byte| byte == 0)
}

/// Each word, to be changed.
pub fn each_mut(words: &mut Words) -> std::slice::ChunksExactMut<'_, u8> {
    let stride = bytes_per_word(words.width());
    words.bytes_mut().chunks_exact_mut(stride)
}

impl Shape {
    /// The shape of an input of which nothing is said but its layout.
    pub fn plain(port: &Port) -> Self {
        let fields: Vec<Field<'static>> = match &port.format {
            Format::Layout(layout) => layout.fields.to_vec(),
            Format::Bits(width) => {
                let starts = (0..*width).step_by(Field::MAX_WIDTH as usize);
                starts
                    .map(|lsb| Field::new("word", lsb, (width - lsb).min(Field::MAX_WIDTH)))
                    .collect()
            }
            _ => Vec::new(),
        };
        Self {
            port: port.name.clone(),
            width: port.width(),
            length: Length::Between(DEFAULT_WORDS),
            length_is_stated: false,
            is_records: fields.is_empty(),
            fields: fields.into_iter().map(Values::all).collect(),
            empty: None,
            sorted: None,
            last: None,
            counts: Vec::new(),
        }
    }

    /// The same for an input whose words may change, but not their number.
    pub fn of_fixed_length(port: &Port) -> Self {
        Self { length: Length::Given, is_records: false, ..Self::plain(port) }
    }

    /// The lengths that a changed event may have; `None` if its length is not its own to change.
    pub fn lengths(&self) -> Option<RangeInclusive<usize>> {
        match &self.length {
            Length::Between(words) if !self.is_records => {
                Some(if self.length_is_stated { *words.start() } else { 0 }..=*words.end())
            }
            _ => None,
        }
    }

    /// A word with a 1 in each bit that may vary. With no fields known, all may.
    pub fn free_bits(&self) -> Vec<u8> {
        let mut word = vec![0; bytes_per_word(self.width)];
        self.fields.iter().for_each(|values| values.field.set_bits(&mut word, u64::MAX));
        let bits = (0..self.width as usize).filter(|_| self.fields.is_empty());
        bits.for_each(|bit| word[bit / 8] |= 1 << (bit % 8));
        word
    }

    pub fn is_empty_slot(&self, word: &[u8]) -> bool {
        self.empty.is_some() && is_zero(word)
    }

    /// How many of its words are not empty slots.
    pub fn filled(&self, words: WordSlice<'_>) -> usize {
        words.iter().filter(|word| !self.is_empty_slot(word)).count()
    }

    fn conform(&self, words: &mut Words) {
        for values in self.fields.iter().filter(|values| values.is_limited()) {
            each_mut(words)
                .filter(|word| !self.is_empty_slot(word))
                .for_each(|word| values.set(word, values.get(word)));
        }
        if self.sorted.is_some() || self.empty == Some(Empty::End) {
            self.order(words);
        }
        if let Some(last) = self.last {
            each_mut(words)
                .rev()
                .enumerate()
                .for_each(|(back, word)| last.set_bits(word, (back == 0).into()));
        }
    }

    fn order(&self, words: &mut Words) {
        let before = words.clone();
        let mut filled: Vec<_> =
            before.view().iter().filter(|word| !self.is_empty_slot(word)).collect();
        if let Some((field, descends)) = self.sorted {
            filled.sort_by_key(
                |word| if descends { -rank(&field, word) } else { rank(&field, word) },
            );
        }
        let mut filled = filled.into_iter();
        for word in
            each_mut(words).filter(|word| self.empty != Some(Empty::Anywhere) || !is_zero(word))
        {
            match filled.next() {
                Some(next) => word.copy_from_slice(next),
                None => word.fill(0),
            }
        }
    }
}

/// A number that rises with the field's value.
fn rank(field: &Field<'_>, word: &[u8]) -> i128 {
    let (raw, sign) = (field.raw(field.bits(word)), 1 << (field.width - 1));
    if field.encoding == Encoding::Float && raw >= sign { sign - raw } else { raw }
}

impl Draft {
    pub fn of(event: Event<'_>, shapes: &[Shape]) -> Self {
        let copy = |words: WordSlice<'_>| Words::from_slice(words.width(), words.bytes());
        Self(shapes.iter().map(|shape| event.port(&shape.port).map(copy)).collect())
    }

    pub fn len(&self, input: usize) -> usize {
        self.0[input].as_ref().map_or(0, Words::len)
    }

    /// Makes it a legal event, and changes nothing in one that is.
    pub fn conform(&mut self, shapes: &[Shape]) {
        for (input, shape) in shapes.iter().enumerate() {
            let due = match shape.length {
                Length::Following { leader, times } => {
                    self.0[leader].as_ref().map(|words| words.len() * times)
                }
                _ => None,
            };
            let Some(words) = &mut self.0[input] else { continue };
            if let Some(due) = due {
                words.truncate(due);
                words.grow::<u8>(due - words.len()).fill(0);
            }
            shape.conform(words);
        }
        for (input, shape) in shapes.iter().enumerate() {
            for &(field, counted) in &shape.counts {
                let count =
                    self.0[counted].as_ref().map(|words| shapes[counted].filled(words.view()));
                if let (Some(count), Some(words)) = (count, &mut self.0[input]) {
                    each_mut(words).for_each(|word| field.set_bits(word, count as u64));
                }
            }
        }
    }

    /// Rebuilds a port from the words at `indices`, and those that follow it from their shares.
    pub fn rearrange(&mut self, shapes: &[Shape], input: usize, indices: &[usize]) {
        for (position, (shape, words)) in shapes.iter().zip(&mut self.0).enumerate() {
            let times = match shape.length {
                Length::Following { leader, times } if leader == input => times,
                _ if position == input => 1,
                _ => continue,
            };
            let Some(words) = words else { continue };
            let before = std::mem::replace(words, Words::new(shape.width));
            let whole = before.len().checked_div(times).unwrap_or(0);
            for run in indices.chunk_by(|index, next| index + 1 == *next) {
                let [start, end] = [run[0], run[0] + run.len()].map(|it| it.min(whole) * times);
                words.append(before.view().slice(start..end));
            }
        }
    }

    pub fn equals(&self, event: Event<'_>, shapes: &[Shape]) -> bool {
        let mut ports = shapes.iter().zip(&self.0);
        ports.all(|(shape, words)| {
            event.port(&shape.port).map(|it| it.bytes())
                == words.as_ref().map(|it| it.view().bytes())
        })
    }

    /// Appends its words, and those of `rest` to the streams of other ports. The caller ends the event.
    pub fn append(&self, shapes: &[Shape], rest: Event<'_>, streams: &mut [Stream]) {
        for stream in streams {
            let own = shapes
                .iter()
                .position(|shape| shape.port == stream.name)
                .and_then(|input| self.0[input].as_ref());
            if let Some(words) = own.map(Words::view).or_else(|| rest.port(&stream.name)) {
                stream.words.append(words);
            }
        }
    }
}
