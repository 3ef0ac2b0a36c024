//! One FED's S-link fragment.
#![no_main]

use lockstep_core::pixel::{Fed, Fragment};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(fragment) = Fragment::new_checked(bytes) {
        assert!(4 * fragment.payload().count() <= bytes.len());
        fragment.errors(Fed::from_id(1200).unwrap()).for_each(drop);
        std::hint::black_box((fragment.trailer(), fragment.crc()));
    }
});
