//! Where counts are kept. The caller bounds their total, so no cell can overflow.

#[cfg(feature = "alloc")]
use alloc::{collections::BTreeMap, vec, vec::Vec};

use core::fmt::Debug;

use super::storage::Slots;

/// Counts by pair of states. Every method takes the number of states, and states in range.
pub trait Cells: Clone + Debug + Send + Sync + 'static {
    fn empty(states: usize) -> Self;
    /// Adds `(from, to, count)` modulo 2⁶⁴, so that adding `u64::MAX` takes one back.
    fn adder(&mut self, states: usize) -> impl FnMut(usize, usize, u64);
    fn count(&self, states: usize, from: usize, to: usize) -> u64;
    /// The cells of one row, in order. Some may be 0.
    fn row(&self, states: usize, from: usize) -> impl Iterator<Item = (usize, u64)> + Clone;
}

impl<const N: usize> Cells for [[u64; N]; N] {
    fn empty(_: usize) -> Self {
        [[0; N]; N]
    }

    #[inline]
    fn adder(&mut self, _: usize) -> impl FnMut(usize, usize, u64) {
        |from, to, count| self.as_flattened_mut().update(from * N + to, |c| c.wrapping_add(count))
    }

    fn count(&self, _: usize, from: usize, to: usize) -> u64 {
        self.as_flattened().at(from * N + to)
    }

    fn row(&self, _: usize, from: usize) -> impl Iterator<Item = (usize, u64)> + Clone {
        self.get(from).map_or(&[][..], |row| row).iter().copied().enumerate()
    }
}

/// A dense table whose low bits lie apart, so that counting touches half of the memory.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug)]
pub struct Split {
    low: Vec<u32>,
    /// The rest of each count, and empty until one passes `u32::MAX`.
    high: Vec<u64>,
}

/// 0 while no count has needed one.
#[cfg(feature = "alloc")]
#[inline]
fn high_part(high: &[u64], cell: usize) -> u64 {
    high.get(cell).copied().unwrap_or(0)
}

#[cfg(feature = "alloc")]
impl Cells for Split {
    fn empty(states: usize) -> Self {
        Self { low: vec![0; states * states], high: Vec::new() }
    }

    #[inline]
    fn adder(&mut self, states: usize) -> impl FnMut(usize, usize, u64) {
        #[cold]
        fn carry(high: &mut Vec<u64>, cells: usize, cell: usize, amount: u64) {
            // Taking a count back usually carries nothing.
            if amount != 0 {
                high.resize(cells, 0);
                high[cell] = high[cell].wrapping_add(amount);
            }
        }
        let (low, high) = (self.low.as_mut_slice(), &mut self.high);
        #[inline(always)]
        move |from, to, count| {
            let cell = from * states + to;
            let carried;
            (low[cell], carried) = low[cell].overflowing_add(count as u32);
            if carried || count >> 32 > 0 {
                carry(
                    high,
                    low.len(),
                    cell,
                    (count >> 32 << 32).wrapping_add(u64::from(carried) << 32),
                );
            }
        }
    }

    #[inline]
    fn count(&self, states: usize, from: usize, to: usize) -> u64 {
        high_part(&self.high, from * states + to) + u64::from(self.low[from * states + to])
    }

    #[inline]
    fn row(&self, states: usize, from: usize) -> impl Iterator<Item = (usize, u64)> + Clone {
        let cells = from * states..(from + 1) * states;
        let high = self.high.get(cells.clone()).unwrap_or_default();
        self.low[cells]
            .iter()
            .enumerate()
            .map(|(to, &low)| (to, high_part(high, to) + u64::from(low)))
    }
}

#[cfg(feature = "alloc")]
impl Cells for BTreeMap<(u32, u32), u64> {
    fn empty(_: usize) -> Self {
        Self::new()
    }

    fn adder(&mut self, _: usize) -> impl FnMut(usize, usize, u64) {
        |from, to, count| {
            let cell = self.entry((from as u32, to as u32)).or_default();
            *cell = cell.wrapping_add(count);
            if *cell == 0 {
                self.remove(&(from as u32, to as u32));
            }
        }
    }

    fn count(&self, _: usize, from: usize, to: usize) -> u64 {
        self.get(&(from as u32, to as u32)).copied().unwrap_or(0)
    }

    fn row(&self, _: usize, from: usize) -> impl Iterator<Item = (usize, u64)> + Clone {
        let row = self.range((from as u32, 0)..=(from as u32, u32::MAX));
        row.map(|(&(_, to), &count)| (to as usize, count))
    }
}
