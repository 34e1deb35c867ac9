//! Runs in lanes and threads.
//!
//! A run is cut into blocks, each with its own random stream, and their sums are merged in order.
//! So a seed gives the same bits for any number of threads, instruction set and set of features.

mod block;
pub(crate) mod parallel;
mod plan;
mod quantities;
mod report;

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use block::{Block, Part};
use plan::{Budget, Plan};
pub use quantities::{Coordinates, Quantities};
pub use report::Report;

use crate::chain::engine::{TOUR_LIMIT, require_tour_limit};
use crate::kernel::Regenerating;
use crate::real::InstructionSet;
use crate::{ChainError, Density, Error, Kernel, Scalar, State, Vector, noise};

/// The blocks whose results are held at once.
const WAVE: u64 = 256;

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
#[must_use = "a run does nothing until `estimate` or `means` is called"]
pub struct Run<T, K, X, F = f64> {
    target: T,
    kernel: K,
    /// Only batch means have one.
    start: Option<X>,
    seed: u64,
    budget: Budget,
    precision: Option<(F, u32)>,
    warm_up: Option<u64>,
    tour_limit: u32,
    instruction_set: InstructionSet,
}

impl<T, K, X, F> Run<T, K, X, F>
where
    T: Density<X, F> + Sync,
    K: Kernel<T, X, F> + Sync,
    X: State<F>,
    F: Scalar,
{
    /// A run by tours, which needs no start and no burn-in. It takes 100,000 tours by default.
    pub fn new(target: T, kernel: K) -> Self
    where
        K: Regenerating,
    {
        Self::with_start(target, kernel, None)
    }

    /// A run of any kernel, with errors from 512 batches. It takes 2²² steps by default, in 256
    /// chains (8 if the state is no vector) that all begin at `start`.
    ///
    /// No batch can show a mode that no chain reaches, and there is no log Z.
    pub fn batch_means(target: T, kernel: K, start: X) -> Self {
        Self::with_start(target, kernel, Some(start))
    }

    fn with_start(target: T, kernel: K, start: Option<X>) -> Self {
        Self {
            target,
            kernel,
            start,
            seed: 0,
            budget: Budget::Default,
            precision: None,
            warm_up: None,
            tour_limit: TOUR_LIMIT,
            instruction_set: InstructionSet::detect(),
        }
    }

    /// Sets the seed, which is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the budget to exactly that many tours.
    pub fn tours(self, tours: u64) -> Self {
        Self { budget: Budget::Tours(tours), ..self }
    }

    /// Sets the budget to at least that many steps: each lane then finishes its tour or batch.
    pub fn steps(self, steps: u64) -> Self {
        Self { budget: Budget::Steps(steps), ..self }
    }

    /// Goes on past the budget until every standard error, that of log Z too, is at most `error`,
    /// but not past `max_budgets` times the budget. The report says if that was not enough.
    pub fn precision(self, error: F, max_budgets: u32) -> Self {
        Self { precision: Some((error, max_budgets)), ..self }
    }

    /// With batch means, sets the steps that each chain discards first. By default that is half as
    /// many as it keeps. Tours need none, and ignore this.
    pub fn warm_up(self, steps: u64) -> Self {
        Self { warm_up: Some(steps), ..self }
    }

    /// Sets the most steps in a tour, and draws for a first landing: 1,000,000 by default and at
    /// most 2²⁴. Passing it is an error.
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
        let dimension = self.origin()?.0.coordinates().len();
        self.estimate((1..=dimension).map(|i| format!("x{i}")), Coordinates)
    }

    /// Runs, and estimates the mean of each quantity. Names must differ and hold no white space.
    pub fn estimate(
        &self,
        names: impl IntoIterator<Item = impl Into<String>>,
        quantities: impl Quantities<X, F> + Sync,
    ) -> Result<Report<F>, ChainError<X>> {
        let names = checked_names(names)?;
        let (plan, (point, log_c)) = (self.plan()?, self.origin()?);
        let block = |index: u64| {
            let (count, work) = (names.len(), plan.work(index));
            let block = Block { run: self, point: &point, quantities: &quantities, count, work };
            parallel::in_lanes::<X, F, _>(
                self.instruction_set,
                noise::stream(self.seed, index),
                block,
            )
        };

        let (mut total, mut done, mut budgets) = (None, 0, 1);
        loop {
            let part = merge_blocks(&mut total, done * plan.blocks..budgets * plan.blocks, &block)?;
            done = budgets;
            let needed = self.budgets_needed(part, log_c, done);
            budgets = needed.min(self.precision.map_or(1, |(_, most)| most.into()));
            if budgets <= done {
                return Ok(Report::new(names, part, log_c, needed > done));
            }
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
    fn origin(&self) -> Result<(X, Option<F>), Error> {
        let empty =
            Error::Parameter { name: "the reference", index: None, requirement: "not empty" };
        match &self.start {
            Some(start) => Ok((start.clone(), None)),
            None => self.kernel.regeneration().map(|(x, log_c)| (x, Some(log_c))).ok_or(empty),
        }
    }

    /// The multiple of the budget at which to look at the precision next. It ignores whether error
    /// bars would be withheld: running until they pass would select the lucky runs.
    fn budgets_needed(&self, part: &Part<F>, log_c: Option<F>, done: u64) -> u64 {
        let Some((precision, _)) = self.precision else { return done };
        let totals = &part.totals;
        let means = totals.quantities.iter().map(|moments| totals.mean(moments, false).error);
        let errors = means.chain(log_c.map(|log_c| totals.log_evidence(log_c).error));
        let excess = (errors.fold(F::lit(0.0), F::max) / precision).as_f64();
        if excess <= 1.0 {
            return done;
        }
        ((done as f64 * excess * excess * 1.05) as u64).clamp(done + 1, done * 16)
    }
}

/// Runs `blocks`, of which there is at least one, and merges them into `total` in order.
fn merge_blocks<'a, F: Scalar, E: Send>(
    total: &'a mut Option<Part<F>>,
    blocks: Range<u64>,
    block: &(impl Fn(u64) -> Result<Part<F>, E> + Sync),
) -> Result<&'a Part<F>, E> {
    for first in blocks.clone().step_by(WAVE as usize) {
        let count = WAVE.min(blocks.end - first) as usize;
        for part in parallel::in_threads(0..count, |offset| block(first + offset as u64)) {
            match total {
                Some(total) => total.merge(&part?),
                None => *total = Some(part?),
            }
        }
    }
    Ok(total.as_ref().expect("a plan has a block"))
}

fn checked_names(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Vec<String>, Error> {
    let names: Vec<String> = names.into_iter().map(Into::into).collect();
    let mut seen = BTreeSet::from([report::LOG_EVIDENCE]);
    for (index, name) in names.iter().enumerate() {
        let word =
            !name.is_empty() && !name.starts_with('#') && !name.contains(char::is_whitespace);
        Error::require(word, "the name", Some(index), "one word that does not start with #")?;
        Error::require(
            seen.insert(name),
            "the name",
            Some(index),
            "unlike the others and log_evidence",
        )?;
    }
    Ok(names)
}
