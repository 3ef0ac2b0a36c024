//! Changes an event so that two numbers which a design compared might become equal.
//!
//! Nothing tells how a number came from the inputs, so each way is a guess: that it is a field, that
//! it is some bits of consecutive words, that it is a sum or a parity, or that it counts words.

use lockstep_core::Field;
use lockstep_diff::Words;
use lockstep_model::Rng;
use lockstep_sim::trace::Comparison;

use super::mutate::{below, mostly_small, resize_to};
use super::shape::{Draft, Shape, each_mut};
use super::values::Values;

/// A number is looked for in at most so many words of a port.
const SEARCHED_WORDS: usize = 512;
/// Other words may mask what the changed one does, as in a sum or a maximum. So once in so many times,
/// it is left alone in its port.
const ALONE_ODDS: u32 = 6;

/// One side of a comparison, and what it should become.
#[derive(Clone, Copy)]
struct Wish {
    have: u64,
    want: u64,
    /// Both, as a field of the comparison's width.
    number: Field<'static>,
}

/// Guesses freely. The draft is still to be made to conform.
pub fn aim(draft: &mut Draft, shapes: &[Shape], comparison: Comparison, rng: &mut Rng) {
    // Beside the limit lies the other way out of a `<`.
    let wishes = Wish::both(comparison, rng.pick([0, 0, 0, 0, 0, 0, 1, -1]), rng);
    let before = rng.one_in(ALONE_ODDS).then(|| draft.clone());
    let ways = &WAYS[rng.pick([0, 0, 1, 2, WAYS.len(), WAYS.len()])..];
    if fulfil(wishes, ways, draft, shapes, rng)
        && let Some(before) = before
    {
        clear_unchanged(draft, &before);
    }
}

/// The same with the likeliest guess, and no other change.
pub fn mend(draft: &mut Draft, shapes: &[Shape], comparison: Comparison, rng: &mut Rng) {
    fulfil(Wish::both(comparison, 0, rng), &WAYS, draft, shapes, rng);
}

/// Replaces a number in an input, if it is found there.
type Way = fn(Wish, &mut Words, &Shape, &mut Rng) -> Option<()>;

/// From the least likely to find a number by chance to the most.
const WAYS: [Way; 3] = [Wish::replace_field, Wish::replace_bytes, Wish::replace_bits];

/// Tells whether either number was found. If not, it is taken to be computed.
fn fulfil(
    wishes: [Wish; 2],
    ways: &[Way],
    draft: &mut Draft,
    shapes: &[Shape],
    rng: &mut Rng,
) -> bool {
    let first = below(rng, shapes.len());
    let mut inputs =
        (first..shapes.len()).chain(0..first).filter(|&input| !shapes[input].is_records);
    let is_found = ways.iter().any(|way| {
        inputs.clone().any(|input| {
            let Some(words) = &mut draft.0[input] else { return false };
            wishes.iter().any(|&wish| way(wish, words, &shapes[input], rng).is_some())
        })
    });
    if let Some(input) = inputs.next().filter(|_| !is_found) {
        wishes[0].shift(draft, shapes, input, rng);
    }
    is_found
}

/// Clears the words around those that were changed.
fn clear_unchanged(draft: &mut Draft, before: &Draft) {
    let ports = draft.0.iter_mut().flatten().zip(before.0.iter().flatten());
    for (words, old) in ports.filter(|(words, old)| words.view().bytes() != old.view().bytes()) {
        let unchanged = each_mut(words).zip(old.view().iter()).filter(|(new, old)| new == old);
        unchanged.for_each(|(word, _)| word.fill(0));
    }
}

/// Consecutive indices that are few enough to search.
fn searched(rng: &mut Rng, count: usize) -> std::ops::Range<usize> {
    let last = count.saturating_sub(SEARCHED_WORDS);
    let anywhere = below(rng, last + 1);
    let start = rng.pick([0, anywhere, last]);
    start..count.min(start + SEARCHED_WORDS)
}

/// One of the items, each as likely as any other.
fn any<T>(rng: &mut Rng, items: impl Iterator<Item = T>) -> Option<T> {
    items.zip(1..).filter(|&(_, seen)| rng.one_in(seen)).last().map(|(item, _)| item)
}

/// Which of the `shifts`, a bit for each, leave a pattern of `width` bits at the bottom of `window`.
fn occurrences(pattern: u64, width: u32, mut window: u128, mut shifts: u64) -> u64 {
    for bit in 0..width {
        shifts &= window as u64 ^ (pattern >> bit & 1).wrapping_sub(1);
        if shifts == 0 {
            break;
        }
        window >>= 1;
    }
    shifts
}

