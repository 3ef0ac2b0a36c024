//! Shows on standard error what the libraries report through `tracing`.
//!
//! A warning is a line. A span at the info level is slow work, such as a compilation, and gets a
//! spinner with its name. With `--verbose`, every other event is a line too.

use std::fmt::Debug;
use std::io;
use std::sync::{Arc, Mutex, Weak};

use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{LevelFilter, filter_fn};
use tracing_subscriber::fmt;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::progress::Progress;
use crate::status::complain;

pub fn start(verbose: bool) {
    let trace = fmt::layer().with_writer(io::stderr).with_timer(fmt::time::uptime());
    let trace = trace.with_level(false).with_thread_ids(true).log_internal_errors(false);
    let is_detail = filter_fn(|it| it.is_event() && *it.level() > Level::WARN);
    tracing_subscriber::registry()
        .with(if verbose { LevelFilter::DEBUG } else { LevelFilter::INFO })
        .with(Warnings)
        .with(verbose.then(|| trace.with_filter(is_detail)))
        .with((!verbose).then(Spinner::default))
        .init();
}

struct Warnings;

impl<S: Subscriber> Layer<S> for Warnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if *event.metadata().level() <= Level::WARN {
            event.record(&mut |_: &Field, message: &dyn Debug| {
                complain("warning", &format!("{message:?}"));
            });
        }
    }
}

/// The one spinner, which lasts until every span that shares it has closed.
#[derive(Default)]
struct Spinner(Mutex<Weak<Progress>>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Spinner {
    fn on_new_span(&self, _: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let (Some(span), Ok(mut shown)) = (context.span(id), self.0.lock()) else { return };
        let spinner = shown.upgrade().unwrap_or_else(|| Progress::unmeasured(span.name()).into());
        *shown = Arc::downgrade(&spinner);
        span.extensions_mut().insert(spinner);
    }
}
