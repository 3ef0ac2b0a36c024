//! How the command was started: as a binary, or by the script that pip installs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, io, path};

/// A script's own arguments. Those of its process start with the interpreter.
static SCRIPT: OnceLock<Vec<OsString>> = OnceLock::new();

pub fn by_script(words: Vec<OsString>) {
    SCRIPT.get_or_init(|| words);
}

/// The command line, from the program's name on.
pub fn words() -> Vec<OsString> {
    SCRIPT.get().cloned().unwrap_or_else(|| env::args_os().collect())
}

/// A path that runs this command from any folder.
pub fn program() -> io::Result<PathBuf> {
    SCRIPT.get().and_then(|words| words.first()).map_or_else(env::current_exe, path::absolute)
}
