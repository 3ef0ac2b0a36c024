//! Real xclbin files, against XRT's own reading of them.

use std::fs;

use crate::support::{Folder, shared};

#[test]
fn each_file_reads_as_xrt_reads_it() {
    let folders = ["card/outside", "card/noop"].map(|name| fs::read_dir(shared(name)).unwrap());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.filter(|path| path.extension().unwrap() == "xclbin").collect();
    assert_eq!(files.len(), 6);
    for file in files {
        let expected = fs::read_to_string(file.with_extension("json")).unwrap();
        let expected: serde_json::Map<_, _> = serde_json::from_str(&expected).unwrap();
        let arguments = format!("devices --json --xclbin '{}'", file.display());
        let listed = Folder::default().lockstep(&arguments).exits(0).json();
        assert_eq!(expected.len(), 4);
        for (key, value) in expected {
            assert_eq!(listed["xclbins"][0][&key], value, "{key} of {}", file.display());
        }
    }
}

#[test]
fn a_free_running_kernel_and_its_streams_are_shown() {
    let file = shared("card/outside/streaming-fir.xclbin");
    Folder::default()
        .lockstep(&format!("devices --xclbin '{file}'"))
        .exits(0)
        .says("krnl_fir_1 (free-running")
        .says("dc_0: krnl_s2mm:krnl_s2mm_1.s2m and krnl_fir:krnl_fir_1.y");
}
