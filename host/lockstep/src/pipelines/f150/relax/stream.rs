//! Streams, whose slices, modules, hits, records and tracks may come in any order.

use std::collections::HashMap;

use lockstep_core::f150::words::EventFooter3;
use lockstep_core::f150::{self, Event, Grammar, Group, Oddity, halves};
use lockstep_diff::WordSlice;
use lockstep_diff::relax::{Judgement, Pairs, Record, RecordRule};

use super::Allowed;
use super::rule::Rule;

/// Some groups of one side's event.
#[derive(Clone, Copy)]
struct Groups<'a> {
    words: WordSlice<'a>,
    groups: &'a [Group<'a>],
}

/// Compares two events record by record, if the framing of both is sound.
pub fn judge(allowed: &Allowed, grammar: Grammar, judgement: &mut Judgement<'_>) {
    let words = judgement.words();
    let [Ok(expected), Ok(actual)] = words.map(|words| Event::parse(grammar, words.as_slice()))
    else {
        return;
    };
    frame(allowed, [expected, actual], judgement);
    let groups = [expected, actual].map(|event| event.groups().collect::<Vec<_>>());
    let sides = [0, 1].map(|side| Groups { words: words[side], groups: &groups[side] });
    match grammar {
        Grammar::PixelEdm | Grammar::StripEdm => {
            let [expected, actual] = sides.map(Groups::headers);
            let rule = Rule::of_layouts(allowed, grammar.item().layouts());
            rule.compare_in_any_order([&expected, &actual], 1, judgement);
        }
        Grammar::Tracks => tracks(allowed, sides, judgement),
        Grammar::Slices => slices(allowed, sides, judgement),
        _ => modules(allowed, grammar.item(), sides, judgement),
    }
}

/// Compares the header and footer, and checks the marks and the count that depend on the order.
fn frame(allowed: &Allowed, events: [Event<'_>; 2], judgement: &mut Judgement<'_>) {
    let (words, ends) = (judgement.words(), events.map(|event| event.words().len()));
    let (header, footer) = (f150::Record::EventHeader, f150::Record::EventFooter);
    let headers = words.map(|words| Record::of_words(words, 0..header.words()));
    let footers =
        [0, 1].map(|side| Record::of_words(words[side], ends[side] - footer.words()..ends[side]));
    let tails = [0, 1].map(|side| Record::of_words(words[side], ends[side]..words[side].len()));
    judgement.compare(&Rule::of_layouts(allowed, header.layouts()), headers.each_ref());
    judgement.compare(&Rule::of_layouts(allowed, footer.layouts()), footers.each_ref());
    judgement.leave_out(tails.each_ref(), "words after the footer");

    for odd in events[1].oddities() {
        if matches!(odd, Oddity::LastOfSlice(_) | Oddity::LastWord(_)) {
            judgement.misframed(odd.index(), odd.to_string());
        }
    }
    // The reference sets the convention: its count may be its length less 1, or less 3.
    let counts = [0, 1]
        .map(|side| i64::from(EventFooter3(events[side].words()[ends[side] - 1]).word_count()));
    let due = counts[0] + ends[1] as i64 - ends[0] as i64;
    if counts[1] != due && !allowed.masks("word_count") {
        let message = format!(
            "word_count is {}, but {due} is due in an event of {} words",
            counts[1], ends[1]
        );
        judgement.misframed(ends[1] - 1, message);
    }
}

impl Groups<'_> {
    fn header(self, group: &Group<'_>) -> Record {
        Record::of_words(self.words, group.index..group.index + group.header.len())
    }

    fn headers(self) -> Vec<Record> {
        self.groups.iter().map(|group| self.header(group)).collect()
    }

    /// All their words, as one record.
    fn whole(self) -> Record {
        let end = |group: &Group<'_>| group.index + group.header.len() + group.payload.len();
        let span = self.groups.first().zip(self.groups.last());
        Record::of_words(self.words, span.map_or(0..0, |(first, last)| first.index..end(last)))
    }

    /// The items of a group, and the half that pads an odd number of halves.
    fn items(self, group: &Group<'_>, item: f150::Record) -> (Vec<Record>, Option<usize>) {
        let start = group.index + group.header.len();
        if item.layouts()[0].width == u64::BITS {
            let starts = (start..start + group.payload.len()).step_by(item.words());
            return (
                starts.map(|at| Record::of_words(self.words, at..at + item.words())).collect(),
                None,
            );
        }
        let count = halves(group.payload).count();
        let half = |number: usize| {
            let lsb = if number.is_multiple_of(2) { u32::BITS } else { 0 };
            Record::default().with(self.words, start + number / 2, lsb, u32::BITS)
        };
        ((0..count).map(half).collect(), (count % 2 == 1).then_some(start + count / 2))
    }
}

