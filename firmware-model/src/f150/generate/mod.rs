//! Seeded events: like the detector's own, or rich in limits.

mod aim;
mod fuzz;
mod fuzzer;
mod helix;
mod lengths;
mod pixel_shapes;
mod plain;
mod sized;
mod spoil;
mod strip_inputs;
mod strip_shapes;
mod tracks;

use lockstep_core::Word;
use lockstep_core::f150::words::{ModuleHeader, PixelRdo};
use lockstep_core::f150::{DEFAULT_HEADER, Record, TooShort, WordCount, Writer};

use super::geometry::Sensor;
use super::{Capacities, Cuts, Detector, Module, Slice};
use crate::{Draw, Rng, Style};
pub use strip_inputs::StripInputs;

/// What a plain event holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Population {
    /// Tracks of at least 1 GeV in the slices.
    pub tracks: u32,
    /// Soft tracks in all directions.
    pub background: u32,
    /// Pixels fired at random.
    pub noise_pixels: u32,
    /// Strips fired at random.
    pub noise_strips: u32,
}

impl Population {
    /// One track.
    pub const SINGLE: Self = Self::new(1, 0, 0, 0);
    /// About 250 clusters of each kind.
    pub const SMALL: Self = Self::new(20, 10, 100, 100);
    /// A hundred tracks in the slices.
    pub const MEDIUM: Self = Self::new(100, 0, 2000, 2000);
    /// A tenth of [`Self::FULL`].
    pub const TENTH: Self = Self::new(20, 1000, 20_100, 17_000);
    /// About 200 collisions: 250,000 pixel and 200,000 strip clusters.
    pub const FULL: Self = Self::new(20, 10_000, 201_000, 170_000);
    /// As many clusters as [`Self::FULL`], all from tracks.
    pub const DENSE: Self = Self::new(20, 56_500, 0, 0);

    /// A population of these numbers.
    pub const fn new(tracks: u32, background: u32, noise_pixels: u32, noise_strips: u32) -> Self {
        Self { tracks, background, noise_pixels, noise_strips }
    }
}

/// Makes pixel and strip RDO events.
///
/// Noise follows the geometry given. Tracks are traced through the built-in [`barrel`](super::barrel),
/// and fire only channels that the given geometry has under the same `modhash`.
#[derive(Clone, Copy, Debug)]
pub struct Generator<'a> {
    pixels: ModuleTable<'a>,
    strips: ModuleTable<'a>,
    slices: &'a [Slice],
    population: Population,
    cuts: Cuts,
    capacities: Capacities,
    strip_inputs: StripInputs,
    word_count: WordCount,
    largest: u32,
}

impl<'a> Generator<'a> {
    /// The most modules, clusters or words that fuzzing aims at, unless [`Self::with_largest`] says otherwise.
    pub const LARGEST: u32 = 4200;

    /// A generator for these geometry tables and slices.
    pub fn new(
        pixels: &'a [Module],
        strips: &'a [Module],
        slices: &'a [Slice],
        population: Population,
    ) -> Self {
        Self {
            pixels: ModuleTable::new(pixels, Detector::Pixel),
            strips: ModuleTable::new(strips, Detector::Strip),
            slices,
            population,
            cuts: Cuts::DEFAULT,
            capacities: Capacities::DEFAULT,
            strip_inputs: StripInputs::Any,
            word_count: WordCount::LengthLess1,
            largest: Self::LARGEST,
        }
    }

    /// The same generator, with fuzzed events aimed at other limits than the default ones.
    #[must_use]
    pub const fn aiming_at(self, cuts: Cuts, capacities: Capacities) -> Self {
        Self { cuts, capacities, ..self }
    }

    /// The same generator, with fuzzing aimed at up to this many modules, clusters or words, or 2²⁰.
    #[must_use]
    pub fn with_largest(self, largest: u32) -> Self {
        Self { largest: largest.min(1 << 20), ..self }
    }

    /// The same generator, keeping to these strip events.
    #[must_use]
    pub const fn with_strips(self, strip_inputs: StripInputs) -> Self {
        Self { strip_inputs, ..self }
    }

    /// The same generator, with this `word_count` in its footers.
    #[must_use]
    pub const fn with_word_count(self, word_count: WordCount) -> Self {
        Self { word_count, ..self }
    }

    /// Whether a strip event is among the [`StripInputs`] that it keeps to.
    pub fn allows_strips(&self, words: &[u64]) -> bool {
        self.strip_inputs.allows(self.strips, words)
    }

    /// A length that is always enough for the scratch and for each output of [`Self::generate`].
    pub fn room(&self, style: Style) -> usize {
        match style {
            Style::Plain => self.plain_room(),
            Style::Fuzz { .. } => self.fuzz_room(),
        }
    }

    /// Writes an event's pixel and strip RDOs, and gives their lengths.
    pub fn generate(
        &self,
        draw: Draw,
        scratch: &mut [u64],
        outputs: [&mut [u64]; 2],
    ) -> Result<[usize; 2], TooShort> {
        match draw.style {
            Style::Plain => self.plain(draw.rng(), scratch, outputs),
            Style::Fuzz { reached } => self.fuzz(draw, reached, outputs),
        }
    }

    /// Writes an event to `buffer`, and gives its length.
    fn write(&self, buffer: &mut [u64], body: impl FnOnce(&mut Writer)) -> Result<usize, TooShort> {
        let mut writer = Writer::new(buffer, DEFAULT_HEADER)?;
        body(&mut writer);
        let length = writer.finish(0).words;
        self.word_count.write(&mut buffer[..length]);
        Ok(length)
    }

    fn any_slice(&self, rng: &mut Rng) -> &Slice {
        self.slices.get(rng.below(self.slices.len() as u32) as usize).unwrap_or(&Slice::DEFAULT)
    }
}

/// The modules that a module header can name.
#[derive(Clone, Copy, Debug)]
struct ModuleTable<'a> {
    modules: &'a [Module],
    detector: Detector,
}

impl<'a> ModuleTable<'a> {
    fn new(modules: &'a [Module], detector: Detector) -> Self {
        Self { modules: &modules[..modules.len().min(1 << ModuleHeader::MODHASH.width)], detector }
    }

    fn find(self, hash: u32) -> Option<Sensor<'a>> {
        Sensor::find(self.modules, self.detector, hash)
    }

    /// The first module at or after `hash`, going round at the end.
    fn first_from(self, hash: u32) -> Option<Sensor<'a>> {
        (hash..self.modules.len() as u32).chain(0..hash).find_map(|hash| self.find(hash))
    }
}

impl Sensor<'_> {
    fn header(self) -> ModuleHeader {
        ModuleHeader(Record::ModuleHeader.blank())
            .wrapping(ModuleHeader::MODID, self.module.modid.into())
            .wrapping(ModuleHeader::MODHASH, self.hash.into())
    }
}

fn pixel(row: u32, col: u32, tot: u32) -> PixelRdo {
    PixelRdo(0)
        .wrapping(PixelRdo::ROW, row.into())
        .wrapping(PixelRdo::COL, col.into())
        .wrapping(PixelRdo::TOT, tot.into())
}
