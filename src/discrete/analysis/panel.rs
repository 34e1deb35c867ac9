//! States seen at uneven times, and the generator that is fitted to them.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt::{self, Debug};
use core::ops::Deref;

use super::draws::{Settings, setters};
use super::label::{Numbering, States};
use super::records::histories;
use super::structure::Structure;
use super::{AsLabel, Label, Pairs, RateMatrix, Result};
use crate::discrete::classes::spread;
use crate::discrete::error::{ensure, parameter};
use crate::discrete::fit::generator::{FittedRates, Passage};
use crate::discrete::{Error, IntervalEstimate};
use crate::{AnyError, Noise};

const MAX_STATES: usize = 200;
const MAX_RATES: usize = 1_000;

/// Visits at which a chain in continuous time was seen. What it did between them is unknown, and
/// their times must not depend on that.
///
/// ```
/// use regenmc::discrete::Panel;
///
/// let visits = [(1, 0.0, "on"), (1, 2.0, "on"), (2, 0.5, "on"), (2, 2.5, "off")];
/// let fit = Panel::from_records(visits)?.absorbing(["off"])?.fit()?;
/// assert!((fit.rate("on", "off")? - f64::ln(2.0) / 2.0).abs() < 1e-6);
/// # Ok::<(), regenmc::AnyError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Panel<L> {
    states: States<L>,
    /// In order of time.
    passages: Vec<Passage>,
    structure: Structure,
}

impl<L: Label> Panel<L> {
    /// Rows of (id, time, state), in any order.
    ///
    /// # Errors
    /// If a time is not finite, an id has one time twice, no id has two rows, or there are more
    /// than 200 states.
    pub fn from_records<I: Ord + Debug>(
        records: impl IntoIterator<Item = (I, f64, L)>,
    ) -> Result<Self> {
        let records = Vec::from_iter(records);
        if let Some(row) = records.iter().position(|record| !record.1.is_finite()) {
            return Err(AnyError::BadTime { row });
        }
        let (mut numbering, mut counts) = (Numbering::new(), BTreeMap::<_, f64>::new());
        for history in histories(records)? {
            for ((start, from), (end, to)) in crate::discrete::pairs(&history) {
                let (from, to) = (numbering.number(from.clone()), numbering.number(to.clone()));
                // Positive floats are in the order of their bits.
                *counts.entry(((end - start).to_bits(), from, to)).or_default() += 1.0;
            }
        }
        ensure(!counts.is_empty(), Error::PathTooShort { needed: 2 })?;
        let (states, rank) = numbering.finish();
        parameter(states.len() <= MAX_STATES, "`records`", "of at most 200 states")?;
        let passage = |((time, from, to), count): ((u64, u32, u32), f64)| Passage {
            time: f64::from_bits(time),
            from: rank[from as usize],
            to: rank[to as usize],
            count,
        };
        let passages = counts.into_iter().map(passage).collect();
        Ok(Self { structure: Structure::free(states.len()), states, passages })
    }

    /// Declares states that are never left.
    ///
    /// # Errors
    /// If a state is unknown, or the data need a way out of it.
    pub fn absorbing(mut self, states: impl IntoIterator<Item: AsLabel<L>>) -> Result<Self> {
        self.structure.absorb(&self.states, states)?;
        self.checked()
    }

    /// Declares jumps `(from, to)` whose rate is 0. Two visits may still show that pair, by way of
    /// other states.
    ///
    /// # Errors
    /// If a state is unknown, or no way is left between the states of two visits.
    pub fn impossible(
        mut self,
        jumps: impl IntoIterator<Item = (impl AsLabel<L>, impl AsLabel<L>)>,
    ) -> Result<Self> {
        self.structure.forbid(&self.states, jumps)?;
        self.checked()
    }

    /// The generator under which the visits are likeliest.
    ///
    /// # Errors
    /// If no visit follows one in some state that is not declared absorbing, more than 1,000 rates
    /// are possible, or the data do not determine one.
    pub fn fit(&self) -> Result<RateFit<L>> {
        let (states, mut known) = (self.states.clone(), self.structure.absorbing.clone());
        self.passages.iter().for_each(|passage| known[passage.from] = true);
        if let Some(x) = known.iter().position(|known| !known) {
            return Err(AnyError::NeverFollowed { label: states.name(x) });
        }
        let links: Vec<_> = self.jumps().entries().map(|(x, y, _)| (x, y)).collect();
        let few = "left with at most 1,000 rates; declare the others `impossible`";
        parameter(links.len() <= MAX_RATES, "`panel`", few)?;
        let estimate =
            FittedRates::new(states.len(), links, &self.passages).map_err(|(x, y)| {
                AnyError::Undetermined { from: states.name(x), to: states.name(y) }
            })?;
        let generator = RateMatrix { states, rates: estimate.coordinates.rates(&estimate.jumps) };
        Ok(RateFit { generator, estimate, settings: Settings::default() })
    }

    fn jumps(&self) -> Pairs {
        let n = self.states.len();
        let pairs = (0..n * n).map(|i| (i / n, i % n, 1.0));
        Pairs::collect(n, pairs.filter(|&(x, y, _)| x != y && self.structure.allows(x, y)))
    }

    fn checked(self) -> Result<Self> {
        let (jumps, mut reached) = (self.jumps(), vec![None; self.states.len()]);
        for &Passage { from, to, .. } in &self.passages {
            if !reached[from].get_or_insert_with(|| spread(&jumps, |x| x == from, |_, _, _| true))
                [to]
            {
                return Err(self.structure.breach(&self.states, from, to));
            }
        }
        Ok(self)
    }
}

/// The estimate from a [`Panel`], with an [`interval`](Self::interval) for any function of it.
///
/// It has every method of the [`RateMatrix`] that was estimated, and prints as that.
#[derive(Clone, Debug)]
pub struct RateFit<L> {
    generator: RateMatrix<L>,
    estimate: FittedRates,
    settings: Settings,
}

impl<L: Label> RateFit<L> {
    setters!();

    /// The log-probability of the visits, given the first of each id.
    pub fn log_likelihood(&self) -> f64 {
        self.estimate.log_likelihood
    }

    /// The estimate of `function`, and the central interval of its values over draws of the rates.
    /// Those come from the curvature of the likelihood, with the skew of counts and none below 0.
    ///
    /// # Errors
    /// If `function` fails or gives NaN, or a setting is out of range.
    pub fn interval(
        &self,
        function: impl Fn(&RateMatrix<L>) -> Result<f64> + Sync,
    ) -> Result<IntervalEstimate<f64>> {
        Ok(self.intervals(|q| function(q).map(|value| [value]))?[0])
    }

    /// An [`interval`](Self::interval) for each of several numbers, from the same draws.
    ///
    /// # Errors
    /// As `interval`, or if their count varies.
    pub fn intervals<V: Into<Vec<f64>>>(
        &self,
        function: impl Fn(&RateMatrix<L>) -> Result<V> + Sync,
    ) -> Result<Vec<IntervalEstimate<f64>>> {
        let at = |rates| function(&RateMatrix { states: self.states.clone(), rates }).map(V::into);
        self.settings.intervals(function(self)?.into(), || {
            self.settings.run(&|count, rng| {
                (0..count).map(|_| at(self.estimate.draw(|| rng.normal()))).collect()
            })
        })
    }
}

impl<L> Deref for RateFit<L> {
    type Target = RateMatrix<L>;

    fn deref(&self) -> &RateMatrix<L> {
        &self.generator
    }
}

impl<L: Label> fmt::Display for RateFit<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.generator, f)
    }
}
