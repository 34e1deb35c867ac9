//! Leave-one-out cross-validation by Pareto-smoothed importance sampling.
//!
//! Weighting a posterior's draws by 1/p(yᵢ | θ) gives the posterior without yᵢ. The largest weights
//! are replaced by the quantiles of a generalised Pareto law fitted to them, whose shape k tells
//! whether they can be trusted (Vehtari, Gelman and Gabry, 2017).

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display};

use libm::{exp, expm1, log, log1p, sqrt};

use super::{Column, Draws};
use crate::density::special::log_sum_exp;
use crate::{AnyError, Scalar};

/// The most observations that a warning names.
const MAX_NAMED: usize = 8;
/// Log-densities within this of each other give equal weights, whose tail would be all rounding.
const EQUAL: f64 = 1e-10;

/// A sum over the observations, with the standard error that their scatter gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The sum.
    pub value: f64,
    /// How much it would differ between sets of data like these.
    pub error: f64,
}

impl Score {
    fn of(terms: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let value: f64 = terms.clone().sum();
        let mean = value / terms.len() as f64;
        Self { value, error: sqrt(terms.map(|x| (x - mean) * (x - mean)).sum()) }
    }
}

/// How one observation is predicted from all the others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LooPoint {
    /// Its name.
    pub name: String,
    /// Its log predictive density.
    pub elpd: f64,
    /// The shape of the tail of its weights. Above [`Loo::k_limit`], `elpd` may be much too high.
    pub pareto_k: f64,
}

/// How well a model predicts each observation from all the others. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loo {
    /// The expected log predictive density of as many new data. Higher is better.
    pub elpd: Score,
    /// The effective number of parameters: how much better the data are fitted than predicted.
    pub p_loo: f64,
    /// The largest Pareto k that these many draws can be trusted with, at most 0.7.
    pub k_limit: f64,
    /// Each observation.
    pub points: Vec<LooPoint>,
    /// A hash of the data, if a model gave one.
    data: Option<u64>,
}

impl Loo {
    /// From draws of a posterior, with a column for the log-density of each observation. Their
    /// `efficiency` is their effective size over their number, and 1 for independent draws.
    ///
    /// # Errors
    /// If there are fewer than two draws, one is not finite, or the efficiency is not in (0, 1].
    pub fn new<F: Scalar>(log_likelihood: &Draws<F>, efficiency: f64) -> Result<Self, AnyError> {
        if !(efficiency > 0.0 && efficiency <= 1.0) {
            return Err(AnyError::InvalidProbability(efficiency));
        }
        let points = log_likelihood.columns().map(|column| Self::point(&column?, efficiency));
        Ok(Self::of(points.collect::<Result<_, _>>()?, log_likelihood.len(), None))
    }

    /// One observation's part, with what it adds to `p_loo`.
    pub(crate) fn point(column: &Column, efficiency: f64) -> Result<(LooPoint, f64), AnyError> {
        let count = column.values().len() as f64;
        let tail = libm::ceil((count / 5.0).min(3.0 * sqrt(count / efficiency))) as usize;
        let (elpd, pareto_k) = leave_out(column.copy()?, tail);
        let fitted = log_sum_exp(column.values()) - log(count);
        Ok((LooPoint { name: column.name().into(), elpd, pareto_k }, fitted - elpd))
    }

    /// The whole, from the parts that so many `draws` gave.
    pub(crate) fn of(parts: Vec<(LooPoint, f64)>, draws: usize, data: Option<u64>) -> Self {
        let (points, gaps): (Vec<_>, Vec<f64>) = parts.into_iter().unzip();
        Self {
            elpd: Score::of(points.iter().map(|point| point.elpd)),
            p_loo: gaps.iter().sum(),
            k_limit: (1.0 - 1.0 / libm::log10(draws as f64)).min(0.7),
            points,
            data,
        }
    }

    /// The observations whose Pareto k is above the limit: the model depends much on each.
    pub fn unreliable(&self) -> impl Iterator<Item = &LooPoint> {
        self.points.iter().filter(|point| point.pareto_k > self.k_limit)
    }

    /// This `elpd` less the `other`'s. Its error is that of the paired differences, which is usually
    /// far less than either's own.
    ///
    /// # Errors
    /// Unless both have the same observations, by name and in order. Two models must also observe the
    /// same numbers, since a density of y is not comparable with one of ln y. [`new`](Self::new) on
    /// their `log_likelihood` leaves that check to you.
    pub fn difference(&self, other: &Self) -> Result<Score, AnyError> {
        let pairs = self.points.iter().zip(&other.points);
        if self.points.len() != other.points.len() || pairs.clone().any(|(a, b)| a.name != b.name) {
            return Err(AnyError::DifferentColumns);
        }
        if self.data.zip(other.data).is_some_and(|(own, others)| own != others) {
            return Err(AnyError::DifferentData);
        }
        Ok(Score::of(pairs.map(|(own, other)| own.elpd - other.elpd)))
    }
}

