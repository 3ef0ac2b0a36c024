//! Fuzzed features for slicing and track finding.

use lockstep_core::f150::{EMPTY_EVENT_WORDS, Writer};

use super::aim::{Quantity, Shot, Spot};
use super::fuzzer::{Feature, Fuzzer, ROOM};
use super::helix::Helix;
use super::pixel;
use super::sized::takes_a_tail;
use crate::f150::Case::*;
use crate::f150::geometry::Sensor;
use crate::f150::inside_out::PASSES;
use crate::f150::slicing::LAYERS;
use crate::f150::{Cut, Cuts, Slice};
use crate::sizes::Size;

/// The words of a track.
const FIVE_HITS: u32 = 13;
const FOUR_HITS: u32 = 11;

pub const FEATURES: &[Feature] = &[
    Feature { weight: 12, cases: &[TrackFiveHits, TrackScoreCut, TrackNegativeEta], write: track },
    Feature { weight: 12, cases: &[TrackTie, TrackBetterHit, TrackSharedSeed], write: twins },
    Feature {
        weight: 30,
        cases: &[TrackCurvatureLimit, TrackSlopeLimit, TrackD0Limit, TrackUWindowLimit],
        write: track_at_a_cut,
    },
];

/// Features that fill an output to its capacity or one word past it, and so come alone.
pub const FLOODS: &[Feature] = &[
    Feature { weight: 1, cases: &[SlicesFull, SlicesOverflow], write: flood_slices },
    Feature { weight: 3, cases: &[TracksFull, TracksOverflow], write: flood_tracks },
];

/// A track in a slice, and the layers in which it leaves hits so that its pass keeps it.
fn draw<'a>(fuzzer: &mut Fuzzer<'a>) -> (&'a Slice, Shot, [bool; LAYERS]) {
    let rng = &mut fuzzer.rng;
    let slice = fuzzer.generator.any_slice(rng);
    let number = rng.pick([0, 0, 1, 2]);
    let (pass, moved) = (PASSES[number], if number == 2 { 0 } else { rng.pick([0, 1]) });
    let mut layers = [true; LAYERS];
    layers[pass.others[1 - moved]] = number == 0 && rng.one_in(2);
    let shot = Shot {
        helix: Helix::within(slice, rng),
        seed: pass.seed,
        moved: pass.others[moved],
        shift: [0.0; 2],
    };
    (slice, shot, layers)
}

impl Spot<'_> {
    fn write(self, writer: &mut Writer) {
        writer.begin_module(self.sensor.header());
        self.write_pixels([0; 2], writer);
    }

    /// Adds its pixels to the open module, moved by whole rows and columns.
    fn write_pixels(self, offset: [i32; 2], writer: &mut Writer) {
        let [row, col] =
            [0, 1].map(|axis| self.halves[axis].saturating_add_signed(2 * offset[axis]));
        writer.pixel(pixel(row / 2, col / 2, 7));
        if (row | col) % 2 == 1 {
            writer.pixel(pixel(row.div_ceil(2), col.div_ceil(2), 7));
        }
    }
}

fn write_hits(fuzzer: &mut Fuzzer, shot: &Shot, layers: [bool; LAYERS], writer: &mut Writer) {
    let present =
        fuzzer.order(LAYERS as u32).map(|layer| layer as usize).filter(|&layer| layers[layer]);
    present
        .filter_map(|layer| shot.spot(fuzzer.generator.pixels, layer))
        .for_each(|spot| spot.write(writer));
}

/// A track that may lack any hits, have one astray, or have parameters near zero or past their cuts.
fn track(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    let (_, mut shot, mut layers) = draw(fuzzer);
    let rng = &mut fuzzer.rng;
    let Helix { slope, d0, z0, qoverpt, .. } = &mut shot.helix;
    for parameter in [slope, d0, z0, qoverpt] {
        *parameter *= rng.pick([1.0, 1.0, 1.0, 1.0, 0.0, -0.05, 1.3]);
    }
    if rng.one_in(2) {
        layers = [(); LAYERS].map(|()| !rng.one_in(5));
        shot.moved = rng.below(LAYERS as u32) as usize;
        shot.shift = [(); 2].map(|()| rng.real(-1.0, 1.0) * rng.pick([0.0, 0.15, 0.7]));
    }
    write_hits(fuzzer, &shot, layers, writer);
}

