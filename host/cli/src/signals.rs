//! Turns Ctrl-C, SIGTERM and SIGHUP into an orderly stop, so that the report is still written.

use std::thread;
use std::time::Duration;

use anyhow::Result;
use lockstep::Monitor;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::status::{Status, complain};

/// How long an orderly stop may take. Slurm kills a job 30 s after its SIGTERM.
const GRACE: Duration = Duration::from_secs(20);

/// Lets a signal stop the runs of this monitor.
///
/// Call this before OpenCL: PoCL's compiler passes signals on only to handlers older than its own.
pub fn stop_on_signal(monitor: Monitor) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    thread::spawn(move || {
        signals.forever().next();
        monitor.stop();
        // A read from a pipe, or a runtime that blocks, never looks at the flag.
        thread::sleep(GRACE);
        complain("error", "interrupted, and a call did not return");
        signal_hook::low_level::exit(Status::NoVerdict as i32);
    });
    Ok(())
}
