//! The short way to count a wrong value of which nothing more is to be described. A target that gets
//! every word wrong spends its time here.

use lockstep_core::Field;

use super::counts::PortCounts;
use super::sides::Sides;
use crate::words::low_bits;
use crate::{Format, Group, Kind, Port};

/// Counts wrong values of up to 64 bits in their groups.
pub(super) struct PlainValues<'a> {
    sides: Sides<'a>,
    fields: &'a [Field<'static>],
    /// The whole word, unless the port needs the long way: it has records or known failures.
    word: Option<Field<'static>>,
    /// The bits whose groups keep no more findings.
    described: u64,
    in_no_field: u64,
    /// The position of the group of those bits, once it is full.
    unnamed_group: usize,
    /// Room for the wrong bits of a word.
    wrong: [u8; 8],
}

impl<'a> PlainValues<'a> {
    pub fn new(port: &'a Port, sides: Sides<'a>) -> Self {
        let is_plain = port.known.is_empty() && !matches!(port.format, Format::Grammar(_));
        let (fields, word) = (port.fields(), port.whole_word().filter(|_| is_plain));
        let in_no_field = low_bits(&sides.rule.in_no_field);
        Self { sides, fields, word, described: 0, in_no_field, unnamed_group: 0, wrong: [0; 8] }
    }

    /// Counts the wrong value at these indices and gives its wrong bits, unless a group would keep it.
    #[inline]
    pub fn count(
        &mut self,
        expected: usize,
        actual: usize,
        counts: &mut PortCounts,
    ) -> Option<u64> {
        let (word, sides) = (self.word.as_ref()?, &self.sides);
        let [due, found] = [sides.expected.word(expected), sides.actual.word(actual)].map(low_bits);
        let wrong = if sides.rule.lenient.is_empty() && sides.ignored.is_empty() {
            (due ^ found) & sides.rule.exact_low
        } else {
            sides.wrong_bits(expected, actual, &mut self.wrong[..sides.stride()]);
            u64::from_le_bytes(self.wrong)
        };
        if wrong == 0 || wrong & !self.described != 0 {
            self.find_described(counts);
            return None;
        }
        let mut see = |position: usize, field: &Field| {
            let group = &mut counts.groups[position];
            group.count += 1;
            group.see_value(
                field,
                due >> field.lsb & field.mask(),
                found >> field.lsb & field.mask(),
            );
        };
        for (position, field) in self.fields.iter().enumerate() {
            if wrong >> field.lsb & field.mask() != 0 {
                see(position, field);
            }
        }
        if wrong & self.in_no_field != 0 {
            see(self.unnamed_group, word);
        }
        Some(wrong)
    }

    #[cold]
    fn find_described(&mut self, counts: &mut PortCounts) {
        self.unnamed_group = counts.group((Kind::Value, None, None));
        let fields = self.fields.iter().map(|field| field.mask() << field.lsb).enumerate();
        let groups = fields.chain([(self.unnamed_group, self.in_no_field)]);
        let open = groups
            .filter(|&(position, _)| counts.groups[position].count < Group::MAX_FINDINGS as u64);
        self.described = !open.fold(0, |all, (_, bits)| all | bits);
    }
}
