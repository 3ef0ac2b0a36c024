//! A file's bytes, decompressed, as lines or in blocks.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::open::{Input, decompressed, without_utf16};
use super::{FileError, FileFormat, MAX_LINE, Parsed, ReadOptions};

/// The bytes read at a time. The first block is also what a format is recognised by.
const BLOCK: usize = 256 << 10;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Source {
    pub path: PathBuf,
    input: Input,
    buffer: Vec<u8>,
    taken: usize,
    ended: bool,
    /// The bytes read so far.
    pub size: usize,
    /// The number of the line last taken; 0 before the first, and in a binary file.
    pub line: u64,
}

/// A line, without the white space at its ends.
pub(super) struct Line<'a> {
    pub number: u64,
    pub text: Cow<'a, str>,
}

impl Source {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, FileError> {
        let file = File::open(path).map_err(|cause| FileError::new(path, None, cause))?;
        Self::new(file, path, options)
    }

    pub fn new(
        input: impl Read + Send + 'static,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<Self, FileError> {
        let input = decompressed(input).map_err(|cause| FileError::new(path, None, cause))?;
        // Bare binary words may begin with the bytes of a byte order mark.
        let is_binary =
            options.byte_order.is_some() || options.format == Some(FileFormat::AtlasBinary);
        let input = if is_binary { input } else { without_utf16(input) };
        let path = path.to_owned();
        let mut source =
            Self { path, input, buffer: Vec::new(), taken: 0, ended: false, size: 0, line: 0 };
        source.fill().map_err(|cause| source.error(cause))?;
        Ok(source)
    }

    /// An error in the line last taken.
    pub fn error(&self, cause: impl ToString) -> FileError {
        FileError::new(&self.path, Some(self.line).filter(|&line| line > 0), cause)
    }

    /// The bytes that have been read and not yet taken.
    pub fn pending(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    /// The pending bytes as text, without a word that the end of the block may have cut.
    pub fn head(&self) -> Cow<'_, str> {
        let bytes = self.pending().strip_prefix(BYTE_ORDER_MARK).unwrap_or(self.pending());
        let cut = bytes.iter().rposition(u8::is_ascii_whitespace).filter(|_| !self.ended);
        String::from_utf8_lossy(&bytes[..cut.unwrap_or(bytes.len())])
    }

    pub fn advance(&mut self, bytes: usize) {
        self.taken += bytes;
    }

    /// Whether the pending bytes are the last.
    pub fn has_ended(&self) -> bool {
        self.ended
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
        self.buffer.reserve(BLOCK);
        match self.input.by_ref().take(BLOCK as u64).read_to_end(&mut self.buffer) {
            Ok(count) => {
                self.ended = count < BLOCK;
                self.size += count;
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
    pub fn next_line(&mut self) -> Parsed<Option<Line<'_>>> {
        while let Some(length) = self.measure_line()? {
            let range = self.taken..self.taken + length;
            let ending = if self.buffer[range.end..].starts_with(b"\r\n") { 2 } else { 1 };
            self.taken = (range.end + ending).min(self.buffer.len());
            self.line += 1;
            if !self.buffer[range.clone()].trim_ascii().is_empty() {
                let text = String::from_utf8_lossy(self.buffer[range].trim_ascii());
                return Ok(Some(Line { number: self.line, text }));
            }
        }
        Ok(None)
    }

    /// Reads until a whole line is pending, with the byte after it, and gives its length.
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
