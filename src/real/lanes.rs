//! Lanes: one float for each of 32 chains.

use core::ops::{
    Add, AddAssign, BitAnd, BitOr, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

use super::instructions::{Instructions, op};
use super::{Mask, Real, Scalar, downcast, elementary};

/// The number of logical lanes. Seeded results depend on it, and so not on the processor.
pub(crate) const LANES: usize = 32;

/// One float for each lane. With the instructions `I` in the type, each set gets its own instance
/// of a user's generic code.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Lanes<F, I>(pub(crate) [F; LANES], pub(crate) I);

/// Bit `i` is for lane `i`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneMask(u32);

impl Mask for LaneMask {
    const ALL: Self = Self(u32::MAX);
    const NONE: Self = Self(0);

    #[inline(always)]
    fn lane(self, lane: usize) -> bool {
        self.0 >> (lane % LANES) & 1 == 1
    }

    #[inline(always)]
    fn count(self) -> u32 {
        self.0.count_ones()
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.0 != 0
    }
}

impl BitAnd for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl<F: Scalar, I: Instructions> Lanes<F, I> {
    /// A constant in every lane, with no need to look the instructions up.
    #[inline(always)]
    pub(crate) fn number(&self, value: f64) -> Self {
        self.constant(F::lit(value))
    }

    #[inline(always)]
    pub(super) fn map<const OP: u8>(&self, other: &Self) -> Self {
        Self(self.1.map::<F, OP>(&self.0, &other.0), self.1)
    }

    /// self·b + c, rounded once.
    #[inline(always)]
    pub(super) fn mul_add(self, b: Self, c: Self) -> Self {
        Self(self.1.mul_add(&self.0, &b.0, &c.0), self.1)
    }

    #[inline(always)]
    fn compare<const OP: u8>(&self, other: &Self) -> LaneMask {
        LaneMask(self.1.compare::<F, OP>(&self.0, &other.0))
    }

    /// Whether `F` is one of the floats that [`elementary`] knows the bits of.
    #[inline(always)]
    fn is_native() -> bool {
        downcast::<f32, F>(&0.0).is_some() || downcast::<f64, F>(&0.0).is_some()
    }
}

impl<F: Scalar, I: Instructions> Neg for Lanes<F, I> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.map::<{ op::NEG }>(&self)
    }
}

macro_rules! operators {
    ($($code:ident $op:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        impl<F: Scalar, I: Instructions> $op for Lanes<F, I> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.map::<{ op::$code }>(&other)
            }
        }

        impl<F: Scalar, I: Instructions> $op<F> for Lanes<F, I> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: F) -> Self {
                self.map::<{ op::$code }>(&self.constant(other))
            }
        }

        impl<F: Scalar, I: Instructions> $assign for Lanes<F, I> {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = self.map::<{ op::$code }>(&other);
            }
        }
    )*};
}

operators! {
    ADD Add add AddAssign add_assign;
    SUB Sub sub SubAssign sub_assign;
    MUL Mul mul MulAssign mul_assign;
    DIV Div div DivAssign div_assign;
}

/// Methods that are one primitive operation, on `self` and on `other` if there is one.
macro_rules! primitives {
    ($how:ident -> $output:ty: $($name:ident($($other:ident)?) $code:ident),*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)?) -> $output {
            self.$how::<{ op::$code }>(($(&$other,)? &self,).0)
        }
    )*};
}

macro_rules! elementary {
    ($($name:ident)*) => {$(
        #[inline]
        fn $name(self) -> Self {
            if Self::is_native() {
                self.1.run(#[inline(always)] || elementary::$name(self))
            } else {
                Self(self.0.map(F::$name), self.1)
            }
        }
    )*};
}

impl<F: Scalar, I: Instructions> Real for Lanes<F, I> {
    type Scalar = F;
    type Mask = LaneMask;
    const WIDTH: usize = LANES;

    #[inline(always)]
    fn lit(value: f64) -> Self {
        Self::splat(F::lit(value))
    }

    #[inline(always)]
    fn splat(value: F) -> Self {
        let instructions = I::get();
        Self(instructions.splat(value), instructions)
    }

    #[inline(always)]
    fn from_fn(mut f: impl FnMut(usize) -> F) -> Self {
        // A plain loop: `array::from_fn` does not always inline.
        let mut lanes = Self([F::lit(0.0); LANES], I::get());
        for (lane, value) in lanes.0.iter_mut().enumerate() {
            *value = f(lane);
        }
        lanes
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> F {
        self.0[lane % LANES]
    }

    #[inline(always)]
    fn times_plus(self, b: Self, c: Self) -> Self {
        if Self::is_native() { self.mul_add(b, c) } else { self * b + c }
    }

    #[inline(always)]
    fn gap_times_plus(self, centre: F, b: F, c: Self) -> Self {
        if Self::is_native() {
            let (centre, b) = (self.constant(centre), self.constant(b));
            Self(self.1.sub_mul_add([&self.0, &centre.0, &b.0, &c.0]), self.1)
        } else {
            (self - centre) * b + c
        }
    }

    #[inline(always)]
    fn constant(&self, value: F) -> Self {
        Self(self.1.splat(value), self.1)
    }

    #[inline(always)]
    fn set_lane(&mut self, lane: usize, value: F) {
        self.0[lane % LANES] = value;
    }

    #[inline(always)]
    fn select(mask: LaneMask, yes: Self, no: Self) -> Self {
        Self(yes.1.select(mask.0, &yes.0, &no.0), yes.1)
    }

    primitives!(compare -> LaneMask:
        is_lt(other) LT, is_le(other) LE, is_eq(other) EQ, is_nan() IS_NAN, is_finite() IS_FINITE);
    primitives!(map -> Self: min(other) MIN, max(other) MAX, abs() ABS, sqrt() SQRT);
    elementary!(exp exp_m1 ln ln_1p softplus);

    fn sin(self) -> Self {
        Self(self.0.map(F::sin), self.1)
    }

    fn cos(self) -> Self {
        Self(self.0.map(F::cos), self.1)
    }

    fn atan2(self, x: Self) -> Self {
        Self::from_fn(|i| self.0[i].atan2(x.0[i]))
    }

    #[inline(always)]
    fn with_instructions<T>(work: impl FnOnce() -> T) -> T {
        I::get().run(work)
    }
}
