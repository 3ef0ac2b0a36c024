//! Compares a channel with the analytic pulse at each of its candidate times: most of timing's cost.
//!
//! Channels keep different pairs, so side by side they would leave half of the lanes idle. Here the
//! lanes hold one channel's candidates instead. Each sum still runs within a lane, in order.

use core::f32::consts::LOG2_E;

use fearless_simd::{f32x16, prelude::*};
use lockstep_core::ecal::SAMPLES;

use super::{Floats, MAX_LANES, Mask, float, lanes_of};
use crate::ecal::approx::{
    EXPONENT_CARRIER, FRACTION_BITS, LEAST_MANTISSA, exp_remainder, log_of_parts,
};
use crate::ecal::ratio::{Mean, Overlap, PAIRS, PULSE_START, Time};
use crate::ecal::work::TimingJob;

/// Room for every pair, in whole vectors.
const ROW: usize = PAIRS.next_multiple_of(MAX_LANES);

/// The times from one channel's pairs.
pub struct Candidates {
    count: usize,
    /// NaN after the last candidate.
    peaks: [f32; ROW],
    errors: [f32; ROW],
    chi2s: [f32; ROW],
    /// The samples that the pulse reaches at some candidate.
    reached: [usize; SAMPLES],
    /// For each of those in turn, its offset from each candidate.
    offsets: [f32; SAMPLES * ROW],
    /// The pulse at each of the offsets.
    shapes: [f32; SAMPLES * ROW],
}

impl Candidates {
    pub const fn new() -> Self {
        Self {
            count: 0,
            peaks: [0.0; _],
            errors: [0.0; _],
            chi2s: [0.0; _],
            reached: [0; _],
            offsets: [0.0; _],
            shapes: [0.0; _],
        }
    }

    /// Takes the times in one lane whose error is positive.
    #[inline(always)]
    pub fn collect<S: Simd>(&mut self, times: &[Time<Floats<S>>], lane: usize) {
        self.peaks = [f32::NAN; _];
        let mut count = 0;
        for time in times {
            (self.peaks[count], self.errors[count]) = (time.peak[lane], time.error[lane]);
            count += usize::from(time.error[lane] > 0.0);
        }
        self.peaks[count] = f32::NAN;
        self.count = count;
    }

    /// The mean of the times at which the analytic pulse fits nearly best.
    #[inline(always)]
    pub fn mean_of_best<S: Simd>(&mut self, simd: S, job: &TimingJob) -> Mean {
        let (zero, infinity) = (float(simd, 0.0), float(simd, f32::INFINITY));
        let reached = self.evaluate_shapes(simd, job);
        let mut best = infinity;
        for start in starts::<S>(self.count) {
            let mut overlap = Overlap { with_samples: zero, with_itself: zero };
            for (row, &i) in self.reached[..reached].iter().enumerate() {
                let at = row * self.count + start;
                let lanes = has_started(load(simd, &self.offsets, at));
                let (value, weight) =
                    (float(simd, job.pulse.values[i]), float(simd, job.null.weights[i]));
                accumulate::<S>(&mut overlap, lanes, load(simd, &self.shapes, at), value, weight);
            }
            let Overlap { with_samples, with_itself } = overlap;
            let explained =
                with_itself.simd_gt(0.0).select(with_samples * (with_samples / with_itself), zero);
            let chi2 = (float(simd, job.null.squares) - explained) / job.null.usable;
            let chi2 = (!load(simd, &self.peaks, start).is_nan() & chi2.simd_gt(0.0))
                .select(chi2, infinity);
            store::<S>(chi2, &mut self.chi2s, start);
            best = best.min(chi2);
        }

        let best = best.reduce_min();
        let mut near_best = 0;
        for start in starts::<S>(self.count) {
            near_best |= (load(simd, &self.chi2s, start) - best).simd_lt(1.0).to_bitmask() << start;
        }
        let mut mean = Mean::EMPTY;
        for candidate in lanes_of(near_best) {
            mean.include(Time { peak: self.peaks[candidate], error: self.errors[candidate] });
        }
        mean
    }

