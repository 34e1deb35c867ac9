//! One chain, with no allocator: step by step, as an iterator, or by tours.

pub(crate) mod draws;
pub(crate) mod engine;
pub(crate) mod landing;
mod monitor;
#[cfg(feature = "alloc")]
pub(crate) mod pole;
mod tours;

use rand_core::Rng;

pub use draws::StreamError;
use engine::{Engine, TOUR_LIMIT};
use landing::Landing;
use monitor::Monitor;
pub use tours::{Tour, Tours};

use crate::estimate::MAX_TOUR;
use crate::estimate::mixing::Looks;
use crate::kernel::{Regenerating, StepCounts};
use crate::state::require_small;
use crate::{ChainError, Density, Error, Estimate, Estimator, Kernel, Scalar, State};

/// What happened in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Whether a proposed move was accepted.
    pub accepted: bool,
    /// Whether a teleport landed.
    pub landed: bool,
}

/// A Markov chain on states `X`: a target `T`, a kernel `K` and a generator `G`.
///
/// As an iterator it yields the state after each step, without end. A clone continues with the
/// same bits.
///
/// ```
/// use regenmc::{Chain, Generator, MetropolisHastings, RandomWalk, rand_core::SeedableRng};
///
/// let target = |x: &f64| -0.5 * x * x;
/// let kernel = MetropolisHastings::new(RandomWalk::new(2.3)?);
/// let mut chain = Chain::new(target, kernel, 0.0, Generator::seed_from_u64(1))?;
///
/// chain.step()?;
/// let path: Vec<f64> = chain.by_ref().take(1000).collect::<Result<_, _>>()?;
/// let [variance] = chain.batch_means(100_000, |x| [x * x])?;
/// assert!((variance.value - 1.0).abs() < 4.0 * variance.error?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Chain<T, K: Kernel<T, X, F>, X: State<F>, G, F: Scalar = f64> {
    pub(crate) target: T,
    pub(crate) kernel: K,
    pub(crate) engine: Engine<X, F, K::Workspace<F>, G>,
}

type Fresh<T, K, X, F> = Engine<X, F, <K as Kernel<T, X, F>>::Workspace<F>, ()>;

impl<T: Density<X, F>, K: Kernel<T, X, F>, X: State<F>, G: Rng, F: Scalar> Chain<T, K, X, G, F> {
    /// A chain that stands at `start`, which must be inside the support.
    pub fn new(target: T, kernel: K, start: X, rng: G) -> Result<Self, ChainError<X>> {
        match require_small::<X>() {
            Ok(()) => Self::started(target, kernel, start, rng),
            Err(error) => Err(error.into()),
        }
    }

    /// Its frame holds many states, and so must not be entered before their size is checked.
    #[inline]
    fn started(target: T, kernel: K, start: X, rng: G) -> Result<Self, ChainError<X>> {
        let mut engine = Engine::new(&target, &kernel, start, rng)?;
        engine.site.start(&target)?;
        Ok(Self { target, kernel, engine })
    }

    /// Takes a new `target` and stays where it is. The cached log-density, the kernel's buffers and
    /// the counts start anew.
    ///
    /// # Errors
    /// If the state is outside the new support, or the kernel does not suit the target, as an
    /// exported one does not. The chain is then as it was.
    pub fn retarget(&mut self, target: T) -> Result<(), ChainError<X>> {
        let mut fresh = self.engine_for(&target)?;
        fresh.site.start(&target)?;
        self.install(target, fresh);
        Ok(())
    }

    /// An engine at this state for another `target`, with no generator.
    fn engine_for(&mut self, target: &T) -> Result<Fresh<T, K, X, F>, ChainError<X>> {
        let state = self.state().clone();
        let Engine { site, workspace, .. } =
            Engine::new(target, &self.kernel, state, &mut self.engine.noise)?;
        Ok(Engine { site, workspace, noise: () })
    }

    fn install(&mut self, target: T, Engine { site, workspace, .. }: Fresh<T, K, X, F>) {
        (self.target, self.engine.site, self.engine.workspace) = (target, site, workspace);
    }

    /// The current state.
    #[inline(always)]
    pub fn state(&self) -> &X {
        X::from_plain(&self.engine.site.position)
    }

    /// The target's log-density at the current state.
    pub fn log_density(&self) -> F {
        self.engine.site.log_density
    }

    /// What the chain has done so far.
    pub fn counts(&self) -> StepCounts {
        self.engine.site.counts
    }

    /// Takes one step. After an error the state is still valid, and the chain may go on.
    #[inline(always)]
    pub fn step(&mut self) -> Result<Step, ChainError<X>> {
        let before = self.counts();
        self.engine.step(&self.target, &self.kernel, true);
        self.engine.site.status()?;
        let after = self.counts();
        Ok(Step {
            accepted: after.accepted != before.accepted,
            landed: after.landings != before.landings,
        })
    }

