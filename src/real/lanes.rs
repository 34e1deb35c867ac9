//! Lanes: one float for each of 32 chains.

use core::ops::{
    Add, AddAssign, BitAnd, BitOr, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

use super::instructions::{Instructions, op};
use super::{Mask, Real, Scalar, downcast, elementary};
use crate::private::Private;

/// The number of logical lanes. Seeded results depend on it, and so not on the processor.
pub(crate) const LANES: usize = 32;

/// One float for each lane. With the instructions `I` in the type, each set gets its own instance
/// of a user's generic code. Only long formulas, as in [`in_parts`], take an `N` other than [`LANES`].
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Lanes<F, I, const N: usize = LANES>(pub(crate) [F; N], pub(crate) I);

/// Bit `i` is for lane `i`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneMask<const N: usize>(u32);

impl<const N: usize> Mask for LaneMask<N> {
    const ALL: Self = Self(u32::MAX >> (32 - N));
    const NONE: Self = Self(0);

    #[inline(always)]
    fn lane(self, lane: usize) -> bool {
        self.0 >> (lane % N) & 1 == 1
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

impl<const N: usize> BitAnd for LaneMask<N> {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl<const N: usize> BitOr for LaneMask<N> {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<const N: usize> Not for LaneMask<N> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0 ^ Self::ALL.0)
    }
}

impl<F: Scalar, I: Instructions, const N: usize> Lanes<F, I, N> {
    /// A constant in every lane, with no need to look the instructions up.
    #[inline(always)]
    pub(crate) fn number(&self, value: f64) -> Self {
        self.constant(F::lit(value))
    }

    #[inline(always)]
    pub(super) fn map<const OP: u8>(&self, other: &Self) -> Self {
        Self(self.1.map::<F, N, N, OP>(&self.0, &other.0), self.1)
    }

    /// `self`, negated where the sign bit of `other` is set. For `f32` and `f64`.
    #[inline(always)]
    pub(crate) fn times_sign_of(self, other: Self) -> Self {
        self.map::<{ op::WRAPPING_ADD }>(&other.map::<{ op::AND }>(&self.number(-0.0)))
    }

    /// self·b + c, rounded once.
    #[inline(always)]
    pub(super) fn mul_add(self, b: Self, c: Self) -> Self {
        Self(self.1.mul_add(&self.0, &b.0, &c.0), self.1)
    }

    #[inline(always)]
    fn compare<const OP: u8>(&self, other: &Self) -> LaneMask<N> {
        LaneMask(self.1.compare::<F, N, OP>(&self.0, &other.0))
    }

    /// Whether `F` is one of the floats that [`elementary`] knows the bits of.
    #[inline(always)]
    pub(crate) fn is_native() -> bool {
        downcast::<f32, F>(&0.0).is_some() || downcast::<f64, F>(&0.0).is_some()
    }
}

impl<F: Scalar, I: Instructions, const N: usize> Neg for Lanes<F, I, N> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.map::<{ op::NEG }>(&self)
    }
}

macro_rules! operators {
    ($($code:ident $op:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        impl<F: Scalar, I: Instructions, const N: usize> $op for Lanes<F, I, N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.map::<{ op::$code }>(&other)
            }
        }

        impl<F: Scalar, I: Instructions, const N: usize> $op<F> for Lanes<F, I, N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: F) -> Self {
                Self(self.1.map::<F, N, 1, { op::$code }>(&self.0, &[other]), self.1)
            }
        }

        impl<F: Scalar, I: Instructions, const N: usize, T> $assign<T> for Lanes<F, I, N>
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

/// Evaluates `$work` with a constant `$width`: the lanes that a long formula should take at a time
/// in the instructions `I`. With more, most values in it would be spilled.
macro_rules! in_parts {
    (|$width:ident| $work:expr) => {
        if const { I::CRAMPED && size_of::<F>() == 8 } {
            const $width: usize = LANES / 4;
            $work
        } else {
            const $width: usize = LANES;
            $work
        }
    };
    // Replaces each of the `$floats` by a function of it.
    ($instructions:expr, $floats:expr, |$x:ident| $new:expr) => {
        in_parts!(|WIDTH| for part in $floats.as_chunks_mut::<WIDTH>().0 {
            let $x = Lanes(*part, $instructions);
            *part = ($new).0;
        })
    };
}
pub(crate) use in_parts;

macro_rules! elementary {
    ($($name:ident)*) => {$(
        elementary!($name, |x| {
            let mut values = x;
            in_parts!(x.1, values.0, |x| elementary::$name(x));
            values
        });
    )*};
    ($name:ident, |$x:ident| $native:expr) => {
        #[inline]
        fn $name(self) -> Self {
            let $x = self;
            if Self::is_native() {
                self.1.run(#[inline(always)] || $native)
            } else {
                Self(self.0.map(F::$name), self.1)
            }
        }
    };
}

impl<F: Scalar, I: Instructions, const N: usize> Real for Lanes<F, I, N> {
    type Scalar = F;
    type Mask = LaneMask<N>;
    const WIDTH: usize = N;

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
        let mut lanes = Self([F::lit(0.0); N], I::get());
        for (lane, value) in lanes.0.iter_mut().enumerate() {
            *value = f(lane);
        }
        lanes
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> F {
        self.0[lane % N]
    }

    #[inline(always)]
    fn times_plus(self, b: Self, c: Self) -> Self {
        if Self::is_native() { self.mul_add(b, c) } else { self * b + c }
    }

    #[inline(always)]
    fn gap_times_plus(self, centre: F, b: F, c: Self, _: Private) -> Self {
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
        self.0[lane % N] = value;
    }

    #[inline(always)]
    fn select(mask: LaneMask<N>, yes: Self, no: Self) -> Self {
        Self(yes.1.select(mask.0, &yes.0, &no.0), yes.1)
    }

    primitives!(compare -> LaneMask<N>:
        is_lt(other) LT, is_le(other) LE, is_eq(other) EQ, is_nan() IS_NAN, is_finite() IS_FINITE);
    primitives!(map -> Self: min(other) MIN, max(other) MAX, abs() ABS, sqrt() SQRT);
    elementary!(exp exp_m1 ln ln_1p sin cos);
    elementary!(softplus, |x| elementary::softplus(x));

    #[inline(always)]
    fn lesser_share(mut self, _: Private) -> Self {
        debug_assert!(Self::is_native(), "only programs ask for it");
        in_parts!(self.1, self.0, |x| elementary::share(x, 0.5));
        self
    }

    fn atan2(self, x: Self) -> Self {
        Self::from_fn(|i| self.0[i].atan2(x.0[i]))
    }

    #[inline(always)]
    fn with_instructions<T>(work: impl FnOnce() -> T) -> T {
        #[repr(align(64))]
        struct Aligned(#[expect(dead_code)] u8);
        I::get().run(
            #[inline(always)]
            || {
                // This aligns the stack frame, and with it every vector that is spilled.
                core::hint::black_box(&mut Aligned(0));
                work()
            },
        )
    }
}
