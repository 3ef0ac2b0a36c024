//! What the tests of the comparison share.

mod accounted;
mod alignment;
mod batches;
mod beside_words;
mod files;
mod known;
mod rules;
mod streaming;
mod tolerances;

use lockstep_core::{Encoding, Field, Layout};
use proptest::test_runner::{Config, RngSeed};

use crate::{Batch, Comparison, Format, Framing, Grammar, Part, Port, Tally, WordSlice, Words};

/// Bits 31:24 are padding.
const HIT: Layout = Layout::new(
    "hit",
    32,
    &[
        Field::new("x", 0, 8),
        Field::new("y", 8, 8),
        Field::new("z", 16, 8).encoded(Encoding::Signed).scaled(4.0),
    ],
);
const FLOAT: Layout = Layout::new("float", 32, &[Field::new("e", 0, 32).encoded(Encoding::Float)]);
const HALF: Layout = Layout::new("half", 16, &[Field::new("a", 0, 8), Field::new("b", 8, 8)]);

/// Events from `0xab` to `0xcd`, with two halves in each word between.
struct Framed;

impl Grammar for Framed {
    fn name(&self) -> &str {
        "framed"
    }

    fn width(&self) -> u32 {
        32
    }

    fn layouts(&self) -> Vec<Layout<'static>> {
        vec![HALF]
    }

    fn frame(&self, words: WordSlice<'_>) -> Framing {
        match words.as_slice::<u32>() {
            [first, ..] if *first != 0xab => {
                Framing::Broken { index: 0, cause: "no header".into() }
            }
            words => words
                .iter()
                .position(|&word| word == 0xcd)
                .map_or(Framing::Incomplete, |last| Framing::Complete(last + 1)),
        }
    }

    fn parts(&self, _: WordSlice<'_>, indices: &[usize]) -> Vec<Part> {
        let part = |index, lsb| Part {
            index,
            lsb,
            layout: HALF,
            place: format!("half {}", 2 * index as u32 + lsb / 16),
        };
        indices.iter().flat_map(|&index| [part(index, 0), part(index, 16)]).collect()
    }

    fn empty_event(&self) -> Words {
        Words::from_slice(32, &[0xab_u32, 0xcd])
    }
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

fn plain(name: &str) -> Port {
    Port::new(name, Format::Bits(32))
}

/// Words that all differ and have no pattern.
fn noise(count: usize, seed: u32) -> Vec<u32> {
    let mix = |word: u32| (word ^ word >> 15).wrapping_mul(0x2c1b_3c6d);
    (0..count as u32)
        .map(|index| mix(mix((index + 1 + (seed << 24)).wrapping_mul(0x9e37_79b1))))
        .collect()
}

/// A batch with these events in each port.
fn batch(ports: &[Port], events: &[&[&[u32]]]) -> Batch {
    let mut batch = Batch::new(ports);
    for (stream, events) in batch.streams.iter_mut().zip(events) {
        for words in *events {
            stream.words.extend(words);
            stream.end_event();
        }
    }
    batch
}

fn compare_batches(ports: &[Port], expected: &Batch, actual: &Batch) -> Tally {
    Comparison::new(ports.to_vec()).batch(&Batch::default(), expected, actual)
}

/// Compares one event of one port.
fn compare(port: &Port, expected: &[u32], actual: &[u32]) -> Tally {
    let ports = std::slice::from_ref(port);
    compare_batches(ports, &batch(ports, &[&[expected]]), &batch(ports, &[&[actual]]))
}

/// Each finding as `kind index`.
fn brief(tally: &Tally) -> String {
    let findings =
        tally.findings.iter().map(|finding| format!("{} {}", finding.kind, finding.index));
    findings.collect::<Vec<_>>().join(", ")
}

/// Each field of the first finding as `name expected actual`.
fn fields(tally: &Tally) -> String {
    let number = |value: &Option<_>| value.as_ref().map_or("-".to_owned(), ToString::to_string);
    let fields = tally.findings[0].fields.iter();
    let fields = fields.map(|field| {
        format!("{} {} {}", field.name, number(&field.expected), number(&field.actual))
    });
    fields.collect::<Vec<_>>().join(", ")
}

fn tolerated(tally: &Tally) -> Vec<(&str, u64)> {
    tally.ports[0].tolerated.iter().map(|(what, &count)| (what.as_str(), count)).collect()
}
