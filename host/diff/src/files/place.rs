//! Where a word stands in its file.

use std::fmt;

use super::{Flag, Flags, Level};

/// Where a word stands in its file. It shows as `line 14, frame 10`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The line, from 1. A binary file has none.
    pub line: Option<u64>,
    /// The frame, clock or sample.
    pub frame: Option<u64>,
    /// The simulated time in picoseconds.
    pub time: Option<u64>,
    /// The bin of a binned memory.
    pub bin: Option<u64>,
    /// The address in its memory or bin.
    pub address: Option<u64>,
    /// The marks that a link carries beside the word.
    pub flags: Option<Flags>,
}

impl Place {
    pub(super) fn on_line(line: u64) -> Self {
        Self { line: Some(line), ..Self::default() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = Flag::ALL.iter().map(|flag| match self.flags?.level(*flag)? {
            Level::Low => None,
            Level::High => Some(flag.to_string()),
            Level::Unknown => Some(format!("{flag} unknown")),
        });
        let parts = [
            self.line.map(|line| format!("line {line}")),
            self.frame.map(|frame| format!("frame {frame}")),
            self.time.map(|time| format!("{} ns", time as f64 / 1000.0)),
            self.bin.map(|bin| format!("bin {bin}")),
            self.address.map(|address| format!("address {address:#x}")),
        ];
        f.write_str(&parts.into_iter().chain(flags).flatten().collect::<Vec<_>>().join(", "))
    }
}
