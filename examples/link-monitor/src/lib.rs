//! A link monitor: it takes a link's words a few at a time, and says what is wrong with them.
//!
//! Nothing here allocates. A [`Monitor`] queues the words, and a [`Checker`]
//! knows their format.
#![no_std]
#![forbid(unsafe_code)]

mod f150;
mod fed;
mod monitor;

pub mod host;

pub use f150::{StreamChecker, StreamFinding};
pub use fed::{FedChecker, FedFinding};
pub use monitor::{Checker, LinkWord, Monitor, QueueFull};
