//! A number that records what is done with it.

use core::fmt::{self, Debug};
use core::ops::{
    Add, AddAssign, BitAnd, BitOr, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

use super::Untraced;
use super::graph::Op;
use super::session::{Term, apply, count, interfere};
use crate::real::Mask;
use crate::{Real, Scalar};

/// A number of the trace, with its value at the point where the trace is made.
///
/// The value folds constants. It also answers code that asks for it: the trace is then of no use,
/// but that code's loops end as they would on a plain float.
#[derive(Clone, Copy)]
pub struct Symbol<V> {
    pub(crate) value: V,
    pub(super) term: Term,
}

impl<V> Debug for Symbol<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Symbol")
    }
}

impl<V> Symbol<V> {
    /// Whether it depends on no input of a trace.
    pub(crate) fn is_constant(&self) -> bool {
        self.term.is_constant()
    }

    /// Makes this constant the result of an operation, unless all of its operands are constants too.
    #[inline(always)]
    fn recorded(mut self, op: Op, operands: &[&Term]) -> Self {
        if !operands.iter().all(|term| term.is_constant()) {
            apply(op, [0, 1, 2].map(|i| operands[i % operands.len()]), &mut self.term);
        }
        self
    }
}

impl<F: Scalar> Symbol<F> {
    #[inline(always)]
    fn new(value: F, op: Op, operands: &[&Term]) -> Self {
        Self::splat(value).recorded(op, operands)
    }
}

/// A mask. As a constant it is 0 or 1.
type Condition = Symbol<bool>;

impl Condition {
    fn of(value: bool, op: Op, operands: &[&Term]) -> Self {
        let constant = if value { Self::ALL } else { Self::NONE };
        constant.recorded(op, operands)
    }

    fn known(self) -> Option<bool> {
        self.term.is_constant().then_some(self.value)
    }
}

impl Mask for Condition {
    const ALL: Self = Self { value: true, term: Term::constant(1.0) };
    const NONE: Self = Self { value: false, term: Term::constant(0.0) };

    fn lane(self, _: usize) -> bool {
        self.any()
    }

    fn count(self) -> u32 {
        self.any().into()
    }

    fn any(self) -> bool {
        if self.known().is_none() {
            interfere(Some(&self.term), Untraced::Branch);
        }
        self.value
    }

    fn maybe(self) -> bool {
        count();
        self.known().unwrap_or(true)
    }
}

impl Condition {
    /// `self` and or or `other`, where an operand that is `decisive` settles it.
    fn connect(self, op: Op, decisive: bool, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(known), _) => {
                if known == decisive {
                    self
                } else {
                    other
                }
            }
            (_, Some(known)) => {
                if known == decisive {
                    other
                } else {
                    self
                }
            }
            _ => {
                let value = if self.value == decisive { decisive } else { other.value };
                Self::of(value, op, &[&self.term, &other.term])
            }
        }
    }
}

impl BitAnd for Condition {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.connect(Op::And, false, other)
    }
}

impl BitOr for Condition {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.connect(Op::Or, true, other)
    }
}

impl Not for Condition {
    type Output = Self;
    fn not(self) -> Self {
        Self::of(!self.value, Op::Not, &[&self.term])
    }
}

impl<F: Scalar> Neg for Symbol<F> {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.value, Op::Neg, &[&self.term])
    }
}

macro_rules! operators {
    ($($op:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        impl<F: Scalar> $op for Symbol<F> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                Self::new(self.value.$method(other.value), Op::$op, &[&self.term, &other.term])
            }
        }

        impl<F: Scalar> $op<F> for Symbol<F> {
            type Output = Self;
            fn $method(self, other: F) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl<F: Scalar, T> $assign<T> for Symbol<F>
        where
            Self: $op<T, Output = Self>,
        {
            fn $assign_method(&mut self, other: T) {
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

macro_rules! recorded {
    ($new:path => $output:ty: $($name:ident($($other:ident)?) $op:ident),*) => {$(
        fn $name(self $(, $other: Self)?) -> $output {
            $new(self.value.$name($($other.value)?), Op::$op, &[&self.term $(, &$other.term)?])
        }
    )*};
}

impl<F: Scalar> Real for Symbol<F> {
    type Scalar = F;
    type Mask = Condition;
    const WIDTH: usize = 1;

    fn lit(value: f64) -> Self {
        Self::splat(F::lit(value))
    }

    fn splat(value: F) -> Self {
        Self { value, term: Term::constant(value.as_f64()) }
    }

    fn from_fn(mut f: impl FnMut(usize) -> F) -> Self {
        interfere(None, Untraced::PlainFloats);
        Self::splat(f(0))
    }

    fn lane(&self, _: usize) -> F {
        if !self.term.is_constant() {
            interfere(Some(&self.term), Untraced::PlainFloats);
        }
        self.value
    }

    fn select(mask: Condition, yes: Self, no: Self) -> Self {
        let chosen = if mask.value { yes } else { no };
        match mask.known() {
            Some(_) => chosen,
            None => Self::new(chosen.value, Op::Select, &[&mask.term, &yes.term, &no.term]),
        }
    }

    recorded!(Condition::of => Condition:
        is_lt(other) Lt, is_le(other) Le, is_eq(other) Eq, is_nan() IsNan, is_finite() IsFinite);
    recorded!(Self::new => Self:
        abs() Abs, sqrt() Sqrt, exp() Exp, exp_m1() ExpM1, ln() Ln, ln_1p() Ln1p, sin() Sin,
        cos() Cos, softplus() Softplus, atan2(x) Atan2, min(other) Min, max(other) Max,
        log_add_exp(other) LogAddExp);
}
