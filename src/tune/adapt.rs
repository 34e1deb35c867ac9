//! The step size and metric of a random walk, MALA or HMC, learnt from a single start.
//!
//! This is the tuner's warm-up alone, for a target with one mode in any dimension. It gives a kernel
//! of the core, to compose or to run by batch means.

use alloc::vec;
use alloc::vec::Vec;

pub use super::Frozen;
use super::entry::Trail;
use super::frozen::judge;
use super::{Findings, pipeline};
use crate::batch::{BatchTarget, Erased, Lent};
pub use crate::density::Metric;
use crate::density::require_finite;
use crate::fit::MAX_LEARNT;
use crate::fit::metric::Shape;
use crate::fit::warm_up::{Form, Method, Recipe, Warm, warm_up};
use crate::kernel::Site;
use crate::probe::algebra::identity;
use crate::probe::chains::Chains;
use crate::probe::{Failure, Probe};
use crate::search::proper::require_decay;
use crate::state::{convert, require_small};
use crate::{
    Batched, ChainError, Density, Error, Gradient, Hmc, Mala, MetropolisHastings, RandomWalk,
    Scalar, Vector, Withheld,
};

/// Beyond this dimension a dense metric is refused.
const MAX_DENSE: usize = 2048;

/// A kernel `K` that has yet to adapt to its target. It is no [`Kernel`](crate::Kernel) until it is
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
    /// The target as the warm-up takes it.
    batched: Lender<T, X, F>,
    /// The kernel with a metric, a step size and a number of leapfrog steps.
    build: fn(&Metric, f64, u32) -> Result<K, Error>,
    recipe: Recipe,
    seed: u64,
}

type Lender<T, X, F> = for<'a> fn(&'a T, &X) -> Result<Batched<'a, X, F>, Error>;

impl<T: Density<X, F> + Sync, X: Vector<F>, F: Scalar>
    Tuning<T, MetropolisHastings<RandomWalk<Metric<F>>>, X, F>
{
    /// Random-walk Metropolis, from a `start` inside the support.
    pub fn random_walk(target: T, start: X) -> Self {
        let lend: Lender<T, X, F> =
            |target, x| Batched::automatic(Lent { target, program: None }, x);
        Self::new(target, start, Method::Walk, lend, |metric, size, _| {
            Ok(MetropolisHastings::new(RandomWalk::from_scale(metric.scaled(size)?)))
        })
    }
}

impl<T: Gradient<X, F> + Sync, X: Vector<F>, F: Scalar> Tuning<T, Mala<Metric<F>, F>, X, F> {
    /// [`Mala`], from a `start` inside the support.
    pub fn mala(target: T, start: X) -> Self {
        Self::new(
            target,
            start,
            Method::Mala,
            |target, x| Batched::lend_gradient(target, x),
            |metric, size, _| Ok(Mala::new(F::lit(size))?.with_metric(metric.scaled(1.0)?)),
        )
    }
}

impl<T: Gradient<X, F> + Sync, X: Vector<F>, F: Scalar> Tuning<T, Hmc<Metric<F>, F>, X, F> {
    /// [`Hmc`], from a `start` inside the support. The number of leapfrog steps is tuned too.
    pub fn hmc(target: T, start: X) -> Self {
        Self::new(
            target,
            start,
            Method::Hmc,
            |target, x| Batched::lend_gradient(target, x),
            |metric, size, steps| {
                Ok(Hmc::new(F::lit(size), steps)?.with_metric(metric.scaled(1.0)?))
            },
        )
    }
}

impl<T, K, X: Vector<F>, F: Scalar> Tuning<T, K, X, F> {
    fn new(
        target: T,
        start: X,
        method: Method,
        batched: Lender<T, X, F>,
        build: fn(&Metric, f64, u32) -> Result<K, Error>,
    ) -> Self {
        let recipe =
            Recipe { method, acceptance: method.acceptance(), form: Form::Thrifty, rescues: false };
        Self { target, start, batched, build, recipe, seed: 0 }
    }

