//! Reads a vector set, and refuses one whose files disagree.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::manifest::Manifest;
use super::writer::STAGING_PREFIX;
use super::{LENGTH_WIDTH, at, lengths_file, words_file};
use crate::files::{self, FileError, FileFormat, HexReader, ReadOptions};
use crate::{AnyError, Batch, EventReader, Port, Stream, Words};

/// A vector set that agrees with its manifest, if it has one.
#[derive(Debug)]
pub struct SetReader {
    folder: PathBuf,
    manifest: Option<Manifest>,
    names: BTreeSet<String>,
}

impl SetReader {
    /// Opens a folder, and checks the hash of every file that its manifest lists.
    pub fn open(folder: &Path) -> Result<Self, FileError> {
        if folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGING_PREFIX))
        {
            return Err(at(folder)("this set was never finished"));
        }
        let mut set = Self::without_manifest(folder)?;
        set.manifest = Manifest::read(folder)?;
        set.manifest.as_ref().map_or(Ok(()), |manifest| manifest.verify(folder))?;
        Ok(set)
    }

    /// Opens a command's output folder, in which a `manifest.json` is just another extra file.
    pub fn without_manifest(folder: &Path) -> Result<Self, FileError> {
        let mut names = BTreeSet::new();
        for entry in fs::read_dir(folder).map_err(at(folder))? {
            let name = entry.map_err(at(folder))?.file_name();
            names.extend(
                name.to_str().and_then(|name| name.strip_suffix(".hex")).map(str::to_owned),
            );
        }
        Ok(Self { folder: folder.to_owned(), manifest: None, names })
    }

    /// The set's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The pipeline that the manifest names.
    pub fn pipeline(&self) -> Option<&str> {
        Some(&self.manifest.as_ref()?.pipeline)
    }

    /// The seed from which the manifest says that the events were generated.
    pub fn seed(&self) -> Option<u64> {
        self.manifest.as_ref()?.seed
    }

    /// The width that the manifest gives for a port or constant.
    pub fn width(&self, name: &str) -> Option<u32> {
        self.manifest.as_ref()?.widths.get(name).copied()
    }

    /// The ports and constants, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Whether the set has this port or constant.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The file of a port's or constant's words.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(words_file(name))
    }

    /// Whether a port has a `.len` file.
    pub fn has_lengths(&self, name: &str) -> bool {
        self.folder.join(lengths_file(name)).exists()
    }

    /// The number of events, if a port has a sound `.len` file.
    pub fn count_events(&self) -> Option<u64> {
        let mut lengths = self.names().find_map(|name| self.lengths(name).ok()?)?;
        std::iter::from_fn(|| lengths.next().transpose())
            .try_fold(0, |events, count| count.ok().map(|_| events + 1))
    }

    /// One SHA-256 that stands for all the set's words and lengths.
    pub fn sha256(&self) -> Result<String, FileError> {
        let mut hash = Sha256::new();
        for name in self.names().flat_map(|name| [words_file(name), lengths_file(name)]) {
            let path = self.folder.join(&name);
            let file = match self.manifest.as_ref().and_then(|manifest| manifest.files.get(&name)) {
                Some(verified) => verified.to_ascii_lowercase(),
                None if path.exists() => super::sha256(&path).map_err(at(&path))?,
                None => continue,
            };
            hash.update(format!("{file}  {name}\n"));
        }
        Ok(hex::encode(hash.finalize()))
    }

    /// The words of conditions or settings, if the set has them.
    pub fn constant(&self, name: &str, width: u32) -> Result<Option<Words>, FileError> {
        if !self.has(name) {
            return Ok(None);
        }
        let mut words = Words::new(width);
        self.words(name, width)?.read(&mut words, usize::MAX)?;
        match words.view().first_unknown() {
            Some(index) => Err(at(&self.path(name))(format!("word {index} has unknown bits"))),
            None => Ok(Some(words)),
        }
    }

    /// Streams the events of these ports, all of which the set must have.
    pub fn events(&self, ports: &[Port]) -> Result<impl EventReader + use<>, FileError> {
        let column = |port: &Port| {
            let words = self.words(&port.name, port.width())?;
            let source = match self.lengths(&port.name)? {
                Some(lengths) => Source::Counted(Box::new((words, lengths))),
                None => {
                    let options =
                        ReadOptions { format: Some(FileFormat::Memh), ..ReadOptions::default() };
                    Source::Framed(files::events(&self.path(&port.name), port, &options)?)
                }
            };
            let unwanted = Stream::new(&port.name, port.width());
            Ok(Column { path: self.path(&port.name), source, unwanted })
        };
        let columns = ports.iter().map(column).collect::<Result<_, FileError>>()?;
        Ok(Events { columns, read: 0, total: self.count_events() })
    }

    pub(super) fn words(&self, name: &str, width: u32) -> Result<HexReader, FileError> {
        let path = self.path(name);
        if !self.has(name) {
            return Err(at(&self.folder)(format!(
                "the port {name} is absent: there is no {name}.hex"
            )));
        }
        HexReader::new(File::open(&path).map_err(at(&path))?, &path, width)
    }

    pub(super) fn lengths(&self, name: &str) -> Result<Option<Lengths>, FileError> {
        if !self.has_lengths(name) {
            return Ok(None);
        }
        let path = self.folder.join(lengths_file(name));
        let reader = HexReader::new(File::open(&path).map_err(at(&path))?, &path, LENGTH_WIDTH)?;
        Ok(Some(Lengths { path, reader, word: Words::new(LENGTH_WIDTH) }))
    }
}

