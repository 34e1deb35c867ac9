//! Writes as strings the numbers that JavaScript and `jq` would change: integers of 64 bits or
//! more, and −0. It wraps the serializer, so that it also reaches the forms that users define.
//!
//! A string that could be taken for such a number gets an apostrophe in front.

use serde::ser::{self, Serialize, Serializer};

/// How a bare −0 is written. No [`Number`](super::Number) and no integer is written so.
pub(super) const NEGATIVE_ZERO: &str = "-0";

pub(super) const ESCAPE: char = '\'';

/// Whether `text`, after any apostrophes, spells an integer.
pub(super) fn needs_escape(text: &str) -> bool {
    let text = text.trim_start_matches(ESCAPE);
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// A value, a serializer or a part of one, whose numbers are quoted in text formats.
pub(super) struct Quote<T>(pub T);

impl<T: Serialize + ?Sized> Serialize for Quote<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.0.serialize(Quote(serializer)),
            false => self.0.serialize(serializer),
        }
    }
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Result<S::Ok, S::Error> {
            self.0.collect_str(&value)
        }
    )*};
}

macro_rules! floats {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Result<S::Ok, S::Error> {
            match value == 0.0 && value.is_sign_negative() {
                true => self.0.serialize_str(NEGATIVE_ZERO),
                false => self.0.$method(value),
            }
        }
    )*};
}

macro_rules! unchanged {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method(self, $($name: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($name),*)
        }
    )*};
}

macro_rules! wrappers {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<T>(self, $($name: $type,)* value: &T) -> Result<S::Ok, S::Error>
        where
            T: Serialize + ?Sized,
        {
            self.0.$method($($name,)* &Quote(value))
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($name:ident: $type:ty),*) -> $compound:ident)*) => {$(
        type $compound = Quote<S::$compound>;

        fn $method(self, $($name: $type),*) -> Result<Self::$compound, S::Error> {
            self.0.$method($($name),*).map(Quote)
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Quote<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    integers!(serialize_u64(u64) serialize_i64(i64) serialize_u128(u128) serialize_i128(i128));
    floats!(serialize_f32(f32) serialize_f64(f64));
    unchanged! {
        serialize_u8(value: u8) serialize_u16(value: u16) serialize_u32(value: u32)
        serialize_i8(value: i8) serialize_i16(value: i16) serialize_i32(value: i32)
        serialize_bool(value: bool) serialize_bytes(value: &[u8])
        serialize_none() serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }
    wrappers! {
        serialize_some()
        serialize_newtype_struct(name: Name)
        serialize_newtype_variant(name: Name, index: u32, variant: Name)
    }
    compounds! {
        serialize_seq(len: Option<usize>) -> SerializeSeq
        serialize_map(len: Option<usize>) -> SerializeMap
        serialize_tuple(len: usize) -> SerializeTuple
        serialize_struct(name: Name, len: usize) -> SerializeStruct
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeTupleVariant
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeStructVariant
    }

    fn serialize_str(self, text: &str) -> Result<S::Ok, S::Error> {
        match needs_escape(text) {
            true => self.0.collect_str(&format_args!("{ESCAPE}{text}")),
            false => self.0.serialize_str(text),
        }
    }

    fn serialize_char(self, value: char) -> Result<S::Ok, S::Error> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }
}

macro_rules! parts {
    ($($compound:ident::$method:ident($($key:ident)?) $({ $($more:tt)* })?)*) => {$(
        impl<S: ser::$compound> ser::$compound for Quote<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            fn $method<T>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error>
            where
                T: Serialize + ?Sized,
            {
                self.0.$method($($key,)? &Quote(value))
            }

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }

            $($($more)*)?
        }
    )*};
}
parts! {
    SerializeSeq::serialize_element()
    SerializeTuple::serialize_element()
    SerializeTupleStruct::serialize_field()
    SerializeTupleVariant::serialize_field()
    SerializeStruct::serialize_field(key)
    SerializeStructVariant::serialize_field(key)
    SerializeMap::serialize_value() {
        // JSON quotes keys itself.
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), S::Error> {
            self.0.serialize_key(key)
        }
    }
}
