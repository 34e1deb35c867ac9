//! The step size and metric of a random walk, MALA or HMC, learnt from a single start.
//!
//! This is for targets with one mode, in any dimension. 64 chains run in windows, and after each the
//! metric is fitted to their draws, until it settles. None of those draws enters an estimate.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

pub use super::adapt_metric::Metric;
use super::adapt_metric::{Columns, Shape, centre_and_spread};
use super::adapt_step::{Chains, HMC_ACCEPTANCE, IMPROPER, MALA_ACCEPTANCE, WALK_ACCEPTANCE};
use super::hazards::judge_adaptation;
use crate::density::require_finite;
use crate::kernel::Counts;
use crate::run::{boxed, stack};
use crate::state::require_small;
use crate::{
    ChainError, Density, Error, Gradient, Hmc, Kernel, Mala, MetropolisHastings, RandomWalk, Run,
    Scalar, Vector,
};

const CHAINS: usize = 64;
/// The draws of each chain in a short window, and in the two that end the tuning.
const SHORT_WINDOW: usize = 12;
const LAST_WINDOWS: [usize; 2] = [24, 48];
const MAX_SHORT_WINDOWS: usize = 32;
/// A scale that changes by less than this factor in a window has settled.
const SETTLED: f64 = 1.4;
/// The fewest chains that count as a group. Fewer may be strays in a heavy tail.
const MIN_GROUP: usize = 4;
/// Beyond these dimensions a dense metric is not considered, and is refused.
const AUTOMATIC_DENSE: usize = 256;
const MAX_DENSE: usize = 2048;
/// The length of a trajectory in standard deviations: a normal's draws are then nearly independent.
const TRAJECTORY: f64 = 2.0;

/// A kernel `K` that has yet to adapt to its target. It is no [`Kernel`] until it is
/// [frozen](Self::freeze).
///
/// ```
/// use regenmc::tune::adapt::Tuning;
///
/// let target = |&[x, y]: &[f64; 2]| -0.5 * ((x / 100.0).powi(2) + (y - x - 3.0).powi(2));
/// let tuning = Tuning::random_walk(target, [0.0, 0.0]).seed(1);
/// let run = tuning.freeze()?.run().steps(200_000);
///
/// let gap = run.estimate(["gap"], |&[x, y]: &[f64; 2]| y - x)?.means[0].1;
/// assert!((gap.value - 3.0).abs() < 4.0 * gap.error?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A kernel that still adapts does not keep the target invariant, so it yields no estimate:
///
/// ```compile_fail,E0277
/// # use regenmc::{Run, tune::adapt::Tuning};
/// # let target = |&[x, y]: &[f64; 2]| -0.5 * ((x / 100.0).powi(2) + (y - x - 3.0).powi(2));
/// let tuning = Tuning::random_walk(target, [0.0, 0.0]).seed(1);
/// let run = Run::batch_means(target, tuning, [0.0, 0.0]);
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing adapts until `freeze` is called"]
pub struct Tuning<T, K, X, F = f64> {
    target: T,
    start: X,
    /// The kernel with a shape, dense or not, a step size and a number of leapfrog steps.
    build: fn(&Shape, bool, F, u32) -> Result<K, Error>,
    method: Method,
    acceptance: f64,
    dense: Option<bool>,
    seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Walk,
    Mala,
    Hmc,
}

/// A tuned kernel, which adapts no more, with its target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frozen<T, K, X> {
    /// The target.
    pub target: T,
    /// The kernel, which composes like any other.
    pub kernel: K,
    /// A typical point of the target.
    pub start: X,
    /// What the tuning did.
    pub counts: Counts,
    /// One of the points in [`Counts::far_nans`].
    pub far_nan: Option<Vec<f64>>,
    /// Whether the metric and the chains' log-densities had stopped changing, with no group of chains
    /// apart from the rest. If not, the kernel is still valid, but may mix slowly.
    pub settled: bool,
    seed: u64,
}

