//! The failing events of a search that are worth shrinking: one for each way to fail.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use lockstep_host::runner::Checked;

use super::found::{Found, Rig};
use super::reproducer::{Effort, Reproducer};
use super::symptom::{Sign, signs};
use crate::Result;

/// The most ways to fail that are told apart. Each holds a batch until it is shrunk.
const MAX_CANDIDATES: usize = 64;

#[derive(Default)]
pub struct Candidates {
    by_sign: BTreeMap<Sign, Candidate>,
    is_overfull: bool,
}

struct Candidate {
    found: Found,
    /// Every sign of its event.
    signs: BTreeSet<Sign>,
}

impl Candidates {
    pub fn is_empty(&self) -> bool {
        self.by_sign.is_empty()
    }

    pub fn can_retry_hangs(&self) -> bool {
        self.by_sign.values().all(|candidate| candidate.found.rig.can_retry_hangs())
    }

    /// Takes a batch's first failure, or with `keep_going` those that show a new sign. Of the events
    /// with one sign, that with the fewest others is kept, so that a common fault hides no rare one.
    pub fn add(
        &mut self,
        rig: &Arc<Rig>,
        checked: &Checked<'_>,
        keep_going: bool,
        after: Duration,
    ) {
        if !keep_going {
            let first = Found::all(rig, checked)
                .next()
                .map(|found| Found { found_after: Some(after), ..found });
            self.by_sign.extend(
                first.map(|found| (Sign::default(), Candidate { found, signs: BTreeSet::new() })),
            );
            return;
        }
        for failing in &checked.tally.failing {
            let all = signs(failing, &checked.tally);
            for sign in &all {
                match self.by_sign.get(sign) {
                    Some(known) if known.signs.len() <= all.len() => continue,
                    None if self.by_sign.len() == MAX_CANDIDATES => {
                        self.is_overfull = true;
                        continue;
                    }
                    _ => {}
                }
                let found = Found {
                    found_after: Some(after),
                    ..Found::new(rig, checked, failing, vec![sign.clone()])
                };
                self.by_sign.insert(
                    sign.clone(),
                    Candidate { found, signs: all.iter().cloned().collect() },
                );
            }
        }
    }

    /// Shrinks each, and keeps one of those that are then alike. They come in the order of their events.
    pub fn shrink(self, has_hung: bool, notes: &mut Vec<String>) -> Result<Vec<Reproducer>> {
        if self.is_overfull {
            notes.push(format!(
                "The target fails in more than {MAX_CANDIDATES} ways; only the first were shrunk."
            ));
        }
        let mut candidates: Vec<_> = self.by_sign.into_iter().collect();
        candidates.sort_by_key(|(_, candidate)| (candidate.signs.len(), candidate.found.event));
        let mut distinct: Vec<(BTreeSet<Sign>, Reproducer)> = Vec::new();
        for (sign, Candidate { mut found, signs: own }) in candidates {
            if distinct.iter().any(|(known, _)| known.contains(&sign) && known.is_subset(&own)) {
                continue;
            }
            found.after(has_hung, true);
            let reproducer = found.reduce(Effort::Shrink)?;
            let tally = &reproducer.failure().tally;
            let shrunk = tally.failing.iter().flat_map(|failing| signs(failing, tally));
            let shrunk = if reproducer.failure().is_shrunk() { shrunk.collect() } else { own };
            if distinct.iter().all(|(known, _)| *known != shrunk) {
                distinct.push((shrunk, reproducer));
            }
        }
        distinct.sort_by_key(|(_, reproducer)| reproducer.failure().event);
        Ok(distinct.into_iter().map(|(_, reproducer)| reproducer).collect())
    }
}
