//! Draws of the laws in [`log_pdf`](super::log_pdf), in any float and with no allocator.
//!
//! Each function takes a generator and then the parameters of its namesake, which must be valid. It
//! ends in a bounded time whatever they are.
//!
//! ```
//! use regenmc::density::draw;
//! use regenmc::{Generator, rand_core::SeedableRng};
//!
//! let rng = &mut Generator::seed_from_u64(1);
//! let rate: f32 = draw::gamma(rng, 2.0, 0.5);
//! let events: u64 = draw::poisson(rng, rate);
//! ```

use core::f64::consts::PI;

use rand_core::Rng;

use super::cholesky;
use super::log_pdf::lkj_shape;
use super::special::{log_sum_exp, logistic};
use crate::{Noise, Scalar};

/// Counts up to this mean, or this many trials, are drawn one event at a time.
const FEW: u64 = 16;
/// More rounds than any loop takes with a sound generator and valid parameters.
const ROUNDS: u32 = 1000;

/// The normal law.
pub fn normal<F: Scalar>(rng: &mut impl Rng, mean: F, sd: F) -> F {
    mean + sd * Noise::<F>::normal(rng)
}

/// Student's t law.
pub fn student_t<F: Scalar>(rng: &mut impl Rng, freedom: F, location: F, scale: F) -> F {
    let half = freedom.min(F::lit(1e24)) * F::lit(0.5);
    let spread = ((half.ln() - ln_gamma(rng, half)) * F::lit(0.5)).exp();
    normal(rng, location, scale * spread)
}

/// The Cauchy law.
pub fn cauchy<F: Scalar>(rng: &mut impl Rng, location: F, scale: F) -> F {
    let divisor = Noise::<F>::normal(rng).abs().max(F::epsilon());
    normal(rng, location, scale / divisor)
}

/// The Laplace law.
pub fn laplace<F: Scalar>(rng: &mut impl Rng, location: F, scale: F) -> F {
    location + scale * (exponential(rng, F::lit(1.0)) - exponential(rng, F::lit(1.0)))
}

/// The half-normal law.
pub fn half_normal<F: Scalar>(rng: &mut impl Rng, scale: F) -> F {
    normal(rng, F::lit(0.0), scale).abs()
}

/// The half-Cauchy law.
pub fn half_cauchy<F: Scalar>(rng: &mut impl Rng, scale: F) -> F {
    cauchy(rng, F::lit(0.0), scale).abs()
}

/// The half-t law.
pub fn half_student_t<F: Scalar>(rng: &mut impl Rng, freedom: F, scale: F) -> F {
    student_t(rng, freedom, F::lit(0.0), scale).abs()
}

/// The log-normal law.
pub fn log_normal<F: Scalar>(rng: &mut impl Rng, mean: F, sd: F) -> F {
    normal(rng, mean, sd).exp()
}

/// The exponential law.
pub fn exponential<F: Scalar>(rng: &mut impl Rng, rate: F) -> F {
    Noise::<F>::exponential(rng) / rate
}

/// The Weibull law.
pub fn weibull<F: Scalar>(rng: &mut impl Rng, shape: F, scale: F) -> F {
    scale * exponential(rng, F::lit(1.0)).powf(shape.recip())
}

/// The logarithm of a gamma draw with rate 1, which for a small shape would itself underflow.
pub(crate) fn ln_gamma<F: Scalar>(rng: &mut impl Rng, shape: F) -> F {
    match shape < F::lit(1.0) {
        true => rng.gamma(shape + F::lit(1.0)).ln() - exponential(rng, shape),
        false => rng.gamma(shape).ln(),
    }
}

/// The gamma law.
pub fn gamma<F: Scalar>(rng: &mut impl Rng, shape: F, rate: F) -> F {
    rng.gamma(shape) / rate
}

/// The inverse gamma law.
pub fn inverse_gamma<F: Scalar>(rng: &mut impl Rng, shape: F, scale: F) -> F {
    gamma(rng, shape, scale).recip()
}

/// The logit of a beta draw.
pub(crate) fn logit_beta<F: Scalar>(rng: &mut impl Rng, a: F, b: F) -> F {
    ln_gamma(rng, a) - ln_gamma(rng, b)
}

/// The beta law.
pub fn beta<F: Scalar>(rng: &mut impl Rng, a: F, b: F) -> F {
    logistic(logit_beta(rng, a, b))
}

/// The uniform law.
pub fn uniform<F: Scalar>(rng: &mut impl Rng, low: F, high: F) -> F {
    low + (high - low) * Noise::<F>::uniform(rng)
}

/// The von Mises law, within π of its `location`.
pub fn von_mises<F: Scalar>(rng: &mut impl Rng, location: F, concentration: F) -> F {
    // Since sin(x/2) ≥ x/π on [0, π], a normal law of this width lies above it, at most π/2 times.
    let (pi, two) = (F::lit(PI), F::lit(2.0));
    let (wide, sd) = (concentration < F::lit(0.5), pi / (concentration.sqrt() * two));
    for _ in 0..ROUNDS {
        let x = if wide { uniform(rng, -pi, pi) } else { normal(rng, F::lit(0.0), sd) };
        let allowed = if wide { F::lit(0.0) } else { (x / sd).square() / two };
        let drop = concentration * two * (x / two).sin().square() - allowed;
        if x.abs() <= pi && drop <= exponential(rng, F::lit(1.0)) {
            return location + x;
        }
    }
    location
}

