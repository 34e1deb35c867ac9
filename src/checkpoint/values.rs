//! The stored forms of numbers, lists and tuples.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{CheckpointError, Stored, kind};
use crate::{Error, Scalar, Vector};

/// A float that any format gives back exactly. In JSON and other text it is a string, since JSON has
/// no −∞ and its parsers may round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number(pub f64);

impl Number {
    pub(super) fn of(x: impl Scalar) -> Self {
        Self(x.as_f64())
    }

    pub(super) fn get<F: Scalar>(self) -> F {
        F::lit(self.0)
    }

    /// Equal, or both NaN.
    pub(super) fn is(self, x: impl Scalar) -> bool {
        self.0 == x.as_f64() || (self.0.is_nan() && x.is_nan())
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&format_args!("{:?}", self.0))
        } else if self.0.is_nan() {
            // Text keeps no NaN's sign or payload, so the checksum must not see them.
            serializer.serialize_f64(f64::from_bits(0x7ff8 << 48))
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map(Self).map_err(de::Error::custom)
        } else {
            f64::deserialize(deserializer).map(Self)
        }
    }
}

/// A vector that determines its float, as the type of a scale alone does not.
pub trait Point: Stored + Vector<Self::Float> {
    type Float: Scalar + Stored;
}

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl Stored for $float {
            type Form = Number;
            kind!(stringify!($float));

            fn to_form(&self) -> Number {
                Number::of(*self)
            }

            fn from_form(form: Number) -> Result<Self, CheckpointError> {
                Ok(form.get())
            }
        }

        impl Point for $float {
            type Float = $float;
        }
    )*};
}
floats!(f32 f64);

impl<F: Scalar + Stored, const D: usize> Point for [F; D] {
    type Float = F;
}

impl<F: Scalar + Stored> Point for Vec<F> {
    type Float = F;
}

macro_rules! as_they_are {
    ($($type:ident)*) => {$(
        impl Stored for $type {
            type Form = Self;
            kind!(stringify!($type));

            fn to_form(&self) -> Self {
                Clone::clone(self)
            }

            fn from_form(form: Self) -> Result<Self, CheckpointError> {
                Ok(form)
            }
        }
    )*};
}
as_they_are!(bool char u8 u16 u32 u64 usize i8 i16 i32 i64 isize String);

impl<T: Stored> Stored for Vec<T> {
    type Form = Vec<T::Form>;
    kind!("list"; T);

    fn to_form(&self) -> Self::Form {
        self.iter().map(T::to_form).collect()
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        form.into_iter().map(T::from_form).collect()
    }
}

impl<T: Stored, const N: usize> Stored for [T; N] {
    type Form = Vec<T::Form>;
    kind!("list"; T);

    fn to_form(&self) -> Self::Form {
        self.iter().map(T::to_form).collect()
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        to_array(Vec::from_form(form)?)
    }
}

pub(super) fn to_array<T, const N: usize>(list: Vec<T>) -> Result<[T; N], CheckpointError> {
    let wrong = Error::Dimension { name: "the array to load into", expected: list.len(), found: N };
    list.try_into().map_err(|_| wrong.into())
}

macro_rules! tuple {
    ($($part:ident $index:tt),*) => {
        impl<$($part: Stored),*> Stored for ($($part),*) {
            type Form = ($($part::Form),*);
            kind!("tuple"; $($part),*);

            fn to_form(&self) -> Self::Form {
                ($(self.$index.to_form()),*)
            }

            fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
                Ok(($($part::from_form(form.$index)?),*))
            }
        }
    };
}
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
