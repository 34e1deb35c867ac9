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

    /// Checks the floats at each coordinate of the `active` lanes.
    #[inline(never)]
    pub(crate) fn require_fine_floats(
        &mut self,
        target: &impl Density<X, R::Scalar>,
        active: R::Mask,
    ) -> Result<(), ChainError<X>> {
        let mut check = Fineness::new();
        while !check.advance(self, target, active)? {}
        Ok(())
    }
}

/// The check of the floats at each coordinate, one density call at a time. It takes two for each of
/// up to 64 coordinates, and at most eight for each if some are coarse.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fineness<R: Real> {
    /// The coordinate that moves, with the rest of its group unless it is `alone`.
    first: usize,
    alone: bool,
    /// The calls made for it.
    calls: u8,
    /// The log-densities four floats below and above.
    far: [R; 2],
    /// The lanes in which those bend, and in which the density is flat beside the state.
    bent: R::Mask,
    flat: R::Mask,
}

impl<R: Real> Fineness<R> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        let (far, none) = ([R::lit(0.0), R::lit(0.0)], R::Mask::NONE);
        Self { first: 0, alone: false, calls: 0, far, bent: none, flat: none }
    }

    /// Makes one call, and says whether the check has passed.
    #[inline(always)]
    pub(crate) fn advance<X: State<R::Scalar>>(
        &mut self,
        site: &mut Site<X, R>,
        target: &impl Density<X, R::Scalar>,
        active: R::Mask,
    ) -> Result<bool, ChainError<X>> {
        let dimension = X::floats(&site.position).len();
        if dimension == 0 {
            return Ok(true);
        }
        let (near, above) = (self.calls >= 2, self.calls % 2 == 1);
        let floats = if near { R::lit(1.0) } else { R::lit(4.0) };
        let (mut point, mut i) = (site.position.clone(), self.first);
        while let Some(x) = X::floats_mut(&mut point).get_mut(i) {
            *x += ((x.abs() + nudge(*x)) - x.abs()) * if above { floats } else { -floats };
            i += if self.alone { dimension } else { GROUPS };
        }
        let value = usable(site.look(target, &point, if near { self.bent } else { active }));

        let (level, far) = (site.log_density, &mut self.far[usize::from(above)]);
        let limit = level.abs() * (R::Scalar::epsilon() * R::Scalar::lit(16.0)) + R::lit(BEND);
        if near {
            // At an atom, or on a lattice, the density jumps once and then stays.
            let stays = far.is_eq(value) | (*far - value).abs().is_le(limit * R::lit(0.25));
            self.flat = self.flat & stays;
        } else {
            *far = value;
            let bend = (self.far[0] - level) + (self.far[1] - level);
            (self.bent, self.flat) = (active & !bend.abs().is_le(limit), Mask::ALL);
        }
        let suspect = if near { self.bent & !self.flat } else { self.bent };
        self.calls = (self.calls + 1) % 4;
        // One lane of many may stand at an edge of the support by chance.
        if above && suspect.count() < active.count().clamp(1, 2) {
            self.alone &= self.first + GROUPS < dimension;
            self.first = if self.alone { self.first + GROUPS } else { self.first % GROUPS + 1 };
            self.calls = 0;
            return Ok(!self.alone && self.first == dimension.min(GROUPS));
        } else if above && near && core::mem::replace(&mut self.alone, true) {
            let point = site.first_point(suspect);
            return Err(ChainError::Defect { defect: Defect::Coarse(self.first), point });
        }
        Ok(false)
    }
}
