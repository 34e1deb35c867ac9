//! A sign test on the steps of a statistic, each weighted by its length.
//!
//! If a step is as likely as its reverse then, given the lengths, the signs are fair coins. By
//! Hoeffding's inequality the sum of the steps d exceeds √(2·Σd²·ln(2/α)) with probability at most
//! α. That still holds if the trials end at a time that depends on the lengths alone.
//!
//! If the kernel keeps the law tilted by exp(θx) instead, the sum is near θ·Σd²/2, and the mean of
//! x is off by θ times its variance.

use libm::sqrt;

use super::Failure;
use super::flows::PILOT;

/// The pilot draws at each end, 2%, that are clamped so that a heavy tail does not drown the test.
const CLAMPED: usize = PILOT / 50;
/// A normal draw exceeds this about once in a thousand.
const POWER: f64 = 3.1;

/// The steps of one statistic, in standard deviations.
pub(super) struct Drift {
    range: (f64, f64),
    unit: f64,
    sum: f64,
    squares: f64,
}

impl Drift {
    /// From sorted draws that take no part in the test.
    pub(super) fn new(pilot: &[f64; PILOT]) -> Self {
        let (low, high) = (pilot[CLAMPED], pilot[PILOT - 1 - CLAMPED]);
        let shares = pilot.map(|x| (x.max(low).min(high) - low) / (high - low));
        let mean = shares.iter().sum::<f64>() / PILOT as f64;
        let variance = shares.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / PILOT as f64;
        Self { range: (low, high), unit: sqrt(variance) * (high - low), sum: 0.0, squares: 0.0 }
    }

    /// Whether the statistic has a spread to measure steps in. One that has none is left to the
    /// tests of ranges.
    pub(super) fn varies(&self) -> bool {
        self.unit.is_normal()
    }

    pub(super) fn add(&mut self, pair: [f64; 2]) {
        if self.varies() {
            let [from, to] = pair.map(|x| x.max(self.range.0).min(self.range.1));
            let step = (to - from) / self.unit;
            (self.sum, self.squares) = (self.sum + step, self.squares + step * step);
        }
    }

    /// The smallest tilt that would have shown 999 times in 1,000. `limit` is 2·ln(2/α).
    pub(super) fn resolution(&self, limit: f64) -> f64 {
        2.0 * (sqrt(limit) + POWER) / sqrt(self.squares)
    }

    pub(super) fn test<X>(&self, statistic: usize, limit: f64) -> Result<(), Failure<X>> {
        match self.sum * self.sum > limit * self.squares {
            true => Err(Failure::Drift { statistic, shift: 2.0 * self.sum / self.squares }),
            false => Ok(()),
        }
    }
}
