//! What the features of a fuzzed event share: its random numbers, and ways to choose modules and channels.

use lockstep_core::f150::words::ModuleHeader;
use lockstep_core::f150::{Record, Writer};
use lockstep_core::{Coverage, Word};

use super::{Generator, ModuleTable};
use crate::Rng;
use crate::f150::geometry::Sensor;
use crate::f150::{Case, Module};

/// Enough for the longest features that an event can draw.
pub const ROOM: usize = 1 << 15;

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
    pub last_hash: u32,
}

impl<'a> Fuzzer<'a> {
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
        const STRIDE: u64 = 4_194_319;
        let (kind, offset, evens) = (self.rng.below(4), self.rng.below(count), count.div_ceil(2));
        (0..count).map(move |step| match kind {
            0 => step,
            1 => count - 1 - step,
            2 if step < evens => 2 * step,
            2 => 2 * (step - evens) + 1,
            _ => ((u64::from(offset) + u64::from(step) * STRIDE) % u64::from(count)) as u32,
        })
    }
}
