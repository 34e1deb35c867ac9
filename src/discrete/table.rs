//! Square tables of non-negative numbers.

#[cfg(feature = "alloc")]
use super::Dense;
use super::error::{ensure, in_range};
use super::storage::{Layout, Slots};
use super::{Error, Fixed, Storage};
use crate::Scalar;

/// A square table of finite, non-negative numbers whose rows need not sum to one.
///
/// [`Matrix::from_table`](super::Matrix::from_table) checks the rows, and
/// [`Matrix::normalized`](super::Matrix::normalized) rescales them. An entry that is below 0 by no
/// more than the rounding of its row's sum, as 1 − 0.9 − 0.1 is, becomes 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<F: Scalar, S: Storage> {
    pub(super) storage: S,
    pub(super) values: S::Entries<F>,
}

impl<F: Scalar, const N: usize> Table<F, Fixed<N>> {
    /// A table of fixed size.
    ///
    /// # Errors
    /// If it is empty, or an entry is negative, infinite or NaN.
    pub fn new(rows: [[F; N]; N]) -> Result<Self, Error> {
        Fixed::<N>::admit(N)?;
        Self { storage: Fixed, values: rows }.checked()
    }

    /// The rows.
    pub fn as_array(&self) -> &[[F; N]; N] {
        &self.values
    }
}

#[cfg(feature = "alloc")]
impl<F: Scalar> Table<F, Dense> {
    /// A dense table from its rows.
    ///
    /// # Errors
    /// If it is empty, ragged or too large, or an entry is negative, infinite or NaN.
    pub fn from_rows(rows: &[impl AsRef<[F]>]) -> Result<Self, Error> {
        let states = rows.len();
        Dense::admit(states)?;
        for (row, length) in rows.iter().map(|row| row.as_ref().len()).enumerate() {
            ensure(length == states, Error::Ragged { row, length, states })?;
        }
        let mut table = Self::collect(states, core::iter::empty());
        for (to, from) in table.values.chunks_exact_mut(states).zip(rows) {
            to.copy_from_slice(from.as_ref());
        }
        table.checked()
    }
}

impl<F: Scalar, S: Storage> Table<F, S> {
    /// A table in any storage from entries `(row, column, value)`. Repeated entries add up.
    ///
    /// # Errors
    /// If the storage cannot hold `states`, or an entry is out of range, negative, infinite or NaN.
    pub fn from_entries(
        states: usize,
        entries: impl IntoIterator<Item = (usize, usize, F)>,
    ) -> Result<Self, Error> {
        S::admit(states)?;
        // The lowest negative entry of each row, to be judged once the row's sum is known.
        let (zero, mut lowest, mut outcome) = (F::lit(0.0), None, Ok(()));
        let valid = entries.into_iter().enumerate().map_while(|(position, (x, y, value))| {
            let finite = ensure(value.is_finite(), Error::BadEntry { row: x, column: y });
            outcome = in_range(x.max(y), position, states).and(finite);
            if value < zero && outcome.is_ok() {
                let lowest = lowest.get_or_insert_with(|| S::vector(states, (0, zero)));
                lowest.update(x, |low| if value < low.1 { (y, value) } else { low });
            }
            outcome.is_ok().then_some((x, y, if value < zero { zero } else { value }))
        });
        let table = Self::collect(states, valid);
        outcome?;
        let lowest = lowest.iter().flat_map(|lowest| lowest.as_ref());
        for (row, &(column, value)) in lowest.enumerate() {
            ensure(is_entry(value, table.slack(row)), Error::BadEntry { row, column })?;
        }
        table.checked()
    }

    /// The number of rows, and of columns.
    pub fn states(&self) -> usize {
        self.storage.states()
    }

    /// One entry, or 0 outside the table.
    pub fn get(&self, row: usize, column: usize) -> F {
        let slot = self.storage.slot(row, column);
        slot.and_then(|slot| self.flat().get(slot).copied()).unwrap_or(F::lit(0.0))
    }

