//! How an F150 event is made smaller and simpler.

use lockstep_core::f150::words::ModuleHeader;
use lockstep_core::f150::{Grammar, Record};
use lockstep_core::{Layout, Word};
use lockstep_diff::{Batch, Event};

use super::config::Config;
use super::ports::STREAMS;
use super::tree::{Tree, data_fields};

/// Tracks, slice headers and EDM records count as modules. So does a whole stream whose framing is
/// broken, which has no other parts than its words.
pub const LEVELS: &[&str] = &["modules", "hits", "unframed words"];
const MODULES: usize = 0;
const HITS: usize = 1;
const WORDS: usize = 2;

/// The most words of a stream whose fields are worth simplifying one by one.
const SMALL: usize = 96;

struct Input<'a> {
    port: &'static str,
    grammar: Grammar,
    words: &'a [u64],
    tree: Option<Tree>,
}

fn inputs(event: Event<'_>) -> impl Iterator<Item = Input<'_>> {
    STREAMS.into_iter().filter_map(move |(port, grammar)| {
        let words = event.port(port)?.as_slice();
        Some(Input { port, grammar, words, tree: Tree::parse(grammar, words) })
    })
}

impl Input<'_> {
    fn parts(&self, level: usize) -> usize {
        match (&self.tree, level) {
            (Some(tree), MODULES) => tree.nodes.len(),
            (Some(tree), HITS) => tree.nodes.iter().map(|node| node.items.len()).sum(),
            (None, MODULES) => 1,
            (None, WORDS) => self.words.len(),
            _ => 0,
        }
    }

    fn kept(self, level: usize, keep: &[bool]) -> Vec<u64> {
        let mut marks = keep.iter().copied();
        let mut keeps = || marks.next().unwrap_or(true);
        match self.tree {
            _ if !keep.contains(&false) => self.words.to_vec(),
            None if level == MODULES => Tree::empty(self.grammar).words(),
            None => self.words.iter().copied().filter(|_| keeps()).collect(),
            Some(mut tree) if level == HITS => {
                tree.nodes.iter_mut().for_each(|node| node.items.retain(|_| keeps()));
                tree.words()
            }
            Some(mut tree) => {
                // A slice's modules go with its header.
                let mut in_kept_slice = true;
                tree.nodes.retain(|node| {
                    let kept = keeps();
                    if node.record == Record::SliceHeader {
                        in_kept_slice = kept;
                    }
                    kept && in_kept_slice
                });
                tree.words()
            }
        }
    }
}

pub fn parts(event: Event<'_>, level: usize) -> usize {
    inputs(event).map(|input| input.parts(level)).sum()
}

pub fn keep(event: Event<'_>, level: usize, mut keep: &[bool], smaller: &mut Batch) {
    for input in inputs(event) {
        let own = keep.split_off(..input.parts(level)).unwrap_or_default();
        if let Some(stream) = smaller.stream_mut(input.port) {
            stream.words.extend(&input.kept(level, own));
        }
    }
}

pub fn simplify(config: &Config, event: Event<'_>, candidates: &mut Batch) {
    for input in inputs(event).filter(|input| input.words.len() <= SMALL) {
        let Some(tree) = &input.tree else { continue };
        for simpler in simpler(config, input.port, tree) {
            for stream in &mut candidates.streams {
                match event.port(&stream.name) {
                    _ if stream.name == input.port => stream.words.extend(&simpler.words()),
                    Some(words) => stream.words.append(words),
                    None => {}
                }
            }
            candidates.end_event();
        }
    }
}

