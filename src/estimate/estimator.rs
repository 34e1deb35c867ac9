//! The accumulator, for a fixed number of quantities and no allocator.

use super::Estimate;
use super::tally::{Moments, Tally};
use crate::{Error, Scalar};

/// Estimates the means of `Q` quantities from independent tours, in constant memory.
///
/// [`Tours`](crate::Tours) fills one. It also takes tours from anywhere else:
///
/// ```
/// use regenmc::Estimator;
///
/// let mut estimator = Estimator::<1, f32>::new();
/// for tour in 0..1000 {
///     estimator.observe([if tour % 2 == 0 { 9999.0 } else { 10001.0 }])?;
///     estimator.end_tour();
/// }
/// let [mean] = estimator.means();
/// assert_eq!(mean.value, 10000.0);
/// assert!((mean.error? - 0.0316).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Estimator<const Q: usize, F = f64> {
    pub(crate) tally: Tally<F, [Moments<F>; Q]>,
    /// That of the teleport, if the tours come from one.
    pub(crate) log_c: Option<F>,
}

impl<const Q: usize, F: Scalar> Default for Estimator<Q, F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const Q: usize, F: Scalar> Estimator<Q, F> {
    /// An estimator that has seen nothing.
    #[inline(always)]
    pub fn new() -> Self {
        Self { tally: Tally::new([Moments::zero(); Q]), log_c: None }
    }

    /// Adds the quantities' values at one state to the current tour, of at most 2²⁴ states.
    #[inline]
    pub fn observe(&mut self, values: [F; Q]) -> Result<(), Error> {
        let index = values.iter().position(|value| !value.is_finite());
        Error::require(index.is_none(), "the quantity", index, "finite")?;
        let fits = self.tally.length.open < F::lit(super::MAX_TOUR.into());
        Error::require(fits, "a tour", None, "at most 2^24 steps long")?;
        self.tally.observe(&values, true);
        Ok(())
    }

    /// Ends the current tour, unless it is empty.
    #[inline]
    pub fn end_tour(&mut self) {
        self.tally.close(self.tally.length.open > F::lit(0.0));
    }

    /// Adds the tours of `other`, which must come from the same kernel with other randomness.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        let finished = self.tally.length.open + other.tally.length.open == F::lit(0.0);
        Error::require(finished, "the last tour", None, "finished before a merge")?;
        if other.tours() == 0 {
            return Ok(());
        }
        let same = self.log_c == other.log_c || self.tours() == 0;
        Error::require(same, "log c", None, "the same in merged estimators")?;
        self.log_c = other.log_c;
        self.tally.merge(&other.tally);
        Ok(())
    }

    /// The number of finished tours.
    pub fn tours(&self) -> u64 {
        self.tally.tours
    }

    /// The number of states observed.
    pub fn steps(&self) -> u64 {
        self.tally.steps
    }

    /// The mean of each quantity. Look once, at the end: running until an error bar appears would
    /// select the lucky runs.
    pub fn means(&self) -> [Estimate<F>; Q] {
        self.tally.quantities.each_ref().map(|moments| self.tally.mean(moments, false).checked())
    }

    /// log Z, if the tours come from a teleport.
    pub fn log_evidence(&self) -> Option<Estimate<F>> {
        Some(self.tally.log_evidence(self.log_c?).checked())
    }
}
