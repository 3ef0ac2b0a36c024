//! Keeps generated strips within what ATLAS's own kernel defines.

use lockstep_core::f150::words::StripRdo;
use lockstep_core::f150::{Event, Grammar, Group, halves};

use super::ModuleTable;
use crate::f150::process_hits_anomalies;

/// Which strip events a [`Generator`](super::Generator) may make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StripInputs {
    /// Any words.
    #[default]
    Any,
    /// Those for which ATLAS's `processHits` has a defined result.
    Defined,
    /// Of those, the ones that it reads as Lockstep's strip clustering does. They are well framed, lie
    /// inside the geometry, and have nothing in the half after `last`.
    Agreed,
}

impl StripInputs {
    pub(super) fn allows(self, table: ModuleTable, words: &[u64]) -> bool {
        let is_defined = || {
            let mut is_defined = true;
            process_hits_anomalies(words, |seen| is_defined &= !seen.anomaly.is_undefined());
            is_defined
        };
        let is_agreed = |event: Event| event.groups().all(|module| is_agreed(table, module));
        match self {
            Self::Any => true,
            Self::Defined => is_defined(),
            Self::Agreed => {
                Event::parse(Grammar::StripRdo, words).is_ok_and(is_agreed) && is_defined()
            }
        }
    }
}

fn is_agreed(table: ModuleTable, module: Group) -> bool {
    let Some(sensor) = table.find(module.module().modhash().into()) else { return false };
    let highest = |rdo: StripRdo| u32::from(rdo.first().index) + rdo.fired().ilog2();
    let has_stray_half =
        |&pair: &u64| StripRdo((pair >> 32) as u32).last() == 1 && pair as u32 != 0;
    halves(module.payload).all(|rdo| highest(StripRdo(rdo)) < sensor.module.nrow)
        && !module.payload.last().is_some_and(has_stray_half)
}
