//! Link files of the CMS APx boards, in three dialects.
//!
//! ```text
//! #Sideband ON                ==================          # CLK  Link 0
//! #LinkLabel LINK_00          WordCnt LINK_00             10     0x00 0x0000000000000001
//! #BeginData                  #BeginData
//! 0x000a 0x03 0x0000...01     0x000a 0x0000...01
//! ```

use std::io::{self, Write};

use super::Parser;
use super::frames::{Frames, Marks, Schedule, data};
use crate::files::source::Source;
use crate::files::word::{Word, number};
use crate::files::{
    Boundaries, FileFormat, Flags, Parsed, Place, Radix, ReadOptions, Sideband, VectorFile, quoted,
};

pub(super) struct Apx {
    frames: Frames,
    /// `None` until the first row, if the header does not say.
    has_sideband: Option<bool>,
    meaning: Sideband,
    sideband: Word,
}

/// `lines` are the first few that are not blank, in lower case.
pub(super) fn recognise(lines: &[String]) -> Option<FileFormat> {
    lines.iter().find_map(|line| match heading(line)[..] {
        ["linklabel", ..] | ["sideband", "on" | "off"] => Some(FileFormat::Apx),
        ["wordcnt", link, ..] if link.starts_with("link") => Some(FileFormat::ApxWordcnt),
        ["clk", link, ..] if link.starts_with("link") => Some(FileFormat::ApxClk),
        _ => None,
    })
}

fn heading(line: &str) -> Vec<&str> {
    line.trim_start_matches('#').split_whitespace().collect()
}

impl Apx {
    pub fn new(source: &mut Source, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        file.state_width(64);
        let mut has_sideband = None;
        while let Some(line) = source.next_line()? {
            let text = line.text.to_ascii_lowercase();
            match heading(&text)[..] {
                ["sideband", "on"] => has_sideband = Some(true),
                ["sideband", "off"] => has_sideband = Some(false),
                ["linklabel" | "wordcnt" | "clk", ref labels @ ..] => {
                    let frames = Frames::new(&link_numbers(labels), &options.links, None, file)?;
                    let is_flagged = file.format == FileFormat::Apx;
                    let meaning = if is_flagged { options.sideband } else { Sideband::Ignored };
                    return Ok(Self { frames, has_sideband, meaning, sideband: Word::default() });
                }
                _ if text.starts_with(['#', '=', '/']) => {}
                _ => return Err(format!("{} is not part of an APx header", quoted(&line.text))),
            }
        }
        Err("the header names no link".into())
    }

    fn marks(&mut self, text: &str) -> Parsed<Marks> {
        self.sideband.parse_hex(text)?;
        self.sideband.fit(8).map_err(|_| format!("{} is not a sideband byte", quoted(text)))?;
        let Some([valid, start, orbit, end, error]) = masks(self.meaning) else {
            return Ok(Marks::VALID);
        };
        let is_set = |mask: u8| self.sideband.value[0] & mask != 0;
        let is_known = self.sideband.unknown.first().is_none_or(|unknown| unknown & valid == 0);
        let [start, orbit, end, error] = [start, orbit, end, error].map(is_set);
        let flags = Some(Flags { start, end, orbit, error });
        Ok(Marks { valid: is_known.then(|| is_set(valid)), flags, ..Marks::VALID })
    }
}

/// The sideband bits for valid, start, start of orbit, end and error.
fn masks(meaning: Sideband) -> Option<[u8; 5]> {
    match meaning {
        Sideband::Of2021 => Some([0x01, 0x02, 0x04, 0x08, 0x10]),
        Sideband::Of2025 => Some([0x08, 0x02, 0x01, 0x04, 0]),
        Sideband::Ignored => None,
    }
}

/// The numbers in labels such as `LINK_07` or `Link 7`; the columns' positions if some have none.
fn link_numbers(labels: &[&str]) -> Vec<u32> {
    let labels = labels.iter().filter(|&&label| label != "link");
    let number = |label: &&str| label.trim_start_matches("link").trim_matches('_').parse().ok();
    let numbers: Option<_> = labels.clone().map(number).collect();
    numbers.unwrap_or_else(|| (0..labels.count() as u32).collect())
}

impl Parser for Apx {
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        let Some(line) = source.next_line()? else {
            if file.frames > 0 && file.links.iter().all(|link| link.words_read() == 0) {
                file.note("no sideband marks its word as valid; see --sideband");
            }
            return Ok(false);
        };
        let items = super::items(&line.text);
        let [frame, cells @ ..] = &items.collect::<Vec<_>>()[..] else { return Ok(true) };
        let has_sideband = *self.has_sideband.get_or_insert(match file.format {
            FileFormat::ApxWordcnt => false,
            _ => cells.len() != self.frames.columns(),
        });
        if !has_sideband || self.meaning == Sideband::Ignored {
            file.boundaries = Boundaries::None;
        }
        let radix = if file.format == FileFormat::ApxClk { Radix::Decimal } else { Radix::Hex };
        let frame = Some(number(frame, radix, "a frame's number")?);
        let per_cell = 1 + usize::from(has_sideband);
        let place = Place { frame, ..Place::on_line(line.number) };
        self.frames.begin_row(place, cells.len(), per_cell, file)?;
        for (column, cell) in cells.chunks(per_cell).enumerate() {
            let marks = if has_sideband { self.marks(cell[0])? } else { Marks::VALID };
            self.frames.word.parse_hex(cell[per_cell - 1])?;
            self.frames.push(column, marks, file)?;
        }
        Ok(true)
    }
}

pub(super) fn write(
    output: &mut impl Write,
    file: &VectorFile,
    meaning: Sideband,
) -> io::Result<()> {
    let masks = masks(meaning).or(masks(Sideband::Of2021)).unwrap_or_default();
    write!(output, "#Sideband ON\n#LinkLabel")?;
    for link in &file.links {
        write!(output, "                LINK_{:02}    ", link.number.unwrap_or(0))?;
    }
    write!(output, "\n#BeginData")?;
    let schedule = Schedule::new(file);
    for frame in 0..schedule.frames {
        write!(output, "\n{frame:#06x}")?;
        for (position, link) in file.links.iter().enumerate() {
            let cell = schedule.cell(position, frame);
            let flags = cell.map(|cell| cell.flags).unwrap_or_default();
            let set = [cell.is_some(), flags.start, flags.orbit, flags.end, flags.error];
            let sideband: u8 = masks.iter().zip(set).map(|(mask, set)| mask * u8::from(set)).sum();
            write!(output, "    {sideband:#04x} 0x{}", data(link, cell))?;
        }
    }
    writeln!(output)
}
