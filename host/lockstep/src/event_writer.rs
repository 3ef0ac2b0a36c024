//! Takes one event's words from a user's code, and refuses those that do not fit their port.

use lockstep_diff::{AnyError, Batch, Stream, WordSlice, bytes_per_word};
use zerocopy::{Immutable, IntoBytes};

/// Collects one event's words, port by port. A port that is given none stays empty.
pub struct EventWriter<'a>(&'a mut Batch);

impl<'a> EventWriter<'a> {
    /// Adds an event to `batch`. If `write` fails, the event has no words.
    pub(crate) fn event(
        batch: &'a mut Batch,
        write: impl FnOnce(&mut EventWriter<'_>) -> Result<(), AnyError>,
    ) -> Result<(), AnyError> {
        let starts: Vec<_> = batch.streams.iter().map(|stream| stream.words.len()).collect();
        let written = write(&mut EventWriter(batch));
        if written.is_err() {
            batch.streams.iter_mut().zip(starts).for_each(|(one, start)| one.words.truncate(start));
        }
        batch.end_event();
        written
    }

    /// Each port's name and the bits in its words.
    pub fn ports(&self) -> impl Iterator<Item = (&str, u32)> {
        self.0.streams.iter().map(|stream| (stream.name.as_str(), stream.words.width()))
    }

    /// Appends words to a port. `T` is the smallest of `u8`, `u16`, `u32` and `u64` that holds a word;
    /// for a wider word it is an array of the word's bytes, lowest first.
    pub fn extend<T: IntoBytes + Immutable>(
        &mut self,
        port: &str,
        words: &[T],
    ) -> Result<(), AnyError> {
        let width = self.stream(port)?.words.width();
        let (given, due) = (size_of::<T>(), bytes_per_word(width));
        if given != due {
            return Err(
                format!("a word of {port} takes {due} bytes, and these take {given}").into()
            );
        }
        self.append(port, WordSlice::from_bytes(width, words.as_bytes()))
    }

    /// Appends words that may have unknown bits.
    pub fn append(&mut self, port: &str, words: WordSlice<'_>) -> Result<(), AnyError> {
        let stream = self.stream(port)?;
        let width = stream.words.width();
        if words.width() != width {
            let given = words.width();
            return Err(format!("{port} has {width} bits, and these words have {given}").into());
        }
        if let Some(index) = first_too_wide(words) {
            return Err(format!("word {index} does not fit the {width} bits of {port}").into());
        }
        stream.words.append(words);
        Ok(())
    }

    fn stream(&mut self, port: &str) -> Result<&mut Stream, AnyError> {
        match self.0.streams.iter().position(|stream| stream.name == port) {
            Some(position) => Ok(&mut self.0.streams[position]),
            None => {
                let names: Vec<_> = self.ports().map(|(name, _)| name).collect();
                Err(format!("there is no port {port:?} here; there are {}", names.join(", "))
                    .into())
            }
        }
    }
}

/// The first word that has a bit set above its width.
pub(crate) fn first_too_wide(words: WordSlice<'_>) -> Option<usize> {
    let (whole_bytes, bits) = (words.width() as usize / 8, words.width() % 8);
    if whole_bytes == bytes_per_word(words.width()) {
        return None;
    }
    words.iter().position(|word| {
        word[whole_bytes] >> bits != 0 || word[whole_bytes + 1..].iter().any(|&byte| byte != 0)
    })
}
