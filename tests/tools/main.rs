//! Tests that need Oclgrind, XRT, simulators, Chromium or Slurm, and fail without them.

#[path = "../support/mod.rs"]
pub mod support;

mod cache;
mod card;
mod cxx;
mod docs;
mod ecal;
mod export;
mod f150;
mod feedback;
mod files;
mod html;
mod own_pipeline;
mod pixel;
mod rtl;
mod slurm;
mod specifications;
