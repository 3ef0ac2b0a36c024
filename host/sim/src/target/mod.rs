//! Designs as a target: each launch of the card's plan is a call of a function or a module.

mod kernel;
mod slot;

use std::path::Path;
use std::sync::Arc;

use lockstep_diff::Batch;
use lockstep_host::pipeline::{Pipeline, Selection};
use lockstep_host::target::{Slot, Target};

use self::kernel::Kernel;
pub use self::kernel::STALLS_PORT;
use self::slot::DesignSlot;
pub use self::slot::{Observed, State};
use crate::{Call, Design, Error, Result};

/// A pipeline whose kernels are C++ functions or RTL.
pub struct DesignTarget {
    pipeline: Arc<Pipeline>,
    kernels: Arc<[Kernel]>,
    state: State,
}

impl DesignTarget {
    /// Asks `open` for the design of each launch in the stages' plans for a card.
    pub fn new(
        selection: &Selection,
        state: State,
        mut open: impl FnMut(&Call) -> Result<Arc<dyn Design>>,
    ) -> Result<Self> {
        let (pipeline, mut kernels) = (Arc::clone(&selection.pipeline), Vec::new());
        for (position, stage) in pipeline.stages.iter().enumerate() {
            let plan = stage.card.as_ref().ok_or_else(|| {
                Error::Design(format!(
                    "the stage {0} has no [[stages.{0}.card]] to say how it is called",
                    stage.name
                ))
            })?;
            let mut outputs = stage.outputs.clone();
            outputs.sort_by_key(|name| selection.compared.iter().all(|port| port.name != *name));
            for (index, launch) in plan.launches.iter().enumerate() {
                let call = Call::of(launch, &plan.launches[..index], &pipeline)?;
                let (outputs, launch, design) = (outputs.clone(), launch.clone(), open(&call)?);
                kernels.push(Kernel { stage: position, outputs, launch, call, design });
            }
        }
        Ok(Self { pipeline, kernels: kernels.into(), state })
    }

    /// What the designs have to say of the calls so far.
    pub fn notes(&self) -> Vec<String> {
        self.kernels.iter().flat_map(|kernel| kernel.design.notes()).collect()
    }

    /// Runs events from power-up, with a waveform in `folder` for each design that has signals.
    pub fn observe(
        &self,
        inputs: &Batch,
        expected: Option<&Batch>,
        folder: &Path,
    ) -> Result<Observed> {
        let name = |kernel: &Kernel| match self.kernels.len() {
            1 => folder.join("wave.vcd"),
            _ => folder.join(format!("{}.vcd", kernel.call.kernel)),
        };
        let waveforms: Vec<_> = self.kernels.iter().map(name).collect();
        let mut slot = DesignSlot::new(&self.pipeline, &self.kernels, self.state, &waveforms)?;
        slot.perform(inputs, expected, &mut Batch::new(self.pipeline.outputs()))?;
        let mut observed = slot.finish();
        observed.waveforms = waveforms.into_iter().filter(|path| path.exists()).collect();
        Ok(observed)
    }
}

impl Target for DesignTarget {
    fn name(&self) -> String {
        let mut names: Vec<_> = self.kernels.iter().map(|kernel| kernel.design.name()).collect();
        names.dedup();
        names.join(", ")
    }

    fn slot(&self, _: usize, _: usize) -> std::result::Result<Box<dyn Slot>, lockstep_host::Error> {
        Ok(Box::new(DesignSlot::new(&self.pipeline, &self.kernels, self.state, &[])?))
    }
}
