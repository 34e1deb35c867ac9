//! Transition matrices, and what their type says about them.

use core::marker::PhantomData;

use super::error::ensure;
use super::table::{excess, normalize};
#[cfg(feature = "alloc")]
use super::{Dense, Sparse};
use super::{Error, Fixed, Storage, Table};
use crate::Scalar;

/// Only known to have rows that sum to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stochastic {}

/// Every state leads to every other, so there is exactly one stationary law.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Irreducible {}

/// Irreducible with period 1, so every initial law tends to the stationary one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aperiodic {}

/// Not known to be reversible.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum General {}

/// In detailed balance with the stationary law: π(x)P(x, y) = π(y)P(y, x).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reversible {}

/// [`Irreducible`] or [`Aperiodic`].
#[diagnostic::on_unimplemented(
    message = "this matrix is not known to be irreducible",
    note = "call `.into_irreducible()?` first, or use `stationary_laws` for a reducible chain"
)]
pub trait IsIrreducible: 'static {}
impl IsIrreducible for Irreducible {}
impl IsIrreducible for Aperiodic {}

/// A transition matrix of floats `F` in storage `S`.
///
/// `C` is [`Stochastic`], [`Irreducible`] or [`Aperiodic`], and `B` is [`General`] or
/// [`Reversible`]. Each `into_` method checks a property and records it in the type.
///
/// ```
/// # use regenmc::discrete::Matrix;
/// let p = Matrix::new([[0.5, 0.5], [0.25, 0.75]])?.into_irreducible()?;
/// p.stationary_law()?;
/// assert_eq!(p.into_aperiodic()?.mixing_time(0.25)?, 1);
/// # Ok::<(), regenmc::Error>(())
/// ```
///
/// Only an irreducible matrix has *the* stationary law:
///
/// ```compile_fail,E0277
/// # use regenmc::discrete::Matrix;
/// let p = Matrix::new([[0.5, 0.5], [0.25, 0.75]])?;
/// p.stationary_law()?;
/// # Ok::<(), regenmc::Error>(())
/// ```
///
/// Only an aperiodic one has a mixing time:
///
/// ```compile_fail,E0599
/// # use regenmc::discrete::Matrix;
/// let p = Matrix::new([[0.5, 0.5], [0.25, 0.75]])?.into_irreducible()?;
/// p.mixing_time(0.25)?;
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<F: Scalar, S: Storage, C = Stochastic, B = General> {
    pub(super) table: Table<F, S>,
    known: PhantomData<fn() -> (C, B)>,
}

impl<F: Scalar, const N: usize> Matrix<F, Fixed<N>> {
    /// A matrix of fixed size.
    ///
    /// # Errors
    /// As [`Table::new`] and [`from_table`](Self::from_table).
    pub fn new(rows: [[F; N]; N]) -> Result<Self, Error> {
        Self::from_table(Table::new(rows)?)
    }
}

#[cfg(feature = "alloc")]
impl<F: Scalar> Matrix<F, Dense> {
    /// A dense matrix from its rows.
    ///
    /// # Errors
    /// As [`Table::from_rows`] and [`from_table`](Self::from_table).
    pub fn dense(rows: &[impl AsRef<[F]>]) -> Result<Self, Error> {
        Self::from_table(Table::from_rows(rows)?)
    }
}

#[cfg(feature = "alloc")]
impl<F: Scalar> Matrix<F, Sparse> {
    /// A sparse matrix from entries `(from, to, probability)`. Repeated entries add up.
    ///
    /// # Errors
    /// As [`Table::from_entries`] and [`from_table`](Self::from_table).
    pub fn sparse(
        states: usize,
        entries: impl IntoIterator<Item = (usize, usize, F)>,
    ) -> Result<Self, Error> {
        Self::from_table(Table::from_entries(states, entries)?)
    }
}

impl<F: Scalar, S: Storage> Matrix<F, S> {
    /// The matrix with exactly these entries.
    ///
    /// # Errors
    /// If a row of k positive entries misses a sum of 1 by more than (k + 16)ε, or by 10⁻⁴.
    pub fn from_table(table: Table<F, S>) -> Result<Self, Error> {
        for row in 0..table.states() {
            ensure(table.row(row).next().is_some(), Error::ZeroRow { row })?;
            if let Some(excess) = excess(table.row(row).map(|entry| entry.1)) {
                return Err(Error::RowSum { row, excess });
            }
        }
        Ok(Self::trusted(table))
    }

    /// Divides each row by its sum.
    ///
    /// ```
    /// # use regenmc::discrete::{Matrix, Table};
    /// assert!(Matrix::new([[0.333; 3]; 3]).is_err());
    /// assert_eq!(Matrix::normalized(Table::new([[0.333; 3]; 3])?)?.get(0, 0), 1.0 / 3.0);
    /// # Ok::<(), regenmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row holds only zeros.
    pub fn normalized(mut table: Table<F, S>) -> Result<Self, Error> {
        for row in 0..table.states() {
            ensure(normalize(table.row_mut(row)), Error::ZeroRow { row })?;
        }
        // An entry that underflowed must not stay in a sparse pattern, which shapes simulation.
        if S::SPARSE && table.flat().contains(&F::lit(0.0)) {
            table = Table::collect(table.states(), table.entries());
        }
        Ok(Self::trusted(table))
    }

    /// The chain that never moves.
    ///
    /// # Errors
    /// If the storage cannot hold `states`.
    pub fn identity(states: usize) -> Result<Self, Error> {
        Table::from_entries(states, (0..states).map(|x| (x, x, F::lit(1.0)))).map(Self::trusted)
    }

    /// Checks that every state leads to every other. [`classes`](Self::classes) tells beforehand.
    ///
    /// # Errors
    /// [`Error::Reducible`], with two states that no path joins.
    pub fn into_irreducible(self) -> Result<Matrix<F, S, Irreducible>, Error> {
        self.classes().require_one()?;
        Ok(Matrix::trusted(self.table))
    }
}

impl<F: Scalar, S: Storage, C, B> Matrix<F, S, C, B> {
    pub(super) fn trusted(table: Table<F, S>) -> Self {
        Self { table, known: PhantomData }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.table.states()
    }

    /// P(`from`, `to`), or 0 for a state out of range.
    pub fn get(&self, from: usize, to: usize) -> F {
        self.table.get(from, to)
    }

    /// The entries.
    pub fn table(&self) -> &Table<F, S> {
        &self.table
    }

    /// The same matrix in another storage.
    ///
    /// # Errors
    /// If that storage cannot hold this many states.
    pub fn to_storage<T: Storage>(&self) -> Result<Matrix<F, T, C, B>, Error> {
        T::admit(self.states())?;
        Ok(Matrix::trusted(Table::collect(self.states(), self.table.entries())))
    }

    /// The greatest common divisor of the lengths of all cycles.
    pub fn period(&self) -> usize
    where
        C: IsIrreducible,
    {
        self.classes().iter().find_map(|class| class.period()).unwrap_or(1)
    }

    /// Checks that the period is 1.
    ///
    /// # Errors
    /// [`Error::Periodic`].
    pub fn into_aperiodic(self) -> Result<Matrix<F, S, Aperiodic, B>, Error>
    where
        C: IsIrreducible,
    {
        let period = self.period();
        ensure(period == 1, Error::Periodic { period })?;
        Ok(Matrix::trusted(self.table))
    }
}
