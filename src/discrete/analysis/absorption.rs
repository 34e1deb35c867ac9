//! Chains that end. To be absorbed is to enter a closed class, such as one absorbing state.

use alloc::vec::Vec;
use core::fmt;

use super::label::{places, restricted};
use super::values::by_state;
use super::{AsLabel, ByState, Label, MarkovChain, Result};
use crate::AnyError;
use crate::discrete::classes::spread;
use crate::discrete::linear::{self, Number};
use crate::discrete::passage::Stopped;
use crate::discrete::{Matrix, Sparse};

/// The steps until absorption, from each state. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AbsorptionTimes<L> {
    /// Their mean.
    pub mean: ByState<L>,
    /// Their variance.
    pub variance: ByState<L>,
}

impl<L: Label> MarkovChain<L> {
    /// From each state, the probability of ever being in `targets`: for absorbing states, that of
    /// ending there.
    pub fn hitting_probabilities(
        &self,
        targets: impl IntoIterator<Item: AsLabel<L>>,
    ) -> Result<ByState<L>> {
        let targets = self.states.set("`targets`", targets)?;
        Ok(self.by_state(self.states.explain(self.matrix.hitting_probabilities(&targets))?))
    }

    /// The mean number of steps spent in each state before absorption, the first included: a row
    /// of the fundamental matrix.
    ///
    /// # Errors
    /// If no state is transient.
    pub fn expected_visits(&self, from: impl AsLabel<L>) -> Result<ByState<L>> {
        let (start, transient, table) =
            (self.states.find(from)?, self.transient()?, &self.matrix.table);
        let reached = spread(table, |x| x == start, |_, y, _| transient[y]);
        let live: Vec<_> = (0..table.states()).filter(|&x| reached[x] && transient[x]).collect();
        let (place, end) = (places(table.states(), &live), live.len());
        // Start again after each absorption. The visits are then in the ratios of a stationary law.
        let number = |x: usize| place[x].unwrap_or(end);
        let steps =
            live.iter().flat_map(|&x| table.row(x).map(move |(y, p)| (number(x), number(y), p)));
        let law = linear::law::<f64, Sparse>(end + 1, steps.chain([(end, number(start), 1.0)]))?;
        let visits = place.iter().map(|i| i.map_or(0.0, |i| (law[i] / law[end]).narrow()));
        Ok(self.in_steps(visits.collect()))
    }

    /// From each state, the mean and variance of the steps until absorption.
    ///
    /// # Errors
    /// If no state is transient.
    pub fn absorption_times(&self) -> Result<AbsorptionTimes<L>> {
        let (transient, table) = (self.transient()?, &self.matrix.table);
        let stopped = Stopped::new(table, |x| transient[x]);
        let mean = self.states.explain(stopped.collect(|_| self.lag as f64))?;
        // The variances of the single moves add up, so nothing cancels as in E[T²] − E[T]².
        let surprise = |x: usize, y: usize| self.lag as f64 + mean[y] - mean[x];
        let step = |x| table.row(x).map(|(y, p)| p * surprise(x, y) * surprise(x, y)).sum();
        let variance = self.states.explain(stopped.collect(step))?;
        Ok(AbsorptionTimes { mean: self.by_state(mean), variance: self.by_state(variance) })
    }

    /// The chain of those paths that end in `ending` (Doob's transform), on the states that can.
    /// Its times, visits and forecasts are the ones given that ending.
    ///
    /// # Errors
    /// If a step leads out of `ending`.
    pub fn given_ending(&self, ending: impl IntoIterator<Item: AsLabel<L>>) -> Result<Self> {
        let (ending, table) = (self.states.set("`ending`", ending)?, &self.matrix.table);
        let leaks = |&&x: &&usize| table.row(x).any(|(y, _)| ending.binary_search(&y).is_err());
        if let Some(&x) = ending.iter().find(leaks) {
            return Err(AnyError::NotAnEnding { label: self.states.name(x) });
        }
        let chance = self.states.explain(self.matrix.hitting_probabilities(&ending))?;
        let kept: Vec<_> = (0..chance.len()).filter(|&x| chance[x] > 0.0).collect();
        let rows =
            table.try_map(|x, y, p| Ok(p * (chance[y] / chance[x].max(f64::MIN_POSITIVE))))?;
        let states = self.states.subset(&kept);
        let matrix = states.explain(Matrix::normalized(restricted(&rows, &kept)))?;
        Ok(Self { states, matrix, lag: self.lag, reversible: false })
    }

    fn transient(&self) -> Result<Vec<bool>> {
        let classes = self.matrix.classes();
        let open = |x| classes.class_of(x).is_some_and(|class| !classes.class(class).is_closed());
        let transient: Vec<_> = (0..self.states.len()).map(open).collect();
        if transient.contains(&true) { Ok(transient) } else { Err(AnyError::NeverAbsorbed) }
    }
}

impl<L: Label> fmt::Display for AbsorptionTimes<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        by_state(f, &["from", "mean", "variance"], &[&self.mean, &self.variance])
    }
}
