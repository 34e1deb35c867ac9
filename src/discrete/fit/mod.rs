//! From counts to estimates.

mod distributions;
#[cfg(feature = "std")]
pub(super) mod generator;
#[cfg(feature = "alloc")]
mod hypothesis;
pub(super) mod interval;
pub(super) mod posterior;
pub(super) mod reversible;
#[cfg(feature = "std")]
pub(super) mod reversible_draws;

#[cfg(feature = "alloc")]
pub use hypothesis::{ChiSquared, order_test};
pub use interval::{IntervalEstimate, Occupation};

use super::error::{in_range, parameter};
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

    /// P̂ as a transition matrix in which the `absorbing` states are never left.
    ///
    /// # Errors
    /// As [`to_matrix`](Self::to_matrix), or if one of those states is out of range or was left.
    pub fn to_matrix_with_absorbing<F: Scalar>(
        &self,
        absorbing: &[usize],
    ) -> Result<Matrix<F, S>, Error> {
        let mut stays = S::vector(self.states(), false);
        for (position, &from) in absorbing.iter().enumerate() {
            in_range(from, position, self.states())?;
            if let Some((to, _)) = self.row(from).find(|&(to, count)| to != from && count > 0) {
                return Err(Error::LeftAbsorbing { from, to });
            }
            stays.set(from, self.get(from, from) == 0);
        }
        let seen = self.transition_frequencies()?;
        let loops = (0..self.states()).filter(|&x| stays.at(x)).map(|x| (x, x, F::lit(1.0)));
        Matrix::from_table(Table::collect(self.states(), seen.entries().chain(loops)))
    }

    /// The posterior mean after adding `prior` to every count. A state that was never left gets a
    /// uniform row.
    ///
    /// This says that every step is possible, which is seldom so: it opens absorbing states and
    /// makes short cuts past barriers. `Observations::with_prior` puts mass only where you say.
    ///
    /// # Errors
    /// If `prior` is not positive and finite, there are too many states for a dense matrix, or an
    /// entry is too small for the float.
    pub fn to_matrix_with_prior<F: Scalar>(&self, prior: F) -> Result<Matrix<F, S>, Error> {
        parameter(prior > F::lit(0.0) && prior.is_finite(), "`prior`", "positive and finite")?;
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
        let states = largest_connected(&self.table::<f64>()?)?;
        let mut place = S::vector(self.states(), None);
        states.iter().enumerate().for_each(|(i, &x)| place[x] = Some(i));
        let place = &place;
        let row =
            |&x: &usize| self.row(x).filter_map(move |(y, n)| Some((place[x]?, place[y]?, n)));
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

/// The most states that all lead to one another, and among such sets the one with most counts.
#[cfg(feature = "alloc")]
pub(super) fn largest_connected<S: Storage>(
    counts: &Table<f64, S>,
) -> Result<alloc::vec::Vec<usize>, Error> {
    let classes = &super::Classes::of(counts);
    let inside =
        |x| counts.row(x).filter(move |&(y, _)| classes.class_of(y) == classes.class_of(x));
    let size = |class: &super::Class<'_>| {
        let transitions: f64 = class.states().flat_map(inside).map(|cell| cell.1).sum();
        // Positive floats are in the order of their bits.
        core::cmp::Reverse((class.states().count(), transitions.to_bits()))
    };
    let largest = classes.iter().filter(|class| class.period().is_some()).min_by_key(size);
    largest.map(|class| class.states().collect()).ok_or(Error::Parameter {
        name: "`counts`",
        index: None,
        requirement: "from a path that returns to some state",
    })
}
