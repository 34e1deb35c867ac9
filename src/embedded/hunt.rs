//! The hunt for a mode whose basin is too small for the count to reach.
//!
//! Of two modes the wider draws most climbs, and more so with each dimension. But a point of the
//! other's basin shows in one call, since the target there lies above the slopes of all known bells.

use super::gauge::Bell;
use crate::Scalar;
use crate::density::scale::squared_distance;
use crate::peak::{STRANGE, strangeness};

/// The points of one hunt, for each dimension.
const POINTS: usize = 64;

/// A screen of random points for the one that the known bells explain least.
#[derive(Clone, Debug)]
pub(super) struct Hunt<const D: usize, F> {
    left: usize,
    /// The strangest point so far with its log-density, and how strange it is.
    best: ([F; D], F),
    score: F,
}

impl<const D: usize, F: Scalar> Hunt<D, F> {
    /// In fewer dimensions the climbs alone seldom miss a mode, so firmware is spared this code.
    pub(super) const IS_NEEDED: bool = D > 2;

    pub(super) fn new() -> Self {
        let nowhere = ([F::lit(0.0); D], F::lit(f64::NEG_INFINITY));
        Self { left: POINTS * D, best: nowhere, score: F::lit(STRANGE) }
    }

    /// Takes the `value` at a `point`. After the last it gives the strangest with its value, which
    /// is −∞ if the `bells` explain them all.
    pub(super) fn see<'a>(
        &mut self,
        point: [F; D],
        value: F,
        bells: impl Iterator<Item = &'a Bell<D, F>>,
    ) -> Option<([F; D], F)> {
        let score = bells.fold(F::lit(f64::INFINITY), |least, bell| {
            let depth = F::lit(0.5) * squared_distance(&bell.scale, &point, &bell.top);
            least.min(strangeness(value - bell.value + depth, depth))
        });
        if score > self.score && score.is_finite() {
            (self.best, self.score) = ((point, value), score);
        }
        self.left = self.left.saturating_sub(1);
        (self.left == 0).then_some(self.best)
    }
}
