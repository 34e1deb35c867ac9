//! The law after n steps, and how fast it settles.

use core::mem::swap;

use super::error::{ensure, parameter};
use super::linear::{add_multiple, multiply, rescale, sum_pairs};
use super::storage::{MAX_DENSE_STATES, admit_dense, tabulate};
use super::table::{add_compensated, check_law, normalize};
use super::{Aperiodic, Error, IsIrreducible, Matrix, Storage, Table};
use crate::Scalar;

/// How many terms of a matrix product take the time of one term of a single step.
const PRODUCT_ADVANTAGE: u128 = 8;

/// A power of a matrix with every entry kept, whatever the storage.
#[derive(Clone)]
struct Power<F: Scalar, S: Storage> {
    states: usize,
    entries: S::Entries<F>,
}

impl<F: Scalar, S: Storage> Power<F, S> {
    fn first(table: &Table<F, S>) -> Self {
        let states = table.states();
        let mut entries = S::entries(states * states, F::lit(0.0));
        table.entries().for_each(|(x, y, p)| S::flat_mut(&mut entries)[x * states + y] = p);
        Self { states, entries }
    }

    fn rows(&self) -> impl Iterator<Item = &[F]> {
        S::flat(&self.entries).chunks_exact(self.states)
    }

    /// Entry by entry, so that the slow growth of a tiny entry still shows.
    fn agrees_with(&self, other: &Self) -> bool {
        let mut entries = S::flat(&self.entries).iter().zip(S::flat(&other.entries));
        entries.all(|(&a, &b)| (a - b).abs() <= a * F::epsilon() * F::lit(16.0))
    }

    fn times(&self, other: &Self) -> Self {
        let mut entries =
            multiply::<F, S>(self.states, S::flat(&self.entries), S::flat(&other.entries));
        // Otherwise each squaring would double the error of the row sums.
        S::flat_mut(&mut entries).chunks_exact_mut(self.states).for_each(|row| _ = normalize(row));
        Self { entries, ..*self }
    }
}

/// Adds `weights` times the dense `rows` to compensated sums. Summing a few rows plainly in `block`
/// first spreads the cost of compensation.
fn add_rows<F: Scalar>(sums: &mut [F], lost: &mut [F], block: &mut [F], weights: &[F], rows: &[F]) {
    const ROWS: usize = 16;
    let states = weights.len();
    for (weights, rows) in weights.chunks(ROWS).zip(rows.chunks(ROWS * states)) {
        block.fill(F::lit(0.0));
        weights.iter().zip(rows.chunks(states)).for_each(|(&p, row)| add_multiple(block, p, row));
        for ((sum, lost), &term) in sums.iter_mut().zip(&mut *lost).zip(&*block) {
            (*sum, *lost) = add_compensated((*sum, *lost), term);
        }
    }
}

fn total_variation<F: Scalar>(a: &[F], b: &[F]) -> F {
    sum_pairs::<F, F>(a, b, |a, b| (a - b).abs()) * F::lit(0.5)
}

