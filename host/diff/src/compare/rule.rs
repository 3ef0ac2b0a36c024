//! When two words of a port count as the same.

use std::ops::Range;

use lockstep_core::{Encoding, Field};

use crate::{Allowance, Format, Order, Port, Within, WordSlice, bytes_per_word};

/// A port's rule of comparison, as masks.
pub(super) struct Rule {
    /// The bits that must be known.
    pub cared: Vec<u8>,
    /// The bits that must be equal: those cared for, outside the lenient fields.
    exact: Vec<u8>,
    /// The lowest 64 of those.
    exact_low: u64,
    /// The bits of the word that are in no field, where they are ignored.
    padding: Vec<u8>,
    /// The floats, and the fields with an allowance.
    lenient: Vec<Allowance>,
    /// Whether only words with equal bytes are the same.
    pub is_strict: bool,
}

impl Rule {
    pub fn new(port: &Port) -> Self {
        let mut whole = vec![0; bytes_per_word(port.width())];
        (0..port.width() as usize).for_each(|bit| whole[bit / 8] |= 1 << (bit % 8));
        let mut padding = vec![0; whole.len()];
        let mut lenient = port.allowances.clone();
        if let Format::Layout(layout) = &port.format {
            if port.padding_ignored {
                padding.clone_from(&whole);
                layout.fields.iter().for_each(|field| field.set_bits(&mut padding, 0));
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
        Self { cared, exact_low: low_bits(&exact), exact, padding, lenient, is_strict }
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
    fn accepts(&self, expected: &[u8], actual: &[u8]) -> bool {
        let mut bytes = expected.iter().zip(actual).zip(&self.exact);
        bytes.all(|((expected, actual), exact)| (expected ^ actual) & exact == 0)
            && self.lenient.iter().all(|allowance| allows(allowance, expected, actual))
    }

    /// Writes the bits in which two words differ by more than is allowed.
    #[inline]
    fn wrong_bits(&self, expected: &[u8], actual: &[u8], wrong: &mut [u8]) {
        let bytes = expected.iter().zip(actual).zip(&self.cared);
        for (wrong, ((expected, actual), cared)) in wrong.iter_mut().zip(bytes) {
            *wrong = (expected ^ actual) & cared;
        }
        for allowance in self.lenient.iter().filter(|one| allows(one, expected, actual)) {
            allowance.field.set_bits(wrong, 0);
        }
    }

    /// Orders words so that those which are the same sort together, or close by under a tolerance.
    pub fn sort_key(&self, word: &[u8], key: &mut Vec<u8>) {
        key.extend(word.iter().zip(&self.exact).map(|(byte, exact)| byte & exact).rev());
        for Allowance { field, within } in &self.lenient {
            if *within != Within::Anything {
                let bits = field.bits(word);
                let rank = if is_nan(field, bits) { i128::MAX } else { ordinal(field, bits) };
                key.extend((rank ^ i128::MIN).to_be_bytes());
            }
        }
    }

    /// The names of the differences that may be allowed. [`Sides::count_allowed`] has their order.
    pub fn allowed_names(&self) -> impl Iterator<Item = String> {
        let fields = self.lenient.iter().map(|Allowance { field, within }| match within {
            Within::Anything => format!("{} masked", field.name),
            Within::Raw(0) => format!("{} another NaN", field.name),
            _ => format!("{} within tolerance", field.name),
        });
        fields.chain(["padding bits".to_owned()])
    }
}

/// The lowest 64 bits of a word.
#[inline]
pub(super) fn low_bits(word: &[u8]) -> u64 {
    match *word {
        [a, b, c, d, e, f, g, h, ..] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => word.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

fn is_nan(field: &Field, bits: u64) -> bool {
    field.encoding == Encoding::Float && field.real(bits).is_some_and(f64::is_nan)
}

/// The place of a value among all those of its field. Minus zero lies just below zero.
pub(super) fn ordinal(field: &Field, bits: u64) -> i128 {
    let magnitude = bits & field.mask() >> 1;
    match field.encoding {
        Encoding::Float if magnitude != bits => -1 - i128::from(magnitude),
        _ => field.raw(bits),
    }
}

fn allows(Allowance { field, within }: &Allowance, expected: &[u8], actual: &[u8]) -> bool {
    let (expected, actual) = (field.bits(expected), field.bits(actual));
    let steps = ordinal(field, expected).abs_diff(ordinal(field, actual));
    let (expected_nan, actual_nan) = (is_nan(field, expected), is_nan(field, actual));
    match *within {
        Within::Anything => true,
        _ if expected_nan || actual_nan => expected_nan && actual_nan,
        _ if steps == 0 => true,
        Within::Raw(limit) => steps <= limit.into(),
        Within::Real(limit) => match (field.encoding, field.real(expected), field.real(actual)) {
            (Encoding::Float, Some(expected), Some(actual)) => (expected - actual).abs() <= limit,
            _ => steps as f64 / field.scale.abs() <= limit,
        },
    }
}

/// The number of leading bytes that are equal.
fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    const BLOCK: usize = 256;
    let blocks = left.as_chunks::<BLOCK>().0.iter().zip(right.as_chunks::<BLOCK>().0);
    let start = blocks.take_while(|(left, right)| left == right).count() * BLOCK;
    start + left[start..].iter().zip(&right[start..]).take_while(|(l, r)| l == r).count()
}

/// The expected and the actual words of one port, under its rule.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub rule: &'a Rule,
    pub expected: WordSlice<'a>,
    pub actual: WordSlice<'a>,
    /// For each expected word, the bits that may be anything. Words past its end have none.
    pub ignored: &'a [u8],
}

impl Sides<'_> {
    /// Some of the words of each side.
    pub fn slice(&self, expected: Range<usize>, actual: Range<usize>) -> Self {
        let [start, end] = [expected.start, expected.end]
            .map(|index| self.ignored.len().min(index * self.rule.cared.len()));
        let (expected, actual) = (self.expected.slice(expected), self.actual.slice(actual));
        Self { rule: self.rule, expected, actual, ignored: &self.ignored[start..end] }
    }

    /// Clears the bits that an expected word leaves open.
    #[inline]
    fn clear_ignored(&self, expected: usize, bits: &mut [u8]) {
        let ignored = self.ignored.get(expected * bits.len()..).unwrap_or_default();
        bits.iter_mut().zip(ignored).for_each(|(bits, ignored)| *bits &= !ignored);
    }

    /// The number of expected words of which no bit is compared.
    pub fn wholly_ignored(&self) -> usize {
        if self.rule.cared.iter().all(|&cared| cared == 0) {
            return self.expected.len();
        }
        let covers = |mask: &&[u8]| {
            mask.iter().zip(&self.rule.cared).all(|(mask, cared)| cared & !mask == 0)
        };
        self.ignored.chunks(self.rule.cared.len()).filter(covers).count()
    }

    /// Writes the bits in which two words differ by more than is allowed.
    #[inline]
    pub fn wrong_bits(&self, expected: usize, actual: usize, wrong: &mut [u8]) {
        self.rule.wrong_bits(self.expected.word(expected), self.actual.word(actual), wrong);
        self.clear_ignored(expected, wrong);
    }

    /// The bits that matter and are unknown in either word, if there are any.
    #[inline]
    pub fn unknown_bits(&self, expected: usize, actual: usize) -> Option<Vec<u8>> {
        let masks = [self.expected.unknown(expected), self.actual.unknown(actual)];
        let mut unknown = masks[0].or(masks[1])?.to_vec();
        for ((bits, other), cared) in
            unknown.iter_mut().zip(masks[1].or(masks[0])?).zip(&self.rule.cared)
        {
            *bits = (*bits | other) & cared;
        }
        self.clear_ignored(expected, &mut unknown);
        unknown.iter().any(|&bits| bits != 0).then_some(unknown)
    }

    /// The indices of those `words` that may be the same as `word`, by a test that is quick.
    pub fn alike<'w>(
        &self,
        words: WordSlice<'w>,
        word: &[u8],
    ) -> impl Iterator<Item = usize> + use<'w> {
        let (low, mask) =
            (low_bits(word), if self.ignored.is_empty() { self.rule.exact_low } else { 0 });
        words
            .iter()
            .enumerate()
            .filter(move |(_, other)| (low_bits(other) ^ low) & mask == 0)
            .map(|(index, _)| index)
    }

