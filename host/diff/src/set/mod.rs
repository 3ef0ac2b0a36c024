//! Vector sets: folders that a test bench reads with no library.
//!
//! `PORT.hex` holds every event's words, `PORT.len` each event's word count, and `manifest.json`
//! what made the set and a hash of each file. A constant has no `.len`.

mod events;
mod folder;
mod manifest;
mod outputs;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;

pub use manifest::sha256;
pub use outputs::{OutputReader, split_like};
pub use reader::SetReader;
pub use writer::SetWriter;

use crate::files::FileError;

/// The bits of a count in a `.len` file.
const LENGTH_WIDTH: u32 = 32;

fn words_file(port: &str) -> String {
    format!("{port}.hex")
}

fn lengths_file(port: &str) -> String {
    format!("{port}.len")
}

/// Refuses a pipe or a device where a set's file should be: reading it might never end.
fn require_plain_file(path: &Path) -> std::io::Result<()> {
    match path.metadata() {
        Ok(found) if !found.is_file() => Err(std::io::Error::other("it is not a regular file")),
        _ => Ok(()),
    }
}

/// Names the file in which an error arose.
fn at<E: ToString>(path: &Path) -> impl Fn(E) -> FileError {
    move |cause| FileError::new(path, None, cause)
}
