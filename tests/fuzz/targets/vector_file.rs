//! Vector files: as detected, and as a format and with options that the input's length chooses.
#![no_main]

use lockstep_diff::files::{self, Conversion, FileFormat, ReadOptions};

const FORMATS: &str = "memh memb atlas-text atlas-binary emp-v1 emp-v2 apx apx-wordcnt apx-clk \
                       hls-cosim hls-cosim-binary memprint sim-table coe ila-csv decimal-rows table \
                       signaltap-csv aie-plio npy intel-mif intel-hex questa-mem";

const OPTIONS: [&[(&str, &str)]; 7] = [
    &[],
    &[("width", "1")],
    &[("width", "36"), ("radix", "10"), ("byte-order", "little")],
    &[("width", "200"), ("column", "d")],
    &[("column", "d"), ("valid", "v"), ("last", "l")],
    &[("type", "ap_fixed<16,6>"), ("sideband", "2025")],
    &[("type", "ap_fixed<64,-3,AP_RND,AP_WRAP_SM,2>"), ("column", "d")],
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = lockstep_fuzz::file("input", bytes);
    let formats: Vec<_> = FORMATS.split(' ').collect();
    let (choice, mut detected) = (bytes.len(), ReadOptions::default());
    OPTIONS[choice % OPTIONS.len()].iter().for_each(|it| detected.set(it.0, it.1).unwrap());
    let mut forced = detected.clone();
    forced.set("format", formats[choice % formats.len()]).unwrap();

    for options in [detected, forced] {
        let Ok(file) = files::read(&path, &options) else { continue };
        for link in &file.links {
            let len = link.words.len();
            assert!(link.events().take(100).all(|event| event.end <= len));
            for index in (0..len.min(100)).chain(len.checked_sub(1)) {
                std::hint::black_box((link.place(index), files::hex(link.words.view(), index)));
            }
        }
        let format = FileFormat::WRITABLE[choice % FileFormat::WRITABLE.len()];
        let is_small = (file.word_count() as u64).max(file.frames) < 1000;
        if let (Ok(conversion), true) = (Conversion::new(&file, format), is_small) {
            conversion.write(&mut std::io::sink()).unwrap();
        }
    }
});
