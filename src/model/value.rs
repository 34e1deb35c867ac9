//! The one type of number in a model.

use core::fmt::{self, Debug};
use core::iter::{Product, Sum};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::Real;
use crate::density::special;
use crate::trace::Symbol;

/// The result of a comparison of [`Value`]s, for [`Value::select`]. Combine it with `&`, `|` and `!`.
pub type Condition = Symbol<bool>;

/// A number in a model: a parameter, a constant, or anything computed from those.
///
/// It has the arithmetic of a float, with a plain number on either side. It has no `<`, since it
/// stands for every value that it may take: compare with [`is_lt`](Self::is_lt), and choose with
/// [`select`](Self::select). It is a [`Real`], so it suits the functions of [`density`](crate::density).
///
/// ```
/// use regenmc::model::Value;
///
/// fn saturation(dose: f64, half: Value, top: Value) -> Value {
///     top * (1.0 - (-dose / half).exp())
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Value {
    symbol: Symbol<f64>,
    /// Whether the symbol is the value's logarithm. Then `ln` holds where the value underflows, as
    /// most of the mass of a vague prior does.
    exponential: bool,
}

impl Value {
    pub(super) fn of(symbol: Symbol<f64>) -> Self {
        Self { symbol, exponential: false }
    }

    /// This input of a trace, with another value at the point where that is made.
    pub(super) fn standing_at(mut self, value: f64) -> Self {
        self.symbol.value = value;
        self
    }

    pub(super) fn symbol(self) -> Symbol<f64> {
        if self.exponential { self.symbol.exp() } else { self.symbol }
    }

    pub(super) fn is_exponential(self) -> bool {
        self.exponential
    }

    /// The float at the point where the model is being run.
    pub(super) fn here(self) -> f64 {
        if self.exponential { libm::exp(self.symbol.value) } else { self.symbol.value }
    }

    /// The float, unless it depends on a parameter that is being traced.
    pub(super) fn known(self) -> Option<f64> {
        self.symbol.is_constant().then(|| self.here())
    }

    /// `yes` where `condition` holds, and `no` elsewhere.
    pub fn select(condition: Condition, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        Real::select(condition, yes.into(), no.into())
    }

    /// xⁿ.
    pub fn powi(self, n: i32) -> Self {
        Real::powi(self, n)
    }

    /// 1/(1 + e⁻ˣ), which turns log-odds into a probability.
    pub fn logistic(self) -> Self {
        special::ln_logistic(self).exp()
    }

    /// ln(p/(1 − p)), which turns a probability into log-odds.
    pub fn logit(self) -> Self {
        special::logit(self)
    }

    /// ln Γ(x), for x ≥ 0.
    pub fn ln_gamma(self) -> Self {
        special::ln_gamma(self)
    }
}