/// One trial that succeeds with probability 1/(1 + exp(−`logit`)).
pub fn bernoulli_logit<F: Scalar>(rng: &mut impl Rng, logit: F) -> bool {
    Noise::<F>::uniform(rng) < logistic(logit)
}

/// The binomial law, by halving: the median of n uniform draws is beta (Devroye, 1986).
pub fn binomial<F: Scalar>(rng: &mut impl Rng, mut trials: u64, mut p: F) -> u64 {
    let mut successes = 0;
    while trials > FEW {
        let rank = trials / 2 + 1;
        let median = beta(rng, F::from_count(rank), F::from_count(trials - rank + 1));
        if median < p {
            (successes, trials) = (successes + rank, trials - rank);
            p = (p - median) / (F::lit(1.0) - median);
        } else {
            (trials, p) = (rank - 1, p / median);
        }
    }
    successes + (0..trials).filter(|_| Noise::<F>::uniform(rng) < p).count() as u64
}

/// The binomial law with the probability 1/(1 + exp(−`logit`)).
pub fn binomial_logit<F: Scalar>(rng: &mut impl Rng, trials: u64, logit: F) -> u64 {
    binomial(rng, trials, logistic(logit))
}

/// The Poisson law, by skipping ahead: the time of the n-th event is gamma. It stops at `u64::MAX`.
pub fn poisson<F: Scalar>(rng: &mut impl Rng, mut mean: F) -> u64 {
    let mut events = 0_u64;
    for _ in 0..ROUNDS {
        if mean <= F::from_count(FEW) || mean.is_nan() {
            break;
        }
        let skipped = (mean.as_f64() * 0.875) as u64;
        let time = gamma(rng, F::from_count(skipped), F::lit(1.0));
        if time >= mean {
            return events.saturating_add(binomial(rng, skipped - 1, mean / time));
        }
        (events, mean) = (events.saturating_add(skipped), mean - time);
    }
    // The waits for the last few events are the logarithms of uniform draws, so multiply those.
    let (least, mut product) = (libm::exp(-mean.as_f64()), 1.0);
    let before_end = |_: &u32| {
        product *= Noise::<f64>::uniform(rng);
        product > least
    };
    events.saturating_add((0..ROUNDS).take_while(before_end).count() as u64)
}

/// The Poisson law with the mean exp(`ln_mean`).
pub fn poisson_log<F: Scalar>(rng: &mut impl Rng, ln_mean: F) -> u64 {
    poisson(rng, ln_mean.exp())
}

/// The negative binomial law.
pub fn negative_binomial<F: Scalar>(rng: &mut impl Rng, mean: F, shape: F) -> u64 {
    let shape = shape.min(F::lit(1e24));
    let factor = gamma(rng, shape, shape);
    poisson(rng, mean * factor)
}

/// A category, from 0. Draw the component of a mixture with it.
pub fn categorical<F: Scalar>(rng: &mut impl Rng, probabilities: &[F]) -> usize {
    choice(rng, probabilities.iter().copied())
}

/// A category, from 0, with probabilities in proportion to exp(`logits`).
pub fn categorical_logit<F: Scalar>(rng: &mut impl Rng, logits: &[F]) -> usize {
    let total = log_sum_exp(logits);
    choice(rng, logits.iter().map(|&logit| (logit - total).exp()))
}

/// If rounding carries the draw past the total, it falls on the last category that has any mass.
fn choice<F: Scalar>(rng: &mut impl Rng, probabilities: impl Iterator<Item = F>) -> usize {
    let (mut left, mut chosen) = (Noise::<F>::uniform(rng), 0);
    for (category, p) in probabilities.enumerate().filter(|&(_, p)| p > F::lit(0.0)) {
        (left, chosen) = (left - p, category);
        if left < F::lit(0.0) {
            break;
        }
    }
    chosen
}

/// Replaces `concentrations` by weights from their Dirichlet law.
pub fn dirichlet<F: Scalar>(rng: &mut impl Rng, concentrations: &mut [F]) {
    concentrations.iter_mut().for_each(|x| *x = ln_gamma(rng, *x));
    let total = log_sum_exp(concentrations);
    concentrations.iter_mut().for_each(|x| *x = (*x - total).exp());
}

/// Fills `x` from the normal law with mean 0 whose covariance has this [Cholesky factor](cholesky).
pub fn multivariate_normal<F: Scalar>(rng: &mut impl Rng, factor: &[F], x: &mut [F]) {
    x.fill_with(|| Noise::<F>::normal(rng));
    cholesky::times_in_place(factor, x);
}

/// Fills `factor` with the [Cholesky factor](cholesky) of a correlation matrix from the LKJ law.
pub fn lkj<F: Scalar>(rng: &mut impl Rng, eta: F, factor: &mut [F]) {
    let Some(size) = cholesky::size(factor.len()) else { return factor.fill(F::lit(f64::NAN)) };
    for (i, j) in (0..size).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let shape = lkj_shape(eta, size, j);
        factor[cholesky::entries(i) + j] = logit_beta(rng, shape, shape);
    }
    cholesky::correlation_in_place(factor);
}

/// Fills `x` with independent draws, sorted upwards.
pub fn ordered<F: Scalar>(x: &mut [F], draw: impl FnMut() -> F) {
    x.fill_with(draw);
    x.sort_unstable_by(|a, b| a.as_f64().total_cmp(&b.as_f64()));
}
