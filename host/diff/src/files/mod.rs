//! Vector files in the formats that emulators, simulators and boards write.
//!
//! [`read`] gives a whole file, [`events`] streams one into a port, and [`HexReader`] and
//! [`write_hex`] serve vector sets.

mod decimal;
mod detect;
mod digits;
mod events;
mod file;
mod fixed_point;
mod flags;
mod format;
mod formats;
mod input;
mod lengths;
mod link;
mod numbers;
mod open;
mod options;
mod pair;
mod place;
mod ramp;
mod reader;
#[cfg(test)]
mod tests;
mod text;
mod word;

use std::path::{Path, PathBuf};

pub use events::{events, split, split_dumps};
pub use file::{Boundaries, VectorFile};
pub use fixed_point::FixedPoint;
pub use flags::{Flag, Flags, Level};
pub use format::FileFormat;
pub use formats::Conversion;
pub use link::Link;
pub use open::{open, open_text, read_text};
pub use options::{ByteOrder, Radix, ReadOptions, Sideband};
pub(crate) use pair::{finish_pair, open_pair};
pub use pair::{read_each, read_pair};
pub use place::Place;
pub(crate) use reader::Reader;
pub use reader::{HexReader, read};
pub use text::{hex, parse_hex, write_hex};

/// The most bits in a word.
pub const MAX_WIDTH: u32 = 16_384;

/// The most bytes in a line.
pub const MAX_LINE: usize = 64 << 20;

/// The most words that a file's addresses may skip in all, and the greatest number of a first event.
pub const MAX_GAP: u64 = 1 << 24;

/// How an error ends that would not arise if no word of the file had been forgotten.
pub(crate) const OUT_OF_SEQUENCE: &str = "is out of sequence in a file read as a stream";

/// A file cannot be read or written. It shows as `FILE:LINE: cause`.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
#[non_exhaustive]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// The line, from 1, if the fault lies in one.
    pub line: Option<u64>,
    /// What is wrong.
    pub cause: String,
}

impl FileError {
    /// A fault in a file, or in one of its lines.
    pub fn new(path: &Path, line: Option<u64>, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), line, cause: cause.to_string() }
    }
}

/// A parser gives only the cause of an error. Its caller knows the file and the line.
type Parsed<T> = Result<T, String>;

/// Some of a user's text, made short and safe to print.
fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}