/// Methods of [`Real`] that need no import, and take a plain number too.
macro_rules! inherent {
    ($output:ty: $($(#[$doc:meta])* $name:ident($($other:ident)?);)*) => {
        impl Value {$(
            $(#[$doc])*
            pub fn $name(self $(, $other: impl Into<Self>)?) -> $output {
                Real::$name(self $(, $other.into())?)
            }
        )*}
    };
}

inherent! { Self:
    /// The absolute value.
    abs();
    /// The square root.
    sqrt();
    /// x².
    square();
    /// 1/x.
    recip();
    /// eˣ.
    exp();
    /// eˣ − 1, accurate near 0.
    exp_m1();
    /// The natural logarithm.
    ln();
    /// ln(1 + x), accurate near 0.
    ln_1p();
    /// The sine.
    sin();
    /// The cosine.
    cos();
    /// The hyperbolic tangent.
    tanh();
    /// ln(1 + eˣ), without overflow.
    softplus();
    /// The angle of the point (`x`, `self`), in [−π, π].
    atan2(x);
    /// xʸ, for x ≥ 0.
    powf(y);
    /// The smaller of the two.
    min(other);
    /// The larger of the two.
    max(other);
    /// ln(eˣ + eʸ), without overflow.
    log_add_exp(other);
}

inherent! { Condition:
    /// `self < other`.
    is_lt(other);
    /// `self <= other`.
    is_le(other);
    /// `self > other`.
    is_gt(other);
    /// `self >= other`.
    is_ge(other);
}

macro_rules! through_symbols {
    ($wrap:path => $output:ty: $($name:ident($($other:ident)?)),*) => {$(
        #[inline(never)]
        fn $name(self $(, $other: Self)?) -> $output {
            $wrap(self.symbol().$name($($other.symbol())?))
        }
    )*};
}

impl Real for Value {
    type Scalar = f64;
    type Mask = Condition;
    const WIDTH: usize = 1;

    #[inline(never)]
    fn lit(value: f64) -> Self {
        Self::of(Symbol::lit(value))
    }

    fn splat(value: f64) -> Self {
        Self::lit(value)
    }

    fn from_fn(f: impl FnMut(usize) -> f64) -> Self {
        Self::of(Symbol::from_fn(f))
    }

    fn lane(&self, lane: usize) -> f64 {
        self.symbol().lane(lane)
    }

    #[inline(never)]
    fn select(mask: Condition, yes: Self, no: Self) -> Self {
        Self::of(Symbol::select(mask, yes.symbol(), no.symbol()))
    }

    #[inline(never)]
    fn exp(self) -> Self {
        Self { symbol: self.symbol(), exponential: true }
    }

    #[inline(never)]
    fn ln(self) -> Self {
        Self::of(if self.exponential { self.symbol } else { self.symbol.ln() })
    }

    #[inline(never)]
    fn sqrt(self) -> Self {
        Self {
            symbol: if self.exponential { self.symbol * 0.5 } else { self.symbol.sqrt() },
            ..self
        }
    }

    #[inline(never)]
    fn recip(self) -> Self {
        Self { symbol: if self.exponential { -self.symbol } else { self.symbol.recip() }, ..self }
    }

    through_symbols!(core::convert::identity => Condition:
        is_lt(other), is_le(other), is_eq(other), is_nan(), is_finite());
    through_symbols!(Self::of => Self:
        abs(), exp_m1(), ln_1p(), sin(), cos(), softplus(), atan2(x), min(other), max(other),
        log_add_exp(other));
}

macro_rules! operators {
    ($($op:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        /// Not generic, so that it is compiled here and not with each model.
        #[inline(never)]
        fn $method(a: Value, b: Value) -> Value {
            Value::of(a.symbol().$method(b.symbol()))
        }

        impl<T: Into<Value>> $assign<T> for Value {
            fn $assign_method(&mut self, other: T) {
                *self = $method(*self, other.into());
            }
        }

        operators!(@ $op $method: [T: Into<Value>] Value, T; [T: Into<Value>] &Value, T;
            [] f64, Value; [] f64, &Value; [] &f64, Value; [] &f64, &Value;);
    )*};
    (@ $op:ident $method:ident: $([$($generics:tt)*] $left:ty, $right:ty;)*) => {$(
        impl<$($generics)*> $op<$right> for $left {
            type Output = Value;
            fn $method(self, other: $right) -> Value {
                $method(self.into(), other.into())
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

impl Neg for Value {
    type Output = Self;
    through_symbols!(Self::of => Self: neg());
}

impl Neg for &Value {
    type Output = Value;
    fn neg(self) -> Value {
        -*self
    }
}

impl<T: Into<Value>> Sum<T> for Value {
    fn sum<I: Iterator<Item = T>>(terms: I) -> Self {
        terms.map(T::into).reduce(add).unwrap_or(Self::lit(0.0))
    }
}

impl<T: Into<Value>> Product<T> for Value {
    fn product<I: Iterator<Item = T>>(factors: I) -> Self {
        factors.map(T::into).reduce(mul).unwrap_or(Self::lit(1.0))
    }
}

macro_rules! from_numbers {
    ($($number:ty)*) => {$(
        impl From<$number> for Value {
            fn from(number: $number) -> Self {
                Self::lit(number as f64)
            }
        }
    )*};
}

from_numbers!(f64 f32 i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl From<bool> for Value {
    fn from(success: bool) -> Self {
        u8::from(success).into()
    }
}

/// 1 where it holds and 0 elsewhere, so that the mean of this is a probability.
impl From<Condition> for Value {
    fn from(condition: Condition) -> Self {
        Self::select(condition, 1.0, 0.0)
    }
}

impl<T: Into<Value> + Copy> From<&T> for Value {
    fn from(number: &T) -> Self {
        (*number).into()
    }
}

impl Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Value").field(&self.here()).finish()
    }
}

/// Any list of numbers, as values.
pub(super) fn list(numbers: impl IntoIterator<Item: Into<Value>>) -> alloc::vec::Vec<Value> {
    numbers.into_iter().map(Into::into).collect()
}

/// The floats at the point where the model is being run.
pub(super) fn floats(values: &[Value]) -> alloc::vec::Vec<f64> {
    values.iter().map(|value| value.here()).collect()
}
