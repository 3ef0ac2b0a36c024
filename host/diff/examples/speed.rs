//! Times the comparison of a batch against `memcmp` of the same bytes.
//!
//!     cargo run --release -p lockstep-diff --example speed

use std::hint::black_box;
use std::time::Instant;

use lockstep_core::{Field, Layout};
use lockstep_diff::{Batch, Comparison, Format, Port};

const FIELDS: [Field; 3] =
    [Field::new("x", 0, 11), Field::new("y", 11, 11), Field::new("adc", 22, 10)];

fn batch(ports: &[Port], events: u32, words: u32, change: fn(u32) -> u32) -> Batch {
    let mut batch = Batch::new(ports);
    for event in 0..events {
        let word = |index: u32| {
            change(index.wrapping_mul(0x9e37_79b1).rotate_left(13).wrapping_mul(index | 1))
        };
        let words: Vec<_> = (event * words..(event + 1) * words).map(word).collect();
        batch.streams.iter_mut().for_each(|stream| stream.words.extend(&words));
        batch.end_event();
    }
    batch
}

/// The median time in nanoseconds.
fn time<T>(runs: usize, work: impl Fn() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    let mut times: Vec<_> = (0..runs).map(once).collect();
    times.sort();
    times[runs / 2].as_nanos() as f64
}

fn main() {
    let port = |name| Port::new(name, Format::Layout(Layout::new("digi", 32, &FIELDS)));
    let (ports, inputs) = (["a", "b", "c", "d"].map(port), Batch::default());
    let comparison = Comparison::new(ports.to_vec()).for_one_run();
    for (events, words) in [(1, 36_000), (24, 36_000), (256, 200)] {
        let [expected, equal, wrong] =
            [|word| word, |word| word, |word: u32| word.wrapping_mul(77) ^ 1]
                .map(|change| batch(&ports, events, words, change));
        let memcmp = time(201, || {
            let mut streams = expected.streams.iter().zip(&black_box(&equal).streams);
            streams.all(|(left, right)| left.words.view().bytes() == right.words.view().bytes())
        });
        let agreeing = time(201, || comparison.batch(&inputs, &expected, black_box(&equal)));
        let differing = time(5, || comparison.batch(&inputs, &expected, black_box(&wrong)));
        println!(
            "{events:3} events of 4 x {words:5} words: equal {:.2} times memcmp; all wrong {:.0} ns a word",
            agreeing / memcmp,
            differing / f64::from(4 * events * words),
        );
    }
}
