//! Floats with an unbounded exponent, for chains whose probabilities leave the range of the float.

use core::ops::{Add, Div, Mul};

use crate::Scalar;
use crate::discrete::storage::Item;

const BASE: f64 = 4_294_967_296.0;
const ROOT: f64 = 65_536.0;
/// More powers of `BASE` than the range of `f64` spans.
const REACH: i64 = 72;

/// What elimination computes with: a float, or a [`Wide`] one.
pub trait Number<F: Scalar>:
    Item + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn of(value: F) -> Self;
    fn from_wide(value: Wide<F>) -> Self;
    fn wide(self) -> Wide<F>;
    /// The nearest float, which may be 0 or infinite.
    fn narrow(self) -> F;
    fn is_zero(self) -> bool;

    #[inline(always)]
    fn zero() -> Self {
        Self::of(F::lit(0.0))
    }
}

/// `value` · `BASE`^`scale`, with |`value`| within a factor `ROOT` of 1, or 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wide<F> {
    value: F,
    scale: i64,
}

impl<F: Scalar> Wide<F> {
    #[inline]
    fn scaled(value: F, scale: i64) -> Self {
        let in_range = value.abs() < F::lit(ROOT) && value.abs() >= F::lit(1.0 / ROOT);
        if in_range { Self { value, scale } } else { Self::rescaled(value, scale) }
    }

    /// Scaling by a power of two is exact. Kept out of line, since firmware pays for each copy.
    #[inline(never)]
    fn rescaled(mut value: F, mut scale: i64) -> Self {
        for _ in 0..REACH {
            if value.abs() >= F::lit(ROOT) {
                (value, scale) = (value * F::lit(1.0 / BASE), scale + 1);
            } else if value.abs() < F::lit(1.0 / ROOT) && value != F::lit(0.0) {
                (value, scale) = (value * F::lit(BASE), scale - 1);
            } else {
                break;
            }
        }
        Self { value, scale }
    }

    #[inline(never)]
    fn unscaled(self) -> F {
        let factor = if self.scale < 0 { F::lit(1.0 / BASE) } else { F::lit(BASE) };
        (0..self.scale.abs().min(REACH)).fold(self.value, |value, _| value * factor)
    }

    #[cfg(feature = "alloc")]
    pub fn cast<G: Scalar>(self) -> Wide<G> {
        Wide::scaled(G::lit(self.value.as_f64()), self.scale)
    }

    pub fn ln(self) -> F {
        // Near 1 the scale is 0, so nothing cancels.
        self.value.ln() + F::lit(self.scale as f64 * 32.0 * core::f64::consts::LN_2)
    }
}

impl<F: Scalar> Add for Wide<F> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        let (high, low) = if self.scale < other.scale { (other, self) } else { (self, other) };
        // Five powers down, a term is lost even in twice the precision of `f64`.
        let low = Self { value: low.value, scale: (low.scale - high.scale).max(-5) };
        Self::scaled(high.value + low.narrow(), high.scale)
    }
}

impl<F: Scalar> Mul for Wide<F> {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::scaled(self.value * other.value, self.scale + other.scale)
    }
}

impl<F: Scalar> Div for Wide<F> {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        Self::scaled(self.value / other.value, self.scale - other.scale)
    }
}

impl<F: Scalar> Number<F> for Wide<F> {
    #[inline]
    fn of(value: F) -> Self {
        Self::scaled(value, 0)
    }

    fn from_wide(value: Self) -> Self {
        value
    }

    fn wide(self) -> Self {
        self
    }

    #[inline]
    fn narrow(self) -> F {
        if self.scale == 0 { self.value } else { self.unscaled() }
    }

    #[inline]
    fn is_zero(self) -> bool {
        self.value == F::lit(0.0)
    }
}

impl<F: Scalar> Number<F> for F {
    #[inline(always)]
    fn of(value: F) -> F {
        value
    }

    fn from_wide(value: Wide<F>) -> F {
        value.narrow()
    }

    fn wide(self) -> Wide<F> {
        Wide::of(self)
    }

    #[inline(always)]
    fn narrow(self) -> F {
        self
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self == F::lit(0.0)
    }
}
