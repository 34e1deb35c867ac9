//! A matrix in a [`Chain`](crate::Chain) or a run, on the states `usize`.

use core::marker::PhantomData;

use rand_core::Rng;

use super::linear::{Number, Wide};
use super::stationary::{balance_tolerance, check_two_way};
use super::storage::tabulate;
use super::{Classes, Error, Matrix, Reversible, Simulator, Storage, Table};
use crate::kernel::{self, Walker};
use crate::{Compose, Density, Kernel, Noise, Proposal, Real, Scalar, State};

/// A selection matrix Q as a [`Proposal`], from [`Matrix::proposal`].
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixProposal<F: Scalar, S: Storage> {
    simulator: Simulator<S>,
    /// log Q(y, x) − log Q(x, y).
    corrections: Table<F, S>,
}

/// A transition matrix as a [`Kernel`], from [`Matrix::kernel`].
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixKernel<F: Scalar, S: Storage, B> {
    simulator: Simulator<S>,
    classes: Classes<S>,
    /// The log of each state's probability within its closed class.
    log_law: S::Vector<F>,
    known: PhantomData<fn() -> B>,
}

impl<F: Scalar, S: Storage, C, B: 'static> Matrix<F, S, C, B> {
    /// This matrix as a proposal, with its Hastings correction. Beyond its states it stays put.
    ///
    /// ```
    /// use regenmc::discrete::Matrix;
    /// use regenmc::{Chain, Generator, MetropolisHastings, rand_core::SeedableRng};
    ///
    /// let q = Matrix::new([[0.0, 1.0, 0.0], [0.5, 0.0, 0.5], [0.0, 1.0, 0.0]])?;
    /// let target = |x: &usize| [1.0_f64, 2.0, 7.0][*x].ln();
    /// let kernel = MetropolisHastings::new(q.proposal()?);
    /// let mut chain = Chain::new(target, kernel, 0, Generator::seed_from_u64(1))?;
    /// let [last] = chain.batch_means(100_000, |&x| [f64::from(x == 2)])?;
    /// assert!((last.value - 0.7).abs() < 4.0 * last.error?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OneWay`], for a step that could never be accepted.
    pub fn proposal(&self) -> Result<MatrixProposal<F, S>, Error> {
        check_two_way(&self.table)?;
        let correction = |x, y, q| Ok((Wide::of(self.get(y, x)) / Wide::of(q)).ln());
        Ok(MatrixProposal {
            simulator: self.simulator(),
            corrections: self.table.try_map(correction)?,
        })
    }

    /// This matrix as a kernel. Beyond its states it stays put.
    ///
    /// A chain or run evaluates its target at every state of the matrix, and refuses to start
    /// unless the target is invariant, to a relative 10⁻¹⁰ (in `f32`, 10⁻⁴).
    ///
    /// ```
    /// # use regenmc::{Chain, Generator, discrete::Matrix, rand_core::SeedableRng};
    /// # let rng = Generator::seed_from_u64(1);
    /// let p = Matrix::new([[0.5, 0.5], [0.25, 0.75]])?;
    /// let target = |x: &usize| [1.0_f64, 2.0][*x].ln();
    /// assert!(Chain::new(target, p.kernel()?, 0, rng.clone()).is_ok());
    /// assert!(Chain::new(|_: &usize| 0.0, p.kernel()?, 0, rng).is_err());
    /// # Ok::<(), regenmc::Error>(())
    /// ```
    ///
    /// A bare matrix is no kernel:
    ///
    /// ```compile_fail,E0277
    /// # use regenmc::{Chain, Generator, discrete::Matrix, rand_core::SeedableRng};
    /// # let rng = Generator::seed_from_u64(1);
    /// let p = Matrix::new([[0.5, 0.5], [0.25, 0.75]])?;
    /// Chain::new(|_: &usize| 0.0, p, 0, rng);
    /// # Ok::<(), regenmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`stationary_law`](Self::stationary_law).
    pub fn kernel(&self) -> Result<MatrixKernel<F, S, B>, Error> {
        let (classes, outside) = (self.classes(), F::lit(f64::NEG_INFINITY));
        let law = self.wide_law_within(&classes)?;
        let log = |x: usize| if law[x].is_zero() { outside } else { law[x].ln() };
        let log_law = tabulate::<_, S>(self.states(), outside, log);
        Ok(MatrixKernel { simulator: self.simulator(), classes, log_law, known: PhantomData })
    }
}

