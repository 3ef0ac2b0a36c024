//! ECAL's conditions file, and the fit under whatever it accepts.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lockstep_fuzz::run_with_conditions("ecal", bytes));
