//! What the fuzz targets share. A parser may refuse its input; it may not panic, hang or hoard memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use lockstep_cli::pipelines::{Opened, Request, Settings, built_in};
use lockstep_core::Coverage;
use lockstep_diff::Batch;
use lockstep_host::target::Model;
use lockstep_model::{Draw, Style};
use tempfile::TempDir;

/// The most events that are taken from one input.
pub const EVENTS: usize = 8;

/// The folder that holds this process's files.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    FOLDER.path()
}

/// Saves bytes for a parser that takes a path.
pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// Runs a pipeline's model on the events of one of its own files, as far as they are accepted.
pub fn run_file(pipeline: &str, bytes: &[u8]) {
    let (settings, files) = (&Settings::default(), &[&*file("input", bytes)]);
    let request = Request { settings, conditions: None, files, stored: &[] };
    let Ok(mut opened) = (built_in(pipeline).unwrap().open)(&request) else { return };
    let mut inputs = Batch::new(opened.pipeline.inputs());
    for mut reader in std::mem::take(&mut opened.readers) {
        for _ in 0..EVENTS {
            inputs.reset(0);
            let Ok(true) = reader.read(&mut inputs) else { break };
            run_model(&opened, &inputs);
        }
        reader.notes();
    }
}

/// Runs a pipeline's model on a generated event, if it accepts these conditions.
pub fn run_with_conditions(pipeline: &str, bytes: &[u8]) {
    let (settings, path) = (&Settings::default(), file("conditions", bytes));
    let request = Request { settings, conditions: Some(&path), files: &[], stored: &[] };
    let Ok(opened) = (built_in(pipeline).unwrap().open)(&request) else { return };
    let mut inputs = Batch::new(opened.pipeline.inputs());
    let draw = Draw::new(1, 0, Style::Fuzz { reached: Coverage::NONE });
    if opened.events.generate(draw, &mut inputs.streams).is_ok() {
        inputs.end_event();
        run_model(&opened, &inputs);
    }
}

/// Runs the model on the first event of `inputs`, unless the pipeline's check refuses it.
fn run_model(opened: &Opened, inputs: &Batch) {
    if opened.events.check(inputs.event(0)).is_none_or(|objection| !objection.fatal) {
        let mut outputs = Batch::new(opened.pipeline.outputs());
        Model::new(&opened.pipeline).unwrap().run(&inputs.streams, &mut outputs.streams, 0);
    }
}
