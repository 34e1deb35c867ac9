//! Stationary laws, reversibility and the time reversal.

use core::any::TypeId;

use super::classes::spread;
use super::error::ensure;
use super::linear::{self, Number, Wide};
use super::storage::{Slots, tabulate};
use super::{Classes, Error, IsIrreducible, Matrix, Reversible, Storage, Table};
use crate::Scalar;

/// The relative difference up to which two flows count as equal.
pub(super) fn balance_tolerance<F: Scalar>() -> F {
    // The cap keeps a half-precision float from passing any flows at all.
    (F::epsilon() * F::lit(1024.0)).max(F::lit(1e-10)).min(F::lit(1.0 / 32.0))
}

impl<F: Scalar, S: Storage, C, B: 'static> Matrix<F, S, C, B> {
    /// The law π with πP = π.
    ///
    /// Elimination with no subtraction (Grassmann, Taksar and Heyman 1985) gives every entry a
    /// relative error near rounding, however stiff the chain. A large sparse chain that mixes
    /// fast is iterated instead, until the relative change of every entry is below 10⁻¹¹ and
    /// two different starts agree as closely. A [`Reversible`] matrix needs only one pass.
    ///
    /// # Errors
    /// [`Error::NotConverged`], only for a large sparse chain that neither method can afford.
    pub fn stationary_law(&self) -> Result<S::Vector<F>, Error>
    where
        C: IsIrreducible,
    {
        self.wide_law().map(|law| narrowed::<F, S>(law.as_ref()))
    }

    pub(super) fn wide_law(&self) -> Result<S::Vector<Wide<F>>, Error> {
        if TypeId::of::<B>() != TypeId::of::<Reversible>() {
            return linear::law::<F, S>(self.states(), self.table.entries());
        }
        Ok(wide_balanced_law(&self.table))
    }

    /// The stationary law of each closed class, in the order of [`classes`](Self::classes).
    /// Their mixtures are all the stationary laws.
    ///
    /// ```
    /// # use regenmc::discrete::Matrix;
    /// let still = Matrix::new([[1.0, 0.0], [0.0, 1.0]])?;
    /// assert!(still.stationary_laws()?.eq([[1.0, 0.0], [0.0, 1.0]]));
    /// # Ok::<(), regenmc::discrete::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`stationary_law`](Self::stationary_law).
    pub fn stationary_laws(
        &self,
    ) -> Result<impl Iterator<Item = S::Vector<F>> + use<F, S, C, B>, Error> {
        let classes = self.classes();
        let sum = narrowed::<F, S>(self.wide_law_within(&classes)?.as_ref());
        Ok((0..classes.count()).filter_map(move |class| {
            let class = Some(classes.class(class)).filter(|class| class.is_closed())?;
            let mut law = S::vector(sum.as_ref().len(), F::lit(0.0));
            class.states().for_each(|x| law[x] = sum[x]);
            Some(law)
        }))
    }

    /// The sum of [`stationary_laws`](Self::stationary_laws), which holds them all in one vector:
    /// each state's probability within its closed class, and 0 for a transient state.
    ///
    /// # Errors
    /// As [`stationary_law`](Self::stationary_law).
    pub fn stationary_within_classes(&self) -> Result<S::Vector<F>, Error> {
        self.wide_law_within(&self.classes()).map(|sum| narrowed::<F, S>(sum.as_ref()))
    }

    pub(super) fn wide_law_within(
        &self,
        classes: &Classes<S>,
    ) -> Result<S::Vector<Wide<F>>, Error> {
        if classes.count() == 1 {
            return self.wide_law();
        }
        let mut sum = S::vector(self.states(), Wide::zero());
        let mut place = S::vector(self.states(), 0);
        for class in classes.iter().filter(|class| class.is_closed()) {
            class.states().enumerate().for_each(|(i, x)| place.set(x, i));
            let place = &place;
            let row = |x| self.table.row(x).map(move |(y, p)| (place.at(x), place.at(y), p));
            let law = linear::law::<F, S>(class.states().count(), class.states().flat_map(row))?;
            class.states().zip(law.as_ref()).for_each(|(x, &p)| sum.set(x, p));
        }
        Ok(sum)
    }

    /// The mean time to return to each state, 1/π.
    ///
    /// # Errors
    /// As [`stationary_law`](Self::stationary_law), or if a time overflows.
    pub fn mean_return_times(&self) -> Result<S::Vector<F>, Error>
    where
        C: IsIrreducible,
    {
        let (law, one) = (self.wide_law()?, F::lit(1.0));
        let times = tabulate::<_, S>(self.states(), one, |x| (Wide::of(one) / law[x]).narrow());
        let overflow = times.as_ref().iter().position(|time| !time.is_finite());
        overflow.map_or(Ok(times), |state| Err(Error::Overflow { state }))
    }

    /// The stationary chain run backwards: π(y)P(y, x)/π(x).
    ///
    /// # Errors
    /// As [`stationary_law`](Self::stationary_law), or if an entry underflows.
    pub fn time_reversal(&self) -> Result<Self, Error>
    where
        C: IsIrreducible,
    {
        let law = self.wide_law()?;
        let table = self.table.transposed().try_map(|from, to, p| {
            let reversed = (law[to] * Wide::of(p) / law[from]).narrow();
            ensure(reversed > F::lit(0.0), Error::Underflow { from, to }).map(|()| reversed)
        })?;
        Ok(Self::trusted(Matrix::normalized(table)?.table))
    }

    /// Whether π(x)P(x, y) = π(y)P(y, x) for every pair, to a relative 10⁻¹⁰ (in `f32`, 10⁻⁴).
    pub fn is_reversible(&self) -> bool
    where
        C: IsIrreducible,
    {
        self.check_balance().is_ok()
    }

    /// Checks that the matrix [is reversible](Self::is_reversible).
    ///
    /// ```
    /// # use regenmc::discrete::{Fixed, Irreducible, Matrix, Reversible};
    /// let p = Matrix::new([[0.5, 0.5], [0.25, 0.75]])?.into_irreducible()?.into_reversible()?;
    /// let same: Matrix<f64, Fixed<2>, Irreducible, Reversible> = p.time_reversal()?;
    /// # Ok::<(), regenmc::discrete::Error>(())
    /// ```
    ///
    /// A product of reversible matrices need not be reversible:
    ///
    /// ```compile_fail,E0308
    /// # use regenmc::discrete::{Fixed, Irreducible, Matrix, Reversible};
    /// let p = Matrix::new([[0.5, 0.5], [0.25, 0.75]])?.into_irreducible()?.into_reversible()?;
    /// let twice: Matrix<f64, Fixed<2>, Irreducible, Reversible> = p.then(&p)?.into_irreducible()?;
    /// # Ok::<(), regenmc::discrete::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OneWay`] or [`Error::Unbalanced`], with a pair of states.
    pub fn into_reversible(self) -> Result<Matrix<F, S, C, Reversible>, Error>
    where
        C: IsIrreducible,
    {
        self.check_balance()?;
        Ok(Matrix::trusted(self.table))
    }

    pub(super) fn check_balance(&self) -> Result<(), Error> {
        check_two_way(&self.table)?;
        imbalances(&self.table).try_for_each(|(from, to, imbalance, depth)| {
            let rounding = F::epsilon() * F::from_count(4 * depth);
            ensure(imbalance <= balance_tolerance::<F>() + rounding, Error::Unbalanced { from, to })
        })
    }
}

