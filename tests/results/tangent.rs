//! A value with one derivative, to test derivatives apart from the library's own dual numbers.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use regenmc::Real;

#[derive(Clone, Copy, Debug)]
pub struct Tangent(pub f64, pub f64);

macro_rules! operators {
    ($($op:ident $name:ident $assign_op:ident $assign:ident |$a:ident, $b:ident| $slope:expr;)*) => {$(
        impl $op for Tangent {
            type Output = Self;
            fn $name(self, $b: Self) -> Self {
                let $a = self;
                Self($a.0.$name($b.0), $slope)
            }
        }
        impl $op<f64> for Tangent {
            type Output = Self;
            fn $name(self, other: f64) -> Self {
                self.$name(Self(other, 0.0))
            }
        }
        impl<T> $assign_op<T> for Tangent where Self: $op<T, Output = Self> {
            fn $assign(&mut self, other: T) {
                *self = (*self).$name(other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign |a, b| a.1 + b.1;
    Sub sub SubAssign sub_assign |a, b| a.1 - b.1;
    Mul mul MulAssign mul_assign |a, b| a.1 * b.0 + a.0 * b.1;
    Div div DivAssign div_assign |a, b| (a.1 - a.0 / b.0 * b.1) / b.0;
}

impl Neg for Tangent {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

macro_rules! methods {
    ($($name:ident |$x:ident| $slope:expr;)*) => {$(
        fn $name(self) -> Self {
            let $x = self.0;
            Self($x.$name(), $slope * self.1)
        }
    )*};
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty = |$x:ident| $body:expr;)*) => {$(
        fn $name(self, $($argument: $type),*) -> $output {
            let $x = self.0;
            $body
        }
    )*};
}

impl Real for Tangent {
    type Scalar = f64;
    type Mask = bool;
    const WIDTH: usize = 1;

    fn lit(value: f64) -> Self {
        Self(value, 0.0)
    }
    fn splat(value: f64) -> Self {
        Self::lit(value)
    }
    fn from_fn(mut f: impl FnMut(usize) -> f64) -> Self {
        Self::lit(f(0))
    }
    fn lane(&self, _: usize) -> f64 {
        self.0
    }
    fn select(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }
    fn atan2(self, x: Self) -> Self {
        Self(self.0.atan2(x.0), (self / x).1 / (1.0 + (self.0 / x.0).square()))
    }
    methods! {
        is_lt(other: Self) -> bool = |x| x < other.0;
        is_le(other: Self) -> bool = |x| x <= other.0;
        is_eq(other: Self) -> bool = |x| x == other.0;
        is_nan() -> bool = |x| x.is_nan();
        is_finite() -> bool = |x| x.is_finite();
    }
    methods! {
        // NaN at 0, so that no result may depend on a convention there.
        abs |x| x / x.abs();
        sqrt |x| 0.5 / x.sqrt();
        exp |x| x.exp();
        exp_m1 |x| x.exp();
        ln |x| 1.0 / x;
        ln_1p |x| 1.0 / (1.0 + x);
        sin |x| x.cos();
        cos |x| -x.sin();
    }
}

/// The point `x`, moving along one coordinate.
pub fn along(x: &[f64], coordinate: usize) -> Vec<Tangent> {
    x.iter().enumerate().map(|(i, &value)| Tangent(value, f64::from(i == coordinate))).collect()
}

/// The central difference of `f` along one coordinate.
pub fn difference(f: impl Fn(&[f64]) -> f64, x: &[f64], coordinate: usize, step: f64) -> f64 {
    let [behind, ahead] = [-step, step].map(|step| {
        let mut x = x.to_vec();
        x[coordinate] += step;
        f(&x)
    });
    (ahead - behind) / (2.0 * step)
}
