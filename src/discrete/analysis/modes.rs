//! The slow processes of a chain, and the sets between which they move.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::{ByState, Label, MarkovChain, Result};
use crate::AnyError;
use crate::discrete::Error;
use crate::discrete::error::{ensure, parameter};
use crate::discrete::print::{Figure, decimals, listed, unquoted};
use crate::discrete::spectrum::leading::{Eigenpair, slowest};
use crate::discrete::spectrum::pcca::clusters;

/// A process by which the chain relaxes: an eigenvalue λ other than 1, with its eigenvectors.
///
/// A complex λ comes with its conjugate. The first of the two then holds the real part of the right
/// eigenvector and the second the imaginary part, and the left vectors are dual to those.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Eigenmode<L> {
    /// λ, as (real part, imaginary part).
    pub eigenvalue: (f64, f64),
    /// −lag/ln |λ|, in steps of the data.
    pub timescale: f64,
    /// r with Pr = λr and Σπr² = 1. Its sign tells the two sides of the process apart.
    pub right: ByState<L>,
    /// l with lP = λl and Σlr = 1.
    pub left: ByState<L>,
}

/// Sets of states that the chain seldom leaves, in the order of their first labels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MetastableSets<L> {
    /// The states that belong to each set more than to any other. An empty one is a sign that too
    /// many were asked for.
    pub sets: Vec<Vec<L>>,
    /// For each set, how far each state belongs to it. A state's memberships sum to 1.
    pub memberships: Vec<ByState<L>>,
    /// The stationary mass of each set, by membership.
    pub weights: Vec<f64>,
    /// The rows of the matrix that moves the memberships as the chain does. It has exactly the slow
    /// eigenvalues, but can have entries below 0; [`coarse`](Self::coarse) makes a chain of it.
    pub projection: Vec<Vec<f64>>,
    lag: usize,
    timescales: Vec<f64>,
}

impl<L> MetastableSets<L> {
    /// The chain among the sets, at the same lag, whose stationary law is `weights`. It is the
    /// `projection`, with any negative flow raised to 0 and the flow back raised as much.
    ///
    /// # Errors
    /// If that moves a timescale by more than a quarter, as it can where the sets overlap much.
    pub fn coarse(&self) -> Result<MarkovChain<usize>> {
        let (sets, mut flows) = (self.timescales.len() + 1, Vec::new());
        let flow =
            |i: usize, j: usize| Some(self.projection.get(i)?.get(j)? * self.weights.get(i)?);
        for (i, &weight) in self.weights.iter().enumerate() {
            let raised = |j| Some((i, j, flow(i, j)? - flow(i, j)?.min(flow(j, i)?).min(0.0)));
            let row: Vec<_> = (0..sets).filter(|&j| j != i).filter_map(raised).collect();
            flows.push((i, i, weight - row.iter().map(|entry| entry.2).sum::<f64>()));
            flows.extend(row);
        }
        let keeps_time = |chain: &MarkovChain<usize>| {
            let close = |(found, own): (f64, &f64)| (found - own).abs() <= 0.25 * own;
            chain.timescales(sets - 1).is_ok_and(|t| t.into_iter().zip(&self.timescales).all(close))
        };
        let chain = MarkovChain::normalized(flows).and_then(|chain| chain.with_lag(self.lag));
        chain.ok().filter(keeps_time).ok_or(AnyError::NotMetastable { sets })
    }
}

impl<L: Label> MarkovChain<L> {
    /// The `count` slowest processes, slowest first. Needs the feature `faer`.
    ///
    /// # Errors
    /// If the chain is reducible or periodic, `count` is 0 or not below the number of states, or
    /// rounding could move a timescale by 1%.
    pub fn modes(&self, count: usize) -> Result<Vec<Eigenmode<L>>> {
        let mode = |pair: Eigenpair| Eigenmode {
            eigenvalue: pair.value,
            timescale: self.timescale(&pair),
            right: self.by_state(pair.right),
            left: self.by_state(pair.left),
        };
        Ok(self.eigenpairs(count)?.into_iter().map(mode).collect())
    }