    /// The positive entries `(column, value)` of one row, in order; none outside the table.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, F)> + Clone {
        self.kept(row, 0).filter(|entry| entry.1 > F::lit(0.0))
    }

    /// The positive entries `(row, column, value)`, in order.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, F)> + Clone {
        (0..self.states()).flat_map(|x| self.row(x).map(move |(y, value)| (x, y, value)))
    }

    /// The table of trusted entries.
    pub(super) fn collect(states: usize, entries: impl Iterator<Item = (usize, usize, F)>) -> Self {
        let (storage, values) = S::collect(states, entries);
        Self { storage, values }
    }

    pub(super) fn flat(&self) -> &[F] {
        S::flat(&self.values)
    }

    /// The entries of a row that the storage keeps, zeros too, from the given one on.
    #[inline]
    pub(super) fn kept(&self, row: usize, skip: usize) -> impl Iterator<Item = (usize, F)> + Clone {
        let span = if row < self.states() { self.storage.span(row) } else { 0..0 };
        let values = self.flat().get(span.start + skip..span.end).unwrap_or_default();
        let column = move |offset| self.storage.column(span.start, skip + offset);
        values.iter().enumerate().map(move |(offset, &value)| (column(offset), value))
    }

    pub(super) fn row_mut(&mut self, row: usize) -> &mut [F] {
        S::flat_mut(&mut self.values).get_mut(self.storage.span(row)).unwrap_or_default()
    }

    /// Replaces each positive entry by `change(row, column, value)`.
    pub(super) fn try_map(
        &self,
        mut change: impl FnMut(usize, usize, F) -> Result<F, Error>,
    ) -> Result<Self, Error> {
        let mut table = self.clone();
        for x in 0..self.states() {
            for (slot, (y, value)) in table.row_mut(x).iter_mut().zip(self.kept(x, 0)) {
                if value > F::lit(0.0) {
                    *slot = change(x, y, value)?;
                }
            }
        }
        Ok(table)
    }

    pub(super) fn transposed(&self) -> Self {
        Self::collect(self.states(), self.entries().map(|(x, y, value)| (y, x, value)))
    }

    fn checked(mut self) -> Result<Self, Error> {
        let zero = F::lit(0.0);
        for row in 0..self.states() {
            if !self.kept(row, 0).all(|entry| is_entry(entry.1, zero)) {
                let slack = self.slack(row);
                for (column, value) in self.kept(row, 0) {
                    ensure(is_entry(value, slack), Error::BadEntry { row, column })?;
                }
                self.row_mut(row).iter_mut().filter(|p| **p < zero).for_each(|p| *p = zero);
            }
        }
        Ok(self)
    }

    /// The rounding error of a row's sum.
    fn slack(&self, row: usize) -> F {
        let share = rounding::<F>(self.row(row).count() as u64);
        self.row(row).fold(F::lit(0.0), |slack, (_, value)| slack + share * value)
    }
}

fn is_entry<F: Scalar>(value: F, slack: F) -> bool {
    value >= -slack && value.is_finite()
}

/// The relative error that rounding explains in a sum of `count` terms.
fn rounding<F: Scalar>(count: u64) -> F {
    // The cap keeps a long row of `f32` from hiding a real error.
    let cap = F::lit(1e-4).max(F::epsilon() * F::lit(16.0));
    (F::epsilon() * F::from_count(count + 16)).min(cap)
}

/// Kahan's sum, whose error does not grow with the number of terms.
pub(super) fn sum<F: Scalar>(terms: impl Iterator<Item = F>) -> F {
    terms.fold((F::lit(0.0), F::lit(0.0)), add_compensated).0
}

/// One step of [`sum`]: the sum so far, and what rounding has added to it.
#[inline(always)]
pub(super) fn add_compensated<F: Scalar>((sum, lost): (F, F), term: F) -> (F, F) {
    let next = sum + (term - lost);
    (next, (next - sum) - (term - lost))
}

/// By how much probabilities miss a sum of 1, if that is more than their rounding explains.
pub(super) fn excess<F: Scalar>(terms: impl Iterator<Item = F>) -> Option<f32> {
    let mut count = 0;
    let excess = sum(terms.inspect(|_| count += 1)) - F::lit(1.0);
    if excess.abs() <= rounding(count) { None } else { Some(excess.as_f64() as f32) }
}

/// Refuses what is not a probability law on `states` states. Rounding may leave an entry below 0.
pub(super) fn check_law<F: Scalar>(law: &[F], states: usize) -> Result<(), Error> {
    super::error::same_size(states, law.len())?;
    let slack = rounding(states as u64);
    for (state, &p) in law.iter().enumerate() {
        ensure(is_entry(p, slack), Error::BadValue { state })?;
    }
    excess(law.iter().copied()).map_or(Ok(()), |excess| Err(Error::LawSum { excess }))
}

/// Rescales finite, non-negative numbers to a sum of 1, unless all are zero.
pub(super) fn normalize<F: Scalar>(row: &mut [F]) -> bool {
    let mut total = super::linear::total(row);
    if !total.is_finite() {
        let largest = row.iter().fold(F::lit(0.0), |largest, &value| largest.max(value));
        row.iter_mut().for_each(|value| *value /= largest);
        total = super::linear::total(row);
    }
    if total > F::lit(0.0) {
        row.iter_mut().for_each(|value| *value /= total);
    }
    total > F::lit(0.0)
}
