//! How a command ends.

use std::io::{self, Write};

use lockstep::text::printable;

/// How a command ended. Its number is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Everything matched, or there was nothing to compare.
    Success = 0,
    /// The target is wrong.
    Mismatch = 1,
    /// There is no verdict, and the reason has been printed.
    NoVerdict = 2,
}

/// Prints an error or a warning.
pub fn complain(label: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    // With standard error closed, the exit status is all that is left to tell.
    _ = writeln!(io::stderr(), "{label}: {}", lines.join("\n"));
}
