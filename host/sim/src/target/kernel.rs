//! One launch of a plan: what its design is given for an event.

use std::collections::HashMap;
use std::sync::Arc;

use lockstep_diff::{Event, Stream, WordSlice, Words, bytes_per_word};
use lockstep_host::device::MARKER;
use lockstep_host::pipeline::{Binding, Launch, Pipeline, Size};

use crate::{Call, Calls, Design, Error, Result};

/// The input port whose one word seeds an event's stalls. Events without it are stalled by their hash.
pub const STALLS_PORT: &str = "rtl-stalls";

pub struct Kernel {
    /// The position of its stage in the pipeline.
    pub stage: usize,
    /// The stage's outputs, with those that are compared first.
    pub outputs: Vec<String>,
    pub launch: Launch,
    pub call: Call,
    pub design: Arc<dyn Design>,
}

/// What the launches of a stage have left, for one event, in the buffers and streams that they write.
pub type Written = HashMap<(std::mem::Discriminant<Binding>, String), Words>;

/// What tells apart the buffers that launches write; `None` for an argument that is only read.
pub fn written_name<'a>(binding: &'a Binding, argument: &'a str) -> Option<&'a str> {
    match binding {
        Binding::Output(output) => Some(&output.port),
        Binding::Counts(name) | Binding::Return(name) | Binding::Scratch { name, .. } => Some(name),
        Binding::Stream => Some(argument),
        _ => None,
    }
}

impl Kernel {
    /// Appends the call for an event. `written` is what earlier launches of the stage left.
    pub fn push(
        &self,
        calls: &mut Calls,
        pipeline: &Pipeline,
        event: Event<'_>,
        written: Option<&Written>,
    ) -> Result<()> {
        let is_first = calls.is_empty();
        let port = |name: &str| event.port(name).unwrap_or(WordSlice::empty(u8::BITS));
        let size = |size: &Size| match size {
            Size::Fixed(size) => *size,
            Size::PerWord { of, times, plus } => port(of).len() * times + plus,
            _ => 0,
        };
        for (arg, stream) in self.launch.args.iter().zip(&mut calls.arguments) {
            let earlier =
                written.zip(written_name(&arg.binding, &arg.name)).and_then(|(written, name)| {
                    written.get(&(std::mem::discriminant(&arg.binding), name.to_owned()))
                });
            if let Some(earlier) = earlier {
                if is_first {
                    *stream = Stream::new(&arg.name, earlier.width());
                }
                stream.words.append(earlier.view());
                stream.end_event();
                continue;
            }
            let words = &mut stream.words;
            match &arg.binding {
                Binding::Input(input) => {
                    let given = port(&input.port);
                    if let Some(capacity) =
                        input.capacity.filter(|&capacity| given.len() > capacity)
                    {
                        let (port, words) = (&input.port, given.len());
                        return Err(Error::Design(format!(
                            "an event has {words} words in {port}, and its buffer holds {capacity}"
                        )));
                    }
                    let least = given.len().max(input.capacity.unwrap_or(0));
                    let padded = least.next_multiple_of(input.pad_to.unwrap_or(1).max(1));
                    words.append(given);
                    words.grow::<u8>(padded - given.len()).fill(0);
                }
                Binding::Output(output) => {
                    let initial = output.starts_as.as_deref().map(port);
                    initial.into_iter().for_each(|initial| words.append(initial));
                    push_markers(
                        words,
                        size(&output.room).saturating_sub(initial.map_or(0, |it| it.len())),
                    );
                }
                Binding::Value { port: name, .. } => match port(name) {
                    word if word.len() == 1 => words.append(word),
                    other => {
                        let count = other.len();
                        return Err(Error::Design(format!(
                            "{name} is passed by value, and has {count} words"
                        )));
                    }
                },
                Binding::Constant(_) if !is_first => continue,
                Binding::Constant(name) => {
                    pipeline.constant(name).into_iter().for_each(|it| words.append(it.view()))
                }
                Binding::Return(_) => push_markers(words, 1),
                Binding::Scratch { bytes, .. } => push_markers(words, size(bytes)),
                Binding::Counts(_) => words.extend(&[0u32]),
                Binding::Offsets(name) => words.extend(&[0, port(name).len() as u32]),
                Binding::Length32(name) => words.extend(&[port(name).len() as u32]),
                Binding::Length64(name) => words.extend(&[port(name).len() as u64]),
                Binding::Events => words.extend(&[1u32]),
                Binding::U32(value) => words.extend(&[*value]),
                Binding::U64(value) => words.extend(&[*value]),
                _ => {}
            }
            stream.end_event();
        }
        calls.stalls.push(match event.port(STALLS_PORT).and_then(|words| words.get(0)) {
            Some(word) => word.iter().rev().fold(0, |seed, &byte| seed << 8 | u64::from(byte)),
            None => hash(pipeline.stages[self.stage].inputs.iter().map(|name| port(name).bytes())),
        });
        Ok(())
    }
}

/// Appends words of the marker, with no bit beyond their width.
fn push_markers(words: &mut Words, count: usize) {
    let (width, stride) = (words.width() as usize, bytes_per_word(words.width()));
    let bytes = words.grow::<u8>(count);
    bytes.fill(MARKER);
    for byte in width / 8..stride {
        let mask = (1 << width.saturating_sub(8 * byte)) - 1;
        bytes.iter_mut().skip(byte).step_by(stride).for_each(|byte| *byte &= mask);
    }
}

/// FNV-1a of the first bytes of each port. It is the same on every machine, so stalls replay.
fn hash<'a>(ports: impl Iterator<Item = &'a [u8]>) -> u64 {
    const HASHED_BYTES: usize = 64;
    let bytes = ports.flat_map(|bytes| bytes.iter().take(HASHED_BYTES));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
