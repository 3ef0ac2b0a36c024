//! A kernel's buffer argument: how large it must be, and what goes into it before a launch.

use lockstep_diff::bytes_per_word;
use zerocopy::IntoBytes;

use super::MARKER;
use super::cell::{Cell, Work, with_headroom};
use super::output::OutputState;
use super::round::Round;
use crate::Error;
use crate::pipeline::{Binding, Input, Pipeline};

/// A buffer of a stage, shared by the launches that name it.
pub struct BufferArg {
    pub binding: Binding,
    pub cell: Cell,
    pub output: Option<OutputState>,
    /// The bytes last asked for; 0 before the first round.
    size: usize,
    fresh: bool,
    /// The bytes that an input's last event took.
    used: usize,
}

/// What tells a stage's buffers apart; `None` for an argument that is no buffer.
pub fn buffer_key(binding: &Binding) -> Option<(std::mem::Discriminant<Binding>, &str)> {
    let name = match binding {
        Binding::Input(input) => &input.port,
        Binding::Output(output) => &output.port,
        Binding::Constant(name) | Binding::Counts(name) | Binding::Offsets(name) => name,
        Binding::Scratch { name, .. } => name,
        _ => return None,
    };
    Some((std::mem::discriminant(binding), name))
}

impl BufferArg {
    pub fn new(work: &Work, pipeline: &Pipeline, binding: &Binding) -> Result<Self, Error> {
        let output = match binding {
            Binding::Output(output) => {
                let port =
                    pipeline.port(&output.port).ok_or_else(|| unknown("port", &output.port))?;
                Some(OutputState::new(port.clone(), output))
            }
            _ => None,
        };
        Ok(Self {
            binding: binding.clone(),
            cell: Cell::new(work, 0)?,
            output,
            size: 0,
            fresh: true,
            used: 0,
        })
    }

    /// Whether kernels write it.
    pub fn is_written(&self) -> bool {
        matches!(self.binding, Binding::Output(_) | Binding::Counts(_) | Binding::Scratch { .. })
    }

    /// Makes the buffer large enough for a round. Gives `true` if it is new, and must be bound.
    pub fn reserve(&mut self, work: &Work, round: &Round<'_>) -> Result<bool, Error> {
        let size = match (&self.binding, &mut self.output) {
            (Binding::Output(output), Some(state)) => {
                state.lay_out(round.sizes(&output.room)?.into_iter())
            }
            (Binding::Input(input), _) => input_bytes(input, round)?,
            (Binding::Constant(name), _) => constant(round, name)?.len(),
            (Binding::Scratch { bytes, .. }, _) => round.total(bytes)?,
            _ => (round.positions.len() + 1) * size_of::<u32>(),
        };
        if size > self.size {
            self.size = with_headroom(size, self.size);
            self.cell = Cell::new(work, self.size)?;
            self.fresh = true;
        }
        Ok(self.fresh)
    }

    /// Enqueues what must be in the buffer when the kernels start. `source` is the buffer of an
    /// earlier stage that already holds this input.
    pub fn load(
        &mut self,
        work: &mut Work,
        round: &Round<'_>,
        source: Option<&Cell>,
    ) -> Result<(), Error> {
        let (cell, fresh) = (&mut self.cell, std::mem::take(&mut self.fresh));
        cell.pending.clear();
        if fresh {
            let is_zeroed = matches!(self.binding, Binding::Input(_));
            cell.initialise(work, if is_zeroed { 0 } else { MARKER })?;
        }
        match (&self.binding, &mut self.output) {
            (_, Some(state)) => state.refill(work, cell)?,
            (Binding::Input(input), _) => {
                let feed = round.feed(&input.port)?;
                let (words, port) = (feed.words(), &input.port);
                let len = padded(input, words.len()) * bytes_per_word(words.width());
                match source {
                    Some(source) if feed.is_original() && input.pad_to.is_none() => {
                        cell.copy(work, &format!("copy {port}"), source, len)?;
                    }
                    Some(_) => cell.upload(work, &format!("pad {port}"), words.bytes(), len)?,
                    None => cell.upload(work, "upload", words.bytes(), len)?,
                }
                // A kernel that is told no length could take an earlier event's end for this one's.
                let stale = len..std::mem::replace(&mut self.used, len);
                cell.fill(work, input.capacity.map(|_| stale), 0)?;
            }
            (Binding::Constant(name), _) if fresh => {
                let bytes = constant(round, name)?;
                cell.upload(work, "set-up", bytes, bytes.len())?;
            }
            (Binding::Counts(_), _) => {
                cell.fill(work, Some(0..round.positions.len() * size_of::<u32>()), 0)?
            }
            (Binding::Offsets(port), _) => {
                let mut offsets = vec![0];
                let mut end = 0;
                for words in round.feed(port)?.lengths() {
                    end += words;
                    offsets.push(narrow(end)?);
                }
                cell.upload(work, "upload", offsets.as_bytes(), offsets.as_bytes().len())?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// A count of words or events, as a kernel takes it.
pub fn narrow(count: usize) -> Result<u32, Error> {
    u32::try_from(count).map_err(|_| {
        Error::Pipeline(format!("a batch of {count} words is too large; lower --batch"))
    })
}

fn padded(input: &Input, words: usize) -> usize {
    words.next_multiple_of(input.pad_to.unwrap_or(1).max(1))
}

fn input_bytes(input: &Input, round: &Round<'_>) -> Result<usize, Error> {
    let feed = round.feed(&input.port)?;
    let (words, capacity) = (feed.words().len(), input.capacity.unwrap_or(0));
    if input.capacity.is_some() && words > capacity {
        return Err(Error::Capacity {
            event: round.first_event(),
            port: input.port.clone(),
            words,
            capacity,
        });
    }
    Ok(padded(input, words.max(capacity)) * bytes_per_word(feed.words().width()))
}

fn constant<'a>(round: &Round<'a>, name: &str) -> Result<&'a [u8], Error> {
    Ok(round.pipeline.constant(name).ok_or_else(|| unknown("constant", name))?.view().bytes())
}

fn unknown(kind: &str, name: &str) -> Error {
    Error::Pipeline(format!("a kernel takes the {kind} {name}, which the pipeline lacks"))
}