    /// Sets the seed, which is 0 by default. [`Frozen::run`] takes it too.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Asks for a dense metric, in up to 2,048 dimensions, or for a diagonal one. By default it has
    /// the correlations where they repay their cost.
    pub fn dense(mut self, dense: bool) -> Self {
        self.recipe.form = if dense { Form::Dense } else { Form::Diagonal };
        self
    }

    /// Sets the acceptance rate to aim at, from 0.2 to 0.98. The default is 0.33 for a random walk,
    /// 0.62 for MALA and 0.8 for HMC. A higher rate means shorter steps and fewer divergences.
    pub fn acceptance(mut self, acceptance: f64) -> Self {
        self.recipe.acceptance = acceptance;
        self
    }

    /// Adapts, in lanes and threads, and ends the adaptation.
    pub fn freeze(self) -> Result<Frozen<T, K, X, F>, ChainError<X>> {
        match self.adapted() {
            Ok((kernel, start, findings)) => {
                Ok(Frozen::new(self.target, kernel, &start, findings, self.seed))
            }
            Err(error) => Err(error.map(|point| convert(&point))),
        }
    }

    /// The kernel, a typical point and the findings.
    #[allow(clippy::type_complexity, reason = "these are the fields of `Frozen`")]
    fn adapted(&self) -> Result<(K, Vec<f64>, Findings), ChainError<Vec<F>>> {
        let (Recipe { method, acceptance, form, .. }, start) =
            (self.recipe, self.start.coordinates());
        require_small::<X>()?;
        require_finite("the start", start)?;
        Error::require(
            (0.2..=0.98).contains(&acceptance),
            "the acceptance rate",
            None,
            "from 0.2 to 0.98",
        )?;
        let valid = form != Form::Dense || start.len() <= MAX_DENSE;
        Error::require(valid, "the metric", None, "diagonal in more than 2,048 dimensions")?;
        let target = (self.batched)(&self.target, &self.start)?;
        let target = target.on_vectors();
        let valid = method == Method::Walk || target.has_gradient();
        Error::require(valid, "the target", None, crate::batch::WITH_GRADIENT)?;
        Site::<Vec<F>, F>::nowhere(&target, start.to_vec())?.start(&target)?;

        let mut probe = Probe::new(target.clone().into_f64(), F::epsilon().as_f64(), self.seed);
        let warm = adapt(convert(start), self.recipe, &mut probe);
        let members =
            warm.as_ref().map(|warm| warm.chains.rows().map(<[f64]>::to_vec).collect::<Vec<_>>());
        let (made, trail) = (probe.calls, Trail::of(probe));
        let calls = judge(members.as_deref().map_err(|error| *error), &target, &trail)?;
        let warm = warm.map_err(|error| error.map(|point| convert(&point)))?;
        let findings = Findings {
            modes: Vec::new(),
            search: None,
            choice: None,
            mean_tour: f64::INFINITY,
            density_calls: made + calls,
            refits: 0,
            long_tours: false,
            withheld: (!warm.settled || warm.apart).then_some(Withheld::Unsettled),
            far_nans: trail.hazards.far_nans,
            evaluation: BatchTarget::evaluation(&target),
        };
        let kernel = (self.build)(&warm.metric, warm.size, warm.gait(warm.size).gradients())?;
        Ok((kernel, pipeline::typical(&warm.chains), findings))
    }
}

fn adapt(start: Vec<f64>, recipe: Recipe, probe: &mut Probe) -> Result<Warm, Failure> {
    let (d, scales) = (start.len(), start.iter().map(|x| x.abs().max(1.0)).collect::<Vec<_>>());
    probe.hazards.home = [start.clone(), scales.clone()];
    let starts = Chains::at(start, probe)?;
    if starts.len() == 0 {
        return Err(ChainError::NoSupport { tried: 1 });
    } else if d <= MAX_DENSE {
        require_decay((starts.row(0), starts.values[0]), &scales, probe)?;
    }
    let learns = recipe.form == Form::Dense || (recipe.form == Form::Thrifty && d <= MAX_LEARNT);
    let whitening = (recipe.method == Method::Walk && learns).then(|| identity(d));
    let mut warm = warm_up(&starts, Shape::new(vec![1.0; d], whitening), (recipe, &scales), probe)?;
    warm.finish(probe)?;
    warm.polish(probe)?;
    Ok(warm)
}
