//! A Vivado ILA's waveform as CSV: a row for each clock and a column for each probe.
//!
//! ```text
//! Sample in Buffer,Sample in Window,TRIGGER,adc[11:0],valid
//! Radix - UNSIGNED,UNSIGNED,UNSIGNED,SIGNED,HEX
//! 0,0,0,-4,1
//! ```

use csv::StringRecord;

use super::Parser;
use crate::files::source::Source;
use crate::files::word::{Word, number};
use crate::files::{
    Boundaries, FileFormat, MAX_WIDTH, Parsed, Place, Radix, ReadOptions, VectorFile, quoted,
};

const SAMPLE: &str = "sample in buffer";
const NOT_PROBES: [&str; 3] = [SAMPLE, "sample in window", "trigger"];

pub(super) struct Ila(pub ReadOptions);

/// The columns that the user chose.
struct Columns {
    count: usize,
    sample: Option<usize>,
    data: usize,
    width: u32,
    radix: Option<Radix>,
    valid: Vec<usize>,
    last: Option<usize>,
}

/// `lines` are the first few that are not blank, in lower case.
pub(super) fn recognise(lines: &[String]) -> Option<FileFormat> {
    let is_header = |line: &String| !line.starts_with(['#', '/']) && line.contains(SAMPLE);
    lines.iter().any(is_header).then_some(FileFormat::IlaCsv)
}

/// A heading's name, and the width of its range if it ends with one.
fn name_and_width(heading: &str) -> (&str, Option<u32>) {
    let ranged = || {
        let (name, range) = heading.strip_suffix(']')?.rsplit_once('[')?;
        let (left, right) = range.split_once(':')?;
        let (left, right) = (left.parse::<u32>().ok()?, right.parse::<u32>().ok()?);
        Some((name, Some(left.abs_diff(right).saturating_add(1))))
    };
    ranged().unwrap_or((heading, None))
}

/// The one column of this name, which may leave out the range, and then the path too.
fn find(header: &StringRecord, name: &str) -> Parsed<usize> {
    let shortened: [fn(&str) -> &str; 4] = [
        |heading| heading,
        |heading| name_and_width(heading).0,
        |heading| heading.rsplit('/').next().unwrap_or(heading),
        |heading| name_and_width(heading.rsplit('/').next().unwrap_or(heading)).0,
    ];
    for shorten in shortened {
        let is_named = |&column: &usize| shorten(&header[column]).eq_ignore_ascii_case(name);
        match (0..header.len()).filter(is_named).collect::<Vec<_>>()[..] {
            [] => {}
            [column] => return Ok(column),
            _ => return Err(format!("several columns are called {}", quoted(name))),
        }
    }
    Err(format!("no column is called {}; the probes are {}", quoted(name), list(header)))
}

fn probes(header: &StringRecord) -> impl Iterator<Item = (usize, &str)> {
    let is_probe = |heading: &str| !NOT_PROBES.contains(&heading.to_ascii_lowercase().as_str());
    header.iter().enumerate().filter(move |(_, heading)| is_probe(heading))
}

fn list(header: &StringRecord) -> String {
    probes(header).map(|(_, heading)| format!("{heading:?}")).collect::<Vec<_>>().join(", ")
}

impl Columns {
    fn new(header: &StringRecord, options: &ReadOptions) -> Parsed<Self> {
        if header.len() == 1 && header[0].contains([';', '\t']) {
            return Err("its columns are not separated by commas, as Vivado's are".into());
        }
        let data = match (&options.column, &probes(header).collect::<Vec<_>>()[..]) {
            (Some(name), _) => find(header, name)?,
            (None, &[(only, _)]) => only,
            (None, _) => return Err(format!("pass --column with one of {}", list(header))),
        };
        let width = name_and_width(&header[data]).1.or(options.width).unwrap_or(1);
        if width > MAX_WIDTH {
            return Err(format!("the column is wider than the limit of {MAX_WIDTH} bits"));
        }
        Ok(Self {
            count: header.len(),
            sample: find(header, SAMPLE).ok(),
            data,
            width,
            radix: options.radix.or((width == 1).then_some(Radix::Binary)),
            valid: options.valid.iter().map(|name| find(header, name)).collect::<Parsed<_>>()?,
            last: options.last.as_ref().map(|name| find(header, name)).transpose()?,
        })
    }

    fn take(&mut self, row: &StringRecord, line: u64, file: &mut VectorFile) -> Parsed<()> {
        if row.len() != self.count {
            return Err(format!("the row has {} cells, but the header {}", row.len(), self.count));
        }
        if row[self.sample.unwrap_or(0)].to_ascii_lowercase().starts_with("radix") {
            let name = row[self.data].rsplit([' ', '-']).next().unwrap_or_default();
            self.radix = Some(name.parse()?);
            return Ok(());
        }
        let sample = |column: usize| number(&row[column], Radix::Decimal, "a sample's number");
        let frame = self.sample.map(sample).transpose()?;
        if let Some(frame) = frame {
            if file.frames > 0 && frame != file.frames {
                return Err(format!("this is sample {frame}, but {} is due", file.frames));
            }
            file.frames = frame.saturating_add(1);
        }

        let mut word = Word::default();
        match self.radix.ok_or("the file has no radix row: pass --radix")? {
            Radix::Hex => word.parse_hex(&row[self.data])?,
            radix => word.parse(&row[self.data], radix)?,
        }
        word.fit(self.width)?;
        let valid =
            self.valid.iter().map(|&column| flag(&row[column])).collect::<Parsed<Vec<_>>>()?;
        if valid.contains(&Some(false)) {
            return Ok(());
        }
        if valid.contains(&None) {
            word.set_unknown(self.width.min(file.width()));
        }
        file.push(0, &mut word, Place { frame, ..Place::on_line(line) })?;
        if self.last.map(|column| flag(&row[column])).transpose()? == Some(Some(true)) {
            file.links[0].end_packet();
        }
        Ok(())
    }
}

/// A one-bit probe's value, which is `None` if it is unknown.
fn flag(cell: &str) -> Parsed<Option<bool>> {
    match cell {
        "0" => Ok(Some(false)),
        "1" | "-1" => Ok(Some(true)),
        "x" | "X" | "z" | "Z" | "u" | "U" => Ok(None),
        _ => Err(format!("{} is neither 0 nor 1", quoted(cell))),
    }
}

impl Parser for Ila {
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        // The CSV reader's own line numbers go astray at blank lines and CRLF.
        let (mut text, mut numbers) = (String::new(), Vec::new());
        while let Some(line) = source.next_line()? {
            if super::items(&line.text).next().is_some() {
                text.extend([&*line.text, "\n"]);
                numbers.push(line.number);
            }
        }
        let mut csv = csv::ReaderBuilder::new();
        csv.has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut chosen: Option<Columns> = None;
        for row in csv.from_reader(text.as_bytes()).records() {
            let row = row.map_err(|cause| cause.to_string())?;
            source.line = row.position().map_or(0, |at| numbers[at.line() as usize - 1]);
            match &mut chosen {
                _ if row.iter().all(str::is_empty) => {}
                Some(columns) => columns.take(&row, source.line, file)?,
                None => file.state_width(chosen.insert(Columns::new(&row, &self.0)?).width),
            }
        }
        if self.0.last.is_some() {
            file.boundaries = Boundaries::Packets;
            file.note("a capture may start and end in the middle of an event");
        }
        Ok(false)
    }
}
