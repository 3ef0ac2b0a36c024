//! Changes an event a little, by field and by word.

use lockstep_model::{Rng, Style};

use super::generate;
use super::shape::{Draft, Shape, each_mut};

/// Makes one to eight changes. The draft is still to be made to conform.
pub fn mutate(draft: &mut Draft, shapes: &[Shape], rng: &mut Rng, style: Style) {
    for _ in 0..rng.pick([1, 1, 1, 2, 2, 3, 4, 8]) {
        let input = below(rng, shapes.len());
        match rng.below(16) {
            0..=2 if is_resizable(&shapes[input]) => resize(draft, shapes, input, rng, style),
            3 | 4 => move_words(draft, shapes, input, rng),
            5 => replace_words(draft, &shapes[input], input, rng, style),
            _ => change_field(draft, shapes, input, rng),
        }
    }
}

/// Uniform in `0..bound`; 0 if `bound` is 0.
pub fn below(rng: &mut Rng, bound: usize) -> usize {
    rng.below(bound as u32) as usize
}

/// The same, with each power of two as likely as any other.
pub fn mostly_small(rng: &mut Rng, bound: usize) -> usize {
    let bits = rng.below(bound.max(1).ilog2() + 2);
    below(rng, bound.min(1 << bits))
}

/// Some consecutive words of so many; mostly a few.
fn run(rng: &mut Rng, words: usize) -> std::ops::Range<usize> {
    let length = words.min(1 + mostly_small(rng, words));
    let start = below(rng, words - length + 1);
    start..start + length
}

fn is_resizable(shape: &Shape) -> bool {
    shape.lengths().is_some_and(|lengths| lengths.start() < lengths.end())
}

fn resize(draft: &mut Draft, shapes: &[Shape], input: usize, rng: &mut Rng, style: Style) {
    let (Some(lengths), words) = (shapes[input].lengths(), draft.len(input)) else { return };
    let step = run(rng, words).len().max(1);
    let aimed = generate::length(rng, style, &lengths);
    let length = rng.pick([words + 1, words + step, words.saturating_sub(step), aimed]);
    resize_to(draft, shapes, input, length, rng);
}

/// Changes an input's length at its end, by the factor that would give an output of `length` words
/// `wanted` words. False if no input can change its length.
pub fn stretch(
    draft: &mut Draft,
    shapes: &[Shape],
    length: usize,
    wanted: usize,
    rng: &mut Rng,
) -> bool {
    let resizable: Vec<_> =
        (0..shapes.len()).filter(|&input| is_resizable(&shapes[input])).collect();
    let Some(&input) = resizable.get(below(rng, resizable.len())) else { return false };
    let (words, lengths) = (draft.len(input), shapes[input].lengths().unwrap_or(0..=0));
    let scaled = (words * wanted + length / 2) / length;
    let stretched = scaled.saturating_add_signed(rng.pick([-1, 0, 0, 1]));
    let stretched = stretched.clamp(*lengths.start(), words.max(*lengths.end()));
    let start = below(rng, words);
    let indices = (0..words).chain((0..words).cycle().skip(start)).take(stretched);
    draft.rearrange(shapes, input, &indices.collect::<Vec<_>>());
    words > 0
}

/// Drops a run of words, or repeats one, to come as near to `length` as the port allows.
pub fn resize_to(draft: &mut Draft, shapes: &[Shape], input: usize, length: usize, rng: &mut Rng) {
    let (Some(lengths), words) = (shapes[input].lengths(), draft.len(input)) else { return };
    let length = length.clamp(*lengths.start(), words.max(*lengths.end()));
    let indices: Vec<_> = if length <= words {
        let anywhere = below(rng, length + 1);
        let cut = rng.pick([anywhere, length]);
        (0..cut).chain(cut + words - length..words).collect()
    } else if words == 0 {
        let fresh = generate::fill(&shapes[input], rng, Style::Plain, length);
        return draft.0[input].iter_mut().for_each(|words| words.append(fresh.view()));
    } else {
        let repeated = run(rng, words);
        let copies = repeated.clone().cycle().take(length - words);
        (0..repeated.end).chain(copies).chain(repeated.end..words).collect()
    };
    draft.rearrange(shapes, input, &indices);
}

/// Swaps two words, or copies some over others.
fn move_words(draft: &mut Draft, shapes: &[Shape], input: usize, rng: &mut Rng) {
    let words = draft.len(input);
    if words < 2 || shapes[input].is_records {
        return;
    }
    let (mut indices, to): (Vec<_>, _) = ((0..words).collect(), run(rng, words));
    let from = below(rng, words - to.len() + 1);
    match rng.below(3) {
        0 => indices.swap(from, to.start),
        1 => indices[to].fill(from),
        _ => indices.copy_within(from..from + to.len(), to.start),
    }
    draft.rearrange(shapes, input, &indices);
}

/// Generates a run of words anew, or empties it.
fn replace_words(draft: &mut Draft, shape: &Shape, input: usize, rng: &mut Rng, style: Style) {
    let Some(words) = draft.0[input].as_mut().filter(|_| !shape.is_records) else { return };
    let replaced = run(rng, words.len());
    let (fresh, empties) = (generate::fill(shape, rng, style, replaced.len()), rng.one_in(4));
    for (word, fresh) in each_mut(words).skip(replaced.start).zip(fresh.view().iter()) {
        if empties { word.fill(0) } else { word.copy_from_slice(fresh) }
    }
}

/// Gives a field another value in one word, or in a run of words.
fn change_field(draft: &mut Draft, shapes: &[Shape], input: usize, rng: &mut Rng) {
    let lender = below(rng, shapes.len());
    let lender = rng.pick([input, lender]);
    let borrowed = any_value(draft, &shapes[lender], lender, rng);
    let fields = &shapes[input].fields;
    let (Some(words), Some(values)) = (&mut draft.0[input], fields.get(below(rng, fields.len())))
    else {
        return;
    };
    let changed = run(rng, words.len());
    let changed = if rng.one_in(6) { changed } else { changed.start..changed.start + 1 };
    let Some(old) = words.view().get(changed.start).map(|word| values.get(word)) else { return };
    let (field, sign) = (values.field, rng.pick([1, -1]));
    let new = match rng.below(8) {
        0 | 1 => values.notable(rng, old),
        2 => values.ordinary(rng),
        3 => old + sign * (1 + mostly_small(rng, 32) as i128),
        4 => old + (sign << rng.below(field.width)),
        5 => values.wrapped(old ^ 1 << rng.below(field.width)),
        6 => values.wrapped(old ^ i128::from(rng.bits() & 0xff) << rng.below(field.width)),
        _ => borrowed.unwrap_or(old) + rng.pick([0, 0, sign]),
    };
    each_mut(words).skip(changed.start).take(changed.len()).for_each(|word| values.set(word, new));
}

fn any_value(draft: &Draft, shape: &Shape, input: usize, rng: &mut Rng) -> Option<i128> {
    let words = draft.0[input].as_ref()?.view();
    let values = shape.fields.get(below(rng, shape.fields.len()))?;
    Some(values.get(words.get(below(rng, words.len()))?))
}
