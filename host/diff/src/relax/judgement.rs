//! What a relaxed comparison makes of one port in one event.

use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_core::Field;

use super::pairs::Pairs;
use super::record::{Leeway, Record, RecordRule};
use crate::marker::Marker;
use crate::{Within, WordSlice, bytes_per_word};

/// Takes note of which parts of the two sides stand for each other, and of what is wrong with them.
///
/// Every byte of both sides must be compared, reported or left out by name. If any is not, the
/// judgement is dropped and the event is compared exactly.
pub struct Judgement<'a> {
    words: [WordSlice<'a>; 2],
    marker: Marker,
    /// Whether each byte of each side has been dealt with.
    accounted: [Vec<bool>; 2],
    verdicts: Verdicts,
}

/// What a complete judgement found.
#[derive(Default)]
pub(crate) struct Verdicts {
    /// By the index of an expected and an actual word: the expected word, with the actual bits in
    /// place of those that are wrong.
    pub changed: BTreeMap<[usize; 2], Vec<u8>>,
    /// The bytes of each record that only the expected side has, and then only the actual one.
    pub unpaired: [Vec<Vec<Range<usize>>>; 2],
    /// Faults of structure, each with the index of an actual word.
    pub framing: Vec<(usize, String)>,
    pub passed: BTreeMap<&'static str, Passed>,
}

/// The differences that were allowed for one reason.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passed {
    pub count: u64,
    /// The largest of them, if a tolerance measures them.
    pub largest: Option<f64>,
}

impl Passed {
    #[inline]
    pub fn add(&mut self, error: Option<f64>) {
        self.count += 1;
        if error > self.largest {
            self.largest = error;
        }
    }
}

