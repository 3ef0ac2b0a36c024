//! Puts words into the frames of an EMP or APx file that is to be written.

use crate::files::flags::PackedFlags;
use crate::files::{Flag, Level, Link, MAX_GAP, VectorFile, hex};

/// What a link has in a frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    frame: u64,
    /// The index of its word; `None` if the frame is not valid.
    pub word: Option<usize>,
    pub flags: PackedFlags,
    opens_packet: bool,
}

/// The frame in which each word is written: its own, or else with one idle frame after each event.
pub(super) struct Schedule {
    links: Vec<Vec<Cell>>,
    pub frames: u64,
}

/// A link's cells. They keep their flags if those include a start, and else get them from the events.
fn cells(link: &Link, keeps_frames: bool) -> Vec<Cell> {
    let mut cells = Vec::new();
    for (idle, event) in link.events().filter(|event| !event.is_empty()).enumerate() {
        cells.extend(event.clone().map(|index| {
            let (place, opens_packet) = (link.place(index), index == event.start);
            let own = place.flags.map(|it| it.packed).filter(|it| it.level(Flag::Start).is_some());
            let from_events = PackedFlags::default()
                .with(Flag::Orbit, Level::from(index == 0))
                .with(Flag::Start, opens_packet.into())
                .with(Flag::End, Level::from(index + 1 == event.end));
            Cell {
                frame: place.frame.filter(|_| keeps_frames).unwrap_or((index + idle) as u64),
                word: Some(index),
                flags: own.filter(|_| keeps_frames).unwrap_or(from_events),
                opens_packet,
            }
        }));
    }
    cells.extend(link.idle_flags().filter(|_| keeps_frames).filter_map(|(_, place)| {
        Some(Cell { frame: place.frame?, flags: place.flags?.packed, ..Cell::default() })
    }));
    cells.sort_by_key(|cell| cell.frame);
    cells
}

impl Schedule {
    pub fn new(file: &VectorFile) -> Self {
        let keeps_frames = file.frames <= file.word_count() as u64 + MAX_GAP;
        let links: Vec<_> = file.links.iter().map(|link| cells(link, keeps_frames)).collect();
        let ends = links.iter().filter_map(|cells| Some(cells.last()?.frame + 1));
        Self { frames: ends.chain(keeps_frames.then_some(file.frames)).max().unwrap_or(0), links }
    }

    /// What the link at `position` has in a frame.
    pub fn cell(&self, position: usize, frame: u64) -> Cell {
        let cells = &self.links[position];
        cells
            .binary_search_by_key(&frame, |cell| cell.frame)
            .map_or(Cell::default(), |at| cells[at])
    }

    /// Whether the packets are exactly the runs of valid frames.
    pub fn packets_are_runs(&self) -> bool {
        self.links.iter().all(|cells| {
            let valid = cells.iter().filter(|cell| cell.word.is_some());
            valid
                .clone()
                .zip(valid.skip(1))
                .all(|(one, next)| next.opens_packet != (one.frame + 1 == next.frame))
        })
    }

    /// Whether `flag` has this level in some cell.
    pub fn has(&self, flag: Flag, level: Level) -> bool {
        self.links.iter().flatten().any(|cell| cell.flags.level(flag) == Some(level))
    }
}

impl Cell {
    /// Its 64 bits in hex; zero if it is not valid.
    pub fn data(self, link: &Link) -> String {
        format!("{:0>16}", self.word.map(|index| hex(link.words.view(), index)).unwrap_or_default())
    }
}
