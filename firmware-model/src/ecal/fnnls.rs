//! Fast non-negative least squares, in CMSSW's form.
//!
//! A pulse is either free, or bound at height 0. Each iteration frees the bound pulse that would
//! lower χ² fastest, then solves for the free ones and binds any that would turn negative.

use core::array::from_fn;

use lockstep_core::Coverage;
use lockstep_core::ecal::SAMPLES;

use super::matrix::{Matrix, Vector, cholesky, dot};
use super::{Case, Rules};

pub const MAX_ITERATIONS: u32 = 500;
/// The least gradient that frees a pulse, at first.
pub const TOLERANCE: f32 = 1e-11;
/// The tolerance doubles after each run of this many iterations.
pub const RELAX_AFTER: u32 = 16;

/// The unconstrained solution x satisfies `matrix` · x = `target`.
pub struct NormalEquations<T = f32> {
    pub matrix: Matrix<T>,
    pub target: Vector<T>,
}

/// What one call hands on to the next.
pub struct Solution {
    pub heights: Vector,
    /// The pulse in each slot. The free pulses come first.
    order: Vector<usize>,
    free: usize,
}

impl Default for Solution {
    fn default() -> Self {
        Self { heights: Vector::default(), order: from_fn(|slot| slot), free: 0 }
    }
}

pub fn fnnls(
    equations: &NormalEquations,
    solution: &mut Solution,
    rules: Rules,
    coverage: &mut Coverage,
) {
    let mut tolerance = TOLERANCE;
    let mut last = (0, 0.0);
    for iteration in 0.. {
        if iteration > 0 && iteration % RELAX_AFTER == 0 {
            coverage.reach(Case::ToleranceDoubled);
            tolerance *= 2.0;
        }
        if iteration > 0 || solution.free == 0 {
            let choice @ (offset, gradient) = steepest(equations, solution);
            let exits = [
                (solution.free == SAMPLES, Case::AllPulsesFree),
                (gradient < tolerance, Case::NoGradient),
                (choice == last, Case::SameChoice),
                (iteration >= MAX_ITERATIONS, Case::IterationLimit),
            ];
            if let Some((_, exit)) = exits.into_iter().find(|&(taken, _)| taken) {
                return coverage.reach(exit);
            }
            last = choice;
            solution.order.swap(solution.free, solution.free + offset);
            solution.free += 1;
        }
        settle(equations, solution, rules, coverage);
    }
}

/// The place among the bound pulses of the one with the greatest gradient, and that gradient.
fn steepest(equations: &NormalEquations, solution: &Solution) -> (usize, f32) {
    let mut best = (0, -f32::MAX);
    for (offset, &p) in solution.order[solution.free..].iter().enumerate() {
        let gradient = equations.target[p] - dot(&equations.matrix[p], &solution.heights);
        if gradient > best.1 {
            best = (offset, gradient);
        }
    }
    best
}

/// Solves for the free pulses, binding one at a time until the rest are all positive.
fn settle(
    equations: &NormalEquations,
    solution: &mut Solution,
    rules: Rules,
    coverage: &mut Coverage,
) {
    while solution.free > 0 {
        let free = &solution.order[..solution.free];
        let wanted = &solve(equations, free)[..free.len()];
        if wanted.iter().any(|height| height.is_nan()) {
            return coverage.reach(Case::NotANumber);
        }
        if wanted.iter().all(|&height| height > 0.0) {
            for (&p, &height) in free.iter().zip(wanted) {
                solution.heights[p] = height;
            }
            return;
        }

        // Move towards the solution only until the first pulse reaches zero.
        let (mut step, mut bound_slot, mut bound_pulse) = (f32::MAX, 0, 0);
        for (slot, &p) in free.iter().enumerate().filter(|&(slot, _)| wanted[slot] <= 0.0) {
            let height = solution.heights[p];
            coverage.reach_if(height == 0.0 && wanted[slot] == 0.0, Case::ZeroOverZero);
            let guarded = rules == Rules::Cpu && height == 0.0;
            let reach = if guarded { 0.0 } else { height / (height - wanted[slot]) };
            if reach < step {
                (step, bound_slot, bound_pulse) = (reach, slot, p);
            }
        }
        for (&p, &height) in free.iter().zip(wanted) {
            solution.heights[p] += step * (height - solution.heights[p]);
        }
        coverage.reach(Case::PulseBound);
        solution.heights[bound_pulse] = 0.0;
        solution.free -= 1;
        solution.order.swap(solution.free, bound_slot);
    }
}

/// The unconstrained heights of these pulses alone, in their order.
fn solve(equations: &NormalEquations, pulses: &[usize]) -> Vector {
    let size = pulses.len();
    let mut matrix = Matrix::default();
    for i in 0..size {
        for j in 0..=i {
            matrix[i][j] = equations.matrix[pulses[i]][pulses[j]];
        }
    }
    let lower = cholesky(&matrix, size);
    let mut values = Vector::default();
    for i in 0..size {
        values[i] = (equations.target[pulses[i]] - dot(&lower[i][..i], &values)) / lower[i][i];
    }
    for i in (0..size).rev() {
        let later = (i + 1..size).fold(0.0, |sum, j| sum + lower[j][i] * values[j]);
        values[i] = (values[i] - later) / lower[i][i];
    }
    values
}
