//! Hamiltonian Monte Carlo, and MALA as its case of one step.

use super::leapfrog::Trajectory;
use super::{Compose, Kernel, ReversibleKernel, Walker};
use crate::density::{Diagonal, Full, Isotropic, Scale};
use crate::real::vectorized;
use crate::{Error, Gradient, Noise, Real, Scalar, Vector};

/// Hamiltonian Monte Carlo (Duane, Kennedy, Pendleton and Roweth, 1987): draw a momentum, take some
/// leapfrog steps, and accept the end by its energy. It is π-reversible, and needs a [`Gradient`].
///
/// The metric is a [`Scale`] L, best with LLᵀ near the target's covariance; a step size is in units
/// of L. Each trajectory multiplies the step size by a factor uniform on (0.6, 1.4), which jitters
/// its length and leaves no lane idle. One in eight multiplies it by 2⁻ᵏ too, with k uniform on 1…8,
/// so that the chain does not stick where the target is sharply curved.
///
/// A trajectory that meets a log-density or a gradient that is not finite, or whose energy rises by
/// more than 1,000, is rejected and counted in [`divergences`](super::StepCounts::divergences).
/// A NaN that borders on the target's mass is an error.
///
/// ```
/// use regenmc::Hmc;
///
/// let round = Hmc::new(0.3, 5)?;
/// let stretched = round.with_scales([0.1, 10.0])?;
/// let tilted = round.with_covariance([[1.0, 0.9], [0.9, 1.0]])?;
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hmc<S = Isotropic, F = f64> {
    metric: S,
    step_size: F,
    steps: u32,
    pub(crate) jitter: bool,
}

/// The Metropolis-adjusted Langevin algorithm (Roberts and Tweedie, 1996), which proposes
/// y = x + ½ε²LLᵀ∇log π(x) + εLz with z standard normal. It is π-reversible.
///
/// This is [`Hmc`] with one leapfrog step, and has the same metrics, jitter and divergences.
///
/// ```
/// let kernel = regenmc::Mala::new(0.8)?.with_scales([0.1, 10.0])?;
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mala<S = Isotropic, F = f64>(pub(crate) Hmc<S, F>);

impl<F: Scalar> Hmc<Isotropic<F>, F> {
    /// With that many leapfrog steps in a trajectory, and the identity as its metric.
    pub fn new(step_size: F, steps: u32) -> Result<Self, Error> {
        let kernel = Self { metric: Isotropic::new(F::lit(1.0))?, step_size, steps, jitter: true };
        kernel.validate().map(|()| kernel)
    }
}

impl<F: Scalar> Mala<Isotropic<F>, F> {
    /// With the step size ε, and the identity as its metric.
    pub fn new(step_size: F) -> Result<Self, Error> {
        Hmc::new(step_size, 1).map(Self)
    }
}

impl<S, F: Scalar> Hmc<S, F> {
    /// The number of leapfrog steps in a trajectory.
    pub const fn steps(&self) -> u32 {
        self.steps
    }

    fn validate(&self) -> Result<(), Error> {
        let valid = self.step_size >= F::min_positive() && self.step_size.is_finite();
        Error::require(valid, "the step size", None, "positive and finite")?;
        let valid = (1..=1 << 20).contains(&self.steps);
        Error::require(valid, "the number of leapfrog steps", None, "from 1 to 2^20")
    }
}

/// Whether a batch target has a gradient shows only at run time.
#[inline(always)]
fn require_gradient<X: Vector<F>, F: Scalar>(_target: &impl Gradient<X, F>) -> Result<(), Error> {
    #[cfg(feature = "std")]
    if let Some(target) = _target.batched(crate::private::Private) {
        Error::require(target.has_gradient(), "the target", None, crate::batch::WITH_GRADIENT)?;
    }
    Ok(())
}

/// What the two kernels share; `$part` leads from either to its `Hmc`.
macro_rules! gradient_kernel {
    ($kernel:ident, $wrap:expr $(, $part:tt)?) => {
        impl<S, F: Scalar> $kernel<S, F> {
            /// With a ready metric, such as a `const` one. A chain checks it when it starts.
            pub fn with_metric<M: Scale<F>>(self, metric: M) -> $kernel<M, F> {
                let Hmc { step_size, steps, jitter, .. } = self$(.$part)?;
                $wrap(Hmc { metric, step_size, steps, jitter })
            }

            /// With a diagonal metric: about the target's standard deviation in each coordinate.
            pub fn with_scales<X: Vector<F>>(
                self,
                scales: X,
            ) -> Result<$kernel<Diagonal<X>, F>, Error> {
                Ok(self.with_metric(Diagonal::new(scales)?))
            }

            /// With a dense metric: about the target's covariance, given by rows.
            pub fn with_covariance<M: AsRef<[X]> + AsMut<[X]>, X: Vector<F>>(
                self,
                covariance: M,
            ) -> Result<$kernel<Full<M, X>, F>, Error> {
                Ok(self.with_metric(Full::new(covariance)?))
            }

            /// With the same step size in every trajectory, as in the textbooks.
            pub fn without_jitter(mut self) -> Self {
                self$(.$part)?.jitter = false;
                self
            }

            /// The metric L.
            pub const fn metric(&self) -> &S {
                &self$(.$part)?.metric
            }

            /// The step size, before jitter.
            pub const fn step_size(&self) -> F {
                self$(.$part)?.step_size
            }
        }

        impl<S: Scale<F>, T: Gradient<X, F>, X: Vector<F>, F: Scalar> Kernel<T, X, F>
            for $kernel<S, F>
        {
            type Workspace<R: Real<Scalar = F>> = Trajectory<X, R>;

            fn workspace<R: Real<Scalar = F>>(
                &self,
                target: &T,
                x: &X,
            ) -> Result<Trajectory<X, R>, Error> {
                require_gradient(target)?;
                self$(.$part)?.validate()?;
                self.metric().validate(x.coordinates().len())?;
                Ok(Trajectory::new(x))
            }

            fn is_tuned(&self) -> bool {
                S::TUNED
            }

            #[inline(always)]
            fn step<R: Real<Scalar = F>>(
                &self,
                walker: &mut Walker<T, X, R>,
                trajectory: &mut Trajectory<X, R>,
                noise: &mut impl Noise<R>,
                active: R::Mask,
            ) {
                self$(.$part)?.transition(walker, trajectory, noise, active);
            }
        }

        impl<S, F> Compose for $kernel<S, F> {}
        impl<S, F> ReversibleKernel for $kernel<S, F> {}
    };
}
gradient_kernel!(Hmc, core::convert::identity);
gradient_kernel!(Mala, Mala, 0);

impl<S: Scale<F>, F: Scalar> Hmc<S, F> {
    #[inline(always)]
    fn transition<T: Gradient<X, F>, X: Vector<F>, R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        trajectory: &mut Trajectory<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || {
                let mut step_size = R::splat(self.step_size);
                if self.jitter {
                    step_size *= (noise.uniform() * R::lit(0.8) + R::lit(0.6)) * noise.shrinkage();
                }
                let active = trajectory.refresh(walker, &self.metric, active);
                trajectory.run(walker, &self.metric, step_size, self.steps, noise, active);
            },
        );
    }
}
