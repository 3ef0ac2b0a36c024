//! Writes a vector set, whole or not at all.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::manifest::{self, Manifest, check_name, sha256};
use super::{LENGTH_WIDTH, at, lengths_file, words_file};
use crate::files::{FileError, write_hex};
use crate::{Batch, Stream, WordSlice, Words};

/// How the name of a folder begins in which a set is being written.
pub(super) const STAGING_PREFIX: &str = ".lockstep-partial-";

/// What a target printed may be kept under this name beside a manifest.
const LOG: &str = "target.log";

/// A vector set that is being written. Dropped before [`Self::finish`], it leaves nothing behind.
pub struct SetWriter {
    folder: PathBuf,
    /// Where the files wait until they are complete; `None` if they are written in place.
    staging: Option<(TempDir, Manifest)>,
    files: BTreeMap<String, BufWriter<File>>,
}

impl SetWriter {
    /// Begins a set in `folder`, which must be absent, empty, or an earlier set with a manifest.
    pub fn create(folder: &Path, pipeline: &str, seed: Option<u64>) -> Result<Self, FileError> {
        // Inside the folder if it exists, since it may be a mount point or the current directory.
        let beside = folder.parent().filter(|_| !folder.exists()).unwrap_or(folder);
        let beside = Path::new(".").join(beside);
        replaceable(folder)?;
        fs::create_dir_all(&beside).map_err(at(folder))?;
        let staging = TempDir::with_prefix_in(STAGING_PREFIX, beside).map_err(at(folder))?;
        let staging = Some((staging, Manifest::new(pipeline, seed)));
        Ok(Self { staging, ..Self::in_place(folder) })
    }

    /// Writes straight into a scratch folder that exists, with no manifest and no hashing.
    pub fn in_place(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), staging: None, files: BTreeMap::new() }
    }

    /// Writes conditions or settings.
    pub fn constant(&mut self, name: &str, words: WordSlice<'_>) -> Result<(), FileError> {
        if let Some((_, manifest)) = &mut self.staging {
            manifest.widths.insert(name.to_owned(), words.width());
        }
        self.append(words_file(name), words)
    }

    /// Appends the events of every port in `batch`.
    pub fn write(&mut self, batch: &Batch) -> Result<(), FileError> {
        batch.streams.iter().try_for_each(|stream| self.stream(stream))
    }

    /// Appends the events of one port.
    pub fn stream(&mut self, stream: &Stream) -> Result<(), FileError> {
        let events = (0..stream.events()).filter_map(|position| stream.range(position));
        let lengths: Result<Vec<u32>, _> = events.map(|range| range.len().try_into()).collect();
        let lengths = lengths.map_err(at(&self.folder))?;
        let total = lengths.iter().map(|&length| length as usize).sum();
        self.constant(&stream.name, stream.words.view().slice(0..total))?;
        self.append(lengths_file(&stream.name), Words::from_slice(LENGTH_WIDTH, &lengths).view())
    }

    fn append(&mut self, name: String, words: WordSlice<'_>) -> Result<(), FileError> {
        let path = self.folder.join(&name);
        check_name(&name).map_err(at(&self.folder))?;
        if !self.files.contains_key(&name) {
            let folder = self.staging.as_ref().map_or(&*self.folder, |(folder, _)| folder.path());
            let file = File::create_new(folder.join(&name)).map_err(at(&path))?;
            self.files.insert(name.clone(), BufWriter::with_capacity(1 << 16, file));
        }
        self.files.get_mut(&name).map_or(Ok(()), |file| write_hex(file, words)).map_err(at(&path))
    }

    /// Completes the set, and puts it in place of any earlier one.
    pub fn finish(mut self) -> Result<(), FileError> {
        for (name, file) in self.files {
            let path = self.folder.join(&name);
            let file = file.into_inner().map_err(at(&path))?;
            if let Some((staging, manifest)) = &mut self.staging {
                file.sync_all().map_err(at(&path))?;
                let hash = sha256(&staging.path().join(&name)).map_err(at(&path))?;
                manifest.files.insert(name, hash);
            }
        }
        let Some((staging, manifest)) = self.staging else { return Ok(()) };
        manifest.write(staging.path()).map_err(at(&self.folder))?;
        if !self.folder.exists() {
            return fs::rename(staging.path(), &self.folder).map_err(at(&self.folder));
        }
        let earlier = replaceable(&self.folder)?;
        replace(&self.folder, &earlier, staging.path(), &manifest).map_err(at(&self.folder))
    }
}

/// The old manifest goes only when the new one replaces it, before any new file arrives. A folder
/// caught halfway therefore disagrees with its manifest, and is refused.
fn replace(folder: &Path, earlier: &[PathBuf], staging: &Path, new: &Manifest) -> io::Result<()> {
    for path in earlier.iter().filter(|path| path.file_name() != staging.file_name()) {
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?;
    }
    let mut names = [manifest::FILE].into_iter().chain(new.files.keys().map(String::as_str));
    names.try_for_each(|name| fs::rename(staging.join(name), folder.join(name)))
}

/// What a new set would remove from a folder: the files that its manifest lists, sets inside it, and
/// what an interrupted writer left. Anything else there is an error.
fn replaceable(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(at(folder))?,
    };
    let manifest = Manifest::read(folder)?;
    let mut ours = Vec::new();
    for entry in entries {
        let entry = entry.map_err(at(folder))?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let is_ours = if entry.file_type().map_err(at(&path))?.is_dir() {
            let is_set = manifest.is_some() && path.join(manifest::FILE).exists();
            name.starts_with(STAGING_PREFIX) || is_set && replaceable(&path).map(|_| true)?
        } else if name == manifest::FILE {
            continue;
        } else {
            manifest
                .as_ref()
                .is_some_and(|manifest| name == LOG || manifest.files.contains_key(&name))
        };
        if !is_ours {
            return Err(at(folder)(format!(
                "it holds {name:?}, which is no part of a vector set that Lockstep wrote; \
                 choose a new or empty folder"
            )));
        }
        ours.push(path);
    }
    Ok(ours)
}
