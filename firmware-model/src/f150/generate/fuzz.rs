//! Small events made of a few features, each aimed at some of the model's cases.

use lockstep_core::f150::words::*;
use lockstep_core::f150::{Event, Grammar, Parser, Record, TooShort, Writer};
use lockstep_core::{Coverage, Field, Word};

use super::{Generator, ModuleTable, pixel_shapes, strip_shapes, tracks};
use crate::Rng;
use crate::f150::geometry::Sensor;
use crate::f150::outcome::room;
use crate::f150::{Case, Module};

/// Enough for the longest features that an event can draw.
pub const ROOM: usize = 1 << 15;
/// How often the strips of an event are drawn in search of some that are allowed.
const STRIP_TRIES: usize = 64;

/// Something to put in an event.
pub struct Feature {
    /// How often it is drawn, relative to the others.
    pub weight: u32,
    /// While any of these has not been reached, it is drawn more often.
    pub cases: &'static [Case],
    pub write: fn(&mut Fuzzer, &mut Writer),
}

pub struct Fuzzer<'a> {
    pub generator: &'a Generator<'a>,
    pub rng: Rng,
    pub reached: Coverage,
    /// The module of the last block, which the next may share or neighbour.
    last_hash: u32,
}

impl Generator<'_> {
    pub(super) fn fuzz(
        &self,
        rng: Rng,
        reached: Coverage,
        [pixels, strips]: [&mut [u64]; 2],
    ) -> Result<[usize; 2], TooShort> {
        let mut fuzzer = Fuzzer { generator: self, rng, reached, last_hash: 0 };
        let (pixels, strips) = (room(pixels, ROOM)?, room(strips, ROOM)?);
        let pixel_features: &[&[Feature]] = match fuzzer.rng.below(64) {
            0 => &[tracks::FLOODS],
            _ => &[pixel_shapes::FEATURES, tracks::FEATURES],
        };
        let most = if pixel_features.len() == 1 { 1 } else { 6 };
        let pixel_words = fuzzer.stream(Grammar::PixelRdo, pixel_features, most, pixels)?;
        for _ in 0..STRIP_TRIES {
            let words = fuzzer.stream(Grammar::StripRdo, &[strip_shapes::FEATURES], 5, strips)?;
            if self.strip_inputs.allows(self.strips, &strips[..words]) {
                return Ok([pixel_words, words]);
            }
        }
        Ok([pixel_words, self.write(strips, |_| ())?])
    }
}

impl<'a> Fuzzer<'a> {
    fn stream(
        &mut self,
        grammar: Grammar,
        features: &[&[Feature]],
        most: u32,
        buffer: &mut [u64],
    ) -> Result<usize, TooShort> {
        let count = if self.rng.one_in(16) { 0 } else { self.rng.between(1, most) };
        let length = { self.generator }.write(buffer, |writer| {
            for _ in 0..count {
                if let Some(feature) = self.feature(features.iter().copied().flatten()) {
                    (feature.write)(self, writer);
                }
            }
        })?;
        self.scribble(grammar, &mut buffer[..length]);
        Ok(if self.rng.one_in(12) { self.damage(grammar, buffer, length) } else { length })
    }

