//! Floats with an unbounded exponent, for chains whose probabilities leave the range of the float.

use core::ops::{Add, Div, Mul};

use crate::Scalar;
use crate::discrete::storage::Item;

/// More powers of the base than the range of `f64` spans.
const REACH: i64 = 72;

/// The base is 2 to this power, which the float must hold.
#[inline(always)]
fn bits<F: Scalar>() -> u32 {
    if F::lit(4_294_967_296.0).is_finite() { 32 } else { 8 }
}

/// 2 to this power, and its reciprocal.
#[inline(always)]
fn power<F: Scalar>(bits: u32) -> (F, F) {
    let power = (1_u64 << bits) as f64;
    (F::lit(power), F::lit(1.0 / power))
}

/// What elimination computes with: a float, or a [`Wide`] one.
pub(crate) trait Number<F: Scalar>:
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

/// `value` · base^`scale`, with |`value`| within a factor √base of 1, or 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wide<F> {
    value: F,
    scale: i64,
}

impl<F: Scalar> Wide<F> {
    #[inline]
    fn scaled(value: F, scale: i64) -> Self {
        let (high, low) = power::<F>(bits::<F>() / 2);
        let in_range = value.abs() < high && value.abs() >= low;
        if in_range { Self { value, scale } } else { Self::rescaled(value, scale) }
    }

    /// Scaling by a power of two is exact. Kept out of line, since firmware pays for each copy.
    #[inline(never)]
    fn rescaled(mut value: F, mut scale: i64) -> Self {
        let ((up, down), (high, low)) = (power::<F>(bits::<F>()), power::<F>(bits::<F>() / 2));
        for _ in 0..REACH {
            if value.abs() >= high {
                (value, scale) = (value * down, scale + 1);
            } else if value.abs() < low && value != F::lit(0.0) {
                (value, scale) = (value * up, scale - 1);
            } else {
                break;
            }
        }
        Self { value, scale }
    }

    #[inline(never)]
    fn unscaled(self) -> F {
        let (up, down) = power::<F>(bits::<F>());
        let factor = if self.scale < 0 { down } else { up };
        (0..self.scale.abs().min(REACH)).fold(self.value, |value, _| value * factor)
    }

    pub fn ln(self) -> F {
        // Near 1 the scale is 0, so nothing cancels.
        self.value.ln()
            + F::lit(self.scale as f64 * f64::from(bits::<F>()) * core::f64::consts::LN_2)
    }
}

#[cfg(feature = "alloc")]
impl Wide<f64> {
    pub fn cast<F: Scalar>(self) -> Wide<F> {
        // For a smaller base, the value first gives up what `F` cannot hold.
        let bits = bits::<F>() as i32;
        let extra = libm::ilogb(self.value).clamp(-16, 16) / bits;
        let value = F::lit(libm::scalbn(self.value, -extra * bits));
        Wide::scaled(value, self.scale * i64::from(32 / bits) + i64::from(extra))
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
