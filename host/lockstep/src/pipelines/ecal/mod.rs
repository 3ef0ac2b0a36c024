//! The CMS ECAL multifit.

mod config;
mod events;
mod files;
mod mutate;
mod plans;
mod ports;
mod settings;
mod shrink;
mod stages;
mod tables;
mod thorough;
mod tolerance;

use std::sync::Arc;

use anyhow::Result;

use super::{BuiltIn, Opened, Request};
use config::Config;
use events::EcalEvents;
use tolerance::Strictness;

pub const PIPELINE: BuiltIn = BuiltIn {
    name: "ecal",
    about: "CMS ECAL multifit amplitude and time",
    settings: settings::SETTINGS,
    layouts: lockstep_core::ecal::LAYOUTS,
    open,
};

fn open(request: &Request<'_>) -> Result<Opened> {
    let strictness = request.settings.get("level")?.unwrap_or(Strictness::Exact);
    let config = Arc::new(Config::new(request)?);
    let pipeline = stages::pipeline(&config, strictness);
    let readers = files::readers(request);
    Ok(Opened { pipeline, events: Arc::new(EcalEvents::new(config)), readers })
}
