//! Acceptance rules: functions γ into (0, 1] with γ(u) = u·γ(1/u).

use crate::{Error, Real, Scalar};

/// The probability γ(u) of accepting a move whose Hastings ratio is u.
///
/// A rule must be balanced, γ(u) = u·γ(1/u). A chain checks that at a few points before it starts.
///
/// ```
/// use regenmc::{Real, kernel::Acceptance};
///
/// /// Metropolis, declining half of its moves.
/// struct Lazy;
///
/// impl Acceptance for Lazy {
///     fn log_probability<R: Real>(&self, log_ratio: R) -> R {
///         log_ratio.min(R::lit(0.0)) - R::lit(2.0).ln()
///     }
/// }
/// ```
pub trait Acceptance {
    /// log γ(u), given log u, which may be infinite.
    fn log_probability<R: Real>(&self, log_ratio: R) -> R;
}

/// γ(u) = min(1, u), the rule with the smallest asymptotic variance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Metropolis;

impl Acceptance for Metropolis {
    #[inline(always)]
    fn log_probability<R: Real>(&self, log_ratio: R) -> R {
        log_ratio.min(R::lit(0.0))
    }
}

/// γ(u) = u/(1 + u), which always leaves a chance of staying.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Barker;

impl Acceptance for Barker {
    #[inline(always)]
    fn log_probability<R: Real>(&self, log_ratio: R) -> R {
        -(-log_ratio).softplus()
    }
}

/// How far γ is from being a balanced probability at u, in units of what rounding could explain.
#[inline(always)]
pub(crate) fn imbalance<F: Scalar>(rule: &impl Acceptance, log_ratio: F) -> F {
    let (forth, back) = (rule.log_probability(log_ratio), rule.log_probability(-log_ratio));
    let size = F::lit(1.0) + log_ratio.abs() + forth.abs();
    (forth - back - log_ratio).abs().max(forth).max(back) / (size * F::epsilon() * F::lit(1024.0))
}

/// Checks the balance of `rule` at a few ratios.
#[inline(always)]
pub(crate) fn require_balanced<F: Scalar>(rule: &impl Acceptance) -> Result<(), Error> {
    // No loop or closure, so that the check of a simple rule is made at compile time.
    let valid = imbalance(rule, F::lit(0.0)) <= F::lit(1.0)
        && imbalance(rule, F::lit(0.25)) <= F::lit(1.0)
        && imbalance(rule, F::lit(1.0)) <= F::lit(1.0)
        && imbalance(rule, F::lit(5.0)) <= F::lit(1.0);
    Error::require(valid, "the acceptance rule", None, "in (0, 1], with γ(u) = u·γ(1/u)")
}
