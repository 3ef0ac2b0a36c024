//! From a command's flags to a job, and from its batches to a report and a saved failure.

pub mod bench;

mod failure;
mod inputs;
mod ledger;
mod readers;
mod replay;
mod session;
mod shrink;
mod signals;
mod steps;
mod target;
mod workload;

pub use failure::{Failure, append, begin_set};
pub use replay::Replay;
pub use session::{ExpectArgs, Session, ShareArgs};
pub use steps::{Step, duration};
pub use target::{TargetArgs, seconds};
pub use workload::{GeneratorArgs, PipelineArgs, Source, Workload};