impl<'a> Judgement<'a> {
    pub(crate) fn new(words: [WordSlice<'a>; 2], marker: Marker) -> Self {
        let accounted = words.map(|words| vec![false; words.bytes().len()]);
        Self { words, marker, accounted, verdicts: Verdicts::default() }
    }

    /// What was found, if every byte was dealt with.
    pub(crate) fn finish(self) -> Option<Verdicts> {
        self.accounted.iter().all(|bytes| !bytes.contains(&false)).then_some(self.verdicts)
    }

    /// The expected and the actual words. They have no unknown bits.
    pub fn words(&self) -> [WordSlice<'a>; 2] {
        self.words
    }

    /// Compares two sides of one length word by word. Where `field` differs, it has the leeway that
    /// `leeway` gives for that index.
    pub fn by_index(&mut self, field: &Field, mut leeway: impl FnMut(usize) -> Option<Leeway>) {
        let [expected, actual] = self.words;
        if expected.len() != actual.len() {
            return;
        }
        self.accounted.iter_mut().for_each(|bytes| bytes.fill(true));
        let mut word = Vec::new();
        let pairs = expected.iter().zip(actual.iter()).enumerate();
        for (index, (due, written)) in pairs.filter(|(_, (due, written))| due != written) {
            let bits = [due, written].map(|word| field.bits(word));
            written.clone_into(&mut word);
            // The port's own rule has the last word, and it counts another NaN.
            let is_open = !Within::Raw(0).allows(field, bits[0], bits[1])
                && !self.marker.is_unwritten(actual, index);
            if is_open && self.passes(leeway(index), field, bits) {
                field.set_bits(&mut word, bits[0]);
            }
            if word != due {
                self.verdicts.changed.insert([index; 2], word.clone());
            }
        }
    }

    /// Compares each pair of records, and reports those that have no partner.
    pub fn compare_pairs(
        &mut self,
        rule: &impl RecordRule,
        pairs: &Pairs,
        records: [&[Record]; 2],
    ) {
        for [expected, actual] in pairs.iter() {
            self.compare(rule, [&records[0][expected], &records[1][actual]]);
        }
        self.report_unpaired(pairs, records);
    }

    /// Reports the records that have no partner, each as one finding, and counts those out of order.
    pub fn report_unpaired(&mut self, pairs: &Pairs, records: [&[Record]; 2]) {
        let missing = pairs.missing().map(|index| (0, index));
        for (side, index) in missing.chain(pairs.extra().map(|index| (1, index))) {
            let record = &records[side][index];
            self.account(side, record);
            self.verdicts.unpaired[side].push(record.places[record.shared..].to_vec());
        }
        let partners = pairs.iter().map(|[_, actual]| actual);
        let descents = partners.clone().zip(partners.skip(1)).filter(|(one, next)| one > next);
        self.count("records out of order", descents.count());
    }

    /// Compares an expected and an actual record of one kind.
    pub fn compare(&mut self, rule: &impl RecordRule, [expected, actual]: [&Record; 2]) {
        self.account(0, expected);
        self.account(1, actual);
        let values = [expected.values(), actual.values()];
        if values[0] == values[1] {
            return;
        }
        let mut wrong: Vec<_> =
            values[0].iter().zip(values[1]).map(|(one, other)| one ^ other).collect();
        for (position, term) in rule.terms().iter().enumerate() {
            let bits = values.map(|values| term.bits(values));
            if bits[0] != bits[1]
                && !self.is_unwritten(&actual.places[term.value])
                && self.passes(rule.leeway(position, values), &term.field, bits)
            {
                wrong[term.value] &= !(term.field.mask() << term.field.lsb);
            }
        }
        for (value, wrong) in wrong.into_iter().enumerate() {
            self.change([expected, actual].map(|record| record.places[value].clone()), wrong);
        }
    }

    /// Lets an actual record stand for an expected one whatever they hold, and counts it if they differ.
    pub fn accept(&mut self, [expected, actual]: [&Record; 2], reason: &'static str) {
        self.account(0, expected);
        self.account(1, actual);
        self.count(reason, usize::from(expected.values() != actual.values()));
        for (value, place) in actual.places.iter().enumerate() {
            if self.is_unwritten(place) && !expected.places.is_empty() {
                let due = value.min(expected.places.len() - 1);
                let wrong = expected.values()[due] ^ actual.values()[value];
                self.change([expected.places[due].clone(), place.clone()], wrong);
            }
        }
    }

    /// Leaves out what carries no meaning on either side, such as padding or the tail of a buffer.
    /// The summary counts the actual values that are not among the expected ones.
    pub fn leave_out(&mut self, [expected, actual]: [&Record; 2], reason: &'static str) {
        self.account(0, expected);
        self.account(1, actual);
        let equal =
            expected.values().iter().zip(actual.values()).filter(|(one, other)| one == other);
        self.count(reason, actual.values().len() - equal.count());
    }

    /// Reports a fault in the structure of the actual side, at one of its words.
    pub fn misframed(&mut self, index: usize, message: String) {
        self.verdicts.framing.push((index, message));
    }

    fn passes(
        &mut self,
        leeway: Option<Leeway>,
        field: &Field,
        [expected, actual]: [u64; 2],
    ) -> bool {
        let leeway = leeway.filter(|leeway| leeway.within.allows(field, expected, actual));
        if let Some(Leeway { within, reason: Some(reason) }) = leeway {
            self.verdicts
                .passed
                .entry(reason)
                .or_default()
                .add(within.error(field, expected, actual));
        }
        leeway.is_some()
    }

    fn count(&mut self, reason: &'static str, count: usize) {
        self.verdicts.passed.entry(reason).or_default().count += count as u64;
    }

    fn account(&mut self, side: usize, record: &Record) {
        record.places.iter().for_each(|place| self.accounted[side][place.clone()].fill(true));
    }

    fn stride(&self) -> usize {
        bytes_per_word(self.words[0].width())
    }

    fn is_unwritten(&self, actual: &Range<usize>) -> bool {
        let mut indices = actual.start / self.stride()..actual.end.div_ceil(self.stride());
        indices.any(|index| self.marker.is_unwritten(self.words[1], index))
    }

    /// Notes the wrong bits of one value, in whichever words hold it.
    fn change(&mut self, [expected, actual]: [Range<usize>; 2], wrong: u64) {
        let (stride, words) = (self.stride(), self.words[0]);
        let bytes = expected.zip(actual).zip(wrong.to_le_bytes());
        for ((expected, actual), wrong) in bytes.filter(|(_, wrong)| *wrong != 0) {
            let word = self.verdicts.changed.entry([expected / stride, actual / stride]);
            let word = word.or_insert_with(|| words.word(expected / stride).to_vec());
            word[expected % stride] = words.bytes()[expected] ^ wrong;
        }
    }
}
