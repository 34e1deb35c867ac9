//! The χ² tests of Anderson and Goodman (1957). Each sums tests of independence in tables.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use super::distributions::chi_squared_tail;
use crate::discrete::error::{ensure, same_size};
use crate::discrete::{Counts, Error, Storage, pairs};

/// The result of Pearson's χ² test. Rows and columns with no counts give no degrees of freedom.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChiSquared {
    /// Σ(observed − expected)²/expected.
    pub statistic: f64,
    /// The degrees of freedom.
    pub degrees_of_freedom: u64,
    /// The probability of so large a statistic under the hypothesis, in the limit of long paths.
    pub p_value: f64,
    /// The smallest expected count. Below about 5 the p-value is rough; below 1, do not trust it.
    pub smallest_expected: f64,
}

/// Accumulates tables whose rows and columns are numbered below a bound.
struct Tables {
    rows: Vec<u128>,
    columns: Vec<u128>,
    test: ChiSquared,
}

impl Tables {
    fn new(bound: usize) -> Self {
        let smallest_expected = f64::INFINITY;
        let test =
            ChiSquared { statistic: 0.0, degrees_of_freedom: 0, p_value: 1.0, smallest_expected };
        Self { rows: vec![0; bound], columns: vec![0; bound], test }
    }

    /// Adds one table, given by its positive cells, in time linear in those.
    fn add(&mut self, cells: impl Iterator<Item = (usize, usize, u64)> + Clone) {
        let (mut height, mut width, mut total) = (0, 0, 0);
        cells.clone().for_each(|(i, j, count)| {
            height += u64::from(self.rows[i] == 0);
            width += u64::from(self.columns[j] == 0);
            self.rows[i] += u128::from(count);
            self.columns[j] += u128::from(count);
            total += u128::from(count);
        });
        if height > 1 && width > 1 {
            let (mut least_row, mut least_column) = (total, total);
            // Cells come row by row. An empty cell adds its expected count, which is summed from
            // whole numbers so that nothing cancels.
            let mut cells = cells.clone().peekable();
            while let Some(&(i, _, _)) = cells.peek() {
                let (share, mut unseen) = (self.rows[i] as f64 / total as f64, total);
                while let Some((_, j, count)) = cells.next_if(|cell| cell.0 == i) {
                    let expected = share * self.columns[j] as f64;
                    let excess = count as f64 - expected;
                    self.test.statistic += excess * excess / expected;
                    unseen -= self.columns[j];
                    least_column = least_column.min(self.columns[j]);
                }
                self.test.statistic += share * unseen as f64;
                least_row = least_row.min(self.rows[i]);
            }
            let least = least_row as f64 * least_column as f64 / total as f64;
            self.test.smallest_expected = self.test.smallest_expected.min(least);
            self.test.degrees_of_freedom += (height - 1) * (width - 1);
        }
        cells.for_each(|(i, j, _)| (self.rows[i], self.columns[j]) = (0, 0));
    }

    fn finish(self) -> Result<ChiSquared, Error> {
        let ChiSquared { statistic, degrees_of_freedom, .. } = self.test;
        ensure(degrees_of_freedom > 0, Error::NothingToTest)?;
        Ok(ChiSquared { p_value: chi_squared_tail(statistic, degrees_of_freedom), ..self.test })
    }
}

impl<S: Storage> Counts<S> {
    /// Tests whether each state is independent of the one before.
    ///
    /// # Errors
    /// If the lag is not 1, or there is too little data for a test.
    pub fn independence_test(&self) -> Result<ChiSquared, Error> {
        self.require_lag(1).and(self.require_data())?;
        let mut tables = Tables::new(self.states());
        tables.add(self.entries());
        tables.finish()
    }

    /// Tests whether these counts and `other` come from the same transition matrix. States are
    /// matched by number; [`LabelledCounts`](crate::discrete::LabelledCounts) matches by label.
    ///
    /// # Errors
    /// If the sizes differ, a lag is not 1, or there is too little data for a test.
    pub fn homogeneity_test<T: Storage>(&self, other: &Counts<T>) -> Result<ChiSquared, Error> {
        self.require_lag(1).and(self.require_data())?;
        other.require_lag(1).and(other.require_data())?;
        same_size(self.states(), other.states())?;
        let mut tables = Tables::new(self.states().max(2));
        for x in 0..self.states() {
            let first = self.row(x).map(|(y, count)| (0, y, count));
            let second = other.row(x).map(|(y, count)| (1, y, count));
            tables.add(first.chain(second).filter(|cell| cell.2 > 0));
        }
        tables.finish()
    }
}

/// Tests first order against second: whether, given the present state, the next is independent
/// of the previous. States have any ordered label. Split a path at its gaps.
///
/// ```
/// let remembers = "aabb".chars().cycle().take(100);
/// assert!(regenmc::discrete::order_test([remembers])?.p_value < 1e-9);
/// # Ok::<(), regenmc::Error>(())
/// ```
///
/// # Errors
/// If there is too little data for a test.
pub fn order_test<L: Ord>(
    paths: impl IntoIterator<Item = impl IntoIterator<Item = L>>,
) -> Result<ChiSquared, Error> {
    let (mut states, mut triples) = (BTreeMap::new(), BTreeMap::new());
    for path in paths {
        let numbered = path.into_iter().map(|label| {
            let fresh = states.len();
            *states.entry(label).or_insert(fresh)
        });
        for ((previous, present), (_, next)) in pairs(pairs(numbered)) {
            *triples.entry((present, previous, next)).or_insert(0_u64) += 1;
        }
    }
    ensure(!triples.is_empty(), Error::PathTooShort { needed: 3 })?;
    let mut tables = Tables::new(states.len());
    for present in 0..states.len() {
        let cells = triples.range((present, 0, 0)..(present + 1, 0, 0));
        tables.add(cells.map(|(&(_, previous, next), &count)| (previous, next, count)));
    }
    tables.finish()
}
