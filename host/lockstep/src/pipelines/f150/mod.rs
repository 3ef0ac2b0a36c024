//! ATLAS Event Filter tracking, F150.

mod config;
mod conventions;
mod defects;
mod events;
mod files;
mod grammar;
mod mutate;
mod plans;
mod ports;
mod relax;
mod settings;
mod shrink;
mod stages;
mod thorough;
mod tree;

use std::sync::Arc;

use anyhow::Result;

use super::{BuiltIn, Opened, Request};
use config::Config;
use events::F150Events;

pub const PIPELINE: BuiltIn = BuiltIn {
    name: "f150",
    about: "ATLAS Event Filter tracking, from raw hits to clusters and tracks",
    settings: settings::SETTINGS,
    layouts: lockstep_core::f150::LAYOUTS,
    open,
};

fn open(request: &Request<'_>) -> Result<Opened> {
    files::refuse_unnamed(request)?;
    let config = Arc::new(Config::new(request)?);
    let allowed =
        if config.accepts_conventions { None } else { relax::Allowed::new(request.settings)? };
    let pipeline = stages::pipeline(&config, allowed.as_ref());
    Ok(Opened { pipeline, events: Arc::new(F150Events::new(config)), readers: Vec::new() })
}
