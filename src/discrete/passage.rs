//! What a chain collects on its way to a set of states: hitting probabilities, passage times and
//! the asymptotic variance.

use super::classes::spread;
use super::error::{ensure, in_range, parameter, same_size};
use super::linear::Solver;
use super::storage::tabulate;
use super::table::sum;
use super::{Error, IsIrreducible, Matrix, Storage, Table};
use crate::Scalar;

/// A chain that runs while it is in the *live* states, from each of which it can get out.
#[derive(Debug)]
pub(super) struct Stopped<F: Scalar, S: Storage> {
    /// The number of each live state, and `sink` for every other.
    place: S::Vector<usize>,
    sink: usize,
    solver: Solver<F, S>,
}

impl<F: Scalar, S: Storage> Stopped<F, S> {
    pub(super) fn new(rates: &Table<F, S>, live: impl Fn(usize) -> bool) -> Self {
        let states = rates.states();
        let sink = (0..states).filter(|&x| live(x)).count();
        let mut place = S::vector(states, sink);
        (0..states).filter(|&x| live(x)).enumerate().for_each(|(i, x)| place[x] = i);
        let places = &place;
        let row = |x: usize| rates.row(x).map(move |(y, rate)| (places[x], places[y], rate));
        let solver = Solver::new(sink + 1, (0..states).filter(|&x| place[x] != sink).flat_map(row));
        Self { place, sink, solver }
    }

    /// From each state, the mean total of `reward` before the chain stops.
    pub(super) fn collect(&self, reward: impl Fn(usize) -> F) -> Result<S::Vector<F>, Error> {
        let states = self.place.as_ref().len();
        let mut values = S::vector(self.sink + 1, F::lit(0.0));
        for x in (0..states).filter(|&x| self.place[x] != self.sink) {
            values[self.place[x]] = reward(x);
        }
        self.solver.solve(values.as_mut())?;
        let totals = tabulate::<_, S>(states, F::lit(0.0), |x| values[self.place[x]]);
        let overflow = totals.as_ref().iter().position(|total| !total.is_finite());
        overflow.map_or(Ok(totals), |state| Err(Error::Overflow { state }))
    }
}

/// Solves Poisson's equation g − Pg = f − π(f) for any f.
#[derive(Debug)]
pub(super) struct Poisson<F: Scalar, S: Storage> {
    law: S::Vector<F>,
    /// The likeliest state, where g = 0: the way there is short, so little cancels.
    mode: usize,
    stopped: Stopped<F, S>,
}

impl<F: Scalar, S: Storage> Poisson<F, S> {
    pub(super) fn new<C: IsIrreducible, B: 'static>(p: &Matrix<F, S, C, B>) -> Result<Self, Error> {
        let law = p.stationary_law()?;
        let mode = (0..p.states()).fold(0, |best, x| if law[x] > law[best] { x } else { best });
        Ok(Self { stopped: Stopped::new(&p.table, |x| x != mode), law, mode })
    }

    /// σ² = π(2f̄g − f̄²), where f̄ = f − π(f).
    pub(super) fn variance(&self, f: impl Fn(usize) -> F) -> Result<F, Error> {
        let law = || self.law.as_ref().iter().copied().enumerate();
        let shifted = |x| f(x) - f(self.mode);
        let mean = sum(law().map(|(x, p)| p * shifted(x)));
        let centred = |x| shifted(x) - mean;
        let g = self.stopped.collect(centred)?;
        let variance = sum(law().map(|(x, p)| p * centred(x) * (g[x] + g[x] - centred(x))));
        ensure(variance.is_finite(), Error::Overflow { state: self.mode })?;
        Ok(variance.max(F::lit(0.0)))
    }
}