impl<S: Storage> Simulator<S> {
    fn check_start(&self, x: usize) -> Result<(), crate::Error> {
        crate::Error::require(x < self.states(), "the start", None, "a state of the matrix")
    }
}

impl<F: Scalar, S: Storage> Proposal<usize, F> for MatrixProposal<F, S>
where
    usize: State<F>,
{
    #[inline]
    fn propose<R: Real<Scalar = F>>(
        &self,
        x: &In<F, R>,
        y: &mut In<F, R>,
        noise: &mut impl Noise<R>,
    ) -> R {
        let from = usize::to_lane::<R>(x, 0);
        if from >= self.simulator.states() {
            usize::set_lane::<R>(y, 0, &from);
            return R::lit(0.0);
        }
        let (start, offset) = self.simulator.choose(from, noise.rng().next_u64());
        usize::set_lane::<R>(y, 0, &self.corrections.storage.column(start, offset));
        R::splat(self.corrections.flat().get(start + offset).copied().unwrap_or(F::lit(0.0)))
    }

    fn validate(&self, x: &usize) -> Result<(), crate::Error> {
        self.simulator.check_start(*x)
    }
}

/// The state in the lanes `R`, of which there is always one.
type In<F, R> = <usize as State<F>>::In<R>;

impl<T: Density<usize, F>, F: Scalar, S: Storage, B> Kernel<T, usize, F> for MatrixKernel<F, S, B>
where
    usize: State<F>,
{
    type Workspace<R: Real<Scalar = F>> = ();

    // The invariant laws are the mixtures of the laws of the closed classes. Comparing with those
    // catches what a small residual would hide in a nearly split chain.
    fn workspace<R: Real<Scalar = F>>(&self, target: &T, x: &usize) -> Result<(), crate::Error> {
        self.simulator.check_start(*x)?;
        let outside = F::lit(f64::NEG_INFINITY);
        let log_density = |x: usize| target.log_density::<F>(State::<F>::as_plain(&x));
        let log_law = |x: usize| self.log_law.as_ref().get(x).copied().unwrap_or(outside);
        let depth = F::from_count(self.simulator.states().isqrt() as u64);
        for class in self.classes.iter() {
            let first = class.states().next().unwrap_or(0);
            let (base, base_law) = (log_density(first), log_law(first));
            let differs = |&x: &usize| {
                let (own, law) = (log_density(x), log_law(x));
                if base == outside || !class.is_closed() {
                    return own != outside;
                }
                let size = own.abs() + base.abs() + law.abs() + base_law.abs() + depth;
                let tolerance = balance_tolerance::<F>() + F::epsilon() * size * F::lit(4.0);
                !(own.is_finite() && ((own - base) - (law - base_law)).abs() <= tolerance)
            };
            let state = class.states().find(differs);
            let cure = "invariant under the matrix; if it is not, use the matrix as a proposal";
            crate::Error::require(state.is_none(), "the target", state, cure)?;
        }
        Ok(())
    }

    #[inline]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, usize, R>,
        _: &mut (),
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        let from = usize::to_lane::<R>(walker.position(), 0);
        let to = State::<F>::splat::<R>(&self.simulator.step(from, noise.rng()).unwrap_or(from));
        let candidate = walker.evaluate(&to, active);
        walker.move_to(&candidate, active);
    }
}

impl<F: Scalar, S: Storage, B> Compose for MatrixKernel<F, S, B> {}
impl<F: Scalar, S: Storage> kernel::ReversibleKernel for MatrixKernel<F, S, Reversible> {}