/// Copies of an event that are nearer to a plain one, those that change most first.
fn simpler(config: &Config, port: &str, tree: &Tree) -> Vec<Tree> {
    let plain = Tree::empty(tree.grammar);
    let geometry = if port.starts_with("strip") { &config.strips } else { &config.pixels };
    let mut copies = Vec::new();
    let mut offer = |change: &dyn Fn(&mut Tree)| {
        let mut copy = tree.clone();
        change(&mut copy);
        copies.extend((copy != *tree).then_some(copy));
    };
    offer(&|tree| (tree.header, tree.footer) = (plain.header, plain.footer));
    let layouts = tree.grammar.item().layouts();
    for (word, layout) in layouts.iter().enumerate().filter(|_| layouts.len() <= 2) {
        for field in ["spare", "lvl1", "tot"].into_iter().filter_map(|name| layout.field(name)) {
            let clear = |item: &mut [u64; 2]| item[word] &= !(field.mask() << field.lsb);
            offer(&|tree| tree.nodes.iter_mut().flat_map(|node| &mut node.items).for_each(clear));
        }
    }
    for word in 0..plain.header.len() {
        offer(&|tree| tree.header[word] = plain.header[word]);
        offer(&|tree| tree.footer[word] = plain.footer[word]);
    }
    for (at, node) in tree.nodes.iter().enumerate() {
        offer(&|tree| tree.nodes[at].padding = 0);
        if node.record == Record::ModuleHeader {
            let header = ModuleHeader(node.words[0]);
            let modid =
                geometry.get(usize::from(header.modhash())).map_or(0, |module| module.modid);
            offer(&|tree| {
                tree.nodes[at].words[0] = header.wrapping(ModuleHeader::MODID, modid.into()).0
            });
            offer(&|tree| tree.nodes[at].words[0] = header.wrapping(ModuleHeader::SPARE, 0).0);
        } else {
            for (word, layout) in node.record.layouts().iter().enumerate() {
                lowered(layout, node.words[word])
                    .for_each(|low| offer(&|tree| tree.nodes[at].words[word] = low));
            }
        }
        for (number, item) in node.items.iter().enumerate() {
            for (word, layout) in layouts.iter().enumerate() {
                lowered(layout, item[word])
                    .for_each(|low| offer(&|tree| tree.nodes[at].items[number][word] = low));
            }
        }
    }
    copies
}

/// A word with one field cleared, or if that field is a narrow one, halved.
fn lowered(layout: &Layout<'_>, word: u64) -> impl Iterator<Item = u64> {
    data_fields(layout).flat_map(move |field| {
        let (value, rest) = (word >> field.lsb & field.mask(), word & !(field.mask() << field.lsb));
        let halved = (field.width <= 12 && value > 1).then_some(rest | (value / 2) << field.lsb);
        [rest].into_iter().chain(halved)
    })
}

#[cfg(test)]
mod tests {
    use lockstep_core::f150::DEFAULT_HEADER;

    use super::*;
    use crate::pipelines::{Request, Settings};

    const MODULE: u64 = 0x55 << 56;

    fn input(grammar: Grammar, words: &[u64]) -> Input<'_> {
        Input { port: "any", grammar, words, tree: Tree::parse(grammar, words) }
    }

    fn event(body: &[u64]) -> Vec<u64> {
        [&DEFAULT_HEADER, body, &[0xcd << 56, 0, (body.len() as u64 + 5) << 32 | 0x02ad_bac5]]
            .concat()
    }

    #[test]
    fn end_marks_move_to_what_is_kept() {
        let words = event(&[MODULE, 1, 2 | 1 << 63, MODULE, 3 | 1 << 63]);
        let kept = |level, keep: &[bool]| input(Grammar::PixelRdo, &words).kept(level, keep);
        assert_eq!(kept(HITS, &[true, false, false]), event(&[MODULE, 1 | 1 << 63]));
        assert_eq!(kept(MODULES, &[false, true]), event(&[MODULE, 3 | 1 << 63]));
    }

    #[test]
    fn a_slice_takes_its_modules_along() {
        let words = event(&[0x88 << 56, MODULE, 1 << 63 | 4, 0, 0x88 << 56 | 1]);
        assert_eq!(
            input(Grammar::Slices, &words).kept(MODULES, &[false, true, true]),
            event(&[0x88 << 56 | 1])
        );
    }

    #[test]
    fn a_broken_stream_goes_whole_or_word_by_word() {
        let broken = || input(Grammar::StripRdo, &[1, 2, 3]);
        assert_eq!([MODULES, HITS, WORDS].map(|level| broken().parts(level)), [1, 0, 3]);
        assert_eq!(broken().kept(MODULES, &[false]), event(&[]));
        assert_eq!(broken().kept(WORDS, &[true, false, true]), [1, 3]);
    }

    #[test]
    fn simplifying_ends_at_a_plain_event() {
        let settings = &Settings::default();
        let config =
            Config::new(&Request { settings, conditions: None, files: &[], stored: &[] }).unwrap();
        let odd =
            [0xab << 56 | 5, 6, 7, MODULE | 0x00ff_ffff_ff00_01ff, u64::MAX, 0xcd << 56 | 1, 2, 3];
        let first = Tree::parse(Grammar::PixelRdo, &odd);
        let steps = std::iter::successors(first, |tree| simpler(&config, "pixel_rdo", tree).pop());
        assert_eq!(
            steps.take(100).last().unwrap().words(),
            event(&[0x5510_0000_0100_0100, 1 << 63])
        );
    }
}
