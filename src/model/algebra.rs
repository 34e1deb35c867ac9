//! Sums and products of vectors, and the Cholesky factor.

use alloc::vec::Vec;
use core::cell::Cell;

use super::Value;
use super::value::list;
use crate::density::cholesky;
use crate::{Error, Real};

std::thread_local! {
    /// Lengths that did not match. The model's next statement reports them, under its name.
    pub(super) static MISMATCH: Cell<Option<Error>> = const { Cell::new(None) };
}

/// The `numbers`, or that many NaNs if there are more or fewer.
fn fitted(name: &'static str, expected: usize, numbers: Vec<Value>) -> Vec<Value> {
    let Err(error) = Error::require_length(name, expected, numbers.len()) else { return numbers };
    MISMATCH.set(MISMATCH.get().or(Some(error)));
    alloc::vec![f64::NAN.into(); expected]
}

/// Σ aᵢbᵢ, as of coefficients and a row of data. Unequal lengths are an error of the model.
pub fn dot(
    a: impl IntoIterator<Item: Into<Value>>,
    b: impl IntoIterator<Item: Into<Value>>,
) -> Value {
    let a = list(a);
    let b = fitted("the second list of `dot`", a.len(), list(b));
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// ln Σ exp(xᵢ), without overflow: the way to sum out a discrete unknown.
pub fn log_sum_exp(terms: impl IntoIterator<Item: Into<Value>>) -> Value {
    list(terms).into_iter().reduce(Real::log_add_exp).unwrap_or(f64::NEG_INFINITY.into())
}

/// The lower triangular L of a covariance or correlation matrix LLᵀ. Indices count from 0.
///
/// A vector of the wrong length is an error of the model.
#[derive(Clone, Debug)]
pub struct Cholesky {
    size: usize,
    pub(super) entries: Vec<Value>,
}

impl Cholesky {
    /// The factor of the positive definite matrix with `size` rows and `entry(i, j)` for j ≤ i.
    pub fn new<V: Into<Value>>(size: usize, mut entry: impl FnMut(usize, usize) -> V) -> Self {
        let mut matrix = Self::from_entries(size, &mut |i, j| entry(i, j).into());
        cholesky::factor_in_place(&mut matrix.entries);
        matrix
    }

    pub(super) fn from_entries(size: usize, entry: &mut dyn FnMut(usize, usize) -> Value) -> Self {
        let places = (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)));
        Self { size, entries: places.map(|(i, j)| entry(i, j)).collect() }
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Row `i` of L, up to the diagonal.
    pub fn row(&self, i: usize) -> &[Value] {
        cholesky::row(&self.entries, i)
    }

    /// An entry of LLᵀ.
    pub fn covariance(&self, i: usize, j: usize) -> Value {
        match i.max(j) < self.size {
            true => cholesky::dot(self.row(i), self.row(j)),
            false => f64::NAN.into(),
        }
    }

    /// From the factor of a correlation matrix, that of the covariance with these deviations.
    pub fn scaled(&self, sds: impl IntoIterator<Item: Into<Value>>) -> Self {
        let sds = fitted("the list that scales the factor", self.size, list(sds));
        Self::from_entries(self.size, &mut |i, j| sds[i] * self.row(i)[j])
    }

    /// Lx.
    pub fn times(&self, x: impl IntoIterator<Item: Into<Value>>) -> Vec<Value> {
        self.apply(cholesky::times_in_place, list(x))
    }

    /// L⁻¹x.
    pub fn solve(&self, x: impl IntoIterator<Item: Into<Value>>) -> Vec<Value> {
        self.apply(cholesky::solve_in_place, list(x))
    }

    /// ln det L, which is half that of LLᵀ.
    pub fn ln_determinant(&self) -> Value {
        cholesky::ln_determinant(&self.entries)
    }

    fn apply(&self, operation: fn(&[Value], &mut [Value]), x: Vec<Value>) -> Vec<Value> {
        let mut x = fitted("the vector beside the factor", self.size, x);
        operation(&self.entries, &mut x);
        x
    }
}
