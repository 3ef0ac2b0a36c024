//! Memory prints of the CMS track finder's emulator. The marks between fields give a layout.
//!
//! ```text
//! BX = 000 Event : 1
//! 0x00 0110010|0000000|0100011111 0x64011F
//! ```

use lockstep_core::{Field, Layout};

use super::Parser;
use crate::files::digits::items;
use crate::files::input::Input;
use crate::files::numbers::number;
use crate::files::word::Word;
use crate::files::{Boundaries, FileFormat, Parsed, Place, Radix, VectorFile, quoted};
use crate::intern;

#[derive(Default)]
pub(super) struct Memprint {
    /// The number of the event being read. Most files count from 1, and some from 0.
    event: Option<u64>,
    /// The widths of the first row's fields, most significant first.
    fields: Vec<u32>,
    rows_differ: bool,
    /// The items in the first row, and whether the last of them is the word in hex.
    shape: Option<(usize, bool)>,
    binary: Word,
    hex: Word,
}

pub(super) fn recognise(lines: &[String]) -> Option<FileFormat> {
    let opens_an_event = |line: &String| line.starts_with("bx") && line.contains("event");
    lines.iter().any(opens_an_event).then_some(FileFormat::Memprint)
}

impl Memprint {
    pub fn new(file: &mut VectorFile) -> Self {
        file.boundaries = Boundaries::Numbered;
        Self::default()
    }

    fn begin_event(&mut self, line: &str, file: &mut VectorFile) -> Parsed<()> {
        let spaced = line.to_ascii_lowercase().replace(['=', ':'], " ");
        let ["bx", crossing, "event", event] = items(&spaced).collect::<Vec<_>>()[..] else {
            return Err(format!("{} is not like BX = 000 Event : 1", quoted(line)));
        };
        number(crossing, Radix::Binary, "a binary BX")?;
        let event = number(event, Radix::Decimal, "an event's number")?;
        match self.event.replace(event) {
            None => file.start_at(event.saturating_sub(1))?,
            Some(previous) if previous + 1 == event => file.links[0].end_event(),
            Some(previous) => {
                return Err(format!("this is event {event}, but {} is due", previous + 1));
            }
        }
        Ok(())
    }

    fn push_row(&mut self, row: &[&str], line: u64, file: &mut VectorFile) -> Parsed<()> {
        if self.event.is_none() {
            return Err("a row stands before the first BX line".into());
        }
        let last = row[row.len() - 1];
        let (items, has_hex) = *self.shape.get_or_insert((row.len(), !last.contains('|')));
        if row.len() != items {
            return Err(format!("the row has {} items, but the first has {items}", row.len()));
        }
        let (bin, address, binary) = match row[..items - usize::from(has_hex)] {
            [binary] => (None, None, binary),
            [address, binary] => (None, Some(address), binary),
            [bin, index, binary] => (Some(bin), Some(index), binary),
            _ => return Err("a row is an address, a word in binary, and that word in hex".into()),
        };
        let read =
            |text: Option<&str>, what| text.map(|it| number(it, Radix::Hex, what)).transpose();
        let (bin, address) = (read(bin, "a bin")?, read(address, "an address")?);
        self.binary.parse(&binary.replace('|', ""), Radix::Binary)?;
        let width = self.binary.width;
        self.binary.fit(width)?;
        if has_hex {
            self.hex.parse_hex(last)?;
            if self.hex.fit(width).is_err() || !self.binary.agrees_with(&mut self.hex) {
                return Err(format!("the word in binary is not {}", quoted(last)));
            }
        }
        let fields = binary.split('|').map(|field| field.len() as u32).filter(|&width| width > 0);
        if self.fields.is_empty() {
            self.fields.extend(fields);
        } else if !fields.eq(self.fields.iter().copied()) {
            self.rows_differ = true;
        }
        file.push(0, &mut self.binary, Place { bin, address, ..Place::on_line(line) })
    }

    /// Fields count from 1 at the left. One too wide for a [`Field`] is cut into `field2_1` and so on.
    fn layout(&self) -> Layout<'static> {
        let width: u32 = self.fields.iter().sum();
        let (mut fields, mut top) = (Vec::new(), width);
        for (number, &bits) in (1..).zip(&self.fields) {
            let bottom = top - bits;
            for part in 1..=bits.div_ceil(Field::MAX_WIDTH) {
                let is_cut = bits > Field::MAX_WIDTH;
                let name =
                    if is_cut { format!("field{number}_{part}") } else { format!("field{number}") };
                let width = (top - bottom).min(Field::MAX_WIDTH);
                top -= width;
                fields.push(Field::new(intern::text(&name), top, width));
            }
        }
        Layout::new("memprint", width, intern::fields(fields))
    }
}

impl Parser for Memprint {
    fn advance(&mut self, input: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        let Some(line) = input.next_line()? else {
            if self.event.is_some() {
                file.links[0].end_event();
            }
            if self.rows_differ {
                file.note("its rows mark different fields, so it gives no layout");
            } else if self.fields.len() > 1 {
                file.layout = Some(self.layout()).filter(|layout| layout.width <= file.width());
            }
            file.width_is_stated |= !self.fields.is_empty();
            return Ok(false);
        };
        let row: Vec<_> = items(&line.text).collect();
        match row.first().map(|item| item.as_bytes()) {
            None => {}
            Some([b'B' | b'b', b'X' | b'x', ..]) => self.begin_event(&line.text, file)?,
            Some(_) => self.push_row(&row, line.number, file)?,
        }
        Ok(true)
    }
}
