//! A closure as a target.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use lockstep_diff::{AnyError, Batch, Event, Fault, FaultKind};
use lockstep_host::Error;
use lockstep_host::target::{Slot, Target};

use crate::EventWriter;

type Function = dyn FnMut(Event<'_>, &mut EventWriter<'_>) -> Result<(), AnyError> + Send;

#[derive(Clone)]
pub struct FunctionTarget {
    name: String,
    function: Arc<Mutex<Function>>,
}

impl FunctionTarget {
    pub fn new(
        name: &str,
        function: impl FnMut(Event<'_>, &mut EventWriter<'_>) -> Result<(), AnyError> + Send + 'static,
    ) -> Self {
        Self { name: name.to_owned(), function: Arc::new(Mutex::new(function)) }
    }
}

impl Target for FunctionTarget {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn slot(&self, _index: usize, _count: usize) -> Result<Box<dyn Slot>, Error> {
        Ok(Box::new(self.clone()))
    }

    /// The closure may keep state, so it sees the events in their order.
    fn needs_one_job(&self) -> bool {
        true
    }
}

impl Slot for FunctionTarget {
    fn run(&mut self, inputs: &Batch, _: Option<&Batch>, outputs: &mut Batch) -> Result<(), Error> {
        let mut function = self.function.lock().unwrap_or_else(PoisonError::into_inner);
        for position in 0..inputs.events() {
            let called = EventWriter::event(outputs, |outputs| {
                catch_unwind(AssertUnwindSafe(|| function(inputs.event(position), outputs)))
                    .unwrap_or_else(
                        |panic| Err(format!("it panicked: {}", text_of(&*panic)).into()),
                    )
            });
            if let Err(cause) = called {
                // Any of the ports may be the one that is compared.
                let faults = outputs.streams.iter().map(|stream| Fault {
                    kind: FaultKind::Crash,
                    position,
                    port: stream.name.clone(),
                    index: 0,
                    message: cause.to_string(),
                });
                outputs.faults.extend(faults);
            }
        }
        Ok(())
    }
}

fn text_of(panic: &(dyn Any + Send)) -> &str {
    let owned = || panic.downcast_ref::<String>().map(String::as_str);
    panic.downcast_ref::<&str>().copied().or_else(owned).unwrap_or_default()
}
