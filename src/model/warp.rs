//! Draws in the long tail of a coordinate, such as the logarithm of a scale that may be near 0.
//!
//! A chain wanders in such a tail, and a few long tours then decide an error bar. A [`Warp`] makes the
//! coordinate's marginal law about normal. That law is the mean of its conditional laws at some
//! typical points.

use alloc::vec;
use alloc::vec::Vec;

use libm::{exp, log, sinh, sqrt};

use super::target::Traced;
use crate::Real;
use crate::batch::{Erased, Evaluation};

/// The stops on a line, which fill the lanes. They lie at 1.2·sinh(0.3k) widths, and so reach 63.
const STOPS: usize = 32;
const SPACING: (f64, f64) = (1.2, 0.3);
/// The normal quantiles that a warp matches on each side, and the mass beyond them.
const NEAR: (f64, f64) = (1.0, 0.158_655);
const FAR: (f64, f64) = (4.0, 3.167_12e-5);
/// A warp that bends less than this, in widths, is not worth its operations.
const SLIGHT: f64 = 0.05;
/// The points that must show a bend before the others are asked.
const FIRST_POINTS: usize = 2;
/// The most operations for that.
const MOST: u64 = 2_000_000_000;
/// A coordinate is tied to others if its conditional variance is less than this share of the whole. A
/// warp would then bend a straight ridge.
const TIED: f64 = 0.3;

/// The map from z to centre + slope·z + skew·z² + bend·z·√(z² + 4). It rises, since bend > |skew|.
#[derive(Clone, Copy, Debug)]
pub(super) struct Warp {
    centre: f64,
    slope: f64,
    skew: f64,
    bend: f64,
}

impl Warp {
    /// The coordinate at `z`, and its derivative.
    pub(super) fn at<R: Real<Scalar = f64>>(self, z: R) -> (R, R) {
        let root = (z.square() + 4.0).sqrt();
        let gain = z * self.skew + root * self.bend + self.slope;
        (z * gain + self.centre, gain + z * (z / root * self.bend + self.skew))
    }

    /// About the z at which the coordinate is `u`.
    pub(super) fn inverse(self, u: f64) -> f64 {
        let mut step = sqrt((u - self.centre).abs() / (self.bend - self.skew.abs()));
        (0..24).fold(0.0, |z, _| {
            step /= 2.0;
            if self.at(z).0 < u { z + step } else { z - step }
        })
    }

    /// The warp through the quantiles of a law with these `masses` between `edges`, if it bends enough.
    fn matching(edges: &[f64], masses: &[f64]) -> Option<Self> {
        let below = |share| quantile(edges.iter(), masses.iter(), share);
        let above = |share| quantile(edges.iter().rev(), masses.iter().rev(), share);
        let [near, far] = [NEAR, FAR].map(|(z, share)| {
            let (low, high) = (below(share), above(share));
            ((high + low) / 2.0, (high - low) / (2.0 * z), z * z, sqrt(z * z + 4.0))
        });
        let skew = (far.0 - near.0) / (far.2 - near.2);
        let bend = ((far.1 - near.1) / (far.3 - near.3)).max(1.05 * skew.abs());
        let slope = (near.1 - bend * near.3).max(0.2 * near.1);
        (bend > SLIGHT * near.1 && slope.is_finite()).then_some(Self {
            centre: near.0 - skew * near.2,
            slope,
            skew,
            bend,
        })
    }

