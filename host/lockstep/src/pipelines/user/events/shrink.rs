//! Makes an event smaller and simpler, without making it illegal.

use lockstep_diff::{Batch, Event};

use super::shape::{Draft, Shape, each_mut};

/// The most words of each port in which shrinking tries simpler values.
const SIMPLIFIED_WORDS: usize = 32;
/// The words of a port are first made plain in this many runs.
const RUNS: usize = 8;

/// The inputs whose words can be dropped, each with its length and the least that it may have.
fn leaders<'a>(
    shapes: &'a [Shape],
    event: Event<'a>,
) -> impl Iterator<Item = (usize, usize, usize)> {
    shapes.iter().enumerate().filter_map(move |(input, shape)| {
        let length = event.port(&shape.port)?.len();
        Some((input, length, length.min(*shape.lengths()?.start())))
    })
}

pub fn parts(shapes: &[Shape], event: Event<'_>) -> usize {
    leaders(shapes, event).map(|(_, length, least)| length - least).sum()
}

pub fn keep(shapes: &[Shape], event: Event<'_>, keep: &[bool], smaller: &mut Batch) {
    let (mut draft, mut marks) = (Draft::of(event, shapes), keep.iter());
    for (input, length, least) in leaders(shapes, event) {
        let kept: Vec<_> =
            (0..length).filter(|&index| index < least || marks.next() == Some(&true)).collect();
        draft.rearrange(shapes, input, &kept);
    }
    draft.conform(shapes);
    draft.append(shapes, event, &mut smaller.streams);
}

pub fn simplify(shapes: &[Shape], event: Event<'_>, candidates: &mut Batch) {
    let original = Draft::of(event, shapes);
    let mut offer = |change: &dyn Fn(&mut Draft)| {
        let mut draft = original.clone();
        change(&mut draft);
        draft.conform(shapes);
        if !draft.equals(event, shapes) {
            draft.append(shapes, event, &mut candidates.streams);
            candidates.end_event();
        }
    };
    // The words that `keep` must leave are the first, so here a later one may take their place.
    for (input, length, least) in leaders(shapes, event).filter(|(_, length, least)| length > least)
    {
        for dropped in 0..least.min(SIMPLIFIED_WORDS) {
            let kept: Vec<_> = (0..length).filter(|&index| index != dropped).collect();
            offer(&|draft| draft.rearrange(shapes, input, &kept));
        }
    }
    // Whole runs of words come first, for a port whose length is fixed.
    let busy: Vec<_> = shapes.iter().map(|shape| busy_words(shape, event)).collect();
    for (input, (shape, busy)) in shapes.iter().zip(&busy).enumerate() {
        let sizes = [busy.len(), busy.len().div_ceil(2), busy.len().div_ceil(RUNS)];
        let sizes = &sizes[if busy.len() > RUNS { 0 } else { 2 }..];
        for run in sizes.iter().flat_map(|&size| busy.chunks(size.max(1))) {
            offer(&|draft| {
                run.iter()
                    .for_each(|&index| edit(draft, input, index, |word| make_plain(shape, word)))
            });
        }
    }
    for (input, (shape, busy)) in shapes.iter().zip(&busy).enumerate() {
        let Some(words) = event.port(&shape.port) else { continue };
        // Each candidate is a copy of the event, so a large one gets few.
        let few = SIMPLIFIED_WORDS.min(1 + (1 << 14) / words.bytes().len().max(1));
        for (&index, word) in
            busy.iter().take(few).filter_map(|index| Some((index, words.get(*index)?)))
        {
            if busy.len() > RUNS {
                offer(&|draft| edit(draft, input, index, |word| make_plain(shape, word)));
            }
            for values in &shape.fields {
                for value in values.simpler(values.get(word)) {
                    offer(&|draft| edit(draft, input, index, |word| values.set(word, value)));
                }
            }
        }
    }
}

/// How many words are not as plain as they can be.
pub fn busy_count(shapes: &[Shape], event: Event<'_>) -> usize {
    shapes.iter().map(|shape| busy_words(shape, event).len()).sum()
}

/// The event with those words made plain, but for the marked ones. It is still to be made to conform.
pub fn keep_busy(shapes: &[Shape], event: Event<'_>, keep: &[bool]) -> Draft {
    let (mut draft, mut marks) = (Draft::of(event, shapes), keep.iter());
    for (input, shape) in shapes.iter().enumerate() {
        for index in busy_words(shape, event).into_iter().filter(|_| marks.next() == Some(&false)) {
            edit(&mut draft, input, index, |word| make_plain(shape, word));
        }
    }
    draft
}

/// The indices of the words that are not as plain as they can be.
fn busy_words(shape: &Shape, event: Event<'_>) -> Vec<usize> {
    let is_busy = |word: &[u8]| match shape.empty {
        Some(_) => !shape.is_empty_slot(word),
        None => shape.fields.iter().any(|values| values.get(word) != values.nearest(0)),
    };
    let words = event.port(&shape.port).into_iter().flat_map(|words| words.iter());
    words.enumerate().filter(|(_, word)| is_busy(word)).map(|(index, _)| index).collect()
}

fn make_plain(shape: &Shape, word: &mut [u8]) {
    match shape.empty {
        Some(_) => word.fill(0),
        None => shape.fields.iter().for_each(|values| values.set(word, 0)),
    }
}

fn edit(draft: &mut Draft, input: usize, index: usize, change: impl FnOnce(&mut [u8])) {
    draft.0[input].as_mut().and_then(|words| each_mut(words).nth(index)).map(change);
}
