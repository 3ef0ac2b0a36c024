//! Generates and shrinks the events of a user's pipeline, knowing only what its file says of the ports.

mod aim;
mod generate;
mod mutate;
mod shape;
mod shrink;
mod values;

use anyhow::{Result, ensure};
use lockstep_diff::{Batch, Event, Stream};
use lockstep_model::Draw;

pub use self::aim::aim;
pub use self::mutate::{below, mostly_small};
pub use self::shape::{Draft, Empty, Length, Shape};
pub use self::values::{Values, range};
use crate::pipelines::{Events, Objection, Setting};

/// The shape of each input, in the pipeline's order.
pub struct FromLayouts(pub Vec<Shape>);

/// The setting of a pipeline that has an input with no `words`.
pub const MOST_WORDS: Setting = Setting {
    key: "generated-words",
    default: "64",
    about: "The most words that are generated for an input with no `words`",
};
/// Past the reach of counters of 12 and of 16 bits.
const THOROUGH_WORDS: [usize; 2] = [4200, 70_000];

impl FromLayouts {
    fn has_open_length(&self) -> bool {
        self.0.iter().any(|shape| !shape.length_is_stated)
    }
}

impl Events for FromLayouts {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let (mut rng, mut draft) = (draw.rng(), Draft(Vec::with_capacity(self.0.len())));
        for shape in &self.0 {
            ensure!(
                !shape.is_records,
                "records cannot be generated: give them as {}=FILE",
                shape.port
            );
            let count = match &shape.length {
                Length::Between(words) => generate::length(&mut rng, draw.style, words),
                Length::Following { leader, times } => draft.len(*leader) * times,
                Length::Given => 0,
            };
            draft.0.push(Some(generate::fill(shape, &mut rng, draw.style, count)));
        }
        draft.conform(&self.0);
        inputs
            .iter_mut()
            .zip(draft.0.iter().flatten())
            .for_each(|(stream, words)| stream.words.append(words.view()));
        Ok(())
    }

    fn check(&self, event: Event<'_>) -> Option<Objection> {
        self.0.iter().filter(|shape| shape.length_is_stated).find_map(|shape| {
            let length = event.port(&shape.port)?.len();
            let due = match &shape.length {
                Length::Between(words) => words.clone(),
                Length::Following { leader, times } => {
                    let words = event.port(&self.0[*leader].port)?.len() * times;
                    words..=words
                }
                Length::Given => return None,
            };
            // Kernels rely on a stated length, and would read past a shorter event.
            (!due.contains(&length)).then(|| Objection {
                port: shape.port.clone(),
                message: format!(
                    "it has {length} words, and the pipeline takes {}..{}",
                    due.start(),
                    due.end()
                ),
                fatal: true,
            })
        })
    }

    fn shapes(&self) -> &[Shape] {
        &self.0
    }

    fn mutate(&self, event: Event<'_>, draw: Draw, inputs: &mut [Stream]) -> Result<bool> {
        let mut draft = Draft::of(event, &self.0);
        mutate::mutate(&mut draft, &self.0, &mut draw.rng(), draw.style);
        draft.conform(&self.0);
        draft.append(&self.0, event, inputs);
        Ok(true)
    }

    fn variations(&self, _seed: u64, _is_card: bool) -> Vec<Vec<(String, String)>> {
        let round = |words: usize| vec![(MOST_WORDS.key.to_owned(), words.to_string())];
        if self.has_open_length() { THOROUGH_WORDS.map(round).into() } else { Vec::new() }
    }

    fn untried(&self, _is_card: bool) -> Option<String> {
        self.has_open_length().then(|| "longer inputs".to_owned())
    }

    fn levels(&self) -> &'static [&'static str] {
        &["words"]
    }

    fn parts(&self, event: Event<'_>, _level: usize) -> usize {
        shrink::parts(&self.0, event)
    }

    fn keep(&self, event: Event<'_>, _level: usize, keep: &[bool], smaller: &mut Batch) {
        shrink::keep(&self.0, event, keep, smaller);
    }

    fn simplify(&self, event: Event<'_>, candidates: &mut Batch) {
        shrink::simplify(&self.0, event, candidates);
    }

    /// An array of a fixed length can only be simplified, and a large one gets few candidates.
    fn small_bytes(&self) -> usize {
        1 << 20
    }
}
