//! The data of a chain in discrete time, and what is declared about it.

use alloc::vec::Vec;
use core::fmt::{self, Debug};

use super::label::{Numbering, States, restricted};
use super::paths::{Path, Paths};
use super::records::histories;
use super::structure::Structure;
use super::{AsLabel, ByPair, Label, Pairs, Result};
use crate::AnyError;
use crate::discrete::classes::spread;
use crate::discrete::error::{ensure, parameter, within};
use crate::discrete::fit::largest_connected;
use crate::discrete::{Classes, Counts, Error, LabelledCounts, MAX_DENSE_STATES, Storage};

/// What was seen of a chain, and what you declare about it. [`fit`](Self::fit) estimates the chain.
///
/// ```
/// use regenmc::discrete::Observations;
///
/// let paths = [vec!["well", "well", "ill", "dead"], vec!["well", "ill", "well", "well"]];
/// let fit = Observations::from_paths(paths)?.absorbing(["dead"])?.fit()?;
/// let risk = fit.interval(|chain| chain.forecast("well", 2)?.get("dead"))?;
/// assert_eq!(risk.estimate, 0.25);
/// # Ok::<(), regenmc::AnyError>(())
/// ```
///
/// It prints as the table of its counts.
#[derive(Clone, Debug)]
pub struct Observations<L> {
    pub(super) counts: ByPair<L>,
    pub(super) lag: usize,
    pub(super) paths: Option<Paths>,
    pub(super) structure: Structure,
    pub(super) reversible: bool,
    /// As it was given, on impossible transitions too.
    prior: Option<Pairs>,
}

impl<L: Label> Observations<L> {
    /// Paths of states at even steps. Split a path where it has a gap.
    ///
    /// # Errors
    /// If no path has two states.
    pub fn from_paths(paths: impl IntoIterator<Item: IntoIterator<Item = L>>) -> Result<Self> {
        Self::from_weighted_paths(paths.into_iter().map(|path| (path, 1.0)))
    }

    /// Paths with weights, such as those of a survey, which multiply their counts.
    ///
    /// Only the ratios of the weights matter to an interval: a weight of 2 does not make a path
    /// twice the evidence. For that, repeat the path or use [`from_counts`](Self::from_counts).
    ///
    /// # Errors
    /// If a weight is negative or not finite, or no path of positive weight has two states.
    pub fn from_weighted_paths(
        paths: impl IntoIterator<Item = (impl IntoIterator<Item = L>, f64)>,
    ) -> Result<Self> {
        let (mut numbering, mut kept) = (Numbering::new(), Vec::new());
        for (index, (path, weight)) in paths.into_iter().enumerate() {
            if !(0.0..f64::INFINITY).contains(&weight) {
                return Err(AnyError::BadWeight { path: index });
            }
            let mut path = path.into_iter();
            // A state that was only ever seen alone is no part of the chain.
            if let Some((first, second)) = path.next().zip(path.next()).filter(|_| weight > 0.0) {
                let labels = [first, second].into_iter().chain(path);
                kept.push(Path { steps: labels.map(|x| numbering.number(x)).collect(), weight });
            }
        }
        ensure(!kept.is_empty(), Error::PathTooShort { needed: 2 })?;
        let (states, rank) = numbering.finish();
        let paths = Paths { paths: kept.into(), state: rank.into_iter().map(Some).collect() };
        let table = paths.count(1, &alloc::vec![false; states.len()]);
        parameter(table.flat().iter().sum::<f64>().is_finite(), "`weights`", "of finite sum")?;
        Ok(Self { paths: Some(paths), ..Self::new(states, table, 1)? })
    }

    /// Rows of (id, time, state), in any order. One step is one unit of time, and a missing time
    /// is a gap, across which nothing is counted.
    ///
    /// # Errors
    /// If an id has one time twice, or none has two times in a row.
    pub fn from_records<I: Ord + Debug>(
        records: impl IntoIterator<Item = (I, i64, L)>,
    ) -> Result<Self> {
        let histories = histories(records)?;
        let paths = histories.iter().flat_map(|history| history.chunk_by(|a, b| a.0 + 1 == b.0));
        let stepped = paths.clone().any(|path| path.len() > 1);
        let cure = "one unit of time apart for some id; divide the times by their spacing, or use a \
                    `Panel` if it is uneven";
        parameter(stepped, "`records`", cure)?;
        Self::from_paths(paths.map(|path| path.iter().map(|record| record.1.clone())))
    }

