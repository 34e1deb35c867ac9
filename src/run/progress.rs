//! How far a run has come, and which run that is.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::block::BlockSums;
use super::plan::{Plan, share};
use super::{Report, names};
use crate::kernel::{Goal, TunerVerdict};
use crate::{Error, Scalar, Withheld};

/// All that decides the bits of a run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Identity<F> {
    pub(crate) names: Vec<String>,
    pub(crate) seed: u64,
    pub(crate) plan: Plan,
    pub(crate) precision: Option<(F, u32)>,
    pub(crate) log_c: Option<F>,
    /// What the tuner of the kernel could check.
    pub(crate) verdict: Option<TunerVerdict>,
    /// A hash of a short trial run, which stands for the density, the kernel and the quantities.
    pub(crate) fingerprint: u64,
}

impl<F: Scalar> Identity<F> {
    pub(crate) fn goal(&self) -> Option<Goal> {
        self.verdict?.goal
    }

    /// The blocks that the run is planned to take.
    fn blocks(&self) -> u64 {
        match self.verdict {
            Some(TunerVerdict { steps, goal: Some(goal), .. }) => {
                let block = goal.most_steps / self.plan.blocks;
                steps.div_ceil(block.max(1)).clamp(1, self.plan.blocks)
            }
            _ => self.plan.blocks,
        }
    }

    /// Those of shard `index` of `count`.
    pub(crate) fn shard(&self, (index, count): (u64, u64)) -> Range<u64> {
        let blocks = self.blocks();
        let start = blocks / count * index + index.min(blocks % count);
        start..start + share(blocks, count, index)
    }

    /// The steps that the run should observe, or the tours if it counts those.
    pub(super) fn length(&self, width: usize) -> u64 {
        let planned = self.verdict.filter(|verdict| verdict.goal.is_some());
        planned.map_or(self.plan.least_steps(width), |verdict| verdict.steps)
    }

    /// Checks that this run may take in the work of the `other`.
    pub(super) fn require_same(&self, other: &Self) -> Result<(), Error> {
        let checks = [
            (self.seed == other.seed, "seed"),
            (self.plan == other.plan && self.goal() == other.goal(), "budget"),
            (self.precision == other.precision, "precision"),
            (names::continues(&self.names, &other.names), "list of names"),
            (self.log_c == other.log_c, "log c"),
            (self.fingerprint == other.fingerprint, "density, kernel, start or quantity"),
        ];
        checks.iter().find(|check| !check.0).map_or(Ok(()), |check| Err(Error::ForeignRun(check.1)))
    }
}

/// The finished blocks of a run, or of a shard: how many there are, and what they found.
///
/// It is all that [`resume`](super::Estimation::resume) and [`merge`](super::Estimation::merge)
/// need, and with the feature `serde` it can be saved.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress<F = f64> {
    pub(crate) identity: Identity<F>,
    /// Shard k of n.
    pub(crate) shard: Option<(u64, u64)>,
    /// The blocks to run, of which the first `done` are finished.
    pub(crate) blocks: Range<u64>,
    pub(crate) done: u64,
    /// Their sum. Rounding depends on the order of merging, so a shard keeps each block apart.
    pub(crate) parts: Vec<BlockSums<F>>,
}

impl<F: Scalar> Progress<F> {
    pub(super) fn new(identity: Identity<F>, shard: Option<(u64, u64)>) -> Self {
        let blocks = identity.shard(shard.unwrap_or((0, 1)));
        Self { identity, shard, blocks, done: 0, parts: Vec::new() }
    }

    /// The number of blocks finished.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// The number of blocks to run. It grows if a [`precision`](super::Run::precision) needs more,
    /// and in a tuned run it grows or shrinks to what the effective draws need.
    pub fn total(&self) -> u64 {
        self.blocks.end - self.blocks.start
    }

    /// What the finished blocks found; `None` for a shard without any. To stop when it looks good
    /// would select the lucky runs.
    pub fn report(&self) -> Option<Report<F>> {
        let (first, rest) = self.parts.split_first()?;
        let mut sum = first.clone();
        rest.iter().for_each(|part| sum.merge(part));
        let plan = self.identity.plan;
        let cancelled = !self.remaining().is_empty();
        let missed = !cancelled && self.budgets_needed(&sum) > self.done / plan.blocks;
        Some(Report::new(&self.identity, &sum, missed && self.shard.is_none(), cancelled))
    }

    pub(super) fn remaining(&self) -> Range<u64> {
        self.blocks.start + self.done..self.blocks.end
    }

    /// Adds the next block. That may meet the goal, or if it was the last show that the precision needs more.
    pub(super) fn push(&mut self, part: BlockSums<F>) {
        match (self.shard, self.parts.first_mut()) {
            (None, Some(sum)) => sum.merge(&part),
            _ => self.parts.push(part),
        }
        self.done += 1;
        if self.shard.is_none() && self.identity.goal().is_some() {
            if self.meets_goal(&self.parts[0]) {
                self.blocks.end = self.done;
            } else if self.remaining().is_empty() {
                self.blocks.end =
                    (self.done + self.done.div_ceil(2)).min(self.identity.plan.blocks);
            }
        }
        if let Some((_, most)) = self.identity.precision
            && self.remaining().is_empty()
        {
            let budgets = self.budgets_needed(&self.parts[0]).min(most.into());
            self.blocks.end = budgets * self.identity.plan.blocks;
        }
    }

    /// A row that more tours would not help is passed over. A run that waits for an error bar keeps
    /// the long tours that withheld it, so it covers no worse than one that never met them.
    fn meets_goal(&self, BlockSums { totals, .. }: &BlockSums<F>) -> bool {
        let Some(TunerVerdict { tours, goal: Some(goal), .. }) = self.identity.verdict else {
            return false;
        };
        let means = totals.quantities.iter().map(|moments| totals.mean(moments, false));
        let (mut least, mut pending) = (f64::INFINITY, false);
        for row in means.chain(self.identity.log_c.map(|log_c| totals.log_evidence(log_c))) {
            // Thousands of tours count as few only if one is so long that no number of others helps.
            if let None | Some(Withheld::HeavyTails) = row.doubt {
                least = least.min(row.effective_size.map_or(least, F::as_f64));
                pending |= row.doubt.is_some();
            }
        }
        let times = if pending { goal.patience() } else { 1 };
        totals.tours / times.min(Goal::PATIENCE) >= tours
            && least / times as f64 >= goal.draws as f64
    }

    /// The multiple of the budget at which to look at the precision next. It ignores whether error
    /// bars would be withheld: running until they pass would select the lucky runs.
    fn budgets_needed(&self, sum: &BlockSums<F>) -> u64 {
        let Identity { precision, log_c, plan, .. } = self.identity;
        let done = self.done / plan.blocks;
        let Some((precision, _)) = precision else { return done };
        let totals = &sum.totals;
        let means = totals.quantities.iter().map(|moments| totals.mean(moments, false).error);
        let errors = means.chain(log_c.map(|log_c| totals.log_evidence(log_c).error));
        let excess = (errors.fold(F::lit(0.0), F::max) / precision).as_f64();
        if excess <= 1.0 {
            return done;
        }
        ((done as f64 * excess * excess * 1.05) as u64).clamp(done + 1, done * 16)
    }
}
