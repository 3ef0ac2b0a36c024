//! Known failures: differences that a team accepts for now, each named narrowly in a TOML file.
//!
//! ```toml
//! [[known]]
//! port = "digi"
//! field = "adc"
//! kind = "value"
//! expected = 255
//! actual = 254
//! reason = "the ADC saturates one count early"
//! expires = 2027-03-31
//! ```

mod file;
mod resolve;
mod suggest;

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use self::file::Written;
use crate::Port;
use crate::files::{FileError, read_text};

/// A file of known failures.
#[derive(Clone, Debug)]
pub struct KnownFailures {
    path: PathBuf,
    entries: Vec<Written>,
}

impl KnownFailures {
    /// Reads a file. An entry whose last day has passed, in UTC, accepts nothing.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        const SECONDS_IN_A_DAY: u64 = 86_400;
        let text = read_text(path).map_err(|cause| FileError::new(path, None, cause))?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self::parse(path, &text, (now.as_secs() / SECONDS_IN_A_DAY).cast_signed())
    }

    /// `today` counts days from 1970.
    pub(crate) fn parse(path: &Path, text: &str, today: i64) -> Result<Self, FileError> {
        let entries = file::parse(text, today);
        let entries = entries.map_err(|(line, cause)| FileError::new(path, line, cause))?;
        Ok(Self { path: path.to_owned(), entries })
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes out the entries of the ports that pass a test of their name, for a comparison of their own.
    pub fn split_off(&mut self, is_taken: impl Fn(&str) -> bool) -> Self {
        let entries = self.entries.extract_if(.., |entry| is_taken(&entry.failure.port)).collect();
        Self { path: self.path.clone(), entries }
    }

    /// Gives each port its entries, so that every comparison of that port accepts and counts them.
    /// `ports` are all those of a pipeline, inputs included.
    pub fn apply(&self, ports: &mut [Port]) -> Result<(), FileError> {
        ports.iter_mut().for_each(|port| port.known.clear());
        for written in &self.entries {
            resolve::add(written, ports)
                .map_err(|cause| FileError::new(&self.path, Some(written.failure.line), cause))?;
        }
        Ok(())
    }
}
