//! Layout files and pipeline files. No command that they name is run.
#![no_main]

use lockstep_cli::pipelines::{Request, Settings, user};
use lockstep_diff::Format;
use lockstep_host::card::Signature;
use lockstep_host::pipeline::{Available, Wanted};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // So that the files which it names stay inside our folder.
    let text = String::from_utf8_lossy(bytes).replace(['/', '\\'], "_");
    let path = lockstep_fuzz::file("input.toml", text.as_bytes());
    for source in ["kernel.cl", "pipeline.cl"] {
        lockstep_fuzz::file(source, b"");
    }

    let request =
        Request { settings: &Settings::default(), conditions: None, files: &[], stored: &[] };
    let Ok(opened) = user::settings(&path).and_then(|_| user::open(&path, &request)) else {
        return;
    };
    let pipeline = &opened.pipeline;
    for port in &pipeline.ports {
        assert!(!matches!(port.format, Format::Layout(layout) if !layout.is_sound()));
    }
    user::to_toml(pipeline);
    _ = pipeline.select(Available::Inputs, None, Wanted::All);
    for plan in pipeline.stages.iter().flat_map(|stage| [&stage.card, &stage.portable]).flatten() {
        Signature::of_plan(pipeline, plan);
    }
});
