//! What tables and waveforms share: signals chosen by name, and a stream sampled once a clock.

use crate::files::flags::PackedFlags;
use crate::files::word::Word;
use crate::files::{Flag, Level, Parsed, Place, VectorFile, quoted};

/// The most names in a message.
const MAX_LISTED: usize = 12;

/// A name without its range, `[11:0]` or `[11..0]`, and the width of that range.
pub(super) fn name_and_width(name: &str) -> (&str, Option<u32>) {
    let ranged = || {
        let (name, range) = name.strip_suffix(']')?.rsplit_once('[')?;
        let (left, right) = range.split_once(':').or_else(|| range.split_once(".."))?;
        let (left, right) = (left.parse::<i32>().ok()?, right.parse::<i32>().ok()?);
        Some((name.trim_end(), Some(left.abs_diff(right).saturating_add(1))))
    };
    ranged().unwrap_or((name, None))
}

/// The positions of the names that `wanted` fits best. It may leave out the range, then the start of
/// the path too, and only then be in another case.
pub(super) fn matches(names: &[String], wanted: &str) -> Vec<usize> {
    let rank = |name: &String| {
        let fit = |name: &str| {
            let (path, ending) = name.split_at_checked(name.len().checked_sub(wanted.len())?)?;
            let is_part = path.is_empty() || path.ends_with(['.', '/', '|', ':']);
            (is_part && ending.eq_ignore_ascii_case(wanted))
                .then(|| (ending != wanted, !path.is_empty()))
        };
        let (whole, bare) = (fit(name), fit(name_and_width(name).0));
        whole.map(|fit| (fit, false)).or(bare.map(|fit| (fit, true)))
    };
    let best = names.iter().filter_map(rank).min();
    (0..names.len()).filter(|&position| best.is_some() && rank(&names[position]) == best).collect()
}

/// The position of the one name that `wanted` fits. Names with the same `identity` are one signal.
pub(super) fn find<T: PartialEq>(
    names: &[String],
    wanted: &str,
    noun: &str,
    identity: impl Fn(usize) -> T,
) -> Parsed<usize> {
    let found = matches(names, wanted);
    match found[..] {
        [first, ref others @ ..] if others.iter().all(|&it| identity(it) == identity(first)) => {
            Ok(first)
        }
        [] => {
            let mut nearest: Vec<_> = names.iter().filter(|name| !name.is_empty()).collect();
            nearest.sort_by_cached_key(|name| (distance(name, wanted), name.len()));
            let nearest = listed(nearest.into_iter().take(MAX_LISTED / 2));
            Err(format!("no {noun} is called {}; the nearest are {nearest}", quoted(wanted)))
        }
        _ => {
            let names = listed(found.iter().map(|&position| &names[position]));
            Err(format!("several {noun}s are called {}: {names}", quoted(wanted)))
        }
    }
}

/// The edits from `wanted` to the closest ending of a name.
fn distance(name: &str, wanted: &str) -> usize {
    let (name, wanted) = (name_and_width(name).0.to_lowercase(), wanted.to_lowercase());
    let starts = name.match_indices(['.', '/', '|', ':', '_']).map(|(at, _)| at + 1).chain([0]);
    starts.map(|start| strsim::osa_distance(&name[start..], &wanted)).min().unwrap_or(0)
}

/// The first few names, and how many more there are.
pub(super) fn listed(mut names: impl Iterator<Item = impl AsRef<str>>) -> String {
    let first: Vec<_> =
        names.by_ref().take(MAX_LISTED).map(|name| format!("{:?}", name.as_ref())).collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// The `--valid` signals of a stream.
pub(super) struct Handshake {
    /// Whether each has been 0 or 1 yet. Before that, as before a reset, it passes no word.
    has_started: Vec<bool>,
    skipped: u64,
}

impl Handshake {
    /// `may_start_unknown` if the signals are recorded from before they have a value.
    pub fn new(signals: usize, may_start_unknown: bool) -> Self {
        Self { has_started: vec![!may_start_unknown; signals], skipped: 0 }
    }

    /// Whether a word passes, given each signal's level.
    #[inline]
    pub fn passes(&mut self, levels: impl Iterator<Item = Level>) -> Level {
        let (mut all, mut is_early) = (Level::High, false);
        for (level, has_started) in levels.zip(&mut self.has_started) {
            *has_started |= level != Level::Unknown;
            is_early |= !*has_started;
            all = all.and(level);
        }
        if is_early && all == Level::Unknown {
            self.skipped += 1;
            return Level::Low;
        }
        all
    }

    /// What the summary should say, once the stream has ended.
    pub fn note(&self) -> Option<String> {
        let skipped = self.skipped;
        (skipped > 0)
            .then(|| format!("samples left out before --valid first had a known value: {skipped}"))
    }
}

/// Appends the word of one clock, unless `valid` is low. `last` is `None` without `--last`.
#[inline(always)]
pub(super) fn push_sample(
    file: &mut VectorFile,
    word: &mut Word,
    (valid, last): (Level, Option<Level>),
    place: Place,
) -> Parsed<()> {
    match valid {
        Level::Low => return Ok(()),
        Level::Unknown => file.doubt(word),
        Level::High => {}
    }
    let flags = last.map(|last| PackedFlags::default().with(Flag::End, last).into());
    file.push(0, word, Place { flags, ..place })?;
    if last == Some(Level::High) {
        file.links[0].end_packet();
    }
    Ok(())
}
