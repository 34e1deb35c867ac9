//! Runs in lanes and threads.
//!
//! A run is cut into blocks, each with its own random stream, and their sums are merged in order.
//! So a seed gives the same bits for any number of threads, instruction set and set of features.

pub(crate) mod block;
#[cfg(feature = "std")]
pub(crate) mod compiled;
pub(crate) mod draws;
pub(crate) mod estimation;
pub(crate) mod monitor;
pub(crate) mod names;
mod order;
pub(crate) mod parallel;
pub(crate) mod plan;
pub(crate) mod progress;
mod quantities;
mod record;
pub(crate) mod report;
pub(crate) mod stack;
pub(crate) mod table;

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use block::{BlockRun, Outcome};
pub use estimation::Estimation;
use estimation::Worker;
#[cfg(feature = "std")]
pub(crate) use plan::DEFAULT_TOURS;
use plan::{Budget, Plan, Work};
use progress::Identity;
pub use progress::Progress;
pub use quantities::{Coordinates, Quantities};
use record::Recorder;
pub use report::Report;

use crate::chain::engine::{TOUR_LIMIT, require_tour_limit};
use crate::kernel::{Advice, Regenerating, TunerVerdict};
use crate::private::Private;
use crate::real::InstructionSet;
use crate::state::require_small;
use crate::{ChainError, Density, Error, Kernel, Scalar, State, Vector, noise};

/// A tuner gives up on a mean tour of a thousandth of this.
const ADVISED_TOUR_LIMIT: u32 = 100_000;

/// Many chains at once, in SIMD lanes and `rayon` threads, and the [`Report`] of what they find.
///
/// ```
/// use regenmc::{Compose, MetropolisHastings, RandomWalk, Run, StudentT, Teleport};
///
/// let target = |x: &f64| -0.5 * x * x;
/// let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
/// let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0)?, 0.9)?;
/// let report = Run::new(target, p0.then(p1)).seed(7).estimate(["x^2"], |x: &f64| x * x)?;
///
/// let variance = report.get("x^2").unwrap();
/// assert!((variance.value - 1.0).abs() < 4.0 * variance.error?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A kernel that does not regenerate has no tours, and needs [`batch_means`](Self::batch_means):
///
/// ```compile_fail,E0277
/// # use regenmc::*;
/// let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
/// Run::new(|x: &f64| -0.5 * x * x, p0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a run does nothing until `estimate`, `means` or `start` is called"]
pub struct Run<T, K, X, F = f64> {
    target: T,
    kernel: K,
    /// Only batch means have one.
    start: Option<X>,
    /// False if the kernel comes from a tuning that did not settle.
    pub(crate) settled: bool,
    seed: u64,
    budget: Budget,
    precision: Option<(F, u32)>,
    warm_up: Option<u64>,
    tour_limit: u32,
    /// A tuner's budget. A block that takes so many calls by itself is stuck in long tours.
    pub(crate) most_calls: u64,
    instruction_set: InstructionSet,
}

