//! End-to-end tests that need only an OpenCL device.

#[path = "../support/mod.rs"]
pub mod support;

mod campaign;
mod card;
mod conditions_and_sizes;
mod diff;
mod ecal;
mod exec;
mod f150;
mod files;
mod fuzz;
mod library;
mod memory;
mod own_pipeline;
mod physical;
mod pixel;
mod reports;
mod run;
mod search;
mod trust;
