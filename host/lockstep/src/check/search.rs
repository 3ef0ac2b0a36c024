//! A search: events that aim at faults, until one fails or the time is up. Its failures are shrunk.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use lockstep_host::runner::{Checked, Ending};

use super::session::{Purpose, Session};
use super::sums::{Sums, conclude};
use super::{Check, Search};
use crate::failure::{Candidates, Effort, Found, Reproducer};
use crate::output::begin_set;
use crate::text::grouped;
use crate::{Error, Outcome, Result};

const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// What the rounds of a search have come to so far.
struct Hunt<'a> {
    search: &'a Search,
    sums: Sums,
    candidates: Candidates,
    /// The most words that each port has had in one event.
    largest: BTreeMap<String, u64>,
    /// The time spent on events, which leaves out that spent on opening targets and warming them up.
    searched: Duration,
}

pub fn search(check: &Check, search: &Search, outcome: &mut Outcome) -> Result<()> {
    let options = &check.options;
    let mut session = Session::open(check, Purpose::Compare, outcome)?;
    let flags = [("--thorough", search.thorough), ("--keep-going", search.keep_going)];
    let given = flags.into_iter().filter(|(_, is_given)| *is_given);
    outcome.subject.settings.extend(given.map(|(flag, _)| (flag.to_owned(), "true".to_owned())));
    // A folder that cannot take the failure is refused now, not after the search.
    if let Some(out) = &options.out {
        drop(begin_set(out, &session.rig.job.selection.pipeline, None)?);
    }

    if let Some(corpus) = &search.corpus {
        crate::output::spare_inputs("--corpus", corpus, &outcome.subject.files)?;
        let [corpus, out] =
            [Some(corpus), options.out.as_ref()].map(|path| std::path::absolute(path?).ok());
        if corpus
            .zip(out)
            .is_some_and(|(one, other)| one.starts_with(&other) || other.starts_with(&one))
        {
            return Err(Error::options("--corpus and --out need folders that are apart"));
        }
    }

    let variations = if search.thorough { variations(check, &session)? } else { Vec::new() };
    let time = search.time.or(options.events.is_none().then_some(DEFAULT_TIME));
    let (sums, candidates, largest, searched) = Default::default();
    let mut hunt = Hunt { search, sums, candidates, largest, searched };
    let (rounds, mut ending) = (variations.len() as u32 + 1, Ending::Complete);
    for (round, varied) in (1..).zip([None].into_iter().chain(variations.iter().map(Some))) {
        let start = match options.events {
            Some(_) => session.supply.limit.filter(|_| round > 1),
            None => Some(hunt.sums.last_batch.1),
        };
        if let Some(varied) = varied {
            // A card is locked while it is open, so the last round's session must go first.
            drop(session);
            session = Session::open(varied, Purpose::Compare, &mut Outcome::default())?;
        }
        let end_of = |events: u64| (u128::from(events) * u128::from(round)).div_ceil(rounds.into());
        session.start_at(start.unwrap_or(0));
        session.supply.limit = options.events.map(|events| end_of(events) as u64);
        ending = hunt.round(&mut session, time.map(|time| time / rounds * round), outcome)?;
        if let (Some(folder), Some(feedback)) = (&search.corpus, &session.search) {
            feedback.write_corpus(folder, &session.rig.job.selection).map_err(Error::output)?;
        }
        if ending == Ending::Interrupted || hunt.is_over() {
            break;
        }
    }
    outcome.observed.largest = std::mem::take(&mut hunt.largest);
    let seconds = hunt.searched.as_secs_f64();
    outcome.measured.json.insert("search_seconds".to_owned(), seconds.into());

    let concluded = conclude(&session, outcome);
    let reproducers = match concluded {
        Ok(()) => hunt.shrink_all(outcome)?,
        Err(_) => Vec::new(),
    };
    match &options.out {
        Some(out) if reproducers.is_empty() => outcome.note_earlier_set(out),
        out => save(reproducers, out.as_deref(), search.keep_going, outcome)?,
    }
    if outcome.tally.findings_total == 0 && outcome.complete {
        let notes = &mut outcome.observed.notes;
        let limit = time.filter(|_| ending == Ending::Cut).map(|time| time.as_secs_f64());
        notes.extend(limit.map(|limit| format!("The search ended at its limit of {limit} s.")));
        notes.extend(session.is_design.then(|| {
            let calls = grouped(outcome.tally.events.min(session.rig.job.batch.get() as u64));
            format!(
                "The design ran for at most {calls} calls from one power-up; --batch sets that."
            )
        }));
        let untried = session.rig.events.untried(session.is_firmware).filter(|_| !search.thorough);
        notes.extend(
            untried.map(|what| format!("Without --thorough, the search did not try {what}.")),
        );
        if search.thorough {
            notes.push(varied(check, &variations));
        }
    }
    concluded.and(hunt.sums.aborted.map_or(Ok(()), |(_, error)| Err(error)))
}

