//! The version, the kind and the checksum around every stored form.

use alloc::string::String;
use core::fmt;
use core::marker::PhantomData;

use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::quote::Quote;
use super::unquote::Unquote;
use super::{CheckpointError, Stored, version};
use crate::run::estimation::hash;

/// Gives a [`Stored`] value `Serialize` and `Deserialize`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Checkpoint<T>(pub T);

impl<T: Stored> Serialize for Checkpoint<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(&self.0, serializer)
    }
}

impl<'de, T: Stored> Deserialize<'de> for Checkpoint<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize(deserializer).map(Self)
    }
}

/// Writes a checkpoint of `value`.
pub fn serialize<T: Stored, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    // An older version is current only in the checksum of an older checkpoint around this one.
    let (version, kind, data) = (version::current(), T::kind(), value.to_form());
    let checksum = checksum::<T>(&data).map_err(ser::Error::custom)?;
    Quote(&Envelope { version, kind, data, checksum }).serialize(serializer)
}

/// Reads a checkpoint, and checks its version, its kind, its checksum and its value.
pub fn deserialize<'de, T: Stored, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    read(deserializer, version::current())
}

/// As [`deserialize`]. Data that come before the version and the checksum are read as `presumed`.
pub(super) fn read<'de, T: Stored, D: Deserializer<'de>>(
    deserializer: D,
    presumed: u32,
) -> Result<T, D::Error> {
    let data = version::scope(presumed, || {
        let envelope = Envelope::<Version, Kind<T>, Data<T::Form>, Sum>::deserialize(deserializer)?;
        version::set(envelope.version.0);
        match checksum::<T>(&envelope.data.0).map_err(de::Error::custom)? == envelope.checksum.0 {
            true => Ok(envelope.data.0),
            false => Err(de::Error::custom(CheckpointError::Edited)),
        }
    })?;
    T::from_form(data).map_err(de::Error::custom)
}

fn checksum<T: Stored>(data: &T::Form) -> Result<u64, postcard::Error> {
    postcard::to_allocvec(&(version::current(), T::kind(), data)).map(hash)
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Checkpoint", deny_unknown_fields, expecting = "a checkpoint")]
struct Envelope<V, K, D, C> {
    version: V,
    kind: K,
    data: D,
    checksum: C,
}

struct Data<D>(D);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Data<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Unquote(PhantomData).deserialize(deserializer).map(Self)
    }
}

/// The checksum. Sorted keys put it first and the version last, and then it tells how to read the
/// data: only version 1 has it bare.
struct Sum(u64);

impl<'de> Deserialize<'de> for Sum {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;

        impl de::Visitor<'_> for Text {
            type Value = Sum;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a checksum, which is an integer that nothing has rounded")
            }

            fn visit_u64<E>(self, sum: u64) -> Result<Sum, E> {
                version::set(1);
                Ok(Sum(sum))
            }

            fn visit_i64<E: de::Error>(self, sum: i64) -> Result<Sum, E> {
                self.visit_u64(sum.try_into().map_err(E::custom)?)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Sum, E> {
                text.parse().map(Sum).map_err(|_| E::custom(CheckpointError::Edited))
            }
        }

        match deserializer.is_human_readable() && version::current() > 1 {
            true => deserializer.deserialize_any(Text),
            false => u64::deserialize(deserializer).map(Self),
        }
    }
}

// These two fail as they are read, before data of another shape can give a vaguer error.
struct Version(u32);
struct Kind<T>(PhantomData<T>);

/// The version and the kind alone, for a file whose keys were sorted so that the data come first.
#[cfg(feature = "json")]
#[derive(Deserialize)]
#[serde(bound = "T: Stored", expecting = "a checkpoint")]
pub(super) struct Heading<T> {
    #[serde(rename = "version")]
    _version: Option<Version>,
    #[serde(rename = "kind")]
    _kind: Option<Kind<T>>,
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            known @ 1..=version::LATEST => {
                version::set(known);
                Ok(Self(known))
            }
            other => Err(de::Error::custom(CheckpointError::Version(other))),
        }
    }
}

impl<'de, T: Stored> Deserialize<'de> for Kind<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (expected, found) = (T::kind(), String::deserialize(deserializer)?);
        match expected == found {
            true => Ok(Self(PhantomData)),
            false => Err(de::Error::custom(CheckpointError::Kind { expected, found })),
        }
    }
}
