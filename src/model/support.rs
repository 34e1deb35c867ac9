//! The range of a law, and the map onto it from a free coordinate.
//!
//! Unlike the maps of `density::bounded`, these never end: they keep the logarithms of the distances
//! to the bounds, which is what a density with a pole there needs.

use super::Value;
use crate::Real;
use crate::density::special::ln_logistic;

/// An interval, which may be open at either side.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Support {
    pub(super) low: Option<Value>,
    pub(super) high: Option<Value>,
}

/// Where a free coordinate leads.
pub(super) struct Inside {
    pub(super) x: Value,
    /// ln(1 − x).
    pub(super) ln_complement: Value,
    pub(super) log_jacobian: Value,
}

// Under a tiny shape ln x is huge. It must cancel here, before it can swamp a log-density.
impl Inside {
    /// The log-Jacobian of the map to ln x.
    pub(super) fn to_log(&self) -> Value {
        self.log_jacobian - self.x.ln()
    }

    /// The log-Jacobian of the map to logit x.
    pub(super) fn to_logit(&self) -> Value {
        self.log_jacobian - (self.x.ln() + self.ln_complement)
    }
}

impl Support {
    /// An infinite constant is no bound.
    pub(super) fn new(low: impl Into<Value>, high: impl Into<Value>) -> Self {
        let bound = |end: Value, none: f64| (end.known() != Some(none)).then_some(end);
        Self { low: bound(low.into(), f64::NEG_INFINITY), high: bound(high.into(), f64::INFINITY) }
    }

    pub(super) fn is_whole(self) -> bool {
        self.low.is_none() && self.high.is_none()
    }

    /// The part that is also in `other`.
    pub(super) fn meet(self, other: Self) -> Self {
        let tighter = |a: Option<Value>, b: Option<Value>, pick: fn(Value, Value) -> Value| {
            a.zip(b).map(|(a, b)| pick(b, a)).or(a).or(b)
        };
        Self {
            low: tighter(self.low, other.low, Real::max),
            high: tighter(self.high, other.high, Real::min),
        }
    }

    /// The least interval that holds `other` too.
    pub(super) fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.zip(other.low).map(|(a, b)| a.min(b)),
            high: self.high.zip(other.high).map(|(a, b)| a.max(b)),
        }
    }

    /// The bounds, with infinities for those that are missing or that `float` does not give.
    pub(super) fn ends(self, float: fn(Value) -> Option<f64>) -> (f64, f64) {
        let [low, high] = [self.low, self.high].map(|end| end.and_then(float));
        (low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY))
    }

    /// `log_density` where `x` is inside, and −∞ elsewhere.
    pub(super) fn confine(self, x: Value, log_density: Value) -> Value {
        let outside = [self.low.map(|low| x.is_lt(low)), self.high.map(|high| x.is_gt(high))];
        let cut = |value, outside| Value::select(outside, f64::NEG_INFINITY, value);
        outside.into_iter().flatten().fold(log_density, cut)
    }

    /// `log_density`, or −∞ where the bounds are out of order.
    pub(super) fn unless_empty(self, log_density: Value) -> Value {
        let Some((low, high)) = self.low.zip(self.high) else { return log_density };
        Value::select(high.is_le(low), f64::NEG_INFINITY, log_density)
    }

    pub(super) fn map(self, u: Value) -> Inside {
        let from_zero = self.low.and_then(Value::known) == Some(0.0);
        let (x, ln_gap, log_jacobian) = match (self.low, self.high) {
            (None, None) => (u, None, 0.0.into()),
            (Some(low), None) => (if from_zero { u.exp() } else { low + u.exp() }, None, u),
            (None, Some(high)) => (high - (-u).exp(), None, -u),
            (Some(low), Some(high)) => {
                let (ln_p, ln_q, width) = (ln_logistic(u), ln_logistic(-u), high - low);
                let (ln_rise, ln_gap) = (width.ln() + ln_p, width.ln() + ln_q);
                // Measured from the nearer end, the value cannot round past either.
                let x = match from_zero {
                    true => ln_rise.exp(),
                    false => Value::select(u.is_lt(0.0), low + ln_rise.exp(), high - ln_gap.exp()),
                };
                (x, (high.known() == Some(1.0)).then_some(ln_gap), ln_rise + ln_q)
            }
        };
        Inside { x, ln_complement: ln_gap.unwrap_or_else(|| (-x).ln_1p()), log_jacobian }
    }

    /// The coordinate that [`map`](Self::map) takes to `x`.
    pub(super) fn coordinate(self, x: f64) -> f64 {
        let rise = self.low.map(|low| libm::log(x - low.here()));
        let gap = self.high.map(|high| libm::log(high.here() - x));
        if self.is_whole() { x } else { rise.unwrap_or(0.0) - gap.unwrap_or(0.0) }
    }
}
