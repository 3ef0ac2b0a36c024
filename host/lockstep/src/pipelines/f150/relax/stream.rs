//! Streams, whose slices, modules, hits, records and tracks may come in any order.

use std::collections::HashMap;

use lockstep_core::f150::{Event, Grammar, Oddity, Record};

use super::pairing::Pairing;
use super::rule::Rule;
use super::{Allowed, Tolerated};
use crate::pipelines::f150::tree::{Item, Node, Tree};

/// The words to expect, if not the original ones, and the actual words without the allowed differences.
pub fn relax(
    allowed: &Allowed,
    grammar: Grammar,
    words: [&[u64]; 2],
    tolerated: &mut Tolerated,
) -> Option<[Option<Vec<u64>>; 2]> {
    let (expected, actual) = (Tree::parse(grammar, words[0])?, Tree::parse(grammar, words[1])?);
    let sent = Event::parse(grammar, words[1]).ok()?;
    tolerated.add("words after the footer", words[1].len() - sent.words().len());
    if sent.oddities().any(|odd| matches!(odd, Oddity::LastOfSlice(_) | Oddity::LastWord(_))) {
        return Some([Some(actual.words()), Some(sent.words().to_vec())]);
    }

    let mut relaxed = Tree::empty(grammar);
    for (record, into, ours, theirs) in [
        (Record::EventHeader, &mut relaxed.header, expected.header, actual.header),
        (Record::EventFooter, &mut relaxed.footer, expected.footer, actual.footer),
    ] {
        into.copy_from_slice(
            &Rule::of_layouts(allowed, record.layouts()).reconcile(&ours, &theirs, tolerated),
        );
    }
    let nodes = [&expected.nodes[..], &actual.nodes[..]];
    relaxed.nodes = match grammar {
        Grammar::PixelEdm | Grammar::StripEdm => records(allowed, grammar.item(), nodes, tolerated),
        Grammar::Tracks => tracks(allowed, nodes, tolerated),
        Grammar::Slices => slices(allowed, nodes, tolerated),
        _ => modules(allowed, grammar.item(), nodes, tolerated),
    };
    // Reference files may have misplaced marks or a tail of their own.
    let tidy = expected.words();
    Some([(tidy != words[0]).then_some(tidy), Some(relaxed.words())])
}

fn node(record: Record, words: &[u64], items: Vec<Item>) -> Node {
    Node { record, words: words.to_vec(), items, padding: 0 }
}

fn own_words(nodes: &[Node]) -> Vec<Vec<u64>> {
    nodes.iter().map(|node| node.words.clone()).collect()
}

fn records(
    allowed: &Allowed,
    record: Record,
    nodes: [&[Node]; 2],
    tolerated: &mut Tolerated,
) -> Vec<Node> {
    let (rule, sides) = (Rule::of_layouts(allowed, record.layouts()), nodes.map(own_words));
    let sides = sides.each_ref().map(Vec::as_slice);
    let (paired, extra) = Pairing::same(&rule, sides)
        .with_nearest(&rule, sides, 1)
        .reconcile(&rule, sides, tolerated);
    paired
        .into_iter()
        .flatten()
        .chain(extra)
        .map(|words| node(record, &words, Vec::new()))
        .collect()
}

/// Each item is paired together with its module's header.
fn modules(
    allowed: &Allowed,
    item: Record,
    nodes: [&[Node]; 2],
    tolerated: &mut Tolerated,
) -> Vec<Node> {
    let rule =
        Rule::of_layouts(allowed, &[Record::ModuleHeader.layouts(), item.layouts()].concat());
    let sides = nodes.map(|nodes| {
        let items = nodes
            .iter()
            .flat_map(|node| node.items.iter().map(|item| vec![node.words[0], item[0], item[1]]));
        items.collect::<Vec<_>>()
    });
    let sides = sides.each_ref().map(Vec::as_slice);
    let (paired, extra) = Pairing::same(&rule, sides)
        .with_nearest(&rule, sides, 1)
        .reconcile(&rule, sides, tolerated);

    let module = |items: &[Vec<u64>]| {
        node(
            Record::ModuleHeader,
            &items[0][..1],
            items.iter().map(|item| [item[1], item[2]]).collect(),
        )
    };
    let mut paired = paired.into_iter();
    let mut relaxed = Vec::new();
    for expected in nodes[0] {
        let items: Vec<_> = paired.by_ref().take(expected.items.len()).flatten().collect();
        relaxed.extend(
            (!items.is_empty()).then(|| Node { padding: expected.padding, ..module(&items) }),
        );
    }
    relaxed.extend(extra.chunk_by(|a, b| a[0] == b[0]).map(module));
    relaxed
}

