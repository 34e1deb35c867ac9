//! Where the entries of a square table lie. Algorithms see every storage as flat slices.

use core::fmt::Debug;
use core::ops::{IndexMut, Range};

use super::Error;
use super::cells::Cells;
use super::error::{ensure, same_size, within};
use crate::Scalar;

/// The most states of a dense matrix, which then takes 800 MB in `f64`.
pub const MAX_DENSE_STATES: usize = 10_000;

/// The most states of a sparse matrix, and the most entries of a sparse product or pair chain.
pub const MAX_SPARSE_SIZE: usize = 100_000_000;

/// Plain data.
pub trait PlainData: Clone + Debug + PartialEq + Send + Sync + 'static {}
impl<T: Clone + Debug + PartialEq + Send + Sync + 'static> PlainData for T {}

/// What a buffer can hold.
pub trait Item: PlainData + Copy {}
impl<T: PlainData + Copy> Item for T {}

/// An array or a `Vec`.
pub trait Buffer<T>: PlainData {
    fn filled(length: usize, fill: T) -> Self;
}

impl<T: Item, const N: usize> Buffer<T> for [T; N] {
    fn filled(_: usize, fill: T) -> Self {
        [fill; N]
    }
}

/// How a matrix is kept: [`Fixed`], `Dense` or `Sparse`.
pub trait Storage: Layout {
    /// One value for each state: an array for [`Fixed`], and otherwise a `Vec`.
    type Vector<T: Item>: Buffer<T> + AsRef<[T]> + AsMut<[T]> + IndexMut<usize, Output = T>;
    /// The storage for a subset of the states: `Sparse` for `Sparse`, and otherwise `Dense`.
    #[cfg(feature = "alloc")]
    type Subset: Storage;
}

/// The private part of a [`Storage`].
pub trait Layout: PlainData {
    type Entries<T: Item>: PlainData;
    type Cells: Cells;
    type Window: PlainData + AsRef<[u32]> + AsMut<[u32]>;
    const HEAP: bool;
    const SPARSE: bool;
    const MAX_LAG: usize;

    /// Refuses a number of states that this storage cannot hold.
    fn admit(states: usize) -> Result<(), Error>;
    /// Sums entries, which lie in range, into a table of admitted size.
    fn collect<F: Scalar>(
        states: usize,
        entries: impl Iterator<Item = (usize, usize, F)>,
    ) -> (Self, Self::Entries<F>);

    // A fixed buffer may be longer than was asked for.
    fn vector<T: Item>(length: usize, fill: T) -> <Self as Storage>::Vector<T>
    where
        Self: Storage,
    {
        Buffer::filled(length, fill)
    }
    fn entries<T: Item>(length: usize, fill: T) -> Self::Entries<T>;
    fn window(length: usize) -> Self::Window;
    fn flat<T: Item>(entries: &Self::Entries<T>) -> &[T];
    fn flat_mut<T: Item>(entries: &mut Self::Entries<T>) -> &mut [T];

    fn states(&self) -> usize;

    /// Where a row lies among the entries.
    #[inline]
    fn span(&self, row: usize) -> Range<usize> {
        row * self.states()..(row + 1) * self.states()
    }

    /// The column of the entry at `offset` in the row that begins at `start`.
    #[inline]
    fn column(&self, _start: usize, offset: usize) -> usize {
        offset
    }

    /// Where an entry lies, if it is kept.
    #[inline]
    fn slot(&self, row: usize, column: usize) -> Option<usize> {
        (row.max(column) < self.states()).then(|| row * self.states() + column)
    }
}

/// `N` states, known at compile time. Nothing is allocated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fixed<const N: usize>;

impl<const N: usize> Storage for Fixed<N> {
    type Vector<T: Item> = [T; N];
    #[cfg(feature = "alloc")]
    type Subset = super::Dense;
}

impl<const N: usize> Layout for Fixed<N> {
    type Entries<T: Item> = [[T; N]; N];
    type Cells = [[u64; N]; N];
    type Window = [u32; 16];
    const HEAP: bool = false;
    const SPARSE: bool = false;
    const MAX_LAG: usize = 16;

    fn admit(states: usize) -> Result<(), Error> {
        admit_dense(states)?;
        same_size(N, states)
    }

    fn collect<F: Scalar>(
        _: usize,
        entries: impl Iterator<Item = (usize, usize, F)>,
    ) -> (Self, [[F; N]; N]) {
        collect_dense(Self, entries)
    }

    fn entries<T: Item>(_: usize, fill: T) -> [[T; N]; N] {
        [[fill; N]; N]
    }

    fn window(_: usize) -> [u32; 16] {
        [0; 16]
    }

    fn flat<T: Item>(entries: &[[T; N]; N]) -> &[T] {
        entries.as_flattened()
    }

    fn flat_mut<T: Item>(entries: &mut [[T; N]; N]) -> &mut [T] {
        entries.as_flattened_mut()
    }

    fn states(&self) -> usize {
        N
    }
}

pub(super) fn admit_dense(states: usize) -> Result<(), Error> {
    ensure(states > 0, Error::Empty)?;
    within("states of a dense matrix", states, MAX_DENSE_STATES)
}

pub(super) fn collect_dense<F: Scalar, S: Storage>(
    storage: S,
    entries: impl Iterator<Item = (usize, usize, F)>,
) -> (S, S::Entries<F>) {
    let states = storage.states();
    let mut table = S::entries(states * states, F::lit(0.0));
    let flat = S::flat_mut(&mut table);
    entries.for_each(|(x, y, value)| flat.update(x * states + y, |sum| sum + value));
    (storage, table)
}

/// An index out of range is a bug of this module. It panics wherever tests and fuzzers can run, and
/// not on bare metal, so that firmware links with no path to a panic.
#[inline(always)]
fn check_index(index: usize, length: usize) {
    assert!(cfg!(target_os = "none") || index < length, "a state's index is out of range");
}

/// Indexing by [`check_index`].
pub(super) trait Slots<T: Copy>: AsRef<[T]> {
    #[inline(always)]
    fn at(&self, index: usize) -> T
    where
        T: Default,
    {
        check_index(index, self.as_ref().len());
        self.as_ref().get(index).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn update(&mut self, index: usize, change: impl FnOnce(T) -> T)
    where
        Self: AsMut<[T]>,
    {
        check_index(index, self.as_ref().len());
        if let Some(slot) = self.as_mut().get_mut(index) {
            *slot = change(*slot);
        }
    }

    #[inline(always)]
    fn set(&mut self, index: usize, value: T)
    where
        Self: AsMut<[T]>,
    {
        self.update(index, |_| value);
    }
}

impl<T: Copy, V: AsRef<[T]> + ?Sized> Slots<T> for V {}

/// A vector with one value for each state.
pub(super) fn tabulate<T: Item, S: Storage>(
    states: usize,
    fill: T,
    value: impl FnMut(usize) -> T,
) -> S::Vector<T> {
    let mut vector = S::vector(states, fill);
    vector.as_mut().iter_mut().zip((0..states).map(value)).for_each(|(slot, value)| *slot = value);
    vector
}

#[test]
#[should_panic(expected = "out of range")]
fn a_bad_index_is_no_zero() {
    [1.0, 2.0].at(2);
}
