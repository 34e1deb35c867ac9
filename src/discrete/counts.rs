//! Streaming counts of transitions.

use super::cells::Cells;
use super::error::{ensure, in_range, parameter, same_size, within};
use super::storage::Slots;
#[cfg(feature = "alloc")]
use super::{Dense, Sparse};
use super::{Error, Fixed, Storage};

/// How often each transition was seen, in one or more paths.
///
/// Counts merge, and refuse an update that would wrap. A failed update changes nothing.
///
/// ```
/// use regenmc::discrete::Counts;
///
/// let mut counts = Counts::fixed::<3>();
/// counts.add_path(&[0, 1, 0, 2])?;
/// assert_eq!(counts.state_frequencies::<f32>()?, [1.0 / 3.0; 3]);
/// let estimate = counts.transition_frequencies::<f32>()?;
/// assert_eq!(estimate.as_array(), &[[0.0, 0.5, 0.5], [1.0, 0.0, 0.0], [0.0; 3]]);
///
/// // State 2 was never left, so a transition matrix takes a choice.
/// counts.to_matrix_with_absorbing::<f32>(&[2])?.classes();
/// # Ok::<(), regenmc::discrete::Error>(())
/// ```
///
/// P̂ itself is no transition matrix:
///
/// ```compile_fail,E0599
/// # let counts = regenmc::discrete::Counts::fixed::<3>();
/// counts.transition_frequencies::<f32>()?.classes();
/// # Ok::<(), regenmc::discrete::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Counts<S: Storage> {
    states: usize,
    cells: S::Cells,
    total: u64,
    lag: usize,
    /// The transitions that were given as entries, and whose lag has not been stated.
    unstated: u64,
    /// A ring of the last `held` states of the open path, to be written next at `cursor`.
    window: S::Window,
    held: usize,
    cursor: usize,
}

impl Counts<Fixed<0>> {
    /// No transitions yet among `N` states, with no allocation.
    pub const fn fixed<const N: usize>() -> Counts<Fixed<N>> {
        const { assert!(N > 0, "counts need at least one state") };
        let (cells, window) = ([[0; N]; N], [0; 16]);
        Counts { states: N, cells, total: 0, lag: 1, unstated: 0, window, held: 0, cursor: 0 }
    }
}

impl<const N: usize> Counts<Fixed<N>> {
    /// Counts given row by row.
    ///
    /// # Errors
    /// If there are no states, or the total passes `u64::MAX`.
    pub fn from_array(rows: [[u64; N]; N]) -> Result<Self, Error> {
        let row = |x| rows.row(N, x).map(move |(y, count)| (x, y, count));
        Self::from_entries(N, (0..N).flat_map(row))
    }
}

#[cfg(feature = "alloc")]
impl Counts<Dense> {
    /// No transitions yet, with a cell for each pair of states.
    ///
    /// # Errors
    /// If `states` is 0 or above [`MAX_DENSE_STATES`](super::MAX_DENSE_STATES).
    pub fn dense(states: usize) -> Result<Self, Error> {
        Self::from_entries(states, [])
    }
}

#[cfg(feature = "alloc")]
impl Counts<Sparse> {
    /// No transitions yet, with memory only for those that come.
    ///
    /// # Errors
    /// If `states` is 0 or above [`MAX_SPARSE_SIZE`](super::MAX_SPARSE_SIZE).
    pub fn sparse(states: usize) -> Result<Self, Error> {
        Self::from_entries(states, [])
    }

    pub(super) fn resize(&mut self, states: usize) {
        self.states = states;
    }
}

impl<S: Storage> Counts<S> {
    /// Counts in any storage from entries `(from, to, count)`. Repeated entries add up.
    ///
    /// With [`with_lag`](Self::with_lag) and [`with_recent`](Self::with_recent), this rebuilds
    /// counts exactly, even in the middle of a path:
    ///
    /// ```
    /// # use regenmc::discrete::Counts;
    /// let mut counts = Counts::fixed::<2>().with_lag(2)?;
    /// counts.extend(&[0, 1, 1])?;
    /// let copy = Counts::from_entries(counts.states(), counts.entries())?
    ///     .with_lag(counts.lag())?
    ///     .with_recent(counts.recent())?;
    /// assert_eq!(counts, copy);
    /// # Ok::<(), regenmc::discrete::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the storage cannot hold `states`, an entry is out of range, or the total passes
    /// `u64::MAX`.
    pub fn from_entries(
        states: usize,
        entries: impl IntoIterator<Item = (usize, usize, u64)>,
    ) -> Result<Self, Error> {
        S::admit(states)?;
        let mut counts = Self::empty(states);
        for (position, (from, to, count)) in entries.into_iter().enumerate() {
            in_range(from.max(to), position, states)?;
            counts.total = counts.total_with(count)?;
            counts.cells.adder(states)(from, to, count);
        }
        Ok(Self { unstated: counts.total, ..counts })
    }

