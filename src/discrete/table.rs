//! Square tables of non-negative numbers.

#[cfg(feature = "alloc")]
use super::Dense;
use super::error::{ensure, in_range};
use super::{Error, Fixed, Storage};
use crate::Scalar;

/// A square table of finite, non-negative numbers whose rows need not sum to one.
///
/// [`Matrix::from_table`](super::Matrix::from_table) checks the rows, and
/// [`Matrix::normalized`](super::Matrix::normalized) rescales them.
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
        let mut outcome = Ok(());
        let valid = entries.into_iter().enumerate().map_while(|(position, (x, y, value))| {
            outcome = in_range(x.max(y), position, states).and(check_entry(x, y, value));
            outcome.is_ok().then_some((x, y, value))
        });
        let table = Self::collect(states, valid);
        outcome.and_then(|()| table.checked())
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

    fn checked(self) -> Result<Self, Error> {
        for x in 0..self.states() {
            self.kept(x, 0).try_for_each(|(y, value)| check_entry(x, y, value))?;
        }
        Ok(self)
    }
}

fn check_entry<F: Scalar>(row: usize, column: usize, value: F) -> Result<(), Error> {
    ensure(value >= F::lit(0.0) && value.is_finite(), Error::BadEntry { row, column })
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
    // The cap keeps a long row of `f32` from hiding a real error.
    let cap = F::lit(1e-4).max(F::epsilon() * F::lit(16.0));
    let tolerance = (F::epsilon() * F::from_count(count + 16)).min(cap);
    if excess.abs() <= tolerance { None } else { Some(excess.as_f64() as f32) }
}

/// Refuses what is not a probability law on `states` states.
pub(super) fn check_law<F: Scalar>(law: &[F], states: usize) -> Result<(), Error> {
    super::error::same_size(states, law.len())?;
    for (state, &p) in law.iter().enumerate() {
        ensure(p >= F::lit(0.0) && p.is_finite(), Error::BadValue { state })?;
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
