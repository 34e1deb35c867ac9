//! Plain floats as [`Real`] numbers of one lane.

use core::any::Any;
use core::fmt::Debug;

use num_traits::{Float, NumAssignOps, NumCast, ToPrimitive};

use super::{Mask, Real};

/// One float: `f32`, `f64` or any other `num_traits::Float`.
///
/// This is the only bound that code generic over the float needs.
///
/// ```
/// use regenmc::Scalar;
///
/// fn logit<F: Scalar>(p: F) -> F {
///     (p / (F::lit(1.0) - p)).ln()
/// }
/// assert_eq!(logit(0.5_f32), 0.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float",
    note = "use `f32` or `f64`, or bound a type parameter by `regenmc::Scalar`",
    note = "if it is bound by `num_traits::Float`, add `NumAssignOps + Debug + Send + Sync + 'static` instead: with both bounds, `ln` and its like are ambiguous"
)]
pub trait Scalar: Real<Scalar = Self, Mask = bool> + PartialOrd {
    /// The relative rounding error to allow for: that of the type, but no less than that of `f64`.
    fn epsilon() -> Self;
    /// The smallest positive normal number.
    fn min_positive() -> Self;
    /// A count, rounded.
    fn from_count(count: u64) -> Self;
    /// The nearest `f64`.
    fn as_f64(self) -> f64;
    /// The integer part, or 0 if that is no `u32`.
    fn truncate(self) -> u32;
}

/// `value` as a `U`, if that is its type. The test folds away at compile time.
#[inline(always)]
pub(crate) fn downcast<T: 'static, U: Copy + 'static>(value: &T) -> Option<U> {
    (value as &dyn Any).downcast_ref().copied()
}

#[inline(always)]
fn cast<F: Float>(value: impl ToPrimitive) -> F {
    NumCast::from(value).unwrap_or_else(F::nan)
}

/// Calls `libm` for `f32` and `f64`: through `num-traits`, another crate's features would choose
/// the implementation, and so the bits.
macro_rules! through_libm {
    ($($name:ident($($other:ident)?) => $single:ident, $double:ident;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)?) -> Self {
            let single = || downcast(&libm::$single(downcast(&self)? $(, downcast(&$other)?)?));
            let double = || downcast(&libm::$double(downcast(&self)? $(, downcast(&$other)?)?));
            single().or_else(double).unwrap_or_else(|| Float::$name(self $(, $other)?))
        }
    )*};
}

impl<F: Float + NumAssignOps + Debug + Send + Sync + 'static> Real for F {
    type Scalar = F;
    type Mask = bool;
    const WIDTH: usize = 1;

    #[inline(always)]
    fn lit(value: f64) -> Self {
        downcast(&value).or(downcast(&(value as f32))).unwrap_or_else(|| match value {
            f64::INFINITY => F::infinity(),
            f64::NEG_INFINITY => F::neg_infinity(),
            _ => cast(value),
        })
    }

    #[inline(always)]
    fn splat(value: F) -> Self {
        value
    }

    #[inline(always)]
    fn from_fn(mut f: impl FnMut(usize) -> F) -> Self {
        f(0)
    }

    #[inline(always)]
    fn lane(&self, _: usize) -> F {
        *self
    }

    #[inline(always)]
    fn select(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }

    #[inline(always)]
    fn is_lt(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn is_le(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn is_eq(self, other: Self) -> bool {
        self == other
    }

    #[inline(always)]
    fn is_nan(self) -> bool {
        Float::is_nan(self)
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        Float::is_finite(self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Float::abs(self)
    }

    through_libm! {
        sqrt() => sqrtf, sqrt;
        exp() => expf, exp;
        exp_m1() => expm1f, expm1;
        ln() => logf, log;
        ln_1p() => log1pf, log1p;
        sin() => sinf, sin;
        cos() => cosf, cos;
        atan2(x) => atan2f, atan2;
    }
}

impl<F: Float + NumAssignOps + Debug + Send + Sync + 'static> Scalar for F {
    #[inline(always)]
    fn epsilon() -> Self {
        Real::max(<F as Float>::epsilon(), F::lit(f64::EPSILON))
    }

    #[inline(always)]
    fn min_positive() -> Self {
        F::min_positive_value()
    }

    #[inline(always)]
    fn from_count(count: u64) -> Self {
        cast(count)
    }

    #[inline(always)]
    fn as_f64(self) -> f64 {
        self.to_f64().unwrap_or(f64::NAN)
    }

    #[inline(always)]
    fn truncate(self) -> u32 {
        self.to_u32().unwrap_or(0)
    }
}

impl Mask for bool {
    const ALL: Self = true;
    const NONE: Self = false;

    #[inline(always)]
    fn lane(self, _: usize) -> bool {
        self
    }

    #[inline(always)]
    fn count(self) -> u32 {
        self.into()
    }

    #[inline(always)]
    fn any(self) -> bool {
        self
    }
}
