//! Buffer files of the CMS EMP framework and the MP7.
//!
//! ```text
//! Board NAME                         ID: NAME
//!  Quad/Chan : q00c0                 Metadata: (strobe,) start of orbit, start of packet, ...
//!       Link : 000                         Link  000
//! Frame 0000 : 1v00000018            Frame 0000  0101 0000000000000018
//! ```

use std::io::{self, Write};

use super::Parser;
use super::frames::{Frames, Marks, Schedule, data};
use crate::files::source::Source;
use crate::files::word::number;
use crate::files::{FileFormat, Flags, Parsed, Place, Radix, ReadOptions, VectorFile, quoted};

const HEADINGS: [&str; 4] = ["board", "id", "metadata", "quad/chan"];

pub(super) struct Emp(Frames);

/// `lines` are the first few that are not blank, in lower case.
pub(super) fn recognise(lines: &[String]) -> Option<FileFormat> {
    match lines.iter().find_map(|line| items(line).next())? {
        "board" | "quad/chan" => Some(FileFormat::EmpV1),
        "id" | "metadata" => Some(FileFormat::EmpV2),
        _ => None,
    }
}

fn items(line: &str) -> impl Iterator<Item = &str> {
    super::items(line).flat_map(|item| item.split(':')).filter(|item| !item.is_empty())
}

impl Emp {
    pub fn new(source: &mut Source, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        if file.format == FileFormat::EmpV2 {
            file.state_width(64);
        }
        while let Some(line) = source.next_line()? {
            let mut items = items(&line.text);
            let keyword = items.next().unwrap_or_default().to_ascii_lowercase();
            if keyword == "link" {
                let link = |item: &str| {
                    item.parse().map_err(|_| format!("{} is not a link's number", quoted(item)))
                };
                let links = items.map(link).collect::<Parsed<Vec<u32>>>()?;
                return Frames::new(&links, &options.links, Some(0), file).map(Self);
            }
            if !keyword.is_empty() && !HEADINGS.contains(&keyword.as_str()) {
                return Err(format!("{} is not part of an EMP header", quoted(&line.text)));
            }
        }
        Err("the header has no Link line".into())
    }
}

impl Parser for Emp {
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        let Some(line) = source.next_line()? else { return Ok(false) };
        let items: Vec<_> = items(&line.text).collect();
        let (frame, cells) = match &items[..] {
            [] => return Ok(true),
            [keyword, frame, cells @ ..] if keyword.eq_ignore_ascii_case("frame") => (frame, cells),
            _ => return Err(format!("{} is not a Frame line", quoted(&line.text))),
        };
        let frame = Some(number(frame, Radix::Decimal, "a frame's number")?);
        let per_cell = if file.format == FileFormat::EmpV1 { 1 } else { 2 };
        self.0.begin_row(
            Place { frame, ..Place::on_line(line.number) },
            cells.len(),
            per_cell,
            file,
        )?;
        for (column, cell) in cells.chunks(per_cell).enumerate() {
            let parts = match cell {
                [flags, digits] => v2_marks(flags).map(|marks| (marks, *digits)),
                _ => v1_cell(cell[0]),
            };
            let (marks, digits) = parts.ok_or_else(|| {
                format!("{} is not an {} cell", quoted(&cell.join(" ")), file.format)
            })?;
            self.0.word.parse(digits, Radix::Hex)?;
            self.0.push(column, marks, file)?;
        }
        Ok(true)
    }
}

/// A flag's value, which is `None` if it is unknown.
fn flag(digit: u8) -> Option<Option<bool>> {
    match digit.to_ascii_lowercase() {
        b'0' | b'l' => Some(Some(false)),
        b'1' | b'h' => Some(Some(true)),
        b'u' | b'x' | b'z' | b'w' | b'-' => Some(None),
        _ => None,
    }
}

fn v1_cell(cell: &str) -> Option<(Marks, &str)> {
    let (flags, digits) = cell.split_once(['v', 'V'])?;
    let (strobe, valid) = match *flags.as_bytes() {
        [valid] => (b'1', valid),
        [strobe, b's' | b'S', valid] => (strobe, valid),
        _ => return None,
    };
    Some((Marks { valid: flag(valid)?, strobe: flag(strobe)?, flags: None }, digits))
}

fn v2_marks(flags: &str) -> Option<Marks> {
    let (strobe, [orbit, start, end, valid]) = match flags.as_bytes().split_last_chunk()? {
        ([], &flags) => (b'1', flags),
        (&[strobe], &flags) => (strobe, flags),
        _ => return None,
    };
    let is_set = |digit| flag(digit).map(|value| value == Some(true));
    let flags =
        Flags { orbit: is_set(orbit)?, start: is_set(start)?, end: is_set(end)?, error: false };
    Some(Marks { valid: flag(valid)?, strobe: flag(strobe)?, flags: Some(flags) })
}

pub(super) fn write_v1(output: &mut impl Write, file: &VectorFile) -> io::Result<()> {
    let numbers = || file.links.iter().map(|link| link.number.unwrap_or(0));
    write!(output, "Board lockstep\n Quad/Chan :")?;
    numbers().try_for_each(|link| write!(output, "        q{:02}c{}      ", link / 4, link % 4))?;
    write!(output, "\n      Link :")?;
    numbers().try_for_each(|link| write!(output, "         {link:03}       "))?;
    let schedule = Schedule::new(file);
    for frame in 0..schedule.frames {
        write!(output, "\nFrame {frame:04} :")?;
        for (position, link) in file.links.iter().enumerate() {
            let cell = schedule.cell(position, frame);
            write!(output, " {}v{}", u8::from(cell.is_some()), data(link, cell))?;
        }
    }
    writeln!(output)
}

pub(super) fn write_v2(output: &mut impl Write, file: &VectorFile) -> io::Result<()> {
    writeln!(output, "ID: lockstep")?;
    writeln!(output, "Metadata: (strobe,) start of orbit, start of packet, end of packet, valid")?;
    write!(output, "\n      Link  ")?;
    for link in &file.links {
        write!(output, "            {:03}        ", link.number.unwrap_or(0))?;
    }
    let schedule = Schedule::new(file);
    for frame in 0..schedule.frames {
        write!(output, "\nFrame {frame:04}  ")?;
        for (position, link) in file.links.iter().enumerate() {
            let cell = schedule.cell(position, frame);
            let flags = cell.map(|cell| cell.flags).unwrap_or_default();
            let [orbit, start, end, valid] =
                [flags.orbit, flags.start, flags.end, cell.is_some()].map(u8::from);
            write!(output, "  {orbit}{start}{end}{valid} {}", data(link, cell))?;
        }
    }
    writeln!(output)
}
