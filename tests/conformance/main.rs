//! Checks against the reference data in `../shared`, which fail where it is absent.

#[path = "../support/mod.rs"]
pub mod support;

mod card;
mod diff;
mod ecal;
mod f150;
mod files;
mod pixel;