impl<T, K, X> Frozen<T, K, X> {
    /// A run by [batch means](Run::batch_means) from the start, with the tuning's seed and none of
    /// its random numbers. Its error bars are withheld unless the tuning [`settled`](Self::settled).
    pub fn run<F: Scalar>(self) -> Run<T, K, X, F>
    where
        T: Density<X, F> + Sync,
        K: Kernel<T, X, F> + Sync,
        X: Vector<F>,
    {
        let mut run = Run::batch_means(self.target, self.kernel, self.start).seed(self.seed);
        run.settled = self.settled;
        run
    }
}

impl<T: Density<X, F>, X: Vector<F>, F: Scalar>
    Tuning<T, MetropolisHastings<RandomWalk<Metric<F>>>, X, F>
{
    /// Random-walk Metropolis, from a `start` inside the support.
    pub fn random_walk(target: T, start: X) -> Self {
        Self::new(target, start, Method::Walk, WALK_ACCEPTANCE, |shape, dense, step_size, _| {
            Ok(MetropolisHastings::new(RandomWalk::from_scale(shape.metric(dense, step_size)?)))
        })
    }
}

impl<T: Gradient<X, F>, X: Vector<F>, F: Scalar> Tuning<T, Mala<Metric<F>, F>, X, F> {
    /// [`Mala`], from a `start` inside the support.
    pub fn mala(target: T, start: X) -> Self {
        Self::new(target, start, Method::Mala, MALA_ACCEPTANCE, |shape, dense, step_size, _| {
            Ok(Mala::new(step_size)?.with_metric(shape.metric(dense, F::lit(1.0))?))
        })
    }
}

impl<T: Gradient<X, F>, X: Vector<F>, F: Scalar> Tuning<T, Hmc<Metric<F>, F>, X, F> {
    /// [`Hmc`], from a `start` inside the support. The number of leapfrog steps is tuned too.
    pub fn hmc(target: T, start: X) -> Self {
        Self::new(target, start, Method::Hmc, HMC_ACCEPTANCE, |shape, dense, step_size, steps| {
            Ok(Hmc::new(step_size, steps)?.with_metric(shape.metric(dense, F::lit(1.0))?))
        })
    }
}

impl<T, K, X: Vector<F>, F: Scalar> Tuning<T, K, X, F> {
    fn new(
        target: T,
        start: X,
        method: Method,
        acceptance: f64,
        build: fn(&Shape, bool, F, u32) -> Result<K, Error>,
    ) -> Self {
        Self { target, start, build, method, acceptance, dense: None, seed: 0 }
    }

    /// Sets the seed, which is 0 by default. [`Frozen::run`] takes it too.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Asks for a dense metric, in up to 2,048 dimensions, or for a diagonal one. By default it is
    /// dense where the correlations repay its cost, in up to 256 dimensions.
    pub fn dense(self, dense: bool) -> Self {
        Self { dense: Some(dense), ..self }
    }

    /// Sets the acceptance rate to aim at, from 0.2 to 0.98. The default is 0.33 for a random walk,
    /// 0.62 for MALA and 0.8 for HMC. A higher rate means shorter steps and fewer divergences.
    pub fn acceptance(self, acceptance: f64) -> Self {
        Self { acceptance, ..self }
    }

    /// Adapts, in lanes and threads, and ends the adaptation.
    pub fn freeze(self) -> Result<Frozen<T, K, X>, ChainError<X>>
    where
        T: Density<X, F> + Sync,
        K: Kernel<T, X, F> + Sync,
    {
        match self.adapted() {
            Ok((kernel, start, counts, far_nan, settled)) => {
                let Self { target, seed, .. } = self;
                Ok(Frozen { target, kernel, start: *start, counts, far_nan, settled, seed })
            }
            Err(error) => Err(*error),
        }
    }

