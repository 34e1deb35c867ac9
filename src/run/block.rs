//! One block: a set of lanes with a random stream of its own.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::monitor::{Mixing, Monitor};
use super::parallel::Job;
use super::plan::{Work, share};
use super::record::Recorder;
use super::{Quantities, Run};
use crate::chain::engine::Engine;
use crate::chain::pole;
use crate::estimate::MAX_TOUR;
use crate::estimate::backlog::Backlog;
use crate::estimate::mixing::Looks;
use crate::estimate::tally::{Moments, Tally, Totals};
use crate::kernel::StepCounts;
use crate::private::Private;
use crate::real::{Mask, vectorized};
use crate::{ChainError, Density, Kernel, Noise, Real, Scalar, State};

/// What one block, or several merged in order, found.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BlockSums<F> {
    pub(crate) totals: Totals<F>,
    /// With batch means, the first half of each chain.
    pub(crate) early: Option<Totals<F>>,
    /// With batch means, unless all blocks come from version 1 of the stored form.
    pub(crate) mixing: Option<Mixing<F>>,
    pub(crate) counts: StepCounts,
    /// The first point whose NaN counted as zero density.
    pub(crate) far_nan: Option<Vec<f64>>,
}

impl<F: Scalar> BlockSums<F> {
    pub(super) fn merge(&mut self, other: &Self) {
        self.totals.merge(&other.totals);
        if let (Some(early), Some(other)) = (&mut self.early, &other.early) {
            early.merge(other);
        }
        match (&mut self.mixing, &other.mixing) {
            (Some(mixing), Some(other)) => mixing.merge(other),
            (None, other) => self.mixing.clone_from(other),
            (Some(_), None) => {}
        }
        self.counts += other.counts;
        self.far_nan = self.far_nan.take().or_else(|| other.far_nan.clone());
    }
}

/// What a block found, and the sum of the log-densities at which its lanes ended. An error holds
/// a state, which is boxed so that the stacks that it passes through need no room for one.
pub(super) type Outcome<X, F> = Result<(BlockSums<F>, F), Box<ChainError<X>>>;

pub(super) struct BlockRun<'a, T, K, X, F, Q> {
    pub(super) run: &'a Run<T, K, X, F>,
    /// The start, or with tours any state of the right shape.
    pub(super) point: &'a X,
    pub(super) quantities: &'a Q,
    pub(super) count: usize,
    pub(super) work: Work,
    /// Whether this is the block that checks, for the whole run, what no sum can show.
    pub(super) surveys: bool,
}

impl<T, K, X, F, Q> Job<F> for (BlockRun<'_, T, K, X, F, Q>, Option<Recorder<'_, F>>)
where
    T: Density<X, F>,
    K: Kernel<T, X, F>,
    X: State<F>,
    F: Scalar,
    Q: Quantities<X, F>,
{
    type Output = Outcome<X, F>;

    fn run<R: Real<Scalar = F>>(self, noise: impl Noise<R>) -> Self::Output {
        let (block, recorder) = self;
        // A name that is given no value is then an error.
        let values = vec![R::lit(f64::NAN); block.count];
        let backlog = Backlog::new(&values);
        let own = if backlog.is_some() { 0 } else { block.count };
        let mut lanes = Lanes {
            engine: Engine::new(&block.run.target, &block.run.kernel, block.point.clone(), noise)?,
            tally: Tally::new(vec![Moments::zero(); own]),
            backlog,
            values,
            block: &block,
            recorder,
        };
        let (early, mixing) = match block.work {
            Work::Tours(total) => lanes.tours(total, false).map(|()| None),
            Work::Steps(total) => lanes.tours(total, true).map(|()| None),
            Work::Batches { warm_up, batches, length } => {
                lanes.batches(warm_up, batches, length).map(Some)
            }
        }?
        .unzip();
        let site = &lanes.engine.site;
        let ends = (0..R::WIDTH).fold(F::lit(0.0), |sum, lane| sum + site.log_density.lane(lane));
        let (mut counts, far_nan) = (site.counts, site.watch.nans.0.first().cloned());
        if block.surveys {
            counts.density_calls = lanes.survey()?;
        }
        Ok((BlockSums { totals: lanes.totals(), early, mixing, counts, far_nan }, ends))
    }
}

/// A block at work.
struct Lanes<'a, 'r, T, K: Kernel<T, X, R::Scalar>, X: State<R::Scalar>, Q, R: Real, N> {
    block: &'a BlockRun<'a, T, K, X, R::Scalar, Q>,
    engine: Engine<X, R, K::Workspace<R>, N>,
    tally: Tally<R, Vec<Moments<R>>>,
    /// The quantities, if they are too many for the tally.
    backlog: Option<Backlog<R>>,
    values: Vec<R>,
    recorder: Option<Recorder<'r, R::Scalar>>,
}

