//! Sorts the inputs and the expected outputs that a user names into vector sets, port files and detector files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lockstep_diff::files::{self, ReadOptions};
use lockstep_diff::set::SetReader;
use lockstep_diff::{EventReader, Port};
use lockstep_host::pipeline::{Constant, Pipeline};

use super::readers::SideBySide;
use crate::subject::Subject;

/// Files that a user named.
#[derive(Default)]
pub struct Inputs {
    pub sets: Vec<SetReader>,
    /// Each `PORT=FILE`.
    pub by_port: Vec<(String, PathBuf)>,
    /// The rest, which only the pipeline can read.
    pub others: Vec<PathBuf>,
}

impl Inputs {
    pub fn sort(words: &[OsString]) -> Result<Self> {
        let mut inputs = Self::default();
        for word in words {
            let path = Path::new(word);
            match word.to_str().and_then(|word| word.split_once('=')) {
                _ if path.is_dir() => inputs.sets.push(SetReader::open(path)?),
                Some((port, file)) if !path.exists() && !port.contains('/') => {
                    ensure!(
                        inputs.by_port.iter().all(|(known, _)| known != port),
                        "{port}= is given twice"
                    );
                    inputs.by_port.push((port.to_owned(), file.into()));
                }
                _ => {
                    path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
                    inputs.others.push(path.to_owned());
                }
            }
        }
        Ok(inputs)
    }

    /// The sets' conditions and settings, on which they must agree.
    pub fn constants(&self, pipeline: &Pipeline) -> Result<Vec<Constant>> {
        let mut stored = Vec::<Constant>::new();
        for set in &self.sets {
            let folder = set.folder().display();
            if let Some(name) = set.pipeline().filter(|name| *name != pipeline.name) {
                bail!(
                    "{folder} is a vector set of the pipeline {name:?}, not of {}",
                    pipeline.name
                );
            }
            for Constant { name, words } in &pipeline.constants {
                let Some(words) = set.constant(name, words.width())? else { continue };
                match stored.iter().find(|constant| constant.name == *name) {
                    Some(earlier) => ensure!(
                        earlier.words.view().bytes() == words.view().bytes(),
                        "{folder} has another {name} than the sets before it; run them apart"
                    ),
                    None => stored.push(Constant { name: name.clone(), words }),
                }
            }
        }
        Ok(stored)
    }

    /// The pipeline's ports that every set holds.
    pub fn in_every_set(&self, pipeline: &Pipeline) -> Vec<String> {
        let is_held =
            |port: &&Port| !self.sets.is_empty() && self.sets.iter().all(|set| set.has(&port.name));
        pipeline.ports.iter().filter(is_held).map(|port| port.name.clone()).collect()
    }

    /// The ports of `PORT=FILE`.
    pub fn named_ports(&self, pipeline: &Pipeline) -> Result<Vec<String>> {
        let named = self.by_port.iter().map(|(name, file)| match pipeline.port(name) {
            Some(_) => Ok(name.clone()),
            None => {
                let ports: Vec<_> = pipeline.ports.iter().map(|port| port.name.as_str()).collect();
                bail!(
                    "{name}={}: {} has no port {name:?}; it has {}",
                    file.display(),
                    pipeline.name,
                    ports.join(", ")
                )
            }
        });
        named.collect()
    }

    /// A reader of `ports` for each set, or else one for the port files together.
    pub fn readers(
        &self,
        ports: &[Port],
        options: &ReadOptions,
    ) -> Result<Vec<Box<dyn EventReader>>> {
        let mut readers: Vec<Box<dyn EventReader>> = Vec::new();
        for set in &self.sets {
            readers.push(Box::new(set.events(ports)?));
        }
        let mut by_port = Vec::new();
        for (name, path) in &self.by_port {
            ensure!(self.sets.is_empty(), "give vector sets or PORT=FILE, not both");
            if let Some(port) = ports.iter().find(|port| port.name == *name) {
                by_port.push(files::events(path, port, options)?);
            }
        }
        if !by_port.is_empty() {
            readers.push(Box::new(SideBySide(by_port)));
        }
        Ok(readers)
    }

    /// Records each set and file as one that is read. Gives, in their order, what each holds and
    /// which port it is for.
    pub fn record(&self, subject: &mut Subject) -> Result<Vec<String>> {
        let mut contents = Vec::new();
        for set in &self.sets {
            contents.push(subject.add_set(set)?);
        }
        for path in &self.others {
            contents.extend(subject.add_file(path)?);
        }
        let mut by_port = Vec::new();
        for (port, path) in &self.by_port {
            by_port.push(format!("{port}={}", subject.add_file(path)?.unwrap_or_default()));
        }
        // These are read side by side, so their order changes nothing.
        by_port.sort();
        Ok([contents, by_port].concat())
    }
}
