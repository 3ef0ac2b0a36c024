//! The changes that the built-in pipelines make to a user's events, in search of faults near them.

use lockstep_core::Field;
use lockstep_diff::{Event, Stream};
use lockstep_model::Rng;

/// A position among `count` things; `None` if there are none.
pub fn position(count: usize, rng: &mut Rng) -> Option<usize> {
    (count > 0).then(|| rng.below(count as u32) as usize)
}

/// How many changes to make.
pub fn a_few(rng: &mut Rng) -> u32 {
    1 << rng.below(4)
}

/// The same things, or with a stretch of them kept alone, dropped, repeated or reversed. A stretch
/// is often as long as a power of two, or one of its neighbours.
pub fn rearranged<T: Clone>(things: &[T], rng: &mut Rng) -> Vec<T> {
    let Some(start) = position(things.len(), rng) else { return Vec::new() };
    let bits = rng.between(0, things.len().ilog2());
    let length = ((1 << bits) + rng.below(3) as usize - 1).clamp(1, things.len() - start);
    let (before, rest) = things.split_at(start);
    let (stretch, after) = rest.split_at(length);
    match rng.below(8) {
        0..3 => stretch.to_vec(),
        3 => [before, after].concat(),
        4 => [before, stretch, stretch, after].concat(),
        5 => [before, &vec![stretch[0].clone(); length], after].concat(),
        6 => before.iter().chain(stretch.iter().rev()).chain(after).cloned().collect(),
        _ => things.to_vec(),
    }
}

/// Appends an event's `count` records, [`rearranged`], and no more than `most`. Every port has the same
/// number of words for each record. Gives where the new words start in each stream.
pub fn copy_records(
    event: Event<'_>,
    [count, most]: [usize; 2],
    inputs: &mut [Stream],
    rng: &mut Rng,
) -> Vec<usize> {
    let records = rearranged(&Vec::from_iter(0..count), rng);
    let copy = |stream: &mut Stream| {
        let (start, Some(words)) = (stream.words.len(), event.port(&stream.name)) else {
            return stream.words.len();
        };
        let each = words.len() / count.max(1);
        for run in records[..records.len().min(most)].chunk_by(|one, next| one + 1 == *next) {
            stream.words.append(words.slice(run[0] * each..(run[0] + run.len()) * each));
        }
        start
    };
    inputs.iter_mut().map(copy).collect()
}

/// Changes a few of a stream's words from `start` on, each of at most 64 bits.
pub fn change_words(
    stream: &mut Stream,
    start: usize,
    rng: &mut Rng,
    change: impl Fn(u64, &mut Rng) -> u64,
) {
    let (count, size) =
        (stream.words.len() - start, lockstep_diff::bytes_per_word(stream.words.width()));
    for _ in 0..a_few(rng) {
        let Some(index) = position(count, rng) else { return };
        let (word, mut bytes) =
            (&mut stream.words.bytes_mut()[(start + index) * size..][..size], [0; 8]);
        bytes[..size].copy_from_slice(word);
        word.copy_from_slice(&change(u64::from_le_bytes(bytes), rng).to_le_bytes()[..size]);
    }
}

/// A word with one of these fields a step or a bit away, at a limit, or at random.
pub fn nudged(word: u64, fields: &[Field<'_>], rng: &mut Rng) -> u64 {
    let Some(field) = position(fields.len(), rng).map(|index| fields[index]) else { return word };
    let (old, bit, any) = (word >> field.lsb, 1 << rng.below(field.width), rng.bits());
    let steps = [old.wrapping_add(1), old.wrapping_sub(1)];
    let new = rng.pick([steps[0], steps[1], old ^ bit, 0, u64::MAX, bit, bit - 1, any, any]);
    word & !(field.mask() << field.lsb) | (new & field.mask()) << field.lsb
}