impl<T, K, X, F> Run<T, K, X, F>
where
    T: Density<X, F> + Sync,
    K: Kernel<T, X, F> + Sync,
    X: State<F>,
    F: Scalar,
{
    /// A run by tours, which needs no start and no burn-in. It takes 100,000 tours by default,
    /// or with a tuner's kernel goes on until it has the effective draws that the tuner was asked for.
    pub fn new(target: T, kernel: K) -> Self
    where
        K: Regenerating,
    {
        Self::advised(target, kernel)
    }

    /// A run by tours, of the length that a tuner may have chosen.
    pub(crate) fn advised(target: T, kernel: K) -> Self {
        let budget =
            kernel.advice(Private).map_or(Budget::Default, |Advice { verdict, .. }| {
                verdict.goal.map_or(Budget::Steps(verdict.steps), Budget::Goal)
            });
        let start = kernel.fallback(Private);
        let tour_limit = kernel.advice(Private).map_or(TOUR_LIMIT, |_| ADVISED_TOUR_LIMIT);
        Self { budget, tour_limit, ..Self::with_start(target, kernel, start) }
    }

    /// A run of any kernel, with errors from 512 batches. It takes 2²² steps by default, in 256
    /// chains (8 if the state is no vector) that all begin at `start`.
    ///
    /// Every error bar is withheld unless the chains have mixed in all coordinates, asked for or
    /// not. No batch can show a mode that no chain reaches, and there is no log Z.
    pub fn batch_means(target: T, kernel: K, start: X) -> Self {
        Self::with_start(target, kernel, Some(start))
    }

    fn with_start(target: T, kernel: K, start: Option<X>) -> Self {
        Self {
            target,
            kernel,
            start,
            settled: true,
            seed: 0,
            budget: Budget::Default,
            precision: None,
            warm_up: None,
            tour_limit: TOUR_LIMIT,
            most_calls: u64::MAX,
            instruction_set: InstructionSet::detect(),
        }
    }

    /// Sets the seed, which is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the budget to exactly that many tours.
    pub fn tours(self, tours: u64) -> Self {
        Self { budget: Budget::Tours(tours), most_calls: u64::MAX, ..self }
    }

    /// Sets the budget to at least that many steps: each lane then finishes its tour or batch.
    pub fn steps(self, steps: u64) -> Self {
        Self { budget: Budget::Steps(steps), most_calls: u64::MAX, ..self }
    }

    /// Goes on past the budget until every standard error, that of log Z too, is at most `error`,
    /// but not past `max_budgets` times the budget. The report says if that was not enough.
    pub fn precision(self, error: F, max_budgets: u32) -> Self {
        let budget = match (self.budget, self.kernel.advice(Private)) {
            (Budget::Goal(_), Some(advice)) => Budget::Steps(advice.verdict.steps),
            (budget, _) => budget,
        };
        Self { precision: Some((error, max_budgets)), budget, ..self }
    }

    /// With batch means, sets the steps that each chain discards first. By default that is half as
    /// many as it keeps. Tours need none, and ignore this.
    pub fn warm_up(self, steps: u64) -> Self {
        Self { warm_up: Some(steps), ..self }
    }

    /// Sets the most steps in a tour, and draws for a first landing: 1,000,000 by default, or
    /// 100,000 with a tuner's kernel, and at most 2²⁴. Passing it is an error.
    pub fn tour_limit(self, tour_limit: u32) -> Self {
        Self { tour_limit, ..self }
    }

    /// Uses no wider instructions than these. It changes the speed and nothing else.
    pub fn instruction_set(self, instruction_set: InstructionSet) -> Self {
        Self { instruction_set, ..self }
    }

    /// Runs, and estimates the mean of each coordinate, named `x1`, `x2` and so on.
    pub fn means(&self) -> Result<Report<F>, ChainError<X>>
    where
        X: Vector<F>,
    {
        let prepared = self.origin().and_then(|origin| {
            let names = (1..=origin.0.coordinates().len()).map(|i| format!("x{i}"));
            self.prepare(names.collect(), Coordinates)
        });
        complete(prepared).map_err(|error| *error)
    }

    /// Runs, and estimates the mean of each quantity. Each name must be one word with no control
    /// character, unlike the others and the report's own rows.
    pub fn estimate(
        &self,
        names: impl IntoIterator<Item = impl Into<String>>,
        quantities: impl Quantities<X, F> + Sync,
    ) -> Result<Report<F>, ChainError<X>> {
        let names = names.into_iter().map(Into::into).collect();
        complete(self.prepare(names, quantities)).map_err(|error| *error)
    }

    /// Prepares the same, for a run with progress, draws, checkpoints or shards.
    pub fn start<'a>(
        &'a self,
        names: impl IntoIterator<Item = impl Into<String>>,
        quantities: impl Quantities<X, F> + Sync + 'a,
    ) -> Result<Estimation<'a, X, F>, ChainError<X>> {
        self.prepare(names.into_iter().map(Into::into).collect(), quantities).map_err(Into::into)
    }

    fn prepare<'a>(
        &'a self,
        names: Vec<String>,
        quantities: impl Quantities<X, F> + Sync + 'a,
    ) -> Result<Estimation<'a, X, F>, Error> {
        names::require_printable(&names)?;
        let (plan, (point, log_c), count) = (self.plan()?, self.origin()?, names.len());
        quantities.validate(&point, &names)?;
        let Self { seed, precision, .. } = *self;
        let goal = if let Budget::Goal(goal) = self.budget { Some(goal) } else { None };
        let advice = self.kernel.advice(Private);
        let verdict = advice.map(|advice| TunerVerdict { goal, ..advice.verdict });
        let identity = Identity { names, seed, plan, precision, log_c, verdict, fingerprint: 0 };
        let worker = self.worker(point, quantities, count)?;
        Ok(Estimation::new(worker, parallel::width::<X, F>(), identity))
    }

    fn worker<'a, Q>(
        &'a self,
        point: Box<X>,
        quantities: Q,
        count: usize,
    ) -> Result<Worker<'a, X, F>, Error>
    where
        Q: Quantities<X, F> + Sync + 'a,
    {
        #[cfg(feature = "std")]
        if const { K::FITTED.0 } {
            self.target.validate(&point)?;
            if let Some((target, kernel)) = self.kernel.erase(&self.target, Private)? {
                let run = self.with(target, kernel, |start| X::floats(start.as_plain()).to_vec());
                return compiled::worker(run, *point, quantities, count);
            }
        }
        if const { K::FITTED.0 && T::BATCHED.0 } {
            unreachable!("a batch target is always erased");
        }
        Ok(Box::new(move |stream, work, recorder| {
            self.block(&point, &quantities, count, (stream, work), recorder)
        }))
    }

    /// The same settings for another target and kernel.
    #[cfg(feature = "std")]
    fn with<U, L, Y, G>(&self, target: U, kernel: L, start: impl Fn(&X) -> Y) -> Run<U, L, Y, G> {
        let Self {
            settled, seed, budget, warm_up, tour_limit, most_calls, instruction_set, ..
        } = *self;
        let (start, precision) = (self.start.as_ref().map(start), None);
        Run {
            target,
            kernel,
            start,
            settled,
            seed,
            budget,
            precision,
            warm_up,
            tour_limit,
            most_calls,
            instruction_set,
        }
    }

    /// Does some work on one random stream.
    fn block(
        &self,
        point: &X,
        quantities: &(impl Quantities<X, F> + Sync),
        count: usize,
        (stream, work): (u64, Work),
        recorder: Option<Recorder<'_, F>>,
    ) -> Outcome<X, F> {
        let block = BlockRun { run: self, point, quantities, count, work, surveys: stream == 0 };
        let rng = noise::stream(self.seed, stream);
        let job = |recorder: Option<Recorder<'_, F>>| {
            parallel::in_lanes::<X, F, _>(self.instruction_set, rng, (block, recorder))
        };
        match const { stack::needed::<T, K, X, F>() } {
            None => job(recorder),
            Some(bytes) => stack::with_recorder(bytes, recorder, job).map_err(boxed)?,
        }
    }

    fn plan(&self) -> Result<Plan, Error> {
        require_tour_limit(self.tour_limit)?;
        if let Some((error, most)) = self.precision {
            Error::require(error > F::lit(0.0), "the precision", None, "positive")?;
            Error::require(most > 0, "the multiple of the budget", None, "at least 1")?;
        }
        match self.start {
            None => Plan::tours(self.budget),
            Some(_) => Plan::batches(self.budget, self.warm_up, parallel::width::<X, F>() as u64),
        }
    }

    /// The start, or any state of the right shape and log c.
    fn origin(&self) -> Result<(Box<X>, Option<F>), Error> {
        require_small::<X>().and_then(|()| self.boxed_origin())
    }

    /// Its frame holds states, and so must not be entered before their size is checked.
    #[inline(never)]
    fn boxed_origin(&self) -> Result<(Box<X>, Option<F>), Error> {
        let empty =
            Error::Parameter { name: "the reference", index: None, requirement: "not empty" };
        match &self.start {
            Some(start) => Ok((Box::new(start.clone()), None)),
            None => self
                .kernel
                .regeneration(Private)
                .map(|(x, log_c)| (Box::new(x), Some(log_c)))
                .ok_or(empty),
        }
    }
}

fn complete<X: Send, F: Scalar>(
    prepared: Result<Estimation<'_, X, F>, Error>,
) -> Result<Report<F>, Box<ChainError<X>>> {
    prepared.map_err(boxed)?.complete()
}

/// Keeps the room that a [`ChainError`] has for a state out of the caller's frame.
#[inline(never)]
pub(crate) fn boxed<X>(error: Error) -> Box<ChainError<X>> {
    Box::new(error.into())
}
