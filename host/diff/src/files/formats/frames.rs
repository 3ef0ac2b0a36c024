//! What EMP and APx files share: a row for each frame, and in it a cell for each link.

use crate::files::word::Word;
use crate::files::{Boundaries, Flags, Link, MAX_GAP, Parsed, Place, VectorFile};

const MAX_LINKS: usize = 4096;

/// What a cell says beside its word.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    /// `None` if the file has an unknown bit there, as for `strobe`.
    pub valid: Option<bool>,
    pub strobe: Option<bool>,
    pub flags: Option<Flags>,
}

impl Marks {
    pub const VALID: Self = Self { valid: Some(true), strobe: Some(true), flags: None };
}

/// A column of the file.
struct Column {
    /// Its position among the links that are kept.
    link: Option<usize>,
    /// Whether a start flag opened its current packet, which then outlasts invalid frames.
    in_flagged_packet: bool,
}

/// Turns cells into the words and packets of links.
pub(super) struct Frames {
    columns: Vec<Column>,
    /// `None` before the first row of a format whose frames may start anywhere.
    next: Option<u64>,
    place: Place,
    /// The word of the cell about to be pushed.
    pub word: Word,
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
            Column { link, in_flagged_packet: false }
        };
        let columns = numbers.iter().map(&mut column).collect();
        Ok(Self { columns, next: first_frame, place: Place::default(), word: Word::default() })
    }

    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    /// Checks that a row has `per_cell` items for each link, and that its frame is the next.
    pub fn begin_row(
        &mut self,
        place: Place,
        items: usize,
        per_cell: usize,
        file: &mut VectorFile,
    ) -> Parsed<()> {
        let links = self.columns.len();
        if items != links * per_cell {
            let cells = items as f64 / per_cell as f64;
            return Err(format!("the row has {cells} cells, but the header names {links} links"));
        }
        let frame = place.frame.unwrap_or_default();
        if let Some(due) = self.next.filter(|&due| due != frame) {
            return Err(format!("this is frame {frame}, but frame {due} is due"));
        }
        file.frames = frame.saturating_add(1);
        (self.next, self.place) = (Some(file.frames), place);
        Ok(())
    }

    /// Takes the cell whose word has just been parsed into [`Self::word`].
    pub fn push(&mut self, column: usize, marks: Marks, file: &mut VectorFile) -> Parsed<()> {
        let Column { link: Some(link), in_flagged_packet } = &mut self.columns[column] else {
            return Ok(());
        };
        if marks.strobe == Some(false) {
            return Ok(());
        }
        let flags = marks.flags.unwrap_or_default();
        if flags.start {
            file.links[*link].end_packet();
            *in_flagged_packet = true;
        }
        if marks.valid != Some(false) {
            if marks.valid.and(marks.strobe).is_none() {
                file.note("a word whose valid or strobe flag is unknown counts as an unknown word");
                self.word.set_unknown(if file.width_is_stated {
                    file.width()
                } else {
                    self.word.width
                });
            }
            file.push(*link, &mut self.word, Place { flags: marks.flags, ..self.place })?;
        }
        if flags.end || marks.valid == Some(false) && !*in_flagged_packet {
            file.links[*link].end_packet();
            *in_flagged_packet = false;
        }
        Ok(())
    }
}

/// A word to write in a cell.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    frame: u64,
    /// Its index in its link.
    pub index: usize,
    pub flags: Flags,
}

/// The frame in which each word is written: its own, or else with one idle frame after each event.
pub(super) struct Schedule {
    links: Vec<Vec<Cell>>,
    pub frames: u64,
}

impl Schedule {
    pub fn new(file: &VectorFile) -> Self {
        let keeps_frames = file.frames <= file.word_count() as u64 + MAX_GAP;
        let cells = |link: &Link| {
            let mut cells = Vec::new();
            for (idle, event) in link.events().filter(|event| !event.is_empty()).enumerate() {
                cells.extend(event.clone().map(|index| {
                    let place = link.place(index);
                    let first = Flags { orbit: index == 0, ..Flags::default() };
                    let (start, end) = (index == event.start, index + 1 == event.end);
                    Cell {
                        frame: place
                            .frame
                            .filter(|_| keeps_frames)
                            .unwrap_or((index + idle) as u64),
                        index,
                        flags: Flags { start, end, ..place.flags.unwrap_or(first) },
                    }
                }));
            }
            cells
        };
        let links: Vec<Vec<Cell>> = file.links.iter().map(cells).collect();
        let ends = links.iter().filter_map(|cells| Some(cells.last()?.frame + 1));
        Self { frames: ends.chain(keeps_frames.then_some(file.frames)).max().unwrap_or(0), links }
    }

    /// The word of the link at `position` in a frame, if it has one.
    pub fn cell(&self, position: usize, frame: u64) -> Option<Cell> {
        let cells = &self.links[position];
        cells.binary_search_by_key(&frame, |cell| cell.frame).ok().map(|found| cells[found])
    }

    /// Whether the packets are exactly the runs of valid frames.
    pub fn packets_are_runs(&self) -> bool {
        let mut neighbours = self.links.iter().flat_map(|cells| cells.windows(2));
        neighbours.all(|pair| pair[1].flags.start != (pair[0].frame + 1 == pair[1].frame))
    }
}

/// A cell's 64 bits in hex; zero if it is idle.
pub(super) fn data(link: &Link, cell: Option<Cell>) -> String {
    let digits = cell.map(|cell| crate::files::hex(link.words.view(), cell.index));
    format!("{:0>16}", digits.unwrap_or_default())
}
