//! A file's bytes, decompressed, as lines or in blocks.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::open::{Bytes, decompressed, without_utf16};
use super::{FileError, MAX_LINE, Parsed, ReadOptions};

/// The bytes read at a time. The first block is also what a format is recognised by.
const BLOCK: usize = 256 << 10;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Input {
    pub path: PathBuf,
    bytes: Bytes,
    /// Whether the path is that of a regular file that holds just these bytes.
    is_plain: bool,
    /// The bytes taken from the file, before any decompression, and all that it has if it is regular.
    progress: (Arc<AtomicU64>, Option<u64>),
    block: usize,
    buffer: Vec<u8>,
    taken: usize,
    ended: bool,
    ends_with_a_blank: bool,
    /// The bytes that have passed through the buffer.
    size: usize,
    /// The number of the line last taken; 0 before the first, and in a binary file.
    pub line: u64,
}

/// A line, without the white space at its ends.
pub(super) struct Line<'a> {
    pub number: u64,
    pub text: Cow<'a, str>,
}

/// Counts the bytes that pass through it.
pub(super) struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Seek> Seek for Counted<R> {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Ordering::Relaxed))
    }
}

impl Input {
    /// Opens a file, or standard input if the path is `-`.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, FileError> {
        if path == Path::new("-") {
            return Self::new(io::stdin(), None, Path::new("standard input"), options);
        }
        let file = File::open(path).map_err(|cause| FileError::new(path, None, cause))?;
        let length = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Self::new(file, length, path, options)
    }

    /// `length` is given if `path` is a regular file.
    pub fn new(
        bytes: impl Read + Send + 'static,
        length: Option<u64>,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<Self, FileError> {
        let taken = Arc::default();
        let (bytes, is_plain) = decompressed(Counted(bytes, Arc::clone(&taken)))
            .map_err(|cause| FileError::new(path, None, cause))?;
        // Bare binary words may begin with the bytes of a byte order mark.
        let is_binary =
            options.byte_order.is_some() || options.format.is_some_and(|it| !it.is_text());
        let mut input = Self {
            path: path.to_owned(),
            bytes: if is_binary { bytes } else { without_utf16(bytes) },
            is_plain: is_plain && length.is_some(),
            progress: (taken, length),
            block: options.block.unwrap_or(BLOCK),
            buffer: Vec::new(),
            taken: 0,
            ended: false,
            ends_with_a_blank: false,
            size: 0,
            line: 0,
        };
        input.fill().map_err(|cause| input.error(cause))?;
        Ok(input)
    }

    /// An error in the line last taken.
    pub fn error(&self, cause: impl ToString) -> FileError {
        FileError::new(&self.path, Some(self.line).filter(|&line| line > 0), cause)
    }

    /// The bytes taken from the file so far, and all that it has if that is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let (taken, all) = (self.progress.0.load(Ordering::Relaxed), self.progress.1);
        (taken.min(all.unwrap_or(taken)), all)
    }

    /// The bytes read so far, after any decompression.
    pub fn size(&self) -> usize {
        self.size.max(self.progress().0 as usize)
    }

    /// Makes what is read from a [`Self::seekable`] file count as this one's progress.
    pub fn counted(&self, file: File) -> Counted<File> {
        Counted(file, Arc::clone(&self.progress.0))
    }

    /// The file opened again, if it holds just these bytes.
    pub fn reopen(&self) -> Option<File> {
        self.is_plain.then(|| File::open(&self.path).ok())?
    }

    /// All the bytes as a file to seek in: the file itself, or else a temporary copy.
    pub fn seekable(&mut self) -> Parsed<File> {
        if let Some(file) = self.reopen() {
            return Ok(file);
        }
        let no_copy = |cause| format!("it cannot be unpacked into a temporary file: {cause}");
        let mut copy = tempfile::tempfile().map_err(no_copy)?;
        while !self.pending().is_empty() || self.fill()? {
            copy.write_all(self.pending()).map_err(no_copy)?;
            self.taken = self.buffer.len();
        }
        copy.rewind().map_err(no_copy)?;
        Ok(copy)
    }

    /// The bytes that have been read and not yet taken.
    pub fn pending(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    /// The pending bytes as text, without a word that the end of the block may have cut.
    pub fn head(&self) -> Cow<'_, str> {
        let bytes = self.pending().strip_prefix(BYTE_ORDER_MARK).unwrap_or(self.pending());
        let cut = bytes.iter().rposition(u8::is_ascii_whitespace).filter(|_| !self.ended);
        text_of(&bytes[..cut.unwrap_or(bytes.len())])
    }

    pub fn advance(&mut self, bytes: usize) {
        self.taken += bytes;
    }

    /// Whether the pending bytes are the last.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// Whether the last byte read is white space.
    pub fn ends_with_a_blank(&self) -> bool {
        self.ends_with_a_blank
    }

    pub fn skip_byte_order_mark(&mut self) {
        if self.pending().starts_with(BYTE_ORDER_MARK) {
            self.advance(BYTE_ORDER_MARK.len());
        }
    }

    /// Adds a block to the pending bytes. Gives `false` if there is no more.
    pub fn fill(&mut self) -> Parsed<bool> {
        if self.ended {
            return Ok(false);
        }
        self.buffer.drain(..self.taken);
        self.taken = 0;
        self.buffer.reserve(self.block);
        match self.bytes.by_ref().take(self.block as u64).read_to_end(&mut self.buffer) {
            Ok(count) => {
                self.ended = count < self.block;
                self.size += count;
                if count > 0 {
                    self.ends_with_a_blank =
                        self.buffer.last().is_some_and(u8::is_ascii_whitespace);
                }
                Ok(count > 0)
            }
            Err(cause) if cause.raw_os_error().is_some() => Err(cause.to_string()),
            Err(cause) => {
                if !self.buffer.contains(&0) {
                    self.line += memchr::memchr_iter(b'\n', &self.buffer).count() as u64 + 1;
                }
                Err(format!("the archive is damaged: {cause}"))
            }
        }
    }

    /// The next line that is not blank.
    #[inline]
    pub fn next_line(&mut self) -> Parsed<Option<Line<'_>>> {
        while let Some(length) = self.measure_line()? {
            let range = self.taken..self.taken + length;
            self.taken = after_ending(&self.buffer, range.end);
            self.line += 1;
            if !self.buffer[range.clone()].trim_ascii().is_empty() {
                let text = text_of(self.buffer[range].trim_ascii());
                return Ok(Some(Line { number: self.line, text }));
            }
        }
        Ok(None)
    }

    /// Gives `take` about a block of lines, which is faster than one at a time where they are short.
    /// Gives `false` if there is no more.
    #[inline(always)]
    pub fn some_lines(&mut self, mut take: impl FnMut(Line<'_>) -> Parsed<()>) -> Parsed<bool> {
        if self.measure_line()?.is_none() {
            return Ok(false);
        }
        let pending = &self.buffer[self.taken..];
        // A CR in the last byte may be the start of a CRLF.
        let last = memchr::memrchr2(b'\n', b'\r', &pending[..pending.len() - 1]);
        let length = last.map_or(pending.len(), |end| after_ending(pending, end));
        let (text, mut start) = (text_of(&pending[..length]), 0);
        for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]) {
            if start <= end && start < text.len() {
                let line = text[start..end].trim_ascii();
                start = after_ending(text.as_bytes(), end);
                self.line += 1;
                if !line.is_empty() {
                    take(Line { number: self.line, text: line.into() })?;
                }
            }
        }
        self.taken += length;
        Ok(true)
    }

    /// Reads until a whole line is pending, with the byte after it, and gives its length.
    #[inline]
    fn measure_line(&mut self) -> Parsed<Option<usize>> {
        let mut length = 0;
        loop {
            let rest = &self.pending()[length..];
            length += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            if length > MAX_LINE {
                self.line += 1;
                return Err(format!("the line is longer than the limit of {} MiB", MAX_LINE >> 20));
            }
            if length + 1 < self.pending().len() || !self.fill()? {
                return Ok((!self.pending().is_empty()).then_some(length));
            }
        }
    }
}

/// Where the next line starts, after one that ends at `end` with LF, CRLF, CR or nothing.
#[inline(always)]
fn after_ending(text: &[u8], end: usize) -> usize {
    (end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 }).min(text.len())
}

/// Bytes as text in which all white space is ASCII.
#[inline]
fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text.into(),
        _ => {
            let is_odd_blank = |c: char| c.is_whitespace() && !c.is_ascii();
            String::from_utf8_lossy(bytes).replace(is_odd_blank, " ").into()
        }
    }
}

/// The lines of some text as [`Input::next_line`] gives them.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(['\n', '\r']).map(str::trim_ascii).filter(|line| !line.is_empty())
}
