//! Feedback for a search: which branches a call took, and what it compared.
//!
//! A site is a place in a design's code. A feature is something that a call did there, such as to take
//! the branch four times, or to compare two numbers that differ in three bits. The features of one kind at
//! one site are a group of 64, whose bits a search keeps in a `u64`.

use std::path::PathBuf;

use crate::{Builder, Result};

/// The compiler's flag for code whose comparisons are traced.
pub(crate) const COMPARISONS: &str = "-fsanitize-coverage=trace-cmp";
/// The same for its branches.
pub(crate) const BRANCHES: &str = "-fsanitize-coverage=trace-pc";
/// The flags, for the compiler and for the linker, that make `memcmp` a traced comparison.
pub(crate) const BLOCKS: [&str; 2] = ["-fno-builtin-memcmp", "-Wl,--wrap=memcmp"];

/// The number of features that a design can have.
pub const FEATURES: usize = 1 << 22;
/// One call of a batch in this many, from its first on, is always sampled. So is its last.
pub const WATCHED_EVERY: usize = 4;
/// As in `trace.cpp`.
const KINDS: usize = 4;
const TIMES_EQUAL: usize = 2;
const TIMES_TAKEN: usize = 3;

/// The words of a [`Reply::trace`](crate::Reply::trace).
#[derive(Clone, Copy)]
pub struct Trace<'a> {
    /// Whether the call is one of a sample that report their comparisons with no new feature.
    pub is_sampled: bool,
    /// How many comparisons the call made. A call with few may leave that unsaid, as 0.
    pub work: u64,
    features: &'a [u64],
    comparisons: &'a [u64],
}

/// Two unequal numbers that a design compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The bits of each number.
    pub operands: [u64; 2],
    /// How many bits those are.
    pub width: u32,
    /// A feature of the group in which [`has_met`] finds whether they were ever equal.
    pub met: usize,
    /// Whether the same comparison found equal numbers at another time in the call.
    pub was_equal: bool,
}

/// The object file that traced code must be linked with.
pub(crate) fn object(builder: &Builder) -> Result<PathBuf> {
    crate::cxx::support_object(include_str!("trace.cpp"), builder)
}

/// Whether a comparison has found equal numbers, given the group of its [`Comparison::met`].
pub fn has_met(group: u64) -> bool {
    group > 1
}

/// Whether a feature is a branch first taken or a comparison first met, given its group so far.
pub fn is_milestone(feature: usize, group: u64) -> bool {
    match feature / 64 % KINDS {
        TIMES_TAKEN => group == 0,
        TIMES_EQUAL => !has_met(group) && has_met(1 << (feature % 64)),
        _ => false,
    }
}

impl Comparison {
    /// The first number less the second, if they may wrap round.
    pub fn difference(self) -> i64 {
        let ([left, right], unused) = (self.operands, u64::BITS - self.width);
        (left.wrapping_sub(right) << unused) as i64 >> unused
    }

    /// The size of that difference.
    pub fn distance(self) -> u64 {
        self.difference().unsigned_abs()
    }
}

impl<'a> Trace<'a> {
    /// Reads any words, as a design that overruns its memory may have spoilt them.
    pub fn new(words: &'a [u64]) -> Self {
        let (header, rest) = words.split_first().unwrap_or((&0, &[]));
        let (features, comparisons) =
            rest.split_at(rest.len().min((header % (1 << 24) / 2) as usize));
        Self { is_sampled: header % 2 == 1, work: header >> 24, features, comparisons }
    }

    /// The call's features that its process had not reported before. Each is below [`FEATURES`].
    pub fn features(self) -> impl Iterator<Item = usize> + 'a {
        self.features.iter().map(|&feature| feature as usize % FEATURES)
    }

    /// Some of the call's comparisons.
    pub fn comparisons(self) -> impl Iterator<Item = Comparison> + 'a {
        self.comparisons.as_chunks().0.iter().map(|&[place, left, right]| Comparison {
            operands: [left, right],
            width: u32::from(place as u8).clamp(1, 8) * u8::BITS,
            met: (((place >> 8) as u16 as usize * KINDS + TIMES_EQUAL) * 64) % FEATURES,
            was_equal: place >> 24 != 0,
        })
    }
}
