//! The events of a search that starts from the user's own: first those, then changed copies of them.

use std::sync::Arc;

use anyhow::Result;
use lockstep_core::{Coverage, Field};
use lockstep_diff::{Batch, Format, Port, Stream, Words, bytes_per_word};
use lockstep_host::runner::Generator;
use lockstep_model::{Draw, Rng, Style};

use crate::failure::excerpt;
use crate::pipelines::{Events, objection};

/// How often a change that the pipeline objects to is tried anew, before the original stands in.
const ATTEMPTS: usize = 8;
const MAX_CHANGES: u32 = 4;

pub struct Mutants {
    originals: Batch,
    ports: Vec<Port>,
    events: Arc<dyn Events>,
    seed: u64,
}

impl Mutants {
    pub fn new(originals: Batch, ports: &[Port], events: &Arc<dyn Events>, seed: u64) -> Self {
        Self { originals, ports: ports.to_vec(), events: Arc::clone(events), seed }
    }

    pub fn generator(self) -> Generator {
        let generate = move |index, _, inputs: &mut [Stream]| Ok(self.generate(index, inputs)?);
        Generator { generate: Box::new(generate), steered: false }
    }

    fn generate(&self, index: u64, inputs: &mut [Stream]) -> Result<()> {
        let count = self.originals.events() as u64;
        let position = (index % count) as usize;
        let mut event = excerpt(&self.originals, [position]);
        if index >= count {
            let draw = Draw::new(self.seed, index, Style::Fuzz { reached: Coverage::NONE });
            if self.events.mutate(event.event(0), draw, inputs)? {
                return Ok(());
            }
            let may_warn = objection(&*self.events, &event, 0).is_some();
            let is_sound = |mutant: &Batch| {
                objection(&*self.events, mutant, 0).is_none_or(|one| may_warn && !one.fatal)
            };
            let mut rng = draw.rng();
            let mutant = (0..ATTEMPTS).map(|_| self.changed(&event, &mut rng)).find(is_sound);
            event = mutant.unwrap_or(event);
        }
        inputs
            .iter_mut()
            .zip(&event.streams)
            .for_each(|(to, from)| to.words.append(from.words.view()));
        Ok(())
    }

    /// A copy of a batch's only event, sometimes with parts left out, and with a few fields changed.
    fn changed(&self, original: &Batch, rng: &mut Rng) -> Batch {
        let (mut mutant, levels) = (original.clone(), self.events.levels().len() as u32);
        if levels > 0 && rng.below(4) == 0 {
            let (level, share) = (rng.below(levels) as usize, rng.between(1, 15));
            let parts = self.events.parts(original.event(0), level);
            let keep: Vec<_> = (0..parts).map(|_| rng.below(16) < share).collect();
            mutant.reset(0);
            self.events.keep(original.event(0), level, &keep, &mut mutant);
            mutant.end_event();
        }
        for _ in 0..rng.between(1, MAX_CHANGES) {
            let port = rng.below(self.ports.len() as u32) as usize;
            change_a_field(&self.ports[port], &mut mutant.streams[port].words, rng);
        }
        mutant
    }
}

fn change_a_field(port: &Port, words: &mut Words, rng: &mut Rng) {
    if words.is_empty() {
        return;
    }
    let field = match &port.format {
        Format::Layout(layout) if !layout.fields.is_empty() => {
            layout.fields[rng.below(layout.fields.len() as u32) as usize]
        }
        _ => {
            let lsb = rng.below(port.width().div_ceil(u64::BITS)) * u64::BITS;
            Field::new("", lsb, (port.width() - lsb).min(u64::BITS))
        }
    };
    let (size, count) = (bytes_per_word(port.width()), words.len() as u32);
    let other = field.bits(&words.view().bytes()[rng.below(count) as usize * size..][..size]);
    let word = &mut words.bytes_mut()[rng.below(count) as usize * size..][..size];
    let (old, bit) = (field.bits(word), 1 << rng.below(field.width));
    let choices = [
        0,
        field.mask(),
        bit,
        bit - 1,
        old ^ bit,
        old.wrapping_add(1),
        old.wrapping_sub(1),
        other,
        rng.bits(),
    ];
    field.set_bits(word, choices[rng.below(choices.len() as u32) as usize] & field.mask());
}
