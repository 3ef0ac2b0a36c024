//! Compares the flags that travel beside the words of a link.

use std::collections::BTreeMap;

use super::pair::Pair;
use super::pieces::{Piece, Remark};
use super::side::Side;
use crate::Kind;
use crate::files::{Flag, Flags, Level};

/// A word's flag code is above this if one of its flags is unknown.
const ALL_KNOWN: u16 = 255;

/// The flags of the invalid frames before each word, by its link's position and its index there.
type IdleFlags = BTreeMap<(usize, usize), Vec<Flags>>;

/// The check of one pair's flags.
pub(super) struct FlagCheck<'a> {
    pair: &'a Pair<'a>,
    idle: [IdleFlags; 2],
    /// Whether the start and the end of a packet count.
    checks_packets: bool,
}

/// What differs in the flags of one event.
#[derive(Default)]
pub(super) struct FlagDifferences {
    pub wrong: Vec<Remark>,
    /// The words whose start-of-orbit flag differs. That flag follows the clock, and not the data.
    pub orbits: u64,
    /// The places at which invalid frames differ in a way that does not count.
    pub idle: u64,
}

fn idle_flags(side: &Side<'_>) -> IdleFlags {
    let links = side.run().map_or(0..side.file.links.len(), |(position, _)| position..position + 1);
    let mut idle = IdleFlags::new();
    for position in links {
        for (index, place) in side.file.links[position].idle_flags() {
            idle.entry((position, index)).or_default().extend(place.flags);
        }
    }
    idle
}

fn code(side: &Side<'_>, index: usize) -> u16 {
    let (link, index) = side.origin(index);
    link.flag_codes().get(index).copied().unwrap_or(0)
}

/// The codes of all the words of a side that is one run of a link with flags.
fn codes<'a>(side: &Side<'a>) -> Option<&'a [u16]> {
    let (position, run) = side.run()?;
    side.file.links[position].flag_codes().get(run)
}

fn carries(side: &Side<'_>, flag: Flag) -> bool {
    side.first_place().flags.is_some_and(|flags| flags.level(flag).is_some())
}

/// What the summary should say of the flags that only one side's format has.
pub(super) fn notes(pair: &Pair<'_>) -> Vec<String> {
    let note = |[side, other]: [&Side<'_>; 2]| {
        let is_alone = |flag: &&Flag| carries(side, **flag) && !carries(other, **flag);
        let alone: Vec<_> = Flag::ALL.iter().filter(is_alone).collect();
        let path = side.file.path.display();
        match alone[..] {
            _ if other.len() == 0 => None,
            [] => None,
            // Where the events end is compared, which leaves only the last word's flag.
            [Flag::End] if other.marks_events() => {
                let is_ended = pair.is_cut || side.place(side.len() - 1).flags?.end;
                (!is_ended).then(|| format!("{path}: its last word does not end an event"))
            }
            _ => {
                let name = |flag: &&Flag| match flag {
                    Flag::Spare(_) => "spare sideband bits".to_owned(),
                    named => named.to_string(),
                };
                let mut names: Vec<_> = alone.iter().map(name).collect();
                names.dedup();
                Some(format!(
                    "only {path} has these flags, so they are not compared: {}",
                    names.join(", ")
                ))
            }
        }
    };
    let [expected, actual] = pair.both();
    [[expected, actual], [actual, expected]].into_iter().filter_map(note).collect()
}

impl<'a> FlagCheck<'a> {
    /// `None` if there are no flags.
    pub fn new(pair: &'a Pair<'a>, checks_packets: bool) -> Option<Self> {
        let has_flags = pair.both().iter().any(|side| side.first_place().flags.is_some());
        has_flags.then(|| Self { pair, idle: pair.both().map(idle_flags), checks_packets })
    }

