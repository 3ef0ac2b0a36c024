//! How a user's F150 stream is changed, with its framing kept sound.

use lockstep_core::Layout;
use lockstep_core::f150::{Grammar, Record};
use lockstep_model::Rng;

use super::tree::{Tree, data_fields};
use crate::pipelines::edits::{a_few, nudged, position, rearranged};

/// `None` if the words are no sound event.
pub fn mutant(grammar: Grammar, words: &[u64], rng: &mut Rng) -> Option<Vec<u64>> {
    let mut tree = Tree::parse(grammar, words)?;
    // The first slice header stays, as no module may stand before it.
    let fixed = tree.nodes.len().min((grammar == Grammar::Slices).into());
    let moved = rearranged(&tree.nodes.split_off(fixed), rng);
    tree.nodes.extend(moved);
    if rng.one_in(8) {
        nudge(&mut tree.header, Record::EventHeader.layouts(), rng);
    }
    for _ in 0..a_few(rng) {
        let Some(node) = position(tree.nodes.len(), rng).map(|at| &mut tree.nodes[at]) else {
            break;
        };
        match (position(node.items.len(), rng), rng.below(8)) {
            (None, _) | (_, 0) => nudge(&mut node.words, node.record.layouts(), rng),
            (_, 1) => node.items = rearranged(&node.items, rng),
            (Some(at), choice) => {
                // A changed copy beside a hit makes its cluster grow, or gives it a rival.
                if choice < 4 {
                    node.items.insert(at, node.items[at]);
                }
                nudge(&mut node.items[at], grammar.item().layouts(), rng);
            }
        }
    }
    Some(tree.words())
}

fn nudge(words: &mut [u64], layouts: &[Layout<'_>], rng: &mut Rng) {
    if let Some(at) = position(layouts.len(), rng) {
        words[at] = nudged(words[at], &Vec::from_iter(data_fields(&layouts[at]).copied()), rng);
    }
}
