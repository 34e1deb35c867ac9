//! Floats with less range or precision than `f32`, for which estimates are made in `f64`.

use super::error::ensure;
use super::{Error, Matrix, Storage, Table};
use crate::Scalar;

const ERROR: Error = Error::NarrowFloat { what: "estimates from these counts" };

/// Whether counts can overflow the float, or swamp one another in a sum. It is a constant, so
/// firmware in `f32` links no `f64` for it.
#[inline(always)]
pub(super) fn is_narrow<F: Scalar>() -> bool {
    F::epsilon() > F::lit(f32::EPSILON as f64) || !F::lit(u64::MAX as f64).is_finite()
}

/// The nearest float, unless it has lost digits to underflow.
pub(super) fn rounded<F: Scalar>(value: f64) -> Result<F, Error> {
    let float = F::lit(value);
    let close = (float.as_f64() - value).abs() <= 4.0 * F::epsilon().as_f64() * value;
    ensure(close, ERROR).map(|()| float)
}

/// `part` over `whole`.
#[inline(always)]
pub(super) fn share<F: Scalar>(part: u64, whole: u64) -> Result<F, Error> {
    match is_narrow::<F>() {
        true => rounded(part as f64 / whole as f64),
        false => Ok(F::from_count(part) / F::from_count(whole)),
    }
}

/// The matrix whose rows are proportional to `weights`. A narrow float takes its entries from
/// `round`, after the division.
pub(super) fn normalized<F: Scalar, S: Storage>(
    weights: Table<f64, S>,
    round: impl Fn(f64) -> Result<F, Error>,
) -> Result<Matrix<F, S>, Error> {
    let states = weights.states();
    if !is_narrow::<F>() {
        let entries = weights.entries().map(|(x, y, weight)| (x, y, F::lit(weight)));
        return Matrix::normalized(Table::collect(states, entries));
    }
    let (wide, mut outcome) = (Matrix::normalized(weights)?.table, Ok(()));
    let entry = |(x, y, p)| Some((x, y, round(p).map_err(|error| outcome = Err(error)).ok()?));
    let table = Table::collect(states, wide.entries().map_while(entry));
    outcome.map(|()| Matrix::trusted(table))
}

/// Refuses an estimate in which some step of a full matrix has underflowed.
pub(super) fn require_full<F: Scalar, S: Storage>(p: Matrix<F, S>) -> Result<Matrix<F, S>, Error> {
    let full = (0..p.states()).all(|x| p.table.row(x).count() == p.states());
    ensure(full, ERROR).map(|()| p)
}
