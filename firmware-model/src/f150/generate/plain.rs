//! Events like the detector's own: tracks and noise, encoded as ATLAS's simulation does.

use core::ops::Range;

use lockstep_core::Word;
use lockstep_core::f150::words::{PixelRdo, StripRdo};
use lockstep_core::f150::{EMPTY_EVENT_WORDS, Strip, TooShort, Writer, encode_strips};

use super::helix::Helix;
use super::{Generator, ModuleTable, StripInputs, pixel};
use crate::Rng;
use crate::f150::Detector;
use crate::f150::barrel::{self, Barrel};
use crate::f150::geometry::Sensor;
use crate::f150::outcome::room;
use crate::f150::process_hits::{FIRST_UNDEFINED_STRIP, QUEUE_DEPTH};

/// Where a track is sampled, as fractions of the sensor's thickness.
const DEPTHS: [f64; 5] = [-0.4, -0.2, 0.0, 0.2, 0.4];
/// ATLAS's encoder drops a module's pixels after this many.
const MOST_PIXELS: usize = 1001;
/// The track number of noise.
const NOISE: u16 = u16::MAX;

/// A fired channel and the track that fired it, packed so that numeric order is that of the stream.
#[derive(Clone, Copy)]
struct Fired(u64);

impl Fired {
    fn new(hash: u32, row: u32, col: u32, track: u16) -> Self {
        Self(
            [hash, row, col, track.into()]
                .into_iter()
                .fold(0, |bits, part| bits << 16 | u64::from(part)),
        )
    }

    /// The module's hash, the row, the column and the track.
    fn parts(self) -> [u16; 4] {
        [48, 32, 16, 0].map(|shift| (self.0 >> shift) as u16)
    }
}

impl Generator<'_> {
    fn most_channels(&self) -> usize {
        let population = self.population;
        let tracks = population.tracks as usize + population.background as usize;
        let noise = population.noise_pixels.max(population.noise_strips) as usize;
        tracks * barrel::PIXELS.layers.len() * DEPTHS.len() + noise
    }

    pub(super) fn plain_room(&self) -> usize {
        let modules = self.pixels.modules.len().max(self.strips.modules.len());
        self.most_channels() + self.most_channels().min(modules) + EMPTY_EVENT_WORDS
    }

    pub(super) fn plain(
        &self,
        mut rng: Rng,
        scratch: &mut [u64],
        [pixels, strips]: [&mut [u64]; 2],
    ) -> Result<[usize; 2], TooShort> {
        let scratch = room(scratch, self.most_channels())?;
        let (pixels, strips) = (room(pixels, self.plain_room())?, room(strips, self.plain_room())?);
        // Both detectors replay the same tracks from their own copy of these numbers.
        let tracks = rng.clone();
        rng = crate::Draw::new(rng.bits(), 0, crate::Style::Plain).rng();

        let fired = self.fire(self.pixels, tracks.clone(), &mut rng, scratch);
        let pixels = self.write(pixels, |out| encode_pixels(self.pixels, fired, &mut rng, out))?;
        let fired = self.fire(self.strips, tracks, &mut rng, scratch);
        Ok([pixels, self.write(strips, |out| self.encode_strip_modules(fired, out))?])
    }

    fn encode_strip_modules(&self, fired: &[u64], writer: &mut Writer) {
        // A geometry may have longer rows than ATLAS's kernel defines.
        let (end, most) = match self.strip_inputs {
            StripInputs::Any => (u16::MAX, usize::MAX),
            _ => (FIRST_UNDEFINED_STRIP, QUEUE_DEPTH),
        };
        for (sensor, channels) in modules(self.strips, fired) {
            writer.begin_module(sensor.header());
            let row = sensor.module.ring as u8 & 1;
            let strips = channels.map(|[index, _]| Strip { row, index });
            for rdo in encode_strips(strips.filter(|strip| strip.index < end).take(most)).flatten()
            {
                writer.half(rdo.wrapping(StripRdo::SPARE, 0x0f0f).0);
            }
        }
    }

    /// The [`Fired`] channels of one detector, sorted.
    fn fire<'s>(
        &self,
        table: ModuleTable,
        mut tracks: Rng,
        rng: &mut Rng,
        scratch: &'s mut [u64],
    ) -> &'s [u64] {
        let (barrel, noise): (&Barrel, _) = match table.detector {
            Detector::Pixel => (&barrel::PIXELS, self.population.noise_pixels),
            Detector::Strip => (&barrel::STRIPS, self.population.noise_strips),
        };
        let mut count = 0;
        let mut add = |fired: Fired| {
            if count == 0 || scratch[count - 1] != fired.0 {
                scratch[count] = fired.0;
                count += 1;
            }
        };
        let signal = u64::from(self.population.tracks);
        for number in 0..signal + u64::from(self.population.background) {
            let helix = if number < signal {
                Helix::within(self.any_slice(&mut tracks), &mut tracks)
            } else {
                Helix::background(&mut tracks)
            };
            let crossings = (0..barrel.layers.len()).map_while(|layer| helix.cross(barrel, layer));
            for crossing in crossings.filter(|_| !rng.one_in(100)) {
                let places = DEPTHS
                    .iter()
                    .filter_map(|depth| crossing.at_depth(barrel, depth * barrel.thickness));
                for (hash, place) in places {
                    let [row, col] = place.map(|index| index as u32);
                    if table
                        .find(hash)
                        .is_some_and(|it| row < it.module.nrow && col < it.module.ncol)
                    {
                        add(Fired::new(hash, row, col, number.try_into().unwrap_or(NOISE)));
                    }
                }
            }
        }
        add_noise(table, noise, rng, add);
        scratch[..count].sort_unstable();
        &scratch[..count]
    }
}

