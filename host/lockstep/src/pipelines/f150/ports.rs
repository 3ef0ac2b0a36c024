//! The ports' record structures: where events end, and what each word is.

use std::sync::{Arc, LazyLock};

use lockstep_core::f150::container::{self, Container, HEADER_CELLS, Table};
use lockstep_core::f150::words::{ModuleHeader, PixelEdm1, SliceHeader};
use lockstep_core::f150::{self, FramingError, Parser, Place, Record, error_flags};
use lockstep_core::{Field, Layout};
use lockstep_diff::{Format, Framing, Grammar, Order, Part, Port, WordSlice, Words};

use super::tree::Tree;

/// The 64-bit ports, inputs first and then in the order of the stages.
pub const STREAMS: [(&str, f150::Grammar); 10] = [
    ("pixel_rdo", f150::Grammar::PixelRdo),
    ("strip_rdo", f150::Grammar::StripRdo),
    ("pixel_hits", f150::Grammar::Hits),
    ("pixel_edm", f150::Grammar::PixelEdm),
    ("strip_clusters", f150::Grammar::StripClusters),
    ("strip_edm_local", f150::Grammar::StripEdm),
    ("strip_hits", f150::Grammar::Hits),
    ("strip_edm", f150::Grammar::StripEdm),
    ("slices", f150::Grammar::Slices),
    ("tracks", f150::Grammar::Tracks),
];

pub const CONTAINERS: [(&str, &Table); 2] =
    [("pixel_container", &container::PIXEL), ("strip_container", &container::STRIP)];

/// The error flags of an event that ends with its footer.
pub fn flags(words: &[u64]) -> u64 {
    match words {
        [.., footer, flags, _]
            if Some(ModuleHeader(*footer).flag()) == Record::EventFooter.flag() =>
        {
            *flags
        }
        _ => 0,
    }
}

pub fn stream_port(name: &str, grammar: f150::Grammar) -> Port {
    let mut port = Port::new(
        name,
        Format::Grammar(Arc::new(StreamGrammar { name: format!("f150:{name}"), grammar })),
    );
    port.overflowed = Some(|words| {
        words.len() == f150::EMPTY_EVENT_WORDS
            && flags(words.as_slice()) & error_flags::OVERFLOW != 0
    });
    port
}

pub fn container_port(name: &str, table: &'static Table) -> Port {
    let mut port = Port::new(
        name,
        Format::Grammar(Arc::new(ContainerGrammar { name: format!("f150:{name}"), table })),
    );
    port.order = Order::Indexed;
    port
}

struct StreamGrammar {
    name: String,
    grammar: f150::Grammar,
}

impl Grammar for StreamGrammar {
    fn name(&self) -> &str {
        &self.name
    }

    fn width(&self) -> u32 {
        u64::BITS
    }

    fn layouts(&self) -> Vec<Layout<'static>> {
        let openers: &[Record] = match self.grammar {
            f150::Grammar::PixelEdm | f150::Grammar::StripEdm => &[],
            f150::Grammar::Slices => &[Record::SliceHeader, Record::ModuleHeader],
            f150::Grammar::Tracks => &[Record::TrackHeader],
            _ => &[Record::ModuleHeader],
        };
        let records =
            [&[Record::EventHeader], openers, &[self.grammar.item(), Record::EventFooter]].concat();
        records.into_iter().flat_map(Record::layouts).copied().collect()
    }

    fn frame(&self, words: WordSlice<'_>) -> Framing {
        match f150::Event::parse(self.grammar, words.as_slice()) {
            Ok(event) => Framing::Complete(event.words().len()),
            Err(FramingError::Truncated { .. }) => Framing::Incomplete,
            Err(error) => Framing::Broken { index: error.index(), cause: error.to_string() },
        }
    }

    fn parts(&self, event: WordSlice<'_>, indices: &[usize]) -> Vec<Part> {
        let (mut parser, mut whereabouts) = (Parser::new(self.grammar), Whereabouts::default());
        let (mut wanted, mut parts) = (indices.iter().peekable(), Vec::new());
        for (index, &word) in event.as_slice::<u64>().iter().enumerate() {
            let (Some(_), Ok(place)) = (wanted.peek(), parser.push(word)) else { break };
            whereabouts.advance(place, word);
            while wanted.next_if_eq(&&index).is_some() {
                let layout = *place.layout();
                let halves = (u64::BITS / layout.width) as usize;
                parts.extend((0..halves).map(|half| Part {
                    index,
                    lsb: (halves - 1 - half) as u32 * layout.width,
                    layout,
                    place: whereabouts.describe(place.record(), halves, half),
                }));
            }
        }
        parts
    }

    fn empty_event(&self) -> Words {
        Words::from_slice(u64::BITS, &Tree::empty(self.grammar).words())
    }
}

/// The slice, module or track that a parser is in. Counts include the present record.
#[derive(Default)]
struct Whereabouts {
    slice: Option<u16>,
    module: Option<u32>,
    tracks: usize,
    items: usize,
}

impl Whereabouts {
    fn advance(&mut self, place: Place, word: u64) {
        match place.record() {
            _ if place.word() > 0 => {}
            Record::EventHeader | Record::EventFooter => *self = Self::default(),
            Record::SliceHeader => {
                (self.slice, self.module) = (Some(SliceHeader(word).sliceid()), None)
            }
            Record::ModuleHeader => {
                (self.module, self.items) = (Some(ModuleHeader(word).modhash().into()), 0)
            }
            Record::TrackHeader => (self.tracks, self.items) = (self.tracks + 1, 0),
            Record::PixelEdm | Record::StripEdm => {
                (self.module, self.items) = (Some(PixelEdm1(word).id_hash()), self.items + 1);
            }
            _ => self.items += 1,
        }
    }

