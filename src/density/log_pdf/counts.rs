//! Laws of counts and categories, by the parameters that a regression gives.

use super::{checked, is_infinite, is_size, poisson, times_ln};
use crate::density::special::{ln_beta, ln_gamma, ln_logistic, ln_rising, log_sum_exp, wide};
use crate::real::{Real, Scalar};

/// The number of `events` of a Poisson law with the mean exp(`ln_mean`).
#[inline(always)]
pub fn poisson_log<R: Real>(events: u64, ln_mean: R) -> R {
    wide!({
        if events == 0 {
            return -ln_mean.exp();
        }
        // As a drop from the peak, where the mean is the count, no large terms cancel.
        let k = R::Scalar::from_count(events);
        let gap = ln_mean.min(R::lit(1e30)) - k.ln();
        (gap - gap.exp_m1()) * k + poisson(events, k)
    })
}

/// The number of `successes` in `trials`, each with probability 1/(1 + exp(−`logit`)).
#[inline(always)]
pub fn binomial_logit<R: Real>(successes: u64, trials: u64, logit: R) -> R {
    wide!({
        let Some(failures) = trials.checked_sub(successes) else {
            return R::select(logit.is_nan(), logit, R::lit(f64::NEG_INFINITY));
        };
        let [s, f] = [successes, failures].map(R::Scalar::from_count);
        let one = R::Scalar::lit(1.0);
        let ways = -(ln_beta(s + one, f + one) + (s + f).ln_1p());
        times_ln(R::splat(s), ln_logistic(logit))
            + times_ln(R::splat(f), ln_logistic(-logit))
            + ways
    })
}

/// The negative binomial law with this `mean` and the variance mean + mean²/`shape`.
#[inline(always)]
pub fn negative_binomial<R: Real>(events: u64, mean: R, shape: R) -> R {
    wide!({
        // That makes a Poisson law, to the last digit.
        let shape = shape.min(R::lit(1e24));
        let (k, one) = (R::Scalar::from_count(events), R::Scalar::lit(1.0));
        let ln_odds = mean.ln() - shape.ln();
        let mut value = times_ln(shape, ln_logistic(-ln_odds));
        if events > 0 {
            let ways = ln_rising(shape, R::splat(k)) - ln_gamma(k + one);
            value += ln_logistic(ln_odds) * k + ways;
        }
        let certain = if events == 0 { 0.0 } else { f64::NEG_INFINITY };
        let value = R::select(shape.is_eq(R::lit(0.0)), R::lit(certain), value);
        checked(is_size(mean) & is_size(shape), is_infinite(mean), value)
    })
}

/// The `category`, from 0, among some with these `probabilities`, which must sum to one.
#[inline(always)]
pub fn categorical<R: Real>(category: usize, probabilities: &[R]) -> R {
    probabilities.get(category).map_or(R::lit(f64::NEG_INFINITY), |p| p.ln())
}

/// The `category`, from 0, among some with probabilities in proportion to exp(`logits`).
#[inline(always)]
pub fn categorical_logit<R: Real>(category: usize, logits: &[R]) -> R {
    logits.get(category).map_or(R::lit(f64::NEG_INFINITY), |&own| own - log_sum_exp(logits))
}
