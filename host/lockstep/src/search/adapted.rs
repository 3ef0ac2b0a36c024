//! A pipeline's events with what one run adds to them: the stalls of RTL, and the user's repair.

use std::sync::Arc;

use anyhow::Result;
use lockstep_diff::{Batch, Event, Format, Port, Stream};
use lockstep_host::pipeline::Pipeline;
use lockstep_model::{Draw, Rng};
use lockstep_sim::STALLS_PORT;
use lockstep_sim::rtl::STALLS;

use super::repair::Repair;
use crate::failure::like;
use crate::pipelines::user::events::Shape;
use crate::pipelines::{Events, Objection};

pub struct Adapted {
    pub events: Arc<dyn Events>,
    /// It is applied here to shrunk events. A search applies it to whole batches of new ones.
    pub repair: Option<Arc<Repair>>,
}

/// Makes the stalls an input like any other, so that they are saved, replayed and shrunk.
pub fn add_stalls(pipeline: &mut Pipeline) {
    pipeline.ports.push(Port::new(STALLS_PORT, Format::Layout(STALLS)));
    pipeline.stages.iter_mut().for_each(|stage| stage.inputs.push(STALLS_PORT.to_owned()));
}

/// The pipeline's own streams, and that of the stalls if the run has one.
fn split(streams: &mut [Stream]) -> (&mut [Stream], Option<&mut Stream>) {
    let own = streams.iter().position(|stream| stream.name == STALLS_PORT).unwrap_or(streams.len());
    let (own, stalls) = streams.split_at_mut(own);
    (own, stalls.first_mut())
}

fn stalls_rng(draw: Draw) -> Rng {
    Draw::new(draw.seed.rotate_left(32) ^ 1, !draw.index, draw.style).rng()
}

/// Some calls have no stalls, so that the design's own latency is seen.
fn random_stalls(rng: &mut Rng) -> u32 {
    let field = |field: &lockstep_core::Field<'_>| (rng.bits() & field.mask()) << field.lsb;
    let stalls = STALLS.fields.iter().map(field).sum::<u64>() as u32;
    if rng.one_in(4) { 0 } else { stalls }
}

/// No stalls, and then these with one field lowered.
fn calmer(stalls: u32) -> impl Iterator<Item = u32> {
    let lowered = STALLS.fields.iter().flat_map(move |field| {
        let others = stalls & !((field.mask() as u32) << field.lsb);
        (0..field.bits(&stalls.to_le_bytes()).min(4) as u32)
            .map(move |value| others | value << field.lsb)
    });
    (stalls != 0).then_some(0).into_iter().chain(lowered.filter(|&lowered| lowered != 0))
}

impl Adapted {
    /// The events that `write` makes in the pipeline's own ports, each with the stalls of `event`.
    fn with_stalls(event: Event<'_>, ports: &Batch, write: impl FnOnce(&mut Batch)) -> Batch {
        let mut events = like(&ports.streams);
        let stalls = events.streams.pop_if(|stream| stream.name == STALLS_PORT);
        write(&mut events);
        if let Some(mut stalls) = stalls {
            for _ in 0..events.events() {
                stalls.words.extend(event.words::<u32>(STALLS_PORT));
                stalls.end_event();
            }
            events.streams.push(stalls);
        }
        events
    }

    /// A repair that fails on these events accepts none.
    fn repaired(&self, events: Batch) -> Batch {
        match &self.repair {
            Some(repair) if events.events() > 0 => repair.apply(&events).unwrap_or_default(),
            _ => events,
        }
    }
}

impl Events for Adapted {
    fn generate(&self, draw: Draw, inputs: &mut [Stream]) -> Result<()> {
        let (own, stalls) = split(inputs);
        stalls.into_iter().for_each(|it| it.words.extend(&[random_stalls(&mut stalls_rng(draw))]));
        self.events.generate(draw, own)
    }

    fn mutate(&self, event: Event<'_>, draw: Draw, inputs: &mut [Stream]) -> Result<bool> {
        let (own, stalls) = split(inputs);
        let is_mutated = self.events.mutate(event, draw, own)?;
        if let Some(stalls) = stalls.filter(|_| is_mutated) {
            let mut rng = stalls_rng(draw);
            let kept = event.words::<u32>(STALLS_PORT).first().filter(|_| !rng.one_in(4));
            stalls.words.extend(&[kept.copied().unwrap_or_else(|| random_stalls(&mut rng))]);
        }
        Ok(is_mutated)
    }

    fn keep(&self, event: Event<'_>, level: usize, keep: &[bool], smaller: &mut Batch) {
        let repaired = self.repaired(Self::with_stalls(event, smaller, |proposed| {
            self.events.keep(event, level, keep, proposed);
            proposed.end_event();
        }));
        // The event as it was is no smaller, and so is not tried.
        let event = if repaired.events() > 0 { repaired.event(0) } else { event };
        for stream in &mut smaller.streams {
            event.port(&stream.name).into_iter().for_each(|words| stream.words.append(words));
        }
    }

    fn simplify(&self, event: Event<'_>, candidates: &mut Batch) {
        for stalls in event.words::<u32>(STALLS_PORT).iter().copied().flat_map(calmer) {
            candidates.push_event(event);
            if let Some(word) = candidates
                .stream_mut(STALLS_PORT)
                .and_then(|it| it.words.bytes_mut().last_chunk_mut())
            {
                *word = stalls.to_le_bytes();
            }
        }
        let simpler =
            Self::with_stalls(event, candidates, |simpler| self.events.simplify(event, simpler));
        let simpler = self.repaired(simpler);
        for position in 0..simpler.events() {
            let is_same = |stream: &Stream| {
                stream.event(position).map(|it| it.bytes())
                    == event.port(&stream.name).map(|it| it.bytes())
            };
            if !simpler.streams.iter().all(is_same) {
                candidates.push_event(simpler.event(position));
            }
        }
    }

    fn is_repaired(&self) -> bool {
        self.repair.is_some()
    }

    fn small_bytes(&self) -> usize {
        self.events.small_bytes()
    }

    fn check(&self, event: Event<'_>) -> Option<Objection> {
        self.events.check(event)
    }

    fn count(&self, event: Event<'_>, add: &mut dyn FnMut(&'static str, u64)) {
        self.events.count(event, add);
    }

    fn blind_spot(&self) -> Option<&'static str> {
        self.events.blind_spot()
    }

    fn variations(&self, seed: u64, is_card: bool) -> Vec<Vec<(String, String)>> {
        self.events.variations(seed, is_card)
    }

    fn untried(&self, is_card: bool) -> Option<String> {
        self.events.untried(is_card)
    }

    fn shapes(&self) -> &[Shape] {
        self.events.shapes()
    }

    fn levels(&self) -> &'static [&'static str] {
        self.events.levels()
    }

    fn parts(&self, event: Event<'_>, level: usize) -> usize {
        self.events.parts(event, level)
    }
}