fn slices(allowed: &Allowed, nodes: [&[Node]; 2], tolerated: &mut Tolerated) -> Vec<Node> {
    let rule = Rule::of_layouts(allowed, Record::SliceHeader.layouts());
    let [expected, actual] = nodes.map(|nodes| {
        nodes.chunk_by(|_, next| next.record != Record::SliceHeader).collect::<Vec<_>>()
    });
    let headers = [&expected, &actual]
        .map(|slices| slices.iter().map(|slice| slice[0].words.clone()).collect::<Vec<_>>());
    let headers = headers.each_ref().map(Vec::as_slice);
    let pairing = Pairing::same(&rule, headers).with_nearest(&rule, headers, 0);
    let (paired, _) = pairing.reconcile(&rule, headers, tolerated);

    let mut relaxed = Vec::new();
    for ((slice, partner), header) in expected.iter().zip(&pairing.partners).zip(paired) {
        let (Some(partner), Some(header)) = (*partner, header) else { continue };
        relaxed.push(node(Record::SliceHeader, &header, Vec::new()));
        relaxed.extend(modules(
            allowed,
            Record::Hit,
            [&slice[1..], &actual[partner][1..]],
            tolerated,
        ));
    }
    relaxed.extend(pairing.extra().flat_map(|index| actual[index].to_vec()));
    relaxed
}

fn tracks(
    allowed: &Allowed,
    [expected, actual]: [&[Node]; 2],
    tolerated: &mut Tolerated,
) -> Vec<Node> {
    let [header_rule, hit_rule] = [Record::TrackHeader, Record::Hit]
        .map(|record| Rule::of_layouts(allowed, record.layouts()));
    let hits = |track: &Node| track.items.iter().map(|hit| hit.to_vec()).collect::<Vec<_>>();
    let (ours, theirs): (Vec<_>, Vec<_>) =
        (expected.iter().map(hits).collect(), actual.iter().map(hits).collect());
    let hit_pairs =
        |seeker: usize, index: usize| Pairing::same(&hit_rule, [&ours[seeker], &theirs[index]]);

    let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, hits) in theirs.iter().enumerate() {
        hits.iter().for_each(|hit| holders.entry(hit_rule.key(hit)).or_default().push(index));
    }
    let is_match = |seeker: usize, index: usize| {
        let shared = || hit_pairs(seeker, index).partners.iter().flatten().count();
        let all = ours[seeker].len().max(theirs[index].len());
        match allowed.shared_hits {
            Some(needed) => shared() >= needed.min(all),
            None => {
                header_rule.distance(&expected[seeker].words, &actual[index].words) == 0
                    && shared() == all
            }
        }
    };
    let rivals = |seeker: usize| {
        ours[seeker].iter().filter_map(|hit| holders.get(&hit_rule.key(hit))).flatten().copied()
    };
    let pairing = Pairing::largest([expected.len(), actual.len()], rivals, is_match);
    let matched = pairing.partners.clone();
    let headers = [expected, actual].map(own_words);
    let pairing = pairing.with_nearest(&header_rule, headers.each_ref().map(Vec::as_slice), 0);
    pairing.note_order(tolerated);

    let mut relaxed = Vec::new();
    for (seeker, track) in expected.iter().enumerate() {
        let Some(index) = pairing.partners[seeker] else { continue };
        if allowed.shared_hits.is_some() && matched[seeker].is_some() {
            tolerated.add("tracks matched by shared hits", (*track != actual[index]).into());
            relaxed.push(track.clone());
            continue;
        }
        let sides = [&ours[seeker][..], &theirs[index][..]];
        let hit_pairs = hit_pairs(seeker, index).with_nearest(&hit_rule, sides, 0);
        let (paired, extra) = hit_pairs.reconcile(&hit_rule, sides, tolerated);
        let hits = paired.into_iter().flatten().chain(extra).map(|hit| [hit[0], hit[1]]).collect();
        relaxed.push(node(
            Record::TrackHeader,
            &header_rule.reconcile(&track.words, &actual[index].words, tolerated),
            hits,
        ));
    }
    relaxed.extend(pairing.extra().map(|index| actual[index].clone()));
    relaxed
}
