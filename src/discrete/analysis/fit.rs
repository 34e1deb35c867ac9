//! An estimated chain, and intervals for its functions.

use alloc::vec::Vec;
use core::fmt;
use core::ops::Deref;

use super::draws::{Settings, setters};
use super::posterior::{Posterior, effective_size, likeliest, sum};
use super::{Label, MarkovChain, Observations, Pairs, Result};
use crate::discrete::{Error, IntervalEstimate, Matrix};

/// The estimate from [`Observations`], with an [`interval`](Self::interval) for any function of it.
///
/// It has every method of the [`MarkovChain`] that was estimated, and prints as that.
#[derive(Clone, Debug)]
pub struct Fit<L> {
    chain: MarkovChain<L>,
    pub(super) data: Observations<L>,
    pub(super) settings: Settings,
}

impl<L: Label> Observations<L> {
    /// The chain under which the counts, with those of any prior, are likeliest.
    ///
    /// # Errors
    /// If a state was never left and is not declared absorbing, or if a reversible chain's states
    /// do not all lead to one another.
    pub fn fit(&self) -> Result<Fit<L>> {
        let (states, counts) =
            (&self.counts.states, sum(&self.counts.table, &self.allowed_prior()));
        let stuck =
            |&x: &usize| !self.structure.absorbing[x] && counts.row(x).all(|cell| cell.0 == x);
        if let Some(row) = (0..states.len()).find(stuck).filter(|_| states.len() > 1) {
            return states.explain(Err(Error::ZeroRow { row }));
        }
        if self.reversible {
            self.require_recurrent()?;
        }
        let chain = self.chain(likeliest(counts, self.reversible))?;
        Ok(Fit { chain, data: self.clone(), settings: Settings::default() })
    }

    /// The chain whose rows are proportional to these.
    fn chain(&self, rows: core::result::Result<Pairs, Error>) -> Result<MarkovChain<L>> {
        let states = self.counts.states.clone();
        let matrix = states.explain(rows.and_then(Matrix::normalized))?;
        Ok(MarkovChain { states, matrix, lag: self.lag, reversible: self.reversible })
    }
}

impl<L: Label> Fit<L> {
    setters!();

    /// The estimate of `function`, and the central interval of its values over posterior draws.
    ///
    /// # Errors
    /// If `function` fails or gives NaN, or a setting is out of range. At a lag above 1, if only
    /// counts were given, or the paths hold fewer than about ten lags.
    pub fn interval(
        &self,
        function: impl Fn(&MarkovChain<L>) -> Result<f64> + Sync,
    ) -> Result<IntervalEstimate<f64>> {
        Ok(self.intervals(|chain| function(chain).map(|value| [value]))?[0])
    }

    /// An [`interval`](Self::interval) for each of several numbers, from the same draws. They may
    /// come as an array, a `Vec`, a [`ByState`](super::ByState), or row by row a
    /// [`ByPair`](super::ByPair).
    ///
    /// # Errors
    /// As `interval`, or if their count varies.
    pub fn intervals<V: Into<Vec<f64>>>(
        &self,
        function: impl Fn(&MarkovChain<L>) -> Result<V> + Sync,
    ) -> Result<Vec<IntervalEstimate<f64>>> {
        self.intervals_of(&|chain| function(chain).map(V::into))
    }

    /// Compiled once for each type of label, and not for each closure.
    fn intervals_of(
        &self,
        function: &Function<'_, L, Vec<f64>>,
    ) -> Result<Vec<IntervalEstimate<f64>>> {
        self.settings.intervals(function(&self.chain)?, || self.draws(function))
    }

    /// The value of `function` for each posterior draw. The draws are made in threads, whose number
    /// changes nothing.
    ///
    /// # Errors
    /// If `function` fails, or the number of draws is out of range.
    pub fn draws<T: Send>(
        &self,
        function: impl Fn(&MarkovChain<L>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (data, posterior) = (&self.data, Posterior::new(&self.data)?);
        self.settings.run(&|count, rng| {
            let mut draw = self.states.explain(posterior.sampler(rng))?;
            (0..count).map(|_| function(&data.chain(draw(rng))?)).collect()
        })
    }

    /// The number of independent transitions that would fix a typical entry of the matrix as well
    /// as these data do. Slow processes can have fewer, and intervals allow for that.
    pub fn effective_size(&self) -> f64 {
        effective_size(&self.data)
    }
}

type Function<'a, L, T> = dyn Fn(&MarkovChain<L>) -> Result<T> + Sync + 'a;

impl<L> Deref for Fit<L> {
    type Target = MarkovChain<L>;

    fn deref(&self) -> &MarkovChain<L> {
        &self.chain
    }
}

impl<L: Label> fmt::Display for Fit<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chain.fmt(f)
    }
}
