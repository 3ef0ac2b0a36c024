//! Drives a format's parser: to the end of a file, or only as far as the caller needs.

use std::io::Read;
use std::path::Path;
use std::thread;

use super::detect::{Guess, guess, share_radix};
use super::formats::Parser;
use super::source::Source;
use super::{Boundaries, FileError, FileFormat, Link, MAX_WIDTH, ReadOptions, VectorFile};
use crate::Words;

/// A file that is being read.
pub(super) struct Reader {
    source: Source,
    /// `None` once the file has ended.
    parser: Option<Box<dyn Parser>>,
    pub file: VectorFile,
}

impl Reader {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, FileError> {
        let mut source = Source::open(path, options)?;
        let guess = match options.format {
            Some(format) => Guess::Plain(format),
            None => guess(&mut source, options)?,
        };
        Self::new(source, guess, options)
    }

    fn new(mut source: Source, guess: Guess, options: &ReadOptions) -> Result<Self, FileError> {
        if let Some(width) = options.width.filter(|width| !(1..=MAX_WIDTH).contains(width)) {
            return Err(source.error(format!("a word has 1 to {MAX_WIDTH} bits, not {width}")));
        }
        let format = guess.format().map_err(|cause| source.error(cause))?;
        let mut file = VectorFile::new(&source.path, format, options.width);
        let parser = format.parser(&mut source, &mut file, options);
        let parser = Some(parser.map_err(|cause| source.error(cause))?);
        Ok(Self { source, parser, file })
    }

    /// Reads some more. Gives `false` if the file had already ended.
    pub fn more(&mut self) -> Result<bool, FileError> {
        let Some(parser) = &mut self.parser else { return Ok(false) };
        self.file.size = self.source.size;
        if !self.file.width_is_stated && self.file.links.len() == 1 {
            self.file.afford(self.file.width()).map_err(|cause| self.source.error(cause))?;
        }
        let goes_on = parser.advance(&mut self.source, &mut self.file);
        if !goes_on.map_err(|cause| self.source.error(cause))? {
            self.parser = None;
            self.file.size = self.source.size;
            match self.file.boundaries {
                Boundaries::None => self.file.links.iter_mut().for_each(Link::end_event),
                Boundaries::Packets => self.file.links.iter_mut().for_each(Link::end_packet),
                Boundaries::Numbered => {}
            }
        }
        Ok(true)
    }

    /// The first link.
    pub fn link(&self) -> &Link {
        &self.file.links[0]
    }

    /// Reads until the first link has `count` words, or the file ends.
    pub fn need(&mut self, count: usize) -> Result<(), FileError> {
        while self.link().words.len() < count && self.more()? {}
        Ok(())
    }

    fn finish(mut self) -> Result<VectorFile, FileError> {
        while self.more()? {}
        Ok(self.file)
    }
}

/// Reads a whole file, which may be compressed with gzip or xz.
pub fn read(path: &Path, options: &ReadOptions) -> Result<VectorFile, FileError> {
    Reader::open(path, options)?.finish()
}

/// Reads two files that are to be compared, and gives their words the same width.
///
/// What one file leaves open, the other may settle: whether its digits are hex or binary, and how
/// many empty events it ends with. Two memories are both put in the order of their addresses.
pub fn read_pair(
    expected: &Path,
    actual: &Path,
    options: &ReadOptions,
) -> Result<[VectorFile; 2], FileError> {
    let (mut first, mut second) =
        (Source::open(expected, options)?, Source::open(actual, options)?);
    let chosen = options.format;
    let options = share_radix([&first, &second], options);
    let guesses = [guess(&mut first, &options[0])?, guess(&mut second, &options[1])?];
    let guesses = [0, 1].map(|side| guesses[side].beside(guesses[1 - side], chosen));
    let read_first = |guess| Reader::new(first, guess, &options[0])?.finish();
    let read_second = |guess| Reader::new(second, guess, &options[1])?.finish();
    let mut files = match guesses {
        [open @ Guess::HexOrBinary { .. }, known] => {
            let second = read_second(known)?;
            [read_first(open.settled_by(&second))?, second]
        }
        [known, open @ Guess::HexOrBinary { .. }] => {
            let first = read_first(known)?;
            let second = read_second(open.settled_by(&first))?;
            [first, second]
        }
        [one, other] => thread::scope(|scope| {
            let second = scope.spawn(move || read_second(other));
            Ok([read_first(one)?, second.join().expect("readers do not panic")?])
        })?,
    };
    reconcile(&mut files)?;
    Ok(files)
}

fn reconcile(files: &mut [VectorFile; 2]) -> Result<(), FileError> {
    let width = files[0].width().max(files[1].width());
    let numbered = files.iter().filter(|file| file.boundaries == Boundaries::Numbered);
    let events = numbered.map(|file| file.first_event as usize + file.links[0].ends.len()).max();
    let memories = files.iter().all(|file| file.links[0].place(0).address.is_some());
    for file in files {
        if width > file.width() {
            file.afford(width).map_err(|cause| FileError::new(&file.path, None, cause))?;
            file.widen(width);
        }
        let link = &mut file.links[0];
        if let (FileFormat::SimTable, Some(events)) = (file.format, events) {
            link.ends.resize(events.max(link.ends.len()), link.words.len());
        }
        if memories && file.boundaries == Boundaries::Numbered {
            link.rearrange(|link, indices| {
                indices.sort_by_key(|&index| (link.place(index).bin, link.place(index).address));
            });
        }
    }
    Ok(())
}

/// Streams the words of a hex list, in memory that does not grow with the file.
pub struct HexReader {
    reader: Reader,
    taken: usize,
    line: u64,
}

impl HexReader {
    /// Reads words of `width` bits from `input`. Errors name `path`.
    pub fn new(
        input: impl Read + Send + 'static,
        path: &Path,
        width: u32,
    ) -> Result<Self, FileError> {
        let options = ReadOptions { width: Some(width), ..ReadOptions::default() };
        let source = Source::new(input, path, &options)?;
        let reader = Reader::new(source, Guess::Plain(FileFormat::Memh), &options)?;
        Ok(Self { reader, taken: 0, line: 1 })
    }

    /// Appends `count` words, or as many as are left, and gives their number.
    pub fn read(&mut self, words: &mut Words, count: usize) -> Result<usize, FileError> {
        let mut done = 0;
        while done < count {
            if self.taken == self.reader.link().words.len() {
                self.reader.file.links[0].forget(std::mem::take(&mut self.taken), 0);
                self.reader.need(1)?;
            }
            let link = self.reader.link();
            let step = (count - done).min(link.words.len() - self.taken);
            if step == 0 {
                break;
            }
            if done == 0 {
                self.line = link.place(self.taken).line.unwrap_or(self.line);
            }
            words.append(link.words.view().slice(self.taken..self.taken + step));
            self.taken += step;
            done += step;
        }
        Ok(done)
    }

    /// The line at which the words last read began.
    pub fn line(&self) -> u64 {
        self.line
    }
}
