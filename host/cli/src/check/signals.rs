//! Turns Ctrl-C, SIGTERM and SIGHUP into an orderly stop, so that the report is still written.

use std::io::Write;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use lockstep_host::Patience;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::commands::Status;

/// How long an orderly stop may take. Slurm kills a job 30 s after its SIGTERM.
const GRACE: Duration = Duration::from_secs(20);

/// Waits of at most `timeout`, which a signal ends.
///
/// Call this before OpenCL: PoCL's compiler passes signals on only to handlers older than its own.
pub fn interruptible(timeout: Duration) -> Result<Patience> {
    let (patience, mut signals) =
        (Patience::new(timeout), Signals::new([SIGINT, SIGTERM, SIGHUP])?);
    let stopped = patience.clone();
    thread::spawn(move || {
        signals.forever().next();
        stopped.stop();
        // A read from a pipe, or a runtime that blocks, never looks at the flag.
        thread::sleep(GRACE);
        _ = writeln!(std::io::stderr(), "error: interrupted, and a call did not return");
        signal_hook::low_level::exit(Status::NoVerdict as i32);
    });
    Ok(patience)
}