/// The checks of a thorough search's further rounds. Each keeps all that the user has set.
fn variations(check: &Check, session: &Session) -> Result<Vec<Check>> {
    let (given, seed) = (check.pipeline.parsed_settings()?, check.options.seed.unwrap_or(0));
    let mut checks: Vec<Check> = Vec::new();
    for settings in session.rig.events.variations(seed, session.is_firmware) {
        let mut varied = check.clone();
        let free = settings.into_iter().filter(|(key, _)| !given.given().contains_key(key));
        varied.pipeline.settings.extend(free.map(|(key, value)| format!("{key}={value}")));
        varied.options.seed = Some(seed ^ (checks.len() as u64 + 1) << 48);
        let is_new = |other: &Check| other.pipeline.settings != varied.pipeline.settings;
        // The user's own settings or conditions may rule out a variation.
        if checks.iter().chain([check]).all(is_new) && varied.pipeline.describe().is_ok() {
            checks.push(varied);
        }
    }
    // It comes last, as a search cannot end in the middle of a batch.
    checks.extend(session.long_batch.map(|batch| {
        let mut varied = check.clone();
        (varied.options.batch, varied.options.seed) = (Some(batch), Some(!seed));
        varied
    }));
    Ok(checks)
}

/// Says which settings the rounds of a thorough search changed.
fn varied(check: &Check, variations: &[Check]) -> String {
    let added =
        variations.iter().flat_map(|one| &one.pipeline.settings[check.pipeline.settings.len()..]);
    let batches = variations.iter().filter(|one| one.options.batch != check.options.batch);
    let keys: std::collections::BTreeSet<_> =
        added.filter_map(|one| one.split('=').next()).chain(batches.map(|_| "--batch")).collect();
    match keys.len() {
        0 => "--thorough found no setting to vary.".to_owned(),
        _ => format!(
            "In {} further rounds, --thorough varied {}.",
            variations.len(),
            Vec::from_iter(keys).join(", ")
        ),
    }
}

/// Saves a search's one failure as `out` itself, and each of a search that kept going inside it.
fn save(
    reproducers: Vec<Reproducer>,
    out: Option<&Path>,
    keep_going: bool,
    outcome: &mut Outcome,
) -> Result<()> {
    if let Some(out) = out.filter(|_| keep_going) {
        // An empty set, which takes the place of all that an earlier run saved there.
        let set = lockstep_diff::set::SetWriter::create(out, &outcome.subject.pipeline, None);
        set.and_then(|set| set.finish()).map_err(Error::output)?;
    }
    for (number, reproducer) in (1..).zip(reproducers) {
        let inside = |out: &Path| out.join(format!("failure-{number}"));
        let folder = out.map(|out| if keep_going { inside(out) } else { out.to_owned() });
        outcome.add_failure(reproducer, folder.as_deref())?;
    }
    Ok(())
}

impl Hunt<'_> {
    /// Searches one session's events, until the whole search has taken `time`.
    fn round(
        &mut self,
        session: &mut Session,
        time: Option<Duration>,
        outcome: &mut Outcome,
    ) -> Result<Ending> {
        let (rig, before) = (Arc::clone(&session.rig), self.searched);
        let start = if session.warms_up { OnceLock::new() } else { OnceLock::from(Instant::now()) };
        let searched = || before + start.get_or_init(Instant::now).elapsed();
        let is_late = || time.is_some_and(|time| searched() >= time);
        loop {
            let Self { search, sums, candidates, largest, .. } = self;
            let ending = sums.run(session, outcome, |checked| {
                measure(checked, &rig.job.selection.compared, largest);
                candidates.add(&rig, checked, search.keep_going, searched());
                let is_over = is_late() || !search.keep_going && !candidates.is_empty();
                Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            });
            self.searched = searched();
            let goes_on = self.sums.has_hung && !self.is_over() && !is_late();
            if !goes_on || !matches!(ending, Ok(Ending::Cut)) {
                return ending;
            }
            // A hang ends a job, so the search starts again with this shard's next batch.
            let (shard, batch) = (rig.job.shard, rig.job.batch.get() as u64);
            session.supply.start =
                self.sums.last_batch.0 + batch * u64::from(shard.count() - shard.index());
            self.sums.has_hung = false;
        }
    }

    fn is_over(&self) -> bool {
        let is_stuck = self.sums.has_hung && !self.candidates.can_retry_hangs();
        self.sums.aborted.is_some()
            || is_stuck
            || !self.search.keep_going && !self.candidates.is_empty()
    }

    /// One shrunk failure of each kind, and then the input that ended the search, if one did.
    fn shrink_all(&mut self, outcome: &mut Outcome) -> Result<Vec<Reproducer>> {
        let (has_hung, has_passed) = (self.sums.has_hung, outcome.tally.events_matching > 0);
        let mut reproducers =
            std::mem::take(&mut self.candidates).shrink(has_hung, &mut outcome.observed.notes)?;
        if let Some((found, _)) = &mut self.sums.aborted {
            found.after(has_hung, has_passed);
            found.found_after = Some(self.searched);
            let particular = Some(&*found).filter(|found| Found::is_particular(found));
            reproducers.extend(particular.map(|found| found.reduce(Effort::Shrink)).transpose()?);
        }
        Ok(reproducers)
    }
}

/// Notes the longest event of each input and of each output that is compared.
fn measure(
    checked: &Checked<'_>,
    compared: &[lockstep_diff::Port],
    largest: &mut BTreeMap<String, u64>,
) {
    let outputs = compared.iter().filter_map(|port| checked.expected.stream(&port.name));
    for stream in checked.inputs.streams.iter().chain(outputs) {
        let lengths = (0..stream.events()).filter_map(|position| stream.range(position));
        let longest = lengths.map(|range| range.len() as u64).max().unwrap_or(0);
        let known = largest.entry(stream.name.clone()).or_default();
        *known = longest.max(*known);
    }
}
