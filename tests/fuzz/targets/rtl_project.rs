//! An HLS solution and a packaged IP, as folders and as an archive. NULs separate their files.
#![no_main]

use std::fs;
use std::time::Duration;

use lockstep_fuzz::{file, folder};
use lockstep_host::Patience;
use lockstep_sim::{Builder, rtl};

const FILES: [&str; 8] = [
    "project/solution/syn/verilog/top.v",
    "project/solution/solution_data.json",
    "project/arrays.cpp",
    "project/solution/directives.tcl",
    "project/hls.app",
    "package/top.v",
    "package/kernel.xml",
    "package/component.xml",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    fs::create_dir_all(folder().join("project/solution/syn/verilog")).unwrap();
    fs::create_dir_all(folder().join("package")).unwrap();
    let mut parts = bytes.split(|&byte| byte == 0);
    for name in FILES {
        match parts.next() {
            Some(part) if part != b"-" => drop(file(name, part)),
            _ => drop(fs::remove_file(folder().join(name))),
        }
    }
    let builder = Builder::new(folder().join("cache"), Patience::new(Duration::from_secs(20)));
    for path in [folder().join("project"), folder().join("package"), file("ip.zip", bytes)] {
        let mut options = rtl::Options::default();
        options.paths.push(path);
        _ = rtl::read_files(&options, &builder);
    }
});
