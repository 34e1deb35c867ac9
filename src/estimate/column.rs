//! One quantity's draws, with its mean and quantiles.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};

use super::geyer::effective_draws;
use super::{Estimate, Withheld, memory};
use crate::AnyError;
use crate::real::Scalar;

/// An error bar needs this many effective draws.
const MIN_EFFECTIVE: f64 = 100.0;
/// That of a quantile also needs this many on each side.
const MIN_EFFECTIVE_BEYOND: f64 = 10.0;

/// At least two finite draws of one quantity, in chains of any lengths, held as `f64`.
///
/// It comes from [`Draws::column`](super::Draws::column), or from any sampler's output:
///
/// ```
/// use regenmc::estimate::Column;
///
/// let column = Column::new("mu", [vec![1.0_f32, 2.0, 4.0], vec![9.0]])?;
/// assert_eq!(column.mean()?.value, 4.0);
/// let median = column.quantile(0.5)?;
/// assert_eq!((median.value, median.error), (3.0, Err(regenmc::Withheld::FewDraws)));
/// # Ok::<(), regenmc::AnyError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    name: String,
    values: Vec<f64>,
    /// Where each chain begins, and the last ends.
    bounds: Vec<usize>,
    low: f64,
    high: f64,
}

/// A mean, in units of a power of two that keep squares from overflow and underflow.
pub(super) struct Centre {
    pub unit: f64,
    per_unit: f64,
    mean: f64,
}

impl Centre {
    #[inline]
    pub fn residual(&self, value: f64) -> f64 {
        value * self.per_unit - self.mean
    }
}

fn estimate(value: f64, error: Option<f64>, effective: f64) -> Estimate {
    Estimate {
        value,
        error: error.ok_or(Withheld::FewDraws),
        effective_size: error.and(Some(effective)),
    }
}

impl Column {
    /// Copies the chains. The name is for messages and plots.
    ///
    /// # Errors
    /// If there are fewer than two draws, one is NaN or infinite, or there is no memory for them.
    pub fn new<F: Scalar>(
        name: &str,
        chains: impl IntoIterator<Item: AsRef<[F]>>,
    ) -> Result<Self, AnyError> {
        let chains: Vec<_> = chains.into_iter().collect();
        Self::gather(name, chains.iter().map(|chain| chain.as_ref().iter().map(|x| x.as_f64())))
    }