impl Wish {
    /// Each number is to become the other plus `beside`. Their order is random.
    fn both(comparison: Comparison, beside: i64, rng: &mut Rng) -> [Self; 2] {
        let number = Field::new("", 0, comparison.width).encoded(lockstep_core::Encoding::Signed);
        let [left, right] = comparison.operands;
        rng.pick([[(left, right), (right, left)], [(right, left), (left, right)]]).map(
            |(have, want)| Self {
                have: have & number.mask(),
                want: want.wrapping_add_signed(beside) & number.mask(),
                number,
            },
        )
    }

    fn difference(self) -> i128 {
        self.number.raw(self.want.wrapping_sub(self.have) & self.number.mask())
    }

    fn replace_field(self, words: &mut Words, shape: &Shape, rng: &mut Rng) -> Option<()> {
        let (view, indices) = (words.view(), searched(rng, words.len()));
        let places =
            indices.flat_map(|index| shape.fields.iter().map(move |values| (index, values)));
        let found = places.filter_map(|(index, values)| {
            let old = values.get(view.get(index)?);
            if old as u64 & self.number.mask() != self.have {
                return None;
            }
            let readings = [self.number.raw(self.want), self.want.into()];
            Some((index, values, readings.into_iter().find(|&new| values.contains(new))?))
        });
        let (index, values, new) = any(rng, found)?;
        each_mut(words).nth(index).map(|word| values.set(word, new))
    }

    /// Looks for whole bytes in either order: as many as were compared, and then fewer.
    fn replace_bytes(self, words: &mut Words, shape: &Shape, rng: &mut Rng) -> Option<()> {
        let (have, change) = (self.have.to_le_bytes(), (self.have ^ self.want).to_le_bytes());
        let least = (self.have | self.want).max(1).ilog2() as usize / 8 + 1;
        let (bytes, free) = (words.bytes_mut(), shape.free_bits());
        let searched = searched(rng, bytes.len());
        let mut counts = (least..=self.number.width as usize / 8).rev();
        let (start, count, is_reversed) = counts.find_map(|count| {
            let windows = searched.clone().zip(bytes[searched.clone()].windows(count));
            let found = windows.filter_map(|(start, window)| {
                let is_reversed = window.iter().rev().eq(&have[..count]);
                (is_reversed || window.iter().eq(&have[..count])).then_some((
                    start,
                    count,
                    is_reversed,
                ))
            });
            any(rng, found)
        })?;
        for (place, change) in change[..count].iter().enumerate() {
            let byte = start + if is_reversed { count - 1 - place } else { place };
            bytes[byte] ^= change & free[byte % free.len()];
        }
        Some(())
    }

    fn replace_bits(self, words: &mut Words, shape: &Shape, rng: &mut Rng) -> Option<()> {
        let orders = rng.pick([[false, true], [true, false]]);
        orders.into_iter().find_map(|order| self.replace_bits_in_order(words, shape, order, rng))
    }

    /// Takes the port for one string of bits, with its first word lowest unless `is_reversed`.
    fn replace_bits_in_order(
        self,
        words: &mut Words,
        shape: &Shape,
        is_reversed: bool,
        rng: &mut Rng,
    ) -> Option<()> {
        let unit =
            Field::new("", 0, if words.width() > u64::BITS { u8::BITS } else { words.width() });
        let stride = lockstep_diff::bytes_per_word(unit.width);
        let (have, change, mask) = self.significant(rng.one_in(8));
        let bytes = words.bytes_mut();
        let indices = searched(rng, bytes.len() / stride);
        let place = |index: usize| {
            let unit = if is_reversed { indices.end - 1 - index } else { indices.start + index };
            unit * stride..(unit + 1) * stride
        };
        let mut window = 0u128;
        let found = (0..indices.len()).rev().filter_map(|index| {
            window = window << unit.width | u128::from(unit.bits(&bytes[place(index)]));
            let shifts = occurrences(have, mask.count_ones(), window, unit.mask());
            (shifts != 0).then_some((index, shifts))
        });
        let (first, shifts) = any(rng, found)?;
        let shift = any(rng, (0..unit.width).filter(|shift| shifts >> shift & 1 != 0))?;
        let (mut change, free) = (u128::from(change) << shift, shape.free_bits());
        for index in (first..indices.len()).take(u128::BITS.div_ceil(unit.width) as usize) {
            let free = unit.bits(&free[place(index).start % free.len()..][..stride]);
            let bytes = &mut bytes[place(index)];
            unit.set_bits(bytes, unit.bits(bytes) ^ change as u64 & free);
            change >>= unit.width;
        }
        Some(())
    }

