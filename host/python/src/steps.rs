//! A check that its caller drives, one event at a time.

use lockstep::{Batch, Monitor};
use pyo3::prelude::*;

use crate::calls::{Lent, brief, long};
use crate::report::Report;
use crate::words::{
    GivenEvent, ShownEvent, batch, input_names, show_constants, show_event, write_outputs,
};

#[pyclass(module = "_lockstep.native", frozen)]
pub struct Stepper {
    stepper: Lent<lockstep::Stepper>,
    monitor: Monitor,
}

/// The events of a [`Stepper`], with nothing compared.
#[pyclass(module = "_lockstep.native", frozen)]
pub struct Inputs {
    events: Lent<Box<dyn Iterator<Item = lockstep::Result<Batch>> + Send>>,
    ports: Vec<String>,
    monitor: Monitor,
}

impl Stepper {
    pub fn new(stepper: lockstep::Stepper, monitor: Monitor) -> Self {
        Self { stepper: Lent::new(stepper), monitor }
    }
}

#[pymethods]
impl Stepper {
    /// The outputs that are compared.
    fn ports(&self) -> PyResult<Vec<String>> {
        self.stepper.with(|it| Ok(it.ports().iter().map(|port| port.name.clone()).collect()))
    }

    fn constants(&self) -> PyResult<ShownEvent> {
        self.stepper.with(|stepper| Ok(show_constants(stepper.pipeline())))
    }

    fn next_inputs(&self, py: Python<'_>) -> PyResult<Option<ShownEvent>> {
        self.stepper.long(py, &self.monitor, |stepper| {
            let ports = input_names(stepper.pipeline());
            Ok(stepper.next_inputs().map(|inputs| show_event(inputs.event(0), &ports)))
        })
    }

    fn unanswered(&self) -> PyResult<usize> {
        self.stepper.with(|stepper| Ok(stepper.unanswered()))
    }

    /// How many words of a port are due for the oldest unanswered event.
    fn words_due(&self, port: &str) -> PyResult<usize> {
        self.stepper.with(|stepper| Ok(stepper.words_due(0, port).unwrap_or(0)))
    }

    /// Takes the outputs of the oldest unanswered event, and tells whether they match.
    fn answer(&self, py: Python<'_>, outputs: GivenEvent) -> PyResult<bool> {
        let outputs = batch(py, &[outputs])?;
        self.stepper.with(|stepper| {
            brief(py, || Ok(stepper.answer(|it| write_outputs(&outputs, it))?.findings_total == 0))
        })
    }

    fn finish(&self, py: Python<'_>, at_finding: bool) -> PyResult<Report> {
        let stepper = self.stepper.take()?;
        let finish =
            move || if at_finding { stepper.finish_at_finding() } else { stepper.finish() };
        long(py, &self.monitor, move || Report::of(&finish()))
    }

    fn only_inputs(&self) -> PyResult<Inputs> {
        let stepper = self.stepper.take()?;
        let (ports, monitor) = (input_names(stepper.pipeline()), self.monitor.clone());
        Ok(Inputs { events: Lent::new(Box::new(stepper.into_inputs())), ports, monitor })
    }
}

#[pymethods]
impl Inputs {
    fn next_inputs(&self, py: Python<'_>) -> PyResult<Option<ShownEvent>> {
        let next =
            self.events.long(py, &self.monitor, |events| Ok(events.next().transpose()?))?;
        Ok(next.map(|inputs| show_event(inputs.event(0), &self.ports)))
    }
}
