//! Whole events, sixteen words at a time.
//!
//! Nearly every word is a clean hit, on which all dialects agree. So words are first decoded as if
//! there were no other kind, in 16-bit vector lanes with no branch. The few others then go through
//! the reference decoder, which overwrites their rows.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u16x16, u32x8};
use lockstep_core::pixel::{
    Address, Decoder, Fed, Hit, Layer1Hit, Outcome, PackedDigi, Pixel, Position,
};
use lockstep_core::{Field, Word, word};
use zerocopy::{transmute, transmute_ref};

use super::case::HitCases;
use super::plain::Decoding;
use super::{Case, Event, LengthError, Outputs, Summary};

const LANES: usize = 16;
/// The vectors in a block, whose slots are all found before any is decoded.
const BLOCK: usize = 32;
/// How many vectors ahead the table is read. Those scalar loads then overlap the arithmetic, and
/// their results have reached the cache by the time that they are loaded as vectors.
const AHEAD: usize = 4;

const _: () = assert!(cfg!(target_endian = "little"), "words are split into lanes in memory order");

word! {
    /// What all clean hits of one ROC share. It is zero if the ROC can have none.
    struct RocEntry(u64) = "entry", 64 {
        /// 1 if the ROC sends [`Layer1Hit`]s.
        layer1: u8 = 63, 63;
        /// The [`HitCases`] that the ROC alone decides.
        cases: u16 = 62, 48;
        /// 1 if x falls as the row rises. Then y rises with the column; otherwise it falls.
        high_x: u8 = 47, 47;
        /// The ROC's place in its line of eight.
        in_line: u8 = 46, 44;
        /// The module's number.
        module: u16 = 43, 32;
        /// The module's identifier.
        raw_id: u32 = 31, 0;
    }
}

/// A decoder with a table, made once, that lets it take clean hits many at a time.
#[derive(Clone, Copy)]
pub struct FastDecoder<'a> {
    level: Level,
    decoder: Decoder<'a>,
    /// An [`RocEntry`] for every 16-bit slot number. It is a slice, as the bounds checks keep the
    /// compiler from turning the look-ups into AVX-512 gathers, which are slower.
    table: &'a [u64],
}

impl<'a> FastDecoder<'a> {
    /// The length of its table.
    pub const SCRATCH: usize = 1 << u16::BITS;

    /// Prepares `decoder` for the vectors of `level`, with its table in `scratch`.
    pub fn new(
        level: Level,
        decoder: Decoder<'a>,
        scratch: &'a mut [u64; FastDecoder::SCRATCH],
    ) -> Self {
        scratch.fill(0);
        for (address, _) in decoder.cabling.connected() {
            scratch[address.slot() as usize] = entry(&decoder, address).0;
        }
        Self { level, decoder, table: scratch }
    }

    /// Decodes an event, with the same results as [`decode_plain`](super::decode_plain).
    pub fn decode(&self, event: Event<'_>, outputs: Outputs<'_>) -> Result<Summary, LengthError> {
        let mut decoding = Decoding::new(&self.decoder, event, outputs)?;
        dispatch!(self.level, simd => self.decode_vectors(simd, &mut decoding));
        let len = event.words().len();
        (len - len % LANES..len).for_each(|index| decoding.word(index));
        Ok(decoding.finish())
    }

    #[inline(always)]
    fn decode_vectors<S: Simd>(&self, simd: S, decoding: &mut Decoding<'_>) {
        let words = decoding.event.words().as_chunks::<LANES>().0.chunks(BLOCK);
        let feds = decoding.event.feds().as_chunks::<{ LANES / 2 }>().0.chunks(BLOCK);
        let (table, mut cases) = (self.table, u16x16::splat(simd, 0));
        let mut halves = [[u16x16::splat(simd, 0); 2]; BLOCK];
        let mut slots = [[0; LANES]; BLOCK + AHEAD];
        let mut entries = [[0; LANES]; BLOCK + AHEAD];

        for (start, (words, feds)) in (0..).step_by(BLOCK * LANES).zip(words.zip(feds)) {
            let count = words.len().min(feds.len()).min(BLOCK);
            for at in 0..count {
                let [first, second]: [[u32; 8]; 2] = transmute!(words[at]);
                halves[at] = split(u32x8::load_array(simd, first), u32x8::load_array(simd, second));
                find_slots(&halves[at], feds[at]).store_array(&mut slots[at]);
            }
            for at in 0..AHEAD {
                look_up(table, &slots[at], &mut entries[at]);
            }
            let mut others = [0u16; BLOCK];
            let mut rows = decoding.outputs.rows(start..start + count * LANES);
            for at in 0..count {
                let rows = rows.rows(at * LANES..(at + 1) * LANES);
                let reached = decode_hits(&halves[at], &entries[at], rows);
                cases |= reached;
                look_up(table, &slots[at + AHEAD], &mut entries[at + AHEAD]);
                others[at] = reached.simd_eq(0).to_bitmask() as u16;
            }
            let others: [u64; BLOCK * LANES / 64] = transmute!(others);
            for (start, mut others) in (start..).step_by(64).zip(others) {
                while others != 0 {
                    decoding.word(start + others.trailing_zeros() as usize);
                    others &= others - 1;
                }
            }
        }
        decoding.hit_cases.0 |= cases.to_array().into_iter().fold(0, |all, lane| all | lane);
    }
}

