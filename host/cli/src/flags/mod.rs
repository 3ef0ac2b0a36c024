//! The flags that several commands share, and the library's options that they stand for.

mod design;
mod events;
mod known;
mod report;
mod target;

use std::time::Duration;

use anyhow::{Context, Result};

pub use self::design::SourceArgs;
pub use self::events::{EventArgs, PipelineArgs};
pub use self::known::KnownArgs;
pub use self::report::{ReportArgs, remove_earlier_reports};
pub use self::target::TargetArgs;

/// A monitor that shows progress, and that a signal stops.
pub fn monitor() -> Result<lockstep::Monitor> {
    let monitor = crate::progress::monitor();
    crate::signals::stop_on_signal(monitor.clone())?;
    Ok(monitor)
}

pub fn seconds(text: &str) -> Result<Duration> {
    let seconds = Duration::try_from_secs_f64(text.parse()?).ok().filter(|time| !time.is_zero());
    seconds.context("give a positive number of seconds")
}
