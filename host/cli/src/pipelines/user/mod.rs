//! A user's own layouts and pipelines, in TOML.

mod document;
mod layouts;
mod names;

use std::path::Path;

use anyhow::Result;
use lockstep_diff::Port;

pub use names::{layout, layouts};

/// What a pipeline or a file offers to `--layout` and to `export`.
pub struct Catalogue {
    /// Its layouts, each as a port of its name.
    pub layouts: Vec<Port>,
    /// Its ports.
    pub ports: Vec<Port>,
}

#[derive(serde::Deserialize)]
struct File {
    layouts: document::Entries<layouts::LayoutEntry>,
}

/// The layouts and ports of a layout file or a pipeline file.
pub fn catalogue(path: &Path) -> Result<Catalogue> {
    let document = document::Document::read(path)?;
    let file: File = document.parse()?;
    let layouts = file.layouts.0.iter().map(|(name, entry)| entry.resolve(name, &document));
    Ok(Catalogue { layouts: layouts.collect::<Result<_>>()?, ports: Vec::new() })
}
