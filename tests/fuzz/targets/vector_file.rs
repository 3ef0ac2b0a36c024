//! Vector files: as detected, and as a format and a width that the input's length chooses.
#![no_main]

use lockstep_diff::files::{self, ReadOptions};

const FORMATS: &str = "memh memb atlas-text atlas-binary emp-v1 emp-v2 apx apx-wordcnt apx-clk \
                       hls-cosim hls-cosim-binary memprint sim-table coe ila-csv decimal-rows";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = lockstep_fuzz::file("input", bytes);
    let formats: Vec<_> = FORMATS.split(' ').collect();
    let (choice, mut forced) = (bytes.len(), ReadOptions::default());
    forced.format = Some(formats[choice % formats.len()].parse().unwrap());
    forced.width = [None, Some(1), Some(36), Some(64), Some(200)][choice % 5];
    forced.fixed_point = "ap_fixed<16,6>".parse().ok();

    for options in [ReadOptions::default(), forced] {
        let Ok(file) = files::read(&path, &options) else { continue };
        for link in &file.links {
            let len = link.words.len();
            assert!(link.events().take(100).all(|event| event.end <= len));
            for index in (0..len.min(100)).chain(len.checked_sub(1)) {
                std::hint::black_box((link.place(index), files::hex(link.words.view(), index)));
            }
        }
    }
});
