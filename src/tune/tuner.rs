//! The tuner, and the frozen kernel that it gives.

use alloc::vec::Vec;
use core::cell::RefCell;
use core::marker::PhantomData;

use super::adapt_step::{Chains, HMC_ACCEPTANCE};
use super::findings::{self, Findings};
use super::hazards::Hazards;
use super::probe::{self, Failure, Probe, Problem, Streams};
use super::search::{PILOT, Search};
use super::{TuneError, pilot};
use crate::density::{Component, Full};
use crate::kernel::{Regenerating, Then, blame};
#[cfg(feature = "std")]
use crate::private::Private;
use crate::run::DEFAULT_TOURS;
use crate::{
    ChainError, Compose, Defect, Density, Error, Gradient, Hmc, Kernel, MetropolisHastings,
    Mixture, RandomWalk, Reference, Run, Scalar, StudentT, Teleport, Uniform, Vector,
};

const MAX_DIMENSION: usize = 128;
/// The search would spend any budget, so "unlimited" is refused.
const MAX_BUDGET: u64 = 1 << 40;
const MAX_REFITS: u32 = 3;
/// Beyond this, a default run would take tens of millions of steps on a poor fit.
const MAX_MEAN_TOUR: f64 = 200.0;

type FittedLaw<X, F> = StudentT<X, Full<Vec<X>, X>, F>;

/// The reference that the tuner fits: a mixture of Student t laws.
pub type FittedMixture<X, F = f64> =
    Mixture<Vec<Component<FittedLaw<X, F>, F>>, FittedLaw<X, F>, F>;

/// The tuner's P₂: a random walk, unless `P0` says otherwise, and then a teleport to a [`FittedMixture`].
pub type FittedKernel<X, F = f64, P0 = MetropolisHastings<RandomWalk<Full<Vec<X>, X>>>> =
    Then<P0, Teleport<FittedMixture<X, F>, F>>;

type HamiltonianKernel<X, F> = FittedKernel<X, F, Hmc<Full<Vec<X>, X>, F>>;

/// A kernel, its mean tour, and where a pilot run found long tours.
type Trial<X, F> = (FittedKernel<X, F>, f64, Vec<X>);

/// A finished search, with its kernel.
type Fitted<'a, X, F> = (Search<'a>, FittedKernel<X, F>, Findings);

/// Finds a target's modes, and fits a reference, a constant c and a random walk to them.
///
/// It takes up to 128 dimensions. The result has the same bits for any number of threads.
///
/// ```
/// use regenmc::Tuner;
///
/// let target = |x: &f64| -2.0 * (x.abs() - 4.0).powi(2);
/// let frozen = Tuner::in_box(target, -10.0, 10.0)?.seed(1).tune()?;
/// assert_eq!(frozen.findings.modes.len(), 2);
/// println!("{}", frozen.run().means()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Nothing drawn while tuning can enter an estimate, since only a [`Frozen`] kernel runs:
///
/// ```compile_fail,E0599
/// # let target = |x: &f64| -2.0 * (x.abs() - 4.0).powi(2);
/// regenmc::Tuner::in_box(target, -10.0, 10.0)?.seed(1).run();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a tuner does nothing until `tune` is called"]
pub struct Tuner<T, B, X, F = f64> {
    target: T,
    base: B,
    /// A state of the right shape.
    shape: X,
    /// The corners, if the base is a box.
    corners: Option<[Vec<f64>; 2]>,
    seed: u64,
    budget: Option<u64>,
    float: PhantomData<F>,
}

/// A tuned kernel `K` that no longer changes, with its target `T`.
#[derive(Clone, Debug)]
pub struct Frozen<T, K, X, F = f64> {
    /// The target.
    pub target: T,
    /// The kernel.
    pub kernel: K,
    /// What tuning found.
    pub findings: Findings,
    seed: u64,
    tours: u64,
    /// Points spread over the target.
    members: Vec<X>,
    float: PhantomData<F>,
}

