//! Checks FPGA firmware against a bit-exact model, and names the first field that differs.
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod pipelines;
#[doc(hidden)]
pub mod text;
