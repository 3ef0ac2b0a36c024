//! Works out how HLS, or a person, has laid an argument out on a port of a given width.

use lockstep_diff::bytes_per_word;

use super::axes::{Axis, slots};
use super::names::{Member, Part, members};
use super::packing::{Order, Packing, Piece};
use crate::Argument;
use crate::rtl::options::{Splits, Style};

/// What a port can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Room {
    /// One word of so many bits.
    Word(usize),
    /// A memory or a stream of such words.
    Words(usize),
    /// A stream that may also carry several items in a transfer, or with `can_split` part of one.
    Bytes { bits: usize, can_split: bool },
    /// Bytes with addresses.
    Memory,
}

/// Why a part does not fit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// The array is spread over several ports, in a way that their names do not tell.
    Partition,
    /// The port's words hold several of the array's.
    Reshape,
    Other(String),
}

/// A part of an argument, seen as an array of items.
pub struct Items {
    /// Outermost first. The first is `None` if it varies from call to call.
    dims: Vec<Option<usize>>,
    /// How many of the last dimensions are those of a member.
    member_dims: usize,
    starts: Vec<usize>,
    width: usize,
    is_signed: bool,
    /// If an item is a struct, its members.
    members: Vec<Member>,
    /// Whether those members are all that the struct has.
    is_whole: bool,
}

impl Items {
    /// `elsewhere` names members that have ports of their own.
    pub fn new(argument: &Argument, part: &Part, elsewhere: &[&str]) -> Self {
        let mut dims: Vec<_> = argument.shape.iter().copied().map(Some).collect();
        if dims.is_empty() && argument.length != Some(1) {
            dims.push(argument.length);
        }
        let all = members(argument);
        let is_here = |member: &&Member| match part.path.is_empty() {
            true => !matches!(member.path.as_slice(), [name] if elsewhere.contains(&name.as_str())),
            false => member.path == part.path,
        };
        let here: Vec<_> = all.iter().filter(is_here).cloned().collect();
        let (is_whole, width) = (here.len() == all.len(), argument.width as usize);
        let plain = Self {
            dims,
            member_dims: 0,
            starts: vec![0],
            width,
            is_signed: false,
            members: Vec::new(),
            is_whole,
        };
        match here.as_slice() {
            [] => plain,
            [only] if is_whole && only.width == argument.width => {
                Self { is_signed: only.is_signed, ..plain }
            }
            [first, .., last] | [first @ last]
                if !part.path.is_empty() || here.len() == 1 && !is_whole =>
            {
                Self {
                    dims: plain
                        .dims
                        .iter()
                        .copied()
                        .chain(last.indices.iter().map(|index| Some(index + 1)))
                        .collect(),
                    member_dims: last.indices.len(),
                    starts: here.iter().map(|member| member.lsb as usize).collect(),
                    width: first.width as usize,
                    is_signed: first.is_signed,
                    ..plain
                }
            }
            _ => Self { members: here, ..plain },
        }
    }

    /// How many items there are, if that is fixed.
    pub fn count(&self) -> Option<usize> {
        self.dims.iter().copied().product()
    }

    /// The packing of the bank at `indices`, of `banks` along each partitioned dimension.
    pub fn fit(
        &self,
        room: Room,
        (indices, banks): (&[usize], &[usize]),
        partition: Option<&Splits>,
        reshape: Option<&Splits>,
    ) -> Result<Packing, Misfit> {
        let is_word = matches!(room, Room::Word(_));
        let splits = self.splits(indices, banks, partition, is_word)?;
        let has_lanes =
            matches!(room, Room::Words(bits) | Room::Bytes { bits, .. } if bits > self.width);
        let reshape = reshape.and_then(|splits| splits.0.first()).filter(|_| has_lanes);
        let last = self.dims.len().saturating_sub(1);
        let is_even =
            |banks: usize| last == 0 || self.dims[last].is_some_and(|length| length % banks == 0);
        let cyclic = match splits.as_slice() {
            _ if reshape.is_some() || is_word && self.count() != Some(1) => None,
            [] => Some((0, 1)),
            &[(dim, Style::Cyclic, bank, banks)] if dim == last && is_even(banks) => {
                Some((bank, banks))
            }
            _ => None,
        };
        if let Some((bank, banks)) = cyclic {
            return self.single(room, Order::Cyclic { bank, banks });
        }

        let varies = || Misfit::Other("its length varies".to_owned());
        let whole = |length: &Option<usize>| length.map(Axis::whole);
        let mut axes =
            self.dims.iter().map(whole).collect::<Option<Vec<_>>>().ok_or_else(varies)?;
        for (dim, style, bank, banks) in splits {
            axes[dim] = axes[dim].split(style, bank, banks);
        }
        let held: usize = axes.iter().map(|axis| axis.count).product();
        let listed = |slots| Order::Listed { slots, items: self.count().unwrap_or(0) };
        let (Room::Word(bits) | Room::Words(bits) | Room::Bytes { bits, .. }) = room else {
            return self.single(room, listed(slots(&axes, None)));
        };
        let (lanes, order) = match reshape {
            None if !is_word || held == 1 => return self.single(room, listed(slots(&axes, None))),
            Some(split) if split.dim > axes.len() => return Err(Misfit::Reshape),
            Some(split) if split.dim > 0 => {
                let mut widths = self.layouts().into_iter().map(|(width, _)| width);
                let lanes = match split.style {
                    Style::Complete => axes[split.dim - 1].count,
                    _ => widths
                        .find(|width| bits % width == 0)
                        .map_or(bits / self.width, |width| bits / width),
                };
                (lanes.max(1), slots(&axes, Some((split.dim - 1, split.style, lanes.max(1)))))
            }
            _ => (held, slots(&axes, None)),
        };
        let misfit = || {
            Misfit::Other(format!("{lanes} of its words of {} bits do not make {bits}", self.width))
        };
        self.exact(lanes, bits, &listed(order)).ok_or_else(misfit)
    }

