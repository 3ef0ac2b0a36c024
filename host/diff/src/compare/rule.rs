//! When two words of a port count as the same.

use lockstep_core::{Encoding, Field};

use crate::words::low_bits;
use crate::{Allowance, Format, Order, Port, Within, bytes_per_word};

/// A port's rule of comparison, as masks.
pub(super) struct Rule {
    /// The bits that must be known.
    pub cared: Vec<u8>,
    /// The bits that must be equal: those cared for, outside the lenient fields.
    pub exact: Vec<u8>,
    /// The lowest 64 of those.
    pub exact_low: u64,
    /// The bits of the word that are in no field of its layout.
    pub in_no_field: Vec<u8>,
    /// The same, where they are ignored.
    pub padding: Vec<u8>,
    /// The floats, and the fields with an allowance.
    pub lenient: Vec<Allowance>,
    /// What the summary calls a difference in each of those, in the padding, and in a word that
    /// may never have been written.
    pub allowed_names: Vec<String>,
    /// Whether only words with equal bytes are the same.
    pub is_strict: bool,
}

impl Rule {
    pub fn new(port: &Port) -> Self {
        let mut whole = vec![0; bytes_per_word(port.width())];
        (0..port.width() as usize).for_each(|bit| whole[bit / 8] |= 1 << (bit % 8));
        let mut in_no_field = whole.clone();
        port.fields().iter().for_each(|field| field.set_bits(&mut in_no_field, 0));
        let mut padding = vec![0; whole.len()];
        let mut lenient = port.allowances.clone();
        if let Format::Layout(layout) = &port.format {
            if port.padding_ignored {
                padding.clone_from(&in_no_field);
            }
            let floats = layout.fields.iter().filter(|field| field.encoding == Encoding::Float);
            let unnamed = |field: &&Field| port.allowances.iter().all(|one| one.field != **field);
            let equal = |&field| Allowance { field, within: Within::Raw(0) };
            lenient.extend(floats.filter(unnamed).map(equal));
        }
        let mut cared: Vec<u8> = whole.iter().zip(&padding).map(|(all, pad)| all & !pad).collect();
        let mut exact = cared.clone();
        for Allowance { field, within } in &lenient {
            field.set_bits(&mut exact, 0);
            if *within == Within::Anything {
                field.set_bits(&mut cared, 0);
            }
        }
        let is_strict = exact.iter().all(|&byte| byte == u8::MAX);
        let (exact_low, allowed_names) = (low_bits(&exact), allowed_names(&lenient));
        Self { cared, exact_low, exact, in_no_field, padding, lenient, allowed_names, is_strict }
    }

    /// What the port allows beyond its format's own rule, for the summary.
    pub fn describe(port: &Port) -> Vec<String> {
        let fields = port.allowances.iter().map(|Allowance { field, within }| match within {
            Within::Anything => format!("{} masked", field.name),
            Within::Raw(steps) if field.encoding == Encoding::Float => {
                format!("{} within {steps} ulp", field.name)
            }
            Within::Raw(steps) => format!("{} within {steps}", field.name),
            Within::Real(distance) => format!("{} within {distance:?}", field.name),
            Within::Angle(radians) => format!("{} within {radians:?} rad", field.name),
        });
        let order = (port.order == Order::Any).then(|| "any order".to_owned());
        order
            .into_iter()
            .chain(fields)
            .chain(port.relaxation.iter().map(|r| r.describe()))
            .collect()
    }

    /// Whether two words with no unknown bit are the same.
    #[inline]
    pub fn accepts(&self, expected: &[u8], actual: &[u8]) -> bool {
        let mut bytes = expected.iter().zip(actual).zip(&self.exact);
        bytes.all(|((expected, actual), exact)| (expected ^ actual) & exact == 0)
            && self.lenient.iter().all(|allowance| allows(allowance, expected, actual))
    }

    /// Writes the bits in which two words differ by more than is allowed.
    #[inline]
    pub fn wrong_bits(&self, expected: &[u8], actual: &[u8], wrong: &mut [u8]) {
        let bytes = expected.iter().zip(actual).zip(&self.cared);
        for (wrong, ((expected, actual), cared)) in wrong.iter_mut().zip(bytes) {
            *wrong = (expected ^ actual) & cared;
        }
        for allowance in self.lenient.iter().filter(|one| allows(one, expected, actual)) {
            allowance.field.set_bits(wrong, 0);
        }
    }
}

#[inline]
fn allows(Allowance { field, within }: &Allowance, expected: &[u8], actual: &[u8]) -> bool {
    within.allows(field, field.bits(expected), field.bits(actual))
}

fn allowed_names(lenient: &[Allowance]) -> Vec<String> {
    let fields = lenient.iter().map(|Allowance { field, within }| match within {
        Within::Anything => format!("{} masked", field.name),
        Within::Raw(0) => format!("{} another NaN", field.name),
        _ => format!("{} within tolerance", field.name),
    });
    fields.chain(["padding bits", "lone words that equal the marker"].map(str::to_owned)).collect()
}
