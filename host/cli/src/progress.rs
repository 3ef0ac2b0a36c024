//! A progress bar for long work, on standard error and only if that is a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use lockstep::text::grouped;
use lockstep::{Monitor, Work};

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// A monitor that shows each piece of work while it lasts.
pub fn monitor() -> Monitor {
    Monitor::with_progress(|work| {
        let progress = match work {
            Work::Counted { unit, total } => Progress::new(unit, total),
            Work::Uncounted(work) => Progress::unmeasured(work),
        };
        Box::new(move |count| progress.advance(count))
    })
}

/// Shows how far the work is, its rate and the time left. Threads may share it; dropping it clears it.
pub struct Progress {
    bar: ProgressBar,
    shows_at: std::sync::Mutex<Option<Instant>>,
}

impl Progress {
    /// Counts `unit`, such as `events`, up to `total` if that is known.
    fn new(unit: &'static str, total: Option<u64>) -> Self {
        let template = match total {
            Some(_) => "{wide_bar} {human_pos} of {human_len} {msg}, {rate}/s, {eta} left",
            None => "{spinner} {human_pos} {msg}, {rate}/s, {elapsed} so far",
        };
        let rate = |state: &ProgressState, output: &mut dyn std::fmt::Write| {
            _ = output.write_str(&grouped(state.per_sec() as u64));
        };
        let style = ProgressStyle::with_template(template).expect("the templates are sound");
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
        let bar = bar.with_style(style.with_key("rate", rate)).with_message(unit);
        Self { bar, shows_at: Some(Instant::now() + PATIENCE).into() }
    }

    /// Shows only that `work`, which cannot be counted, goes on and for how long.
    pub fn unmeasured(work: &'static str) -> Self {
        let elapsed = move |state: &ProgressState, output: &mut dyn std::fmt::Write| {
            if state.elapsed() >= PATIENCE {
                _ = write!(output, "{work}, {:.1} s so far", state.elapsed().as_secs_f32());
            }
        };
        let style = ProgressStyle::with_template("{work}").expect("the template is sound");
        let bar = ProgressBar::no_length().with_style(style.with_key("work", elapsed));
        bar.enable_steady_tick(Duration::from_millis(100));
        Self { bar, shows_at: None.into() }
    }

    /// Counts some more as done.
    fn advance(&self, count: u64) {
        if let Ok(mut shows_at) = self.shows_at.try_lock()
            && shows_at.take_if(|time| *time <= Instant::now()).is_some()
        {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(count);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