/// Each item is paired together with its module's header.
fn modules(
    allowed: &Allowed,
    item: f150::Record,
    sides: [Groups<'_>; 2],
    judgement: &mut Judgement<'_>,
) {
    let [(expected, due_padding), (actual, padding)] = sides.map(|side| {
        let (mut records, mut padding) = (Vec::new(), Record::default());
        for group in side.groups {
            let (header, (items, padded)) = (side.header(group), side.items(group, item));
            records.extend(items.into_iter().map(|item| item.under(&header)));
            if let Some(index) = padded {
                padding = padding.with(side.words, index, 0, u32::BITS);
            }
        }
        (records, padding)
    });
    let layouts = [f150::Record::ModuleHeader.layouts(), item.layouts()].concat();
    Rule::of_layouts(allowed, &layouts).compare_in_any_order([&expected, &actual], 1, judgement);
    judgement.leave_out([&due_padding, &padding], "padding after an odd number of halves");
}

fn slices(allowed: &Allowed, sides: [Groups<'_>; 2], judgement: &mut Judgement<'_>) {
    let rule = Rule::of_layouts(allowed, f150::Record::SliceHeader.layouts());
    let slices = sides.map(|side| {
        let slices = side.groups.chunk_by(|_, next| next.record != f150::Record::SliceHeader);
        slices.map(|groups| Groups { groups, ..side }).collect::<Vec<_>>()
    });
    let of_each = |record: &dyn Fn(Groups<'_>) -> Record| {
        slices.each_ref().map(|slices| slices.iter().copied().map(record).collect::<Vec<_>>())
    };
    let (headers, wholes) =
        (of_each(&|slice| slice.header(&slice.groups[0])), of_each(&|slice| slice.whole()));
    let headers = headers.each_ref().map(Vec::as_slice);
    let pairs = Pairs::of_same(&rule, headers).with_nearest(&rule, headers, 0);
    for pair in pairs.iter() {
        judgement.compare(&rule, [0, 1].map(|side| &headers[side][pair[side]]));
        let pair = [0, 1].map(|side| slices[side][pair[side]]);
        let contents = pair.map(|slice| Groups { groups: &slice.groups[1..], ..slice });
        modules(allowed, f150::Record::Hit, contents, judgement);
    }
    judgement.report_unpaired(&pairs, wholes.each_ref().map(Vec::as_slice));
}

fn tracks(allowed: &Allowed, sides: [Groups<'_>; 2], judgement: &mut Judgement<'_>) {
    let [header_rule, hit_rule] = [f150::Record::TrackHeader, f150::Record::Hit]
        .map(|record| Rule::of_layouts(allowed, record.layouts()));
    let headers = sides.map(Groups::headers);
    let wholes = sides.map(|side| {
        side.groups.chunks(1).map(|groups| Groups { groups, ..side }.whole()).collect::<Vec<_>>()
    });
    let [ours, theirs] = sides.map(|side| {
        side.groups.iter().map(|track| side.items(track, f150::Record::Hit).0).collect::<Vec<_>>()
    });
    let hit_pairs =
        |seeker: usize, index: usize| Pairs::of_same(&hit_rule, [&ours[seeker], &theirs[index]]);

    let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, hits) in theirs.iter().enumerate() {
        hits.iter()
            .for_each(|hit| holders.entry(hit_rule.key(hit.values())).or_default().push(index));
    }
    let is_match = |seeker: usize, index: usize| {
        let shared = || hit_pairs(seeker, index).iter().count();
        let all = ours[seeker].len().max(theirs[index].len());
        match allowed.shared_hits {
            Some(needed) => shared() >= needed.min(all),
            None => {
                header_rule.distance([&headers[0][seeker], &headers[1][index]]) == 0
                    && shared() == all
            }
        }
    };
    let rivals = |seeker: usize| {
        ours[seeker]
            .iter()
            .filter_map(|hit| holders.get(&hit_rule.key(hit.values())))
            .flatten()
            .copied()
    };
    let matched = Pairs::largest([ours.len(), theirs.len()], rivals, is_match);
    let pairs =
        matched.clone().with_nearest(&header_rule, headers.each_ref().map(Vec::as_slice), 0);

    for [seeker, index] in pairs.iter() {
        if allowed.shared_hits.is_some() && matched.partner(seeker).is_some() {
            judgement
                .accept([&wholes[0][seeker], &wholes[1][index]], "tracks matched by shared hits");
        } else {
            judgement.compare(&header_rule, [&headers[0][seeker], &headers[1][index]]);
            hit_rule.compare_in_any_order([&ours[seeker], &theirs[index]], 0, judgement);
        }
    }
    judgement.report_unpaired(&pairs, wholes.each_ref().map(Vec::as_slice));
}
