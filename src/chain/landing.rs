//! The first landing of one chain, one density call at a time.

use rand_core::Rng;

use super::Chain;
use crate::kernel::Fineness;
use crate::private::Private;
use crate::{ChainError, Density, Estimator, Kernel, Scalar, State};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Landing<F: Scalar> {
    /// That many draws of the reference have failed.
    Drawing(u32),
    Checking(Fineness<F>),
    Done,
}

impl<F: Scalar> Landing<F> {
    pub(super) const fn new() -> Self {
        Self::Drawing(0)
    }

    #[inline(always)]
    pub(super) const fn is_done(&self) -> bool {
        matches!(self, Self::Done)
    }

    /// Makes one draw of at most `limit`, or one call of the check of the floats.
    #[inline]
    pub(super) fn advance<T: Density<X, F>, K: Kernel<T, X, F>, X: State<F>, G: Rng>(
        &mut self,
        Chain { target, kernel, engine }: &mut Chain<T, K, X, G, F>,
        limit: u32,
    ) -> Result<(), ChainError<X>> {
        match self {
            Self::Drawing(tries) if *tries >= limit => return Err(ChainError::NoLanding { limit }),
            Self::Drawing(tries) => {
                *tries += 1;
                engine.try_landing(target, kernel, true, *tries > limit / 2 + 1)?;
                if engine.site.visit.landed {
                    engine.site.require_resolution(true)?;
                    *self = Self::Checking(Fineness::new());
                }
            }
            Self::Checking(check) => {
                if check.advance(&mut engine.site, target, true)? {
                    *self = Self::Done;
                }
            }
            Self::Done => {}
        }
        Ok(())
    }
}

impl<T, K: Kernel<T, X, F>, X: State<F>, G, F: Scalar> Chain<T, K, X, G, F> {
    /// Opens the first tour of an empty `estimator`, at the landing just made.
    #[inline(always)]
    pub(super) fn open<const Q: usize>(&self, estimator: &mut Estimator<Q, F>) {
        estimator.log_c = self.kernel.regeneration(Private).map(|(_, log_c)| log_c);
        estimator.tally.begin(&self.engine.site.visit);
    }
}
