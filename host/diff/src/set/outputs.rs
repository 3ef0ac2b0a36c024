//! Reads what a simulator wrote. Too few or too many words there, or a wrong `.len`, are faults of
//! the target, so they become findings and not errors.

use std::path::PathBuf;

use super::events::Lengths;
use super::{SetReader, at};
use crate::files::{FileError, HexReader};
use crate::{Batch, Fault, FaultKind, Format, Framing, Port, Stream, WordSlice, Words};

/// Without `.len`, the next event is looked for this many words either side of where it is due.
const SLACK: usize = 64;
/// The words by which it is recognised.
const LANDMARK: usize = 16;

/// A target's outputs, read batch by batch.
pub struct OutputReader {
    columns: Vec<Column>,
}

struct Column {
    port: Port,
    path: PathBuf,
    /// `None` if all the words are held.
    words: Option<HexReader>,
    lengths: Option<Lengths>,
    /// Words read ahead, of which the first `taken` have been handed on.
    held: Words,
    taken: usize,
}

impl SetReader {
    /// Reads these ports as a target's outputs. The set must have them all.
    pub fn outputs(&self, ports: &[Port]) -> Result<OutputReader, FileError> {
        let column = |port: &Port| {
            Ok(Column {
                port: port.clone(),
                path: self.path(&port.name),
                words: Some(self.words(&port.name, port.width())?),
                lengths: self.lengths(&port.name)?,
                held: Words::new(port.width()),
                taken: 0,
            })
        };
        Ok(OutputReader { columns: ports.iter().map(column).collect::<Result<_, FileError>>()? })
    }
}

impl OutputReader {
    /// Appends exactly `events` events to the streams of `batch`, which has none yet.
    ///
    /// A port with no `.len` is split by its grammar, or else after the lengths of `expected`.
    pub fn read(
        &mut self,
        batch: &mut Batch,
        events: usize,
        expected: Option<&Batch>,
    ) -> Result<(), FileError> {
        for column in &mut self.columns {
            let name = column.port.name.clone();
            let Some(stream) = batch.streams.iter_mut().find(|stream| stream.name == name) else {
                continue;
            };
            let hint = expected.and_then(|expected| expected.stream(&name));
            let is_framed = matches!(column.port.format, Format::Grammar(_));
            if events > 1 && hint.is_none() && column.lengths.is_none() && !is_framed {
                return Err(at(&column.path)(format!(
                    "it holds {events} events, so it needs {name}.len"
                )));
            }
            for position in 0..events {
                let complaint = column.event(stream, hint, position)?;
                batch.faults.extend(complaint.map(|message| miscounted(stream, position, message)));
            }
        }
        Ok(())
    }

    /// Adds whatever the files still hold to the last event of `batch`, which was read last.
    pub fn finish(self, batch: &mut Batch) -> Result<(), FileError> {
        for mut column in self.columns {
            let name = column.port.name.clone();
            let Some(stream) = batch.streams.iter_mut().find(|stream| stream.name == name) else {
                continue;
            };
            let surplus = column.take(usize::MAX, &mut stream.words)?;
            let complaint = match column.lengths.as_mut().map(Lengths::next).transpose()? {
                Some(Some(_)) => Some(format!("{name}.len counts more events than there are")),
                Some(None) if surplus > 0 => {
                    Some(format!("{name}.hex has {surplus} more words than {name}.len counts"))
                }
                _ => None,
            };
            if surplus > 0 {
                stream.extend_event();
            }
            let position = stream.events().saturating_sub(1);
            batch.faults.extend(complaint.map(|message| miscounted(stream, position, message)));
        }
        Ok(())
    }
}

/// Cuts words that came with no counts into as many events as `expected` has, as a port with no `.len`
/// is cut. The last event takes what is left.
pub fn split_like(port: &Port, words: Words, expected: &Stream) -> Result<Stream, FileError> {
    let (port, path) = (port.clone(), PathBuf::new());
    let mut stream = Stream::new(&port.name, port.width());
    let mut column = Column { port, path, words: None, lengths: None, held: words, taken: 0 };
    for position in 0..expected.events() {
        column.event(&mut stream, Some(expected), position)?;
    }
    if column.take(usize::MAX, &mut stream.words)? > 0 {
        stream.extend_event();
    }
    Ok(stream)
}

