//! A transition matrix with its labels and its lag.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use rand_core::Rng;

use super::label::States;
use super::values::by_pair;
use super::{AsLabel, ByPair, ByState, Label, Pairs, Result};
use crate::AnyError;
use crate::discrete::error::parameter;
use crate::discrete::linear::power;
use crate::discrete::print::decimals;
use crate::discrete::stationary::balanced_law;
use crate::discrete::table::normalize;
use crate::discrete::{Dense, Matrix, Sparse, pairs};

/// A chain on labelled states, given or estimated. It prints as its matrix.
///
/// One move takes [`lag`](Self::lag) steps of the data. Every time that it takes or gives is in
/// steps of the data, whatever the lag. A set of states is an array, a range or any other
/// collection of labels.
///
/// ```
/// use regenmc::discrete::MarkovChain;
///
/// let weather = MarkovChain::from_rows(["dry", "wet"], &[[0.75, 0.25], [0.5, 0.5]])?;
/// assert_eq!(weather.forecast("dry", 2)?.get("wet")?, 0.3125);
/// assert_eq!(weather.passage_time(["dry"], ["wet"])?, 4.0);
/// # Ok::<(), regenmc::AnyError>(())
/// ```
///
/// # Errors
/// Every method refuses a label that is no state, and a set that is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct MarkovChain<L> {
    pub(super) states: States<L>,
    pub(super) matrix: Matrix<f64, Sparse>,
    pub(super) lag: usize,
    /// Whether it is irreducible and reversible by construction.
    pub(super) reversible: bool,
}

impl<L: Label> MarkovChain<L> {
    /// The chain with entries `(from, to, probability)`. Repeated entries add up.
    ///
    /// # Errors
    /// If an entry is negative or not finite, or a row does not sum to 1.
    pub fn new(entries: impl IntoIterator<Item = (L, L, f64)>) -> Result<Self> {
        let (states, table) = States::tabulate(entries)?;
        Self::checked(states, table)
    }

    /// The chain whose rows are proportional to these entries `(from, to, weight)`.
    ///
    /// # Errors
    /// If an entry is negative or not finite, or a state has none.
    pub fn normalized(entries: impl IntoIterator<Item = (L, L, f64)>) -> Result<Self> {
        let (states, table) = States::tabulate(entries)?;
        let rescaled = Matrix::normalized(table.clone()).map_or(table, |matrix| matrix.table);
        Self::checked(states, rescaled)
    }

    /// The chain with these rows, whose states are in the order of `labels`.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the rows are not square with one distinct label each.
    pub fn from_rows(
        labels: impl IntoIterator<Item = L>,
        rows: &[impl AsRef<[f64]>],
    ) -> Result<Self> {
        Self::new(super::label::entries(labels, rows)?)
    }

    fn checked(states: States<L>, table: Pairs) -> Result<Self> {
        if let Some(x) = (0..states.len()).find(|&x| table.row(x).next().is_none()) {
            return Err(AnyError::EmptyRow { label: states.name(x) });
        }
        let matrix = states.explain(Matrix::from_table(table))?;
        Ok(Self { states, matrix, lag: 1, reversible: false })
    }

    /// The same matrix, with each move taking `lag` steps.
    ///
    /// # Errors
    /// If `lag` is 0.
    pub fn with_lag(self, lag: usize) -> Result<Self> {
        parameter(lag > 0, "`lag`", "at least 1")?;
        Ok(Self { lag, ..self })
    }

    /// The states, in increasing order.
    pub fn labels(&self) -> &[L] {
        &self.states.0
    }

    /// The steps of the data in one move.
    pub fn lag(&self) -> usize {
        self.lag
    }

    /// The matrix, whose state i is `labels()[i]`. Its times are in moves.
    pub fn matrix(&self) -> &Matrix<f64, Sparse> {
        &self.matrix
    }

    /// The probability of a move `from` one state `to` another.
    pub fn probability(&self, from: impl AsLabel<L>, to: impl AsLabel<L>) -> Result<f64> {
        Ok(self.matrix.get(self.states.find(from)?, self.states.find(to)?))
    }

    /// The law of the state `steps` steps after it was `from`.
    ///
    /// # Errors
    /// If `steps` is no multiple of the lag.
    pub fn forecast(&self, from: impl AsLabel<L>, steps: u64) -> Result<ByState<L>> {
        let mut start = vec![0.0; self.states.len()];
        start[self.states.find(from)?] = 1.0;
        Ok(self.by_state(self.matrix.law_after(&start, self.moves(steps)?)?))
    }