impl<T, K, X, F> Frozen<T, K, X, F>
where
    T: Density<X, F> + Sync,
    K: Kernel<T, X, F> + Regenerating + Sync,
    X: Vector<F>,
    F: Scalar,
{
    /// A run of the kernel, with the tuner's seed and none of its random numbers. It takes 100,000
    /// tours, or 400,000 if the target is not close to a mixture of normal laws, so that no one long
    /// tour weighs too much.
    pub fn run(self) -> Run<T, K, X, F> {
        Run::new(self.target, self.kernel).seed(self.seed).tours(self.tours)
    }
}

impl<T: Density<X, F> + Sync, X: Vector<F>, F: Scalar> Tuner<T, Uniform<X, F>, X, F> {
    /// Searches the box between two corners. The box does not cut the target.
    pub fn in_box(target: T, low: X, high: X) -> Result<Self, Error> {
        let corners = Some([probe::to_row(&low), probe::to_row(&high)]);
        Ok(Self { corners, ..Self::from_prior(target, Uniform::new(low, high)?)? })
    }
}

impl<T, B, X, F> Tuner<T, B, X, F>
where
    T: Density<X, F> + Sync,
    B: Reference<X, F> + Sync,
    X: Vector<F>,
    F: Scalar,
{
    /// Searches where `prior` has its mass. The target is the whole posterior, prior included.
    pub fn from_prior(target: T, prior: B) -> Result<Self, Error> {
        let empty = Error::Parameter { name: "the prior", index: None, requirement: "not empty" };
        let shape = prior.point().ok_or(empty)?;
        let fits = (1..=MAX_DIMENSION).contains(&shape.coordinates().len());
        Error::require(
            fits,
            "the dimension",
            None,
            "from 1 to 128 to tune; beyond, use `Run::batch_means`",
        )?;
        target.validate(&shape)?;
        prior.validate(&shape)?;
        Ok(Self {
            target,
            base: prior,
            shape,
            corners: None,
            seed: 0,
            budget: None,
            float: PhantomData,
        })
    }

    /// Sets the seed, which is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the most density calls, up to 2⁴⁰. The search is sized to use most of them, so more find
    /// more and take longer.
    ///
    /// By default it is sized for 50,000 + 17,000·min(d, 20)² calls in d dimensions, and a hard
    /// target may take ten times that.
    pub fn budget(self, calls: u64) -> Self {
        Self { budget: Some(calls), ..self }
    }

    /// Tunes.
    #[allow(clippy::type_complexity, reason = "an alias would hide the result from readers")]
    pub fn tune(self) -> Result<Frozen<T, FittedKernel<X, F>, X, F>, TuneError<X>> {
        Error::require(
            self.budget.is_none_or(|budget| budget <= MAX_BUDGET),
            "the budget",
            None,
            "at most 2^40, since the search spends most of it: leave it unset for the default",
        )?;
        let dimension = self.dimension();
        let usual = 50_000 + 17_000 * dimension.min(20).pow(2) as u64;
        let (planned, budget) =
            self.budget.map_or((usual, 10 * usual), |budget| (budget - budget / 8, budget));
        let hazards = RefCell::new(Hazards::new(self.corners.clone()));
        let probe = Probe {
            problem: &self,
            hazards: &hazards,
            dimension,
            streams: Streams::new(self.seed),
            calls: 0,
            budget,
            tilt: None,
        };
        let (search, kernel, mut findings) =
            self.search(probe, planned as f64).map_err(|error| {
                let (hazards, ran_away) = (hazards.borrow(), matches!(error, TuneError::Improper));
                let left = budget.saturating_sub(hazards.calls);
                let cause = match error {
                    TuneError::Chain(ChainError::Defect { defect: Defect::Density, ref point }) => {
                        Some(ChainError::Defect {
                            defect: blame(&self.target),
                            point: point.clone(),
                        })
                    }
                    TuneError::Chain(_) => None,
                    _ => hazards.explain(&self.target, ran_away, left),
                };
                cause.map_or(error, TuneError::Chain)
            })?;
        findings.density_calls +=
            hazards.borrow().judge(&self.target, search.members(), search.probe.left())?;
        let (tours, members) =
            (DEFAULT_TOURS * if search.is_rough() { 4 } else { 1 }, search.members());
        Ok(Frozen {
            target: self.target,
            kernel,
            findings,
            seed: self.seed,
            tours,
            members,
            float: PhantomData,
        })
    }

    /// Tunes, with Hamiltonian Monte Carlo in place of the random walk. That ends long tours sooner
    /// in many dimensions. Up to 40,000 calls of the budget, with gradients, go to its step size.
    #[allow(clippy::type_complexity, reason = "an alias would hide the result from readers")]
    pub fn tune_with_gradient(
        self,
    ) -> Result<Frozen<T, HamiltonianKernel<X, F>, X, F>, TuneError<X>>
    where
        T: Gradient<X, F>,
    {
        const RESERVE: u64 = 40_000;
        let (dimension, budget) = (self.dimension(), self.budget);
        let mut hazards = Hazards::new(self.corners.clone());
        let tuner = Self { budget: budget.map(|budget| budget.saturating_sub(RESERVE)), ..self };
        let Frozen { target, kernel, mut findings, seed, tours, members, float } =
            tuner.tune().map_err(|error| match (error, budget) {
                (TuneError::Budget { .. }, Some(budget)) => TuneError::Budget { budget },
                (error, _) => error,
            })?;
        let hmc = |size, steps| {
            Ok(Hmc::new(size, steps)?.with_metric(kernel.first.proposal().scale().clone()))
        };
        let mut chains = Chains::new(&target, members.clone(), seed);
        chains.nans.1 = usize::MAX;
        let size = chains.tune_step_size(&|size| hmc(size, 4), F::lit(1.0), HMC_ACCEPTANCE, 2)?;
        findings.density_calls += chains.counts.density_calls;
        hazards.far_nans = findings.far_nans;
        chains.nans.0.iter().for_each(|row| hazards.note_nan(row));
        findings.far_nans = hazards.far_nans;
        // The metric is a walk's step, 2.3/√d of a mode's width, and a trajectory crosses one width.
        let steps = (libm::sqrt(dimension as f64) / 2.3 / size.as_f64()) as u32;
        let kernel = hmc(size, steps.clamp(1, 15) + 1)?.then(kernel.second);
        Ok(Frozen { target, kernel, findings, seed, tours, members, float })
    }

    fn dimension(&self) -> usize {
        self.shape.coordinates().len()
    }

    /// Searches with about `planned` calls, and fits again where a pilot run finds long tours.
    fn search<'a>(&self, probe: Probe<'a>, planned: f64) -> Result<Fitted<'a, X, F>, TuneError<X>> {
        let mut search = Search::run(probe, planned).map_err(typed)?;
        let calls = (PILOT * planned).min(1e7) as usize;
        let mut refits = 0;
        let (kernel, mean_tour, long_tours) = loop {
            let (kernel, mean_tour, stuck) = self.freeze(&mut search, calls)?;
            if stuck.is_empty() || refits == MAX_REFITS || !search.affords_round() {
                break (kernel, mean_tour, !stuck.is_empty());
            }
            match search.mend(stuck.iter().take(8).flat_map(probe::to_row).collect()) {
                Err(TuneError::Budget { .. }) => break (kernel, mean_tour, true),
                Ok(()) if search.probe.left() < calls as u64 => break (kernel, mean_tour, true),
                mended => mended.map_err(typed)?,
            }
            refits += 1;
        };
        let modes = findings::modes(&search.fit, search.is_rough(), &mut search.probe.streams);
        let (density_calls, far_nans) =
            (search.probe.calls, search.probe.hazards.borrow().far_nans.clone());
        let findings = Findings {
            modes,
            mean_tour,
            density_calls,
            refits,
            long_tours,
            far_nans,
            #[cfg(feature = "std")]
            evaluation: self
                .target
                .batched(Private)
                .map_or(crate::batch::Evaluation::Direct, |target| target.evaluation()),
        };
        Ok((search, kernel, findings))
    }

    /// Tries the kernel of the search so far, with at most `calls` density calls.
    fn freeze(&self, search: &mut Search, calls: usize) -> Result<Trial<X, F>, TuneError<X>> {
        search.probe.afford(calls as u64)?;
        let end = search.probe.calls + calls as u64;
        let walk = search.walk(calls / 8).map_err(typed)?;
        let walk = Full::from_whitening(
            walk.shape.whitening().iter().map(|row| probe::to_vector(row)).collect(),
        );
        let reference = search.reference::<X, F>().map_err(|_| TuneError::NoReference)?;
        let (start, probe) = (search.members().swap_remove(0), &mut search.probe);

        let mut hazards = probe.hazards.borrow_mut();
        let constant = pilot::constant(
            &self.target,
            &reference,
            (calls / 4).min(1 << 16),
            &mut probe.streams,
            |point| {
                hazards.note_nan(&probe::to_row(&point));
                Ok(())
            },
        )?;
        probe.calls += constant.calls;
        hazards.calls += constant.calls;
        if constant.mean_tour > MAX_MEAN_TOUR {
            return Err(TuneError::NoReference);
        }
        let teleport = Teleport::new(reference, F::lit(constant.log_c))?.tuned();
        let kernel = MetropolisHastings::new(RandomWalk::from_scale(walk)).then(teleport);
        let left = end.saturating_sub(probe.calls) as usize;
        let pilot = pilot::run(
            &self.target,
            &kernel,
            &start,
            constant.mean_tour,
            left,
            &mut probe.streams,
        )?;
        probe.calls += pilot.calls;
        hazards.calls += pilot.calls;
        pilot.nans.iter().for_each(|row| hazards.note_nan(row));
        Ok((kernel, constant.mean_tour, pilot.stuck))
    }
}

