//! A made-up cabling map with the detector's shape.
//!
//! The modules and their identifiers are the real ones. The cabling is not: modules are dealt out
//! over all 150 FEDs, so that every FED id, link and ROC position carries hits of several layers.

use lockstep_core::Word;
use lockstep_core::pixel::{Address, BarrelId, DetId, EndcapId, Fed, SLOTS, Slot};

use crate::Rng;

const LADDERS: [i64; 4] = [12, 28, 44, 64];
const MODULES: usize = 1856;
const ROCS: u8 = 16;
/// Shares no factor with [`MODULES`], so that stepping by it visits each module once.
const STRIDE: usize = 709;

/// Fills `slots` with the map that is used when none is given.
pub fn built_in_map(slots: &mut [Slot; SLOTS]) {
    let mut ids = [DetId(0); MODULES];
    ids.iter_mut().zip(barrel().chain(endcaps())).for_each(|(place, id)| *place = id);

    slots.fill(Slot::UNCONNECTED);
    let mut links_used = [0; Fed::COUNT as usize];
    for turn in 0..MODULES {
        let (module, fed) = (turn * STRIDE % MODULES, turn * links_used.len() / MODULES);
        let per_link = rocs_per_link(ids[module]);
        for position in 0..ROCS {
            // Each FED starts at another link; the last at link 1, which leaves room after it.
            let first_link = 7 * (links_used.len() - 1 - fed);
            let link = (first_link + links_used[fed] + usize::from(position / per_link))
                % usize::from(Address::LINKS);
            let address =
                Address { fed: Fed(fed as u8), link: link as u8 + 1, roc: position % per_link + 1 };
            slots[address.slot() as usize] = chip(ids[module], module, position);
        }
        links_used[fed] += usize::from(ROCS / per_link);
    }

    let size = slots.iter().rposition(|&slot| slot != Slot::UNCONNECTED).unwrap_or(0);
    for (position, slot) in (0..).zip(slots) {
        let address = Address::of_slot(position).filter(|_| usize::from(position) <= size);
        *slot = address.map_or(Slot(0), |address| slot.listed_at(address));
    }
}

/// Fills `slots` with the modules of [`built_in_map`], cabled in another order and with more flaws:
/// bad and skipped ROCs, ROCs that are not connected, and slots listed under another address.
pub fn random_map(slots: &mut [Slot; SLOTS], rng: &mut Rng) {
    built_in_map(slots);
    let (links, _) = slots[1..].as_chunks_mut::<{ Address::ROCS as usize }>();
    for link in (1..links.len()).rev() {
        links.swap(link, rng.between(0, link as u32) as usize);
    }
    let size = SLOTS as u32 - 1 - rng.pick([0, 0, 7, 400]);
    for (position, slot) in (0..).zip(slots) {
        let Some(address) = Address::of_slot(position).filter(|_| u32::from(position) <= size)
        else {
            *slot = Slot(0);
            continue;
        };
        let held = if slot.is_connected() { *slot } else { Slot::UNCONNECTED }.listed_at(address);
        // Slot 1 is exempt from the check of its address, which only a flaw there can show.
        *slot = match rng.below(if position == 1 { 2 } else { 64 }) {
            0 => held.wrapping(Slot::LINK, rng.below(64).into()),
            1 => held.wrapping(Slot::ROC, rng.below(16).into()),
            2 => Slot::UNCONNECTED.listed_at(address),
            3 => held.wrapping(Slot::BAD, 1),
            4 => held.wrapping(Slot::SKIP, 1),
            _ => held,
        };
    }
}

/// The slot of a module's ROC. One ROC in 97 is bad, and three modules are skipped.
fn chip(id: DetId, module: usize, position: u8) -> Slot {
    let roc_in_det = (usize::from(position) + 2 * module) % usize::from(ROCS);
    let bad = (usize::from(ROCS) * module + roc_in_det) % 97 == 50;
    Slot(id.0.into())
        .wrapping(Slot::MODULE, module as i64)
        .wrapping(Slot::ROC_IN_DET, roc_in_det as i64)
        .wrapping(Slot::BAD, bad.into())
        .wrapping(Slot::SKIP, (module % 700 == 100).into())
}

fn rocs_per_link(id: DetId) -> u8 {
    match (id.is_barrel(), BarrelId(id.0).layer()) {
        (true, 1) => 2,
        (true, 2) => 4,
        _ => Address::ROCS,
    }
}

/// Ladders are numbered from their far end: as in the real map, sorting the identifiers does not
/// give the module numbers.
fn barrel() -> impl Iterator<Item = DetId> {
    let base = BarrelId(0).wrapping(BarrelId::DETECTOR, 1).wrapping(BarrelId::SUBDETECTOR, 1);
    (1..).zip(LADDERS).flat_map(move |(layer, ladders)| {
        (0..8 * ladders).map(move |position| {
            let ladder =
                base.wrapping(BarrelId::LAYER, layer).wrapping(BarrelId::LADDER, position / 8 + 1);
            DetId(ladder.wrapping(BarrelId::MODULE, 8 - position % 8).0)
        })
    })
}

fn endcaps() -> impl Iterator<Item = DetId> {
    let counts = [
        (EndcapId::MODULE, 1),
        (EndcapId::PANEL, 2),
        (EndcapId::BLADE, 56),
        (EndcapId::DISK, 3),
        (EndcapId::SIDE, 2),
    ];
    (0..counts.iter().map(|(_, count)| count).product()).map(move |mut rest: i64| {
        let mut id = EndcapId(0).wrapping(EndcapId::DETECTOR, 1).wrapping(EndcapId::SUBDETECTOR, 2);
        for (field, count) in counts {
            id = id.wrapping(field, rest % count + 1);
            rest /= count;
        }
        DetId(id.0)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::strategy::built_in_cabling;
    use super::*;

    fn distinct<T: Ord>(key: impl Fn(Address, Slot) -> T) -> usize {
        let keys = built_in_cabling().connected().map(|(address, slot)| key(address, slot));
        keys.collect::<BTreeSet<_>>().len()
    }

    #[test]
    fn every_roc_of_every_module_has_one_slot() {
        assert_eq!(built_in_cabling().connected().count(), 1856 * 16);
        assert_eq!(distinct(|_, slot| (slot.module(), slot.roc_in_det())), 1856 * 16);
        assert_eq!(distinct(|_, slot| slot.raw_id()), 1856);
        assert_eq!(distinct(|address, slot| (slot.module(), slot.raw_id(), address.fed)), 1856);
    }

    #[test]
    fn every_fed_link_and_roc_position_is_in_use() {
        assert_eq!(distinct(|address, _| address.fed), 150);
        assert_eq!(distinct(|address, _| (address.link, address.roc)), 48 * 8);
        assert_eq!(
            distinct(|address, slot| (address.link, DetId(slot.raw_id()).is_layer1())),
            48 * 2
        );
        assert_eq!(distinct(|address, _| (address.fed, address.link)), 4736);
    }

    #[test]
    fn every_kind_of_slot_occurs() {
        assert_eq!(distinct(|_, slot| (slot.bad(), slot.skip())), 4);
        let slots = built_in_cabling().slots();
        assert_eq!([slots[0], slots[SLOTS - 1]], [Slot(0); 2]);
        assert!(slots.iter().any(|slot| slot.listed() == 1 && !slot.is_connected()));
    }
}
