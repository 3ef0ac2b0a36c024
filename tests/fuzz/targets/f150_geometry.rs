//! F150's geometry table, and the stages under whatever it accepts.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lockstep_fuzz::run_with_conditions("f150", bytes));