    /// The kernel, a typical point, the counts, a far NaN and whether it settled. States are boxed,
    /// since only the threads that adapt have room for many.
    #[allow(clippy::type_complexity, reason = "these are the fields of `Frozen`")]
    fn adapted(&self) -> Result<(K, Box<X>, Counts, Option<Vec<f64>>, bool), Box<ChainError<X>>>
    where
        T: Density<X, F> + Sync,
        K: Kernel<T, X, F> + Sync,
    {
        self.validate().map_err(boxed)?;
        let adapt = || Progress::adapt(self).map_err(Box::new);
        let (progress, start, settled) =
            stack::with_room::<T, K, X, F, _>(adapt).map_err(boxed)??;
        let Progress { shape, dense, step_size, trajectory, chains, .. } = progress;
        let kernel = (self.build)(&shape, dense, step_size, trajectory.steps(step_size));
        Ok((
            kernel.map_err(boxed)?,
            start,
            chains.counts,
            chains.nans.0.into_iter().next(),
            settled,
        ))
    }

    fn validate(&self) -> Result<(), Error> {
        require_small::<X>()?;
        let dimension = self.start.coordinates().len();
        require_finite("the start", self.start.coordinates())?;
        let valid = (0.2..=0.98).contains(&self.acceptance);
        Error::require(valid, "the acceptance rate", None, "from 0.2 to 0.98")?;
        let valid = self.dense != Some(true) || dimension <= MAX_DENSE;
        Error::require(valid, "the metric", None, "diagonal in more than 2,048 dimensions")
    }
}

/// The leapfrog steps follow the step size, since the acceptance rate depends on the length too.
struct Trajectory {
    length: f64,
    most_steps: u32,
}

impl Trajectory {
    fn steps(&self, step_size: impl Scalar) -> u32 {
        (libm::round(self.length / step_size.as_f64()) as u32).clamp(1, self.most_steps)
    }
}

/// Whether the chains, with that many `draws` each in a `column`, form groups that never met. They
/// then stand in separate modes, of which a run from one start would see only one.
fn is_split(column: &[f64], draws: usize) -> bool {
    let range = |chain: &[f64]| {
        chain.iter().fold((chain[0], chain[0]), |(low, high), &x| (x.min(low), x.max(high)))
    };
    let mut ranges: Vec<_> = column.chunks(draws).map(range).collect();
    ranges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut reach = f64::NEG_INFINITY;
    ranges.iter().enumerate().any(|(below, &(low, high))| {
        let gap = low > reach;
        reach = reach.max(high);
        gap && below.min(CHAINS - below) >= MIN_GROUP
    })
}

/// A tuning at work.
struct Progress<'a, T, K, X, F> {
    tuning: &'a Tuning<T, K, X, F>,
    chains: Chains<'a, T, X, F>,
    shape: Shape,
    dense: bool,
    step_size: F,
    trajectory: Trajectory,
    /// The median log-density in the last window.
    level: f64,
}

