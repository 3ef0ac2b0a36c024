//! Fields that are compared only where another field of their word, their gate, is not zero.

use lockstep_core::Field;
use lockstep_diff::{Event, Relaxation, Relaxed, WordSlice, Words};

pub struct Gates {
    /// Each gated field with its gate.
    pub pairs: Vec<(Field<'static>, Field<'static>)>,
}

impl Gates {
    /// The words, with zero in each field whose gate is known to be zero.
    fn cleared(&self, words: WordSlice<'_>) -> Words {
        let mut cleared = Words::new(words.width());
        for (index, word) in words.iter().enumerate() {
            let unknown = words.unknown(index).unwrap_or_default();
            let (mut bits, mut mask) = (word.to_vec(), unknown.to_vec());
            for (field, _) in
                self.pairs.iter().filter(|(_, gate)| gate.bits(word) | gate.bits(unknown) == 0)
            {
                field.set_bits(&mut bits, 0);
                field.set_bits(&mut mask, 0);
            }
            cleared.push_masked(&bits, &mask);
        }
        cleared
    }
}

impl Relaxation for Gates {
    fn describe(&self) -> String {
        let rules = self
            .pairs
            .iter()
            .map(|(field, gate)| format!("{} where {} is 0", field.name, gate.name));
        format!("any {}", rules.collect::<Vec<_>>().join(", any "))
    }

    fn relax(&self, port: &str, expected: Event<'_>, actual: Event<'_>) -> Option<Relaxed> {
        let (expected, actual) = (expected.port(port)?, actual.port(port)?);
        let cleared = [expected, actual].map(|words| self.cleared(words));
        let differing = |[expected, actual]: [WordSlice<'_>; 2]| {
            (0..actual.len())
                .filter(|&index| {
                    expected.get(index) != actual.get(index) || actual.unknown(index).is_some()
                })
                .count()
        };
        let allowed = differing([expected, actual])
            .saturating_sub(differing(cleared.each_ref().map(Words::view)));
        let [expected, actual] = cleared;
        let tolerated =
            vec![("words that differ only where a gate is 0".to_owned(), allowed as u64)];
        Some(Relaxed { expected: Some(expected), actual, tolerated })
    }
}