impl<T, B, X, F> Problem for Tuner<T, B, X, F>
where
    T: Density<X, F> + Sync,
    B: Reference<X, F> + Sync,
    X: Vector<F>,
    F: Scalar,
{
    fn log_target(&self, points: &[f64]) -> Vec<f64> {
        #[cfg(feature = "std")]
        if let Some(target) = self.target.batched(Private) {
            return probe::in_batches(target, points);
        }
        probe::log_densities(&self.target, points, self.dimension())
    }

    fn log_base(&self, points: &[f64]) -> Vec<f64> {
        let Some([low, high]) = &self.corners else {
            // Finite, so that it drops out when its power is 0.
            let values = probe::log_densities(&self.base, points, self.dimension());
            return values.into_iter().map(|value| value.max(-1e300)).collect();
        };
        // Soft walls, so that a mode beyond one is followed out of the box.
        let outside = |(x, (low, high)): (&f64, (&f64, &f64))| {
            (low - x).max(x - high).max(0.0) / (high - low)
        };
        let row =
            |row: &[f64]| -30.0 * row.iter().zip(low.iter().zip(high)).map(outside).sum::<f64>();
        points.chunks(self.dimension()).map(row).collect()
    }

    fn draw_base(&self, count: usize, streams: &mut Streams) -> Vec<f64> {
        probe::draws(&self.base, &self.shape, count, streams)
    }
}

/// The search's failure, with its point as a state.
fn typed<X: Vector<F>, F: Scalar>(failure: Failure) -> TuneError<X> {
    match failure {
        TuneError::Chain(ChainError::Defect { defect, point }) => {
            ChainError::Defect { defect, point: probe::to_vector(&point) }.into()
        }
        TuneError::NoSupport { tried } => TuneError::NoSupport { tried },
        TuneError::Budget { budget } => TuneError::Budget { budget },
        TuneError::Improper => TuneError::Improper,
        TuneError::Chain(_) | TuneError::NoReference => TuneError::NoReference,
    }
}
