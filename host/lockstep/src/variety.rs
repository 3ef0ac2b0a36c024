//! Notices outputs that hardly ever changed, on which a pass proves little.

use std::collections::BTreeMap;

use lockstep_diff::{Batch, Port, Stream, Tally, Words};
use serde::{Deserialize, Serialize};

/// With fewer events, "nearly always" means nothing.
const MIN_EVENTS: u64 = 20;
/// "Nearly always" leaves at most one event in this many.
const RARELY: u64 = 20;
/// A longer event is not kept to be compared with the first of the next batch.
const KEPT_BYTES: usize = 1 << 16;

/// Why an output says little about its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Weakness {
    /// It nearly always had no words.
    Empty,
    /// It nearly always had the same words as in the event before.
    Constant,
}

/// How often the expected words of each port changed.
#[derive(Default)]
pub struct Variety(BTreeMap<String, PortVariety>);

#[derive(Default)]
struct PortVariety {
    events: u64,
    with_words: u64,
    changes: u64,
    last: Option<Words>,
}

fn is_rare(count: u64, events: u64) -> bool {
    events >= MIN_EVENTS && count * RARELY <= events
}

impl Variety {
    /// Takes the next batch of expected outputs.
    pub fn add(&mut self, ports: &[Port], expected: &Batch) {
        for stream in ports.iter().filter_map(|port| expected.stream(&port.name)) {
            self.0.entry(stream.name.clone()).or_default().add(stream);
        }
    }

    /// The ports of a tally that had too few words to fill more than a rare event.
    pub fn nearly_empty(tally: &Tally) -> BTreeMap<String, Weakness> {
        let ports = tally.ports.iter().filter(|port| is_rare(port.words_compared, tally.events));
        ports.map(|port| (port.name.clone(), Weakness::Empty)).collect()
    }

    /// The ports that were nearly always empty or the same.
    pub fn weak(&self) -> BTreeMap<String, Weakness> {
        let weakness = |port: &PortVariety| {
            let is_rare = |count| is_rare(count, port.events);
            let empty = is_rare(port.with_words).then_some(Weakness::Empty);
            empty.or(is_rare(port.changes).then_some(Weakness::Constant))
        };
        self.0.iter().filter_map(|(name, port)| Some((name.clone(), weakness(port)?))).collect()
    }
}

impl PortVariety {
    fn add(&mut self, stream: &Stream) {
        let mut last = self.last.as_ref().map(Words::view);
        for words in (0..stream.events()).filter_map(|position| stream.event(position)) {
            self.events += 1;
            self.with_words += u64::from(!words.is_empty());
            self.changes += u64::from(last.is_none_or(|last| last.bytes() != words.bytes()));
            last = Some(words);
        }
        self.last = last.filter(|last| last.bytes().len() <= KEPT_BYTES).map(|last| {
            let mut copy = Words::new(last.width());
            copy.append(last);
            copy
        });
    }
}

#[cfg(test)]
mod tests {
    use lockstep_diff::Format;

    use super::*;

    fn weakness(events: u8, batch: u8, words: impl Fn(u8) -> Vec<u8>) -> Option<Weakness> {
        let (ports, mut variety) = ([Port::new("b", Format::Bits(8))], Variety::default());
        for indices in Vec::from_iter(0..events).chunks(batch.into()) {
            let mut expected = Batch::new(&ports);
            for &index in indices {
                expected.streams[0].words.extend(&words(index));
                expected.end_event();
            }
            variety.add(&ports, &expected);
        }
        variety.weak().remove("b")
    }

    #[test]
    fn a_port_is_weak_if_nearly_always_empty_or_the_same_in_batches_of_any_size() {
        for batch in [1, 7, 200] {
            assert_eq!(
                weakness(200, batch, |index| vec![index; (index < 10).into()]),
                Some(Weakness::Empty)
            );
            assert_eq!(
                weakness(200, batch, |index| vec![1, (index == 9).into()]),
                Some(Weakness::Constant)
            );
            assert_eq!(weakness(200, batch, |index| vec![index; (index < 11).into()]), None);
            assert_eq!(weakness(200, batch, |index| vec![index % 2]), None);
            assert_eq!(weakness(19, batch, |_| vec![1]), None);
        }
    }
}
