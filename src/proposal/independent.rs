//! Proposals that ignore the current state.

use super::Proposal;
use crate::{Error, Noise, Real, Reference, Scalar, State};

/// Proposes a fresh draw of a [`Reference`], whatever the state.
///
/// ```
/// use regenmc::{Independent, MetropolisHastings, StudentT};
///
/// let kernel = MetropolisHastings::new(Independent(StudentT::new(0.0, 2.0, 4.0)?));
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Independent<L>(pub L);

impl<L: Reference<X, F>, X: State<F>, F: Scalar> Proposal<X, F> for Independent<L> {
    #[inline(always)]
    fn propose<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        y: &mut X::In<R>,
        noise: &mut impl Noise<R>,
    ) -> R {
        self.0.draw(y, noise);
        let back: R = self.0.log_density(x);
        R::select(back.is_finite(), back - self.0.log_density::<R>(y), back)
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        self.0.validate(x)
    }
}
