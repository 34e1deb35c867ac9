//! Labels, and the way between them and the numbers of states.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt::Debug;

use super::{Pairs, Result};
use crate::AnyError;
use crate::discrete::Error;
use crate::discrete::error::{ensure, same_size};

/// What can name a state: a text, a number, a tuple, or an enum that derives these traits.
pub trait Label: Ord + Clone + Debug + Send + Sync {}
impl<L: Ord + Clone + Debug + Send + Sync> Label for L {}

/// A label, a reference to one, or a `&str` for a `String`.
pub trait AsLabel<L> {
    /// The label.
    fn to_label(&self) -> L;
}

impl<L: Label> AsLabel<L> for L {
    fn to_label(&self) -> L {
        self.clone()
    }
}

impl<L: Label> AsLabel<L> for &L {
    fn to_label(&self) -> L {
        L::clone(self)
    }
}

impl AsLabel<String> for &str {
    fn to_label(&self) -> String {
        String::from(*self)
    }
}

impl AsLabel<String> for &&str {
    fn to_label(&self) -> String {
        String::from(**self)
    }
}

/// Numbers labels as they come.
pub(super) struct Numbering<L>(BTreeMap<L, u32>);

impl<L: Label> Numbering<L> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub fn number(&mut self, label: L) -> u32 {
        let fresh = self.0.len() as u32;
        *self.0.entry(label).or_insert(fresh)
    }

    /// The states, and the state of each number that was given out.
    pub fn finish(self) -> (States<L>, Vec<usize>) {
        let mut rank = vec![0; self.0.len()];
        self.0.values().enumerate().for_each(|(state, &number)| rank[number as usize] = state);
        (States(self.0.into_keys().collect()), rank)
    }
}

/// The label of each state, in increasing order.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct States<L>(pub Arc<[L]>);

impl<L: Label> States<L> {
    /// The states that these entries name, and their table.
    pub fn tabulate(entries: impl IntoIterator<Item = (L, L, f64)>) -> Result<(Self, Pairs)> {
        let mut numbering = Numbering::new();
        let number = |(x, y, value)| (numbering.number(x), numbering.number(y), value);
        let entries: Vec<_> = entries.into_iter().map(number).collect();
        let (states, rank) = numbering.finish();
        let entries = entries.iter().map(|&(x, y, v)| (rank[x as usize], rank[y as usize], v));
        let table = states.explain(Pairs::from_entries(rank.len(), entries))?;
        Ok((states, table))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// For a message.
    pub fn name(&self, state: usize) -> String {
        format!("{:?}", self.0[state])
    }

    pub fn find(&self, label: impl AsLabel<L>) -> Result<usize> {
        let label = label.to_label();
        self.0.binary_search(&label).map_err(|_| {
            let mut known: Vec<_> = (0..self.len().min(12)).map(|x| self.name(x)).collect();
            if self.len() > known.len() {
                known.push(format!("…, {}", self.name(self.len() - 1)));
            }
            AnyError::UnknownLabel { label: format!("{label:?}"), known: known.join(", ") }
        })
    }

    /// The distinct states of a set that may not be empty, in order.
    pub fn set(&self, name: &str, set: impl IntoIterator<Item: AsLabel<L>>) -> Result<Vec<usize>> {
        let mut states = set.into_iter().map(|x| self.find(x)).collect::<Result<Vec<_>>>()?;
        states.sort_unstable();
        states.dedup();
        if states.is_empty() { Err(AnyError::EmptySet { set: name.into() }) } else { Ok(states) }
    }

    /// For each state, which of the named sets holds it. They may not overlap.
    pub fn partition(&self, sets: &[(&str, &[usize])]) -> Result<Vec<Option<usize>>> {
        let mut owner = vec![None; self.len()];
        for (i, &(name, set)) in sets.iter().enumerate() {
            for &x in set {
                if let Some(other) = owner[x].replace(i) {
                    let sets = [sets[other].0.into(), name.into()];
                    return Err(AnyError::Overlap { label: self.name(x), sets });
                }
            }
        }
        Ok(owner)
    }

    pub fn subset(&self, kept: &[usize]) -> Self {
        Self(kept.iter().map(|&x| self.0[x].clone()).collect())
    }

    /// Puts labels for the numbers in an error.
    pub fn explain<T>(&self, outcome: core::result::Result<T, Error>) -> Result<T> {
        let name = |x| self.name(x);
        outcome.map_err(|error| match error {
            Error::ZeroRow { row } => AnyError::NeverLeft { label: name(row) },
            Error::RowSum { row, excess } => AnyError::RowSum { label: name(row), excess },
            Error::BadEntry { row, column } => {
                AnyError::BadEntry { from: name(row), to: name(column) }
            }
            Error::LeftAbsorbing { from, to } => {
                AnyError::LeftAbsorbing { from: name(from), to: name(to) }
            }
            Error::Reducible { from, to } => AnyError::Reducible { from: name(from), to: name(to) },
            Error::OneWay { from, to } | Error::Unbalanced { from, to } => {
                AnyError::NotReversible { from: name(from), to: name(to) }
            }
            Error::Overflow { state } | Error::Underflow { to: state, .. } => {
                AnyError::OutOfRange { label: name(state) }
            }
            error => error.into(),
        })
    }
}

/// The number of each of `states` among those `kept`.
pub(super) fn places(states: usize, kept: &[usize]) -> Vec<Option<usize>> {
    let mut place = vec![None; states];
    kept.iter().enumerate().for_each(|(i, &x)| place[x] = Some(i));
    place
}

/// The entries among the states `kept`, renumbered.
pub(super) fn restricted(table: &Pairs, kept: &[usize]) -> Pairs {
    let place = places(table.states(), kept);
    let entries = table.entries().filter_map(|(x, y, value)| Some((place[x]?, place[y]?, value)));
    Pairs::collect(kept.len(), entries)
}

/// The entries of a square table whose rows and columns have these labels, less the zeros off its
/// diagonal.
pub(super) fn entries<L: Label>(
    labels: impl IntoIterator<Item = L>,
    rows: &[impl AsRef<[f64]>],
) -> Result<Vec<(L, L, f64)>> {
    let (labels, states) =
        (Vec::from_iter(labels.into_iter().take(2 * rows.len() + 1)), rows.len());
    same_size(states, labels.len())?;
    let (mut numbering, mut entries) = (Numbering::new(), Vec::new());
    for (x, (from, row)) in labels.iter().zip(rows.iter().map(AsRef::as_ref)).enumerate() {
        ensure(
            numbering.number(from.clone()) as usize == x,
            Error::DuplicateLabel { position: x },
        )?;
        ensure(row.len() == states, Error::Ragged { row: x, length: row.len(), states })?;
        let kept = (0..states).filter(|&y| y == x || row[y] != 0.0);
        entries.extend(kept.map(|y| (from.clone(), labels[y].clone(), row[y])));
    }
    Ok(entries)
}
