//! Notices that a kernel's target is not the one it was tuned for.

use super::{Compose, Kernel, ReversibleKernel, Walker, agree};
use crate::{Density, Error, Noise, Real, Scalar, State};

/// A kernel that never moves, and refuses a target that lacks the given log-densities at some points.
///
/// φ and c suit one target. On another, a chain can stall, or miss a mode and still show an error
/// bar. So an exported kernel begins with one of these. It costs a density call for each point
/// when a chain starts or takes a new target, and nothing in a step.
///
/// ```
/// use regenmc::{kernel::Fingerprint, rand_core::SeedableRng, *};
///
/// let known = Fingerprint::new(&[(0.0, 0.0), (2.0, -2.0)]);
/// let kernel = known.then(MetropolisHastings::new(RandomWalk::new(2.3)?));
/// let bell = |mean: f64| move |x: &f64| -0.5 * (x - mean).powi(2);
/// let mut chain = Chain::new(bell(0.0), kernel, 0.0, Generator::seed_from_u64(1))?;
/// assert!(chain.retarget(bell(1.0)).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fingerprint<'a, X, F = f64>(&'a [(X, F)]);

impl<'a, X, F> Fingerprint<'a, X, F> {
    /// From points, each with its finite log-density. Rounding may change those a little.
    pub const fn new(marks: &'a [(X, F)]) -> Self {
        Self(marks)
    }
}

impl<T: Density<X, F>, X: State<F>, F: Scalar> Kernel<T, X, F> for Fingerprint<'_, X, F> {
    type Workspace<R: Real<Scalar = F>> = ();

    fn workspace<R: Real<Scalar = F>>(&self, target: &T, x: &X) -> Result<(), Error> {
        let dimension = |x: &X| X::floats::<F>(x.as_plain()).len();
        let cure = "the one that this kernel was tuned for: tune again, or fit the kernel on the \
                    device with `regenmc::embedded::Tracker`";
        self.0.iter().try_for_each(|(point, known)| {
            Error::require_length("the state", dimension(point), dimension(x))?;
            let value: F = target.evaluate(point.as_plain(), true, &mut x.clone());
            Error::require(agree(value, *known, known.abs()), "the target", None, cure)
        })
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        _: &mut Walker<T, X, R>,
        _: &mut (),
        _: &mut impl Noise<R>,
        _: R::Mask,
    ) {
    }
}

impl<X, F> Compose for Fingerprint<'_, X, F> {}
impl<X, F> ReversibleKernel for Fingerprint<'_, X, F> {}