    /// For each index in a port's name: its dimension, how that is split, the index, and the banks.
    fn splits(
        &self,
        indices: &[usize],
        banks: &[usize],
        partition: Option<&Splits>,
        is_word: bool,
    ) -> Result<Vec<(usize, Style, usize, usize)>, Misfit> {
        let (rank, count) = (self.dims.len(), indices.len());
        let mut given: Vec<_> = partition.iter().flat_map(|splits| &splits.0).collect();
        given.sort_by_key(|split| split.dim);
        let is_all = given.first().is_some_and(|split| split.dim == 0);
        let is_each_item = |dims: &[Option<usize>]| {
            dims.iter().zip(banks).all(|(length, banks)| *length == Some(*banks))
        };
        let styles: Vec<_> = if count == 0
            || count == self.member_dims && is_each_item(&self.dims[rank - count..])
        {
            (rank - count..rank).map(|dim| (dim, Style::Complete)).collect()
        } else if given.len() == count && !is_all && given.iter().all(|split| split.dim <= rank) {
            given.iter().map(|split| (split.dim - 1, split.style)).collect()
        } else if count == rank
            && (is_all || is_word && given.is_empty() || is_each_item(&self.dims))
        {
            (0..rank).map(|dim| (dim, Style::Complete)).collect()
        } else if rank == 0 {
            return Err(Misfit::Other("it is no array".to_owned()));
        } else {
            return Err(Misfit::Partition);
        };
        let splits = styles.into_iter().zip(indices.iter().zip(banks)).map(
            |((dim, style), (&bank, &banks))| {
                match (style, self.dims[dim]) {
                    (_, Some(length)) if bank >= length => {
                        Err(Misfit::Other(format!("it has no element {bank}")))
                    }
                    // HLS leaves out the ports of elements that are never used.
                    (Style::Complete, length) => {
                        Ok((dim, Style::Cyclic, bank, length.unwrap_or(banks)))
                    }
                    _ => Ok((dim, style, bank, banks)),
                }
            },
        );
        splits.collect()
    }

    /// The ways to lay out one item, each with its bits: the likeliest first.
    fn layouts(&self) -> Vec<(usize, Vec<Piece>)> {
        let whole = vec![Piece { from: 0, to: 0, width: self.width }];
        if self.members.is_empty() {
            let bytes = self.width.next_multiple_of(8);
            return [self.width, bytes, bytes.next_power_of_two()]
                .map(|bits| (bits, whole.clone()))
                .into();
        }
        let joined = |unit: usize| {
            let mut end = 0;
            let pieces = self.members.iter().map(|member| {
                let piece =
                    Piece { from: member.lsb as usize, to: end, width: member.width as usize };
                end += piece.width.next_multiple_of(unit);
                piece
            });
            let pieces = pieces.collect();
            (end, pieces)
        };
        self.is_whole
            .then_some((self.width, whole))
            .into_iter()
            .chain([joined(1), joined(8)])
            .collect()
    }

    /// The layout of which so many lanes fill a port, or do so but for the padding of a bus.
    fn exact(&self, lanes: usize, bits: usize, order: &Order) -> Option<Packing> {
        let paddings: [fn(usize) -> usize; 4] = [
            |bits| bits,
            |bits| bits.next_multiple_of(8),
            |bits| bits.next_multiple_of(32),
            usize::next_power_of_two,
        ];
        let (lane_bits, pieces) = paddings.iter().find_map(|padded| {
            self.layouts().into_iter().find(|(lane_bits, _)| padded(lane_bits * lanes) == bits)
        })?;
        let lane_bits = if lanes == 1 { bits } else { lane_bits };
        Some(Packing { pieces, lanes, lane_bits, ..self.padded(bits, order.clone()) })
    }

    /// An item as it is, in a word of any width.
    fn padded(&self, bits: usize, order: Order) -> Packing {
        Packing {
            starts: self.starts.clone(),
            order,
            pieces: vec![Piece { from: 0, to: 0, width: self.width.min(bits) }],
            number: self.members.is_empty().then_some((self.width, self.is_signed)),
            lanes: 1,
            lane_bits: bits,
            bits,
        }
    }

    /// One item in each word of the bank.
    fn single(&self, room: Room, order: Order) -> Result<Packing, Misfit> {
        let (bytes, is_number) = (self.width.next_multiple_of(8), self.members.is_empty());
        let bits = match room {
            Room::Memory if is_number => return Ok(self.padded(bytes.next_power_of_two(), order)),
            Room::Memory => return Ok(self.padded(8 * bytes_per_word(self.width as u32), order)),
            Room::Bytes { bits, can_split }
                if bits % 8 == 0
                    && self.count() != Some(1)
                    && self.is_whole
                    && (bits % bytes == 0 || can_split && is_number && bytes % bits == 0) =>
            {
                let one = (bits == bytes).then(|| self.exact(1, bits, &order)).flatten();
                return Ok(one.unwrap_or_else(|| self.padded(bytes, order)));
            }
            Room::Words(bits)
                if is_number
                    && bits >= 2 * bytes.next_power_of_two()
                    && self.count() != Some(1) =>
            {
                return Err(Misfit::Reshape);
            }
            Room::Word(bits) | Room::Words(bits) | Room::Bytes { bits, .. } => bits,
        };
        let misfit = || Misfit::Other(format!("no layout of its members makes {bits} bits"));
        self.exact(1, bits, &order)
            .or_else(|| is_number.then(|| self.padded(bits, order)))
            .ok_or_else(misfit)
    }
}
