//! Compares two vector files of any formats.
//!
//! `stream` reads them, and `cut` finds how much of what is read can be compared already. `links`
//! decides which words stand against which, and `pieces` pairs them event by event. They are then
//! scored like any port, and `flags`, `addresses` and `timing` check what stands beside the words.

mod addresses;
mod comparer;
mod cut;
mod flags;
mod link_score;
mod links;
mod matching;
mod multiplexing;
mod pair;
mod pieces;
mod side;
mod stream;
mod timing;

pub use comparer::FileComparison;
pub use matching::Matching;
pub use multiplexing::Multiplexing;