    /// The bits to look for, those of them to flip, and their mask. Bits at either end in which the
    /// two numbers agree may come from a sign or a mask, and not from the inputs.
    fn significant(self, swaps_bytes: bool) -> (u64, u64, u64) {
        let (mut have, mut want) = (self.have, self.want);
        if swaps_bytes {
            let unused = ((have | want).leading_zeros() & !7).min(56);
            (have, want) = (have.swap_bytes() >> unused, want.swap_bytes() >> unused);
        }
        let magnitude = |bits| self.number.raw(bits).unsigned_abs() as u64;
        let top = (have | want).min((magnitude(have) | magnitude(want)) << 1 | 1).max(have ^ want);
        let low = (have | want).trailing_zeros().min(top.max(1).ilog2());
        let mask = u64::MAX >> (top | 1).leading_zeros() >> low;
        (have >> low & mask, (have ^ want) >> low & mask, mask)
    }

    /// Moves a sum, a parity or a count by as much as it is off.
    fn shift(self, draft: &mut Draft, shapes: &[Shape], input: usize, rng: &mut Rng) {
        let (fields, count) = (&shapes[input].fields, draft.len(input));
        let way = rng.below(8);
        if way == 0 {
            let length = (count as i128 + self.difference()).try_into().ok();
            let length = length
                .filter(|length| shapes[input].lengths().is_some_and(|it| it.contains(length)));
            if let Some(length) = length {
                return resize_to(draft, shapes, input, length, rng);
            }
        }
        let (Some(words), Some(values)) =
            (&mut draft.0[input], fields.get(below(rng, fields.len())))
        else {
            return;
        };
        let anywhere = below(rng, count);
        let start = rng.pick([0, anywhere, anywhere, count.saturating_sub(1)]);
        let mut words = each_mut(words).skip(start).peekable();
        let Some(word) = words.peek_mut() else { return };
        let old = values.get(word);
        let new = match way {
            1 => self.want,
            2 => old as u64 ^ self.have ^ self.want,
            3 => (old + self.difference()) as u64,
            _ => return spread(words, values, scaled(self.difference(), rng)),
        };
        values.set(word, values.wrapped(new.into()));
    }
}

/// A sum may weigh its terms, or be divided before it is compared.
fn scaled(difference: i128, rng: &mut Rng) -> i128 {
    match rng.below(4) {
        0 => difference / (2 + mostly_small(rng, 1 << 12) as i128),
        1 => difference << rng.between(1, 8),
        _ => difference,
    }
}

/// Adds `amount` to a field, and passes on to the next word what does not fit.
fn spread<'a>(words: impl Iterator<Item = &'a mut [u8]>, values: &Values, mut amount: i128) {
    for word in words {
        let old = values.get(word);
        values.set(word, old + amount);
        amount -= values.get(word) - old;
        if amount == 0 {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use lockstep_diff::{Format, Port};
    use lockstep_model::{Draw, Style};

    use super::*;

    /// Whether some aimed change of eight bytes makes `compared` give `wanted`.
    fn reaches(compared: impl Fn(&[u8]) -> u32, wanted: u32) -> bool {
        let (shapes, bytes) =
            ([Shape::plain(&Port::new("a", Format::Bits(8)))], [9, 77, 130, 5, 200, 41, 66, 18u8]);
        let operands = [compared(&bytes).into(), wanted.into()];
        (0..200).any(|index| {
            let mut draft = Draft(vec![Some(Words::from_slice(8, &bytes))]);
            let mut rng = Draw::new(0, index, Style::Plain).rng();
            aim(
                &mut draft,
                &shapes,
                Comparison { operands, width: 32, met: 0, was_equal: false },
                &mut rng,
            );
            draft
                .0
                .iter()
                .flatten()
                .any(|words| words.len() >= 8 && compared(words.view().bytes()) == wanted)
        })
    }

    #[test]
    fn a_constant_is_met_in_either_order_and_between_bytes() {
        assert!(reaches(|b| u32::from_le_bytes([b[2], b[3], b[4], b[5]]), 0xdead_beef));
        assert!(reaches(|b| u32::from_be_bytes([b[1], b[2], b[3], b[4]]), 0xdead_beef));
        assert!(reaches(|b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]) >> 5 & 0xf_ffff, 0xabcde));
        assert!(reaches(|b| i16::from_le_bytes([b[3], b[4]]) as u32, -12345i32 as u32));
    }

    #[test]
    fn a_sum_a_parity_and_a_length_are_met() {
        assert!(reaches(|b| b.iter().map(|&byte| u32::from(byte)).sum(), 1777));
        assert!(reaches(|b| b.iter().fold(0, |parity, &byte| parity ^ u32::from(byte)), 0xa5));
        assert!(reaches(|b| b.len() as u32, 53));
    }
}
