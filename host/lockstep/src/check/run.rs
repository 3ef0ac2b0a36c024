//! A run: every event is compared, and the first failures are saved.

use std::ops::ControlFlow;
use std::sync::Arc;

use lockstep_host::runner::Ending;

use super::Check;
use super::session::{Purpose, Session};
use super::steps::Step;
use super::sums::{Sums, conclude};
use crate::failure::{Effort, Found};
use crate::output::{append, begin_set, keep_printed};
use crate::{Error, Outcome, Result};

/// The most failures that are saved.
const MAX_FAILURES: usize = 3;

pub fn run(check: &Check, outcome: &mut Outcome) -> Result<()> {
    let options = &check.options;
    let mut session = Session::open(check, Purpose::Compare, outcome)?;
    let rig = Arc::clone(&session.rig);
    let begin = |out| begin_set(out, &rig.job.selection.pipeline, rig.seed);
    let mut kept = options.out.as_deref().map(begin).transpose()?;
    let (mut sums, mut found) = (Sums::default(), Vec::new());
    let ending = sums.run(&mut session, outcome, |checked| {
        if let Some(set) = kept.as_mut().filter(|_| !checked.timed_out()) {
            append(set, checked.inputs, checked.actual)?;
        }
        let room = MAX_FAILURES - found.len();
        found.extend(Found::all(&rig, checked).take(room));
        Ok(ControlFlow::Continue(()))
    })?;
    if options.profile {
        outcome.measured.text = Step::table(&sums.steps);
    }
    let aborted = sums.aborted.take();
    found.extend(aborted.iter().map(|(found, _)| found.clone()));
    found.iter_mut().for_each(|one| one.after(sums.has_hung, outcome.tally.events_matching > 0));
    outcome.found = found.first().cloned();
    outcome.observed.notes.extend(found.first().iter().flat_map(|first| first.last_printed()));
    let concluded =
        conclude(&session, outcome).and(aborted.map_or(Ok(()), |(_, error)| Err(error)));

    if ending == Ending::Interrupted {
        return concluded;
    }
    let Some((out, set)) = options.out.as_deref().zip(kept) else {
        match found.first() {
            Some(first) if options.shrink => outcome.add_failure(first.reduce(Effort::Shrink)?, None)?,
            Some(_) if concluded.is_ok() => outcome.observed.notes.push(
                "With --out DIR, failing events are saved as vector sets; --shrink makes the first small.".to_owned(),
            ),
            _ => {}
        }
        return concluded;
    };
    found.retain(Found::is_particular);
    if concluded.is_err() && found.is_empty() {
        outcome.note_earlier_set(out);
        return concluded;
    }
    set.finish().map_err(Error::output)?;
    keep_printed(out, "target.log", found.first().map_or(&sums.printed, |first| &first.printed))?;
    for (position, one) in found.iter().enumerate() {
        let effort = if options.shrink && position == 0 { Effort::Shrink } else { Effort::Isolate };
        let reproducer = one.reduce(effort)?;
        let folder = out.join(format!("failure-{}", reproducer.failure().event));
        outcome.add_failure(reproducer, Some(&folder))?;
    }
    concluded
}
