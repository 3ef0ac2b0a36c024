//! The flags that several commands share, and the library's options that they stand for.

mod events;
mod report;
mod target;

use std::time::Duration;

use anyhow::{Context, Result};

pub use self::events::{EventArgs, PipelineArgs};
pub use self::report::{ReportArgs, remove_earlier_reports};
pub use self::target::TargetArgs;

pub fn seconds(text: &str) -> Result<Duration> {
    let seconds = Duration::try_from_secs_f64(text.parse()?).ok().filter(|time| !time.is_zero());
    seconds.context("give a positive number of seconds")
}
