//! The number: one float, or one float for each lane.
//!
//! Code written over [`Real`] runs unchanged on a microcontroller, in SIMD lanes and on dual
//! numbers. Code that needs one plain float of any type takes a [`Scalar`].

pub(crate) mod dual;
#[cfg(feature = "alloc")]
pub(crate) mod elementary;
#[cfg(feature = "serde")]
pub(crate) mod former;
#[cfg(feature = "alloc")]
pub(crate) mod instructions;
#[cfg(feature = "alloc")]
mod lanes;
mod scalar;
pub(crate) mod simd;

use core::fmt::Debug;
use core::ops::{
    Add, AddAssign, BitAnd, BitOr, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

#[cfg(feature = "alloc")]
pub(crate) use lanes::{LANES, Lanes, in_parts};
pub use scalar::Scalar;
pub(crate) use scalar::downcast;
pub use simd::{InstructionSet, vectorized};

use crate::private::Private;

/// One truth value for each lane: a `bool` for a plain float.
pub trait Mask:
    Copy
    + Debug
    + Send
    + Sync
    + 'static
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Not<Output = Self>
{
    /// True in every lane.
    const ALL: Self;
    /// False in every lane.
    const NONE: Self;

    /// The value in one lane.
    fn lane(self, lane: usize) -> bool;
    /// The number of lanes that are true.
    fn count(self) -> u32;
    /// Whether some lane is true.
    fn any(self) -> bool;

    /// Whether every lane is true.
    #[inline(always)]
    fn all(self) -> bool {
        !(!self).any()
    }

    /// Whether some lane may be true. Use it to skip work whose result [`Real::select`] would
    /// discard: unlike [`any`](Self::any), it leaves the density traceable. While tracing it is
    /// always true, so it cannot end a loop.
    #[inline(always)]
    fn maybe(self) -> bool {
        self.any()
    }
}

/// The lanes in which all the `values` are finite.
#[inline(always)]
pub(crate) fn all_finite<R: Real>(values: &[R]) -> R::Mask {
    #[inline(always)]
    fn one_by_one<R: Real>(values: &[R]) -> R::Mask {
        let mut finite = R::Mask::ALL;
        for x in values {
            finite = finite & x.is_finite();
        }
        finite
    }
    // A finite sum settles it in one test. Firmware may have to add in software.
    if cfg!(not(target_os = "none"))
        && let [first, rest @ ..] = values
        && !rest.is_empty()
    {
        let mut sum = *first;
        for &x in rest {
            sum += x;
        }
        if sum.is_finite().all() {
            return Mask::ALL;
        } else if R::WIDTH > 1 {
            // Else the compiler spills all the values, to keep them for this.
            return one_by_one(core::hint::black_box(values));
        }
    }
    one_by_one(values)
}

/// A real number, or several that move in step.
///
/// There is no `if` on a `Real`, since lanes may disagree: compare with [`is_lt`](Self::is_lt)
/// and its like, and choose with [`select`](Self::select). A plain float may stand on the right
/// of an operator.
///
/// ```
/// use regenmc::Real;
///
/// /// The log-density of the exponential law with rate 2.
/// fn exponential<R: Real<Scalar = f64>>(x: R) -> R {
///     let inside = x.is_gt(R::lit(0.0));
///     let mut value = x * -2.0;
///     value += std::f64::consts::LN_2;
///     R::select(inside, value, R::lit(f64::NEG_INFINITY))
/// }
/// assert_eq!(exponential(-1.0), f64::NEG_INFINITY);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that regenmc computes with",
    note = "use `f32` or `f64`, or bound a type parameter by `regenmc::Scalar` or `regenmc::Real`",
    note = "if it is bound by `num_traits::Float`, add `NumAssignOps + Debug + Send + Sync + 'static` instead: with both bounds, `ln` and its like are ambiguous"
)]
pub trait Real:
    Copy
    + Debug
    + Send
    + Sync
    + 'static
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<<Self as Real>::Scalar, Output = Self>
    + Sub<<Self as Real>::Scalar, Output = Self>
    + Mul<<Self as Real>::Scalar, Output = Self>
    + Div<<Self as Real>::Scalar, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + AddAssign<<Self as Real>::Scalar>
    + SubAssign<<Self as Real>::Scalar>
    + MulAssign<<Self as Real>::Scalar>
    + DivAssign<<Self as Real>::Scalar>
{
    /// The float in each lane.
    type Scalar: Scalar;
    /// The result of a comparison.
    type Mask: Mask;
    /// The number of lanes.
    const WIDTH: usize;

    /// A constant, rounded to the float type.
    fn lit(value: f64) -> Self;
    /// The same float in every lane.
    fn splat(value: Self::Scalar) -> Self;
    /// The number whose lane `i` is `f(i)`: the way in for code that knows only plain floats.
    fn from_fn(f: impl FnMut(usize) -> Self::Scalar) -> Self;
    /// The float in one lane.
    fn lane(&self, lane: usize) -> Self::Scalar;

    /// `yes` where `mask` is true and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// `self < other`.
    fn is_lt(self, other: Self) -> Self::Mask;
    /// `self <= other`.
    fn is_le(self, other: Self) -> Self::Mask;
    /// `self == other`.
    fn is_eq(self, other: Self) -> Self::Mask;
    /// Whether this is NaN.
    fn is_nan(self) -> Self::Mask;
    /// Whether this is neither infinite nor NaN.
    fn is_finite(self) -> Self::Mask;

    /// The absolute value.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// eˣ. Lanes may return 0 for results below twice the smallest normal float.
    fn exp(self) -> Self;
    /// eˣ − 1, accurate near 0.
    fn exp_m1(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// ln(1 + x), accurate near 0.
    fn ln_1p(self) -> Self;
    /// The sine.
    fn sin(self) -> Self;
    /// The cosine.
    fn cos(self) -> Self;
    /// The angle of the point (`x`, `self`), in [−π, π].
    fn atan2(self, x: Self) -> Self;

    /// `self > other`.
    #[inline(always)]
    fn is_gt(self, other: Self) -> Self::Mask {
        other.is_lt(self)
    }

    /// `self >= other`.
    #[inline(always)]
    fn is_ge(self, other: Self) -> Self::Mask {
        other.is_le(self)
    }

    /// The smaller of the two; `self` if either is NaN.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::select(other.is_lt(self), other, self)
    }

    /// The larger of the two; `self` if either is NaN.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::select(other.is_gt(self), other, self)
    }

    /// x².
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// 1/x.
    #[inline(always)]
    fn recip(self) -> Self {
        Self::lit(1.0) / self
    }

    /// xⁿ, by repeated squaring.
    #[inline(always)]
    fn powi(self, n: i32) -> Self {
        if n == 0 {
            return Self::lit(1.0);
        }
        let mut power = self;
        for bit in (0..n.unsigned_abs().ilog2()).rev() {
            power = power.square();
            if n.unsigned_abs() >> bit & 1 == 1 {
                power *= self;
            }
        }
        if n < 0 { power.recip() } else { power }
    }

    /// xʸ for x ≥ 0, as exp(y ln x), with 0⁰ = 1.
    #[inline(always)]
    fn powf(self, y: Self) -> Self {
        let (zero, one) = (Self::lit(0.0), Self::lit(1.0));
        let power = (self.ln() * y).exp();
        let awkward = self.is_eq(zero) & y.is_ge(zero) & y.is_le(one);
        if !awkward.maybe() {
            return power;
        }
        // At 0 the formula has slope 0 in x. These have the slopes of x¹ and of a lower power.
        let root = Self::select(y.is_eq(one), self, self.abs().sqrt());
        Self::select(awkward, Self::select(y.is_eq(zero), one, root), power)
    }

    /// The hyperbolic tangent.
    #[inline(always)]
    fn tanh(self) -> Self {
        let negative = self.is_lt(Self::lit(0.0));
        let e = (Self::select(negative, self, -self) * Self::lit(2.0)).exp_m1();
        Self::select(negative, e, -e) / (e + Self::lit(2.0))
    }

    /// ln(1 + eˣ), without overflow.
    #[inline(always)]
    fn softplus(self) -> Self {
        // At 0 both choices treat x as positive, so a derivative is right there too.
        self.max(Self::lit(0.0)) + (-self).min(self).exp().ln_1p()
    }

    /// ln(eˣ + eʸ), without overflow; either may be infinite.
    #[inline(always)]
    fn log_add_exp(self, other: Self) -> Self {
        let (high, low) = (self.max(other), other.min(self));
        let sum = high + (low - high).softplus();
        if !(!low.is_finite()).maybe() {
            return sum;
        }
        Self::select(low.is_finite() | low.is_nan(), sum, high)
    }

    /// self·b + c. Lanes round it once, and a plain float twice.
    #[inline(always)]
    fn times_plus(self, b: Self, c: Self) -> Self {
        self * b + c
    }

    /// (self − centre)·b + c, as `times_plus` gives it.
    #[doc(hidden)]
    #[inline(always)]
    fn gap_times_plus(self, centre: Self::Scalar, b: Self::Scalar, c: Self, _: Private) -> Self {
        (self - centre) * b + c
    }

    /// 1/(1 + exp|x|): the share of the lesser of two terms whose logarithms differ by x.
    #[doc(hidden)]
    #[inline(always)]
    fn lesser_share(self, _: Private) -> Self {
        let odds = (-self.abs()).exp();
        odds / (odds + Self::lit(1.0))
    }

    /// `value` in every lane. In a long loop this costs less than [`splat`](Self::splat), which
    /// has to look up the instruction set.
    #[inline(always)]
    fn constant(&self, value: Self::Scalar) -> Self {
        Self::splat(value)
    }

    /// Overwrites one lane.
    #[inline(always)]
    fn set_lane(&mut self, lane: usize, value: Self::Scalar) {
        *self = Self::from_fn(|i| if i == lane { value } else { self.lane(i) });
    }

    /// Runs `work` compiled for the instruction set of these lanes. A type that wraps another
    /// `Real` passes this on, and a kernel calls [`vectorized`].
    #[inline(always)]
    fn with_instructions<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
