//! Counts on a countable space, whose states are met as the path goes.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::borrow::Borrow;

use super::error::{ensure, same_size};
use super::storage::Layout;
use super::{ChiSquared, Counts, Error, Sparse};

/// [`Counts`] for states with any ordered label, numbered in the order in which they first appear.
///
/// ```
/// use regenmc::discrete::LabelledCounts;
///
/// let mut weather = LabelledCounts::new();
/// for day in [Some("dry"), Some("wet"), None, Some("wet"), Some("wet")] {
///     match day {
///         Some(label) => weather.push(label)?,
///         None => weather.end_path(),
///     }
/// }
/// assert_eq!(weather.labels(), ["dry", "wet"]);
/// assert_eq!(weather.counts().get(1, 1), 1);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LabelledCounts<L> {
    labels: Vec<L>,
    states: BTreeMap<L, usize>,
    counts: Counts<Sparse>,
}

impl<L: Ord + Clone> Default for LabelledCounts<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Ord + Clone> LabelledCounts<L> {
    /// No states yet.
    pub fn new() -> Self {
        Self { labels: Vec::new(), states: BTreeMap::new(), counts: Counts::empty(0) }
    }

    /// Rebuilds a value from its [`labels`](Self::labels) and [`counts`](Self::counts). One with
    /// no labels is rebuilt by [`new`](Self::new) and [`with_lag`](Self::with_lag).
    ///
    /// # Errors
    /// If there is not exactly one distinct label for each state.
    pub fn from_parts(labels: Vec<L>, counts: Counts<Sparse>) -> Result<Self, Error> {
        same_size(counts.states(), labels.len())?;
        let mut states = BTreeMap::new();
        for (position, label) in labels.iter().enumerate() {
            let fresh = states.insert(label.clone(), position).is_none();
            ensure(fresh, Error::DuplicateLabel { position })?;
        }
        Ok(Self { labels, states, counts })
    }

    /// As [`Counts::with_lag`].
    ///
    /// # Errors
    /// If `lag` is 0 or above 10⁷, or transitions were already counted at another lag.
    pub fn with_lag(self, lag: usize) -> Result<Self, Error> {
        Ok(Self { counts: self.counts.with_lag(lag)?, ..self })
    }

    /// Continues the open path by one state.
    ///
    /// # Errors
    /// If there would be too many labels or transitions.
    pub fn push(&mut self, label: L) -> Result<(), Error> {
        match self.state(&label) {
            Some(state) => self.counts.push(state),
            None => {
                let state = self.labels.len();
                self.grow([label].into(), |counts| counts.push(state))
            }
        }
    }

    /// Ends the open path, or marks a gap in it.
    pub fn end_path(&mut self) {
        self.counts.end_path();
    }

    /// Adds the counts of other paths, matching states by label.
    ///
    /// # Errors
    /// If the lags differ, or there would be too many labels or transitions.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        let mut fresh = Vec::new();
        let mut number = |label: &L| {
            self.state(label).unwrap_or_else(|| {
                fresh.push(label.clone());
                self.labels.len() + fresh.len() - 1
            })
        };
        let states: Vec<_> = other.labels.iter().map(&mut number).collect();
        self.grow(fresh, |counts| counts.merge_as(&other.counts, |x| states[x]))
    }

    /// Tests whether these counts and `other` come from the same transition matrix, matching
    /// states by label.
    ///
    /// # Errors
    /// If a lag is not 1, or there is too little data for a test.
    pub fn homogeneity_test(&self, other: &Self) -> Result<ChiSquared, Error> {
        other.counts.require_lag(1)?;
        let mut second = Self { counts: Counts::empty(self.labels.len()), ..self.clone() };
        second.merge(other)?;
        let mut first = self.counts.clone();
        first.resize(second.labels.len());
        first.homogeneity_test(&second.counts)
    }

    /// The same counts, with the states renumbered in the order of their labels.
    ///
    /// # Errors
    /// None arises from counts that were built by this type.
    pub fn sorted(&self) -> Result<Self, Error> {
        let mut rank = alloc::vec![0; self.labels.len()];
        self.states.values().enumerate().for_each(|(place, &state)| rank[state] = place);
        let mut counts = Counts::empty(rank.len()).with_lag(self.counts.lag())?;
        counts.merge_as(&self.counts, |x| rank[x])?;
        let counts = counts.with_recent(self.counts.recent().map(|x| rank[x]))?;
        Self::from_parts(self.states.keys().cloned().collect(), counts)
    }

    /// The label of each state.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The state with this label, if it has appeared.
    pub fn state<Q: Ord + ?Sized>(&self, label: &Q) -> Option<usize>
    where
        L: Borrow<Q>,
    {
        self.states.get(label).copied()
    }

    /// The counts by state, from which every estimate is made.
    ///
    /// Another value numbers its labels in its own way, so combine two only through
    /// [`merge`](Self::merge) and [`homogeneity_test`](Self::homogeneity_test) on this type.
    pub fn counts(&self) -> &Counts<Sparse> {
        &self.counts
    }

    /// Updates the counts with room for `fresh` labels, which stay only if the update succeeds.
    fn grow(
        &mut self,
        fresh: Vec<L>,
        update: impl FnOnce(&mut Counts<Sparse>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let known = self.labels.len();
        Sparse::admit((known + fresh.len()).max(1))?;
        self.counts.resize(known + fresh.len());
        update(&mut self.counts).inspect_err(|_| self.counts.resize(known))?;
        self.states.extend(fresh.iter().cloned().zip(known..));
        self.labels.extend(fresh);
        Ok(())
    }
}
