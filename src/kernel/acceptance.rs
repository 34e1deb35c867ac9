//! Acceptance rules: functions γ into (0, 1] with γ(u) = u·γ(1/u).

use crate::Real;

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