fn miscounted(stream: &Stream, position: usize, message: String) -> Fault {
    let index = stream.range(position).map_or(0, |range| range.len());
    Fault { kind: FaultKind::Length, position, port: stream.name.clone(), index, message }
}

impl Column {
    /// The next `count` words or more, or all that are left, without taking them.
    fn peek(&mut self, count: usize) -> Result<WordSlice<'_>, FileError> {
        let held = self.held.len() - self.taken;
        if let Some(reader) = self.words.as_mut().filter(|_| held < count) {
            if self.taken > held {
                let mut rest = Words::new(self.port.width());
                rest.append(self.held.view().slice(self.taken..self.held.len()));
                (self.held, self.taken) = (rest, 0);
            }
            reader.read(&mut self.held, count - held)?;
        }
        Ok(self.held.view().slice(self.taken..self.held.len()))
    }

    /// Appends `count` words, or all that are left, and gives their number.
    fn take(&mut self, count: usize, words: &mut Words) -> Result<usize, FileError> {
        let held = count.min(self.held.len() - self.taken);
        words.append(self.held.view().slice(self.taken..self.taken + held));
        self.taken += held;
        Ok(held + self.words.as_mut().map_or(Ok(0), |reader| reader.read(words, count - held))?)
    }

    /// Appends one event, and says what is wrong with its count.
    fn event(
        &mut self,
        stream: &mut Stream,
        hint: Option<&Stream>,
        position: usize,
    ) -> Result<Option<String>, FileError> {
        let stated = self.lengths.as_mut().map(Lengths::next).transpose()?;
        let count = match stated.flatten() {
            Some(count) => count,
            None => self.unstated(hint, position)?,
        };
        let found = self.take(count, &mut stream.words)?;
        stream.end_event();
        let name = &self.port.name;
        Ok(match stated {
            Some(None) => Some(format!("{name}.len has no count for this event")),
            Some(_) if found < count => Some(format!(
                "{name}.len counts {count} words, but {name}.hex has only {found} more"
            )),
            _ => None,
        })
    }

    /// The length of an event for which there is no count.
    fn unstated(&mut self, hint: Option<&Stream>, position: usize) -> Result<usize, FileError> {
        let expected = hint.and_then(|hint| hint.event(position));
        let due = expected.map_or(0, |expected| expected.len());
        let ahead = self.peek(due + SLACK + LANDMARK)?;
        if expected.is_some_and(|expected| begins_with(ahead, expected)) {
            return Ok(due);
        }
        if let Some(length) = self.framed()? {
            return Ok(length);
        }
        let Some(hint) = hint else { return Ok(usize::MAX) };
        let ahead = self.peek(0)?;
        let next = hint.range(position).map_or(0, |range| range.end);
        let landmark = hint.words.view().slice(next..hint.words.len().min(next + LANDMARK));
        let nearby =
            (0..=SLACK).flat_map(|distance| [due.saturating_sub(distance), due + distance]);
        let mut starts = nearby.filter(|&start| start <= ahead.len());
        Ok(starts
            .find(|&start| begins_with(ahead.slice(start..ahead.len()), landmark))
            .unwrap_or(due))
    }

    /// The length of the next event, if the port has a grammar and the event keeps to it.
    fn framed(&mut self) -> Result<Option<usize>, FileError> {
        let Format::Grammar(grammar) = self.port.format.clone() else { return Ok(None) };
        let mut wanted = 1024;
        loop {
            let ahead = self.peek(wanted)?;
            match grammar.frame(ahead) {
                Framing::Complete(length) => return Ok(Some(length)),
                Framing::Incomplete if ahead.len() >= wanted => wanted = 2 * ahead.len(),
                _ => return Ok(None),
            }
        }
    }
}

fn begins_with(words: WordSlice<'_>, start: WordSlice<'_>) -> bool {
    words.bytes().starts_with(start.bytes())
}
