//! Dual numbers, for forward-mode differentiation of any code over [`Real`].

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{Real, Scalar};

/// The partial derivatives that one pass computes.
pub(crate) const PARTIALS: usize = 4;

/// A number `R` over the float `F`, and its partial derivatives. The value has the bits that `R`
/// alone would give.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dual<F, R> {
    pub(crate) value: R,
    pub(crate) partials: [R; PARTIALS],
    float: core::marker::PhantomData<F>,
}

/// The dual with this value and these partials, unrolled: `array::from_fn` does not always inline.
macro_rules! dual {
    ($value:expr, $k:pat => $partial:expr) => {
        dual!($value, $k => $partial; 0 1 2 3)
    };
    ($value:expr, $k:pat => $partial:expr; $($index:literal)*) => {
        Dual {
            value: $value,
            partials: [$({
                let $k = $index;
                $partial
            }),*],
            float: core::marker::PhantomData,
        }
    };
}

impl<F: Scalar, R: Real<Scalar = F>> Dual<F, R> {
    #[inline(always)]
    pub(crate) fn constant(value: R) -> Self {
        dual!(value, _ => R::lit(0.0))
    }

    /// A function of `self` with this value and slope. A factor of 0 wins over any other: a constant
    /// stays one under √0 and ln 0, and exp is flat at −∞.
    #[inline(always)]
    fn chain(self, value: R, slope: R) -> Self {
        let (zero, partials) = (R::lit(0.0), self.partials);
        let flat = slope.is_eq(zero);
        dual!(value, k => R::select(flat | partials[k].is_eq(zero), zero, partials[k] * slope))
    }
}

impl<F: Scalar, R: Real<Scalar = F>> Neg for Dual<F, R> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        dual!(-self.value, k => -self.partials[k])
    }
}

macro_rules! operators {
    ($($op:ident $method:ident $assign:ident $assign_method:ident
       |$a:ident, $b:ident| $with_dual:expr, $with_float:expr;)*) => {$(
        impl<F: Scalar, R: Real<Scalar = F>> $op for Dual<F, R> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $with_dual
            }
        }

        impl<F: Scalar, R: Real<Scalar = F>> $op<F> for Dual<F, R> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, $b: F) -> Self {
                let $a = self;
                $with_float
            }
        }

        impl<F: Scalar, R: Real<Scalar = F>, T> $assign<T> for Dual<F, R>
        where
            Self: $op<T, Output = Self>,
        {
            #[inline(always)]
            fn $assign_method(&mut self, other: T) {
                *self = (*self).$method(other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign |a, b|
        dual!(a.value + b.value, k => a.partials[k] + b.partials[k]),
        Self { value: a.value + b, ..a };
    Sub sub SubAssign sub_assign |a, b|
        dual!(a.value - b.value, k => a.partials[k] - b.partials[k]),
        Self { value: a.value - b, ..a };
    Mul mul MulAssign mul_assign |a, b|
        dual!(a.value * b.value, k => a.partials[k] * b.value + a.value * b.partials[k]),
        dual!(a.value * b, k => a.partials[k] * b);
    Div div DivAssign div_assign |a, b|
        {
            let (value, inverse) = (a.value / b.value, b.value.recip());
            dual!(value, k => (a.partials[k] - value * b.partials[k]) * inverse)
        },
        dual!(a.value / b, k => a.partials[k] * b.recip());
}

macro_rules! comparisons {
    ($($name:ident($($other:ident)?))*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)?) -> R::Mask {
            self.value.$name($($other.value)?)
        }
    )*};
}

macro_rules! functions {
    ($($name:ident: |$x:pat_param, $y:pat_param| $slope:expr;)*) => {$(
        #[inline(always)]
        fn $name(self) -> Self {
            let value = self.value.$name();
            let ($x, $y) = (self.value, value);
            self.chain(value, $slope)
        }
    )*};
}

impl<F: Scalar, R: Real<Scalar = F>> Real for Dual<F, R> {
    type Scalar = F;
    type Mask = R::Mask;
    const WIDTH: usize = R::WIDTH;

    #[inline(always)]
    fn lit(value: f64) -> Self {
        Self::constant(R::lit(value))
    }

    #[inline(always)]
    fn splat(value: F) -> Self {
        Self::constant(R::splat(value))
    }

    /// What went through plain floats has lost its derivative, which must not pass for 0.
    #[inline(always)]
    fn from_fn(f: impl FnMut(usize) -> F) -> Self {
        dual!(R::from_fn(f), _ => R::lit(f64::NAN))
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> F {
        self.value.lane(lane)
    }

    #[inline(always)]
    fn select(mask: R::Mask, yes: Self, no: Self) -> Self {
        let value = R::select(mask, yes.value, no.value);
        dual!(value, k => R::select(mask, yes.partials[k], no.partials[k]))
    }

    comparisons!(is_lt(other) is_le(other) is_eq(other) is_nan() is_finite());

    functions! {
        // Slope 1 at 0 agrees with `max`, so that max(x, 0) + f(−|x|) is right there too.
        abs: |x, _| R::select(x.is_lt(R::lit(0.0)), R::lit(-1.0), R::lit(1.0));
        sqrt: |_, y| R::lit(0.5) / y;
        exp: |_, y| y;
        exp_m1: |x, _| x.exp();
        ln: |x, _| x.recip();
        ln_1p: |x, _| (x + R::lit(1.0)).recip();
        sin: |x, _| x.cos();
        cos: |x, _| -x.sin();
        softplus: |x, _| ((-x).exp() + R::lit(1.0)).recip();
    }

    #[inline(always)]
    fn atan2(self, x: Self) -> Self {
        let inverse = (x.value.square() + self.value.square()).recip();
        let value = self.value.atan2(x.value);
        dual!(value, k => (self.partials[k] * x.value - x.partials[k] * self.value) * inverse)
    }

    #[inline(always)]
    fn with_instructions<T>(work: impl FnOnce() -> T) -> T {
        R::with_instructions(work)
    }
}