/// A track with rival hits on both sides of some of its crossings.
fn twins(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    let (_, shot, mut layers) = draw(fuzzer);
    let doubled = [shot.moved, fuzzer.rng.below(LAYERS as u32) as usize];
    for layer in doubled.into_iter().take(fuzzer.rng.between(1, 2) as usize) {
        let Some(mut spot) = shot.spot(fuzzer.generator.pixels, layer) else { continue };
        layers[layer] = false;
        spot.halves = spot.halves.map(|halves| halves & !1);
        let offset = fuzzer.rng.pick([[0, 1], [0, -1], [0, 1], [0, -1], [1, 0], [-1, 1], [0, 2]]);
        writer.begin_module(spot.sensor.header());
        spot.write_pixels(offset, writer);
        spot.write_pixels(offset.map(|offset| -offset), writer);
    }
    write_hits(fuzzer, &shot, layers, writer);
}

fn track_at_a_cut(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    let (slice, shot, mut layers) = draw(fuzzer);
    // No two layers are as near as the default gap.
    if fuzzer.generator.cuts.get(Cut::Gap) > Cuts::DEFAULT.get(Cut::Gap) && fuzzer.rng.one_in(4) {
        let shot = fuzzer.generator.aim_at_gap(slice, shot, &mut fuzzer.rng);
        return write_hits(fuzzer, &shot, layers, writer);
    }
    let choices = [(); 3].map(|()| fuzzer.rng.pick(Quantity::ALL));
    let (quantity, _) =
        *choices.iter().find(|&&(_, case)| !fuzzer.reached.has(case)).unwrap_or(&choices[0]);
    if quantity == Quantity::Spread {
        layers = core::array::from_fn(|layer| layer == shot.moved || shot.seed.contains(&layer));
    } else if matches!(quantity, Quantity::ZResidual | Quantity::UResidual) {
        // Attaching the moved hit spoils the score, so the track must have four other hits to be
        // found without it.
        layers = [true; LAYERS];
    }
    let shot = fuzzer.generator.aim(slice, shot, quantity, &mut fuzzer.rng);
    write_hits(fuzzer, &shot, layers, writer);
}

/// The words of body that fill a capacity, or one more; `None` if that would take too many hits.
fn brim(fuzzer: &mut Fuzzer, capacity: u32) -> Option<u32> {
    let body = capacity.checked_sub(EMPTY_EVENT_WORDS as u32)? + fuzzer.rng.below(2);
    (capacity as usize <= ROOM).then_some(body)
}

fn flood_slices(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    if let Some(words) = brim(fuzzer, fuzzer.generator.capacities.slices) {
        fill_slices(fuzzer, words, writer);
    }
}

fn flood_tracks(fuzzer: &mut Fuzzer, writer: &mut Writer) {
    if let Some(words) = brim(fuzzer, fuzzer.generator.capacities.tracks) {
        fill_tracks(fuzzer, words, writer);
    }
}

/// The module in which some track of a slice crosses the outer layer.
pub fn outer_module<'a>(fuzzer: &mut Fuzzer<'a>) -> Option<Sensor<'a>> {
    let (_, shot, _) = draw(fuzzer);
    Some(shot.spot(fuzzer.generator.pixels, LAYERS - 1)?.sensor)
}

pub fn slice_words(fuzzer: &mut Fuzzer, size: Size, writer: &mut Writer) {
    let words = fuzzer.body_words(size, fuzzer.generator.capacities.slices);
    fill_slices(fuzzer, words, writer);
}

pub fn track_words(fuzzer: &mut Fuzzer, size: Size, writer: &mut Writer) {
    let capacity = fuzzer.generator.capacities.tracks;
    let words = if size.counts_records() {
        FIVE_HITS * size.at_most(8200).count()
    } else {
        fuzzer.body_words(size, capacity)
    };
    fill_tracks(fuzzer, words, writer);
}

/// Hits of one layer that belong to no track, in blocks of lone pixels beside a track's crossing.
fn crowd(
    fuzzer: &Fuzzer,
    shot: &Shot,
    layer: usize,
    [blocks, hits]: [u32; 2],
    writer: &mut Writer,
) {
    let Some(spot) = shot.spot(fuzzer.generator.pixels, layer) else { return };
    let [row, col] = spot.halves.map(|halves| (halves / 2).saturating_sub(40));
    for block in 0..blocks {
        writer.begin_module(spot.sensor.header());
        for hit in 0..(hits + block) / blocks {
            writer.pixel(pixel(row + hit / 20 * 2, col + hit % 20 * 2, 1));
        }
    }
}

