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
use super::cell_run::Marks;
use super::frames::Frames;
use super::schedule::Schedule;
use crate::files::digits::items;
use crate::files::flags::PackedFlags;
use crate::files::input::{Input, Line};
use crate::files::numbers::number;
use crate::files::word::Word;
use crate::files::{
    FileFormat, Flag, Level, Parsed, Place, Radix, ReadOptions, VectorFile, quoted,
};

const HEADINGS: [&str; 4] = ["board", "id", "metadata", "quad/chan"];

pub(super) struct Emp(Frames);

pub(super) fn recognise(lines: &[String]) -> Option<FileFormat> {
    match lines.iter().find_map(|line| heading(line).next())? {
        "board" | "quad/chan" => Some(FileFormat::EmpV1),
        "id" | "metadata" => Some(FileFormat::EmpV2),
        _ => None,
    }
}

/// The items of a line, where a colon may stand for a blank.
fn heading(line: &str) -> impl Iterator<Item = &str> {
    items(line).flat_map(|item| item.split(':')).filter(|item| !item.is_empty())
}

impl Emp {
    pub fn new(input: &mut Input, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        if file.format == FileFormat::EmpV2 {
            file.state_width(64);
        }
        while let Some(line) = input.next_line()? {
            let mut items = heading(&line.text);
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

    fn push_line(&mut self, line: Line<'_>, file: &mut VectorFile) -> Parsed<()> {
        let mut heading = heading(&line.text);
        let frame = match (heading.next(), heading.next()) {
            (None, _) => return Ok(()),
            (Some(keyword), Some(frame)) if keyword.eq_ignore_ascii_case("frame") => frame,
            _ => return Err(format!("{} is not a Frame line", quoted(&line.text))),
        };
        let rest = &line.text[frame.as_ptr().addr() + frame.len() - line.text.as_ptr().addr()..];
        let cells = items(rest.trim_start().trim_start_matches(':'));
        let frame = Some(number(frame, Radix::Decimal, "a frame's number")?);
        let place = Place { frame, ..Place::on_line(line.number) };
        match file.format {
            FileFormat::EmpV1 => self.0.push_row(place, cells, file, v1_cell),
            _ => self.0.push_row(place, cells, file, v2_cell),
        }
    }
}

impl Parser for Emp {
    fn advance(&mut self, input: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        let goes_on = input.some_lines(|line| self.push_line(line, file))?;
        self.0.end_block(file);
        Ok(goes_on)
    }
}

#[inline(always)]
fn v1_cell([cell]: [&str; 1], word: &mut Word) -> Parsed<Marks> {
    let (strobe, valid, length) = match *cell.as_bytes() {
        [valid, b'v' | b'V', ..] => (b'1', valid, 2),
        [strobe, b's' | b'S', valid, b'v' | b'V', ..] => (strobe, valid, 4),
        _ => (0, 0, 0),
    };
    let Some((strobe, valid)) = Level::of_digit(strobe).zip(Level::of_digit(valid)) else {
        return Err(format!("{} is not an emp-v1 cell", quoted(cell)));
    };
    word.parse(&cell[length..], Radix::Hex)?;
    Ok(Marks { valid, strobe, flags: None })
}

#[inline(always)]
fn v2_cell([flags, digits]: [&str; 2], word: &mut Word) -> Parsed<Marks> {
    let Some(marks) = v2_marks(flags) else {
        return Err(format!("{} is not an emp-v2 cell", quoted(&format!("{flags} {digits}"))));
    };
    word.parse(digits, Radix::Hex)?;
    Ok(marks)
}

#[inline(always)]
fn v2_marks(flags: &str) -> Option<Marks> {
    let (strobe, [orbit, start, end, valid]) = match flags.as_bytes().split_last_chunk()? {
        ([], &flags) => (b'1', flags),
        (&[strobe], &flags) => (strobe, flags),
        _ => return None,
    };
    let level = Level::of_digit;
    let flags = PackedFlags::default()
        .with(Flag::Orbit, level(orbit)?)
        .with(Flag::Start, level(start)?)
        .with(Flag::End, level(end)?);
    Some(Marks { valid: level(valid)?, strobe: level(strobe)?, flags: Some(flags) })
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
            write!(output, " {}v{}", u8::from(cell.word.is_some()), cell.data(link))?;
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
            let level = |flag| cell.flags.level(flag).unwrap_or(Level::Low);
            let [orbit, start, end] = [Flag::Orbit, Flag::Start, Flag::End].map(level);
            let valid = u8::from(cell.word.is_some());
            write!(output, "  {orbit}{start}{end}{valid} {}", cell.data(link))?;
        }
    }
    writeln!(output)
}
