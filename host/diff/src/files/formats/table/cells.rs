//! Cuts the rows of a table into cells.

use std::ops::Range;

use crate::files::digits::{each_mark, is_comment, items};
use crate::files::numbers::unit_of_time;

/// What stands between two cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Mark(u8),
    Blanks,
}

/// Cuts one row after another, with no allocation for each.
pub(super) struct Cells {
    separator: Separator,
    /// Where each cell of the last row lies, without its blanks and quotes.
    ranges: Vec<Range<usize>>,
    /// For each column of characters, how many. Vivado quotes them, and escapes none.
    pub characters: Vec<Option<usize>>,
}

/// A row's cells.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    line: &'a str,
    ranges: &'a [Range<usize>],
}

impl<'a> Row<'a> {
    /// A cell; empty if the row has no such cell.
    #[inline(always)]
    pub fn get(self, column: usize) -> &'a str {
        self.ranges.get(column).map_or("", |range| &self.line[range.clone()])
    }

    pub fn len(self) -> usize {
        self.ranges.len()
    }

    /// The cells, without the empty ones at the end.
    #[inline]
    pub fn filled(self) -> usize {
        self.ranges.iter().rposition(|range| !range.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        (0..self.filled()).map(move |column| self.get(column))
    }
}

impl Cells {
    pub fn new(separator: Separator) -> Self {
        Self { separator, ranges: Vec::new(), characters: Vec::new() }
    }

    #[inline]
    pub fn split<'a>(&'a mut self, line: &'a str) -> Row<'a> {
        self.ranges.clear();
        match self.separator {
            _ if is_comment(line) => {}
            Separator::Mark(mark) => {
                if !self.split_bare_cells(line.as_bytes(), mark) {
                    self.split_at_marks(line.as_bytes(), mark);
                }
            }
            Separator::Blanks => self.split_at_blanks(line),
        }
        Row { line, ranges: &self.ranges }
    }

    /// The fast path, for a row with no blank and no quote. Gives `false` for any other.
    #[inline(always)]
    fn split_bare_cells(&mut self, line: &[u8], mark: u8) -> bool {
        let mut start = 0;
        let is_bare = each_mark(line, mark, |end| {
            self.ranges.push(start..end);
            start = end + 1;
        });
        self.ranges.push(start..line.len());
        is_bare
    }

    fn split_at_marks(&mut self, line: &[u8], mark: u8) {
        self.ranges.clear();
        let is_blank = |&&byte: &&u8| (byte == b' ' || byte == b'\t') && byte != mark;
        let mut start = 0;
        while start <= line.len() {
            start += line[start..].iter().take_while(is_blank).count();
            let rest = &line[start..];
            let quoted =
                if rest.first() == Some(&b'"') { self.closing_quote(rest, mark) } else { None };
            let skipped = quoted.unwrap_or(0);
            let length = skipped + rest[skipped..].iter().take_while(|&&byte| byte != mark).count();
            self.ranges.push(match quoted {
                Some(quote) if self.characters_in_next().is_some() => start + 1..start + quote,
                Some(quote) => {
                    let cell = rest[1..quote].trim_ascii_start();
                    let first = start + quote - cell.len();
                    first..first + cell.trim_ascii_end().len()
                }
                None => start..start + rest[..length].trim_ascii_end().len(),
            });
            start += length + 1;
        }
    }

    /// How many characters the next cell has, if its column is one of characters.
    fn characters_in_next(&self) -> Option<usize> {
        *self.characters.get(self.ranges.len())?
    }

    /// Where the cell that `text` opens with a quote has its other one: the first before a separator.
    fn closing_quote(&self, text: &[u8], mark: u8) -> Option<usize> {
        let closes = |&at: &usize| {
            let mut after = text.iter().skip(at + 1).skip_while(|&&byte| byte == b' ');
            text.get(at) == Some(&b'"') && after.next().is_none_or(|&byte| byte == mark)
        };
        let quotes = memchr::memchr_iter(b'"', text).skip(1);
        self.characters_in_next().map(|count| count + 1).into_iter().chain(quotes).find(closes)
    }

    /// A unit or a range belongs to the item before it: `TIME (ns)`, `3382 ns`, `data [7:0]`.
    fn split_at_blanks(&mut self, line: &str) {
        for item in items(line) {
            let start = item.as_ptr().addr() - line.as_ptr().addr();
            let is_unit = |before: &Range<usize>| {
                line.as_bytes()[before.start].is_ascii_digit() && unit_of_time(item).is_some()
            };
            match self.ranges.last_mut() {
                Some(before) if item.starts_with(['(', '[']) || is_unit(before) => {
                    before.end = start + item.len();
                }
                _ => self.ranges.push(start..start + item.len()),
            }
        }
    }
}
