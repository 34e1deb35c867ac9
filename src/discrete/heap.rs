//! The storages of run-time size.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::Error;
use super::error::{ensure, within};
use super::storage::{Buffer, Item, Layout, MAX_SPARSE_SIZE, Storage, admit_dense, collect_dense};
use crate::Scalar;

/// Every entry is kept, for up to [`MAX_DENSE_STATES`](super::MAX_DENSE_STATES) states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dense {
    states: usize,
}

/// Only positive entries are kept, for up to [`MAX_SPARSE_SIZE`] states.
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse {
    /// Where each row begins, and where the last one ends.
    starts: Vec<usize>,
    /// Increasing within each row.
    columns: Vec<u32>,
}

impl<T: Item> Buffer<T> for Vec<T> {
    fn filled(length: usize, fill: T) -> Self {
        vec![fill; length]
    }
}

impl Storage for Dense {
    type Vector<T: Item> = Vec<T>;
    type Subset = Self;
}

impl Storage for Sparse {
    type Vector<T: Item> = Vec<T>;
    type Subset = Self;
}

macro_rules! buffers_on_the_heap {
    () => {
        type Entries<T: Item> = Vec<T>;
        type Window = Vec<u32>;
        const HEAP: bool = true;
        const MAX_LAG: usize = 10_000_000;

        fn entries<T: Item>(length: usize, fill: T) -> Vec<T> {
            vec![fill; length]
        }

        fn window(length: usize) -> Vec<u32> {
            vec![0; length]
        }

        fn flat<T: Item>(entries: &Vec<T>) -> &[T] {
            entries
        }

        fn flat_mut<T: Item>(entries: &mut Vec<T>) -> &mut [T] {
            entries
        }
    };
}

impl Layout for Dense {
    buffers_on_the_heap!();
    type Cells = super::cells::Split;
    const SPARSE: bool = false;

    fn admit(states: usize) -> Result<(), Error> {
        admit_dense(states)
    }

    fn collect<F: Scalar>(
        states: usize,
        entries: impl Iterator<Item = (usize, usize, F)>,
    ) -> (Self, Vec<F>) {
        collect_dense(Self { states }, entries)
    }

    #[inline]
    fn states(&self) -> usize {
        self.states
    }
}

impl Layout for Sparse {
    buffers_on_the_heap!();
    type Cells = BTreeMap<(u32, u32), u64>;
    const SPARSE: bool = true;

    fn admit(states: usize) -> Result<(), Error> {
        ensure(states > 0, Error::Empty)?;
        within("states of a sparse matrix", states, MAX_SPARSE_SIZE)
    }

    fn collect<F: Scalar>(
        states: usize,
        entries: impl Iterator<Item = (usize, usize, F)>,
    ) -> (Self, Vec<F>) {
        let nonzero = entries.filter(|entry| entry.2 != F::lit(0.0));
        let mut entries: Vec<_> = nonzero.map(|(x, y, p)| ((x as u32, y as u32), p)).collect();
        // Stable, so that repeated entries add up in the same order as in a dense table.
        entries.sort_by_key(|&((x, y), _)| u64::from(x) << 32 | u64::from(y));
        entries.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());

        let mut starts = vec![0; states + 1];
        entries.iter().for_each(|&((x, _), _)| starts[x as usize + 1] += 1);
        (0..states).for_each(|x| starts[x + 1] += starts[x]);
        let (columns, values) = entries.into_iter().map(|((_, y), p)| (y, p)).unzip();
        (Self { starts, columns }, values)
    }

    #[inline]
    fn states(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    #[inline]
    fn column(&self, start: usize, offset: usize) -> usize {
        self.columns[start + offset] as usize
    }

    #[inline]
    fn slot(&self, row: usize, column: usize) -> Option<usize> {
        let span = (row.max(column) < self.states()).then(|| self.span(row))?;
        Some(span.start + self.columns[span].binary_search(&(column as u32)).ok()?)
    }
}