    /// Counts `(from, to, count)` of single steps, which need not be whole. Repeated entries add up.
    ///
    /// # Errors
    /// If a count is negative or not finite, or none is positive.
    pub fn from_counts(counts: impl IntoIterator<Item = (L, L, f64)>) -> Result<Self> {
        let (states, table) = States::tabulate(counts)?;
        Self::new(states, table, 1)
    }

    fn new(states: States<L>, table: Pairs, lag: usize) -> Result<Self> {
        ensure(!table.flat().is_empty(), Error::PathTooShort { needed: lag + 1 })?;
        let (structure, counts) = (Structure::free(states.len()), ByPair { states, table });
        Ok(Self { counts, lag, paths: None, structure, reversible: false, prior: None })
    }

    fn from_numbered<S: Storage>(counts: &Counts<S>, label: impl Fn(usize) -> L) -> Result<Self> {
        counts.require_data()?;
        let entries = counts.entries().map(|(x, y, count)| (label(x), label(y), count as f64));
        Ok(Self { lag: counts.lag(), ..Self::from_counts(entries)? })
    }

    /// Declares states that are never left.
    ///
    /// # Errors
    /// If a state is unknown, or the data leave it.
    pub fn absorbing(mut self, states: impl IntoIterator<Item: AsLabel<L>>) -> Result<Self> {
        self.structure.absorb(&self.counts.states, states)?;
        self.check_structure()?;
        let lag = self.lag;
        if lag > 1 && self.paths.is_some() { self.at_lag(lag) } else { Ok(self) }
    }

    /// Declares transitions `(from, to)` that cannot happen in one step of the data.
    ///
    /// # Errors
    /// If a state is unknown, or the data hold such a transition.
    pub fn impossible(
        mut self,
        steps: impl IntoIterator<Item = (impl AsLabel<L>, impl AsLabel<L>)>,
    ) -> Result<Self> {
        self.structure.forbid(&self.counts.states, steps)?;
        self.check_structure().map(|()| self)
    }

    /// Declares that the chain is in detailed balance, as a physical system at equilibrium is.
    #[must_use]
    pub fn reversible(self) -> Self {
        Self { reversible: true, ..self }
    }

    /// Adds `count(from, to)` to the count of each transition that the declarations allow.
    ///
    /// With no prior, only the transitions that were seen are possible. Give mass just to the others
    /// that you believe in, such as steps to a neighbour: each is a short cut for the whole chain.
    ///
    /// # Errors
    /// If a count is negative or not finite, or there are more than 10,000 states.
    pub fn with_prior(self, count: impl Fn(&L, &L) -> f64) -> Result<Self> {
        let (labels, n) = (self.labels(), self.labels().len());
        within("states with a prior", n, MAX_DENSE_STATES)?;
        let entries = (0..n * n).map(|i| (i / n, i % n, count(&labels[i / n], &labels[i % n])));
        let prior = self.counts.states.explain(Pairs::from_entries(n, entries))?;
        Ok(Self { prior: Some(prior), ..self })
    }

    /// The same data, counted as all pairs of states that lie `lag` steps apart.
    ///
    /// # Errors
    /// If `lag` is 0 or no path is that long, or if only counts were given.
    pub fn at_lag(&self, lag: usize) -> Result<Self> {
        parameter(lag > 0, "`lag`", "at least 1")?;
        if lag == self.lag && self.paths.is_none() {
            return Ok(self.clone());
        }
        let paths = self.paths.as_ref().ok_or(AnyError::NoPaths)?;
        paths.require_lag(lag)?;
        let table = paths.count(lag, &self.structure.absorbing);
        let counts = ByPair { states: self.counts.states.clone(), table };
        Ok(Self { counts, lag, ..self.clone() })
    }

