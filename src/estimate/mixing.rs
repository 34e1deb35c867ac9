//! Whether the chains behind batch means have mixed, which one quantity's batches cannot show.
//!
//! A quantity that varies quickly can hide a slow part, so the log-density and every coordinate are
//! watched too, at about 64 steps of each batch.

use super::Withheld;
use super::error_bar::MIN_EFFECTIVE_TOURS;
use crate::{Real, Scalar};

/// The fewest looks at a batch that has as many steps.
const LOOKS: u64 = 64;
/// The fewest effective draws of a coordinate in a batch: the 10 that a row needs, less the noise in
/// the least of many estimates.
const MIN_DRAWS: f64 = 8.0;
/// The same for other functions of a vector. Under HMC, squares mix several times more slowly than
/// coordinates, and that harms no other row.
const MIN_DERIVED_DRAWS: f64 = 4.0;
/// The kurtosis of batch means beyond which a few of them count as strays. A normal law has 3.
const MAX_KURTOSIS: f64 = 16.0;
/// With divergences, a chain that takes more steps than this for an effective draw is suspect.
const SLOW_STEPS: f64 = 50.0;
/// It then needs this many draws in a batch. In a funnel they stay below 15 however long that is.
const MIN_SLOW_DRAWS: f64 = 20.0;

/// Picks the steps of a batch to look at.
pub(crate) struct Looks {
    stride: u64,
    wait: u64,
    taken: u64,
}

impl Looks {
    pub(crate) fn new(length: u64) -> Self {
        let stride = (length / LOOKS).max(1);
        Self { stride, wait: stride, taken: 0 }
    }

    /// Counts a step and, if it is one to look at, returns its weight in the batch so far.
    #[inline(always)]
    pub(crate) fn step<F: Scalar>(&mut self) -> Option<F> {
        self.wait -= 1;
        if self.wait > 0 {
            return None;
        }
        (self.wait, self.taken) = (self.stride, self.taken + 1);
        Some(F::lit(1.0) / F::from_count(self.taken))
    }
}

/// The mean and variance of one value in an open batch.
#[derive(Clone, Copy)]
pub(crate) struct Batch<R> {
    pub(crate) mean: R,
    pub(crate) variance: R,
}

impl<R: Real> Batch<R> {
    #[inline(always)]
    pub(crate) fn zero() -> Self {
        Self { mean: R::lit(0.0), variance: R::lit(0.0) }
    }

    /// Welford's update.
    #[inline(always)]
    pub(crate) fn add(&mut self, value: R, weight: R::Scalar) {
        let before = value - self.mean;
        self.mean += before * weight;
        self.variance += (before * (value - self.mean) - self.variance) * weight;
    }

    /// The batch of one lane, as the only one so far.
    pub(crate) fn lane(&self, lane: usize) -> Scatter<R::Scalar> {
        Scatter { mean: self.mean.lane(lane), within: self.variance.lane(lane), ..Scatter::zero() }
    }
}

/// The analysis of variance of one value over finished batches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scatter<F> {
    pub(crate) mean: F,
    /// The sum of the batches' variances.
    pub(crate) within: F,
    /// The sum of the squared Helmert contrasts of their means, and of the fourth powers.
    pub(crate) between: F,
    pub(crate) fourths: F,
}

impl<F: Scalar> Scatter<F> {
    pub(crate) fn zero() -> Self {
        let zero = F::lit(0.0);
        Self { mean: zero, within: zero, between: zero, fourths: zero }
    }

    /// To this, of `mine` batches, adds `other` of `theirs`, which is not 0.
    pub(crate) fn merge(&mut self, mine: u64, other: &Self, theirs: u64) {
        let (mine, theirs) = (F::from_count(mine), F::from_count(theirs));
        let gap = other.mean - self.mean;
        let step = gap * (theirs / (mine + theirs));
        let contrast = step * mine * gap;
        self.mean += step;
        self.within += other.within;
        self.between += other.between + contrast;
        self.fourths += other.fourths + contrast.square();
    }

    /// The effective draws in a batch; NaN if the value never changed.
    fn draws(&self) -> F {
        F::lit(1.0) + self.within / self.between
    }

    /// Whether a few of the `batches` lie far from the rest, as they do when a chain sticks.
    fn has_strays(&self, batches: u64) -> bool {
        let kurtosis = self.fourths / self.between / self.between * F::from_count(batches);
        kurtosis.is_finite() && kurtosis > F::lit(MAX_KURTOSIS)
    }
}

/// What has been learnt of a run from its quantities, its log-density and its coordinates.
pub(crate) struct Verdict<F> {
    batches: u64,
    /// The fewest effective draws in a batch of a coordinate, and which that is.
    slowest: Option<(F, usize)>,
    /// The same of anything else.
    derived: F,
    strays: bool,
}

impl<F: Scalar> Verdict<F> {
    /// From the log-density over that many `batches`.
    pub(crate) fn new(log_density: &Scatter<F>, batches: u64) -> Self {
        let (derived, strays) = (F::lit(f64::INFINITY), log_density.has_strays(batches));
        let mut verdict = Self { batches, slowest: None, derived, strays };
        verdict.quantity(log_density.draws());
        verdict
    }

    /// Takes in a quantity with that many effective draws in a batch.
    pub(crate) fn quantity(&mut self, draws: F) {
        if draws < self.derived {
            self.derived = draws;
        }
    }

    pub(crate) fn coordinate(&mut self, index: usize, scatter: &Scatter<F>) {
        let fixed = scatter.within + scatter.between == F::lit(0.0);
        let draws = if fixed { F::lit(0.0) } else { scatter.draws() };
        if self.slowest.is_none_or(|(least, _)| draws < least || least.is_nan()) {
            self.slowest = Some((draws, index));
        }
        self.strays |= scatter.has_strays(self.batches);
    }

    /// The coordinate that has mixed least, if it has not mixed enough.
    pub(crate) fn unmixed(&self) -> Option<usize> {
        let slow = |&(draws, _): &(F, usize)| self.is_informed() && draws < F::lit(MIN_DRAWS);
        self.slowest.filter(slow).map(|(_, index)| index)
    }

    /// Why no row can have an error bar, given whether a trajectory `blew_up` and the `length` of a
    /// batch.
    ///
    /// Divergences alone are no reason: a light tail causes many, and hides no mass. At the
    /// edge of a region that is too narrow to enter, chains also stick.
    pub(crate) fn doubt(&self, blew_up: bool, length: F) -> Option<Withheld> {
        let least = if self.slowest.is_some() { MIN_DERIVED_DRAWS } else { MIN_DRAWS };
        let draws = self.slowest.map_or(self.derived, |(draws, _)| draws);
        let sticks =
            draws * F::lit(SLOW_STEPS) < length && (self.strays || draws < F::lit(MIN_SLOW_DRAWS));
        if !self.is_informed() {
            None
        } else if blew_up && sticks {
            Some(Withheld::Divergences)
        } else if self.unmixed().is_some() || self.derived < F::lit(least) {
            Some(Withheld::Unmixed)
        } else {
            None
        }
    }

    /// Whether there are enough batches to judge by.
    pub(crate) fn is_informed(&self) -> bool {
        self.batches >= MIN_EFFECTIVE_TOURS as u64
    }
}
