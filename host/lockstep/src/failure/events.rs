//! Copies and sizes of a batch's events.

use lockstep_diff::{Batch, Stream};

/// Copies the events at some positions of a batch.
pub fn excerpt(batch: &Batch, positions: impl IntoIterator<Item = usize>) -> Batch {
    let mut excerpt = Batch::default();
    let empty = |stream: &Stream| Stream::new(&stream.name, stream.words.width());
    excerpt.streams = batch.streams.iter().map(empty).collect();
    positions.into_iter().for_each(|position| excerpt.push_event(batch.event(position)));
    excerpt
}

/// The memory that a batch's words take.
pub fn bytes(events: &Batch) -> usize {
    events.streams.iter().map(|stream| stream.words.view().bytes().len()).sum()
}