/// A body of this many words, which ends with a track if there is room for one.
fn fill_slices(fuzzer: &mut Fuzzer, words: u32, writer: &mut Writer) {
    /// A module and a hit in each layer.
    const TRACK: u32 = 3 * LAYERS as u32;
    let words = words.saturating_sub(fuzzer.generator.slices.len() as u32);
    let (has_track, (aside, shot)) = (words > 2 * TRACK, two_tracks(fuzzer));
    let counts = fuzzer.modules_and_hits(if has_track { words - TRACK } else { words });
    crowd(fuzzer, &aside, LAYERS - 1, counts, writer);
    write_hits(fuzzer, &shot, [has_track; LAYERS], writer);
}

/// Two tracks of one slice that are far apart along the beam.
fn two_tracks(fuzzer: &mut Fuzzer) -> (Shot, Shot) {
    let (_, mut shot, _) = draw(fuzzer);
    let mut aside = shot;
    (aside.helix.z0, shot.helix.z0) = (-40.0, 40.0);
    (aside, shot)
}

/// A layer with so many hits, of which the last, and perhaps the first, belongs to a track.
pub fn crowded_layer<const LAYER: usize>(fuzzer: &mut Fuzzer, size: Size, writer: &mut Writer) {
    let fitting = (fuzzer.generator.capacities.slices / 21 * 10).saturating_sub(20);
    let hits = size.at_most(fitting).count();
    let ((aside, shot), tracks) = (two_tracks(fuzzer), fuzzer.rng.between(1, 2));
    let mut first = shot;
    first.helix.z0 = 100.0;
    write_hits(fuzzer, &first, [tracks == 2; LAYERS], writer);
    let hits = hits.saturating_sub(tracks);
    crowd(fuzzer, &aside, LAYER, [hits.div_ceil(200), hits], writer);
    write_hits(fuzzer, &shot, [true; LAYERS], writer);
    // Firmware that files hits by their place must now link two of them, at a high address.
    write_hits(fuzzer, &shot, [takes_a_tail(size); LAYERS], writer);
}

/// A track with so many hits to choose from in one layer, of which the last fits best.
pub fn rivals(fuzzer: &mut Fuzzer, size: Size, writer: &mut Writer) {
    let (_, shot, _) = draw(fuzzer);
    let layer = fuzzer.rng.below(LAYERS as u32) as usize;
    // Firmware's time may grow with the square of the number of hits.
    let hits = size.at_most(1100).count();
    if let Some(spot) = shot.spot(fuzzer.generator.pixels, layer) {
        for _ in 1..hits {
            writer.begin_module(spot.sensor.header());
            spot.write_pixels([0, 1], writer);
        }
    }
    write_hits(fuzzer, &shot, [true; LAYERS], writer);
}

/// Three tracks with repeated seed hits, each combination of which is found as a track of its own.
fn fill_tracks(fuzzer: &mut Fuzzer, words: u32, writer: &mut Writer) {
    let side = libm::cbrt(f64::from(words / FIVE_HITS)) as u32;
    let depth = words.saturating_sub(FIVE_HITS * FOUR_HITS) / (FIVE_HITS * side * side).max(1);
    let rest = words - FIVE_HITS * side * side * depth;
    let fits =
        |long: &u32| rest.checked_sub(long * FIVE_HITS).is_some_and(|rest| rest % FOUR_HITS == 0);
    let long = (0..FOUR_HITS).find(fits).unwrap_or(0);
    let short = (rest - long * FIVE_HITS) / FOUR_HITS;
    let copies = [[side, 1, side, 1, depth], [long, 1, long.min(1), 1, 1], [short, 0, 1, 1, 1]];
    for (z0, copies) in [-100.0, 0.0, 100.0].into_iter().zip(copies) {
        let (_, mut shot, _) = draw(fuzzer);
        shot.helix.z0 = z0;
        for (layer, copies) in copies.into_iter().enumerate() {
            if let Some(spot) = shot.spot(fuzzer.generator.pixels, layer) {
                (0..copies).for_each(|_| spot.write(writer));
            }
        }
    }
}
