//! Standard errors and confidence intervals for P̂ and π̂.
//!
//! Pairs at lag l overlap, and are worth at least one in l independent pairs, so every error here
//! takes the counts divided by the lag.

use libm::{exp, sqrt};

use super::distributions::binomial_upper_log_odds;
use crate::Scalar;
use crate::discrete::error::{in_range, parameter};
use crate::discrete::narrow::{is_narrow, rounded};
use crate::discrete::passage::Poisson;
use crate::discrete::{Counts, Error, Storage};
use crate::estimate::normal_quantile;

/// An estimate, with a confidence or posterior interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct IntervalEstimate<F> {
    /// The estimate.
    pub estimate: F,
    /// Its standard error, unless the data show no variation from which to judge it.
    pub standard_error: Option<F>,
    /// The lower limit.
    pub lower: F,
    /// The upper limit.
    pub upper: F,
}

impl<F: Scalar> IntervalEstimate<F> {
    /// Whether `value` lies within the limits.
    pub fn contains(&self, value: F) -> bool {
        self.lower <= value && value <= self.upper
    }

    fn new(estimate: f64, variance: f64, [lower, upper]: [f64; 2]) -> Result<Self, Error> {
        // The limits round outwards, since many counts bring them closer than the floats lie.
        let (low, high) = (F::lit(lower), F::lit(upper));
        let spacing = |x: F| x.max(F::min_positive()) * F::epsilon();
        Ok(Self {
            estimate: rounded(estimate)?,
            standard_error: (variance > 0.0).then(|| rounded(sqrt(variance))).transpose()?,
            lower: if low.as_f64() > lower { low - spacing(low) } else { low },
            upper: if high.as_f64() < upper {
                (high + spacing(high)).min(F::lit(1.0))
            } else {
                high
            },
        })
    }
}

/// The probability on each side of an interval.
pub(crate) fn tail<F: Scalar>(level: F) -> Result<f64, Error> {
    parameter(level > F::lit(0.0) && level < F::lit(1.0), "`level`", "in (0, 1), such as 0.95")?;
    Ok((F::lit(1.0) - level).as_f64() / 2.0)
}

/// π̂ with errors that allow for autocorrelation, from [`Counts::occupation`].
#[derive(Debug)]
pub struct Occupation<S: Storage> {
    frequencies: S::Vector<f64>,
    poisson: Poisson<f64, S>,
    steps: f64,
}

impl<S: Storage> Counts<S> {
    /// P̂(`from`, `to`) with its multinomial standard error √(p(1 − p)/n), and the interval of
    /// Clopper and Pearson, which keeps at least its `level` for any given number n of departures.
    ///
    /// At lag l the counts are divided by l, which can be several times too wide: without the paths,
    /// their overlap cannot be measured. `Observations::from_paths` keeps them.
    ///
    /// # Errors
    /// If a state is out of range, `level` is not in (0, 1), or the float is too narrow.
    pub fn transition_interval<F: Scalar>(
        &self,
        from: usize,
        to: usize,
        level: F,
    ) -> Result<IntervalEstimate<F>, Error> {
        in_range(from, 0, self.states()).and(in_range(to, 1, self.states()))?;
        self.binomial(self.get(from, to), self.departures(from), tail(level)?)
    }

    /// The [`transition_interval`](Self::transition_interval) `(to, interval)` of every
    /// transition that was seen `from` a state.
    ///
    /// # Errors
    /// If `from` is out of range, `level` is not in (0, 1), or the float is too narrow.
    pub fn transition_intervals<F: Scalar>(
        &self,
        from: usize,
        level: F,
    ) -> Result<impl Iterator<Item = (usize, IntervalEstimate<F>)>, Error> {
        in_range(from, 0, self.states())?;
        let (departures, tail) = (self.departures(from), tail(level)?);
        let seen = self.row(from).filter(|cell| cell.1 > 0);
        let intervals =
            seen.map(move |(to, count)| Ok((to, self.binomial(count, departures, tail)?)));
        if is_narrow::<F>() {
            intervals.clone().try_for_each(|interval: Result<_, Error>| interval.map(drop))?;
        }
        Ok(intervals.flatten())
    }

    fn binomial<F: Scalar>(
        &self,
        count: u64,
        trials: u64,
        tail: f64,
    ) -> Result<IntervalEstimate<F>, Error> {
        let (lag, rest) = (self.lag() as u64, trials - count);
        let share = |part: u64| part as f64 / trials.max(1) as f64;
        let variance = share(count) * share(rest) * share(lag);
        // Rounding widens the interval.
        let limit = |k: u64, m: u64| binomial_upper_log_odds(k.div_ceil(lag), m / lag, tail);
        let log_odds = [-limit(rest, count), limit(count, rest)];
        IntervalEstimate::new(share(count), variance, log_odds.map(|x| 1.0 / (1.0 + exp(-x))))
    }

    /// Prepares the errors of π̂, from the exact asymptotic variance of the fitted chain.
    ///
    /// They hold for paths that are each long beside the mixing time. Many short paths keep the
    /// bias of where they start, which the errors leave out.
    ///
    /// ```
    /// # use regenmc::discrete::Counts;
    /// let sticky = Counts::from_array([[990, 10], [10, 990]])?;
    /// let error = sticky.occupation()?.interval(0, 0.95)?.standard_error;
    /// assert!(error > Some(0.11)); // Independent draws would give 0.011.
    /// # Ok::<(), regenmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the fitted chain is not irreducible.
    pub fn occupation(&self) -> Result<Occupation<S>, Error> {
        Ok(Occupation {
            frequencies: self.state_frequencies()?,
            poisson: Poisson::new(&self.to_matrix()?.into_irreducible()?)?,
            steps: self.total() as f64 / self.lag() as f64,
        })
    }
}

impl<S: Storage> Occupation<S> {
    /// π̂(`state`), with Wilson's interval for as many independent draws as give the same error.
    ///
    /// # Errors
    /// If `state` is out of range, `level` is not in (0, 1), or the float is too narrow.
    pub fn interval<F: Scalar>(
        &self,
        state: usize,
        level: F,
    ) -> Result<IntervalEstimate<F>, Error> {
        in_range(state, 0, self.frequencies.as_ref().len())?;
        let (p, z) = (self.frequencies[state], -normal_quantile(tail(level)?));
        let variance = self.poisson.variance(|x| f64::from(x == state))? / self.steps;
        // Even a fixed cycle is off by up to one visit. With one state, no other was ever seen.
        let variance = variance.max(1.0 / (self.steps * self.steps));
        let (variance, draws) =
            if p < 1.0 { (variance, p * (1.0 - p) / variance) } else { (0.0, self.steps) };
        let pull = z * z / draws;
        let (centre, reach) = (p + pull / 2.0, sqrt(pull * (p * (1.0 - p) + pull / 4.0)));
        let limits = [centre - reach, centre + reach].map(|x| (x / (1.0 + pull)).clamp(0.0, 1.0));
        IntervalEstimate::new(p, variance, limits)
    }
}
