//! Finds the line that names a table's columns, below any title, and what separates them.

use super::cells::{Cells, Separator};
use crate::files::digits::is_comment;
use crate::files::formats::memory;
use crate::files::formats::signals::{matches, name_and_width};
use crate::files::input::lines;
use crate::files::word::Word;
use crate::files::{FileFormat, Radix};

/// The lines in which a header is looked for. SignalTap puts one for each bus above it.
const MAX_TITLE: usize = 1000;

pub(super) struct Header {
    /// The lines before the names, and those before the first row, not counting blank ones.
    pub names_at: usize,
    pub lines: usize,
    pub separator: Separator,
    pub names: Vec<String>,
    /// The name of each column's radix, in lower case; empty where the file gives none.
    pub radixes: Vec<String>,
}

/// The format that a tool's own heading shows. The line is in lower case.
pub(super) fn dialect(line: &str) -> Option<FileFormat> {
    let line = line.trim_start_matches('"');
    let is_timed = line.starts_with("time") && line.contains("s)");
    let has = |name| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name);
    if !line.starts_with(['#', '/']) && line.contains("sample in buffer") {
        Some(FileFormat::IlaCsv)
    } else if line.starts_with("time unit") {
        Some(FileFormat::SignalTapCsv)
    } else {
        let has_writes =
            has("addr") || has("data") && line.split_whitespace().next() == Some("time");
        (is_timed && (has("bx") || has_writes && !line.contains([',', ';'])))
            .then_some(FileFormat::SimTable)
    }
}

fn is_number(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) || is_word(cell)
}

fn is_word(cell: &str) -> bool {
    [Radix::Hex, Radix::Binary]
        .iter()
        .any(|&radix| Word::default().parse_number(cell, radix).is_ok())
}

/// Whether some text starts as a list of words does, with any comments and addresses among them.
fn is_list(head: &str) -> bool {
    memory::words_in(&head[..head.floor_char_boundary(4096)]).iter().take(100).all(|it| is_word(it))
}

/// Whether a line holds no cell: it is a comment, a rule, or separators alone.
fn is_filler(line: &str) -> bool {
    let is_drawn = |byte| b"-=+|:,; \t\"".contains(&byte);
    is_comment(line) || line.bytes().all(is_drawn) && (line.contains("---") || !line.contains('-'))
}

fn is_radix_row(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    line.trim_start_matches('"').starts_with("radix") || line.contains("radix - ")
}

impl Header {
    /// The header of a table, if the text is one. `column` is the one that the user asked for.
    pub fn find(head: &str, column: Option<&str>) -> Option<Self> {
        let lines: Vec<_> = lines(head).take(MAX_TITLE).collect();
        if let Some(at) =
            lines.iter().position(|line| dialect(&line.to_ascii_lowercase()).is_some())
        {
            return Some(Self::at(&lines, at).0);
        }
        let is_list = is_list(head);
        // Where no line fits the rows below it, the first with names is taken, and the fault is named.
        let mut unfit = None;
        for (at, line) in lines.iter().enumerate() {
            let (header, is_above_rows) = Self::at(&lines, at);
            let names = || header.names.iter().filter(|name| !name.is_empty());
            let has_words = names().any(|name| !is_number(name));
            let has_column =
                column.is_some_and(|column| !matches(&header.names, column).is_empty());
            let has_values =
                names().any(|name| name.starts_with(|c: char| c.is_ascii_digit() || c == '-'));
            let may_be_names = !is_list && !is_comment(line) && !has_values;
            let is_header = match names().count() {
                0 | 1 => may_be_names && has_column && has_words,
                _ if has_column => !has_values,
                _ => may_be_names && (has_words || header.separator != Separator::Blanks),
            };
            if is_header && is_above_rows.unwrap_or(has_column) {
                return Some(header);
            }
            if !has_words && !is_filler(line) {
                break;
            }
            if may_be_names && has_words && column.is_some() && (has_column || unfit.is_none()) {
                unfit = Some(header);
            }
        }
        unfit
    }

