//! Whether the floats are close enough together for the target. Rounding changes the law that a
//! chain follows, which no error bar shows.

use super::Site;
use super::border::usable;
use crate::density::bounded::nudge;
use crate::real::Mask;
use crate::{ChainError, Defect, Density, Error, Real, Scalar, State};

/// The most second difference of the log-density over four floats to each side. It allows eight
/// floats to a standard deviation, where rounding adds 0.13% to a variance.
const BEND: f64 = 0.25;
/// Coordinates are tried in this many groups, since their second differences add up.
const GROUPS: usize = 64;

impl<X: State<R::Scalar>, R: Real> Site<X, R> {
    /// Checks the floats at the log-density of the `active` lanes.
    #[inline]
    pub(crate) fn require_resolution(&self, active: R::Mask) -> Result<(), Error> {
        let coarse = (self.log_density.abs() * R::Scalar::epsilon()).is_gt(R::lit(0.25));
        let cure = "nearer to 0 for this float: leave large constants out of it, or use f64";
        Error::require(!(active & coarse).any(), "the log-density", None, cure)
    }

    /// Checks the floats at each coordinate of the `active` lanes. That takes two density calls for
    /// each of up to 64 coordinates, and at most eight for each if some are coarse.
    #[inline(always)]
    pub(crate) fn require_fine_floats(
        &mut self,
        target: &impl Density<X, R::Scalar>,
        active: R::Mask,
    ) -> Result<(), ChainError<X>> {
        let dimension = X::floats(&self.position).len();
        for group in 0..dimension.min(GROUPS) {
            if self.coarse_lanes(target, group, GROUPS, active).is_none() {
                continue;
            }
            let mut index = group;
            while index < dimension {
                if let Some(lanes) = self.coarse_lanes(target, index, dimension, active) {
                    let point = self.first_point(lanes);
                    return Err(ChainError::Defect { defect: Defect::Coarse(index), point });
                }
                index += GROUPS;
            }
        }
        Ok(())
    }

    /// The lanes that find the floats coarse when every coordinate from `first`, at intervals of
    /// `stride`, moves at once.
    // On firmware, a frame of its own would be the deepest.
    #[cfg_attr(not(target_os = "none"), inline(never))]
    #[cfg_attr(target_os = "none", inline(always))]
    fn coarse_lanes(
        &mut self,
        target: &impl Density<X, R::Scalar>,
        first: usize,
        stride: usize,
        active: R::Mask,
    ) -> Option<R::Mask> {
        let (mut point, level) = (self.position.clone(), self.log_density);
        let limit = level.abs() * (R::Scalar::epsilon() * R::Scalar::lit(16.0)) + R::lit(BEND);
        let mut beside = |floats: R, lanes| {
            let mut i = first;
            while let (Some(y), Some(&x)) =
                (X::floats_mut(&mut point).get_mut(i), X::floats(&self.position).get(i))
            {
                *y = x + ((x.abs() + nudge(x)) - x.abs()) * floats;
                i += stride;
            }
            usable(self.look(target, &point, lanes))
        };
        // One lane of many may stand at an edge of the support by chance.
        let enough =
            |lanes: R::Mask| (lanes.count() >= active.count().clamp(1, 2)).then_some(lanes);
        let (below, above) = (beside(R::lit(-4.0), active), beside(R::lit(4.0), active));
        let bent = enough(active & !((below - level) + (above - level)).abs().is_le(limit))?;
        // At an atom, or on a lattice, the density jumps once and then stays.
        let stays =
            |far: R, near: R| far.is_eq(near) | (far - near).abs().is_le(limit * R::lit(0.25));
        let flat =
            stays(below, beside(R::lit(-1.0), bent)) & stays(above, beside(R::lit(1.0), bent));
        enough(bent & !flat)
    }
}
