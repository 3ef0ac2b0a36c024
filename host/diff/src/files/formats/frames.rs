//! What EMP and APx files share: a row for each frame, and in it a cell for each link.

use super::cell_run::{Marks, Run};
use crate::files::digits::{self, Items};
use crate::files::word::Word;
use crate::files::{Boundaries, Flag, Level, Link, Parsed, Place, VectorFile};

const MAX_LINKS: usize = 4096;

/// A column of the file.
struct Column {
    /// Its position among the links that are kept.
    link: Option<usize>,
    /// Whether a start flag opened its current packet, which then outlasts invalid frames.
    in_flagged_packet: bool,
    run: Option<Run>,
}

/// Turns cells into the words and packets of links.
pub(super) struct Frames {
    columns: Vec<Column>,
    /// `None` before the first row of a format whose frames may start anywhere.
    next: Option<u64>,
    /// The line after the last row.
    next_line: u64,
    word: Word,
}

impl Frames {
    /// Gives `file` those of the links `numbers` that are `wanted`.
    pub fn new(
        numbers: &[u32],
        wanted: &[u32],
        first_frame: Option<u64>,
        file: &mut VectorFile,
    ) -> Parsed<Self> {
        if numbers.len() > MAX_LINKS {
            return Err(format!("the header names more than the limit of {MAX_LINKS} links"));
        }
        let mut sorted = numbers.to_vec();
        sorted.sort_unstable();
        let (Some(least), Some(greatest)) = (sorted.first(), sorted.last()) else {
            return Err("the header names no link".into());
        };
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("the header names link {} twice", pair[0]));
        }
        if let Some(absent) = wanted.iter().find(|link| sorted.binary_search(link).is_err()) {
            return Err(format!(
                "there is no link {absent}; the links run from {least} to {greatest}"
            ));
        }
        let width = file.width();
        file.links.clear();
        file.boundaries = Boundaries::Packets;
        let mut column = |&number: &u32| {
            let link = (wanted.is_empty() || wanted.contains(&number)).then(|| {
                file.links.push(Link::new(Some(number), width));
                file.links.len() - 1
            });
            Column { link, in_flagged_packet: false, run: None }
        };
        let columns = numbers.iter().map(&mut column).collect();
        Ok(Self { columns, next: first_frame, next_line: 0, word: Word::default() })
    }

    /// Gives every word its place. It must follow the last row of each block of lines.
    pub fn end_block(&mut self, file: &mut VectorFile) {
        for run in self.columns.iter_mut().filter_map(|column| column.run.as_mut()) {
            run.place(self.next_line, file.frames, file);
        }
    }

    /// Takes a row of `PER_CELL` items for each link. `parse` gives a cell's marks, and sets its word.
    #[inline(always)]
    pub fn push_row<'a, const PER_CELL: usize>(
        &mut self,
        place: Place,
        items: Items<'a>,
        file: &mut VectorFile,
        mut parse: impl FnMut([&'a str; PER_CELL], &mut Word) -> Parsed<Marks>,
    ) -> Parsed<()> {
        let frame = place.frame.unwrap_or_default();
        if let Some(due) = self.next.filter(|&due| due != frame) {
            return Err(format!("this is frame {frame}, but frame {due} is due"));
        }
        let line = place.line.unwrap_or_default();
        if line != self.next_line {
            self.end_block(file);
        }
        file.frames = frame.checked_add(1).ok_or("the frame's number is too large")?;
        self.next_line = line + 1;
        self.next = Some(file.frames);
        let mut rest = items.clone();
        let pushed = self.columns.iter_mut().try_for_each(|column| {
            let (text, word) = (rest.rest(), &mut self.word);
            if let Some(run) = &mut column.run {
                if let Some(after) = run.take(text, file) {
                    rest = digits::items(after);
                    return Ok(());
                }
                run.place(line, frame, file);
            }
            let marks = parse(std::array::from_fn(|_| rest.next().unwrap_or_default()), word)?;
            let cell = &text.as_bytes()[..text.len() - rest.rest().len()];
            column.run = Run::after(cell, word, marks, column.link);
            column.push(word, marks, place, file)
        });
        if pushed.is_ok() && rest.next().is_none() {
            return Ok(());
        }
        // A row of the wrong length spoils its cells, so that is the cause to name.
        match (items.count(), self.columns.len()) {
            (count, links) if count == links * PER_CELL => pushed,
            (count, links) => {
                let cells = count as f64 / PER_CELL as f64;
                Err(format!("the row has {cells} cells, but the header names {links} links"))
            }
        }
    }
}

impl Column {
    #[inline(always)]
    fn push(
        &mut self,
        word: &mut Word,
        marks: Marks,
        place: Place,
        file: &mut VectorFile,
    ) -> Parsed<()> {
        let Some(link) = self.link.filter(|_| marks.strobe != Level::Low) else { return Ok(()) };
        let flags = marks.flags.unwrap_or_default();
        let place = Place { flags: marks.flags.map(Into::into), ..place };
        if flags.is_high(Flag::Start) {
            file.links[link].end_packet();
            self.in_flagged_packet = true;
        }
        if marks.valid != Level::Low {
            if marks.valid.and(marks.strobe) == Level::Unknown {
                file.doubt(word);
            }
            file.push(link, word, place)?;
        } else if flags.code != 0 {
            file.links[link].push_idle_flags(place);
        }
        if flags.is_high(Flag::End) || marks.valid == Level::Low && !self.in_flagged_packet {
            file.links[link].end_packet();
            self.in_flagged_packet = false;
        }
        Ok(())
    }
}
