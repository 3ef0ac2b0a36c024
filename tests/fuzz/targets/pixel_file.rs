//! `raw.bin`, and what follows the cabling map in `dump.bin` and `cablingMap.bin`.
#![no_main]

use lockstep_core::pixel::MapBlock;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // No mutation would grow an input to the size of a map, so those of odd length are given one.
    match bytes.split_last().filter(|_| bytes.len() % 2 == 1) {
        Some((&filler, rest)) => {
            let map = vec![filler; size_of::<MapBlock>()];
            lockstep_fuzz::run_file("pixel", &[&map, rest].concat());
        }
        None => lockstep_fuzz::run_file("pixel", bytes),
    }
});
