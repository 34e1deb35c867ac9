//! The dense linear algebra of the tuner, with the same bits on any processor.

use alloc::vec;
use alloc::vec::Vec;

use libm::sqrt;

use crate::Real;
pub(crate) use crate::peak::{add_multiple, dot};
use crate::product::add_product;
use crate::real::instructions::dispatch;
use crate::real::{InstructionSet, Lanes};

/// Jacobi's method converges quadratically, and needs about eight.
const MAX_SWEEPS: usize = 30;

/// A matrix, as its rows.
pub(crate) type Rows = Vec<Vec<f64>>;

/// Runs `work` with the processor's widest instructions.
#[inline(always)]
pub(crate) fn wide<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(InstructionSet::detect(), |I| Lanes::<f64, I>::with_instructions(work))
}

/// In units of the `scales`.
pub(crate) fn squared_distance(a: &[f64], b: &[f64], scales: &[f64]) -> f64 {
    a.iter().zip(b).zip(scales).map(|((a, b), scale)| ((a - b) / scale).square()).sum()
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

pub(crate) fn identity(size: usize) -> Rows {
    (0..size).map(|i| (0..size).map(|j| f64::from(i == j)).collect()).collect()
}

/// The transpose of a matrix with that many `columns`. Both have their rows end to end.
pub(crate) fn transposed(matrix: &[f64], columns: usize) -> Vec<f64> {
    let mut all = Vec::with_capacity(matrix.len());
    (0..columns).for_each(|j| all.extend(matrix.chunks_exact(columns).map(|row| row[j])));
    all
}

/// The rows of a matrix that has them end to end.
pub(crate) fn rows(matrix: &[f64], columns: usize) -> Rows {
    matrix.chunks(columns.max(1)).map(<[f64]>::to_vec).collect()
}

/// AB.
pub(crate) fn product(a: &[Vec<f64>], b: &[Vec<f64>]) -> Rows {
    let columns = b.first().map_or(0, Vec::len);
    let mut c = vec![0.0; a.len() * columns];
    add_product(&mut c, &a.concat(), &b.concat(), columns);
    rows(&c, columns)
}

/// ABᵀ.
pub(crate) fn products(a: &[Vec<f64>], b: &[Vec<f64>]) -> Rows {
    product(a, &rows(&transposed(&b.concat(), b.first().map_or(0, Vec::len)), b.len()))
}

/// Makes the `rows` orthonormal, and drops those that depend on the ones before them.
pub(crate) fn orthonormal(rows: Rows) -> Rows {
    let mut basis = Rows::new();
    wide(
        #[inline(always)]
        || {
            for mut row in rows {
                let before = dot(&row, &row);
                // Once is not enough where most of a row is taken away.
                for other in basis.iter().chain(&basis) {
                    let part = dot(&row, other);
                    add_multiple(&mut row, -part, other);
                }
                let after = dot(&row, &row);
                if after > 1e-24 * before {
                    basis.push(scaled(row, sqrt(after).recip()));
                }
            }
        },
    );
    basis
}

pub(crate) fn scaled(mut row: Vec<f64>, factor: f64) -> Vec<f64> {
    row.iter_mut().for_each(|x| *x *= factor);
    row
}

/// The eigenvalues of AᵀA with their unit eigenvectors, by the one-sided Jacobi method, which is
/// accurate for the small ones too. The rows of A must be independent.
pub(crate) fn eigen(mut a: Rows) -> Vec<(f64, Vec<f64>)> {
    wide(
        #[inline(always)]
        || {
            let mut squares = vec![0.0; a.len()];
            for _ in 0..MAX_SWEEPS {
                for (square, row) in squares.iter_mut().zip(&a) {
                    *square = dot(row, row);
                }
                let mut rotated = false;
                for i in 1..a.len() {
                    let (above, [row, ..]) = a.split_at_mut(i) else { break };
                    for (j, other) in above.iter_mut().enumerate() {
                        let cross = dot(row, other);
                        if cross * cross > 1e-22 * squares[i] * squares[j] {
                            let zeta = (squares[i] - squares[j]) / (2.0 * cross);
                            let tan = zeta.signum() / (zeta.abs() + (1.0 + zeta * zeta).sqrt());
                            let cos = (1.0 + tan * tan).sqrt().recip();
                            for (x, y) in other.iter_mut().zip(row.iter_mut()) {
                                (*x, *y) = (cos * (*x - tan * *y), cos * (*y + tan * *x));
                            }
                            squares[j] -= tan * cross;
                            squares[i] += tan * cross;
                            rotated = true;
                        }
                    }
                }
                if !rotated {
                    break;
                }
            }
        },
    );
    let pair = |row: Vec<f64>| {
        let square = dot(&row, &row);
        (square, scaled(row, sqrt(square).recip()))
    };
    a.into_iter().map(pair).collect()
}

/// The upper-triangular A with AᵀA = `matrix`, if that is positive definite.
pub(crate) fn root(mut matrix: Rows) -> Option<Rows> {
    for i in 0..matrix.len() {
        let (above, [row, ..]) = matrix.split_at_mut(i) else { break };
        row[..i].fill(0.0);
        for other in &*above {
            add_multiple(&mut row[i..], -other[i], &other[i..]);
        }
        let pivot = Some(sqrt(row[i])).filter(|pivot| *pivot > 0.0 && pivot.is_finite())?;
        row.iter_mut().for_each(|x| *x /= pivot);
    }
    Some(matrix)
}

/// The median of `values`, and half the width of their central 68%: for a normal law, μ and σ.
pub(crate) fn centre_and_spread(mut values: Vec<f64>) -> (f64, f64) {
    let count = values.len() as f64;
    let mut quantile =
        |p: f64| *values.select_nth_unstable_by((p * count) as usize, f64::total_cmp).1;
    (quantile(0.5), (quantile(0.8413) - quantile(0.1587)) / 2.0)
}

#[test]
fn a_matrix_gives_its_eigenpairs_through_its_root() {
    // Its eigenvalues are 2 − 2·cos(kπ/21).
    let entry = |i: usize, j: usize| [2.0, -1.0, 0.0][i.abs_diff(j).min(2)];
    let matrix: Rows = (0..20).map(|i| (0..20).map(|j| entry(i, j)).collect()).collect();
    let mut pairs = eigen(root(matrix.clone()).unwrap());
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    for ((value, vector), k) in pairs.iter().zip(1..) {
        let exact = 2.0 - 2.0 * libm::cos(f64::from(k) * core::f64::consts::PI / 21.0);
        assert!((value - exact).abs() < 1e-12);
        assert!(
            matrix.iter().zip(vector).all(|(row, x)| (dot(row, vector) - exact * x).abs() < 1e-9)
        );
    }
    assert_eq!(root(vec![vec![1.0, 2.0], vec![2.0, 1.0]]), None);
    assert_eq!(orthonormal(vec![vec![3.0, 0.0], vec![6.0, 0.0], vec![1.0, 1.0]]), identity(2));
}
