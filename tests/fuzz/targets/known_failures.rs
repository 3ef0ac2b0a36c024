//! A file of known failures, applied to the pixel pipeline's layouts.
#![no_main]

use lockstep_core::Word;
use lockstep_core::pixel::{Hit, PackedDigi};
use lockstep_diff::{Format, KnownFailures, Port};
use lockstep_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut ports = [
        Port::new("words", Format::Layout(Hit::LAYOUT)),
        Port::new("digi", Format::Layout(PackedDigi::LAYOUT)),
        Port::new("wide", Format::Bits(96)),
    ];
    _ = KnownFailures::read(&file("known.toml", bytes)).and_then(|known| known.apply(&mut ports));
});
