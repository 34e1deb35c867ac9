//! Lanes: plain arrays of floats, which the compiler turns into vector instructions.

use core::ops::{
    Add, AddAssign, BitAnd, BitOr, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

use super::elementary::{double, single};
use super::simd::with_instructions;
use super::{Mask, Real, Scalar, downcast};

/// The number of logical lanes. Seeded results depend on it, and so not on the processor.
pub(crate) const LANES: usize = 32;

/// One float for each lane. `SET` is an `InstructionSet`: as part of the type, it gives each set
/// its own instance of a user's generic code.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Lanes<F, const SET: u8>(pub(crate) [F; LANES]);

#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneMask([bool; LANES]);

/// `[value; LANES]`, as a plain loop: `array::from_fn` and `map` do not always inline.
macro_rules! each {
    ($fill:expr, $lane:ident => $value:expr) => {{
        let mut out = [$fill; LANES];
        let mut $lane = 0;
        while $lane < LANES {
            out[$lane] = $value;
            $lane += 1;
        }
        out
    }};
}

impl Mask for LaneMask {
    const ALL: Self = Self([true; LANES]);
    const NONE: Self = Self([false; LANES]);

    #[inline(always)]
    fn lane(self, lane: usize) -> bool {
        self.0[lane % LANES]
    }

    #[inline(always)]
    fn count(self) -> u32 {
        self.0.iter().map(|&on| u8::from(on)).sum::<u8>().into()
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.0.iter().fold(false, |any, &on| any | on)
    }
}

impl BitAnd for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(each!(false, i => self.0[i] & other.0[i]))
    }
}

impl BitOr for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(each!(false, i => self.0[i] | other.0[i]))
    }
}

impl Not for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(each!(false, i => !self.0[i]))
    }
}

impl<F: Scalar, const SET: u8> Neg for Lanes<F, SET> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(each!(self.0[0], i => -self.0[i]))
    }
}

macro_rules! operators {
    ($($op:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        impl<F: Scalar, const SET: u8> $op for Lanes<F, SET> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each!(self.0[0], i => self.0[i].$method(other.0[i])))
            }
        }

        impl<F: Scalar, const SET: u8> $op<F> for Lanes<F, SET> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: F) -> Self {
                Self(each!(other, i => self.0[i].$method(other)))
            }
        }

        impl<F: Scalar, const SET: u8> $assign for Lanes<F, SET> {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = (*self).$method(other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign;
}

/// Functions that stay out of line. That keeps a user's density small enough to inline, and keeps
/// these in wide instructions even where it is not.
macro_rules! elementary {
    ($($name:ident)*) => {$(
        #[inline(always)]
        fn $name(self) -> Self {
            #[inline(never)]
            fn wide<F: Scalar, const SET: u8>(x: &Lanes<F, SET>) -> Lanes<F, SET> {
                #[inline(always)]
                fn one<F: Scalar>(x: F) -> F {
                    match (downcast(&x), downcast(&x)) {
                        (Some(x), _) => downcast(&double::$name(x)),
                        (_, Some(x)) => downcast(&single::$name(x)),
                        _ => Some(x.$name()),
                    }
                    .unwrap_or(x)
                }
                with_instructions::<SET, _>(
                    #[inline(always)]
                    || Lanes(each!(x.0[0], i => one(x.0[i]))),
                )
            }
            wide(&self)
        }
    )*};
}

impl<F: Scalar, const SET: u8> Real for Lanes<F, SET> {
    type Scalar = F;
    type Mask = LaneMask;
    const WIDTH: usize = LANES;

    #[inline(always)]
    fn lit(value: f64) -> Self {
        Self::splat(F::lit(value))
    }

    #[inline(always)]
    fn splat(value: F) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    fn from_fn(mut f: impl FnMut(usize) -> F) -> Self {
        Self(each!(F::lit(0.0), i => f(i)))
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> F {
        self.0[lane % LANES]
    }

    #[inline(always)]
    fn set_lane(&mut self, lane: usize, value: F) {
        self.0[lane % LANES] = value;
    }

    #[inline(always)]
    fn select(mask: LaneMask, yes: Self, no: Self) -> Self {
        Self(each!(no.0[0], i => F::select(mask.0[i], yes.0[i], no.0[i])))
    }

    #[inline(always)]
    fn is_lt(self, other: Self) -> LaneMask {
        LaneMask(each!(false, i => self.0[i] < other.0[i]))
    }

    #[inline(always)]
    fn is_le(self, other: Self) -> LaneMask {
        LaneMask(each!(false, i => self.0[i] <= other.0[i]))
    }

    #[inline(always)]
    fn is_eq(self, other: Self) -> LaneMask {
        LaneMask(each!(false, i => self.0[i] == other.0[i]))
    }

    #[inline(always)]
    fn is_nan(self) -> LaneMask {
        LaneMask(each!(false, i => self.0[i].is_nan()))
    }

    #[inline(always)]
    fn is_finite(self) -> LaneMask {
        LaneMask(each!(false, i => self.0[i].is_finite()))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(each!(self.0[0], i => self.0[i].abs()))
    }

    elementary!(sqrt exp exp_m1 ln ln_1p softplus);

    fn sin(self) -> Self {
        Self(self.0.map(F::sin))
    }

    fn cos(self) -> Self {
        Self(self.0.map(F::cos))
    }

    fn atan2(self, x: Self) -> Self {
        Self::from_fn(|i| self.0[i].atan2(x.0[i]))
    }

    #[inline(always)]
    fn with_instructions<T>(work: impl FnOnce() -> T) -> T {
        with_instructions::<SET, T>(work)
    }
}