    fn feature<'f>(
        &mut self,
        mut features: impl Iterator<Item = &'f Feature> + Clone,
    ) -> Option<&'f Feature> {
        let reached = self.reached;
        let weight = |feature: &Feature| {
            feature.weight * if feature.cases.iter().all(|&case| reached.has(case)) { 1 } else { 3 }
        };
        let mut ticket = self.rng.below(features.clone().map(weight).sum());
        features
            .find(|feature| ticket.checked_sub(weight(feature)).map(|rest| ticket = rest).is_none())
    }

    /// Sets fields that have no bearing on framing or on the features.
    fn scribble(&mut self, grammar: Grammar, words: &mut [u64]) {
        let mut parser = Parser::new(grammar);
        let [header, footer, flags, spares, modids] =
            [2, 4, 6, 3, 3].map(|odds| self.rng.one_in(odds));
        for word in words {
            let Ok(place) = parser.push(*word) else { return };
            // A word with no spare bits set may be imitating a flag word exactly.
            let spares = spares && !self.rng.one_in(4);
            match place.record() {
                Record::StripRdoPair if spares => {
                    let ignored = if StripRdo((*word >> 32) as u32).last() == 1 {
                        u32::MAX.into()
                    } else {
                        0
                    };
                    *word |= self.rng.bits()
                        & (StripRdo::SPARE.mask() << 32 | StripRdo::SPARE.mask() | ignored);
                }
                record => {
                    let chosen = |field: &&Field| match (record, field.name) {
                        (_, "flag") => false,
                        (Record::EventHeader, _) => header,
                        (Record::EventFooter, "error_flags") => flags,
                        (Record::EventFooter, _) => footer,
                        (_, "modid") => modids,
                        (_, name) => spares && matches!(name, "spare" | "lvl1"),
                    };
                    for field in place.layout().fields.iter().filter(chosen) {
                        *word =
                            *word & !(field.mask() << field.lsb) | self.extreme(field) << field.lsb;
                    }
                }
            }
        }
    }

    /// Bits for a field: at a limit, at a power of two, like a flag word, or random.
    fn extreme(&mut self, field: &Field) -> u64 {
        let (one, random, flag) = (1 << self.rng.below(field.width), self.rng.bits(), self.flag());
        let lookalike = flag >> (64 - field.width);
        self.rng.pick([0, 1, u64::MAX, u64::MAX, one, one - 1, lookalike, random & 7, random])
            & field.mask()
    }

    /// A word with nothing but a record's flag, most often the footer's.
    pub fn flag(&mut self) -> u64 {
        use Record::*;
        self.rng
            .pick([
                EventFooter,
                EventFooter,
                EventFooter,
                EventHeader,
                ModuleHeader,
                SliceHeader,
                TrackHeader,
                PixelEdm,
                StripEdm,
            ])
            .blank()
    }

    /// Breaks an event's framing, most likely, and gives its new length.
    fn damage(&mut self, grammar: Grammar, words: &mut [u64], mut length: usize) -> usize {
        let anywhere = self.rng.below(length as u32) as usize;
        let at = self.rng.pick([0, 3, length - 4, length - 3, anywhere, anywhere]);
        match self.rng.below(6) {
            0 => length = at.max(1),
            1 => length -= self.rng.between(1, 3) as usize,
            2 => words[at] ^= 1 << self.rng.between(56, 63),
            3 => words[at] = self.flag(),
            4 => words[at] &= !grammar.item().last_bits(),
            _ => {
                words.copy_within(at + 1..length, at);
                length -= 1;
            }
        }
        // A card's pixel kernel is told no length, so there the zeros after a cut footer complete it.
        let seen = (length + if grammar == Grammar::PixelRdo { 2 } else { 0 }).min(words.len());
        words[length..seen].fill(0);
        Event::parse(grammar, &words[..seen]).map_or(length, |event| event.words().len())
    }

    /// Opens a block in a module that is likely to be at some limit, and gives its rows and columns.
    pub(super) fn begin_module(&mut self, table: ModuleTable<'a>, writer: &mut Writer) -> [u32; 2] {
        let last = (table.modules.len() as u32).saturating_sub(1);
        let hash = match self.rng.below(6) {
            0 => self.last_hash + self.rng.below(2),
            1 | 2 => self.outlier(table),
            _ => self.index(last + 1),
        };
        let Some(sensor) = table.first_from(hash.min(last)) else {
            return self.begin_unknown_module(table, writer);
        };
        self.last_hash = sensor.hash;
        writer.begin_module(sensor.header());
        [sensor.module.nrow, sensor.module.ncol]
    }

    /// Opens a block in a module past the table's end, or in one of its gaps.
    pub(super) fn begin_unknown_module(
        &mut self,
        table: ModuleTable,
        writer: &mut Writer,
    ) -> [u32; 2] {
        let (count, most) = (table.modules.len() as u32, u16::MAX.into());
        let known = self.rng.below(count);
        let aliased = known | count.next_power_of_two() << self.rng.below(3);
        let beyond = self.rng.near_limits(count.min(most), most);
        let hash = if table.find(known).is_none() {
            known
        } else {
            self.rng.pick([count, beyond, aliased])
        };
        let header = table
            .first_from(known)
            .map_or(ModuleHeader(Record::ModuleHeader.blank()), Sensor::header);
        writer.begin_module(header.saturating(ModuleHeader::MODHASH, hash.into()));
        [128; 2]
    }

    /// Of many modules, the one whose centre is furthest along an axis, or nearest to its zero.
    fn outlier(&mut self, table: ModuleTable) -> u32 {
        let axis = self.rng.below(3) as usize;
        let measure = self.rng.pick::<fn(i64) -> i64, 4>([|x| x, |x| -x, i64::abs, i64::abs]);
        let drawn = (0..48).filter_map(|_| table.find(self.rng.below(table.modules.len() as u32)));
        let key = |module: &Module| measure(module.centre[axis].into());
        drawn.min_by_key(|sensor| key(sensor.module)).map_or(0, |sensor| sensor.hash)
    }

    /// An index below `count`: often beside an end, the middle, or a multiple of a power of two.
    pub fn index(&mut self, count: u32) -> u32 {
        let (anywhere, bits) = (self.rng.below(count), self.rng.between(4, 9));
        let landmark =
            self.rng.pick([0, count, count / 2, anywhere >> bits << bits, anywhere, anywhere]);
        (landmark + self.rng.below(4)).saturating_sub(2).min(count.saturating_sub(1))
    }

    /// Where to start `length` channels of `count`, so that they start, end or centre on an [`Self::index`].
    pub fn start(&mut self, length: u32, count: u32) -> u32 {
        let start = self.index(count + 1).saturating_sub(self.rng.pick([0, length / 2, length]));
        if self.rng.one_in(6) { start } else { start.min(count.saturating_sub(length)) }
    }

    /// The numbers below `count`: rising, falling, the even before the odd, or scattered.
    pub fn order(&mut self, count: u32) -> impl Iterator<Item = u32> + use<> {
        /// A prime above any count, so that its multiples visit every number once.
        const STRIDE: u32 = 7919;
        let (kind, offset, evens) = (self.rng.below(4), self.rng.below(count), count.div_ceil(2));
        (0..count).map(move |step| match kind {
            0 => step,
            1 => count - 1 - step,
            2 if step < evens => 2 * step,
            2 => 2 * (step - evens) + 1,
            _ => (offset + step * STRIDE) % count,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::f150::Population;
    use crate::f150::testing::Chain;
    use crate::{Draw, Style};

    #[test]
    fn small_events_reach_every_case_that_raw_hits_can() {
        let (chain, mut reached, mut words) = (Chain::default(), Coverage::NONE, 0);
        let events = 4000;
        for index in 0..events {
            let draw = Draw::new(1, index, Style::Fuzz { reached });
            let [pixels, strips] = chain.generate(Population::SMALL, draw);
            reached |= chain.pixels(&pixels).coverage | chain.strips(&strips).coverage;
            words += pixels.len() + strips.len();
        }
        let cases = Case::ALL.iter().zip(Case::NAMES);
        let missed = cases.filter(|(case, _)| !case.needs_process_hits());
        let missed = missed.filter(|&(&case, name)| !reached.has(case) && !name.contains("(needs"));
        assert_eq!(missed.collect::<Vec<_>>(), []);
        assert!(words as u64 / events < 400, "{}", words as u64 / events);
    }

    #[test]
    fn an_empty_geometry_and_slice_list_still_give_events() {
        let chain = Chain { pixels: vec![], strips: vec![], slices: vec![], ..Chain::default() };
        let plain = chain.generate(Population::SMALL, Draw::new(1, 0, Style::Plain));
        assert_eq!(plain.map(|words| words.len()), [6, 6]);
        let draws =
            (0..300).map(|index| Draw::new(1, index, Style::Fuzz { reached: Coverage::NONE }));
        let reached =
            draws.map(|draw| chain.pixels(&chain.generate(Population::SMALL, draw)[0]).coverage);
        assert!(reached.fold(Coverage::NONE, |all, more| all | more).has(Case::PixelUnknownModule));
    }
}
