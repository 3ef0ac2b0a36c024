//! A failing event, and how it becomes a vector set that fails by itself.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use lockstep_diff::set::SetWriter;
use lockstep_diff::{Batch, Finding, Tally};
use lockstep_host::pipeline::Pipeline;
use lockstep_host::runner::{Checked, Checker, Expected, Job};

use super::Session;
use super::shrink::Shrinker;
use crate::report::{Report, counted};

/// An event in which the target went wrong.
pub struct Failure {
    /// Its index in the run.
    pub event: u64,
    pub symptom: Symptom,
    /// The inputs of its batch up to it, or all of them after a hang, which any could have caused.
    pub batch: Batch,
    /// The expected outputs of the same events.
    expected: Batch,
    /// The batch that the same buffers held before.
    pub earlier: Batch,
}

/// What tells one fault from another.
pub struct Symptom {
    port: String,
    /// The fields that differ, and the kinds of findings in no field.
    signs: BTreeSet<String>,
    pub is_hang: bool,
}

/// How much to make of a failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Keep it as it is, with the events before it in its batch.
    None,
    /// Keep only the earlier events that it needs.
    Isolate,
    /// Make it as small as it will go.
    Shrink,
}

impl Symptom {
    /// The events of a tally that show it.
    pub fn events(&self, tally: &Tally) -> impl Iterator<Item = u64> {
        tally.failing.iter().filter_map(|failing| {
            let mut signs = failing.ports.get(&self.port)?.keys();
            signs.any(|sign| self.signs.contains(sign)).then_some(failing.event)
        })
    }
}

/// Copies the events at some positions of a batch.
pub fn excerpt(batch: &Batch, positions: impl IntoIterator<Item = usize>) -> Batch {
    let mut excerpt = Batch::default();
    excerpt.streams = batch
        .streams
        .iter()
        .map(|stream| lockstep_diff::Stream::new(&stream.name, stream.words.width()))
        .collect();
    positions.into_iter().for_each(|position| excerpt.push_event(batch.event(position)));
    excerpt
}

impl Failure {
    /// The failures of a batch, each copied only when it is taken.
    pub fn all<'a>(checked: &'a Checked<'_>) -> impl Iterator<Item = Self> + 'a {
        checked.tally.failing.iter().filter_map(|failing| {
            let in_order = checked
                .tally
                .ports
                .iter()
                .filter_map(|port| failing.ports.get_key_value(&port.name));
            let (port, signs) = in_order.chain(&failing.ports).next()?;
            let is_hang = signs.contains_key("(timeout)");
            let through = if is_hang {
                checked.inputs.events()
            } else {
                (failing.event - checked.inputs.first_event) as usize + 1
            };
            let mut batch = excerpt(checked.inputs, 0..through);
            batch.first_event = checked.inputs.first_event;
            let mut expected = excerpt(checked.expected, 0..through);
            expected.streams.retain(|stream| {
                checked.expected.stream(&stream.name).is_some_and(|source| source.events() > 0)
            });
            Some(Self {
                event: failing.event,
                symptom: Symptom {
                    port: port.clone(),
                    signs: signs.keys().cloned().collect(),
                    is_hang,
                },
                batch,
                expected,
                earlier: excerpt(checked.earlier, 0..checked.earlier.events()),
            })
        })
    }

    /// Saves it as a vector set, and says in the report what became of it. Gives the index in the run
    /// at which the saved events would start, and their findings if they were shrunk.
    pub fn save(
        &self,
        session: &Session,
        effort: Effort,
        folder: &Path,
        report: &mut Report,
    ) -> Result<(u64, Vec<Finding>)> {
        let (job, event) = (&session.job, self.event);
        let is_repeatable = effort != Effort::None && !matches!(job.expected, Expected::Stored);
        let shrinker = Shrinker::new(job, &*session.workload.events, self);
        let case = match is_repeatable
            .then(|| shrinker.reduce(effort == Effort::Shrink))
            .transpose()?
        {
            Some(Some(case)) => case,
            untried_or_flaky => {
                if untried_or_flaky.is_some() {
                    report.notes.push(format!("Event {event} is flaky: run again, it does not fail every time. It is saved as it was."));
                }
                write_set(
                    folder,
                    &job.selection.pipeline,
                    report.seed,
                    &self.batch,
                    &self.expected,
                )?;
                return Ok((self.batch.first_event, Vec::new()));
            }
        };
        // The outputs come from the model alone, which cannot hang as the target may.
        let mut model =
            Job::new(job.selection.clone(), lockstep_host::Patience::new(std::time::Duration::MAX));
        model.expected = job.expected.clone();
        let mut checker = Checker::new(&model, 0, 1)?;
        (0..case.events.events()).for_each(|position| checker.push(case.events.event(position)));
        let checked = checker.check()?;
        write_set(folder, &job.selection.pipeline, None, checked.inputs, checked.expected)?;

        if effort == Effort::Shrink {
            let before = shrinker.size(&self.batch, self.batch.events() - 1);
            let after = shrinker.size(&case.events, 0);
            report.notes.push(format!("Event {event} shrank from ({before}) to ({after})."));
        }
        if case.events.events() > 1 {
            let earlier = counted(case.events.events() as u64 - 1, "earlier event");
            report.notes.push(format!(
                "Event {event} fails only after others, so its set starts with {earlier}."
            ));
        }
        Ok((
            case.events.first_event,
            if effort == Effort::Shrink { case.findings } else { Vec::new() },
        ))
    }
}

/// Begins a vector set with a pipeline's conditions and settings.
pub fn begin_set(folder: &Path, pipeline: &Pipeline, seed: Option<u64>) -> Result<SetWriter> {
    let mut set = SetWriter::create(folder, &pipeline.name, seed)?;
    for constant in &pipeline.constants {
        set.constant(&constant.name, constant.words.view())?;
    }
    Ok(set)
}

/// Appends a batch's inputs, and the outputs that it has events of.
pub fn append(set: &mut SetWriter, inputs: &Batch, outputs: &Batch) -> Result<()> {
    let mut streams =
        inputs.streams.iter().chain(&outputs.streams).filter(|stream| stream.events() > 0);
    Ok(streams.try_for_each(|stream| set.stream(stream))?)
}

fn write_set(
    folder: &Path,
    pipeline: &Pipeline,
    seed: Option<u64>,
    inputs: &Batch,
    outputs: &Batch,
) -> Result<()> {
    let mut set = begin_set(folder, pipeline, seed)?;
    append(&mut set, inputs, outputs)?;
    Ok(set.finish()?)
}