/// Shares noise equally among the layers, and among the modules of each.
fn add_noise(table: ModuleTable, noise: u32, rng: &mut Rng, mut add: impl FnMut(Fired)) {
    let mut spans = [const { Range { start: u32::MAX, end: 0 } }; 64];
    for sensor in (0..table.modules.len() as u32).filter_map(|hash| table.find(hash)) {
        let span = &mut spans[sensor.module.lyr as usize];
        *span = span.start.min(sensor.hash)..sensor.hash + 1;
    }
    let layers = (0..).zip(&spans).filter(|(_, span)| !span.is_empty());
    let addressable =
        if table.detector == Detector::Pixel { 1 << PixelRdo::ROW.width } else { u32::MAX };
    for (layer, span) in layers.cycle().take(noise as usize) {
        let sensor = loop {
            let drawn = table.find(rng.between(span.start, span.end - 1));
            if let Some(sensor) = drawn.filter(|sensor| sensor.module.lyr == layer) {
                break sensor;
            }
        };
        let [row, col] =
            [sensor.module.nrow, sensor.module.ncol].map(|n| rng.below(n.min(addressable)));
        add(Fired::new(sensor.hash, row, col, NOISE));
    }
}

/// Each module with its distinct rows and columns.
fn modules<'a>(
    table: ModuleTable<'a>,
    fired: &'a [u64],
) -> impl Iterator<Item = (Sensor<'a>, impl Iterator<Item = [u16; 2]>)> {
    fired.chunk_by(|a, b| (a ^ b) >> 48 == 0).filter_map(move |module| {
        let channels =
            module.chunk_by(|a, b| (a ^ b) >> 16 == 0).map(|same| Fired(same[0]).parts());
        Some((
            table.find(Fired(module[0]).parts()[0].into())?,
            channels.map(|[_, row, col, _]| [row, col]),
        ))
    })
}

