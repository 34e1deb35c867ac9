//! Chains in continuous time.

use alloc::vec::Vec;
use core::fmt;

use super::label::{States, entries};
use super::values::by_pair;
use super::{AsLabel, ByState, Label, MarkovChain, Pairs, Result};
use crate::AnyError;
use crate::discrete::error::{parameter, within};
use crate::discrete::fit::generator::{exponential, uniformized};
use crate::discrete::print::decimals_for;
use crate::discrete::{MAX_DENSE_STATES, Matrix};

/// The generator Q of a chain in continuous time: the rate of each jump. It prints as Q.
///
/// ```
/// use regenmc::discrete::RateMatrix;
///
/// let machine = RateMatrix::new([("up", "down", 0.5), ("down", "up", 1.5)])?;
/// assert_eq!(machine.stationary_law()?.get("up")?, 0.75);
/// let down = machine.forecast("up", 0.5)?.get("down")?;
/// assert!((down - 0.25 * (1.0 - f64::exp(-1.0))).abs() < 1e-15);
/// # Ok::<(), regenmc::AnyError>(())
/// ```
///
/// # Errors
/// Every method refuses a label that is no state, and a set that is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct RateMatrix<L> {
    pub(super) states: States<L>,
    /// Off the diagonal.
    pub(super) rates: Pairs,
}

impl<L: Label> RateMatrix<L> {
    /// The generator with entries `(from, to, rate)`. Repeated entries add up. A state with no
    /// rate absorbs. The diagonal may be left out, or given as 0.
    ///
    /// # Errors
    /// If a rate is negative or not finite, or a diagonal entry is not less the rest of its row.
    pub fn new(rates: impl IntoIterator<Item = (L, L, f64)>) -> Result<Self> {
        let mut diagonal = Vec::new();
        let aside = |(from, to, rate): (L, L, f64)| {
            let stays = from == to;
            diagonal.extend((stays && rate != 0.0).then(|| (from.clone(), rate)));
            (from, to, if stays { 0.0 } else { rate })
        };
        let (states, rates) = States::tabulate(rates.into_iter().map(aside))?;
        let q = Self { states, rates };
        parameter(q.rates.flat().iter().sum::<f64>().is_finite(), "`rates`", "of finite sum")?;
        for (label, given) in diagonal {
            let x = q.states.find(label)?;
            if !(0.0..=1e-9 * q.leaving(x)).contains(&(given + q.leaving(x)).abs()) {
                return Err(AnyError::BadDiagonal { label: q.states.name(x) });
            }
        }
        Ok(q)
    }

    /// The generator with these rows, whose states are in the order of `labels`.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the rows are not square with one distinct label each.
    pub fn from_rows(
        labels: impl IntoIterator<Item = L>,
        rows: &[impl AsRef<[f64]>],
    ) -> Result<Self> {
        Self::new(entries(labels, rows)?)
    }

    /// The states, in increasing order.
    pub fn labels(&self) -> &[L] {
        &self.states.0
    }

    /// Q(`from`, `to`). On the diagonal it is less the rate of leaving: −1 over the mean stay.
    pub fn rate(&self, from: impl AsLabel<L>, to: impl AsLabel<L>) -> Result<f64> {
        let (x, y) = (self.states.find(from)?, self.states.find(to)?);
        Ok(if x == y { 0.0 - self.leaving(x) } else { self.rates.get(x, y) })
    }

    /// exp(`time`·Q): the chain of the states that are seen at that spacing.
    ///
    /// # Errors
    /// If `time` is negative or not finite, or there are more than 10,000 states.
    pub fn exponential(&self, time: f64) -> Result<MarkovChain<L>> {
        parameter((0.0..f64::INFINITY).contains(&time), "`time`", "finite and at least 0")?;
        let n = self.states.len();
        within("states of a dense matrix", n, MAX_DENSE_STATES)?;
        let cells = exponential(&self.rates, time).into_iter().enumerate();
        Ok(self.chain(Pairs::collect(n, cells.map(|(i, p)| (i / n, i % n, p)))))
    }

    /// The law of the state `time` after it was `from`.
    ///
    /// # Errors
    /// As [`exponential`](Self::exponential).
    pub fn forecast(&self, from: impl AsLabel<L>, time: f64) -> Result<ByState<L>> {
        self.exponential(time)?.forecast(from, 1)
    }

    /// As [`MarkovChain::stationary_law`].
    pub fn stationary_law(&self) -> Result<ByState<L>> {
        self.chain(uniformized(&self.rates).1).stationary_law()
    }

    /// As [`MarkovChain::hitting_probabilities`].
    pub fn hitting_probabilities(
        &self,
        targets: impl IntoIterator<Item: AsLabel<L>>,
    ) -> Result<ByState<L>> {
        self.chain(uniformized(&self.rates).1).hitting_probabilities(targets)
    }

    /// From each state, the mean time until the chain is in `to`: infinite where it may never be.
    pub fn passage_times(&self, to: impl IntoIterator<Item: AsLabel<L>>) -> Result<ByState<L>> {
        let (pace, moves) = uniformized(&self.rates);
        let mut times = self.chain(moves).passage_times(to)?;
        times.values.iter_mut().for_each(|time| *time /= pace);
        Ok(times)
    }

    fn leaving(&self, x: usize) -> f64 {
        self.rates.row(x).map(|jump| jump.1).sum()
    }

    fn chain(&self, table: Pairs) -> MarkovChain<L> {
        let (states, matrix) = (self.states.clone(), Matrix::trusted(table));
        MarkovChain { states, matrix, lag: 1, reversible: false }
    }
}

impl<L: Label> fmt::Display for RateMatrix<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |x| {
            let mut row: Vec<_> = self.rates.row(x).chain([(x, -self.leaving(x))]).collect();
            row.sort_by_key(|entry| entry.0);
            row.into_iter()
        };
        let largest = self.rates.flat().iter().copied().fold(0.0, f64::max);
        by_pair(f, &self.states, decimals_for(f, largest), row)
    }
}
