//! The amplitude fit: the ten pulse heights x ≥ 0 that minimise (Px − y)ᵀ C⁻¹ (Px − y).
//!
//! y is the signal, P holds the template at each bunch crossing, and the covariance C grows with x.
//! So the fit solves for x with C fixed, and repeats until χ² settles.

use core::array::from_fn;

use lockstep_core::Coverage;
use lockstep_core::ecal::SAMPLES;

use super::conditions::PEAK;
use super::fnnls::{NormalEquations, Solution, fnnls};
use super::{Calibration, Case, Rules};

pub const MAX_PASSES: u32 = 50;
/// A pass that moves χ² by less than this is the last.
pub const CHI2_SETTLED: f32 = 0.001;

/// A value for each sample, or for each pulse.
pub type Vector<T = f32> = [T; SAMPLES];
pub type Matrix<T = f32> = [Vector<T>; SAMPLES];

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

/// The lower triangular L for which L Lᵀ is the leading `size` rows and columns of `matrix`.
/// As in CMSSW, a matrix that is not positive definite gives NaN.
pub fn cholesky(matrix: &Matrix, size: usize) -> Matrix {
    let mut lower = Matrix::default();
    for i in 0..size {
        for j in 0..=i {
            let rest = matrix[i][j] - dot(&lower[i][..j], &lower[j][..j]);
            lower[i][j] = if j < i { rest / lower[j][j] } else { libm::sqrtf(rest) };
        }
    }
    lower
}

/// L⁻¹ times a vector, by forward substitution.
fn forward(lower: &Matrix, mut vector: Vector) -> Vector {
    for i in 0..SAMPLES {
        vector[i] = (0..i).fold(vector[i], |rest, k| rest - vector[k] * lower[i][k]) / lower[i][i];
    }
    vector
}

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).fold(0.0, |sum, (left, right)| sum + left * right)
}
