//! A pipeline's reference, for events that a program holds in memory.

use std::sync::Arc;

use anyhow::anyhow;
use lockstep_diff::{AnyError, Batch, Event};

use lockstep_host::pipeline::{Available, Wanted};
use lockstep_host::target::{ModelTarget, Slot};

use crate::designs::Roles;
use crate::pipelines::{Events, Opened, objection};
use crate::{Error, EventWriter, Result};

/// Gives the expected outputs of one event at a time. [`Pipeline::model`](crate::Pipeline::model) makes it.
pub struct Model {
    slot: Box<dyn Slot>,
    events: Arc<dyn Events>,
    inputs: Batch,
    outputs: Batch,
}

impl Model {
    pub(crate) fn new(
        Opened { pipeline, events, .. }: Opened,
        stage: Option<&str>,
        wanted: Wanted<'_>,
        roles: &Roles,
    ) -> Result<Self> {
        let selection = pipeline.select(Available::Inputs, stage, wanted)?;
        let reference = roles
            .reference(&selection)?
            .unwrap_or_else(|| Arc::new(ModelTarget::new(Arc::clone(&selection.pipeline))));
        Ok(Self {
            slot: reference.slot(0, 1)?,
            events,
            inputs: Batch::new(selection.pipeline.inputs()),
            outputs: Batch::new(selection.pipeline.outputs()),
        })
    }

    /// Runs the event that `write` gives, if it is valid, and gives its outputs.
    pub fn run(
        &mut self,
        write: impl FnOnce(&mut EventWriter<'_>) -> Result<(), AnyError>,
    ) -> Result<&Batch> {
        self.inputs.reset(0);
        EventWriter::event(&mut self.inputs, write)
            .map_err(|cause| Error::input(anyhow::Error::from_boxed(cause)))?;
        self.run_in_place()
    }

    /// Its inputs and outputs, for the Python module, which has no time to copy them.
    #[doc(hidden)]
    pub fn buffers(&mut self) -> (&mut Batch, &mut Batch) {
        (&mut self.inputs, &mut self.outputs)
    }

    /// Runs the one event that the inputs of [`Self::buffers`] hold.
    #[doc(hidden)]
    pub fn run_in_place(&mut self) -> Result<&Batch> {
        self.outputs.reset(0);
        if let Some(objection) = objection(&*self.events, &self.inputs, 0).filter(|one| one.fatal) {
            return Err(Error::input(anyhow!("{}: {}", objection.port, objection.message)));
        }
        self.slot.run(&self.inputs, None, &mut self.outputs).map_err(Error::reference)?;
        match self.outputs.faults.first() {
            Some(fault) => Err(Error::reference(anyhow!("{}: {}", fault.port, fault.message))),
            None => Ok(&self.outputs),
        }
    }

    /// Runs a copy of an event, such as the one that a [`Target::function`](crate::Target::function) is given.
    pub fn run_event(&mut self, event: Event<'_>) -> Result<&Batch> {
        let names: Vec<_> = self.inputs.streams.iter().map(|stream| stream.name.clone()).collect();
        self.run(|inputs| {
            let mut held = names.iter().filter_map(|name| Some((name, event.port(name)?)));
            held.try_for_each(|(name, words)| inputs.append(name, words))
        })
    }
}