    pub(super) fn empty(states: usize) -> Self {
        let (cells, window) = (S::Cells::empty(states), S::window(1));
        Self { states, cells, total: 0, lag: 1, unstated: 0, window, held: 0, cursor: 0 }
    }

    /// Counts every pair (Xₖ, Xₖ₊ₗ) at lag l. Call it before adding paths. Counts from
    /// [`from_entries`](Self::from_entries) or an array are taken to be at that lag. Ends the open
    /// path.
    ///
    /// # Errors
    /// If `lag` is 0, or above 16 for [`Fixed`] counts and 10⁷ for others; or if transitions were
    /// already counted at another lag.
    pub fn with_lag(self, lag: usize) -> Result<Self, Error> {
        parameter(lag > 0, "`lag`", "at least 1")?;
        within("steps of lag", lag, S::MAX_LAG)?;
        ensure(
            lag == self.lag || self.total == self.unstated,
            Error::LateLag { counted: self.lag },
        )?;
        Ok(Self { lag, unstated: 0, window: S::window(lag), held: 0, cursor: 0, ..self })
    }

    /// Reopens a path whose last states were `recent`, without counting them again.
    ///
    /// # Errors
    /// If a state is out of range, or there are more than the lag.
    pub fn with_recent(mut self, recent: impl IntoIterator<Item = usize>) -> Result<Self, Error> {
        self.end_path();
        for (position, state) in recent.into_iter().enumerate() {
            in_range(state, position, self.states)?;
            parameter(position < self.lag, "`recent`", "no longer than the lag")?;
            self.remember(state);
        }
        Ok(self)
    }

    /// Continues the open path by one state.
    ///
    /// # Errors
    /// If `state` is out of range, or the total would pass `u64::MAX`.
    #[inline]
    pub fn push(&mut self, state: usize) -> Result<(), Error> {
        in_range(state, 0, self.states)?;
        if self.held == self.lag {
            self.total = self.total_with(1)?;
            self.cells.adder(self.states)(self.window.at(self.cursor) as usize, state, 1);
        }
        self.remember(state);
        Ok(())
    }

    /// Continues the open path by states of any integer type. Much faster than pushing each.
    ///
    /// # Errors
    /// As [`push`](Self::push), with the position in `states`.
    pub fn extend<X: Copy + TryInto<usize>>(&mut self, states: &[X]) -> Result<(), Error> {
        let index = |&state: &X| state.try_into().unwrap_or(usize::MAX);
        let total = self.total_with((self.held + states.len()).saturating_sub(self.lag) as u64)?;
        let (head, tail) = states.split_at_checked(self.lag).unwrap_or((states, &[]));
        let size = self.states;
        head.iter().enumerate().try_for_each(|(position, x)| in_range(index(x), position, size))?;

        // A long path is read once, and the count undone if it proves bad.
        let mut add = self.cells.adder(size);
        if let Some(bad) = first_failure(states, tail, |from, to| {
            (index(to) < size).then(|| add(index(from), index(to), 1)).is_some()
        }) {
            states.iter().zip(tail).take(bad).for_each(|(x, y)| add(index(x), index(y), u64::MAX));
            return Err(Error::StateOutOfRange { position: self.lag + bad, states: size });
        }
        drop(add);
        // Only the head pairs with states from before this call.
        head.iter().try_for_each(|state| self.push(index(state)))?;
        tail.iter().skip(tail.len().saturating_sub(self.lag)).for_each(|x| self.remember(index(x)));
        self.total = total;
        Ok(())
    }

    /// Ends the open path, or marks a gap in it: no transition is counted across this point.
    pub fn end_path(&mut self) {
        self.held = 0;
    }