/// For each pair of states in a table of two-way steps: the relative difference of the flows
/// between them, and the number of steps from which their weights were found.
pub(super) fn imbalances<F: Scalar, S: Storage>(
    table: &Table<F, S>,
) -> impl Iterator<Item = (usize, usize, F, u64)> {
    let (weights, depth) = balance_on_a_tree(table);
    table.entries().filter(|(x, y, _)| x < y).map(move |(x, y, p)| {
        let ratio = weights[x] * Wide::of(p) / (weights[y] * Wide::of(table.get(y, x)));
        (x, y, (ratio.narrow() - F::lit(1.0)).abs(), depth[x] + depth[y])
    })
}

fn wide_balanced_law<F: Scalar, S: Storage>(table: &Table<F, S>) -> S::Vector<Wide<F>> {
    let (mut law, _) = balance_on_a_tree(table);
    linear::rescale::<F, _>(law.as_mut());
    law
}

/// The stationary law of a table that is known to be irreducible and reversible.
#[cfg(feature = "std")]
pub(super) fn balanced_law<F: Scalar, S: Storage>(table: &Table<F, S>) -> S::Vector<F> {
    narrowed::<F, S>(wide_balanced_law(table).as_ref())
}

/// The weights that balance the steps of a spanning tree, and each state's depth in it.
fn balance_on_a_tree<F: Scalar, S: Storage>(
    table: &Table<F, S>,
) -> (S::Vector<Wide<F>>, S::Vector<u64>) {
    let mut weights = S::vector(table.states(), Wide::of(F::lit(1.0)));
    let mut depth = S::vector(table.states(), 0);
    let enter = |x, y, p| {
        let Some(&weight) = weights.as_ref().get(x) else { return false };
        weights.set(y, weight * Wide::of(p) / Wide::of(table.get(y, x)));
        depth.set(y, depth.at(x) + 1);
        true
    };
    spread(table, |x| x == 0, enter);
    (weights, depth)
}

fn narrowed<F: Scalar, S: Storage>(law: &[Wide<F>]) -> S::Vector<F> {
    tabulate::<_, S>(law.len(), F::lit(0.0), |x| law.get(x).map_or(F::lit(0.0), |p| p.narrow()))
}

pub(super) fn check_two_way<F: Scalar, S: Storage>(table: &Table<F, S>) -> Result<(), Error> {
    let back =
        |(from, to, _)| ensure(table.get(to, from) > F::lit(0.0), Error::OneWay { from, to });
    table.entries().try_for_each(back)
}
