//! VCD, FST and GHW files, with the signals of the stream in `vectors/files`.
#![no_main]

use lockstep_diff::files::{self, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (path, mut options) = (lockstep_fuzz::file("input", bytes), ReadOptions::default());
    let signals = [("clock", "clk"), ("column", "tdata"), ("valid", "tvalid"), ("last", "tlast")];
    signals.iter().for_each(|(flag, name)| options.set(flag, name).unwrap());
    for options in [ReadOptions::default(), options] {
        _ = std::hint::black_box(files::read(&path, &options));
    }
});