    /// The first line that is no comment, for a file that the user says is a table.
    pub fn first(head: &str) -> Option<Self> {
        let lines: Vec<_> = lines(head).take(MAX_TITLE).collect();
        Some(Self::at(&lines, lines.iter().position(|line| !is_filler(line))?).0)
    }

    /// A line taken as the header, and whether the first row, if there is one, has numbers to fit it.
    fn at(lines: &[&str], at: usize) -> (Self, Option<bool>) {
        let line = lines[at].trim_start_matches('#').trim_start_matches("//").trim_start();
        let before_rows = lines[at + 1..].iter().take_while(|it| is_filler(it) || is_radix_row(it));
        let end = at + 1 + before_rows.count();
        let first_row = lines.get(end);
        let count = |separator, line| Cells::new(separator).split(line).filled();
        let marks = |marks: &'static [u8]| {
            marks
                .iter()
                .filter(|mark| line.as_bytes().contains(mark))
                .map(|&it| Separator::Mark(it))
        };
        let separators = || marks(b",;|").chain([Separator::Blanks]).chain(marks(b"\t"));
        let fits = |&separator: &Separator| {
            first_row.is_some_and(|row| count(separator, row) == count(separator, line))
        };
        let separator =
            separators().find(fits).or(separators().next()).unwrap_or(Separator::Blanks);

        let mut cells = Cells::new(separator);
        let names: Vec<_> = cells.split(line).iter().map(str::to_owned).collect();
        let has_numbers = first_row.map(|row| {
            let row = cells.split(row);
            (row.len() > 1) == (names.len() > 1) && row.iter().any(is_number) && {
                separator != Separator::Blanks || row.len() == names.len()
            }
        });
        let mut header = Self {
            names_at: at,
            lines: end,
            separator,
            radixes: vec![String::new(); names.len()],
            names,
        };
        match lines[at + 1..end].iter().find(|line| is_radix_row(line)) {
            Some(row) => header.take_radix_row(row),
            None => header.take_groups(&lines[..at]),
        }
        (header, has_numbers)
    }

    /// Vivado gives each column's radix in a row. chipscopy leaves its `GAP` column out of that row.
    fn take_radix_row(&mut self, line: &str) {
        let mut cells = Cells::new(self.separator);
        let name = |cell: &str| cell.rsplit([' ', '-']).next().unwrap_or(cell).to_ascii_lowercase();
        self.radixes = cells.split(line).iter().map(name).collect();
        if let Some(gap) =
            self.gap().filter(|&gap| (gap..self.names.len()).contains(&self.radixes.len()))
        {
            self.radixes.insert(gap, String::new());
        }
        self.radixes.resize(self.names.len(), String::new());
    }

    /// SignalTap gives a bus's radix at the end of a line like `d[1..0] =, d[1], d[0], hex`.
    fn take_groups(&mut self, title: &[&str]) {
        let mut cells = Cells::new(self.separator);
        for line in title.iter().filter(|line| line.contains('=')) {
            let group = cells.split(line);
            let name = group.get(0).strip_suffix('=').map(str::trim_end);
            if let Some(column) = self.names.iter().position(|it| Some(it.as_str()) == name) {
                self.radixes[column] = group.iter().last().unwrap_or_default().to_ascii_lowercase();
            }
        }
    }

    /// The column of this heading, in any case.
    pub fn column(&self, heading: &str) -> Option<usize> {
        self.names.iter().position(|name| name.eq_ignore_ascii_case(heading))
    }

    /// The column in which chipscopy marks the samples that were not captured.
    pub fn gap(&self) -> Option<usize> {
        let gap = self.column("trigger")? + 1;
        (self.names.get(gap)? == "GAP").then_some(gap)
    }

    /// For each column of characters, how many a cell has.
    pub fn characters(&self) -> Vec<Option<usize>> {
        let count = |name: &String| name_and_width(name).1.unwrap_or(1).div_ceil(8) as usize;
        let columns = self.names.iter().zip(&self.radixes);
        columns.map(|(name, radix)| radix.contains("ascii").then(|| count(name))).collect()
    }
}