    /// The [`forecast`](Self::forecast) from every state at once: the matrix of `steps` steps.
    ///
    /// # Errors
    /// If `steps` is no multiple of the lag, or there are more than 10,000 states.
    pub fn forecasts(&self, steps: u64) -> Result<ByPair<L>> {
        let (n, moves, states) = (self.states.len(), self.moves(steps)?, self.states.clone());
        if moves == 0 {
            return Ok(ByPair { states, table: Matrix::identity(n)?.table });
        }
        let one = self.matrix.to_storage::<Dense>()?.table;
        let cells = power(n, one.flat(), moves, |row| _ = normalize(row)).into_iter().enumerate();
        Ok(ByPair { states, table: Pairs::collect(n, cells.map(|(i, p)| (i / n, i % n, p))) })
    }

    fn moves(&self, steps: u64) -> Result<u64> {
        let lag = self.lag;
        let whole = steps.is_multiple_of(lag as u64);
        whole.then(|| steps / lag as u64).ok_or(AnyError::NotAMultiple { steps, lag })
    }

    /// The share of time in each state, in the long run. It is 0 for a transient state.
    ///
    /// # Errors
    /// If there are several closed classes, so that it depends on the start.
    pub fn stationary_law(&self) -> Result<ByState<L>> {
        let balanced = || Ok(self.by_state(balanced_law(&self.matrix.table)));
        if self.reversible {
            return balanced();
        }
        let classes = self.matrix.classes();
        if classes.count() == 1 && self.matrix.check_balance().is_ok() {
            return balanced();
        }
        let mut closed = classes.iter().filter(|c| c.is_closed()).filter_map(|c| c.states().next());
        if let Some((first, second)) = closed.next().zip(closed.next()) {
            let labels = [first, second].map(|x| self.states.name(x));
            return Err(AnyError::SeveralLaws { labels });
        }
        Ok(self.by_state(self.matrix.stationary_within_classes()?))
    }

    /// The stationary law, where every state must lead to every other.
    pub(super) fn recurrent_law(&self) -> Result<Vec<f64>> {
        if !self.reversible {
            let absorbs = |&x: &usize| self.matrix.table.row(x).all(|step| step.0 == x);
            if let Some(x) = (0..self.states.len()).find(absorbs).filter(|_| self.states.len() > 1)
            {
                return Err(AnyError::Absorbs { label: self.states.name(x) });
            }
            self.states.explain(self.matrix.classes().require_one())?;
        }
        Ok(self.stationary_law()?.values)
    }

    /// The log-probability of a path of the data given its first state: −∞ if it cannot happen. At
    /// lag l, it is that of every l-th state.
    pub fn log_likelihood(&self, path: impl IntoIterator<Item: AsLabel<L>>) -> Result<f64> {
        let states = path.into_iter().step_by(self.lag).map(|label| self.states.find(label));
        let moves = pairs(states.collect::<Result<Vec<_>>>()?);
        Ok(moves.fold(0.0, |sum, (x, y)| sum + libm::log(self.matrix.get(x, y))))
    }

    /// An endless path that begins with `start`, and has one state for each move.
    pub fn simulate<R: Rng, A: AsLabel<L>>(
        &self,
        start: A,
        mut rng: R,
    ) -> Result<impl Iterator<Item = L> + use<L, R, A>> {
        let (simulator, labels) = (self.matrix.simulator(), self.states.0.clone());
        let start = Some(self.states.find(start)?);
        let path = core::iter::successors(start, move |&x| simulator.step(x, &mut rng).ok());
        Ok(path.map(move |x| labels[x].clone()))
    }

    pub(super) fn by_state(&self, values: Vec<f64>) -> ByState<L> {
        ByState { states: self.states.clone(), values }
    }

    /// Numbers of moves as steps of the data.
    pub(super) fn in_steps(&self, moves: Vec<f64>) -> ByState<L> {
        self.by_state(moves.into_iter().map(|moves| moves * self.lag as f64).collect())
    }
}

impl<L: Label> fmt::Display for MarkovChain<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        by_pair(f, &self.states, decimals(f), |x| self.matrix.table.row(x))
    }
}
