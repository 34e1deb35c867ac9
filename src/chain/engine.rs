//! The loop that every chain and every block of a run shares.

use crate::estimate::MAX_TOUR;
use crate::estimate::tally::{Moments, Tally};
use crate::kernel::{Site, Walker};
use crate::private::Private;
use crate::real::{Mask, all_finite};
use crate::{ChainError, Defect, Density, Error, Kernel, Noise, Real, State};

/// The default limit on the steps of a tour, and on the draws for a first landing.
pub(crate) const TOUR_LIMIT: u32 = 1_000_000;

pub(crate) fn require_tour_limit(limit: u32) -> Result<(), Error> {
    Error::require((1..=MAX_TOUR).contains(&limit), "the tour limit", None, "from 1 to 2^24")
}

/// What changes as the lanes of `R` step: the site, a kernel's workspace `W` and the noise `N`.
#[derive(Clone, Debug)]
pub(crate) struct Engine<X: State<R::Scalar>, R: Real, W, N> {
    pub(crate) site: Site<X, R>,
    pub(crate) workspace: W,
    pub(crate) noise: N,
}

impl<X: State<R::Scalar>, R: Real, W, N: Noise<R>> Engine<X, R, W, N> {
    /// An engine shaped like `x`, which has yet to start there or to land.
    pub(crate) fn new<T, K>(target: &T, kernel: &K, x: X, noise: N) -> Result<Self, ChainError<X>>
    where
        T: Density<X, R::Scalar>,
        K: Kernel<T, X, R::Scalar, Workspace<R> = W>,
    {
        let mut site = Site::nowhere(target, x)?;
        site.watch.tolerant = kernel.is_tuned();
        Ok(Self { workspace: kernel.workspace::<R>(target, &site.buffer)?, site, noise })
    }

    /// Takes one step. A defect waits in the site.
    #[inline(always)]
    pub(crate) fn step<T, K>(&mut self, target: &T, kernel: &K, active: R::Mask)
    where
        K: Kernel<T, X, R::Scalar, Workspace<R> = W>,
    {
        let mut walker = Walker { target, site: &mut self.site };
        kernel.step(&mut walker, &mut self.workspace, &mut self.noise, active);
    }

    /// Draws from the reference until each `waiting` lane has landed, and opens its first tour.
    #[cfg(feature = "alloc")]
    pub(crate) fn land<T, K, S>(
        &mut self,
        target: &T,
        kernel: &K,
        tally: &mut Tally<R, S>,
        waiting: R::Mask,
        limit: u32,
    ) -> Result<(), ChainError<X>>
    where
        K: Kernel<T, X, R::Scalar, Workspace<R> = W>,
        S: AsRef<[Moments<R>]> + AsMut<[Moments<R>]>,
    {
        let mut left = waiting;
        for tries in 0..limit {
            self.try_landing(target, kernel, left, tries > limit / 2)?;
            tally.begin(&self.site.visit);
            left = left & !self.site.visit.landed;
            if !left.any() {
                return Ok(self.site.require_resolution(waiting)?);
            }
        }
        Err(ChainError::NoLanding { limit })
    }

    /// Draws once from the reference for each `waiting` lane. Before a landing the state is no
    /// measure of a border, unless it is so `late` that NaN may be all there is.
    #[inline(always)]
    pub(crate) fn try_landing<T, K>(
        &mut self,
        target: &T,
        kernel: &K,
        waiting: R::Mask,
        late: bool,
    ) -> Result<(), ChainError<X>>
    where
        K: Kernel<T, X, R::Scalar, Workspace<R> = W>,
    {
        self.site.watch.settled = late;
        let mut walker = Walker { target, site: &mut self.site };
        kernel.try_landing(&mut walker, &mut self.workspace, &mut self.noise, waiting, Private);
        self.site.watch.settled = true;
        self.site.status()
    }

    /// Adds the quantities' `values` at the state to the tours of the `active` lanes, unless one is
    /// not finite or a tour is at its limit.
    #[inline(always)]
    pub(crate) fn observe<S>(
        &self,
        tally: &mut Tally<R, S>,
        values: &[R],
        active: R::Mask,
        limit: u32,
    ) -> Result<(), ChainError<X>>
    where
        S: AsRef<[Moments<R>]> + AsMut<[Moments<R>]>,
    {
        // No tour is longer than its block, and lanes are slow to ask.
        if R::WIDTH == 1 || tally.clock >= limit.into() {
            let long = tally.length.open.is_ge(R::splat(crate::Scalar::from_count(limit.into())));
            if long.any() {
                return Err(ChainError::TourTooLong { limit, point: self.site.first_point(long) });
            }
        }
        // One test serves for a few values. Many would leave the cache before a second pass.
        if R::WIDTH == 1 || values.len() > 64 || (active & !all_finite(values)).any() {
            for (index, value) in values.iter().enumerate() {
                let broken = active & !value.is_finite();
                if broken.any() {
                    let point = self.site.first_point(broken);
                    return Err(ChainError::Defect { defect: Defect::Quantity(index), point });
                }
            }
        }
        tally.observe(values, active);
        Ok(())
    }
}