    /// Fills in the offsets and shapes, and gives the number of samples reached.
    #[inline(always)]
    fn evaluate_shapes<S: Simd>(&mut self, simd: S, job: &TimingJob) -> usize {
        let (alpha, beta) = (job.channel.parameters.alpha, job.channel.parameters.beta);
        let scale = 1.0 / (alpha * beta);
        let peaks = self.peaks.as_chunks::<MAX_LANES>().0;
        let mut earliest = f32x16::splat(simd, f32::INFINITY);
        for &peaks in peaks {
            let peaks = f32x16::load_array(simd, peaks);
            earliest = peaks.simd_lt(earliest).select(peaks, earliest);
        }
        let earliest = earliest.reduce_min();

        let mut reached = 0;
        for i in 0..SAMPLES {
            let row = self.offsets[reached * self.count..][..ROW].as_chunks_mut().0;
            for (offsets, &peaks) in row.iter_mut().zip(peaks) {
                *offsets =
                    *((f32x16::splat(simd, i as f32) - f32x16::load_array(simd, peaks)) * scale);
            }
            self.reached[reached] = i;
            let started = 1.0 + (i as f32 - earliest) * scale > PULSE_START;
            reached += usize::from(started & (job.pulse.errors[i] > 0.0));
        }

        // These are long chains of operations. Wide vectors and two loops keep the processor busy.
        let vectors = (reached * self.count).div_ceil(MAX_LANES);
        let shapes = &mut self.shapes.as_chunks_mut::<MAX_LANES>().0[..vectors];
        for (shape, &offset) in shapes.iter_mut().zip(self.offsets.as_chunks().0) {
            *shape = *log_shape(f32x16::load_array(simd, offset), f32x16::splat(simd, alpha));
        }
        for shape in shapes {
            *shape = *exp(f32x16::load_array(simd, *shape));
        }
        reached
    }
}

/// Where each of the vectors starts that together cover `count` values.
#[inline(always)]
fn starts<S: Simd>(count: usize) -> impl Iterator<Item = usize> {
    (0..count.div_ceil(Floats::<S>::LEN)).map(|vector| vector * Floats::<S>::LEN)
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], start: usize) -> Floats<S> {
    Floats::<S>::from_slice(simd, &values[start..start + Floats::<S>::LEN])
}

#[inline(always)]
fn store<S: Simd>(vector: Floats<S>, values: &mut [f32], start: usize) {
    vector.store_slice(&mut values[start..start + Floats::<S>::LEN]);
}

/// A vector of `f32`, of any width.
pub trait FloatVector<S: Simd>:
    SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>>
    + SimdCvtFloat<<<Self as SimdFloat<S>>::Bits as SimdInt<S>>::Signed>
{
}

impl<S: Simd, V> FloatVector<S> for V where
    V: SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>>
        + SimdCvtFloat<<<V as SimdFloat<S>>::Bits as SimdInt<S>>::Signed>
{
}

#[inline(always)]
pub fn has_started<S: Simd, V: FloatVector<S>>(offset: V) -> V::Mask {
    (offset + 1.0).simd_gt(PULSE_START)
}

/// The logarithm of the analytic pulse. Where that has not started it is 0 instead: any other value
/// could lead to subnormals, on which some processors are slow.
#[inline(always)]
pub fn log_shape<S: Simd, V: FloatVector<S>>(offset: V, alpha: V) -> V {
    let offset = has_started(offset).select(offset, V::splat(offset.token(), 0.0));
    alpha * (log(offset + 1.0) - offset)
}

/// Adds one sample to an overlap, in some lanes.
#[inline(always)]
pub fn accumulate<S: Simd>(
    overlap: &mut Overlap<Floats<S>>,
    lanes: Mask<S>,
    shape: Floats<S>,
    value: Floats<S>,
    weight: Floats<S>,
) {
    let (zero, weighted) = (float(shape.token(), 0.0), shape * weight);
    overlap.with_samples += lanes.select(value * weighted, zero);
    overlap.with_itself += lanes.select(shape * weighted, zero);
}

#[inline(always)]
pub fn exp<S: Simd, V: FloatVector<S>>(x: V) -> V {
    let z = (x * LOG2_E + 0.5).floor();
    exp_remainder(x, z) * V::from_bits((z + EXPONENT_CARRIER).to_bits() << FRACTION_BITS)
}

#[inline(always)]
pub fn log<S: Simd, V: FloatVector<S>>(x: V) -> V {
    let exponent = (x.to_bits() - LEAST_MANTISSA as u32).cast_signed() >> FRACTION_BITS;
    let mantissa = V::from_bits(x.to_bits() - (exponent << FRACTION_BITS).cast_unsigned());
    log_of_parts(mantissa, exponent.to_float())
}