impl<T, K, X, F, Q, R, N> Lanes<'_, '_, T, K, X, Q, R, N>
where
    T: Density<X, F>,
    K: Kernel<T, X, F>,
    X: State<F>,
    F: Scalar,
    Q: Quantities<X, F>,
    R: Real<Scalar = F>,
    N: Noise<R>,
{
    #[inline(always)]
    fn step(&mut self, active: R::Mask) -> Result<(), ChainError<X>> {
        self.engine.step(&self.block.run.target, &self.block.run.kernel, active);
        self.engine.site.status()
    }

    #[inline(always)]
    fn observe(&mut self, active: R::Mask, limit: u32) -> Result<(), ChainError<X>> {
        let site = &mut self.engine.site;
        let values = match &mut self.backlog {
            Some(backlog) => backlog.open(&self.tally, active),
            None => &mut self.values,
        };
        self.block.quantities.evaluate_into(
            &site.position,
            values,
            active,
            &mut site.buffer,
            Private,
        )?;
        self.engine.observe(&mut self.tally, values, active, limit)?;
        if let Some(recorder) = &mut self.recorder {
            recorder.observe(values, active)?;
        }
        Ok(())
    }

    fn totals(&mut self) -> Totals<F> {
        match &mut self.backlog {
            Some(backlog) => backlog.reduce(&self.tally),
            None => self.tally.reduce(),
        }
    }

    /// Runs each lane to the first landing at which it has done its share of `total` tours or steps.
    /// Stopping anywhere else would drop a tour, and more often a long one.
    fn tours(&mut self, total: u64, by_steps: bool) -> Result<(), ChainError<X>> {
        let Run { target, kernel, tour_limit, most_calls, .. } = self.block.run;
        let (zero, one) = (R::lit(0.0), R::lit(1.0));
        let mut left = R::from_fn(|lane| F::from_count(share(total, R::WIDTH as u64, lane as u64)));
        let mut active = left.is_gt(zero);
        self.engine.land(target, kernel, &mut self.tally, active, *tour_limit)?;
        vectorized::<R, _, _>(
            self.block,
            #[inline(always)]
            || {
                while active.any() {
                    self.observe(active, *tour_limit)?;
                    self.step(active)?;
                    if self.engine.site.counts.density_calls > *most_calls {
                        return Err(ChainError::Budget {
                            budget: *most_calls,
                            least: 2 * most_calls,
                        });
                    }
                    let visit = &self.engine.site.visit;
                    if let Some(backlog) = &mut self.backlog {
                        backlog.close(&self.tally, visit.landed);
                    }
                    self.tally.record(visit);
                    left -= if by_steps { one } else { R::select(visit.landed, one, zero) };
                    active = active & !(visit.landed & left.is_le(zero));
                }
                Ok(())
            },
        )
    }

    /// Runs every lane from the start, and returns the totals of the first half and how they mixed.
    fn batches(
        &mut self,
        warm_up: u64,
        batches: u64,
        length: u64,
    ) -> Result<(Totals<F>, Mixing<F>), ChainError<X>> {
        self.engine.site.start(&self.block.run.target)?;
        self.stretch(warm_up, None)?;
        let mut monitor = Monitor::new(X::floats(&self.engine.site.position).len());
        let mut half = || -> Result<_, ChainError<X>> {
            for _ in 0..batches / 2 {
                self.stretch(length, Some(&mut monitor))?;
            }
            Ok((self.totals(), monitor.survey.clone()))
        };
        let (totals, early) = half()?;
        let (_, whole) = half()?;
        self.engine.site.require_resolution(Mask::ALL)?;
        Ok((totals, Mixing { whole, early, settled: self.block.run.settled }))
    }

    /// Looks for coarse floats and for poles, once the work is done. Returns all density calls made.
    fn survey(&mut self) -> Result<u64, ChainError<X>> {
        let (target, site) = (&self.block.run.target, &mut self.engine.site);
        site.require_fine_floats(target, site.log_density.is_finite())?;
        pole::require_none(
            target,
            self,
            |own| &mut own.engine.site,
            |own| own.stretch(pole::STEPS, None),
        )?;
        Ok(self.engine.site.counts.density_calls)
    }

    /// Takes `steps` steps, as one batch if there is a `monitor`.
    fn stretch(
        &mut self,
        steps: u64,
        mut monitor: Option<&mut Monitor<R>>,
    ) -> Result<(), ChainError<X>> {
        vectorized::<R, _, _>(
            self.block,
            #[inline(always)]
            || {
                let mut looks = Looks::new(steps);
                for _ in 0..steps {
                    self.step(Mask::ALL)?;
                    if let Some(monitor) = &mut monitor {
                        self.observe(Mask::ALL, MAX_TOUR)?;
                        if let Some(weight) = looks.step() {
                            let site = &self.engine.site;
                            monitor.look(X::floats(&site.position), &site.log_density, weight);
                        }
                    }
                }
                if let Some(monitor) = monitor {
                    if let Some(backlog) = &mut self.backlog {
                        backlog.close(&self.tally, Mask::ALL);
                    }
                    self.tally.close(Mask::ALL);
                    monitor.end_batch();
                }
                Ok(())
            },
        )
    }
}
