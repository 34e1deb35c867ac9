//! Simulation in constant time per step, by Walker's alias method.

use core::hint::{black_box, select_unpredictable};

use rand_core::Rng;

use super::error::in_range;
use super::storage::Slots;
use super::{Error, Matrix, Storage};
use crate::Scalar;

/// The cells that fit a second-level cache.
const CACHED_CELLS: usize = 1 << 17;

/// A matrix prepared for simulation. A step takes one 64-bit draw and one look-up.
///
/// A step of probability 0 is never taken, whatever the generator returns.
#[derive(Clone, Debug, PartialEq)]
pub struct Simulator<S: Storage> {
    storage: S,
    /// For each entry: above `mask`, its chance of being kept when drawn; within, its alias.
    cells: S::Entries<u64>,
    mask: u64,
}

/// The endless path X₀, X₁, … of a [`Simulator`].
#[derive(Clone, Debug)]
pub struct Path<'a, S: Storage, R> {
    simulator: &'a Simulator<S>,
    rng: R,
    state: usize,
    started: bool,
}

impl<F: Scalar, S: Storage, C, B> Matrix<F, S, C, B> {
    /// Prepares for simulation, in time linear in the entries.
    pub fn simulator(&self) -> Simulator<S> {
        let (states, storage) = (self.states(), self.table.storage.clone());
        let longest = (0..states).map(|x| storage.span(x).len()).max().unwrap_or(1);
        let mask = (longest as u64).next_power_of_two() - 1;
        let mut cells = S::entries(self.table.flat().len(), 0);
        let (mut shares, mut stacks) = (S::vector(longest, 0.0), S::vector(longest, 0));
        for span in (0..states).map(|x| storage.span(x)) {
            let row = self.table.flat().get(span.clone()).unwrap_or_default();
            let scale = row.len() as f64 / row.iter().map(|p| p.as_f64()).sum::<f64>();
            shares.as_mut().iter_mut().zip(row).for_each(|(share, p)| *share = p.as_f64() * scale);
            let cells = S::flat_mut(&mut cells).get_mut(span).unwrap_or_default();
            pair_off(cells, shares.as_mut(), stacks.as_mut(), mask);
        }
        Simulator { storage, cells, mask }
    }
}

/// Vose's construction: each share below 1 is topped up from one above 1.
fn pair_off(cells: &mut [u64], shares: &mut [f64], stacks: &mut [usize], mask: u64) {
    let length = cells.len();
    // Small shares stack up from the front, and large ones down from the back.
    let (mut small, mut large, mut likeliest) = (0, length, 0);
    for i in 0..length {
        let is_small = shares.at(i) < 1.0;
        stacks.set(select_unpredictable(is_small, small, large - 1), i);
        (small, large) = (small + usize::from(is_small), large - usize::from(!is_small));
        likeliest = if shares.at(i) > shares.at(likeliest) { i } else { likeliest };
    }
    // What rounding leaves unpaired keeps its whole cell, unless it is impossible.
    (0..length).for_each(|i| cells.set(i, if shares.at(i) > 0.0 { i } else { likeliest } as u64));
    while small > 0 && large < length {
        let (poor, rich) = (stacks.at(small - 1), stacks.at(large));
        let kept = (shares.at(poor) * 18_446_744_073_709_551_616.0) as u64;
        cells.set(poor, kept & !mask | rich as u64);
        let left = (shares.at(rich) - 1.0) + shares.at(poor);
        shares.set(rich, left);
        stacks.set(small - 1, rich);
        (small, large) = (small - usize::from(left >= 1.0), large + usize::from(left < 1.0));
    }
}

impl<S: Storage> Simulator<S> {
    /// The number of states.
    pub fn states(&self) -> usize {
        self.storage.states()
    }

    /// One step from the state `from`.
    ///
    /// # Errors
    /// If `from` is out of range.
    #[inline]
    pub fn step(&self, from: usize, rng: &mut impl Rng) -> Result<usize, Error> {
        in_range(from, 0, self.states()).map(|()| self.step_with(from, rng.next_u64()))
    }

    /// The path that begins with `start`. Pass `&mut rng` to keep the generator.
    ///
    /// # Errors
    /// If `start` is out of range.
    pub fn path<R: Rng>(&self, start: usize, rng: R) -> Result<Path<'_, S, R>, Error> {
        in_range(start, 0, self.states())?;
        Ok(Path { simulator: self, rng, state: start, started: false })
    }

    #[inline(always)]
    fn step_with(&self, from: usize, bits: u64) -> usize {
        let (start, offset) = self.choose(from, bits);
        self.storage.column(start, offset)
    }

    /// Where the row of a state in range begins, and the entry in it that 64 random bits choose.
    #[inline(always)]
    pub(super) fn choose(&self, from: usize, bits: u64) -> (usize, usize) {
        let (span, cells) = (self.storage.span(from), S::flat(&self.cells));
        // The whole part picks a cell, and the fraction decides between it and its alias.
        let length = if S::SPARSE { span.len() } else { self.states() };
        let scaled = u128::from(bits) * length as u128;
        let (drawn, fraction) = ((scaled >> 64) as usize, scaled as u64);
        let cell = cells.at(span.start + drawn);
        let (kept, alias) = (fraction | self.mask < cell, (cell & self.mask) as usize);
        let offset = match cells.len() <= CACHED_CELLS {
            true => select_unpredictable(kept, drawn, alias),
            // A true branch lets the processor guess, and fetch for the next steps while it waits.
            false if kept => drawn,
            false => black_box(alias),
        };
        (span.start, offset)
    }
}

impl<S: Storage, R: Rng> Iterator for Path<'_, S, R> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if core::mem::replace(&mut self.started, true) {
            self.state = self.simulator.step_with(self.state, self.rng.next_u64());
        }
        Some(self.state)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}