impl<F: Scalar, S: Storage, C, B: 'static> Matrix<F, S, C, B> {
    /// μ₀Pⁿ: the law after `steps` steps from the law `initial`.
    ///
    /// Up to [`MAX_DENSE_STATES`] states, many steps are taken by repeated squaring.
    ///
    /// # Errors
    /// If `initial` is not a law on these states, or if a larger chain would need more than 10¹³
    /// operations.
    pub fn law_after(&self, initial: &[F], steps: u64) -> Result<S::Vector<F>, Error> {
        let states = self.states();
        check_law(initial, states)?;
        let mut law = tabulate::<_, S>(states, F::lit(0.0), |x| initial[x].max(F::lit(0.0)));
        let (mut next, mut lost, mut block) = (law.clone(), law.clone(), law.clone());
        // Many like terms round the same way, so a plain sum would be off by up to nε/2.
        let mut advance = |rows: Option<&[F]>| {
            let (from, sums, lost) = (law.as_ref(), next.as_mut(), lost.as_mut());
            sums.fill(F::lit(0.0));
            lost.fill(F::lit(0.0));
            match rows {
                Some(rows) => add_rows(sums, lost, block.as_mut(), from, rows),
                None => self.table.entries().for_each(|(x, y, p)| {
                    (sums[y], lost[y]) = add_compensated((sums[y], lost[y]), from[x] * p);
                }),
            }
            rescale::<F, F>(sums);
            swap(&mut law, &mut next);
        };

        let bits = u64::BITS - steps.leading_zeros();
        let one_by_one = u128::from(steps) * self.table.flat().len() as u128;
        let squaring = u128::from(bits) * (states as u128).pow(3) / PRODUCT_ADVANTAGE;
        if states <= MAX_DENSE_STATES && squaring < one_by_one {
            let (mut power, mut left) = (Power::first(&self.table), steps);
            while left > 0 {
                if left % 2 == 1 {
                    advance(Some(S::flat(&power.entries)));
                }
                left /= 2;
                if left > 0 {
                    let square = power.times(&power);
                    // Once a power is its own square, all higher ones are the same.
                    left = if square.agrees_with(&power) { 1 } else { left };
                    power = square;
                }
            }
        } else {
            parameter(one_by_one <= 10_u128.pow(13), "`steps`", "at most 10¹³ over the entries")?;
            (0..steps).for_each(|_| advance((!S::SPARSE).then(|| self.table.flat())));
        }
        Ok(law)
    }

    /// The total-variation distance ½Σ|μ₀Pⁿ − π| after `steps` steps from the law `initial`.
    ///
    /// # Errors
    /// As [`law_after`](Self::law_after) and [`stationary_law`](Self::stationary_law).
    pub fn distance_after(&self, initial: &[F], steps: u64) -> Result<F, Error>
    where
        C: IsIrreducible,
    {
        let law = self.law_after(initial, steps)?;
        Ok(total_variation(law.as_ref(), self.stationary_law()?.as_ref()))
    }
}

impl<F: Scalar, S: Storage, B: 'static> Matrix<F, S, Aperiodic, B> {
    /// The fewest steps after which the total-variation distance to π is at most `distance`, from
    /// every start. The usual choice is 0.25.
    ///
    /// # Errors
    /// If `distance` is not in (0, 1) or is lost in rounding, if there are more than
    /// [`MAX_DENSE_STATES`] states, or if the time passes 2⁶³.
    pub fn mixing_time(&self, distance: F) -> Result<u64, Error> {
        parameter(distance > F::lit(0.0) && distance < F::lit(1.0), "`distance`", "in (0, 1)")?;
        admit_dense(self.states())?;
        ensure(distance >= F::epsilon() * F::lit(64.0), Error::Unresolved { what: "distance" })?;
        let law = self.stationary_law()?;
        if law.as_ref().iter().all(|&p| F::lit(1.0) - p <= distance) {
            return Ok(0);
        }
        let far =
            |p: &Power<F, S>| p.rows().any(|row| total_variation(row, law.as_ref()) > distance);
        let first = Power::first(&self.table);
        if !far(&first) {
            return Ok(1);
        }
        // `reached` is P^steps, and still far. Doubling finds the leading bit of the last such time.
        let (mut reached, mut steps) = (first.clone(), 1_u64);
        while let Some(twice) = Some(reached.times(&reached)).filter(far) {
            ensure(steps < 1 << 62, Error::Unresolved { what: "mixing time" })?;
            (reached, steps) = (twice, 2 * steps);
        }
        descend(&first, 0..steps.ilog2(), &mut |power, bit| {
            if let Some(further) = Some(reached.times(power)).filter(far) {
                (reached, steps) = (further, steps + (1 << bit));
            }
        });
        Ok(steps + 1)
    }
}

/// Visits P^(2^bit) for falling bits, given the lowest, and holds at most seven powers at a time.
fn descend<F: Scalar, S: Storage>(
    lowest: &Power<F, S>,
    bits: core::ops::Range<u32>,
    visit: &mut impl FnMut(&Power<F, S>, u32),
) {
    match bits.len() as u32 / 2 {
        0 => bits.for_each(|bit| visit(lowest, bit)),
        half => {
            let middle = (1..half).fold(lowest.times(lowest), |power, _| power.times(&power));
            descend(&middle, bits.start + half..bits.end, visit);
            drop(middle);
            descend(lowest, bits.start..bits.start + half, visit);
        }
    }
}