    /// Whether the flags are known and equal, index by index, and none is on an invalid frame.
    pub fn are_identical(&self) -> bool {
        let [Some(expected), Some(actual)] = self.pair.both().map(codes) else { return false };
        expected == actual
            && expected.iter().fold(0, |any, code| any | code) <= ALL_KNOWN
            && self.idle.iter().all(IdleFlags::is_empty)
    }

    /// `may_stop_short` if the actual file need not hold what follows its last word.
    pub fn compare(&self, piece: &Piece<'_>, may_stop_short: bool) -> FlagDifferences {
        let (sides, mut found) = (self.pair.both(), FlagDifferences::default());
        for indices in piece.facing_words() {
            let codes = [0, 1].map(|side| code(sides[side], indices[side]));
            if codes[0] != codes[1] || codes[0] > ALL_KNOWN {
                self.compare_word(indices, &mut found);
            }
            if self.idle.iter().any(|idle| !idle.is_empty()) {
                self.compare_idle(indices, false, &mut found);
                let is_last = (0..2).all(|side| indices[side] + 1 == sides[side].len());
                if is_last && !self.pair.is_cut && !may_stop_short {
                    self.compare_idle(indices, true, &mut found);
                }
            }
        }
        found
    }

    fn compare_word(&self, indices: [usize; 2], found: &mut FlagDifferences) {
        let sides = self.pair.both();
        let flags = [0, 1].map(|side| sides[side].place(indices[side]).flags);
        // A boundary that only one side has is a finding already, or lies beside one.
        let boundaries_differ = |step: usize| {
            let [expected, actual] =
                [0, 1].map(|side| sides[side].has_boundary_at(indices[side] + step));
            expected != actual
        };
        let (mut kind, mut lines) = (Kind::Framing, Vec::new());
        for &flag in Flag::ALL {
            let levels = flags.map(|flags| flags?.level(flag));
            match (flag, levels) {
                (Flag::Start | Flag::End, _) if !self.checks_packets => continue,
                _ if levels.contains(&Some(Level::Unknown)) => kind = Kind::Unknown,
                (Flag::Error, [None, Some(Level::High)]) => {}
                (_, [None, _] | [_, None]) => continue,
                _ if levels[0] == levels[1] => continue,
                (Flag::Start, _) if boundaries_differ(0) => continue,
                (Flag::End, _) if boundaries_differ(1) => continue,
                (Flag::Orbit, _) => {
                    found.orbits += 1;
                    continue;
                }
                _ => {}
            }
            let [expected, actual] =
                levels.map(|level| level.map_or("none".into(), |it| it.to_string()));
            lines.push(format!("{flag} flag: expected {expected}, actual {actual}"));
        }
        if !lines.is_empty() {
            found.wrong.push(Remark { kind, indices, message: lines.join("; ") });
        }
    }

    /// Compares the invalid frames before two words, or after them.
    fn compare_idle(&self, indices: [usize; 2], is_after: bool, found: &mut FlagDifferences) {
        let sides = self.pair.both();
        let frames = [0, 1].map(|side| {
            let (position, index) = sides[side].pick(indices[side]);
            self.idle[side]
                .get(&(position, index + usize::from(is_after)))
                .map_or(&[][..], Vec::as_slice)
        });
        if frames[0] == frames[1] {
            return;
        }
        let is_high =
            |flag| frames.map(|all| all.iter().any(|it| it.level(flag) == Some(Level::High)));
        let is_wrong = |&flag: &Flag| {
            (self.checks_packets || flag == Flag::Error)
                && sides.iter().all(|side| carries(side, flag))
                && is_high(flag)[0] != is_high(flag)[1]
        };
        let Some(flag) = [Flag::Start, Flag::End, Flag::Error].into_iter().find(is_wrong) else {
            found.idle += 1;
            return;
        };
        let ([expected, actual], place) =
            (is_high(flag).map(u8::from), if is_after { "after" } else { "before" });
        let message = format!(
            "{flag} flag on an invalid frame {place} this word: expected {expected}, actual {actual}"
        );
        found.wrong.push(Remark { kind: Kind::Framing, indices, message });
    }
}