    pub(crate) fn gather(
        name: &str,
        chains: impl Iterator<Item: ExactSizeIterator<Item = f64>>,
    ) -> Result<Self, AnyError> {
        let chains: Vec<_> = chains.collect();
        let mut values = memory::with_capacity(chains.iter().map(ExactSizeIterator::len).sum())?;
        let (mut bounds, mut low, mut high) = (vec![0], f64::INFINITY, f64::NEG_INFINITY);
        for (chain, draws) in chains.into_iter().enumerate() {
            // Adding zero turns −0 into 0, so that equal draws have equal bits.
            values.extend(draws.map(|value| value + 0.0));
            for (draw, &value) in values[bounds[chain]..].iter().enumerate() {
                if !(low..=high).contains(&value) {
                    if !value.is_finite() {
                        return Err(AnyError::NotFinite {
                            column: name.into(),
                            chain,
                            draw,
                            value,
                        });
                    }
                    (low, high) = (low.min(value), high.max(value));
                }
            }
            bounds.push(values.len());
        }
        if values.len() < 2 {
            return Err(AnyError::TooFewDraws(name.into()));
        }
        Ok(Self { name: name.into(), values, bounds, low, high })
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All draws, chain after chain.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The draws of each chain.
    pub fn chains(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.spans().map(|span| &self.values[span])
    }

    /// Where each chain lies among the values.
    pub(crate) fn spans(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.bounds.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// From the smallest draw to the largest.
    pub fn range(&self) -> RangeInclusive<f64> {
        self.low..=self.high
    }

    /// The mean. Its error allows for autocorrelation, supposes a finite variance, and is withheld
    /// below 100 effective draws.
    ///
    /// # Errors
    /// If the draws are constant.
    pub fn mean(&self) -> Result<Estimate, AnyError> {
        self.check_varies()?;
        let centre = self.centre();
        let spread = self.variance(&centre);
        let effective = effective_draws(&self.values, spread, |x| centre.residual(x));
        let error =
            (effective >= MIN_EFFECTIVE).then(|| libm::sqrt(spread / effective) * centre.unit);
        Ok(estimate(centre.mean * centre.unit, error, effective))
    }

    /// The standard deviation of the draws, with divisor n − 1.
    pub fn standard_deviation(&self) -> f64 {
        let centre = self.centre();
        libm::sqrt(self.variance(&centre)) * centre.unit
    }

    /// The quantile at probability `p`, interpolated linearly as by NumPy and R.
    ///
    /// The error is Woodruff's: that of the share of draws below the quantile, carried through
    /// the quantile function. It is 0 when ties hold the quantile in place. It is withheld below
    /// 100 effective draws, or with fewer than 10 beyond the quantile.
    ///
    /// # Errors
    /// If `p` is not in [0, 1], the draws are constant, or there is no memory for a copy of them.
    pub fn quantile(&self, p: f64) -> Result<Estimate, AnyError> {
        if !(0.0..=1.0).contains(&p) {
            return Err(AnyError::InvalidProbability(p));
        }
        self.check_varies()?;
        let [value] = self.quantiles([p])?;
        let effective = self.effective_draws_at(value);
        let enough =
            effective >= MIN_EFFECTIVE && effective * p.min(1.0 - p) >= MIN_EFFECTIVE_BEYOND;
        let error = enough.then(|| {
            // Two errors on each side: the width at which the bar will be used.
            let reach = 2.0 * libm::sqrt(p * (1.0 - p) / effective);
            self.quantiles([p - reach, p + reach]).map(|[low, high]| high / 4.0 - low / 4.0)
        });
        Ok(estimate(value, error.transpose()?, effective))
    }

    /// The quantiles at probabilities in [0, 1], in linear time. A histogram shows the few draws among
    /// which to select.
    pub(crate) fn quantiles<const N: usize>(&self, ps: [f64; N]) -> Result<[f64; N], AnyError> {
        const BINS: usize = 512;
        let (low, scale) = (self.low / 2.0, BINS as f64 / (self.high / 2.0 - self.low / 2.0));
        let bin = |x: f64| usize::from(((x / 2.0 - low) * scale) as u16).min(BINS - 1);
        let mut ends = vec![0; BINS];
        self.values.iter().for_each(|&x| ends[bin(x)] += 1);
        (1..BINS).for_each(|bin| ends[bin] += ends[bin - 1]);
        let home = |rank| ends.partition_point(|&end| end <= rank);

        let mut wanted = [false; BINS];
        for rank in ps.iter().flat_map(|&p| neighbours(self.values.len(), p)) {
            wanted[home(rank)] = true;
        }
        let size = |bin: usize| ends[bin] - bin.checked_sub(1).map_or(0, |before| ends[before]);
        let left_out = |end| (0..end).filter(|&bin| !wanted[bin]).map(size).sum::<usize>();
        let near = self.values.iter().copied().filter(|&x| wanted[bin(x)]);
        let mut near = memory::collect(self.values.len() - left_out(BINS), near)?;
        let mut at_rank =
            |rank| *near.select_nth_unstable_by(rank - left_out(home(rank)), f64::total_cmp).1;
        Ok(ps.map(|p| interpolate(self.values.len(), p, &mut at_rank)))
    }

    /// The effective number of draws for the share at or below `level`.
    fn effective_draws_at(&self, level: f64) -> f64 {
        // Every draw is at or below the largest, so cut just under that one.
        let level = level.min(self.high.next_down());
        let below = self.values.iter().filter(|&&x| x <= level).count();
        let share = below as f64 / self.values.len() as f64;
        effective_draws(&self.values, share * (1.0 - share), |x| f64::from(x <= level) - share)
    }

    /// The values, to be reordered.
    pub(crate) fn copy(&self) -> Result<Vec<f64>, AnyError> {
        memory::collect(self.values.len(), self.values.iter().copied())
    }

    pub(crate) fn check_varies(&self) -> Result<(), AnyError> {
        if self.low < self.high {
            return Ok(());
        }
        Err(AnyError::Constant { column: self.name.clone(), value: self.low })
    }

    pub(super) fn centre(&self) -> Centre {
        let exponent = libm::ilogb(self.high.max(-self.low)).clamp(-1000, 1000);
        let (unit, per_unit) = (libm::scalbn(1.0, exponent), libm::scalbn(1.0, -exponent));
        // Summing distances from a draw keeps a large offset out of the sum.
        let mut centre = Centre { unit, per_unit, mean: self.values[0] * per_unit };
        let sum: f64 = self.values.iter().map(|&x| centre.residual(x)).sum();
        centre.mean += sum / self.values.len() as f64;
        centre
    }

    fn variance(&self, centre: &Centre) -> f64 {
        let squares = self.values.iter().map(|&x| centre.residual(x)).map(|r| r * r);
        squares.sum::<f64>() / (self.values.len() - 1) as f64
    }
}

/// The two ranks among `count` between which the quantile at `p` lies.
fn neighbours(count: usize, p: f64) -> [usize; 2] {
    let rank = (p * (count - 1) as f64) as usize;
    [rank, (rank + 1).min(count - 1)]
}

/// The quantile at `p` of `count` values, given the one of each rank.
pub(super) fn interpolate(count: usize, p: f64, at_rank: impl FnMut(usize) -> f64) -> f64 {
    let (position, ranks) = (p * (count - 1) as f64, neighbours(count, p));
    let [below, above] = ranks.map(at_rank);
    // By halves, since the gap itself may overflow.
    let half_step = (above / 2.0 - below / 2.0) * (position - ranks[0] as f64);
    (2.0 * (below / 2.0 + half_step)).clamp(below, above)
}