    /// Counts a whole path of its own. The open path ends.
    ///
    /// # Errors
    /// As [`extend`](Self::extend).
    pub fn add_path<X: Copy + TryInto<usize>>(&mut self, path: &[X]) -> Result<(), Error> {
        let held = core::mem::take(&mut self.held);
        let outcome = self.extend(path);
        self.held = if outcome.is_ok() { 0 } else { held };
        outcome
    }

    /// Adds the counts of other paths. The open path here stays open.
    ///
    /// # Errors
    /// If the sizes or lags differ, or the total would pass `u64::MAX`.
    pub fn merge<T: Storage>(&mut self, other: &Counts<T>) -> Result<(), Error> {
        same_size(self.states, other.states)?;
        self.merge_as(other, |state| state)
    }

    pub(super) fn merge_as<T: Storage>(
        &mut self,
        other: &Counts<T>,
        rename: impl Fn(usize) -> usize,
    ) -> Result<(), Error> {
        other.require_lag(self.lag)?;
        self.total = self.total_with(other.total)?;
        let mut add = self.cells.adder(self.states);
        other.entries().for_each(|(x, y, count)| add(rename(x), rename(y), count));
        Ok(())
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.states
    }

    /// The number of steps between the two states of a transition.
    pub fn lag(&self) -> usize {
        self.lag
    }

    /// The number of transitions.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The number of transitions `from` one state `to` another, or 0 out of range.
    pub fn get(&self, from: usize, to: usize) -> u64 {
        if from.max(to) < self.states { self.cells.count(self.states, from, to) } else { 0 }
    }

    /// The number of transitions `from` a state, or 0 out of range.
    pub fn departures(&self, from: usize) -> u64 {
        if from < self.states { self.row(from).map(|cell| cell.1).sum() } else { 0 }
    }

    /// The positive counts `(from, to, count)`, in order.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, u64)> + Clone {
        let row = |x| self.row(x).filter(|cell| cell.1 > 0).map(move |(y, count)| (x, y, count));
        (0..self.states).flat_map(row)
    }

    /// The last states of the open path, oldest first: as many as the lag, or fewer.
    pub fn recent(&self) -> impl Iterator<Item = usize> + Clone {
        (1..=self.held).rev().map(|age| {
            let slot = self.cursor.checked_sub(age).unwrap_or(self.cursor + self.lag - age);
            self.window.at(slot) as usize
        })
    }

    /// The cells of a row in range. Some may be 0.
    pub(super) fn row(&self, from: usize) -> impl Iterator<Item = (usize, u64)> + Clone {
        self.cells.row(self.states, from)
    }

    pub(super) fn require_lag(&self, expected: usize) -> Result<(), Error> {
        ensure(self.lag == expected, Error::LagMismatch { expected, found: self.lag })
    }

    pub(super) fn require_data(&self) -> Result<(), Error> {
        ensure(self.total > 0, Error::PathTooShort { needed: self.lag + 1 })
    }

    #[inline]
    fn total_with(&self, more: u64) -> Result<u64, Error> {
        self.total.checked_add(more).ok_or(Error::CountOverflow)
    }

    #[inline]
    fn remember(&mut self, state: usize) {
        self.window.set(self.cursor, state as u32);
        self.cursor = if self.cursor + 1 == self.lag { 0 } else { self.cursor + 1 };
        self.held = self.lag.min(self.held + 1);
    }
}

impl<S: Storage> PartialEq for Counts<S> {
    fn eq(&self, other: &Self) -> bool {
        (self.states, self.lag) == (other.states, other.lag)
            && self.entries().eq(other.entries())
            && self.recent().eq(other.recent())
    }
}

/// Visits the pairs (aᵢ, bᵢ) until one fails, where b is the shorter. Eight at a time is faster.
#[inline(always)]
fn first_failure<X>(a: &[X], b: &[X], mut visit: impl FnMut(&X, &X) -> bool) -> Option<usize> {
    let mut done = 0;
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        for i in 0..8 {
            if !visit(&a[i], &b[i]) {
                return Some(done + i);
            }
        }
        done += 8;
    }
    a.iter().zip(b).skip(done).position(|(a, b)| !visit(a, b)).map(|i| done + i)
}