    /// Whether an expected and an actual word are the same. An unknown one never is.
    #[inline]
    pub fn same(&self, expected: usize, actual: usize) -> bool {
        let agree = if self.ignored.is_empty() {
            self.rule.accepts(self.expected.word(expected), self.actual.word(actual))
        } else {
            let mut wrong = self.rule.cared.clone();
            self.wrong_bits(expected, actual, &mut wrong);
            wrong.iter().all(|&bits| bits == 0)
        };
        agree && self.unknown_bits(expected, actual).is_none()
    }

    /// How many words, up to `limit`, have equal and known bytes from these two on.
    fn identical_run(&self, expected: usize, actual: usize, limit: usize) -> usize {
        // Bounded, so that a search for unknown bits never runs far ahead of the words.
        let limit = limit.min(4096);
        let expected = self.expected.slice(expected..expected + limit);
        let actual = self.actual.slice(actual..actual + limit);
        let equal = common_prefix(expected.bytes(), actual.bytes());
        let known = |words: WordSlice<'_>| words.masks().iter().take(equal).position(|&m| m != 0);
        let end = known(expected).into_iter().chain(known(actual)).min().unwrap_or(equal);
        end / self.rule.cared.len()
    }

    /// How many words, up to `limit`, are the same from these two on. Both sides have that many.
    #[inline]
    pub fn run(&self, expected: usize, actual: usize, limit: usize) -> usize {
        let mut length = 0;
        while length < limit && self.same(expected + length, actual + length) {
            length += 1;
            length += self.identical_run(expected + length, actual + length, limit - length);
        }
        length
    }

    /// Counts, in the order of [`Rule::allowed_names`], what differs in words that are the same.
    pub fn count_allowed(&self, expected: usize, actual: usize, length: usize, counts: &mut [u64]) {
        let mut differing = vec![0; self.rule.cared.len()];
        let mut step = self.identical_run(expected, actual, length);
        while step < length {
            let (left, right) = (expected + step, actual + step);
            let bytes = self.expected.word(left).iter().zip(self.actual.word(right));
            differing.iter_mut().zip(bytes).for_each(|(bits, (left, right))| *bits = left ^ right);
            for mask in self.expected.unknown(left).into_iter().chain(self.actual.unknown(right)) {
                differing.iter_mut().zip(mask).for_each(|(bits, unknown)| *bits |= unknown);
            }
            let fields = self.rule.lenient.iter().map(|one| one.field.bits(&differing) != 0);
            let padding = differing.iter().zip(&self.rule.padding).any(|(d, pad)| d & pad != 0);
            for (count, differs) in counts.iter_mut().zip(fields.chain([padding])) {
                *count += u64::from(differs);
            }
            step += 1;
            step += self.identical_run(expected + step, actual + step, length - step);
        }
    }
}
