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
use super::cell_run::Marks;
use super::frames::Frames;
use super::schedule::Schedule;
use crate::files::digits::items;
use crate::files::flags::PackedFlags;
use crate::files::input::{Input, Line, lines};
use crate::files::numbers::number;
use crate::files::word::Word;
use crate::files::{
    Boundaries, FileFormat, Flag, Level, Parsed, Place, Radix, ReadOptions, Sideband, VectorFile,
    quoted,
};

pub(super) struct Apx {
    frames: Frames,
    has_sideband: bool,
    /// What each known value of the sideband byte says; `None` if that is in doubt.
    marks: Box<[Option<Marks>; 256]>,
    meaning: Sideband,
    sideband: Word,
}

/// The sideband bit that means valid, and the flag of each of the others.
fn bits(meaning: Sideband) -> (u8, [(u8, Flag); 7]) {
    use Flag::{End, Error, Orbit, Spare, Start};
    let (valid, [a, b, c, d]) = match meaning {
        Sideband::Of2025 => (3, [(0, Orbit), (1, Start), (2, End), (4, Spare(4))]),
        _ => (0, [(1, Start), (2, Orbit), (3, End), (4, Error)]),
    };
    (valid, [a, b, c, d, (5, Spare(5)), (6, Spare(6)), (7, Spare(7))])
}

/// What a sideband byte says, given the mask of its unknown bits.
fn marks(meaning: Sideband, value: u8, unknown: u8) -> Option<Marks> {
    let level = |bit: u8| match unknown >> bit & 1 {
        0 => Level::from(value >> bit & 1 == 1),
        _ => Level::Unknown,
    };
    let (valid, flags) = bits(meaning);
    let flags =
        flags.iter().fold(PackedFlags::default(), |all, &(bit, flag)| all.with(flag, level(bit)));
    match meaning {
        Sideband::Ignored => Some(Marks::VALID),
        Sideband::Unstated
            if [valid, bits(Sideband::Of2025).0].map(level) == [Level::Low, Level::High] =>
        {
            None
        }
        _ => Some(Marks { valid: level(valid), flags: Some(flags), ..Marks::VALID }),
    }
}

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

/// Reads the header. Gives the links that it names, and whether it says that rows have sidebands.
fn header(input: &mut Input) -> Parsed<(Option<Vec<u32>>, Option<bool>)> {
    let head = input.head().into_owned();
    let mut has_sideband = None;
    for _ in lines(&head).take_while(|line| !line.starts_with(|c: char| c.is_ascii_digit())) {
        let Some(line) = input.next_line()? else { break };
        let text = line.text.to_ascii_lowercase();
        match heading(&text)[..] {
            ["sideband", "on"] => has_sideband = Some(true),
            ["sideband", "off"] => has_sideband = Some(false),
            ["linklabel" | "wordcnt" | "clk", ref labels @ ..] => {
                return Ok((Some(link_numbers(labels)), has_sideband));
            }
            _ if text.starts_with(['#', '=', '/']) => {}
            _ => return Err(format!("{} is not part of an APx header", quoted(&line.text))),
        }
    }
    Ok((None, has_sideband))
}

impl Apx {
    pub fn new(input: &mut Input, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        file.state_width(64);
        let (links, has_sideband) = header(input)?;
        let head = input.head();
        let mut rows = lines(&head).map(|line| items(line).skip(1).collect::<Vec<_>>());
        let first_row = rows.find(|cells| !cells.is_empty()).unwrap_or_default();
        let has_sideband = has_sideband.unwrap_or(match (&links, &first_row[..]) {
            _ if file.format == FileFormat::ApxWordcnt => false,
            (Some(links), cells) => cells.len() != links.len(),
            (None, [sideband, word, ..]) => sideband.len() < word.len(),
            (None, _) => false,
        });
        // With no header, the links count from 0.
        let unnamed = || (0..(first_row.len() >> u8::from(has_sideband)) as u32).collect();
        let frames = Frames::new(&links.unwrap_or_else(unnamed), &options.links, None, file)?;
        let is_flagged = file.format == FileFormat::Apx && has_sideband;
        let meaning = if is_flagged { options.sideband } else { Sideband::Ignored };
        match meaning {
            Sideband::Ignored => file.boundaries = Boundaries::None,
            Sideband::Unstated => {
                file.note("its sidebands are read in the layout of 2021; see --sideband")
            }
            _ => {}
        }
        let marks = Box::new(std::array::from_fn(|value| marks(meaning, value as u8, 0)));
        Ok(Self { frames, has_sideband, marks, meaning, sideband: Word::default() })
    }

    fn push_line(&mut self, line: Line<'_>, file: &mut VectorFile) -> Parsed<()> {
        let mut cells = items(&line.text);
        let Some(frame) = cells.next() else { return Ok(()) };
        let radix = if file.format == FileFormat::ApxClk { Radix::Decimal } else { Radix::Hex };
        let frame = Some(number(frame, radix, "a frame's number")?);
        let place = Place { frame, ..Place::on_line(line.number) };
        if !self.has_sideband {
            let parse = |[digits]: [&str; 1], word: &mut Word| {
                word.parse_hex(digits).map(|()| Marks::VALID)
            };
            return self.frames.push_row(place, cells, file, parse);
        }
        let mut any_set = 0;
        self.frames.push_row(place, cells, file, |[sideband, digits], word| {
            self.sideband.parse_hex(sideband)?;
            self.sideband
                .fit(8)
                .map_err(|_| format!("{} is not a sideband byte", quoted(sideband)))?;
            word.parse_hex(digits)?;
            let (value, unknown) = self.sideband.low_byte();
            any_set |= value | unknown;
            let known = self.marks[usize::from(value)];
            if unknown == 0 { known } else { marks(self.meaning, value, unknown) }.ok_or_else(|| {
                format!(
                    "the sideband {sideband} marks a valid word in the layout of 2025, and none in \
                     that of 2021: pass --sideband 2021 or --sideband 2025"
                )
            })
        })?;
        if any_set != 0 && file.format == FileFormat::ApxClk {
            file.note("every word counts in this format, and its sidebands are left out");
        }
        Ok(())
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
    fn advance(&mut self, input: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        let goes_on = input.some_lines(|line| self.push_line(line, file))?;
        self.frames.end_block(file);
        if !goes_on && file.frames > 0 && file.links.iter().all(|link| link.words_read() == 0) {
            file.note("no sideband marks its word as valid; see --sideband");
        }
        Ok(goes_on)
    }
}

/// Whether a sideband of this meaning has a bit for `flag`.
pub(super) fn holds(meaning: Sideband, flag: Flag) -> bool {
    bits(meaning).1.iter().any(|&(_, held)| held == flag)
}

pub(super) fn write(
    output: &mut impl Write,
    file: &VectorFile,
    meaning: Sideband,
) -> io::Result<()> {
    let (valid, flags) = bits(meaning);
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
            let set = flags.iter().map(|&(bit, flag)| u8::from(cell.flags.is_high(flag)) << bit);
            let sideband = set.sum::<u8>() | u8::from(cell.word.is_some()) << valid;
            write!(output, "    {sideband:#04x} 0x{}", cell.data(link))?;
        }
    }
    writeln!(output)
}