impl<'a, T: Density<X, F> + Sync, K: Kernel<T, X, F> + Sync, X: Vector<F>, F: Scalar>
    Progress<'a, T, K, X, F>
{
    /// The finished tuning, a typical point, and whether the last window changed little.
    fn adapt(tuning: &'a Tuning<T, K, X, F>) -> Result<(Self, Box<X>, bool), ChainError<X>> {
        let dimension = tuning.start.coordinates().len();
        let mut progress = Self {
            tuning,
            chains: Chains::new(&tuning.target, vec![tuning.start.clone(); CHAINS], tuning.seed),
            shape: Shape::round(dimension, tuning.dense.unwrap_or(dimension <= AUTOMATIC_DENSE)),
            dense: false,
            step_size: F::lit(0.25),
            trajectory: Trajectory { length: TRAJECTORY, most_steps: 4 },
            level: f64::NAN,
        };
        let settled = judge_adaptation(progress.windows(), &tuning.start, &mut progress.chains)?;
        let Chains { points, log_densities, .. } = &progress.chains;
        let mut ranked: Vec<_> = log_densities.iter().map(|x| x.as_f64()).zip(points).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let start = Box::new(ranked[CHAINS / 2].1.clone());
        Ok((progress, start, settled))
    }

    /// Runs every window, and says whether the last changed little.
    fn windows(&mut self) -> Result<bool, ChainError<X>> {
        for _ in 0..MAX_SHORT_WINDOWS {
            if self.window(SHORT_WINDOW)?.1 {
                break;
            }
        }
        let (mut least_change, mut settled) = (f64::INFINITY, false);
        for draws in LAST_WINDOWS {
            let (change, calm) = self.window(draws)?;
            (least_change, settled) = (least_change.min(change), calm);
        }
        // A proper target, however hard, does not go on doubling in width after so many windows.
        if least_change > 2.0 {
            return Err(IMPROPER.into());
        }
        let Tuning { build, acceptance, .. } = *self.tuning;
        let kernel = |size| build(&self.shape, self.dense, size, self.trajectory.steps(size));
        let steps = self.thinning();
        self.chains.typical = true;
        self.step_size = self.chains.tune_step_size(&kernel, self.step_size, acceptance, steps)?;
        Ok(settled)
    }

    /// The steps between two draws, about what a well-tuned kernel needs to forget a point.
    fn thinning(&self) -> u32 {
        let dimension = self.tuning.start.coordinates().len() as f64;
        match self.tuning.method {
            Method::Walk => (4.0 + 2.0 * dimension) as u32,
            Method::Mala => (3.0 + 2.0 * libm::cbrt(dimension)) as u32,
            Method::Hmc => 2,
        }
    }

    /// Fits the metric to that many draws of each chain, and returns the largest factor by which a
    /// scale changed, and whether the chains have settled.
    fn window(&mut self, draws: usize) -> Result<(f64, bool), ChainError<X>> {
        let Tuning { build, acceptance, .. } = *self.tuning;
        let kernel = |size| build(&self.shape, self.dense, size, self.trajectory.steps(size));
        let (steps, dimension) = (self.thinning(), self.tuning.start.coordinates().len());
        let chains = &mut self.chains;
        self.step_size = chains.search_step_size(&kernel, self.step_size, acceptance, steps)?;

        let before = chains.counts;
        let mut columns: Columns = vec![vec![0.0; CHAINS * draws]; dimension];
        let mut levels = Vec::new();
        for draw in 0..draws {
            let correction = chains.correction(&kernel, self.step_size, acceptance, steps)?;
            self.step_size *= F::lit(libm::exp(correction / 2.0));
            levels.extend(chains.log_densities.iter().map(|level| level.as_f64()));
            for (chain, point) in chains.points.iter().enumerate() {
                for (column, x) in columns.iter_mut().zip(point.coordinates()) {
                    column[chain * draws + draw] = x.as_f64();
                }
            }
        }

        // Early on, chains may only be on their way.
        let apart = draws > SHORT_WINDOW && columns.iter().any(|column| is_split(column, draws));
        let change = self.shape.update(columns)?;
        let (level, spread) = centre_and_spread(levels);
        let settled = change < SETTLED && (level - self.level).abs() <= spread / 2.0 && !apart;
        self.level = level;
        self.choose_metric(dimension);
        if change < 2.0 {
            self.choose_length(before);
        }
        Ok((change, settled))
    }

    /// A dense metric adds about d operations for each coordinate, to some 20 for the rest of a step.
    fn choose_metric(&mut self, dimension: usize) {
        let gain = match self.tuning.method {
            Method::Hmc => libm::sqrt(self.shape.dense_gain()),
            _ => self.shape.dense_gain(),
        };
        self.dense = self.tuning.dense.unwrap_or(gain > 1.1 + dimension as f64 / 20.0);
    }

    /// Makes a trajectory span the direction in which the metric fits worst.
    fn choose_length(&mut self, before: Counts) {
        let after = self.chains.counts;
        let rejected = (after.proposed - after.accepted) - (before.proposed - before.accepted);
        // Trajectories that leave the support do so at any step size: more steps would not help.
        let blocked = (after.divergences - before.divergences) * 2 > rejected;
        let steps = self.trajectory.steps(self.step_size);
        let most_steps = if blocked { steps.max(16) } else { (4 * steps).min(256) };
        let width = if self.dense { 1.0 } else { libm::sqrt(self.shape.elongation) };
        self.trajectory = Trajectory { length: TRAJECTORY * width, most_steps };
    }
}
