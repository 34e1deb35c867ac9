//! Counts that forget, for watching a chain whose behaviour may change.

use super::error::{in_range, parameter};
use super::{Fixed, Matrix, Table};
use crate::{Error, Real};

/// The longest window. Beyond it, rounding in `f32` would change the rate of forgetting.
const MAX_WINDOW: u32 = 1 << 18;

/// The integer in which [`FadingCounts`] keeps each cell: `u8`, `u16` or `u32`.
pub trait Counter: Copy + Default + Into<u32> + TryFrom<u32> + sealed::Limit {}

mod sealed {
    pub trait Limit {
        /// The most that a cell holds.
        const LIMIT: u32;
    }
}

macro_rules! counters {
    ($($integer:ty: $limit:expr),*) => {$(
        impl Counter for $integer {}
        impl sealed::Limit for $integer {
            const LIMIT: u32 = $limit;
        }
    )*};
}
counters!(u8: 0xff, u16: 0xffff, u32: 0x7fff_ffff);

/// Counts of the transitions among `N` states, in which one that lies k transitions back has the
/// weight (1 − 1/window)ᵏ. So they add up to about the window, and never overflow.
///
/// A cell is a `C`, and nothing is allocated: 32 states take 1 KB in `u8`, 2 KB in `u16` and 4 KB in
/// `u32`. A narrow counter rounds more, so keep the window well below its limit.
/// Results are in `f32`.
///
/// ```
/// use regenmc::discrete::FadingCounts;
///
/// let mut counts = FadingCounts::<3, u16>::new(100)?;
/// for state in [0, 1].into_iter().cycle().take(500) {
///     counts.push(state)?;
/// }
/// // After state 1, state 0 is expected and state 2 is not.
/// assert!(counts.surprise(1, 0)? < 0.02);
/// assert!(counts.push(2)?.is_some_and(|surprise| surprise > 5.0));
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct FadingCounts<const N: usize, C = u16> {
    cells: [[C; N]; N],
    /// What the last transition was worth in a cell. It grows, so that no cell has to shrink until
    /// one is full.
    unit: f32,
    growth: f32,
    /// What rounding has kept from the cells, or given them too much.
    carry: f32,
    prior: f32,
    last: Option<u32>,
}

impl<const N: usize, C: Counter> FadingCounts<N, C> {
    /// No transitions yet, and a memory of about `window` of them.
    ///
    /// # Errors
    /// If `window` is below 2, or above 127 for `u8`, 32,767 for `u16` and 262,144 for `u32`.
    pub fn new(window: u32) -> Result<Self, Error> {
        const { assert!(N > 0, "counts need at least one state") };
        let fits = (2..=MAX_WINDOW.min(C::LIMIT / 2)).contains(&window);
        parameter(fits, "the window", "from 2 to 127 in u8, 32767 in u16 and 262144 in u32")?;
        Ok(Self {
            cells: [[C::default(); N]; N],
            unit: (C::LIMIT / 4) as f32,
            growth: 1.0 / (window - 1) as f32,
            carry: 0.0,
            prior: 1.0 / N as f32,
            last: None,
        })
    }

    /// Sets the count that is added to every cell before a probability is taken, so that a new
    /// transition is possible. By default it is 1/`N`.
    ///
    /// # Errors
    /// If `prior` is not from 10⁻²⁰ to 10²⁰.
    pub fn set_prior(&mut self, prior: f32) -> Result<(), Error> {
        parameter((1e-20..=1e20).contains(&prior), "the prior", "from 1e-20 to 1e20")?;
        self.prior = prior;
        Ok(())
    }

    /// Continues the path by one state, and gives the [`surprise`](Self::surprise) of that transition
    /// before it was counted. The first state of a path has none.
    ///
    /// It reads one row. About once in 0.7 windows it also halves every cell.
    ///
    /// # Errors
    /// If `state` is out of range. Nothing has then changed.
    pub fn push(&mut self, state: usize) -> Result<Option<f32>, Error> {
        in_range(state, 0, N)?;
        let Some(from) = self.last.replace(state as u32) else { return Ok(None) };
        let surprise = self.surprise(from as usize, state)?;
        self.unit += self.unit * self.growth;
        // The unit has at most doubled, so a few halvings make room for it.
        for _ in 0..4 {
            let worth = self.unit + self.carry;
            let whole = (worth + 0.5) as u32;
            let cell = self.cells.get_mut(from as usize).and_then(|row| row.get_mut(state));
            if let Some(cell) = cell
                && let sum = whole.saturating_add((*cell).into())
                && let (true, Ok(sum)) = (sum <= C::LIMIT, C::try_from(sum))
            {
                (*cell, self.carry) = (sum, worth - whole as f32);
                break;
            }
            self.halve();
        }
        Ok(Some(surprise))
    }

    fn halve(&mut self) {
        for cell in self.cells.as_flattened_mut() {
            // Ties go to the even number, which has no bias and lets a 1 vanish.
            let count: u32 = (*cell).into();
            *cell = C::try_from((count + (count >> 1 & 1)) >> 1).unwrap_or_default();
        }
        (self.unit, self.carry) = (0.5 * self.unit, 0.5 * self.carry);
    }

    /// Ends the path, or marks a gap in it: no transition is counted across this point.
    pub fn end_path(&mut self) {
        self.last = None;
    }

    /// The faded count of transitions `from` one state `to` another, or 0 out of range.
    pub fn get(&self, from: usize, to: usize) -> f32 {
        let cell = self.cells.get(from).and_then(|row| row.get(to));
        cell.map_or(0.0, |&count| count.into() as f32 / self.unit)
    }

    /// The faded count of transitions `from` a state, or 0 out of range.
    pub fn departures(&self, from: usize) -> f32 {
        let row = self.cells.get(from).into_iter().flatten();
        row.fold(0.0, |sum, &count| sum + count.into() as f32) / self.unit
    }

    /// −ln of the probability that [`to_matrix`](Self::to_matrix) gives a transition, in nats. While
    /// the chain stays the same, its mean is near the chain's entropy rate; a change raises it.
    ///
    /// # Errors
    /// If a state is out of range.
    pub fn surprise(&self, from: usize, to: usize) -> Result<f32, Error> {
        in_range(from.max(to), 0, N)?;
        let all = self.departures(from) + N as f32 * self.prior;
        Ok(Real::ln(all / (self.get(from, to) + self.prior)))
    }

    /// The transition matrix of the counts with the prior added. A state that has not been left for
    /// many windows has a uniform row again.
    ///
    /// # Errors
    /// If `N` is above [`MAX_DENSE_STATES`](super::MAX_DENSE_STATES).
    pub fn to_matrix(&self) -> Result<Matrix<f32, Fixed<N>>, Error> {
        let row = |from| core::array::from_fn(|to| self.get(from, to) + self.prior);
        Matrix::normalized(Table::new(core::array::from_fn(row))?)
    }
}