    /// The warp of coordinate `i`, from some typical `points` and about its conditional `width`.
    pub(super) fn fit(density: &Traced, points: &[Vec<f64>], i: usize, width: f64) -> Option<Self> {
        let count = points.len() as f64;
        let centre = points.iter().map(|point| point[i]).sum::<f64>() / count;
        let spread =
            sqrt(points.iter().map(|point| (point[i] - centre).square()).sum::<f64>() / count);
        let place = |k: f64| {
            centre + width.max(spread) * SPACING.0 * sinh(SPACING.1 * (k - STOPS as f64 / 2.0))
        };
        let edges: Vec<f64> = (0..=STOPS).map(|k| place(k as f64)).collect();
        let stops: Vec<f64> = (0..STOPS).map(|k| place(k as f64 + 0.5)).collect();
        let variance = |masses: &[f64]| {
            let mean = |of: &dyn Fn(f64) -> f64| {
                masses.iter().zip(&stops).map(|(mass, &u)| mass * of(u)).sum::<f64>()
                    / masses.iter().sum::<f64>()
            };
            let middle = mean(&|u| u);
            mean(&|u| (u - middle).square())
        };

        let (mut masses, mut conditional) = (vec![0.0; STOPS], 0.0);
        // Neighbours are much alike, so the last comes beside the first.
        let (last, others) = points.split_last()?;
        for (seen, point) in [last].into_iter().chain(others).enumerate() {
            if seen == FIRST_POINTS {
                Self::matching(&edges, &masses)?;
            }
            let mut line = point.repeat(STOPS);
            line.chunks_mut(point.len()).zip(&stops).for_each(|(row, &u)| row[i] = u);
            let values = density.values(&line);
            let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            // A NaN counts for nothing.
            let mass = |(value, cell): (&f64, &[f64])| {
                f64::max(exp(value - top), 0.0) * (cell[1] - cell[0])
            };
            let own: Vec<f64> = values.iter().zip(edges.windows(2)).map(mass).collect();
            let total: f64 = own.iter().sum();
            masses.iter_mut().zip(&own).for_each(|(sum, mass)| *sum += mass / total);
            conditional += variance(&own) / count;
        }
        Self::matching(&edges, &masses).filter(|_| conditional > TIED * variance(&masses))
    }
}

/// Whether that many `coordinates` can all be asked for a bend.
pub(super) fn is_affordable(density: &Traced, coordinates: usize) -> bool {
    let calls = (coordinates * FIRST_POINTS * STOPS) as u64;
    matches!(density.evaluation(), Evaluation::Traced { operations } if calls * operations <= MOST)
}

/// The place before which lies this `share` of the `masses`, as if their sum grew exponentially within
/// each cell.
fn quantile<'a>(
    edges: impl Iterator<Item = &'a f64> + Clone,
    masses: impl Iterator<Item = &'a f64> + Clone,
    share: f64,
) -> f64 {
    let (wanted, mut sum) = (share * masses.clone().sum::<f64>(), f64::MIN_POSITIVE);
    for ((from, to), mass) in edges.clone().zip(edges.skip(1)).zip(masses) {
        if sum + mass >= wanted {
            return from + (to - from) * (log(wanted) - log(sum)) / (log(sum + mass) - log(sum));
        }
        sum += mass;
    }
    f64::NAN
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Batched, Density};

    /// The logarithm of a half-normal variable, a normal one, and any third that follows the first closely.
    struct Three;

    impl Density<Vec<f64>> for Three {
        fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
            let tied = x.get(2).map_or(R::lit(0.0), |&y| (y - x[0]).square() * 50.0);
            x[0] - (x[0] * 2.0).exp() * 0.5 - x[1].square() * 0.5 - tied
        }
    }

    fn fitted(dimension: usize, i: usize) -> Option<Warp> {
        let points = [-2.0, -1.0, -0.5, 0.0, 0.5].map(|u| [u, u + 0.6, u][..dimension].to_vec());
        Warp::fit(&Batched::traced(Three, &points[0]).unwrap(), &points, i, 1.0)
    }

    #[test]
    fn only_a_free_coordinate_with_a_long_tail_is_warped() {
        let warp = fitted(2, 0).unwrap();
        // The quantiles of ln|Z| that lie where those of Z are.
        for (z, exact) in [(-4.0, -10.13), (-1.0, -1.61), (1.0, 0.34), (4.0, 1.43)] {
            assert!((warp.at(z).0 - exact).abs() < 0.1 * (1.0 + z * z / 2.0), "{z}: {warp:?}");
        }
        assert!(fitted(2, 1).is_none() && fitted(3, 0).is_none());
    }

    #[test]
    fn a_warp_has_its_slope_and_its_inverse() {
        let warp = fitted(2, 0).unwrap();
        for z in [-1e4, -3.0, 0.0, 0.7, 50.0] {
            let ((u, slope), step) = (warp.at(z), 1e-5 * (1.0 + z.abs()));
            let difference = (warp.at(z + step).0 - warp.at(z - step).0) / (2.0 * step);
            assert!(slope > 0.0 && (difference / slope - 1.0).abs() < 1e-6);
            assert!((warp.inverse(u) - z).abs() < step);
        }
    }
}