/// The counts in a `.len` file.
pub(super) struct Lengths {
    path: PathBuf,
    reader: HexReader,
    word: Words,
}

impl Lengths {
    pub fn next(&mut self) -> Result<Option<usize>, FileError> {
        self.word.truncate(0);
        self.reader.read(&mut self.word, 1)?;
        if self.word.view().first_unknown().is_some() {
            return Err(self.error("a count has unknown bits".to_owned()));
        }
        Ok(self.word.view().as_slice::<u32>().first().map(|&count| count as usize))
    }

    fn error(&self, cause: String) -> FileError {
        FileError::new(&self.path, Some(self.reader.line()), cause)
    }
}

enum Source {
    Counted(Box<(HexReader, Lengths)>),
    /// Split by the port's grammar, or else one event.
    Framed(Box<dyn EventReader>),
}

struct Column {
    path: PathBuf,
    source: Source,
    /// Takes the port's words when a batch has no stream for them.
    unwanted: Stream,
}

impl Column {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        let (words, lengths) = match &mut self.source {
            Source::Framed(events) => return events.read(batch),
            Source::Counted(readers) => &mut **readers,
        };
        self.unwanted.clear();
        let name = self.unwanted.name.clone();
        let Some(count) = lengths.next()? else {
            if words.read(&mut self.unwanted.words, 1)? == 0 {
                return Ok(false);
            }
            let cause = format!("the words from here on are beyond those that {name}.len counts");
            return Err(FileError::new(&self.path, Some(words.line()), cause).into());
        };
        let stream = batch.stream_mut(&name).unwrap_or(&mut self.unwanted);
        let found = words.read(&mut stream.words, count)?;
        if found < count {
            let cause = format!("it counts {count} words, but {name}.hex has only {found} more");
            return Err(lengths.error(cause).into());
        }
        stream.end_event();
        Ok(true)
    }
}

struct Events {
    columns: Vec<Column>,
    read: u64,
    total: Option<u64>,
}

impl EventReader for Events {
    fn ports(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.unwanted.name.clone()).collect()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        let (mut ended, mut going_on) = (None, None);
        for column in &mut self.columns {
            let side = if column.read(batch)? { &mut going_on } else { &mut ended };
            *side = Some(&*column);
        }
        if let (Some(ended), Some(going_on)) = (ended, going_on) {
            let (name, other, events) = (&ended.unwanted.name, &going_on.unwanted.name, self.read);
            let cause = match ended.source {
                Source::Counted(_) => {
                    format!("{name}.len ends after event count {events}, but {other} goes on")
                }
                Source::Framed(_) => format!(
                    "{other} has more events than the {events} here: is {name}.len missing?"
                ),
            };
            return Err(at(&ended.path)(cause).into());
        }
        self.read += 1;
        Ok(going_on.is_some())
    }

    fn events(&self) -> Option<u64> {
        self.total
    }

    fn place(&self, port: &str) -> String {
        let column = self.columns.iter().find(|column| column.unwanted.name == port);
        column.or(self.columns.first()).map_or_else(String::new, |column| match &column.source {
            Source::Counted(readers) => format!("{}:{}", column.path.display(), readers.0.line()),
            Source::Framed(events) => events.place(port),
        })
    }

    fn notes(&self) -> Vec<String> {
        let notes = self.columns.iter().flat_map(|column| match &column.source {
            Source::Counted(_) => Vec::new(),
            Source::Framed(events) => events.notes(),
        });
        notes.collect()
    }
}