    /// Estimates the means of `quantities` from 200 batches of the next `steps`, rounded up. This
    /// suits any kernel, but sees only what the chain visits: take it past its burn-in first.
    ///
    /// Every error bar is withheld if the log-density or any coordinate has not mixed. To tell, this
    /// holds six more copies of a vector state.
    pub fn batch_means<const Q: usize>(
        &mut self,
        steps: u64,
        quantities: impl Fn(&X) -> [F; Q],
    ) -> Result<[Estimate<F>; Q], ChainError<X>> {
        const BATCHES: u64 = 200;
        Error::require(steps > 0, "the number of steps", None, "at least 1")?;
        let length = steps.div_ceil(BATCHES).clamp(1, MAX_TOUR.into());
        let mut tally = Estimator::<Q, F>::new().tally;
        let (mut monitor, before) = (Monitor::<X, F>::new(), self.counts().divergences);
        // Optimising for size can hide that the length is not 0, and would leave a panic.
        for _ in 0..=(steps - 1).checked_div(length).unwrap_or(0) {
            let mut looks = Looks::new(length);
            for _ in 0..length {
                self.step()?;
                self.engine.observe(&mut tally, &quantities(self.state()), true, MAX_TOUR)?;
                if let Some(weight) = looks.step() {
                    monitor.look(&self.engine.site.position, self.log_density(), weight);
                }
            }
            tally.close(true);
            monitor.end_batch();
        }
        self.engine.site.require_resolution(true)?;
        self.engine.site.require_fine_floats(&self.target, true)?;
        #[cfg(feature = "alloc")]
        self.require_no_pole()?;
        let means = tally.quantities.each_ref().map(|moments| tally.mean(moments, true));
        let mut verdict = monitor.verdict();
        means.iter().for_each(|mean| mean.inform(&mut verdict, tally.tours));
        let StepCounts { divergences, blew_up, .. } = self.counts();
        let doubt = verdict.doubt(blew_up && divergences != before, tally.longest);
        Ok(means.map(|mean| mean.or(doubt).checked()))
    }

    /// Draws from the teleport's reference until the chain lands, and from there cuts it into tours
    /// that estimate the means of `quantities` and log Z. The start no longer matters. Where no
    /// call may take long, use [`tours_by_ticks`](Self::tours_by_ticks).
    ///
    /// ```
    /// # use regenmc::{*, rand_core::SeedableRng};
    /// # let (target, rng) = (|x: &f64| -0.5 * x * x, Generator::seed_from_u64(1));
    /// let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
    /// let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0)?, 0.9)?;
    /// let mut tours = Chain::new(target, p0.then(p1), 0.0, rng)?.tours(|x| [x * x])?;
    /// let [variance] = tours.run(100_000)?.means();
    /// assert!((variance.value - 1.0).abs() < 4.0 * variance.error?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// The teleport must be the last move:
    ///
    /// ```compile_fail,E0277
    /// # use regenmc::{*, rand_core::SeedableRng};
    /// # let (target, rng) = (|x: &f64| -0.5 * x * x, Generator::seed_from_u64(1));
    /// # let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
    /// # let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0)?, 0.9)?;
    /// Chain::new(target, p1.then(p0), 0.0, rng)?.tours(|x| [x * x])?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// And a chain that has not landed yields no tour:
    ///
    /// ```compile_fail,E0599
    /// # use regenmc::{*, rand_core::SeedableRng};
    /// # let (target, rng) = (|x: &f64| -0.5 * x * x, Generator::seed_from_u64(1));
    /// # let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
    /// # let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0)?, 0.9)?;
    /// Chain::new(target, p0.then(p1), 0.0, rng)?.next_tour()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tours<H: Fn(&X) -> [F; Q], const Q: usize>(
        self,
        quantities: H,
    ) -> Result<Tours<Self, H, Q, F>, ChainError<X>>
    where
        K: Regenerating,
    {
        self.tours_with_limit(TOUR_LIMIT, quantities)
    }

    /// As [`tours`](Self::tours), with another limit than 1,000,000 on the steps of a tour and on the
    /// draws for the first landing. It may be up to 2²⁴.
    pub fn tours_with_limit<H: Fn(&X) -> [F; Q], const Q: usize>(
        mut self,
        limit: u32,
        quantities: H,
    ) -> Result<Tours<Self, H, Q, F>, ChainError<X>>
    where
        K: Regenerating,
    {
        engine::require_tour_limit(limit)?;
        let mut landing = Landing::new();
        while !landing.is_done() {
            landing.advance(&mut self, limit)?;
        }
        // Made last, the estimator is built where it is returned, and not copied across the stack.
        let mut estimator = Estimator::new();
        self.open(&mut estimator);
        Ok(Tours { chain: self, quantities, estimator, limit, landing })
    }

    /// As [`tours_with_limit`](Self::tours_with_limit), but it returns at once. The first landing is
    /// left to [`Tours::advance`], where each of its density calls counts as a step. The bits are
    /// the same.
    pub fn tours_by_ticks<H: Fn(&X) -> [F; Q], const Q: usize>(
        self,
        limit: u32,
        quantities: H,
    ) -> Result<Tours<Self, H, Q, F>, ChainError<X>>
    where
        K: Regenerating,
    {
        engine::require_tour_limit(limit)?;
        Ok(Tours::unlanded(self, quantities, limit))
    }
}

impl<T: Density<X, F>, K: Kernel<T, X, F>, X: State<F>, G: Rng, F: Scalar> Iterator
    for Chain<T, K, X, G, F>
{
    type Item = Result<X, ChainError<X>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.step().map(|_| self.state().clone()))
    }

    /// Stops early at an error, so that `skip` and `step_by` do not hide one.
    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        Some((0..=skipped).try_for_each(|_| self.step().map(drop)).map(|()| self.state().clone()))
    }
}

impl<T, K: Kernel<T, X, F>, X: State<F>, G, F: Scalar> core::fmt::Debug for Chain<T, K, X, G, F> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let site = &self.engine.site;
        let mut chain = f.debug_struct("Chain");
        chain.field("state", &site.position).field("counts", &site.counts).finish_non_exhaustive()
    }
}
