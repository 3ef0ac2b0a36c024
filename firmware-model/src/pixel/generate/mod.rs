//! Seeded events for any cabling map.

mod fuzz;
mod plain;
mod words;

use lockstep_core::pixel::{Address, Cabling, Decoder, DetId, Fed, Hit, SLOTS};

use super::rows::MODULES;
use crate::{Draw, Style};

/// Makes events. It holds an index of one cabling map, of about 360 kB, so make it once.
#[derive(Clone)]
pub struct Generator {
    /// The first `count` are the connected ROCs, in the order of their slots.
    connected: [Roc; SLOTS],
    count: usize,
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
        let (connected, by_module) = ([Roc::FIRST; SLOTS], [[0; 16]; MODULES]);
        let mut index = Self { connected, count: 0, by_module, last_module: 0, hazards };
        for (address, slot) in cabling.connected() {
            let (module, layer1) = (slot.module(), DetId(slot.raw_id()).is_layer1());
            index.connected[index.count] = Roc { address, layer1 };
            index.by_module[usize::from(module)][usize::from(slot.roc_in_det())] =
                index.count as u16;
            index.count += 1;
            index.last_module = index.last_module.max(module.into());
        }
        index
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
        let mut source = words::Source { index: self, decoder, rng: draw.rng() };
        let room = pairs.len().min(feds.len());
        let Style::Fuzz { reached } = draw.style else {
            plain::fill(&mut source, pairs[..room].as_flattened_mut(), &mut feds[..room]);
            return room;
        };
        fuzz::fill(&mut source, reached, &mut pairs[..room], &mut feds[..room])
    }
}
