//! The amplitude fit: the ten pulse heights x ≥ 0 that minimise (Px − y)ᵀ C⁻¹ (Px − y).
//!
//! y is the signal, P holds the template at each bunch crossing, and the covariance C grows with x.
//! So the fit solves for x with C fixed, and repeats until χ² settles.

use core::array::from_fn;

use lockstep_core::Coverage;
use lockstep_core::ecal::SAMPLES;

use super::conditions::PEAK;
use super::fnnls::{NormalEquations, Solution, fnnls};
use super::matrix::{Matrix, Vector, cholesky, dot, forward};
use super::{Calibration, Case, Rules};

pub const MAX_PASSES: u32 = 50;
/// A pass that moves χ² by less than this is the last.
pub const CHI2_SETTLED: f32 = 0.001;

/// What one channel's fit starts from.
pub struct Problem<'a> {
    pub signal: Vector,
    /// The covariance of the noise, by distance between samples.
    pub noise: &'a Vector,
    pub calibration: &'a Calibration,
}

/// What one channel's fit ends with.
#[derive(Default)]
pub struct Fit {
    pub heights: Vector,
    pub chi2: f32,
}

pub fn minimise(problem: &Problem, rules: Rules, coverage: &mut Coverage) -> Fit {
    let template = &problem.calibration.pulse_template;
    let pulses: Matrix =
        from_fn(|p| from_fn(|i| (i + PEAK).checked_sub(p).map_or(0.0, |at| template[at])));
    let mut solution = Solution::default();
    let mut chi2 = 0.0;
    for pass in 1..=MAX_PASSES {
        let lower = cholesky(&covariance(problem, &solution.heights), SAMPLES);
        let whitened = pulses.map(|pulse| forward(&lower, pulse));
        let signal = forward(&lower, problem.signal);
        let equations = NormalEquations {
            matrix: whitened.map(|row| whitened.map(|column| dot(&row, &column))),
            target: whitened.map(|pulse| dot(&pulse, &signal)),
        };
        fnnls(&equations, &mut solution, rules, coverage);

        let residual = from_fn(|i| {
            (0..SAMPLES).fold(-problem.signal[i], |sum, p| sum + solution.heights[p] * pulses[p][i])
        });
        let residual = forward(&lower, residual);
        let previous = core::mem::replace(&mut chi2, dot(&residual, &residual));
        if (chi2 - previous).abs() < CHI2_SETTLED {
            coverage.reach(if pass == 1 { Case::FitOnePass } else { Case::FitConverged });
            break;
        }
        coverage.reach_if(pass == MAX_PASSES, Case::FitPassLimit);
    }
    Fit { heights: solution.heights, chi2 }
}

/// The lower triangle of C: the noise, plus the uncertainty of each pulse's shape.
fn covariance(problem: &Problem, heights: &Vector) -> Matrix {
    let shape = &problem.calibration.pulse_covariance;
    let mut covariance = Matrix::default();
    for i in 0..SAMPLES {
        for j in 0..=i {
            covariance[i][j] = problem.noise[i - j];
            for p in (0..SAMPLES).filter(|&p| heights[p] != 0.0 && p <= j + PEAK) {
                covariance[i][j] += (heights[p] * heights[p]) * shape[i + PEAK - p][j + PEAK - p];
            }
        }
    }
    covariance
}
