//! The `PORT.len` file that gives the events of a `PORT.hex` beside it.

use std::io::{self, Write};
use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::vec;

use super::digits::items;
use super::format::extension;
use super::input::Input;
use super::numbers::number;
use super::{Boundaries, FileError, Parsed, Radix, ReadOptions, VectorFile};

pub(super) struct Lengths {
    path: PathBuf,
    /// Where each event ends that has not been marked yet.
    ends: Peekable<vec::IntoIter<usize>>,
    total: usize,
    /// Whether a wrong total is only noted. In a comparison, lost and added words are findings.
    pub is_lenient: bool,
}

/// The name of the `.len` file that belongs to a `.hex` file, which may be compressed.
pub(super) fn path_beside(path: &Path) -> Option<PathBuf> {
    match extension(path).as_str() {
        "gz" | "xz" => path_beside(&path.with_extension("")),
        "hex" => Some(path.with_extension("len")),
        _ => None,
    }
}

/// That file if it exists, compressed or not.
pub(super) fn found_beside(path: &Path) -> Option<PathBuf> {
    let plain = path_beside(path)?;
    ["len", "len.gz", "len.xz"]
        .map(|it| plain.with_extension(it))
        .into_iter()
        .find(|it| it.is_file())
}

fn read_ends(input: &mut Input) -> Parsed<Vec<usize>> {
    let (mut ends, mut end) = (Vec::new(), 0usize);
    input.skip_byte_order_mark();
    while let Some(line) = input.next_line()? {
        for count in items(&line.text) {
            end =
                end.saturating_add(number(count, Radix::Hex, "a count of words in hex")? as usize);
            ends.push(end);
        }
    }
    Ok(ends)
}

impl Lengths {
    pub fn beside(file: &mut VectorFile) -> Result<Option<Self>, FileError> {
        let Some(path) = found_beside(&file.path) else {
            return Ok(None);
        };
        let mut input = Input::open(&path, &ReadOptions::default())?;
        let ends = read_ends(&mut input).map_err(|cause| input.error(cause))?;
        let total = ends.last().copied().unwrap_or(0);
        file.boundaries = Boundaries::Numbered;
        Ok(Some(Self { path, ends: ends.into_iter().peekable(), total, is_lenient: false }))
    }

    /// Ends the events whose words have all been read.
    pub fn mark_events(&mut self, file: &mut VectorFile, goes_on: bool) -> Result<(), FileError> {
        let link = &mut file.links[0];
        let (read, held) = (link.words_read(), link.words.len());
        while let Some(end) = self.ends.next_if(|&end| end <= read || !goes_on) {
            link.ends.push(held.saturating_sub(read.saturating_sub(end)));
        }
        if goes_on || read == self.total {
            return Ok(());
        }
        link.end_packet();
        let cause =
            format!("it has {read} words, but {} counts {}", self.path.display(), self.total);
        if !self.is_lenient {
            return Err(FileError::new(&file.path, None, cause));
        }
        file.note(&cause);
        Ok(())
    }
}

/// The words of several links follow one another as one event.
pub(super) fn write(output: &mut impl Write, file: &VectorFile) -> io::Result<()> {
    match &file.links[..] {
        [link] => link.events().try_for_each(|event| writeln!(output, "{:08x}", event.len())),
        _ => writeln!(output, "{:08x}", file.word_count()),
    }
}
