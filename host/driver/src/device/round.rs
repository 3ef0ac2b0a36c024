//! The events of one round of launches, as the stages read them.

use std::borrow::Cow;
use std::ops::Range;

use lockstep_diff::{Batch, Format, Stream, WordSlice};

use crate::Error;
use crate::pipeline::{Pipeline, Size};

/// Some consecutive events of a batch, and what the stages have made of them so far.
pub struct Round<'a> {
    pub pipeline: &'a Pipeline,
    pub inputs: &'a Batch,
    pub outputs: &'a mut Batch,
    pub positions: Range<usize>,
    /// Words to write where the kernels would, in a rehearsal.
    pub planted: Option<&'a Batch>,
}

/// One port's words in a round.
pub struct Feed<'a> {
    stream: Cow<'a, Stream>,
    positions: Range<usize>,
}

impl Round<'_> {
    /// A port as the next stage gets it: with the empty event in place of one that is broken.
    pub fn feed(&self, name: &str) -> Result<Feed<'_>, Error> {
        let stream = self.outputs.stream(name).or(self.inputs.stream(name));
        let (Some(stream), Some(port)) = (stream, self.pipeline.port(name)) else {
            return Err(Error::Pipeline(format!(
                "a kernel reads {name}, which is no input of its stage"
            )));
        };
        let faults = self.outputs.faults.iter().rev();
        let faults = faults.take_while(|fault| self.positions.contains(&fault.position));
        let mut broken: Vec<_> =
            faults.filter(|fault| fault.port == name).map(|fault| fault.position).collect();
        if broken.is_empty() {
            return Ok(Feed { stream: Cow::Borrowed(stream), positions: self.positions.clone() });
        }
        let mut mended = Stream::new(name, port.width());
        for position in self.positions.clone() {
            match (broken.pop_if(|next| *next == position), &port.format) {
                (None, _) => mended
                    .words
                    .append(stream.event(position).unwrap_or(WordSlice::empty(port.width()))),
                (Some(_), Format::Grammar(grammar)) => {
                    mended.words.append(grammar.empty_event().view())
                }
                (Some(_), _) => {}
            }
            mended.end_event();
        }
        Ok(Feed { stream: Cow::Owned(mended), positions: 0..self.positions.len() })
    }

    /// A size for each event.
    pub fn sizes(&self, size: &Size) -> Result<Vec<usize>, Error> {
        Ok(match size {
            Size::Fixed(size) => vec![*size; self.positions.len()],
            Size::PerWord { of, times, plus } => {
                self.feed(of)?.lengths().map(|words| words * times + plus).collect()
            }
        })
    }

    /// A size for the whole round.
    pub fn total(&self, size: &Size) -> Result<usize, Error> {
        match size {
            Size::Fixed(size) => Ok(*size),
            Size::PerWord { .. } => Ok(self.sizes(size)?.iter().sum()),
        }
    }

    /// The index in the run of its first event.
    pub fn first_event(&self) -> u64 {
        self.inputs.first_event + self.positions.start as u64
    }
}

impl Feed<'_> {
    /// Every event's words, end to end.
    pub fn words(&self) -> WordSlice<'_> {
        let start = self.stream.range(self.positions.start).map_or(0, |range| range.start);
        self.stream.words.view().slice(start..start + self.lengths().sum::<usize>())
    }

    /// Each event's number of words.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.positions
            .clone()
            .map(|position| self.stream.range(position).map_or(0, |range| range.len()))
    }

    /// Whether these are the very words that the stage before wrote.
    pub fn is_original(&self) -> bool {
        matches!(self.stream, Cow::Borrowed(_))
    }
}
