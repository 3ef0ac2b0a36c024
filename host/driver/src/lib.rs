//! The thin host driver: it streams events to a target and compares what comes back.
//!
//! It knows buffers and kernels, and no detector.

pub mod card;
pub mod opencl;
pub mod pipeline;

mod deadline;

pub use deadline::{Deadline, GaveUp, Patience};
