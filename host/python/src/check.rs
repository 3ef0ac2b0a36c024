//! Runs and searches. A Python function that is their target runs on its caller's thread.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use lockstep::{Batch, Description, Monitor, Search, Target};
use pyo3::prelude::*;

use crate::calls::{Worker, long, raise, receive};
use crate::files::{read_known, read_options};
use crate::pipeline::Pipeline;
use crate::report::Report;
use crate::steps::Stepper;
use crate::words::{
    GivenEvent, ShownEvent, batch, input_names, show_constants, show_event, write_outputs,
};

#[pyclass(module = "_lockstep.native", frozen)]
pub struct Check(lockstep::Check);

/// An event for the function, and where its outputs go, or the text of its exception.
struct Call {
    pipeline: Arc<Description>,
    inputs: ShownEvent,
    answer: Sender<Result<Batch, String>>,
}

#[pymethods]
impl Check {
    /// `search` is the seconds to search for, and whether to be thorough and to keep going.
    #[new]
    #[pyo3(signature = (pipeline, *, files, held, reading, ports, events, seed, search=None, out=None, known=None))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        py: Python<'_>,
        pipeline: &Pipeline,
        files: Vec<OsString>,
        held: Vec<GivenEvent>,
        reading: Vec<(String, String)>,
        ports: Vec<String>,
        events: Option<u64>,
        seed: Option<u64>,
        search: Option<(Option<f64>, bool, bool)>,
        out: Option<PathBuf>,
        known: Option<PathBuf>,
    ) -> PyResult<Self> {
        let mut check = lockstep::Check::new(&pipeline.chosen).ports(ports);
        let options = &mut check.options;
        options.held = (!held.is_empty()).then(|| batch(py, &held)).transpose()?;
        (options.inputs, options.reading) = (files, read_options(&reading)?);
        (options.events, options.seed, options.out) = (events, seed, out);
        options.known = read_known(known.as_deref())?;
        if let Some((seconds, thorough, keep_going)) = search {
            let search = options.search.insert(Search::default());
            search.time = seconds.map(Duration::try_from_secs_f64).transpose().map_err(raise)?;
            (search.thorough, search.keep_going) = (thorough, keep_going);
        }
        Ok(Self(check))
    }

    /// Checks a shell command, or else the pipeline's own target.
    fn run(&self, py: Python<'_>, command: Option<String>) -> PyResult<Report> {
        self.start(command.map_or(Target::Default, Target::Command))?.result(py)
    }

    /// Checks `function(inputs, constants)`, which gives its outputs or the text of an exception.
    /// The constants are `None` unless they have changed.
    fn run_function(&self, name: String, function: &Bound<'_, PyAny>) -> PyResult<Report> {
        let (sender, calls) = channel();
        let make = move |pipeline: &Description| calling(&name, pipeline, sender.clone());
        let worker = self.start(Target::Made(Arc::new(make)))?;
        match serve(function, calls) {
            Ok(()) => worker.result(function.py()),
            Err(interruption) => {
                worker.stop(function.py());
                Err(interruption)
            }
        }
    }

    fn steps(&self, py: Python<'_>) -> PyResult<Stepper> {
        let check = self.watched();
        let monitor = check.monitor.clone();
        Ok(Stepper::new(long(py, &monitor, move || Ok(check.steps()?))?, monitor))
    }
}

impl Check {
    /// The check, with a monitor that stops no other.
    fn watched(&self) -> lockstep::Check {
        let mut check = self.0.clone();
        check.monitor = Monitor::default();
        check
    }

    fn start(&self, target: Target) -> PyResult<Worker<Report>> {
        let check = self.watched().target(target);
        Worker::start(&check.monitor.clone(), move || Report::of(&check.run()?))
    }
}

/// A target that sends each event to [`serve`].
fn calling(name: &str, pipeline: &Description, calls: Sender<Call>) -> Target {
    let (ports, pipeline) = (input_names(pipeline), Arc::new(pipeline.clone()));
    Target::function(name, move |event, writer| {
        let (answer, answered) = channel();
        let call =
            Call { pipeline: Arc::clone(&pipeline), inputs: show_event(event, &ports), answer };
        calls.send(call).map_err(|_| "interrupted")?;
        write_outputs(&answered.recv()??, writer)
    })
}

/// Answers calls until the check has dropped its target.
fn serve(function: &Bound<'_, PyAny>, mut calls: Receiver<Call>) -> PyResult<()> {
    let (py, mut known) = (function.py(), None);
    while let Some(Call { pipeline, inputs, answer }) = receive(py, &mut calls)? {
        let is_known = known.as_ref().is_some_and(|known| Arc::ptr_eq(known, &pipeline));
        let outputs = function.call1((inputs, (!is_known).then(|| show_constants(&pipeline))))?;
        known = Some(pipeline);
        _ = answer.send(match outputs.extract::<String>() {
            Ok(exception) => Err(exception),
            Err(_) => Ok(batch(py, &[outputs.extract()?])?),
        });
    }
    Ok(())
}