    /// The timescales of the `count` slowest [`modes`](Self::modes). Needs the feature `faer`.
    ///
    /// # Errors
    /// As `modes`.
    pub fn timescales(&self, count: usize) -> Result<Vec<f64>> {
        Ok(self.modes(count)?.iter().map(|mode| mode.timescale).collect())
    }

    /// Splits a reversible chain into `count` metastable sets, by PCCA+. Needs the feature `faer`.
    ///
    /// Take one set more than there are timescales before a gap.
    ///
    /// # Errors
    /// If the chain is not reversible, `count` is not from 2 to the number of states or is above
    /// 32, or one of that many slow eigenvalues is negative; or as [`modes`](Self::modes).
    pub fn metastable_sets(&self, count: usize) -> Result<MetastableSets<L>> {
        let allowed = (2..=self.states.len().min(32)).contains(&count);
        parameter(allowed, "`count`", "from 2 to the number of states, and at most 32")?;
        if !self.reversible {
            self.recurrent_law()?;
            self.states.explain(self.matrix.check_balance())?;
        }
        let modes = self.eigenpairs(count - 1)?;

        if modes.iter().any(|mode| mode.value.0 <= 0.0) {
            return Err(AnyError::NotMetastable { sets: count });
        }
        let found = clusters(&modes);
        let mut sets = vec![Vec::new(); count];
        for (x, label) in self.labels().iter().enumerate() {
            let share = |set: &usize| found.memberships[*set][x];
            let own = (0..count).max_by(|a, b| share(a).total_cmp(&share(b)));
            sets[own.unwrap_or(0)].push(label.clone());
        }
        let mut order: Vec<_> = (0..count).collect();
        order.sort_by_key(|&set| (sets[set].is_empty(), &sets[set]));
        let row = |&i: &usize| order.iter().map(|&j| found.projection[i][j]).collect();
        Ok(MetastableSets {
            projection: order.iter().map(row).collect(),
            lag: self.lag,
            timescales: modes.iter().map(|mode| self.timescale(mode)).collect(),
            sets: order.iter().map(|&set| sets[set].clone()).collect(),
            memberships: order
                .iter()
                .map(|&set| self.by_state(found.memberships[set].clone()))
                .collect(),
            weights: order.iter().map(|&set| found.weights[set]).collect(),
        })
    }

    fn timescale(&self, pair: &Eigenpair) -> f64 {
        -(self.lag as f64) / libm::log1p(-pair.gap)
    }

    fn eigenpairs(&self, count: usize) -> Result<Vec<Eigenpair>> {
        let allowed = (1..self.states.len()).contains(&count);
        parameter(allowed, "`count`", "at least 1, and below the number of states")?;
        let law = self.recurrent_law()?;
        if (0..law.len()).all(|x| self.matrix.get(x, x) == 0.0) {
            let period = self.matrix.classes().iter().find_map(|class| class.period()).unwrap_or(1);
            ensure(period == 1, Error::Periodic { period })?;
        }
        let reversible = self.reversible || self.matrix.check_balance().is_ok();
        self.states.explain(slowest(&self.matrix.table, &law, reversible, count))
    }
}

impl<L: Label> fmt::Display for MetastableSets<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, (set, &weight)) in self.sets.iter().zip(&self.weights).enumerate() {
            let names: Vec<_> = set.iter().take(listed(f)).map(|label| unquoted(label)).collect();
            let more = if set.len() > names.len() { ", …" } else { "" };
            let (gap, weight) = (if i == 0 { "" } else { "\n" }, Figure(weight, decimals(f)));
            write!(f, "{gap}set {i}, of weight {weight}: {}{more}", names.join(", "))?;
        }
        Ok(())
    }
}
