//! The version, the kind and the checksum around every stored form.

use alloc::string::String;
use core::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{CheckpointError, Stored};
use crate::run::estimation::hash;

const VERSION: u32 = 1;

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
    let (version, kind, data) = (VERSION, T::kind(), value.to_form());
    let checksum = checksum::<T>(&data).map_err(ser::Error::custom)?;
    Envelope { version, kind, data, checksum }.serialize(serializer)
}

/// Reads a checkpoint, and checks its version, its kind, its checksum and its value.
pub fn deserialize<'de, T: Stored, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let envelope = Envelope::<Version, Kind<T>, T::Form>::deserialize(deserializer)?;
    let value = match checksum::<T>(&envelope.data).map_err(de::Error::custom)? == envelope.checksum
    {
        true => T::from_form(envelope.data),
        false => Err(CheckpointError::Edited),
    };
    value.map_err(de::Error::custom)
}

fn checksum<T: Stored>(data: &T::Form) -> Result<u64, postcard::Error> {
    postcard::to_allocvec(&(VERSION, T::kind(), data)).map(hash)
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Checkpoint", deny_unknown_fields, expecting = "a checkpoint")]
struct Envelope<V, K, D> {
    version: V,
    kind: K,
    data: D,
    checksum: u64,
}

// These two fail as they are read, before data of another shape can give a vaguer error.
struct Version;
struct Kind<T>(PhantomData<T>);

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            VERSION => Ok(Self),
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
