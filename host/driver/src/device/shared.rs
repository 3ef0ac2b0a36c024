//! What all the queues of one target share.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use crate::card::Placement;
use crate::opencl::Device;
use crate::pipeline::{Pipeline, Plan, Scope};
use crate::{Patience, Profile};

/// The kernels of a whole pipeline, with a placement for each stage. A card has one site for each
/// set of compute units, and any other device has one in all.
pub type Site = Vec<Placement>;

pub struct Shared {
    pub pipeline: Arc<Pipeline>,
    /// A plan for each stage.
    pub plans: Vec<Plan>,
    pub sites: Vec<Site>,
    pub patience: Patience,
    pub profile: Mutex<Profile>,
    /// Whether a kernel of the present run has hung, which ends the run in every slot.
    pub hung: AtomicBool,
}

impl Shared {
    /// Whether one round of launches covers a whole batch, and not one event.
    pub fn launches_batches(&self) -> bool {
        self.plans.iter().all(|plan| plan.scope == Scope::Batch)
    }

    /// The device of each placement.
    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.sites.iter().flatten().map(|placement| placement.program.context().device())
    }
}
