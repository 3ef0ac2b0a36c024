//! A sound event taken apart, so that it can be changed and put together again.

use lockstep_core::f150::words::{EventFooter3, ModuleHeader, PixelRdo, SliceHeader, StripRdo};
use lockstep_core::f150::{
    DEFAULT_HEADER, EMPTY_EVENT_WORDS, Event, FOOTER_CRC, Grammar, Group, Hit, Record, Writer,
    halves,
};
use lockstep_core::{Field, Layout, Word};

/// A pixel, half of a pair, or a global hit. Only a hit uses the second word.
pub type Item = [u64; 2];

#[derive(Clone, PartialEq)]
pub struct Tree {
    pub grammar: Grammar,
    pub header: [u64; 3],
    pub nodes: Vec<Node>,
    /// Its `word_count` is how far the event's is from the right one.
    pub footer: [u64; 3],
}

/// A module or track with its items, or a slice header or EDM record with none.
#[derive(Clone, PartialEq)]
pub struct Node {
    pub record: Record,
    pub words: Vec<u64>,
    pub items: Vec<Item>,
    /// What follows an odd number of halves.
    pub padding: u32,
}

impl Tree {
    pub fn empty(grammar: Grammar) -> Self {
        let footer = [Record::EventFooter.blank(), 0, FOOTER_CRC.into()];
        Self { grammar, header: DEFAULT_HEADER, nodes: Vec::new(), footer }
    }

    /// The event at word 0, if its framing is sound.
    pub fn parse(grammar: Grammar, words: &[u64]) -> Option<Self> {
        let event = Event::parse(grammar, words).ok()?;
        let mut footer = *event.words().last_chunk()?;
        recount(&mut footer, 1 - event.words().len() as i64);
        let nodes = event.groups().map(|group| Node::new(grammar, group)).collect();
        Some(Self { grammar, header: event.header(), nodes, footer })
    }

    /// The event, with its end marks in their places and without modules or tracks that are empty.
    pub fn words(&self) -> Vec<u64> {
        let most: usize =
            self.nodes.iter().map(|node| node.words.len() + 2 * node.items.len()).sum();
        let mut words = vec![0; most + EMPTY_EVENT_WORDS];
        let mut writer = Writer::new(&mut words, self.header).expect("there is room for the frame");
        self.nodes.iter().for_each(|node| node.write(self.grammar, &mut writer));
        let length = writer.finish(0).words;
        words.truncate(length);

        let mut end = Record::EventHeader.words();
        for node in
            self.nodes.iter().filter(|node| is_paired(self.grammar) && !node.items.is_empty())
        {
            end += 1 + node.items.len().div_ceil(2);
            words[end - 1] |= u64::from(node.padding) * (node.items.len() as u64 % 2);
        }
        let mut footer = self.footer;
        recount(&mut footer, length as i64 - 1);
        words[length - footer.len()..].copy_from_slice(&footer);
        words
    }
}

/// The fields that can change without breaking the framing.
pub fn data_fields<'a>(layout: &Layout<'a>) -> impl Iterator<Item = &'a Field<'a>> + use<'a> {
    let is_data = |name| !matches!(name, "flag" | "last" | "lastofslice" | "lastword");
    layout.fields.iter().filter(move |field| is_data(field.name))
}

fn recount(footer: &mut [u64; 3], change: i64) {
    let last = EventFooter3(footer[2]);
    footer[2] = last.wrapping(EventFooter3::WORD_COUNT, i64::from(last.word_count()) + change).0;
}

fn is_paired(grammar: Grammar) -> bool {
    grammar.item().layouts()[0].width == StripRdo::LAYOUT.width
}

impl Node {
    fn new(grammar: Grammar, group: Group<'_>) -> Self {
        let items: Vec<Item> = match grammar.item() {
            Record::Hit => group.payload.as_chunks().0.to_vec(),
            _ if is_paired(grammar) => halves(group.payload).map(|half| [half.into(), 0]).collect(),
            _ => group.payload.iter().map(|&word| [word, 0]).collect(),
        };
        let padded = is_paired(grammar) && items.len() % 2 == 1;
        let padding = group.payload.last().filter(|_| padded).map_or(0, |&pair| pair as u32);
        Self { record: group.record, words: group.header.to_vec(), items, padding }
    }

    fn write(&self, grammar: Grammar, writer: &mut Writer) {
        match self.record {
            Record::SliceHeader => writer.begin_slice(SliceHeader(self.words[0])),
            Record::TrackHeader => writer.begin_track(self.array()),
            Record::PixelEdm => writer.pixel_edm(self.array()),
            Record::StripEdm => writer.strip_edm(self.array()),
            _ => writer.begin_module(ModuleHeader(self.words[0])),
        }
        for &item in &self.items {
            match grammar.item() {
                Record::Hit => writer.hit(Hit::from(item)),
                Record::PixelRdo => writer.pixel(PixelRdo(item[0])),
                _ => writer.half(item[0] as u32),
            }
        }
    }

    fn array<const N: usize>(&self) -> [u64; N] {
        std::array::from_fn(|index| self.words[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_and_an_odd_footer_survive_a_change() {
        let event = |body: &[u64], count: u64| {
            [&DEFAULT_HEADER, body, &[0xcd << 56 | 9, 8, count << 32 | 7]].concat()
        };
        let words = event(&[0x55 << 56, 0x1_0000_0002, 0x8000_0003_dead_beef], 100);
        let mut tree = Tree::parse(Grammar::StripRdo, &words).unwrap();
        assert_eq!(tree.words(), words);
        tree.nodes[0].items.drain(1..);
        assert_eq!(tree.words(), event(&[0x55 << 56, 0x8000_0001_dead_beef], 99));
    }
}
