//! The ratio method in every lane at once. A pair of samples that no lane uses is skipped.

use fearless_simd::prelude::*;
use heapless::Vec;
use lockstep_core::Coverage;
use lockstep_core::ecal::SAMPLES;

use super::shape::{Candidates, accumulate, exp, has_started, log, log_shape};
use super::{Floats, MAX_LANES, Mask, float, set_lane};
use crate::ecal::Rules;
use crate::ecal::matrix::Vector;
use crate::ecal::ratio::{
    Mean, Overlap, PAIRS, RATIO_MARGIN, ROUNDING_VARIANCE, Ratios, Time, value_and_slope,
};
use crate::ecal::work::{TimingJob, Timings};

#[inline(always)]
pub fn make_ratio<S: Simd>(simd: S, work: &mut Timings, rules: Rules, coverage: &mut Coverage) {
    let zero = float(simd, 0.0);
    let (mut pairs, mut times) = (Vec::new(), Vec::new());
    let mut candidates = Candidates::new();
    let mut jobs = [const { None }; MAX_LANES];
    let mut pulses = Pulses::new(simd);
    loop {
        pulses.errors = [zero; _];
        for lane in 0..Floats::<S>::LEN {
            jobs[lane] = work.next(coverage);
            if let Some(job) = &jobs[lane] {
                pulses.load(lane, job);
            }
        }
        if jobs[0].is_none() {
            return;
        }

        let polynomial = pulses.time_pairs(simd, rules, &mut pairs, &mut times);
        let mut shape = Mean { sum: zero, weight: zero };
        for (lane, job) in jobs.iter().flatten().enumerate() {
            candidates.collect::<S>(&times, lane);
            Mean { sum: shape.sum[lane], weight: shape.weight[lane] } =
                candidates.mean_of_best(simd, job);
        }
        let overlap = pulses.overlap(simd, shape.sum / shape.weight);
        for (lane, job) in jobs.iter().flatten().enumerate() {
            let ratios = Ratios {
                polynomial: Mean { sum: polynomial.sum[lane], weight: polynomial.weight[lane] },
                shape: Mean { sum: shape.sum[lane], weight: shape.weight[lane] },
                overlap: Overlap {
                    with_samples: overlap.with_samples[lane],
                    with_itself: overlap.with_itself[lane],
                },
            };
            work.finish(job, &ratios, coverage);
        }
    }
}

/// Two samples, and the lanes that keep them.
#[derive(Clone, Copy)]
struct Pair<S: Simd> {
    first: usize,
    distance: usize,
    lanes: Mask<S>,
    /// The ratio less and plus its error, which then become times in place.
    ends: [Floats<S>; 2],
}

/// As many pulses as there are lanes. An idle lane has no usable sample.
struct Pulses<S: Simd> {
    values: Vector<Floats<S>>,
    errors: Vector<Floats<S>>,
    weights: Vector<Floats<S>>,
    alpha: Floats<S>,
    beta: Floats<S>,
    presamples: Floats<S>,
    polynomial: [Floats<S>; 8],
    lower: Floats<S>,
    upper: Floats<S>,
}

