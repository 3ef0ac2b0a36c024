//! Takes a wrong word apart into the fields that differ.

use lockstep_core::{Encoding, Field};
use serde_json::Number;

use super::sides::Sides;
use crate::tolerance::ordinal;
use crate::{FieldDifference, WordSlice};

/// Differing bits outside any field are named run by run, while there are no more runs than this.
const MAX_RUNS: usize = 8;

/// One side's word.
#[derive(Clone, Copy)]
struct Word<'a> {
    bytes: &'a [u8],
    unknown: &'a [u8],
}

impl<'a> Word<'a> {
    fn new(words: WordSlice<'a>, index: usize) -> Self {
        let unknown = words.unknown(index).unwrap_or_default();
        Self { bytes: words.word(index), unknown }
    }

    fn bits(&self, field: &Field) -> Option<u64> {
        (field.bits(self.unknown) == 0).then(|| field.bits(self.bytes))
    }
}

/// The fields in which two words differ, or all the fields of a word that only one side has.
pub(super) fn differing(
    sides: Sides<'_>,
    fields: &[Field],
    expected: Option<usize>,
    actual: Option<usize>,
) -> Vec<FieldDifference> {
    let expected_word = expected.map(|index| Word::new(sides.expected, index));
    let actual_word = actual.map(|index| Word::new(sides.actual, index));
    let describe = |field: &Field| difference(field, expected_word, actual_word);
    let (Some(expected), Some(actual)) = (expected, actual) else {
        return fields.iter().map(describe).collect();
    };
    let mut wrong = sides.rule.cared.clone();
    sides.wrong_bits(expected, actual, &mut wrong);
    let unknown = sides.unknown_bits(expected, actual).unwrap_or_default();
    wrong.iter_mut().zip(unknown).for_each(|(wrong, unknown)| *wrong |= unknown);
    let differing = fields.iter().filter(|field| field.bits(&wrong) != 0);
    let mut differences: Vec<_> = differing.map(describe).collect();
    fields.iter().for_each(|field| field.set_bits(&mut wrong, 0));
    differences.extend(runs(&wrong).into_iter().rev().map(|(lsb, msb)| {
        let name = if lsb == msb { format!("bit {lsb}") } else { format!("bits {msb}:{lsb}") };
        describe(&Field::new(&name, lsb, msb - lsb + 1))
    }));
    differences
}

/// The lowest and highest bit of each run of set bits, or of wider ranges if the runs are many.
fn runs(bits: &[u8]) -> Vec<(u32, u32)> {
    let joined = |max_step: u32| {
        let mut runs: Vec<(u32, u32)> = Vec::new();
        for bit in
            (0..8 * bits.len() as u32).filter(|bit| bits[*bit as usize / 8] >> (bit % 8) & 1 == 1)
        {
            match runs.last_mut() {
                Some((lsb, msb)) if bit - *msb <= max_step && bit - *lsb < Field::MAX_WIDTH => {
                    *msb = bit;
                }
                _ => runs.push((bit, bit)),
            }
        }
        runs
    };
    Some(joined(1)).filter(|runs| runs.len() <= MAX_RUNS).unwrap_or_else(|| joined(u32::MAX))
}

fn difference(
    field: &Field,
    expected: Option<Word<'_>>,
    actual: Option<Word<'_>>,
) -> FieldDifference {
    let [expected, actual] = [expected, actual].map(|word| word?.bits(field));
    let is_float = field.encoding == Encoding::Float;
    let text = |real: f64| match field.width {
        32 if is_float => format!("{:?}", real as f32),
        _ => format!("{real:?}"),
    };
    let both = expected.zip(actual);
    let steps = both.map(|(expected, actual)| ordinal(field, actual) - ordinal(field, expected));
    let reals = both.and_then(|(expected, actual)| field.real(expected).zip(field.real(actual)));
    let difference = match steps {
        Some(steps) if !is_float => reals.map(|_| steps as f64 / field.scale),
        _ => reals.map(|(expected, actual)| actual - expected).filter(|real| !real.is_nan()),
    };
    FieldDifference {
        name: field.name.to_owned(),
        expected: expected.and_then(|bits| Number::from_i128(field.raw(bits))),
        actual: actual.and_then(|bits| Number::from_i128(field.raw(bits))),
        float: is_float,
        expected_real: expected.and_then(|bits| field.real(bits)).map(text),
        actual_real: actual.and_then(|bits| field.real(bits)).map(text),
        difference: difference.map(text),
        ulps: difference.and(steps).filter(|_| is_float).map(|steps| steps.unsigned_abs() as u64),
    }
}
