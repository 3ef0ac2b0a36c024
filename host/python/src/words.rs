//! Words and events as they cross between Python and the library.

use lockstep::{Batch, Description, Event, EventWriter, Words};
use lockstep_diff::files::MAX_WIDTH;
use lockstep_diff::{Stream, bytes_per_word};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::array::Array;
use crate::calls::{Fallible, raise};

/// Words from Python: their width, their bytes, and the masks of their unknown bits if they have any.
#[derive(FromPyObject)]
pub struct Packed(u32, PyBuffer<u8>, Option<Vec<u8>>);

/// An event from Python, by port.
pub type GivenEvent = Vec<(String, Packed)>;

/// An event for Python, by port.
pub type ShownEvent = Vec<(String, Array)>;

impl Packed {
    pub fn append_to(&self, py: Python<'_>, words: &mut Words) -> PyResult<()> {
        let Self(width, bytes, unknown) = self;
        let (length, stride) = (bytes.len_bytes(), bytes_per_word(*width));
        let is_whole = length.is_multiple_of(stride)
            && unknown.as_ref().is_none_or(|masks| masks.len() == length);
        if *width != words.width() || *width > MAX_WIDTH || !is_whole {
            return Err(raise(format!("these are not words of {} bits", words.width())));
        }
        match unknown {
            None => bytes.copy_to_slice(py, words.grow(length / stride)),
            Some(masks) => bytes.to_vec(py).map(|bytes| words.push_masked(&bytes, masks)),
        }
    }

    pub fn words(&self, py: Python<'_>) -> PyResult<Words> {
        let mut words = Words::new(self.0);
        self.append_to(py, &mut words)?;
        Ok(words)
    }
}

/// Events that all have the ports of the first.
pub fn batch(py: Python<'_>, events: &[GivenEvent]) -> PyResult<Batch> {
    let mut batch = Batch::default();
    let ports = events.first().into_iter().flatten();
    batch.streams = ports.map(|(name, words)| Stream::new(name, words.0)).collect();
    for (index, event) in events.iter().enumerate() {
        let other_ports = || raise(format!("event {index} has other ports than event 0"));
        if event.len() != batch.streams.len() {
            return Err(other_ports());
        }
        for (name, words) in event {
            words.append_to(py, &mut batch.stream_mut(name).ok_or_else(other_ports)?.words)?;
        }
        batch.end_event();
    }
    Ok(batch)
}

/// Writes a design's outputs, but for those of stages that this run leaves out.
pub fn write_outputs(outputs: &Batch, writer: &mut EventWriter<'_>) -> Fallible<()> {
    for stream in &outputs.streams {
        if writer.ports().any(|(name, _)| name == stream.name) {
            writer.append(&stream.name, stream.words.view())?;
        }
    }
    Ok(())
}

/// Packed words as an array.
#[pyfunction]
pub fn unpacked(py: Python<'_>, words: Packed) -> PyResult<Array> {
    words.words(py).map(Array::new)
}

pub fn show_event<'a>(event: Event<'_>, ports: impl IntoIterator<Item = &'a String>) -> ShownEvent {
    ports
        .into_iter()
        .filter_map(|name| Some((name.clone(), Array::copy(event.port(name)?))))
        .collect()
}

pub fn input_names(pipeline: &Description) -> Vec<String> {
    pipeline.inputs().map(|port| port.name.clone()).collect()
}

pub fn show_constants(pipeline: &Description) -> ShownEvent {
    let constants = pipeline.constants.iter();
    constants.map(|constant| (constant.name.clone(), Array::copy(constant.words.view()))).collect()
}