impl<S: Simd> Pulses<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = float(simd, 0.0);
        Self {
            values: [zero; _],
            errors: [zero; _],
            weights: [zero; _],
            alpha: zero,
            beta: zero,
            presamples: zero,
            polynomial: [zero; _],
            lower: zero,
            upper: zero,
        }
    }

    #[inline(always)]
    fn load(&mut self, lane: usize, job: &TimingJob) {
        let parameters = job.channel.parameters;
        set_lane(&mut self.values, lane, &job.pulse.values);
        set_lane(&mut self.errors, lane, &job.pulse.errors);
        set_lane(&mut self.weights, lane, &job.null.weights);
        set_lane(&mut self.polynomial, lane, &parameters.time_fit_poly);
        self.presamples[lane] = job.pulse.presamples.into();
        self.alpha[lane] = parameters.alpha;
        self.beta[lane] = parameters.beta;
        self.lower[lane] = parameters.time_fit_lower;
        self.upper[lane] = parameters.time_fit_upper;
    }

    /// Gives the polynomial's estimate, and fills `times` with the shape's. A lane
    /// that drops one of those has an error of 0 there.
    #[inline(always)]
    fn time_pairs(
        &self,
        simd: S,
        rules: Rules,
        pairs: &mut Vec<Pair<S>, PAIRS>,
        times: &mut Vec<Time<Floats<S>>, PAIRS>,
    ) -> Mean<Floats<S>> {
        let (zero, one) = (float(simd, 0.0), float(simd, 1.0));
        let (mut decays, mut limits) = ([zero; SAMPLES], [zero; SAMPLES]);
        for distance in 1..SAMPLES {
            decays[distance] = float(simd, distance as f32) / self.beta;
            limits[distance] = exp(decays[distance]) - RATIO_MARGIN;
        }

        let (mut relative_variances, mut inverses) = ([zero; SAMPLES], [zero; SAMPLES]);
        for i in 0..SAMPLES {
            let relative = self.errors[i] / self.values[i];
            (relative_variances[i], inverses[i]) =
                (relative * relative, one / (self.values[i] * self.values[i]));
        }

        let mut polynomial = Mean { sum: zero, weight: zero };
        pairs.clear();
        for i in 0..SAMPLES {
            for j in i + 1..SAMPLES {
                let lanes = self.in_pulse(i) & self.in_pulse(j);
                if !lanes.any_true() {
                    continue;
                }
                let ratio = self.values[i] / self.values[j];
                let noise = (ratio * ratio) * (relative_variances[i] + relative_variances[j]);
                let baseline = self.baseline_variance(i, j, inverses[j], rules);
                let error = (noise + baseline + inverses[j] * ROUNDING_VARIANCE).sqrt();
                let limit = limits[j - i];
                let lanes =
                    lanes & error.simd_lt(1.0) & ratio.simd_ge(RATIO_MARGIN) & ratio.simd_lt(limit);
                if j == i + 1 {
                    let (offset, slope) = value_and_slope(&self.polynomial, ratio);
                    let variance = (error * slope) * (error * slope);
                    let lanes = lanes
                        & ratio.simd_ge(self.lower)
                        & ratio.simd_le(self.upper)
                        & variance.simd_gt(0.0);
                    polynomial.sum +=
                        lanes.select((float(simd, i as f32) - offset) / variance, zero);
                    polynomial.weight += lanes.select(one / variance, zero);
                }
                let ends = [(ratio - error).max(RATIO_MARGIN), (ratio + error).min(limit)];
                if lanes.any_true() {
                    pairs.extend([Pair { first: i, distance: j - i, lanes, ends }]);
                }
            }
        }

        // Two loops, as shorter chains of operations let the processor overlap pairs.
        let (alpha, beta) = (self.alpha, self.beta);
        for pair in pairs.iter_mut() {
            for end in &mut pair.ends {
                *end = (decays[pair.distance] - log(*end)) / alpha;
            }
        }
        times.clear();
        for pair in pairs {
            let (first, distance) =
                (float(simd, pair.first as f32), float(simd, pair.distance as f32));
            for end in &mut pair.ends {
                *end = (first + alpha * beta) - distance / (exp(*end) - 1.0);
            }
            let [low, high] = pair.ends;
            let peak = (low + high) * 0.5;
            let error = (pair.lanes & peak.simd_gt(0.0)).select((low - high).abs() * 0.5, zero);
            times.extend([Time { peak, error }]);
        }
        polynomial
    }

    /// A lane whose time is NaN overlaps with nothing.
    #[inline(always)]
    fn overlap(&self, simd: S, time: Floats<S>) -> Overlap<Floats<S>> {
        let scale = float(simd, 1.0) / (self.alpha * self.beta);
        let mut overlap = Overlap { with_samples: float(simd, 0.0), with_itself: float(simd, 0.0) };
        for i in 0..SAMPLES {
            let offset = (float(simd, i as f32) - time) * scale;
            let lanes = self.errors[i].simd_gt(0.0) & has_started(offset);
            let shape = exp(log_shape(offset, self.alpha));
            accumulate::<S>(&mut overlap, lanes, shape, self.values[i], self.weights[i]);
        }
        overlap
    }

    #[inline(always)]
    fn in_pulse(&self, i: usize) -> Mask<S> {
        self.errors[i].simd_gt(0.0) & self.values[i].simd_gt(1.0)
    }

    #[inline(always)]
    fn baseline_variance(&self, i: usize, j: usize, inverse: Floats<S>, rules: Rules) -> Floats<S> {
        let term = (self.errors[j] * (self.values[i] - self.values[j])) * inverse;
        let unaveraged = if rules == Rules::Cpu { term * term } else { term };
        self.presamples.simd_eq(2.0).select((term * term) * 0.5, unaveraged)
    }
}
