//! From counts to estimates.

mod distributions;
#[cfg(feature = "alloc")]
mod hypothesis;
mod interval;
mod posterior;
mod reversible;

#[cfg(feature = "alloc")]
pub use hypothesis::{ChiSquared, order_test};
pub use interval::{Interval, Occupation};

use super::error::parameter;
use super::narrow::{is_narrow, normalized, require_full, rounded, share};
use super::storage::{Slots, admit_dense};
use super::{Counts, Error, Matrix, Storage, Table};
use crate::Scalar;

impl<S: Storage> Counts<S> {
    /// π̂: the share of transitions that end in each state. The first state of a path is not
    /// counted (at lag l, the first l are not).
    ///
    /// # Errors
    /// If there is no transition, or a share is too small for the float.
    pub fn state_frequencies<F: Scalar>(&self) -> Result<S::Vector<F>, Error> {
        self.require_data()?;
        let (arrivals, mut shares) = (self.arrivals(), S::vector(self.states(), F::lit(0.0)));
        for (slot, &count) in shares.as_mut().iter_mut().zip(arrivals.as_ref()) {
            *slot = share(count, self.total())?;
        }
        Ok(shares)
    }

    /// P̂: each count over the total of its row, and 0 in the row of a state that was never left.
    ///
    /// # Errors
    /// If there is no transition, or a share is too small for the float.
    pub fn transition_frequencies<F: Scalar>(&self) -> Result<Table<F, S>, Error> {
        self.require_data()?;
        self.table_over(|x| self.departures(x).max(1))
    }

    /// P̂ as a transition matrix: the maximum-likelihood estimate.
    ///
    /// # Errors
    /// If there is no transition, some state was never left, or a share is too small for the float.
    pub fn to_matrix<F: Scalar>(&self) -> Result<Matrix<F, S>, Error> {
        Matrix::from_table(self.transition_frequencies()?)
    }

    /// The posterior mean after adding `prior` to every count: 0.5 is Jeffreys's choice, and 1
    /// Laplace's. A state that was never left gets a uniform row.
    ///
    /// # Errors
    /// If `prior` is not positive and finite, there are too many states for a dense matrix, or an
    /// entry is too small for the float.
    pub fn to_matrix_with_prior<F: Scalar>(&self, prior: F) -> Result<Matrix<F, S>, Error> {
        parameter(prior > F::lit(0.0) && prior.is_finite(), "prior", "positive and finite")?;
        require_full(match is_narrow::<F>() {
            true => normalized(self.table_with_prior(prior.as_f64(), 1.0)?, rounded)?,
            false => Matrix::normalized(self.table_with_prior(prior, F::lit(1.0))?)?,
        })
    }

    /// The largest set of states that all lead to one another, and the counts among those,
    /// renumbered in order: the new state i is the old `states[i]`. Of two sets with as many
    /// states, the one with more counts is taken.
    ///
    /// # Errors
    /// If no state was ever returned to.
    #[cfg(feature = "alloc")]
    pub fn largest_connected_set(
        &self,
    ) -> Result<(alloc::vec::Vec<usize>, Counts<S::Subset>), Error> {
        self.require_data()?;
        let classes = super::Classes::of(&self.table::<f32>()?);
        let inside = |x| {
            let (classes, own) = (&classes, classes.class_of(x));
            self.row(x).filter(move |&(y, _)| classes.class_of(y) == own)
        };
        let size = |class: &super::Class<'_>| {
            let transitions: u64 = class.states().flat_map(inside).map(|cell| cell.1).sum();
            core::cmp::Reverse((class.states().count(), transitions))
        };
        let largest = classes.iter().filter(|class| class.period().is_some()).min_by_key(size);
        let largest = largest.ok_or(Error::BadParameter {
            name: "counts",
            expected: "from a path that returns to some state",
        })?;
        let states: alloc::vec::Vec<_> = largest.states().collect();
        let mut place = S::vector(self.states(), 0);
        states.iter().enumerate().for_each(|(i, &x)| place[x] = i);
        let place = &place;
        let row = |&x: &usize| inside(x).map(move |(y, count)| (place[x], place[y], count));
        let counts = Counts::from_entries(states.len(), states.iter().flat_map(row))?;
        Ok((states, counts.with_lag(self.lag())?))
    }

    fn arrivals(&self) -> S::Vector<u64> {
        let mut arrivals = S::vector(self.states(), 0);
        self.entries().for_each(|(_, y, count)| arrivals.update(y, |sum| sum + count));
        arrivals
    }

    fn table<F: Scalar>(&self) -> Result<Table<F, S>, Error> {
        self.table_over(|_| 1)
    }

    /// Each count over the divisor of its row.
    fn table_over<F: Scalar>(&self, divisor: impl Fn(usize) -> u64) -> Result<Table<F, S>, Error> {
        let pattern = S::SPARSE.then(|| self.entries().map(|(x, y, _)| (x, y, F::lit(1.0))));
        let mut table = Table::collect(self.states(), pattern.into_iter().flatten());
        for x in 0..self.states() {
            let divisor = divisor(x);
            for (slot, (_, count)) in table.row_mut(x).iter_mut().zip(self.row(x)) {
                *slot = share(count, divisor)?;
            }
        }
        Ok(table)
    }

    /// `weight` times each count, plus `prior`.
    fn table_with_prior<F: Scalar>(&self, prior: F, weight: F) -> Result<Table<F, S>, Error> {
        let states = self.states();
        let filled = if prior > F::lit(0.0) { admit_dense(states).map(|()| states)? } else { 0 };
        let priors = (0..filled).flat_map(|x| (0..filled).map(move |y| (x, y, prior)));
        let counts = self.entries().map(|(x, y, count)| (x, y, F::from_count(count) * weight));
        Ok(Table::collect(states, priors.chain(counts)))
    }
}