    fn describe(&self, record: Record, halves: usize, half: usize) -> String {
        let item = |name| Some(format!("{name} {}", (self.items - 1) * halves + half));
        let own = match record {
            Record::EventHeader => Some("header".to_owned()),
            Record::EventFooter => Some("footer".to_owned()),
            Record::PixelRdo => item("pixel"),
            Record::StripRdoPair => item("RDO"),
            Record::StripClusterPair => item("cluster"),
            Record::Hit => item("hit"),
            Record::PixelEdm | Record::StripEdm => item("record"),
            _ => None,
        };
        let slice = self.slice.map(|id| format!("slice {id}"));
        let module = self.module.map(|hash| format!("module {hash}"));
        let track = self.tracks.checked_sub(1).map(|number| format!("track {number}"));
        [slice, module, track, own].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// The live cells of a container.
struct ContainerGrammar {
    name: String,
    table: &'static Table,
}

const COUNT: Layout<'static> = Layout::new("CONTAINER_count", 32, &[Field::new("count", 0, 32)]);
const UNUSED: Layout<'static> = Layout::new("CONTAINER_spare", 32, &[Field::new("spare", 0, 32)]);

/// The layout of a cell of the row of this name.
fn cell_layout(row: &str) -> Layout<'static> {
    // The strip container's rows are among those of the pixel container.
    static CELLS: LazyLock<Vec<(String, [Field<'static>; 1])>> = LazyLock::new(|| {
        let cell = |value: Field<'static>| [Field::new(value.name, 0, 32).encoded(value.encoding)];
        container::PIXEL
            .rows
            .iter()
            .map(|row| (format!("CONTAINER_{}", row.value.name), cell(row.value)))
            .collect()
    });
    let found = CELLS.iter().find(|(_, [field])| field.name == row);
    found.map_or(UNUSED, |(name, fields)| Layout::new(name, 32, fields))
}

impl Grammar for ContainerGrammar {
    fn name(&self) -> &str {
        &self.name
    }

    fn width(&self) -> u32 {
        u32::BITS
    }

    fn layouts(&self) -> Vec<Layout<'static>> {
        let rows = self.table.rows.iter().map(|row| cell_layout(row.value.name));
        [COUNT, UNUSED].into_iter().chain(rows).collect()
    }

    fn frame(&self, words: WordSlice<'_>) -> Framing {
        let container = Container::live(self.table, words.as_slice());
        container.map_or(Framing::Incomplete, |container| {
            Framing::Complete(self.table.cells(container.count()))
        })
    }

    fn parts(&self, event: WordSlice<'_>, indices: &[usize]) -> Vec<Part> {
        let cells = event.as_slice::<u32>();
        let count = cells.first().map_or(0, |&count| count as usize);
        let describe = |&index: &usize| {
            let (layout, place) = if index < HEADER_CELLS {
                (if index == 0 { COUNT } else { UNUSED }, "header".to_owned())
            } else {
                let (row, span) =
                    self.table.spans(count).find(|(_, span)| span.contains(&index))?;
                let (cluster, cell) =
                    ((index - span.start) / row.cells(), (index - span.start) % row.cells());
                let half = if row.cells() == 1 { "" } else { [", low half", ", high half"][cell] };
                let module = cells.get(HEADER_CELLS + cluster)?;
                (cell_layout(row.value.name), format!("module {module}, cluster {cluster}{half}"))
            };
            Some(Part { index, lsb: 0, layout, place })
        };
        indices.iter().filter_map(describe).collect()
    }

    fn empty_event(&self) -> Words {
        Words::from_slice(u32::BITS, &[0u32; HEADER_CELLS])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(port: Port, words: Words, indices: &[usize]) -> Vec<String> {
        let Format::Grammar(grammar) = port.format else { unreachable!() };
        let parts = grammar.parts(words.view(), indices);
        parts
            .iter()
            .map(|part| format!("{} {}+{}: {}", part.layout.name, part.index, part.lsb, part.place))
            .collect()
    }

    #[test]
    fn words_are_named_by_slice_module_and_hit_up_to_a_break() {
        let words =
            [0xab << 56, 0, 0, 0x88 << 56 | 34 << 45, 0x55 << 56 | 7 << 8, 0, 0, 1 << 63, 0, 0u64];
        let port = stream_port("slices", f150::Grammar::Slices);
        assert_eq!(
            described(port, Words::from_slice(64, &words), &[1, 3, 8, 9]),
            [
                "EVT_HDR_w2 1+0: header",
                "SLICE_HDR_w1 3+0: slice 34",
                "GHITZ_w2 8+0: slice 34, module 7, hit 1"
            ]
        );
    }

    #[test]
    fn a_pair_has_two_parts_with_the_earlier_on_top() {
        let words = Words::from_slice(64, &[0xab << 56, 0, 0, 0x55 << 56, 0, 0u64]);
        assert_eq!(
            described(stream_port("strip_rdo", f150::Grammar::StripRdo), words, &[5]),
            ["STRIP_EF_RDO 5+32: module 0, RDO 2", "STRIP_EF_RDO 5+0: module 0, RDO 3"]
        );
    }

    #[test]
    fn cells_are_named_by_row_module_and_cluster() {
        let mut cells = [0u32; 16 + 13 * 2];
        (cells[0], cells[17]) = (2, 812);
        assert_eq!(
            described(
                container_port("strips", &container::STRIP),
                Words::from_slice(32, &cells),
                &[0, 21, 41, 42]
            ),
            [
                "CONTAINER_count 0+0: header",
                "CONTAINER_identifier 21+0: module 812, cluster 1, high half",
                "CONTAINER_channels_in_phi 41+0: module 812, cluster 1",
            ]
        );
    }
}
