//! Tables with a header: a row for each clock or write, and a column for each signal. A test bench's
//! own table, a Vivado ILA export and a SignalTap export differ only in what stands around the names.
//!
//! ```text
//! count data done        Sample in Buffer,Sample in Window,TRIGGER,adc[11:0]    time unit: ns, d[1..0],
//!     1 beef    1        Radix - UNSIGNED,UNSIGNED,UNSIGNED,SIGNED              0, X,
//!     2 cafe    1        0,0,0,-4                                               1, 2,
//! ```

mod cells;
mod header;
mod notation;
mod writes;

use self::cells::{Cells, Row};
use self::header::Header;
use self::notation::Notation;
use self::writes::Writes;
use super::Parser;
use super::signals::{self, Handshake, listed, name_and_width, push_sample};
use crate::files::input::{Input, lines};
use crate::files::numbers::{number, picoseconds, unit_of_time};
use crate::files::word::Word;
use crate::files::{
    Boundaries, FileFormat, Level, MAX_WIDTH, Parsed, Place, Radix, ReadOptions, VectorFile, quoted,
};

pub(in crate::files) use writes::cover_events;

pub(super) struct Table {
    cells: Cells,
    columns: Columns,
    /// The width of the words' column, if the file gives it.
    width: Option<u32>,
    notation: Option<Notation>,
    handshake: Handshake,
    /// The ILA's capture windows, and the samples that it marks as not captured.
    windows: u64,
    gaps: u64,
    word: Word,
}

/// What each column that matters is for.
struct Columns {
    count: usize,
    data: usize,
    valid: Vec<usize>,
    last: Option<usize>,
    /// The time, and the unit that its heading gives.
    time: Option<(usize, String)>,
    /// An ILA's own columns.
    sample: Option<usize>,
    sample_in_window: Option<usize>,
    gap: Option<usize>,
    writes: Option<Writes>,
}

pub(super) fn recognise(lines: &[String]) -> Option<FileFormat> {
    let has_groups = lines.first()?.trim_start_matches('"').starts_with("groups:");
    let dialect = lines.iter().find_map(|line| header::dialect(line));
    dialect.or(has_groups.then_some(FileFormat::SignalTapCsv))
}

/// Whether some text has a header above its rows. `column` is the one that the user asked for.
pub(in crate::files) fn is_table(head: &str, column: Option<&str>) -> bool {
    Header::find(head, column).is_some()
}

/// Whether it also leaves the radix of its columns to the user.
pub(in crate::files) fn is_table_without_radix(head: &str, column: Option<&str>) -> bool {
    matches!(super::signature(head), None | Some(FileFormat::IlaCsv))
        && Header::find(head, column).is_some_and(|it| it.radixes.iter().all(String::is_empty))
}

impl Columns {
    fn new(header: &Header, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        let names = &header.names;
        let find = |name: &String| signals::find(names, name, "column", |column| column);
        let time = names.iter().enumerate().find_map(|(column, name)| {
            let unit =
                name.get(..4).filter(|it| it.eq_ignore_ascii_case("time")).map(|_| &name[4..])?;
            let unit = unit.trim_matches([' ', '\t', '_', '(', ')', '[', ']']);
            unit_of_time(unit).map(|_| (column, unit.to_owned()))
        });
        let (sample, sample_in_window) =
            (header.column("sample in buffer"), header.column("sample in window"));
        let gap = sample.and(header.gap());
        let writes = (file.format == FileFormat::SimTable).then(|| Writes::new(header, file));
        let valid: Vec<_> = options.valid.iter().map(find).collect::<Parsed<_>>()?;
        let last = options.last.as_ref().map(find).transpose()?;

        let trigger = sample.and(header.column("trigger"));
        let tap_time = (file.format == FileFormat::SignalTapCsv).then_some(0);
        let own =
            [sample, sample_in_window, trigger, gap, tap_time, last, time.as_ref().map(|it| it.0)];
        let mut own: Vec<_> = own.into_iter().flatten().chain(valid.iter().copied()).collect();
        own.extend(writes.iter().flat_map(Writes::columns));
        let is_probe = |column: &usize| !own.contains(column) && !names[*column].is_empty();
        let mut probes: Vec<_> = (0..names.len()).filter(is_probe).collect();
        let data = match (&options.column, &probes[..], writes.as_ref().and(header.column("data")))
        {
            (Some(name), ..) => find(name)?,
            (None, &[only], _) => only,
            (None, _, Some(data)) => {
                probes.retain(|&column| column != data);
                file.note(&format!(
                    "columns left out: {}",
                    listed(probes.iter().map(|&it| &names[it]))
                ));
                data
            }
            (None, _, None) => {
                return Err(format!(
                    "pass --column with one of {}",
                    listed(probes.iter().map(|&it| &names[it]))
                ));
            }
        };
        Ok(Self {
            count: names.len(),
            data,
            valid,
            last,
            time,
            sample,
            sample_in_window,
            gap,
            writes,
        })
    }

    /// Where a row stands: its line, its sample or else its count, and its time.
    #[inline]
    fn place(&self, row: Row<'_>, line: u64, file: &mut VectorFile) -> Parsed<Place> {
        let sample = self.sample.map(|it| number(row.get(it), Radix::Decimal, "a sample's number"));
        let counted = (file.format == FileFormat::SignalTapCsv).then_some(file.frames);
        let frame = sample.transpose()?.or(counted);
        if let Some(frame) = frame {
            if file.frames > 0 && frame != file.frames {
                return Err(format!("this is sample {frame}, but {} is due", file.frames));
            }
            file.frames = frame.saturating_add(1);
        }
        let time = self.time.as_ref().map(|(column, unit)| {
            let cell = row.get(*column);
            let amount = cell.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let own_unit = Some(&cell[amount.len()..]).filter(|unit| !unit.is_empty());
            picoseconds(amount.trim_end(), own_unit.unwrap_or(unit))
        });
        Ok(Place { frame, time: time.transpose()?, ..Place::on_line(line) })
    }
}

