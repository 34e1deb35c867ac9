//! Whether the data are a Markov chain at a lag, judged by fitting them at longer ones.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::values::columns;
use super::{AsLabel, Fit, Label, MarkovChain, Observations, Result};
use crate::AnyError;
use crate::discrete::IntervalEstimate;
use crate::discrete::error::parameter;
use crate::discrete::print::decimals;

/// The slowest timescales at each of some lags. It prints as a table.
///
/// The data are Markov from about the lag at which the timescales stop rising.
#[cfg(feature = "faer")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ImpliedTimescales {
    /// The lags, in increasing order.
    pub lags: Vec<usize>,
    /// By lag, the timescales in steps of the data, slowest first.
    pub timescales: Vec<Vec<f64>>,
}

/// The probability of being in one set some steps after being in another, found in two ways.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The position of the first set.
    pub from: usize,
    /// The position of the second set.
    pub to: usize,
    /// The steps of the data between them.
    pub steps: usize,
    /// By several moves of the chain under test.
    pub predicted: IntervalEstimate<f64>,
    /// By one move of a chain fitted at that many steps.
    pub estimated: IntervalEstimate<f64>,
}

impl Comparison {
    /// Whether the two intervals overlap.
    pub fn agrees(&self) -> bool {
        let (a, b) = (self.predicted, self.estimated);
        // A certain event has intervals of no width, which rounding may part.
        a.lower.max(b.lower) <= a.upper.min(b.upper) + 1e-12
    }
}

/// The result of [`Fit::chapman_kolmogorov`]. It prints as a table with a verdict.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChapmanKolmogorov {
    /// By steps, and then by pair of sets.
    pub comparisons: Vec<Comparison>,
}

impl ChapmanKolmogorov {
    /// Whether every comparison [agrees](Comparison::agrees). Both sides come from the same data, so
    /// a Markov chain seldom fails, and a small departure can pass.
    pub fn passes(&self) -> bool {
        self.comparisons.iter().all(Comparison::agrees)
    }
}

impl<L: Label> Observations<L> {
    /// The `count` slowest timescales at each lag, each from the largest connected set at that lag.
    /// Needs the feature `faer`.
    ///
    /// # Errors
    /// If there is no lag, or as [`at_lag`](Self::at_lag) and [`MarkovChain::modes`].
    #[cfg(feature = "faer")]
    pub fn implied_timescales(
        &self,
        lags: impl IntoIterator<Item: AsLabel<usize>>,
        count: usize,
    ) -> Result<ImpliedTimescales> {
        let mut by_lag = alloc::collections::BTreeMap::new();
        for lag in lags.into_iter().map(|lag| lag.to_label()) {
            by_lag.insert(lag, self.connected_fit(lag)?.timescales(count)?);
        }
        parameter(!by_lag.is_empty(), "`lags`", "at least one lag")?;
        let (lags, timescales) = by_lag.into_iter().unzip();
        Ok(ImpliedTimescales { lags, timescales })
    }

    fn connected_fit(&self, lag: usize) -> Result<Fit<L>> {
        self.at_lag(lag)?.largest_connected_set()?.fit()
    }
}

impl<L: Label> Fit<L> {
    /// Tests P(kτ) = P(τ)ᵏ between sets of states, for the lag τ and k from 1 to `multiples`.
    ///
    /// The start within a set follows the counts of its states.
    ///
    /// # Errors
    /// If the sets overlap or one is empty, `multiples` is below 2, no path is longer than the
    /// longest lag, or as [`interval`](Self::interval) at that lag.
    pub fn chapman_kolmogorov(
        &self,
        sets: impl IntoIterator<Item: IntoIterator<Item: AsLabel<L>>>,
        multiples: usize,
    ) -> Result<ChapmanKolmogorov> {
        let set = |(i, set)| Ok((format!("{i}"), self.states.set(&format!("{i}"), set)?));
        let sets = sets.into_iter().enumerate().map(set).collect::<Result<Vec<(String, _)>>>()?;
        parameter(!sets.is_empty(), "`sets`", "at least one set")?;
        let named: Vec<_> = sets.iter().map(|(name, set)| (&name[..], &set[..])).collect();
        self.compare(&self.states.partition(&named)?, sets.len(), multiples)
    }