fn encode_pixels(table: ModuleTable, fired: &[u64], rng: &mut Rng, writer: &mut Writer) {
    for (sensor, channels) in modules(table, fired) {
        writer.begin_module(sensor.header());
        for [row, col] in channels.take(MOST_PIXELS) {
            let rdo = pixel(row.into(), col.into(), rng.between(1, 15));
            writer.pixel(rdo.wrapping(PixelRdo::SPARE, 0x0f_0f0f));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use lockstep_core::f150::{Event, Grammar};

    use super::*;
    use crate::f150::Population;
    use crate::f150::testing::{Chain, records, written};
    use crate::{Draw, Style};

    /// The true tracks with four or more layers, those of them found, and the found tracks that match none.
    fn tally(chain: &Chain, population: Population, index: u64) -> [usize; 3] {
        let generator = chain.generator(population);
        let [tracks, mut rng] = [1, 2].map(|seed| Draw::new(seed, index, Style::Plain).rng());
        let mut scratch = vec![0; generator.most_channels()];
        let fired = generator.fire(generator.pixels, tracks, &mut rng, &mut scratch);
        let output = chain
            .pixels(&written(|writer| encode_pixels(generator.pixels, fired, &mut rng, writer)));

        let mut owners: BTreeMap<u64, Vec<u16>> = BTreeMap::new();
        let mut layers: BTreeMap<u16, BTreeSet<u32>> = BTreeMap::new();
        for [hash, row, col, track] in
            fired.iter().map(|&it| Fired(it).parts()).filter(|it| it[3] != NOISE)
        {
            let module = chain.pixels[usize::from(hash)];
            let channel = u64::from(module.modid) << 32 | u64::from(row) << 16 | u64::from(col);
            owners.entry(channel).or_default().push(track);
            layers.entry(track).or_default().insert(module.lyr);
        }
        let hits = Event::parse(Grammar::Hits, &output.hits)
            .unwrap()
            .groups()
            .flat_map(|module| module.hits());
        let key = |hit: lockstep_core::f150::Hit| (hit.position.0 << 1, hit.origin.0);
        let clusters: BTreeMap<_, _> =
            hits.map(key).zip(records(Grammar::PixelEdm, &output.edm).0).collect();

        let (mut matched, mut unmatched) = (BTreeSet::new(), 0);
        for track in Event::parse(Grammar::Tracks, &output.tracks).unwrap().groups() {
            let mut votes: BTreeMap<u16, u32> = BTreeMap::new();
            for hit in track.hits() {
                let channels = clusters[&key(hit)][1..5].iter();
                let tracks: BTreeSet<_> =
                    channels.filter_map(|it| owners.get(it)).flatten().collect();
                tracks.into_iter().for_each(|&track| *votes.entry(track).or_default() += 1);
            }
            votes.retain(|_, &mut hits| hits >= 4);
            unmatched += usize::from(votes.is_empty());
            matched.extend(votes.into_keys());
        }
        layers.retain(|_, layers| layers.len() >= 4);
        [layers.len(), layers.keys().filter(|track| matched.contains(track)).count(), unmatched]
    }

    #[test]
    fn at_least_99_percent_of_tracks_are_found_with_few_fakes() {
        let chain = Chain::default();
        for (tracks, noise) in [(1, 0), (20, 2000), (100, 2000)] {
            let tallies = (0..1000 / u64::from(tracks))
                .map(|index| tally(&chain, Population::new(tracks, 0, noise, 0), index));
            let [real, found, fakes] =
                tallies.fold([0; 3], |sum, more| [0, 1, 2].map(|at| sum[at] + more[at]));
            println!("{tracks} tracks, {noise} noise: {found} of {real} found, {fakes} unmatched");
            assert!(real >= 990 && found * 100 >= real * 99 && fakes <= 20);
        }
    }

    #[test]
    fn a_full_event_has_the_clusters_of_200_collisions_and_fits_the_buffers() {
        let chain = Chain::default();
        let [pixels, strips] = chain.generate(Population::FULL, Draw::new(1, 0, Style::Plain));
        let (pixels, strips) = (chain.pixels(&pixels), chain.strips(&strips));
        assert!((248_000..253_000).contains(&(pixels.edm.len() / 10)), "{}", pixels.edm.len());
        assert!((198_000..202_000).contains(&(strips.edm.len() / 9)), "{}", strips.edm.len());
        let (tracks, flags) = records(Grammar::Tracks, &pixels.tracks);
        assert!(flags == 0 && (20..90).contains(&tracks.len()), "{}", tracks.len());
    }
}
