//! Seeded events for any cabling map.

mod fuzz;
mod plain;
mod runs;
mod words;

use lockstep_core::pixel::{Address, Cabling, Decoder, DetId, Fed, Hit, SLOTS, Slot};

use super::rows::MODULES;
use crate::sizes::Schedule;
use crate::{Draw, Style};

/// More pairs of words than a real event has. Whoever gives room for more wants large events.
const USUAL_PAIRS: u32 = 1 << 15;

/// Makes events. It holds an index of one cabling map, of about 360 kB, so make it once.
#[derive(Clone)]
pub struct Generator {
    /// The connected ROCs, in the order of their slots.
    connected: heapless::Vec<Roc, SLOTS>,
    /// Where each module's ROCs are in `connected`, or zero.
    by_module: [[u16; 16]; MODULES],
    last_module: u32,
    hazards: bool,
}

#[derive(Clone, Copy)]
struct Roc {
    address: Address,
    layer1: bool,
}

impl Roc {
    /// Stands in where a map has no ROC at all.
    const FIRST: Self = Self { address: Address { fed: Fed(0), link: 1, roc: 1 }, layer1: false };
}

impl Generator {
    /// A generator for this map. Without `hazards`, no word has a
    /// [`Hazard`](lockstep_core::pixel::Hazard). With them, only [`Style::Fuzz`] leaves the map.
    pub fn new(cabling: Cabling<'_>, hazards: bool) -> Self {
        let roc = |(address, slot): (Address, Slot)| Roc {
            address,
            layer1: DetId(slot.raw_id()).is_layer1(),
        };
        let (mut by_module, mut last_module) = ([[0; 16]; MODULES], 0);
        for (position, (_, slot)) in (0..).zip(cabling.connected()) {
            by_module[usize::from(slot.module())][usize::from(slot.roc_in_det())] = position;
            last_module = last_module.max(slot.module().into());
        }
        Self { connected: cabling.connected().map(roc).collect(), by_module, last_module, hazards }
    }

    /// The number of connected ROCs.
    fn rocs(&self) -> u32 {
        self.connected.len() as u32
    }

    #[inline(always)]
    fn roc(&self, position: u32) -> Roc {
        self.connected.get(position as usize).copied().unwrap_or(Roc::FIRST)
    }

    /// Writes an event's pairs of words, and the FED of each, and returns how many pairs it has.
    ///
    /// `decoder` has the generator's map. A plain event fills the shorter of the two slices; one for
    /// fuzzing is mostly far smaller.
    pub fn generate(
        &self,
        decoder: &Decoder<'_>,
        draw: Draw,
        pairs: &mut [[Hit; 2]],
        feds: &mut [u8],
    ) -> usize {
        let mut maker = words::WordMaker { generator: self, decoder, rng: draw.rng() };
        let room = pairs.len().min(feds.len());
        let Style::Fuzz { reached } = draw.style else {
            plain::fill(&mut maker, pairs[..room].as_flattened_mut(), &mut feds[..room]);
            return room;
        };
        let largest = u32::try_from(room).unwrap_or(u32::MAX).min(1 << 24);
        let (shapes, large_every) =
            (runs::SHAPES.len(), if largest > USUAL_PAIRS { 64 } else { 512 });
        let schedule = Schedule { shapes, framings: 1, burst: 4096, large_every, largest };
        if let Some((shape, size)) = schedule.pick(draw, &mut maker.rng) {
            let (shape, words) = (&runs::SHAPES[shape], pairs[..room].as_flattened_mut());
            return runs::fill(&mut maker, shape, size, words, &mut feds[..room]);
        }
        fuzz::fill(&mut maker, reached, &mut pairs[..room], &mut feds[..room])
    }
}