/// The level of a one-bit column. As a signed number, a set bit is -1.
#[inline]
fn level(cell: &str) -> Option<Level> {
    match *cell.as_bytes() {
        [digit] | [b'0', b'x' | b'X', digit] | [b'-', digit @ b'1'] => Level::of_digit(digit),
        _ => cell.to_ascii_lowercase().parse::<bool>().ok().map(Level::from),
    }
}

impl Table {
    pub fn new(input: &mut Input, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        let head = input.head().into_owned();
        let header =
            Header::find(&head, options.column.as_deref()).or_else(|| Header::first(&head));
        let header = header.ok_or("the table has no header")?;
        // An error in the header names its line, and not that of a radix row below it.
        let mut names_line = 0;
        for index in 0..header.lines {
            input.next_line()?;
            names_line = if index == header.names_at { input.line } else { names_line };
        }
        let rows_line = std::mem::replace(&mut input.line, names_line);
        let columns = Columns::new(&header, file, options)?;

        let is_capture = matches!(file.format, FileFormat::IlaCsv | FileFormat::SignalTapCsv);
        let width = name_and_width(&header.names[columns.data]).1;
        let width = width.or(is_capture.then(|| options.width.unwrap_or(1)));
        match width {
            Some(width) if width > MAX_WIDTH => {
                return Err(format!("the column is wider than the limit of {MAX_WIDTH} bits"));
            }
            Some(width) => file.state_width(width),
            None => {}
        }
        let mut cells = Cells::new(header.separator);
        cells.characters = header.characters();
        let notation = match header.radixes[columns.data].as_str() {
            "" if file.format == FileFormat::SimTable => Some(Notation::Digits(Radix::Hex)),
            "" => {
                let rows = lines(&head).skip(header.lines);
                let mut first: Vec<_> =
                    rows.map(|row| cells.split(row).get(columns.data).to_owned()).collect();
                first.retain(|cell| !cell.is_empty());
                Notation::shown_by(&first, width.or(options.width), file, options)?
            }
            name => Some(Notation::named(name)?),
        };
        if columns.last.is_some() && file.boundaries == Boundaries::None {
            file.boundaries = Boundaries::Packets;
            if is_capture {
                file.note("a capture may start and end in the middle of an event");
            }
        }
        input.line = rows_line;
        let handshake =
            Handshake::new(columns.valid.len(), file.format == FileFormat::SignalTapCsv);
        Ok(Self {
            cells,
            columns,
            width,
            notation,
            handshake,
            windows: 0,
            gaps: 0,
            word: Word::default(),
        })
    }

    #[inline]
    fn push_row(&mut self, text: &str, line: u64, file: &mut VectorFile) -> Parsed<()> {
        let (row, columns) = (self.cells.split(text), &self.columns);
        match row.filled() {
            0 => return Ok(()),
            filled if filled > columns.count || row.len() < columns.count => {
                return Err(format!(
                    "the row has {filled} cells, but the header {}",
                    columns.count
                ));
            }
            _ => {}
        }
        let mut place = columns.place(row, line, file)?;
        if columns.sample_in_window.is_some_and(|it| self.windows == 0 || row.get(it) == "0") {
            self.windows += 1;
            if file.boundaries == Boundaries::Packets {
                file.links[0].end_packet();
            }
        }
        if columns.gap.is_some_and(|gap| row.get(gap) == "1") {
            self.gaps += 1;
            return Ok(());
        }
        let mut flags = columns.valid.iter().chain(&columns.last).map(|&column| row.get(column));
        if let Some(cell) = flags.find(|cell| level(cell).is_none()) {
            return Err(format!("{} is neither 0 nor 1", quoted(cell)));
        }
        let valid =
            self.handshake.passes(columns.valid.iter().filter_map(|&it| level(row.get(it))));
        let (cell, last) = (row.get(columns.data), columns.last.and_then(|it| level(row.get(it))));
        // A test bench may leave the word out where it is not valid.
        if valid != Level::Low || !cell.is_empty() {
            Notation::parse(&mut self.notation, cell, self.width, &mut self.word)?;
        }
        if let Some(writes) = columns.writes.as_ref().filter(|_| valid != Level::Low) {
            place = writes.locate(row, place, file)?;
        }
        let last = last.filter(|_| file.boundaries == Boundaries::Packets);
        push_sample(file, &mut self.word, (valid, last), place)
    }

    fn finish(&self, file: &mut VectorFile) {
        let Self { windows, gaps, .. } = *self;
        if let Some(writes) = &self.columns.writes {
            writes.finish(file);
        }
        if let Some(Notation::Values(values)) = &self.notation {
            values.note(file);
        }
        let notes = [
            (windows > 1).then(|| {
                format!("it joins {windows} capture windows, and what passed between them is lost")
            }),
            (gaps > 0).then(|| {
                format!("samples left out because GAP marks them as not captured: {gaps}")
            }),
            self.handshake.note(),
        ];
        notes.iter().flatten().for_each(|note| file.note(note));
    }
}

impl Parser for Table {
    fn advance(&mut self, input: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        // A later write may replace a word, so a memory is read whole.
        let rows = if self.columns.writes.is_some() { usize::MAX } else { 256 };
        for _ in 0..rows {
            let Some(line) = input.next_line()? else {
                self.finish(file);
                return Ok(false);
            };
            self.push_row(&line.text, line.number, file)?;
        }
        Ok(true)
    }
}
