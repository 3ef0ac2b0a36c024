//! The host's files, through semihosting. They stand in for a board's links.

use core::ffi::CStr;
use core::fmt::Arguments;

use semihosting::fs::File;
use semihosting::io::Read;

/// A text file, a byte at a time.
pub struct Bytes {
    file: File,
    buffer: [u8; 128],
    unread: core::ops::Range<usize>,
}

/// Calls `open` with a path as semihosting takes it.
pub fn with_path<T>(path: Arguments<'_>, open: impl FnOnce(&CStr) -> T) -> T {
    let path = heapless::format!(256; "{path}\0").expect("a path is too long");
    open(CStr::from_bytes_with_nul(path.as_bytes()).expect("a path holds a NUL"))
}

impl Bytes {
    /// # Panics
    /// If the file cannot be opened.
    pub fn open(path: Arguments<'_>) -> Self {
        let Ok(file) = with_path(path, |path| File::open(path)) else {
            panic!("cannot open {path}")
        };
        Self { file, buffer: [0; 128], unread: 0..0 }
    }

    /// The next line, of at most `LENGTH` bytes.
    pub fn line<const LENGTH: usize>(&mut self) -> Option<heapless::String<LENGTH>> {
        let (first, mut line) = (self.next()?, heapless::String::new());
        for byte in [first].into_iter().chain(self).take_while(|&byte| byte != b'\n') {
            line.push(byte.into()).expect("a line is too long");
        }
        Some(line)
    }
}

impl Iterator for Bytes {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        if self.unread.is_empty() {
            self.unread = 0..self.file.read(&mut self.buffer).expect("cannot read a file");
        }
        self.unread.next().map(|index| self.buffer[index])
    }
}