/// The log predictive density and the Pareto k, from draws of a log-density of which the lowest `tail`
/// are smoothed.
fn leave_out(mut log_densities: Vec<f64>, tail: usize) -> (f64, f64) {
    let (count, falling) = (log_densities.len(), |a: &f64, b: &f64| b.total_cmp(a));
    log_densities.select_nth_unstable_by(count - tail - 1, falling).2.sort_unstable_by(falling);
    let least = log_densities[count - 1];
    if log_densities.iter().all(|&x| x - least <= EQUAL) {
        // No parameter bears on it, or every draw makes it all but certain.
        return (least, 0.0);
    }
    let cut = (least - log_densities[count - tail - 1]).max(log(f64::MIN_POSITIVE));
    let first = log_densities.partition_point(|x| least - x <= cut);
    let mut weights: Vec<_> = log_densities.iter().map(|x| exp(least - x)).collect();
    let excesses: Vec<_> = weights[first..].iter().map(|weight| weight - exp(cut)).collect();
    let (k, scale) = if excesses.len() > 4 { fit_pareto(&excesses) } else { (f64::INFINITY, 0.0) };
    // A raw weight times its density is that of the least.
    let mut products = alloc::vec![log(first as f64)];
    for (rank, weight) in weights[first..].iter_mut().enumerate() {
        if k.is_finite() {
            let hazard = -log1p(-(rank as f64 + 0.5) / excesses.len() as f64);
            let quantile = if k == 0.0 { hazard } else { expm1(k * hazard) / k };
            *weight = (scale * quantile + exp(cut)).min(1.0);
        }
        products.push(log(*weight) + (log_densities[first + rank] - least));
    }
    let elpd = least + log_sum_exp(&products) - log(weights.iter().sum());
    (elpd, if k.is_nan() { f64::INFINITY } else { k })
}

/// The shape and the scale of a generalised Pareto law for sorted values, as a mean over a grid of
/// −shape/scale by its profile likelihood (Zhang and Stephens, 2009).
fn fit_pareto(values: &[f64]) -> (f64, f64) {
    /// The shape is drawn towards ½ as by this many more values.
    const PRIOR_COUNT: f64 = 10.0;
    let (count, nodes) = (values.len() as f64, 30 + values.len().isqrt());
    let (quartile, largest) = (values[(count / 4.0 + 0.5) as usize - 1], values[values.len() - 1]);
    let shape = |theta: f64| {
        // One logarithm serves several factors, unless their product would lose digits or overflow.
        let term = |part: &[f64]| match part.iter().map(|x| 1.0 - theta * x).product::<f64>() {
            product if product.is_finite() && (product - 1.0).abs() > 1e-3 => log(product),
            _ => part.iter().map(|x| log1p(-theta * x)).sum(),
        };
        values.chunks(16).map(term).sum::<f64>() / count
    };
    let node =
        |j: usize| 1.0 / largest + (1.0 - sqrt(nodes as f64 / (j as f64 + 0.5))) / (3.0 * quartile);
    let profile = |theta: f64| {
        let k = shape(theta);
        count * (log(-theta / k) - k - 1.0)
    };
    let profiles: Vec<_> = (0..nodes).map(node).map(profile).collect();
    let total = log_sum_exp(&profiles);
    let theta: f64 = profiles.iter().enumerate().map(|(j, own)| node(j) * exp(own - total)).sum();
    let k = shape(theta);
    ((count * k + PRIOR_COUNT * 0.5) / (count + PRIOR_COUNT), -k / theta)
}

impl Display for Loo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let largest =
            self.points.iter().map(|point| point.pareto_k).fold(f64::NEG_INFINITY, f64::max);
        writeln!(f, "elpd_loo      {}", self.elpd)?;
        write!(f, "p_loo         {:.2}\nmax_pareto_k  {largest:.2}", self.p_loo)?;
        let names: Vec<_> = self.unreliable().map(|point| point.name.as_str()).collect();
        if !names.is_empty() {
            let (named, others) = names.split_at(names.len().min(MAX_NAMED));
            write!(f, "\n# the Pareto k is above {:.2} for {}", self.k_limit, named.join(", "))?;
            if !others.is_empty() {
                write!(f, " and {} more", others.len())?;
            }
            f.write_str(
                ", so elpd_loo may be too high: fit again without each, or take heavier tails",
            )?;
        }
        Ok(())
    }
}

impl Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} ± {:.2}", self.value, self.error)
    }
}
