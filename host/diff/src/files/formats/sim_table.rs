//! A VHDL test bench's record of the writes to a memory.
//!
//! ```text
//! TIME (ns)   BX   ADDR   DATA
//!   3382 ns    0   0x00   0x20007C3F31FE
//! ```

use std::collections::HashMap;

use super::Parser;
use crate::files::source::Source;
use crate::files::word::{Word, number};
use crate::files::{
    Boundaries, FileFormat, Link, MAX_GAP, Parsed, Place, Radix, ReadOptions, VectorFile, quoted,
};

/// Where each column that matters stands among the items of a row.
pub(super) struct SimTable {
    items: usize,
    time: Option<usize>,
    event: Option<usize>,
    bin: Option<usize>,
    address: Option<usize>,
    data: usize,
}

/// `lines` are the first few that are not blank, in lower case.
pub(super) fn recognise(lines: &[String]) -> Option<FileFormat> {
    let is_header = |line: &String| line.starts_with("time") && line.contains("s)");
    lines.iter().any(is_header).then_some(FileFormat::SimTable)
}

impl SimTable {
    pub fn new(source: &mut Source, options: &ReadOptions) -> Parsed<Self> {
        while let Some(line) = source.next_line()? {
            let headings: Vec<_> = super::items(&line.text).collect();
            if headings.is_empty() {
                continue;
            }
            let find = |name: &str| headings.iter().position(|it| it.eq_ignore_ascii_case(name));
            let column = options.column.as_deref().unwrap_or("DATA");
            let data = find(column).ok_or_else(|| {
                let header = quoted(&headings.join(" "));
                format!("the header {header} has no column {}: pass --column", quoted(column))
            })?;
            let time = find("TIME").filter(|time| time + 1 < headings.len());
            let [event, bin, address] = ["BX", "BIN", "ADDR"].map(find);
            return Ok(Self { items: headings.len(), time, event, bin, address, data });
        }
        Err("the table has no header".into())
    }

    fn push_row(
        &self,
        row: &[&str],
        line: u64,
        word: &mut Word,
        file: &mut VectorFile,
    ) -> Parsed<()> {
        if row.len() != self.items {
            return Err(format!("the row has {} items, but the header {}", row.len(), self.items));
        }
        let read = |column: Option<usize>, radix, what| {
            column.map(|column| number(row[column], radix, what)).transpose()
        };
        if let Some(event) = read(self.event, Radix::Decimal, "a decimal BX")? {
            let link = &mut file.links[0];
            if event < link.ends.len() as u64 {
                return Err(format!("BX {event} comes after BX {}", link.ends.len()));
            }
            if event > link.words.len() as u64 + MAX_GAP {
                return Err(format!("BX {event} skips more than the limit of {MAX_GAP} events"));
            }
            link.ends.resize(event as usize, link.words.len());
        }
        let place = Place {
            time: self.time.map(|time| picoseconds(row[time], row[time + 1])).transpose()?,
            bin: read(self.bin, Radix::Hex, "a bin")?,
            address: read(self.address, Radix::Hex, "an address")?,
            ..Place::on_line(line)
        };
        word.parse_hex(row[self.data])?;
        file.push(0, word, place)
    }
}

fn picoseconds(amount: &str, unit: &str) -> Parsed<u64> {
    let units = ["fs", "ps", "ns", "us", "ms"];
    let power = units.iter().position(|known| known.eq_ignore_ascii_case(unit));
    match (amount.parse::<f64>(), power) {
        (Ok(amount @ 0.0..), Some(power)) => {
            Ok((amount * 1000f64.powi(power as i32 - 1)).round() as u64)
        }
        _ => Err(format!("{} is not a time", quoted(&format!("{amount} {unit}")))),
    }
}

/// Puts the last write to each address in the place of the first.
fn keep_last_writes(link: &Link, indices: &mut Vec<usize>) {
    let mut positions = HashMap::new();
    for index in std::mem::take(indices) {
        let Place { bin, address, .. } = link.place(index);
        match *positions.entry((bin, address)).or_insert(indices.len()) {
            position if position < indices.len() => indices[position] = index,
            _ => indices.push(index),
        }
    }
}

impl Parser for SimTable {
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        let mut word = Word::default();
        while let Some(line) = source.next_line()? {
            let row: Vec<_> = super::items(&line.text).collect();
            if !row.is_empty() {
                self.push_row(&row, line.number, &mut word, file)?;
            }
        }
        let (written, link) = (file.word_count(), &mut file.links[0]);
        link.end_packet();
        if self.address.is_some() {
            link.rearrange(keep_last_writes);
        }
        match self.event {
            Some(_) => file.boundaries = Boundaries::Numbered,
            None => link.ends.clear(),
        }
        if let replaced @ 1.. = written - file.word_count() {
            file.note(&format!("writes that a later one to the same address replaced: {replaced}"));
        }
        Ok(false)
    }
}