impl<F: Scalar, S: Storage, C, B: 'static> Matrix<F, S, C, B> {
    /// From each state, the probability of ever being in `targets`.
    ///
    /// ```
    /// # use regenmc::discrete::Matrix;
    /// let gamble = Matrix::new([[1.0, 0.0, 0.0], [0.25, 0.5, 0.25], [0.0, 0.0, 1.0]])?;
    /// assert_eq!(gamble.hitting_probabilities(&[2])?, [0.0, 0.5, 1.0]);
    /// assert_eq!(gamble.mean_passage_times(&[0, 2])?, [0.0, 2.0, 0.0]);
    /// # Ok::<(), regenmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `targets` is empty or out of range, or as [`stationary_law`](Self::stationary_law).
    pub fn hitting_probabilities(&self, targets: &[usize]) -> Result<S::Vector<F>, Error> {
        self.hit(&self.mark(targets)?)
    }

    /// From each state, the probability of ending in the closed class that holds `state`.
    ///
    /// # Errors
    /// If `state` is transient or out of range, or as [`stationary_law`](Self::stationary_law).
    pub fn absorption_probabilities(&self, state: usize) -> Result<S::Vector<F>, Error> {
        in_range(state, 0, self.states())?;
        let classes = self.classes();
        let own = classes.class_of(state);
        let closed = own.is_some_and(|class| classes.class(class).is_closed());
        parameter(closed, "`state`", "in a closed class; for others use `hitting_probabilities`")?;
        self.hit(&tabulate::<_, S>(self.states(), false, |x| classes.class_of(x) == own))
    }

    /// From each state, the mean number of steps until the chain is in `targets`: 0 for a target,
    /// and infinite where it may never arrive.
    ///
    /// # Errors
    /// As [`hitting_probabilities`](Self::hitting_probabilities), or if a finite time overflows.
    pub fn mean_passage_times(&self, targets: &[usize]) -> Result<S::Vector<F>, Error> {
        let target = self.mark(targets)?;
        let (_, may_miss) = self.prospects(&target);
        let stopped = Stopped::new(&self.table, |x| !target[x] && !may_miss[x]);
        let mut times = stopped.collect(|_| F::lit(1.0))?;
        (0..self.states()).filter(|&x| may_miss[x]).for_each(|x| times[x] = F::lit(f64::INFINITY));
        Ok(times)
    }

    /// The limit of n times the variance of the average of f over n steps, given f at each state.
    ///
    /// # Errors
    /// If `f` has the wrong length or is not finite, if the result overflows, or as
    /// [`stationary_law`](Self::stationary_law).
    pub fn asymptotic_variance(&self, f: &[F]) -> Result<F, Error>
    where
        C: IsIrreducible,
    {
        same_size(self.states(), f.len())?;
        if let Some(state) = f.iter().position(|value| !value.is_finite()) {
            return Err(Error::BadValue { state });
        }
        Poisson::new(self)?.variance(|x| f[x])
    }

    fn mark(&self, targets: &[usize]) -> Result<S::Vector<bool>, Error> {
        parameter(!targets.is_empty(), "`targets`", "at least one state")?;
        let mut marked = S::vector(self.states(), false);
        for (position, &state) in targets.iter().enumerate() {
            in_range(state, position, self.states())?;
            marked[state] = true;
        }
        Ok(marked)
    }

    /// The states that may hit the targets, and those that may miss them.
    fn prospects(&self, target: &S::Vector<bool>) -> (S::Vector<bool>, S::Vector<bool>) {
        let backwards = self.table.transposed();
        let may_hit = spread(&backwards, |x| target[x], |_, _, _| true);
        let may_miss = spread(&backwards, |x| !may_hit[x], |_, x, _| !target[x]);
        (may_hit, may_miss)
    }

    fn hit(&self, target: &S::Vector<bool>) -> Result<S::Vector<F>, Error> {
        let (may_hit, may_miss) = self.prospects(target);
        let into_certain = |x| sum(self.table.row(x).filter(|&(y, _)| !may_miss[y]).map(|e| e.1));
        let open =
            Stopped::new(&self.table, |x| may_hit[x] && may_miss[x]).collect(into_certain)?;
        let one = F::lit(1.0);
        Ok(tabulate::<_, S>(
            self.states(),
            one,
            |x| if may_miss[x] { open[x].min(one) } else { one },
        ))
    }
}
