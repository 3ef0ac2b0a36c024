//! The little linear algebra of the fit. Sums run in ascending order.

use lockstep_core::ecal::SAMPLES;

/// A value for each sample, or for each pulse.
pub type Vector<T = f32> = [T; SAMPLES];
pub type Matrix<T = f32> = [Vector<T>; SAMPLES];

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
pub fn forward(lower: &Matrix, mut vector: Vector) -> Vector {
    for i in 0..SAMPLES {
        vector[i] = (0..i).fold(vector[i], |rest, k| rest - vector[k] * lower[i][k]) / lower[i][i];
    }
    vector
}

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).fold(0.0, |sum, (left, right)| sum + left * right)
}
