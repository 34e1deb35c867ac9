//! Counts in bins of equal width.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::{Column, memory};
use crate::AnyError;
use crate::real::Scalar;

/// Counts in bins of equal width, in constant memory, so it also suits streamed draws.
///
/// A bin holds its lower edge, and the last also its upper edge.
///
/// ```
/// use regenmc::estimate::Histogram;
///
/// let mut histogram = Histogram::new(2, 0.0..=1.0)?;
/// for x in [0.1, 0.5, 1.0, 7.0] {
///     histogram.add(x);
/// }
/// assert_eq!((histogram.counts(), histogram.outside()), (&[1, 2][..], 1));
/// assert_eq!(histogram.densities(), [0.5, 1.0]);
/// # Ok::<(), regenmc::AnyError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    edges: Vec<f64>,
    counts: Vec<u64>,
    outside: u64,
    per_width: f64,
}

impl Histogram {
    /// The most bins that a histogram may have.
    pub const MAX_BINS: usize = 1 << 20;

    /// An empty histogram.
    ///
    /// # Errors
    /// Unless there are 1 to [`MAX_BINS`](Self::MAX_BINS) bins with distinct, finite edges.
    pub fn new(bins: usize, range: RangeInclusive<f64>) -> Result<Self, AnyError> {
        let (low, high) = range.into_inner();
        if (1..=Self::MAX_BINS).contains(&bins) {
            let width = (high - low) / bins as f64;
            let edges = (0..bins).map(|i| low + i as f64 * width).chain([high]);
            let edges = memory::collect(bins + 1, edges)?;
            let per_width = 1.0 / width;
            if per_width.is_finite() && edges.is_sorted_by(|a, b| a < b) {
                let counts = memory::zeros(bins)?;
                return Ok(Self { edges, counts, outside: 0, per_width });
            }
        }
        Err(AnyError::InvalidBins { bins, limit: Self::MAX_BINS, low, high })
    }

    /// Counts one value. NaN counts as outside.
    #[inline]
    pub fn add<F: Scalar>(&mut self, value: F) {
        match self.bin(value.as_f64()) {
            Some(bin) => self.counts[bin] += 1,
            None => self.outside += 1,
        }
    }

    /// The edges, one more than there are bins.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// The number of values in each bin.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The number of values in no bin.
    pub fn outside(&self) -> u64 {
        self.outside
    }

    /// The density in each bin, as a share of all values, those outside included.
    pub fn densities(&self) -> Vec<f64> {
        let total = (self.counts.iter().sum::<u64>() + self.outside).max(1) as f64;
        self.counts.iter().map(|&count| count as f64 / total * self.per_width).collect()
    }

    #[inline]
    pub(crate) fn bin(&self, value: f64) -> Option<usize> {
        let last = self.counts.len() - 1;
        if !(self.edges[0]..=self.edges[last + 1]).contains(&value) {
            return None;
        }
        // Rounding may put the guess one bin off; the edges decide.
        let guess = (((value - self.edges[0]) * self.per_width) as usize).min(last);
        let up = guess < last && value >= self.edges[guess + 1];
        Some(guess + usize::from(up) - usize::from(value < self.edges[guess]))
    }
}

impl Column {
    /// The histogram from the smallest draw to the largest.
    ///
    /// # Errors
    /// As [`Histogram::new`], or if the draws are constant.
    pub fn histogram(&self, bins: usize) -> Result<Histogram, AnyError> {
        self.check_varies()?;
        self.histogram_in(bins, self.range())
    }

    /// The histogram over a chosen range.
    ///
    /// # Errors
    /// As [`Histogram::new`].
    pub fn histogram_in(
        &self,
        bins: usize,
        range: RangeInclusive<f64>,
    ) -> Result<Histogram, AnyError> {
        let mut histogram = Histogram::new(bins, range)?;
        self.values().iter().for_each(|&value| histogram.add(value));
        Ok(histogram)
    }
}
