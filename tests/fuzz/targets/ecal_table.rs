//! ECAL's table of samples, and the fit of whatever it accepts.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lockstep_fuzz::run_file("ecal", bytes));
