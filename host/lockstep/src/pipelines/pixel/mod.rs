//! CMS Phase-1 pixel raw-to-digi.

mod config;
mod events;
mod files;
mod mutate;
mod plans;
mod ports;
mod settings;
mod shrink;
mod stages;
mod thorough;

use std::sync::Arc;

use anyhow::Result;

use super::{BuiltIn, Opened, Request};
use config::Config;
use events::PixelEvents;

pub const PIPELINE: BuiltIn = BuiltIn {
    name: "pixel",
    about: "CMS Phase-1 pixel raw-to-digi",
    settings: settings::SETTINGS,
    layouts: lockstep_core::pixel::LAYOUTS,
    open,
};

fn open(request: &Request<'_>) -> Result<Opened> {
    let (map, readers) = files::read(request)?;
    let config = Arc::new(Config::new(request, map)?);
    let pipeline = stages::pipeline(&config);
    Ok(Opened { pipeline, events: Arc::new(PixelEvents::new(config)), readers })
}
