//! Products, mixtures and powers of kernels.
//!
//! Each regenerates through its last part alone, which also runs last. Any earlier teleport is an
//! ordinary move.

use super::{Kernel, Regenerating, ReversibleKernel, Walker, sealed::Sealed};
use crate::private::Private;
use crate::real::Mask;
use crate::{Error, Noise, Real, Scalar, State};

/// The combinators of every kernel. A kernel of your own gets them by `impl Compose for Mine {}`.
///
/// ```
/// use regenmc::{Compose, MetropolisHastings, Normal, RandomWalk, Teleport};
///
/// let short = MetropolisHastings::new(RandomWalk::new(0.1)?);
/// let long = MetropolisHastings::new(RandomWalk::new(3.0)?);
/// let teleport = Teleport::new(Normal::new(0.0, 5.0)?, 0.0)?;
/// let kernel = short.mix(0.2, long)?.repeat(5)?.then(teleport);
/// # Ok::<(), regenmc::Error>(())
/// ```
pub trait Compose: Sized {
    /// A step of `self` and then a step of `next`. It regenerates if `next` does.
    fn then<B>(self, next: B) -> Then<Self, B> {
        Then { first: self, second: next }
    }

    /// A step of `other` with the given probability, and otherwise of `self`; each lane chooses
    /// for itself. It regenerates if `other` does. Nest it for more than two kernels.
    fn mix<B, F: Scalar>(self, probability: F, other: B) -> Result<Mix<Self, B, F>, Error> {
        let valid = probability > F::lit(0.0) && probability <= F::lit(1.0);
        Error::require(valid, "the weight of a mixed kernel", None, "in (0, 1]")?;
        Ok(Mix { kernels: self.then(other), probability })
    }

    /// That many steps of `self`. It regenerates through its last pass.
    fn repeat(self, times: u32) -> Result<Repeat<Self>, Error> {
        Error::require(times > 0, "the number of repeats", None, "at least 1")?;
        Ok(Repeat { kernel: self, times })
    }
}

/// The product of two kernels, from [`Compose::then`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Then<A, B> {
    /// The kernel that steps first.
    pub first: A,
    /// The kernel that steps second.
    pub second: B,
}

/// A mixture of two kernels, from [`Compose::mix`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mix<A, B, F = f64> {
    pub(crate) kernels: Then<A, B>,
    pub(crate) probability: F,
}

/// A power of a kernel, from [`Compose::repeat`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repeat<K> {
    pub(crate) kernel: K,
    pub(crate) times: u32,
}

/// Hands regeneration to the kernel in a field, whose workspace is the given part of the whole.
macro_rules! regenerate_through {
    ($($field:ident).+ $(, $part:tt)?) => {
        #[cfg(feature = "alloc")]
        fn advice(&self, _: Private) -> Option<&super::Advice> {
            self.$($field).+.advice(Private)
        }

        #[cfg(feature = "alloc")]
        fn fallback(&self, _: Private) -> Option<X> {
            self.$($field).+.fallback(Private)
        }

        fn regeneration(&self, _: Private) -> Option<(X, F)> {
            self.$($field).+.regeneration(Private)
        }

        fn try_landing<R: Real<Scalar = F>>(
            &self,
            walker: &mut Walker<T, X, R>,
            workspace: &mut Self::Workspace<R>,
            noise: &mut impl Noise<R>,
            active: R::Mask,
_: Private,
        ) {
            self.$($field).+.try_landing(walker, &mut (*workspace)$(.$part)?, noise, active, Private);
        }
    };
}

impl<A: Kernel<T, X, F>, B: Kernel<T, X, F>, T, X: State<F>, F: Scalar> Kernel<T, X, F>
    for Then<A, B>
{
    type Workspace<R: Real<Scalar = F>> = (A::Workspace<R>, B::Workspace<R>);

    fn workspace<R: Real<Scalar = F>>(
        &self,
        target: &T,
        x: &X,
    ) -> Result<Self::Workspace<R>, Error> {
        Ok((self.first.workspace(target, x)?, self.second.workspace(target, x)?))
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        (first, second): &mut Self::Workspace<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        self.first.step(walker, first, noise, active);
        self.second.step(walker, second, noise, active);
    }

    fn is_tuned(&self) -> bool {
        self.first.is_tuned() || self.second.is_tuned()
    }

    regenerate_through!(second, 1);
}

impl<A: Kernel<T, X, F>, B: Kernel<T, X, F>, T, X: State<F>, F: Scalar> Kernel<T, X, F>
    for Mix<A, B, F>
{
    type Workspace<R: Real<Scalar = F>> = (A::Workspace<R>, B::Workspace<R>);

    fn workspace<R: Real<Scalar = F>>(
        &self,
        target: &T,
        x: &X,
    ) -> Result<Self::Workspace<R>, Error> {
        self.kernels.workspace(target, x)
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        (first, second): &mut Self::Workspace<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        let chosen = noise.uniform().is_lt(R::splat(self.probability));
        if (active & !chosen).any() {
            self.kernels.first.step(walker, first, noise, active & !chosen);
        }
        // The second arm overwrites what any earlier teleport did, but only if it runs.
        walker.site.visit.clear();
        if (active & chosen).any() {
            self.kernels.second.step(walker, second, noise, active & chosen);
        }
    }

    fn is_tuned(&self) -> bool {
        self.kernels.is_tuned()
    }

    regenerate_through!(kernels.second, 1);
}

impl<K: Kernel<T, X, F>, T, X: State<F>, F: Scalar> Kernel<T, X, F> for Repeat<K> {
    type Workspace<R: Real<Scalar = F>> = K::Workspace<R>;

    fn workspace<R: Real<Scalar = F>>(
        &self,
        target: &T,
        x: &X,
    ) -> Result<Self::Workspace<R>, Error> {
        self.kernel.workspace(target, x)
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        workspace: &mut Self::Workspace<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        for _ in 0..self.times {
            self.kernel.step(walker, workspace, noise, active);
        }
    }

    fn is_tuned(&self) -> bool {
        self.kernel.is_tuned()
    }

    regenerate_through!(kernel);
}

impl<A, B> Compose for Then<A, B> {}
impl<A, B> Sealed for Then<A, B> {}
impl<A, B: Regenerating> Regenerating for Then<A, B> {}

impl<A, B, F> Compose for Mix<A, B, F> {}
impl<A, B, F> Sealed for Mix<A, B, F> {}
impl<A, B: Regenerating, F> Regenerating for Mix<A, B, F> {}
impl<A: ReversibleKernel, B: ReversibleKernel, F> ReversibleKernel for Mix<A, B, F> {}

impl<K> Compose for Repeat<K> {}
impl<K> Sealed for Repeat<K> {}
impl<K: Regenerating> Regenerating for Repeat<K> {}
impl<K: ReversibleKernel> ReversibleKernel for Repeat<K> {}