    fn compare(
        &self,
        owner: &[Option<usize>],
        sets: usize,
        multiples: usize,
    ) -> Result<ChapmanKolmogorov> {
        parameter(multiples >= 2, "`multiples`", "at least 2")?;
        let paths = self.data.paths.as_ref().ok_or(AnyError::NoPaths)?;
        paths.require_lag(self.lag.saturating_mul(multiples))?;
        let departures = |x| self.data.counts.table.row(x).map(|cell| cell.1).sum::<f64>();
        // A state that absorbs may have no count.
        let weight = |x| departures(x).max(f64::MIN_POSITIVE);
        let roles: Vec<_> = (0..owner.len()).map(|x| (owner[x], weight(x))).collect();
        let predicted = self.intervals(|chain| between(chain, &roles, sets, multiples))?;

        let mut comparisons = Vec::new();
        for (moves, predicted) in (1..).zip(predicted.chunks(sets * sets)) {
            let steps = moves * self.lag;
            let estimated = if moves == 1 {
                predicted.to_vec()
            } else {
                let mut longer = self.data.connected_fit(steps)?;
                longer.settings = self.settings;
                let role = |label: &L| Ok(roles[self.states.find(label)?]);
                let roles = longer.labels().iter().map(role).collect::<Result<Vec<_>>>()?;
                longer.intervals(|chain| between(chain, &roles, sets, 1))?
            };
            for (i, (&predicted, estimated)) in predicted.iter().zip(estimated).enumerate() {
                comparisons.push(Comparison {
                    from: i / sets,
                    to: i % sets,
                    steps,
                    predicted,
                    estimated,
                });
            }
        }
        Ok(ChapmanKolmogorov { comparisons })
    }
}

/// By number of moves and by pair of sets, the probability of passing from one to the other. Each
/// state's role is its set, and its weight as a start.
fn between<L: Label>(
    chain: &MarkovChain<L>,
    roles: &[(Option<usize>, f64)],
    sets: usize,
    moves: usize,
) -> Result<Vec<f64>> {
    let mut chances = vec![0.0; moves * sets * sets];
    for from in 0..sets {
        let mut law: Vec<_> =
            roles.iter().map(|&(set, w)| if set == Some(from) { w } else { 0.0 }).collect();
        if !crate::discrete::table::normalize(&mut law) {
            return Err(AnyError::EmptySet { set: format!("{from}, at lag {},", chain.lag) });
        }
        for row in chances.chunks_mut(sets).skip(from).step_by(sets) {
            law = chain.matrix.law_after(&law, 1)?;
            let owned = roles.iter().zip(&law).filter_map(|(role, p)| Some((role.0?, p)));
            owned.for_each(|(to, p)| row[to] += p);
        }
    }
    Ok(chances)
}

#[cfg(feature = "faer")]
impl fmt::Display for ImpliedTimescales {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision().unwrap_or(2);
        let line = |(lag, times): (&usize, &Vec<f64>)| {
            let times = times.iter().map(|time| format!("{time:.decimals$}"));
            [format!("{lag}")].into_iter().chain(times).collect()
        };
        columns(
            f,
            &["lag", "timescales"],
            self.lags.iter().zip(&self.timescales).map(line).collect(),
        )
    }
}

impl fmt::Display for ChapmanKolmogorov {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = decimals(f);
        let line = |c: &Comparison| {
            let [predicted, estimated] =
                [c.predicted, c.estimated].map(|p| format!("{p:.decimals$}"));
            let cells =
                [format!("{} → {}", c.from, c.to), format!("{}", c.steps), predicted, estimated];
            cells.into_iter().chain((!c.agrees()).then(|| "differ".into())).collect()
        };
        let headings = ["sets", "steps", "predicted", "estimated"];
        columns(f, &headings, self.comparisons.iter().map(line).collect())?;
        f.write_str(match self.passes() {
            true => "\nThe predictions agree with the data.",
            false => "\nThe data are not Markov at this lag: try a longer one, or finer states.",
        })
    }
}
