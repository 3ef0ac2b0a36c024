//! Benchmarks: how fast a target or the model takes one batch.

use std::sync::Arc;
use std::time::Duration;

use lockstep_host::runner::Checker;
use lockstep_host::target::ModelTarget;
use serde_json::json;

use super::session::{Purpose, Session};
use super::steps::{Step, duration};
use super::{Check, timing};
use crate::text::{counted, grouped, printable};
use crate::{Error, Measured, Outcome, Result};

pub fn target(check: &Check, time: Duration, outcome: &mut Outcome) -> Result<()> {
    let session = open(check, Purpose::Compare, outcome)?;
    // A device needs a full batch to be busy, so a short input is repeated.
    measure(&session, session.rig.job.batch.get(), time, outcome)
}

pub fn model(check: &Check, time: Duration) -> Result<Measured> {
    let mut outcome = Outcome::default();
    let session = open(check, Purpose::Expect, &mut outcome)?;
    let events = check.options.batch.map_or(session.first.events(), Into::into);
    measure(&session, events, time, &mut outcome)?;
    let heading = format!("{} on the model\n", printable(&outcome.subject.pipeline));
    outcome.measured.text.insert_str(0, &heading);
    Ok(outcome.measured)
}

fn open(check: &Check, purpose: Purpose, outcome: &mut Outcome) -> Result<Session> {
    match check.options.shard {
        Some(_) => Err(Error::options("a benchmark has no shards")),
        None => Session::open(check, purpose, outcome),
    }
}

fn measure(session: &Session, events: usize, time: Duration, outcome: &mut Outcome) -> Result<()> {
    let (job, first) = (&session.rig.job, &session.first);
    let mut checker = Checker::new(job, 0, 1)?;
    (0..events).for_each(|position| checker.push(first.event(position % first.events())));
    let checked = checker.check()?;
    (outcome.tally, outcome.complete) = (checked.tally.clone(), true);
    if outcome.tally.findings_total > 0 {
        outcome.observed.notes.push("A target that gives wrong words is not timed.".to_owned());
        return Ok(());
    }

    let target = job
        .target
        .clone()
        .unwrap_or_else(|| Arc::new(ModelTarget::new(Arc::clone(&job.selection.pipeline))));
    let nanoseconds = timing::sustained(job, &*target, &checked, time).map_err(Error::target)?;
    let mut steps = Step::all(&target.profile());
    steps.extend(timing::host_steps(job, session.supply.generator.as_ref(), &checked, time / 10));

    let per_second = |amount: usize| amount as f64 / events as f64 * 1e9 / nanoseconds;
    let inputs =
        job.selection.pipeline.inputs().filter_map(|port| checked.inputs.stream(&port.name));
    let inputs: Vec<_> = inputs.map(|stream| stream.words.view()).collect();
    let outputs = checked.expected.streams.iter().map(|stream| stream.words.view());
    let words = per_second(inputs.iter().map(|words| words.len()).sum());
    let bytes =
        per_second(inputs.into_iter().chain(outputs).map(|words| words.bytes().len()).sum());
    outcome.measured.text = format!(
        "{} an event (median), in batches of {} on {}\n{} events/s, {:.1} million input words/s, {:.2} GB/s in and out\n\n\
             Times for a batch, or on a device for a round of launches:\n{}",
        duration(nanoseconds),
        grouped(events as u64),
        counted(job.jobs.get() as u64, "thread"),
        grouped(per_second(events) as u64),
        words / 1e6,
        bytes / 1e9,
        Step::table(&steps),
    );
    let figures = [
        ("ns_per_event", json!(nanoseconds)),
        ("events_per_second", json!(per_second(events))),
        ("words_per_second", json!(words)),
        ("bytes_per_second", json!(bytes)),
        ("batch", json!(events)),
        ("jobs", json!(job.jobs)),
        ("steps", json!(steps)),
    ];
    outcome.measured.json.extend(figures.map(|(key, value)| (key.to_owned(), value)));
    Ok(())
}
