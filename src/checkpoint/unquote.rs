//! Reads what [`Quote`](super::quote::Quote) wrote, and bare numbers too.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::quote::{ESCAPE, NEGATIVE_ZERO, needs_escape};
use super::version;

/// A seed, a deserializer or a part of one, whose numbers may be quoted in text formats.
pub(super) struct Unquote<T>(pub T);

/// A visitor, and whether it may be asking for a number.
struct Visit<V> {
    visitor: V,
    number: bool,
}

fn plain<V>(visitor: V) -> Visit<V> {
    Visit { visitor, number: false }
}

impl<'de, T: DeserializeSeed<'de>> DeserializeSeed<'de> for Unquote<T> {
    type Value = T::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T::Value, D::Error> {
        match deserializer.is_human_readable() {
            true => self.0.deserialize(Unquote(deserializer)),
            false => self.0.deserialize(deserializer),
        }
    }
}

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            match version::current() {
                1 => self.0.$method(plain(visitor)),
                _ => self.0.deserialize_any(Visit { visitor, number: true }),
            }
        }
    )*};
}

macro_rules! others {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* v: V) -> Result<V::Value, D::Error> {
            self.0.$method($($name,)* plain(v))
        }
    )*};
}

type Name = &'static str;

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Unquote<D> {
    type Error = D::Error;

    // An untagged or internally tagged enum asks for `any`, and then takes no string for a number.
    numbers! {
        deserialize_u64 deserialize_i64 deserialize_u128 deserialize_i128
        deserialize_f32 deserialize_f64 deserialize_any
    }
    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match version::current() {
            1 => self.0.deserialize_char(plain(visitor)),
            _ => self.0.deserialize_str(plain(visitor)),
        }
    }
    others! {
        deserialize_u8() deserialize_u16() deserialize_u32()
        deserialize_i8() deserialize_i16() deserialize_i32()
        deserialize_bool() deserialize_str() deserialize_string()
        deserialize_bytes() deserialize_byte_buf() deserialize_option() deserialize_unit()
        deserialize_seq() deserialize_map() deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: Name) deserialize_newtype_struct(name: Name)
        deserialize_tuple(len: usize) deserialize_tuple_struct(name: Name, len: usize)
        deserialize_struct(name: Name, fields: &'static [Name])
        deserialize_enum(name: Name, variants: &'static [Name])
    }
}

macro_rules! values {
    ($($method:ident($($type:ty)?))*) => {$(
        values!(@ $method $(value: $type)?);
    )*};
    (@ $method:ident $($value:ident: $type:ty)?) => {
        fn $method<E: de::Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            self.visitor.$method($($value)?)
        }
    };
}

macro_rules! strings {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: de::Error>(self, text: $type) -> Result<V::Value, E> {
            self.quoted(&text).unwrap_or_else(|visitor| visitor.$method(text))
        }
    )*};
}

macro_rules! containers {
    ($($method:ident($access:ident))*) => {$(
        fn $method<A: de::$access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            self.visitor.$method(Unquote(access))
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visit<V> {
    /// Visits the number or the escaped string that is written as `text`, or gives the visitor back.
    fn quoted<E: de::Error>(self, text: &str) -> Result<Result<V::Value, E>, V> {
        fn exactly<T: core::str::FromStr + ToString>(text: &str) -> Option<T> {
            text.parse().ok().filter(|number: &T| number.to_string() == text)
        }
        let Self { visitor, number } = self;
        let escaped = text.strip_prefix(ESCAPE).filter(|rest| needs_escape(rest));
        if let Some(rest) = escaped.filter(|_| version::current() > 1) {
            Ok(visitor.visit_str(rest))
        } else if !number {
            Err(visitor)
        } else if text == NEGATIVE_ZERO {
            Ok(visitor.visit_f64(-0.0))
        } else if let Some(number) = exactly(text) {
            Ok(visitor.visit_u64(number))
        } else if let Some(number) = exactly(text) {
            Ok(visitor.visit_i64(number))
        } else if let Some(number) = exactly(text) {
            Ok(visitor.visit_u128(number))
        } else if let Some(number) = exactly(text) {
            Ok(visitor.visit_i128(number))
        } else {
            Err(visitor)
        }
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Visit<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visitor.expecting(f)
    }

    values! {
        visit_u8(u8) visit_u16(u16) visit_u32(u32) visit_u64(u64) visit_u128(u128)
        visit_i8(i8) visit_i16(i16) visit_i32(i32) visit_i64(i64) visit_i128(i128)
        visit_f32(f32) visit_f64(f64) visit_bool(bool) visit_char(char) visit_none() visit_unit()
        visit_bytes(&[u8]) visit_borrowed_bytes(&'de [u8]) visit_byte_buf(Vec<u8>)
    }
    strings!(visit_str(&str) visit_borrowed_str(&'de str) visit_string(String));
    containers! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

impl<'de, A: de::SeqAccess<'de>> de::SeqAccess<'de> for Unquote<A> {
    type Error = A::Error;

    fn next_element_seed<T>(&mut self, seed: T) -> Result<Option<T::Value>, A::Error>
    where
        T: DeserializeSeed<'de>,
    {
        self.0.next_element_seed(Unquote(seed))
    }
}

impl<'de, A: de::MapAccess<'de>> de::MapAccess<'de> for Unquote<A> {
    type Error = A::Error;

    fn next_key_seed<T>(&mut self, seed: T) -> Result<Option<T::Value>, A::Error>
    where
        T: DeserializeSeed<'de>,
    {
        self.0.next_key_seed(seed)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, A::Error> {
        self.0.next_value_seed(Unquote(seed))
    }
}

impl<'de, A: de::EnumAccess<'de>> de::EnumAccess<'de> for Unquote<A> {
    type Error = A::Error;
    type Variant = Unquote<A::Variant>;

    fn variant_seed<T>(self, seed: T) -> Result<(T::Value, Self::Variant), A::Error>
    where
        T: DeserializeSeed<'de>,
    {
        self.0.variant_seed(seed).map(|(name, variant)| (name, Unquote(variant)))
    }
}

impl<'de, A: de::VariantAccess<'de>> de::VariantAccess<'de> for Unquote<A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, A::Error> {
        self.0.newtype_variant_seed(Unquote(seed))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.0.tuple_variant(len, plain(visitor))
    }

    fn struct_variant<V>(self, fields: &'static [Name], visitor: V) -> Result<V::Value, A::Error>
    where
        V: Visitor<'de>,
    {
        self.0.struct_variant(fields, plain(visitor))
    }
}
