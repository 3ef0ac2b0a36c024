//! Which event a frame belongs to, on a board that spreads its events over links.

use std::num::NonZeroU32;

use super::pair::Pair;
use super::side::Side;
use crate::files::{Boundaries, FileError, VectorFile};

/// How a time-multiplexed board spreads events over frames and links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multiplexing {
    /// The frames in a bunch crossing.
    pub frames_per_crossing: NonZeroU32,
    /// The crossings from one event to the next on the same link.
    pub period: NonZeroU32,
    /// The crossings from one event to the next on any link. It divides `period`.
    pub stagger: NonZeroU32,
    /// The frame of the expected file at which event 0 begins.
    pub offset: u32,
}

impl Multiplexing {
    pub(super) fn frames_between_events(&self) -> u64 {
        u64::from(self.frames_per_crossing.get()) * u64::from(self.stagger.get())
    }

    /// The event of each word of one link. Its first word tells in which turn the link comes.
    fn events(&self, side: &Side<'_>, latency: i64) -> Result<Vec<u64>, FileError> {
        let frames = self.frames_between_events();
        let turns = u64::from(self.period.get() / self.stagger).max(1);
        let start = i64::from(self.offset).saturating_add(latency);
        let slot = |index| {
            let place = side.place(index);
            let frame = place.frame.unwrap_or_default();
            let slot = frame.checked_sub_signed(start).map(|frame| frame / frames);
            slot.ok_or_else(|| {
                let cause = format!(
                    "frame {frame} is valid, but by --offset event 0 begins at frame {start}"
                );
                FileError::new(&side.file.path, place.line, cause)
            })
        };
        let slots: Vec<_> = (0..side.len()).map(slot).collect::<Result<_, _>>()?;
        Ok(slots.iter().map(|slot| slot - slot.saturating_sub(slots[0]) % turns).collect())
    }

    /// The words of all links, event by event.
    pub(super) fn gather<'a>(&self, file: &'a VectorFile) -> Result<Side<'a>, FileError> {
        let mut words = Vec::new();
        for position in 0..file.links.len() {
            let events = self.events(&Side::link(file, position), 0)?;
            words.extend(
                events.into_iter().enumerate().map(|(index, event)| (event, (position, index))),
            );
        }
        words.sort_unstable();
        let (events, picks): (Vec<_>, Vec<_>) = words.into_iter().unzip();
        let mut side = Side::picked(file, picks);
        side.number_events(lengths(&events));
        Ok(side)
    }

    /// Gives each side that has frames its events.
    pub(super) fn divide_pair(&self, pair: &mut Pair<'_>, latency: i64) -> Result<(), FileError> {
        if pair.expected.file.frames + pair.actual.file.frames == 0 {
            let cause = "time multiplexing needs frames, and neither file has any";
            return Err(FileError::new(&pair.expected.file.path, None, cause));
        }
        for (side, latency) in [(&mut pair.expected, 0), (&mut pair.actual, latency)] {
            if side.file.frames > 0 && side.boundaries != Boundaries::Numbered {
                side.number_events(lengths(&self.events(side, latency)?));
            }
        }
        Ok(())
    }
}

/// Each event's number and length, from the event of each word.
fn lengths(events: &[u64]) -> impl Iterator<Item = (u64, usize)> {
    events.chunk_by(u64::eq).map(|words| (words[0], words.len()))
}
