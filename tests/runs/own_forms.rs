//! A user's own stored form, with each shape that `serde` has.

use std::collections::BTreeMap;

use regenmc::checkpoint::{CheckpointError, Number, Stored};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tree {
    Empty,
    Leaf(u64),
    Fork(i64, Box<Tree>),
    Named { name: String, size: Option<usize> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wide(u128, i128);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Id(u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Everything {
    trees: Vec<Tree>,
    wide: Wide,
    ids: BTreeMap<u64, Id>,
    floats: (f64, f64, f64, f32, f32, Number),
    #[serde(with = "regenmc::checkpoint")]
    inner: Vec<u64>,
}

pub fn everything() -> Everything {
    let named = Tree::Named { name: "12".into(), size: Some(3) };
    Everything {
        trees: vec![Tree::Empty, Tree::Leaf(u64::MAX), Tree::Fork(i64::MIN + 1, named.into())],
        wide: Wide(u128::MAX, i128::MIN),
        ids: [(9, Id(0)), (10, Id((1 << 53) + 1))].into(),
        floats: (-0.0, 1.0, 1.234_567_890_123_456_7e19, -0.0, 0.1, Number(-0.0)),
        inner: vec![u64::MAX - 1],
    }
}

/// `serde` reads this before it knows the types of the fields, which only some formats allow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "shape")]
pub enum Tagged {
    Cell { bits: u64, offset: i64, bare: f64, exact: Number, name: String },
}

pub fn tagged() -> Tagged {
    Tagged::Cell { bits: u64::MAX, offset: -7, bare: -0.0, exact: Number(-0.0), name: "007".into() }
}

/// Only the text tells which variant this is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Label {
    Integer(i64),
    Text(String),
    Marked { mark: char },
}

pub fn labels() -> Vec<Label> {
    let texts = ["12", "-7", "-0", "'12", "''12", "'", "'a", ""].map(|it| Label::Text(it.into()));
    [Label::Integer(12), Label::Marked { mark: '5' }].into_iter().chain(texts).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Own<T>(pub T);

impl<T: Clone + Serialize + for<'de> Deserialize<'de>> Stored for Own<T> {
    type Form = T;

    fn kind() -> String {
        "own".into()
    }

    fn to_form(&self) -> T {
        self.0.clone()
    }

    fn from_form(form: T) -> Result<Self, CheckpointError> {
        Ok(Self(form))
    }
}
