//! Copies and sizes of a batch's events.

use lockstep_diff::{Batch, Stream};

/// An empty batch of the same ports.
pub fn like(streams: &[Stream]) -> Batch {
    let mut empty = Batch::default();
    empty.streams = streams.iter().map(|it| Stream::new(&it.name, it.words.width())).collect();
    empty
}

/// Copies the events at some positions of a batch.
pub fn excerpt(batch: &Batch, positions: impl IntoIterator<Item = usize>) -> Batch {
    let mut excerpt = like(&batch.streams);
    positions.into_iter().for_each(|position| excerpt.push_event(batch.event(position)));
    excerpt
}

/// Copies up to `count` of a batch's first events, which keep their indices in the run.
pub fn first_events(batch: &Batch, count: usize) -> Batch {
    let mut first = excerpt(batch, 0..count.min(batch.events()));
    first.first_event = batch.first_event;
    first
}

/// The memory that a batch's words take.
pub fn bytes(events: &Batch) -> usize {
    events.streams.iter().map(|stream| stream.words.view().bytes().len()).sum()
}

/// The bytes of the one event at `position`.
pub fn event_bytes(events: &Batch, position: usize) -> usize {
    let ports = events.streams.iter().filter_map(|stream| stream.event(position));
    ports.map(|words| words.bytes().len()).sum()
}

/// A copy of `events` in which `write` supplies the words of the one at `position`.
pub fn replaced(events: &Batch, position: usize, write: impl FnOnce(&mut Batch)) -> Batch {
    let mut copy = excerpt(events, 0..position);
    write(&mut copy);
    (position + 1..events.events()).for_each(|later| copy.push_event(events.event(later)));
    copy
}
