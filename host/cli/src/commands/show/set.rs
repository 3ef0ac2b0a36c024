//! The ports of a vector set, each with its pipeline's layout.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use lockstep::Pipeline;
use lockstep::pipelines::built_in;
use lockstep_diff::Port;
use lockstep_diff::files::{self, ReadOptions, VectorFile};
use lockstep_diff::set::SetReader;

/// Which of a set's ports to show, and what their words mean.
#[derive(clap::Args)]
#[command(next_help_heading = "Vector sets")]
#[group(id = "set")]
pub struct Flags {
    /// Show only these ports or constants [default: every port]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ports: Vec<String>,
    /// The pipeline, or pipeline file, that gives the ports' layouts [default: as the manifest says]
    #[arg(long, value_name = "PIPELINE", conflicts_with = "layout")]
    pipeline: Option<String>,
}

/// A file that has been read, and its port if that is known.
pub type Shown = (VectorFile, Option<Port>);

impl Flags {
    /// Reads the ports in their pipeline's order. Also gives the constants that were left out.
    pub fn read(&self, folder: &Path, width: Option<u32>) -> Result<(Vec<Shown>, Vec<String>)> {
        let set = SetReader::open(folder)?;
        let mut names: Vec<_> = set.names().collect();
        ensure!(!names.is_empty(), "{}: the folder holds no PORT.hex file", folder.display());
        if let Some(absent) = self.ports.iter().find(|name| !set.has(name)) {
            bail!("{} has no port {absent:?}; it has {}", folder.display(), names.join(", "));
        }
        let own = set.pipeline().filter(|name| built_in(name).is_ok());
        let pipeline =
            self.pipeline.as_deref().or(own).map(|name| Pipeline::named(name).describe());
        let ports = pipeline.transpose()?.map(|pipeline| pipeline.ports).unwrap_or_default();
        let position = |name: &str| ports.iter().position(|port| port.name == name);
        names.sort_by_key(|name| position(name).unwrap_or(usize::MAX));

        let (mut shown, mut constants) = (Vec::new(), Vec::new());
        for name in names {
            let is_constant = set.width(name).is_some() && !set.has_lengths(name);
            if self.ports.is_empty() && is_constant {
                constants.push(name.to_owned());
            } else if self.ports.is_empty() || self.ports.iter().any(|port| port == name) {
                let port = position(name).map(|position| &ports[position]);
                let mut options = ReadOptions::default();
                options.width = width.or(set.width(name)).or(port.map(Port::width));
                let file = files::read(&set.path(name), &options)?;
                let port = port.filter(|port| port.width() == file.width());
                shown.push((file, port.cloned()));
            }
        }
        Ok((shown, constants))
    }
}
