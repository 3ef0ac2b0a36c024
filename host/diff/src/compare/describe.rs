//! Turns differences into findings, with the records and fields that they concern.

use lockstep_core::Field;

use super::difference::Difference;
use super::fields;
use super::sides::Sides;
use crate::files::hex;
use crate::{Finding, Format, Kind, Part, Port};

/// The words of one port in one event, and what a grammar says of those that differ.
pub(super) struct Describer<'a> {
    port: &'a Port,
    /// The words as they were read.
    read: Sides<'a>,
    /// The words as they are compared.
    compared: Sides<'a>,
    /// The parts of the expected words that differ, and of the extra ones, by index.
    parts: [Vec<Part>; 2],
}

impl<'a> Describer<'a> {
    pub fn new(
        port: &'a Port,
        [read, compared]: [Sides<'a>; 2],
        differences: &[Difference<'_>],
    ) -> Self {
        let parts = [(false, read.expected), (true, read.actual)].map(|(is_extra, words)| {
            let Format::Grammar(grammar) = &port.format else { return Vec::new() };
            let own = differences.iter().filter(|one| one.expected.is_none() == is_extra);
            let mut indices: Vec<_> = own.flat_map(|one| one.indices(read.stride())).collect();
            indices.sort_unstable();
            indices.dedup();
            if indices.is_empty() { Vec::new() } else { grammar.parts(words, &indices) }
        });
        Self { port, read, compared, parts }
    }

    /// The parts of the word at `index` that a difference concerns.
    fn parts(&self, difference: &Difference<'_>, index: usize) -> impl Iterator<Item = &Part> {
        let parts = &self.parts[usize::from(difference.expected.is_none())];
        let parts = &parts[parts.partition_point(|part| part.index < index)..];
        let is_concerned = move |part: &&Part| {
            let whole = Field::new("", part.lsb, part.layout.width);
            let byte = index * self.read.stride() + part.lsb as usize / 8;
            match self.wrong_words(difference) {
                Some([expected, actual]) => {
                    part.layout.width > whole.width || whole.bits(expected) != whole.bits(actual)
                }
                None => {
                    difference.record.is_empty()
                        || difference.record.iter().any(|place| place.contains(&byte))
                }
            }
        };
        parts.iter().take_while(move |part| part.index == index).filter(is_concerned)
    }

    /// The expected and the compared word, if the difference is one of value.
    fn wrong_words(&self, difference: &Difference<'_>) -> Option<[&'a [u8]; 2]> {
        let expected = difference.expected.filter(|_| difference.kind == Kind::Value)?;
        Some([
            self.compared.expected.word(expected),
            self.compared.actual.word(difference.compared),
        ])
    }

    /// The wrong fields that a grammar gives a word, each with its full name and both its values.
    pub fn wrong_fields(
        &self,
        difference: &Difference<'_>,
    ) -> Vec<(String, Field<'static>, [u64; 2])> {
        let Some(words) = self.wrong_words(difference) else { return Vec::new() };
        let mut wrong = Vec::new();
        for part in self.parts(difference, difference.index()) {
            for field in placed(part) {
                let bits = words.map(|word| field.bits(word));
                if bits[0] != bits[1] {
                    wrong.push((format!("{}.{}", part.layout.name, field.name), field, bits));
                }
            }
        }
        wrong
    }

    pub fn finding(&self, event: u64, difference: &Difference<'_>) -> Finding {
        let (Difference { kind, expected, actual, .. }, index) = (*difference, difference.index());
        let mut finding = Finding::new(kind, event, &self.port.name, index as u64);
        finding.expected = expected.map(|index| hex(self.read.expected, index));
        finding.actual = actual.map(|index| hex(self.read.actual, index));
        finding.actual_index = actual.filter(|&at| at != index).map(|at| at as u64);
        for at in difference.indices(self.read.stride()) {
            let parts = self.parts(difference, at).flat_map(placed);
            let fields: Vec<_> = self.port.fields().iter().copied().chain(parts).collect();
            finding.fields.extend(match kind {
                Kind::Missing => fields::differing(self.read, &fields, Some(at), None),
                Kind::Extra => fields::differing(self.read, &fields, None, Some(at)),
                _ => fields::differing(self.compared, &fields, expected, Some(difference.compared)),
            });
        }
        let places = self
            .parts(difference, index)
            .map(|part| format!("{}, {}", part.place, part.layout.name));
        finding.record =
            Some(places.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty());
        finding.message = match difference.words(self.read.stride()) {
            _ if kind == Kind::Missing && actual.is_some() => {
                Some("never written: it still holds the marker".to_owned())
            }
            words @ 2.. => {
                Some(format!("{kind}\nand so is the rest of its record: {words} words in all"))
            }
            _ => None,
        };
        finding
    }
}

/// The fields of a part, at their places in the whole word.
fn placed(part: &Part) -> impl Iterator<Item = Field<'static>> {
    part.layout.fields.iter().map(|&field| {
        let mut field = field;
        field.lsb += part.lsb;
        field
    })
}
