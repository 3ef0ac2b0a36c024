//! A named stream of words, with its own rule of comparison.

use std::sync::Arc;

use lockstep_core::{Field, Layout};

use crate::condition::KnownEntry;
use crate::relax::Judgement;
use crate::{Allowance, Batch, Event, Grammar, Stream, WordSlice, Words};

/// What a port's words mean.
#[derive(Clone)]
#[non_exhaustive]
pub enum Format {
    /// Words of this many bits, with no known fields.
    Bits(u32),
    /// Words of one layout. In a float field all NaNs are equal; bits in no field are padding.
    Layout(Layout<'static>),
    /// Records of several layouts.
    Grammar(Arc<dyn Grammar>),
}

/// Whether the order of an event's words matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// It does, and a word may be lost or repeated without upsetting those after it.
    Sequence,
    /// It does, and each index has a meaning of its own, as in an array. Lost or repeated words
    /// are looked for only if the two sides differ in length.
    Indexed,
    /// It does not.
    Any,
}

/// The stage that writes a port, so that a difference can be blamed on the first stage at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Producer {
    /// The stage's name.
    pub stage: String,
    /// The ports that the stage reads.
    pub inputs: Vec<String>,
}

/// Says where the word at an index came from, given the event's inputs and expected outputs.
pub type Origin = Arc<dyn Fn(Event<'_>, usize) -> Option<String> + Send + Sync>;

/// Says where a word that should not be there came from, given the event's inputs and expected
/// outputs, the target's words, and the word's index among those.
pub type ExtraOrigin = Arc<dyn Fn(Event<'_>, WordSlice<'_>, usize) -> Option<String> + Send + Sync>;

/// A port's two sides once the differences that a [`Relaxation`] allows are taken out.
#[derive(Clone, Debug)]
pub struct Relaxed {
    /// The words to expect, where they are not the original ones.
    pub expected: Option<Words>,
    /// The actual words, rewritten to equal the expected ones wherever a difference is allowed.
    pub actual: Words,
    /// How many differences were allowed, by a name such as `jitter within tolerance`.
    pub tolerated: Vec<(String, u64)>,
}

/// A rule that allows some differences. It is asked only about events in which its port differs.
pub trait Relaxation: Send + Sync {
    /// What it allows, for the summary.
    fn describe(&self) -> String;

    /// Says which parts of one event of `port` stand for each other, and what they may differ by.
    /// An event that this leaves alone goes to [`Self::relax`].
    fn judge(&self, _port: &str, _expected: Event<'_>, _actual: Event<'_>, _: &mut Judgement<'_>) {}

    /// Takes the allowed differences out of one event of `port`; `None` if it allows none there.
    /// Findings then show the rewritten words, so prefer [`Self::judge`].
    fn relax(&self, _port: &str, _expected: Event<'_>, _actual: Event<'_>) -> Option<Relaxed> {
        None
    }
}

/// A named stream of words.
#[derive(Clone)]
#[non_exhaustive]
pub struct Port {
    /// Its name, which is also that of its files in a vector set.
    pub name: String,
    /// What its words mean.
    pub format: Format,
    /// Whether their order matters.
    pub order: Order,
    /// Whether it is compared only when the user names it.
    pub on_request: bool,
    /// The stage that writes it; `None` for an input.
    pub producer: Option<Producer>,
    /// The line under a finding that says where the word came from.
    pub origin: Option<Origin>,
    /// The same for an extra word.
    pub extra_origin: Option<ExtraOrigin>,
    /// The words in an event, if that is fixed. A file that marks no events is cut by it.
    pub words_per_event: Option<usize>,
    /// Differences that the user asked to allow.
    pub relaxation: Option<Arc<dyn Relaxation>>,
    /// Masks and tolerances of single fields.
    pub allowances: Vec<Allowance>,
    /// Whether bits in no field of a [`Format::Layout`] may differ. The summary counts those that do.
    pub padding_ignored: bool,
    /// Whether an event says that it exceeded a capacity, which the summary then counts.
    pub overflowed: Option<fn(WordSlice<'_>) -> bool>,
    /// The failures that are accepted; see [`KnownFailures::apply`](crate::KnownFailures::apply).
    pub(crate) known: Vec<KnownEntry>,
}

impl Port {
    /// A port compared exactly, as a [`Order::Sequence`].
    pub fn new(name: impl Into<String>, format: Format) -> Self {
        Self {
            name: name.into(),
            format,
            order: Order::Sequence,
            on_request: false,
            producer: None,
            origin: None,
            extra_origin: None,
            words_per_event: None,
            relaxation: None,
            allowances: Vec::new(),
            padding_ignored: true,
            overflowed: None,
            known: Vec::new(),
        }
    }

    /// The fields of every word, if all have one layout.
    pub(crate) fn fields(&self) -> &'static [Field<'static>] {
        match &self.format {
            Format::Layout(layout) => layout.fields,
            _ => &[],
        }
    }

    /// All the bits of a word as one field with no name, if they are few enough.
    pub(crate) fn whole_word(&self) -> Option<Field<'static>> {
        (self.width() <= Field::MAX_WIDTH).then(|| Field::new("", 0, self.width()))
    }

    /// The bits in a word.
    pub fn width(&self) -> u32 {
        match &self.format {
            Format::Bits(width) => *width,
            Format::Layout(layout) => layout.width,
            Format::Grammar(grammar) => grammar.width(),
        }
    }
}

impl Batch {
    /// A batch of these ports, with no events.
    pub fn new<'a>(ports: impl IntoIterator<Item = &'a Port>) -> Self {
        let streams = ports.into_iter().map(|port| Stream::new(&port.name, port.width())).collect();
        Self { streams, ..Self::default() }
    }
}