    /// Keeps the largest set of states that all lead to one another at this lag.
    ///
    /// If a state is declared absorbing, the chain is not meant to return. Then this drops only the
    /// states in which the data merely end, and those that lead to no others.
    ///
    /// # Errors
    /// If no state absorbs and none was returned to.
    pub fn largest_connected_set(&self) -> Result<Self> {
        let kept = match self.structure.absorbing.contains(&true) {
            true => self.without_dead_ends(),
            false => largest_connected(&self.counts.table)?,
        };
        if kept.len() == self.labels().len() {
            return Ok(self.clone());
        }
        let ByPair { states, table } = &self.counts;
        Ok(Self {
            counts: ByPair { states: states.subset(&kept), table: restricted(table, &kept) },
            paths: self.paths.as_ref().map(|paths| paths.subset(states.len(), &kept)),
            structure: self.structure.subset(&kept),
            prior: self.prior.as_ref().map(|prior| restricted(prior, &kept)),
            ..*self
        })
    }

    /// The states that lead to absorption, or to a cycle through several states.
    fn without_dead_ends(&self) -> Vec<usize> {
        let (table, classes) = (&self.counts.table, Classes::of(&self.counts.table));
        let cycles =
            |x| table.row(x).any(|(y, _)| y != x && classes.class_of(y) == classes.class_of(x));
        let goes_on = |x: usize| self.structure.absorbing[x] || cycles(x);
        let kept = spread(&table.transposed(), goes_on, |_, _, _| true);
        (0..table.states()).filter(|&x| kept[x]).collect()
    }

    /// The states, in increasing order.
    pub fn labels(&self) -> &[L] {
        &self.counts.states.0
    }

    /// The transitions at this lag, without the prior.
    pub fn counts(&self) -> &ByPair<L> {
        &self.counts
    }

    /// The steps between the two states of a transition.
    pub fn lag(&self) -> usize {
        self.lag
    }

    pub(super) fn require_recurrent(&self) -> Result<()> {
        let absorbing = self.structure.absorbing.iter().position(|&absorbs| absorbs);
        absorbing.map_or(Ok(()), |x| Err(AnyError::Absorbs { label: self.counts.states.name(x) }))
    }

    /// The prior's counts on what is allowed, and a count of staying for each absorbing state.
    pub(super) fn allowed_prior(&self) -> Pairs {
        let n = self.labels().len();
        let stays = (0..n).filter(|&x| self.structure.absorbing[x]).map(|x| (x, x, 1.0));
        let Some(prior) = &self.prior else { return Pairs::collect(n, stays) };
        let allows = self.structure.allows_in(self.lag);
        Pairs::collect(n, prior.entries().filter(|&(x, y, _)| allows(x, y)).chain(stays))
    }

    fn check_structure(&self) -> Result<()> {
        let paths = self.paths.as_ref().filter(|_| self.lag > 1);
        let steps = paths.map(|paths| paths.count(1, &self.structure.absorbing));
        let (counts, lag) =
            steps.as_ref().map_or((&self.counts.table, self.lag), |steps| (steps, 1));
        if lag > 1 {
            within("states with declarations at a lag", counts.states(), MAX_DENSE_STATES)?;
        }
        let allows = self.structure.allows_in(lag);
        let breach = counts.entries().find(|&(x, y, _)| !allows(x, y));
        breach.map_or(Ok(()), |(x, y, _)| Err(self.structure.breach(&self.counts.states, x, y)))
    }
}

impl<L: Label> LabelledCounts<L> {
    /// These counts as the start of an analysis whose results and errors keep the labels.
    ///
    /// # Errors
    /// If there is no transition.
    pub fn observations(&self) -> Result<Observations<L>> {
        Observations::from_numbered(self.counts(), |x| self.labels()[x].clone())
    }
}

impl<S: Storage> Counts<S> {
    /// These counts as the start of an analysis. The states that were seen keep their numbers, as
    /// labels.
    ///
    /// # Errors
    /// If there is no transition.
    pub fn observations(&self) -> Result<Observations<usize>> {
        Observations::from_numbered(self, |x| x)
    }
}

impl<L: Label> fmt::Display for Observations<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.counts, f)
    }
}
