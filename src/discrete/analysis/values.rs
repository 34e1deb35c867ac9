//! Results that carry their labels.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use super::label::States;
use super::{AsLabel, Label, Pairs, Result};
use crate::discrete::print::{Figure, decimals, listed, rest, square, unquoted, width};

/// A number for each state, such as a law. It prints as a list.
#[derive(Clone, Debug, PartialEq)]
pub struct ByState<L> {
    pub(super) states: States<L>,
    pub(super) values: Vec<f64>,
}

impl<L: Label> ByState<L> {
    /// The number for one state.
    ///
    /// # Errors
    /// If there is no such state.
    pub fn get(&self, state: impl AsLabel<L>) -> Result<f64> {
        Ok(self.values[self.states.find(state)?])
    }

    /// The sum over a set of states.
    ///
    /// # Errors
    /// If the set is empty, or a state is unknown.
    pub fn sum(&self, set: impl IntoIterator<Item: AsLabel<L>>) -> Result<f64> {
        Ok(self.states.set("to sum over", set)?.into_iter().map(|x| self.values[x]).sum())
    }

    /// Each label with its number, in the order of the labels.
    pub fn iter(&self) -> impl Iterator<Item = (&L, f64)> {
        self.states.0.iter().zip(self.values.iter().copied())
    }

    /// The numbers, in the order of the labels.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

impl<L> From<ByState<L>> for Vec<f64> {
    fn from(by_state: ByState<L>) -> Self {
        by_state.values
    }
}

impl<L: Label> Display for ByState<L> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        by_state(f, &[], &[self])
    }
}

/// A number for each pair of states, such as counts. It prints as a table, with a row for each
/// state that is left.
#[derive(Clone, Debug, PartialEq)]
pub struct ByPair<L> {
    pub(super) states: States<L>,
    pub(super) table: Pairs,
}

impl<L: Label> ByPair<L> {
    /// The number for one pair.
    ///
    /// # Errors
    /// If a state is unknown.
    pub fn get(&self, from: impl AsLabel<L>, to: impl AsLabel<L>) -> Result<f64> {
        Ok(self.table.get(self.states.find(from)?, self.states.find(to)?))
    }

    /// The positive entries `(from, to, value)`, in the order of the labels.
    pub fn iter(&self) -> impl Iterator<Item = (&L, &L, f64)> {
        self.table.entries().map(|(x, y, value)| (&self.states.0[x], &self.states.0[y], value))
    }
}

/// Every entry, row by row.
impl<L> From<ByPair<L>> for Vec<f64> {
    fn from(ByPair { table, .. }: ByPair<L>) -> Self {
        let n = table.states();
        let mut cells = alloc::vec![0.0; n * n];
        table.entries().for_each(|(x, y, value)| cells[x * n + y] = value);
        cells
    }
}

impl<L: Label> Display for ByPair<L> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let whole = self.table.flat().iter().all(|value| value.fract() == 0.0);
        let decimals = if whole { 0 } else { decimals(f) };
        by_pair(f, &self.states, decimals, |x| self.table.row(x))
    }
}

pub(super) fn by_pair<L: Label, R: Iterator<Item = (usize, f64)>>(
    f: &mut Formatter<'_>,
    states: &States<L>,
    decimals: usize,
    row: impl Fn(usize) -> R,
) -> fmt::Result {
    let figures = |x| row(x).map(move |(y, value)| (y, Figure(value, decimals)));
    square(f, states.len(), |x| unquoted(&states.0[x]), figures)
}

/// Columns of numbers for the same states.
pub(super) fn by_state<L: Label>(
    f: &mut Formatter<'_>,
    headings: &[&str],
    values: &[&ByState<L>],
) -> fmt::Result {
    let (labels, decimals) = (&values[0].states.0, decimals(f));
    let line = |x: usize| {
        let figures = values.iter().map(|column| format!("{}", Figure(column.values[x], decimals)));
        [unquoted(&labels[x])].into_iter().chain(figures).collect()
    };
    columns(f, headings, (0..labels.len().min(listed(f))).map(line).collect())?;
    rest(f, labels.len())
}

/// Lines of cells under their headings, if there are any. All but the first align to the right.
pub(super) fn columns(
    f: &mut Formatter<'_>,
    headings: &[&str],
    mut lines: Vec<Vec<String>>,
) -> fmt::Result {
    if !headings.is_empty() {
        lines.insert(0, headings.iter().map(|&heading| heading.into()).collect());
    }
    let widest = |j| lines.iter().filter_map(|line| line.get(j)).map(width).max();
    let widths: Vec<usize> = (0..).map_while(widest).collect();
    for (i, line) in lines.iter().enumerate() {
        write!(f, "{}{:2$}", if i == 0 { "" } else { "\n" }, line[0], widths[0])?;
        line.iter().zip(&widths).skip(1).try_for_each(|(cell, &n)| write!(f, "  {cell:>n$}"))?;
    }
    Ok(())
}