/// Asks the reference decoder about a pixel in the middle of a ROC.
fn entry(decoder: &Decoder<'_>, address: Address) -> RocEntry {
    // Valid in both layouts, and at no limit.
    let probe = Hit::emit(address, false, Pixel { row: 60, col: 20 }, 0);
    let decoded = decoder.decode(address.fed, probe, true);
    let Outcome::Digi { chip, pixel, .. } = decoded.outcome else { return RocEntry(0) };
    RocEntry(chip.raw_id.0.into())
        .wrapping(RocEntry::MODULE, chip.module.into())
        .wrapping(RocEntry::IN_LINE, chip.roc_in_det.into())
        .wrapping(RocEntry::HIGH_X, (u32::from(decoder.row(&decoded).x) >= Pixel::ROWS).into())
        .wrapping(RocEntry::CASES, HitCases::of(chip, pixel).0.into())
        .wrapping(RocEntry::LAYER1, chip.raw_id.is_layer1().into())
}

/// The low and high halves of sixteen 32-bit words.
#[inline(always)]
fn split<S: Simd>(first: u32x8<S>, second: u32x8<S>) -> [u16x16<S>; 2] {
    first.bitcast::<u16x16<S>>().deinterleave(second.bitcast::<u16x16<S>>()).into()
}

/// A field of sixteen words, given as their 16-bit parts from the lowest up.
#[inline(always)]
fn field<S: Simd>(parts: &[u16x16<S>], field: Field<'_>) -> u16x16<S> {
    let (part, shift) = ((field.lsb / u16::BITS) as usize, field.lsb % u16::BITS);
    let mut bits = parts[part] >> shift;
    if shift + field.width > u16::BITS {
        bits |= parts[part + 1] << (u16::BITS - shift);
    }
    bits & field.mask() as u16
}

/// The slot of each word, or 0 if its link or ROC is illegal.
#[inline(always)]
fn find_slots<S: Simd>(word: &[u16x16<S>; 2], feds: [u8; LANES / 2]) -> u16x16<S> {
    let feds = u8x16::load_array(word[0].token(), transmute!([feds, feds]));
    let (low, high) = feds.zip_low(feds).widen();
    // A later FED's slots would wrap round to the start of the map.
    let fed = low.combine(high).min(u16::from(Fed::COUNT));
    let (links, rocs) = (u16::from(Address::LINKS), u16::from(Address::ROCS));
    let (link, roc) = (field(word, Hit::LINK) - 1, field(word, Hit::ROC) - 1);
    let slot = (fed * links + link) * rocs + roc + 1;
    (link.simd_lt(links) & roc.simd_lt(rocs)).select(slot, u16x16::splat(slot.token(), 0))
}

#[inline(always)]
fn look_up(table: &[u64], slots: &[u16; LANES], entries: &mut [u64; LANES]) {
    for (entry, &slot) in entries.iter_mut().zip(slots) {
        *entry = table[usize::from(slot)];
    }
}

/// Writes sixteen rows as for clean hits. Gives each one's [`HitCases`], or 0 if it is not one.
#[inline(always)]
fn decode_hits<S: Simd>(
    word: &[u16x16<S>; 2],
    entries: &[u64; LANES],
    rows: Outputs<'_>,
) -> u16x16<S> {
    let simd = word[0].token();
    let splat = |value: u32| u16x16::splat(simd, value as u16);
    let [a, b, c, d]: &[[u32; 8]; 4] = transmute_ref!(entries);
    let first = u32x8::load_array(simd, *a).deinterleave(u32x8::load_array(simd, *b));
    let second = u32x8::load_array(simd, *c).deinterleave(u32x8::load_array(simd, *d));
    first.0.combine(second.0).store_slice(rows.raw_id);
    let [place, kind] = split(first.1, second.1);
    let entry = &[splat(0), splat(0), place, kind];

    let (layer1, pxid) = (field(entry, RocEntry::LAYER1).simd_eq(1), field(word, Hit::PXID));
    let row = layer1.select(field(word, Layer1Hit::ROW), splat(Pixel::ROWS) - (pxid >> 1));
    let col = layer1.select(field(word, Layer1Hit::COL), field(word, Hit::DCOL) << 1 | pxid & 1);
    let along = field(entry, RocEntry::IN_LINE) * splat(Pixel::COLS) + col;
    let high_x = field(entry, RocEntry::HIGH_X).simd_eq(1);
    let x = high_x.select(splat(Position::MAX.x) - row, row);
    let y = high_x.select(along, splat(Position::MAX.y) - along);
    let adc = field(word, Hit::ADC);
    x.store_slice(rows.x);
    y.store_slice(rows.y);
    adc.store_slice(rows.adc);
    field(entry, RocEntry::MODULE).store_slice(rows.module);

    let low = x | y << PackedDigi::Y.lsb;
    let high = y >> (u16::BITS - PackedDigi::Y.lsb) | adc << (PackedDigi::ADC.lsb - u16::BITS);
    let (first, second) = low.interleave(high);
    first.bitcast::<u32x8<S>>().combine(second.bitcast::<u32x8<S>>()).store_slice(rows.digi);

    let (last_row, last_col) = (splat(Pixel::ROWS - 1), splat(Pixel::COLS - 1));
    let bit = |case: Case| splat(1 << case as u32);
    let cases = field(entry, RocEntry::CASES)
        | row.simd_eq(0).select(bit(Case::FirstRow), splat(0))
        | row.simd_eq(last_row).select(bit(Case::LastRow), splat(0))
        | col.simd_eq(0).select(bit(Case::FirstColumn), splat(0))
        | col.simd_eq(last_col).select(bit(Case::LastColumn), splat(0));
    (kind.simd_ne(0) & row.simd_le(last_row) & col.simd_le(last_col)).select(cases, splat(0))
}
