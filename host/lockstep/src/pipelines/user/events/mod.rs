//! Generates and shrinks the events of a user's pipeline, knowing only what its file says of the ports.

mod aim;
mod generate;
mod mutate;
mod shape;
mod shrink;
mod values;
mod varied;

use anyhow::{Result, ensure};
use lockstep_diff::{Batch, Event, Stream};
use lockstep_model::Draw;

pub use self::aim::{aim, mend};
pub use self::mutate::{below, mostly_small, stretch};
pub use self::shape::{Draft, Empty, Length, Shape, each_mut};
pub use self::shrink::{busy_count, keep_busy};
pub use self::values::{Values, range};
pub use self::varied::Varied;
use crate::pipelines::variations::{Round, set};
use crate::pipelines::{Events, Objection, Setting};
use crate::text::listed;

pub struct FromLayouts {
    /// The shape of each input, in the pipeline's order.
    pub shapes: Vec<Shape>,
    /// The constants that have `values`.
    pub constants: Vec<Varied>,
}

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
        self.shapes.iter().any(|shape| !shape.length_is_stated)
    }
}

impl Events for FromLayouts {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let (mut rng, mut draft) = (draw.rng(), Draft(Vec::with_capacity(self.shapes.len())));
        for shape in &self.shapes {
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
        draft.conform(&self.shapes);
        inputs
            .iter_mut()
            .zip(draft.0.iter().flatten())
            .for_each(|(stream, words)| stream.words.append(words.view()));
        Ok(())
    }

    fn check(&self, event: Event<'_>) -> Option<Objection> {
        self.shapes.iter().filter(|shape| shape.length_is_stated).find_map(|shape| {
            let length = event.port(&shape.port)?.len();
            let due = match &shape.length {
                Length::Between(words) => words.clone(),
                Length::Following { leader, times } => {
                    let words = event.port(&self.shapes[*leader].port)?.len() * times;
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
        &self.shapes
    }

    fn mutate(&self, event: Event<'_>, draw: Draw, inputs: &mut [Stream]) -> Result<bool> {
        let mut draft = Draft::of(event, &self.shapes);
        mutate::mutate(&mut draft, &self.shapes, &mut draw.rng(), draw.style);
        draft.conform(&self.shapes);
        draft.append(&self.shapes, event, inputs);
        Ok(true)
    }

    fn variations(&self, seed: u64, _is_card: bool) -> Vec<Round> {
        let longer = THOROUGH_WORDS.iter().filter(|_| self.has_open_length());
        let longer = longer.map(|words| vec![set(MOST_WORDS.key, words)]);
        varied::rounds(&self.constants, seed).into_iter().chain(longer).collect()
    }

    fn untried(&self, _is_card: bool) -> Option<String> {
        let names = self.constants.iter().map(|constant| &constant.name);
        let constants = format!("other values of {}", listed(names, usize::MAX));
        match (self.constants.is_empty(), self.has_open_length()) {
            (true, false) => None,
            (true, true) => Some("longer inputs".to_owned()),
            (false, false) => Some(constants),
            (false, true) => Some(format!("{constants}, and longer inputs")),
        }
    }

    fn levels(&self) -> &'static [&'static str] {
        &["words"]
    }

    fn parts(&self, event: Event<'_>, _level: usize) -> usize {
        shrink::parts(&self.shapes, event)
    }

    fn keep(&self, event: Event<'_>, _level: usize, keep: &[bool], smaller: &mut Batch) {
        shrink::keep(&self.shapes, event, keep, smaller);
    }

    fn simplify(&self, event: Event<'_>, candidates: &mut Batch) {
        shrink::simplify(&self.shapes, event, candidates);
    }

    /// An array of a fixed length can only be simplified, and a large one gets few candidates.
    fn small_bytes(&self) -> usize {
        1 << 20
    }
}
