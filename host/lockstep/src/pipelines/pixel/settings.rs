//! What `--set` can change in the pixel pipeline.

use anyhow::{Result, ensure};
use lockstep_core::pixel::{Dialect, Options};

use crate::pipelines::{Request, Setting};

/// The most words in an event: over 400 times a real one.
pub const MAX_WORDS: usize = 1 << 24;
const DEFAULT_WORDS: usize = 36_000;

pub const SETTINGS: &[Setting] = &[
    Setting {
        key: "dialect",
        default: "standalone",
        about: "the upstream decoder to follow: standalone, patatrack, cmssw-gpu or cmssw-cpu",
    },
    Setting { key: "quality", default: "true", about: "drop the hits of ROCs marked bad" },
    Setting { key: "errors", default: "true", about: "record errors" },
    Setting {
        key: "cabling",
        default: "built-in",
        about: "the map, if no file gives one: built-in, or random:SEED (in another order, with flaws)",
    },
    Setting {
        key: "words",
        default: "36000",
        about: "the words in a generated event; when fuzzing, the most in one",
    },
    Setting {
        key: "hazards",
        default: "true",
        about: "also generate words whose upstream result is accidental or undefined",
    },
];

pub fn options(request: &Request<'_>) -> Result<Options> {
    let names = Dialect::NAMES.iter().copied();
    let dialects: Vec<_> = names.zip(Dialect::ALL.iter().copied()).collect();
    let dialect = request.stored_choice("dialect", Dialect::ALL)?;
    let quality = request.stored_choice("quality", &[false, true])?;
    let errors = request.stored_choice("record_errors", &[false, true])?;
    let default = Options::default();
    Ok(Options::new(
        request.settings.choice("dialect", &dialects)?.or(dialect).unwrap_or(default.dialect),
        request.settings.get("quality")?.or(quality).unwrap_or(default.quality),
        request.settings.get("errors")?.or(errors).unwrap_or(default.errors),
    ))
}

/// The words in a generated event.
pub fn words(request: &Request<'_>) -> Result<usize> {
    let words = request.settings.get("words")?.unwrap_or(DEFAULT_WORDS);
    ensure!(
        words.is_multiple_of(2) && (2..=MAX_WORDS).contains(&words),
        "--set words={words}: an event has an even number of words, from 2 to {MAX_WORDS}"
    );
    Ok(words)
}
