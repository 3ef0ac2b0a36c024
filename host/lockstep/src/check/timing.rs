//! Times a target on one batch, over and over, and the host's steps beside it.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use lockstep_core::Coverage;
use lockstep_diff::{Batch, Comparison, Event};
use lockstep_host::Times;
use lockstep_host::runner::{Checked, Generator, Job};
use lockstep_host::target::Target;

use super::steps::Step;

/// The most stretches into which a measurement is cut for its median.
const MAX_WINDOWS: usize = 1001;
/// The most calls that one thread times.
const MAX_CALLS: usize = 200_000;

/// The median time that `target` takes for an event, in nanoseconds, with the job's threads all busy.
pub fn sustained(
    job: &Job,
    target: &dyn Target,
    checked: &Checked<'_>,
    time: Duration,
) -> Result<f64> {
    let (jobs, inputs) = (job.jobs.get(), checked.inputs);
    let warmed_up = Barrier::new(jobs);
    let work = |thread: usize| -> Result<Vec<Instant>> {
        let mut outputs = Batch::new(job.selection.pipeline.outputs());
        let mut slot = target.slot(thread, jobs);
        let mut call = || {
            outputs.reset(0);
            slot.as_mut().map_err(|error| anyhow!("{error}"))?.run(
                inputs,
                Some(checked.expected),
                &mut outputs,
            )?;
            ensure!(outputs.faults.is_empty(), "the target failed while it was being timed");
            ensure!(!job.patience.is_stopped(), "interrupted");
            Ok(Instant::now())
        };
        let warm_up = call();
        warmed_up.wait();
        warm_up?;
        let mut ends = Vec::with_capacity(MAX_CALLS);
        ends.push(Instant::now());
        while ends.len() < 4 || ends.len() < MAX_CALLS && ends[0].elapsed() < time {
            ends.push(call()?);
        }
        Ok(ends)
    };
    let threads = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs).map(|thread| scope.spawn(move || work(thread))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| anyhow!("a thread panicked"))?)
            .collect::<Result<Vec<_>>>()
    })?;
    Ok(median_interval(&threads) / inputs.events() as f64)
}

/// The median time from one call's end to the next, given each thread's start and its calls' ends.
fn median_interval(threads: &[Vec<Instant>]) -> f64 {
    let mut ends: Vec<Instant> =
        threads.iter().flat_map(|ends| ends[1..].iter().copied()).collect();
    ends.extend(threads.iter().map(|ends| ends[0]).min());
    ends.sort();
    // Threads end their calls in bursts, which a window of several calls each evens out.
    let shortest = if threads.len() == 1 { 1 } else { 8 * threads.len() };
    let window = shortest.max(ends.len() / MAX_WINDOWS).min(ends.len() - 1);
    let marks: Vec<_> = ends.into_iter().step_by(window).collect();
    let mut windows = Times::default();
    marks.windows(2).for_each(|pair| windows.record(pair[1] - pair[0]));
    windows.median() / window as f64
}

/// Times the host's own steps on a batch, on one thread, each for about `time`.
pub fn host_steps(
    job: &Job,
    generator: Option<&Generator>,
    checked: &Checked<'_>,
    time: Duration,
) -> Vec<Step> {
    let (selection, inputs, expected) = (&job.selection, checked.inputs, checked.expected);
    let mut steps = Vec::new();
    let mut measure = |step: &str, work: &mut dyn FnMut()| {
        work();
        let (mut times, start) = (Times::default(), Instant::now());
        while times.count() < 3 || start.elapsed() < time {
            let call = Instant::now();
            work();
            times.record(call.elapsed());
        }
        steps.push(Step::new(step, &times));
    };
    if let Some(generator) = generator {
        let mut events = Batch::new(&selection.given);
        measure("generate", &mut || {
            events.reset(0);
            for index in 0..inputs.events() as u64 {
                black_box((generator.generate)(index, Coverage::NONE, &mut events.streams)).ok();
                events.end_event();
            }
        });
    }
    for stage in &selection.pipeline.stages {
        let Some(mut model) = stage.model.as_ref().map(|factory| factory()) else { continue };
        let mut outputs =
            Batch::new(stage.outputs.iter().filter_map(|name| selection.pipeline.port(name)));
        measure(&format!("model {}", stage.name), &mut || {
            outputs.reset(0);
            for position in 0..inputs.events() {
                model.run(
                    Event::new(&inputs.streams, &expected.streams, position),
                    &mut outputs.streams,
                );
                outputs.end_event();
            }
        });
    }
    let (comparison, copy) = (Comparison::new(selection.compared.clone()), expected.clone());
    measure("compare equal ports", &mut || {
        drop(black_box(comparison.batch(inputs, expected, &copy)))
    });
    measure("memcmp of their bytes", &mut || {
        for port in &selection.compared {
            let [left, right] = [expected, &copy]
                .map(|side| side.stream(&port.name).map(|stream| stream.words.view().bytes()));
            black_box(black_box(left) == black_box(right));
        }
    });
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_threads_halve_the_interval_and_a_stall_does_not_count() {
        let start = Instant::now();
        let every_10_ms = |stall| {
            (0..100)
                .map(|call| {
                    start + Duration::from_millis(10 * call + if call > 50 { stall } else { 0 })
                })
                .collect()
        };
        assert_eq!(median_interval(&[every_10_ms(900)]), 10e6);
        assert_eq!(median_interval(&[every_10_ms(0), every_10_ms(0)]), 5e6);
    }
}
