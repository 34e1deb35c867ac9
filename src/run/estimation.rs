//! The one runner: it takes blocks in order, whatever is to be done with them.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::fmt;
use core::ops::ControlFlow::{self, Break, Continue};

use super::block::{BlockSums, Outcome};
use super::order::{in_order, threads};
use super::plan::Work;
use super::progress::Identity;
use super::record::Recorder;
use super::{Progress, Report};
use crate::{ChainError, Error, Scalar};

/// The blocks whose sums are held at once.
const WINDOW: usize = 256;
/// The random stream of the trial run, which no block has.
const TRIAL_STREAM: u64 = u64::MAX;

/// Does some work on one random stream. Behind it is the only copy of a run's stepping loop.
pub(super) type Worker<'a, X, F> =
    Box<dyn Fn(u64, Work, Option<Recorder<'_, F>>) -> Outcome<X, F> + Sync + 'a>;
type Callback<'a, F> = Box<dyn FnMut(&Progress<F>) -> ControlFlow<()> + 'a>;

/// A [`Run`](super::Run) with its quantities, from [`start`](super::Run::start): one that can be
/// watched, cancelled, resumed, cut into shards or asked for its draws.
///
/// None of that changes a bit of the [`Report`].
///
/// ```
/// use std::ops::ControlFlow;
/// use regenmc::{Compose, MetropolisHastings, RandomWalk, Run, StudentT, Teleport};
/// use regenmc::run::Coordinates;
///
/// let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
/// let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0)?, 0.9)?;
/// let run = Run::new(|x: &f64| -0.5 * x * x, p0.then(p1)).tours(10_000);
/// let start = || run.start(["x"], Coordinates);
/// let whole = start()?.finish()?;
///
/// let mut saved = None;
/// let first_block = start()?.on_progress(|progress| {
///     saved = Some(progress.clone());
///     ControlFlow::Break(())
/// });
/// assert!(first_block.finish()?.cancelled);
/// assert_eq!(start()?.resume(saved.unwrap())?.finish()?, whole);
///
/// let shards = [start()?.shard(1, 2)?, start()?.shard(0, 2)?];
/// assert_eq!(start()?.merge(shards)?, whole);
///
/// let (report, draws) = start()?.draws(1)?;
/// assert_eq!((draws.len() as u64, report), (whole.steps, whole));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "no block has run yet: call `finish`, `draws`, `stream` or `shard`"]
pub struct Estimation<'a, X, F = f64> {
    pub(super) worker: Worker<'a, X, F>,
    /// The number of lanes in a block.
    pub(super) width: usize,
    pub(super) ledger: Ledger<'a, F>,
}

/// What changes as blocks finish.
pub(super) struct Ledger<'a, F> {
    pub(super) progress: Progress<F>,
    callback: Option<Callback<'a, F>>,
    pub(super) cancelled: bool,
}

impl<F: Scalar> Ledger<'_, F> {
    /// Enters the next block, and breaks if the callback cancels or none is left.
    pub(super) fn enter(&mut self, part: BlockSums<F>) -> ControlFlow<()> {
        self.progress.push(part);
        self.cancelled = self.callback.as_mut().is_some_and(|tell| tell(&self.progress).is_break());
        if self.is_open() { Continue(()) } else { Break(()) }
    }

    pub(super) fn is_open(&self) -> bool {
        !self.cancelled && !self.progress.remaining().is_empty()
    }

    pub(super) fn report(&self) -> Report<F> {
        self.progress.report().expect("a run has a block, and can be cancelled only after one")
    }
}

impl<'a, X: Send, F: Scalar> Estimation<'a, X, F> {
    pub(super) fn new(worker: Worker<'a, X, F>, width: usize, identity: Identity<F>) -> Self {
        let progress = Progress::new(identity, None);
        Self { worker, width, ledger: Ledger { progress, callback: None, cancelled: false } }
    }

    /// Calls `callback` on this thread after each block, in the order of the blocks.
    ///
    /// `Break` cancels the run, once the blocks under way have ended. The report then holds the
    /// blocks up to this one and no later ones: those that finish early have the shorter tours.
    pub fn on_progress(
        mut self,
        callback: impl FnMut(&Progress<F>) -> ControlFlow<()> + 'a,
    ) -> Self {
        self.identify();
        self.ledger.callback = Some(Box::new(callback));
        self
    }

    /// Goes on from `saved`, which may be that of a [`shard`](Self::shard).
    ///
    /// # Errors
    /// If it comes from another run. A short trial run, of 128 tours or 64 steps in each lane,
    /// shows whether the density, the kernel or a quantity has changed.
    pub fn resume(mut self, saved: Progress<F>) -> Result<Self, Error> {
        let identity = self.identify().clone();
        self.require_own(&saved.identity, &mut None)?;
        self.ledger.progress = Progress { identity, ..saved };
        Ok(self)
    }

    /// Runs to the end, or until it is cancelled.
    pub fn finish(mut self) -> Result<Report<F>, ChainError<X>> {
        self.complete().map_err(|error| *error)
    }

    pub(super) fn complete(&mut self) -> Result<Report<F>, Box<ChainError<X>>> {
        self.require_whole().map_err(super::boxed)?;
        self.advance()?;
        Ok(self.ledger.report())
    }

    /// Runs shard `index` of `count`, from 0, for [`merge`](Self::merge). Past the number of
    /// blocks, more shards are empty.
    ///
    /// # Errors
    /// As any run, or if it has a [`precision`](super::Run::precision) and so no fixed budget.
    pub fn shard(mut self, index: u64, count: u64) -> Result<Progress<F>, ChainError<X>> {
        self.select_shard(index, count)?;
        self.advance().map_err(|error| *error)?;
        Ok(self.ledger.progress)
    }

    pub(super) fn select_shard(&mut self, index: u64, count: u64) -> Result<(), Error> {
        Error::require(index < count, "the shard's index", None, "from 0 to the count less 1")?;
        let identity = self.identify().clone();
        let fixed = identity.precision.is_none();
        Error::require(fixed, "the budget of a shard", None, "fixed, with no precision")?;
        let progress = &mut self.ledger.progress;
        if progress.shard != Some((index, count)) {
            let fresh = progress.shard.is_none() && progress.done == 0;
            Error::require(fresh, "the resumed progress", None, "that of the same shard")?;
            *progress = Progress::new(identity, Some((index, count)));
        }
        Ok(())
    }

    /// The report of the whole run, from all of its shards in any order. The shards of a tuned run hold
    /// the blocks that were planned, and this runs any more that its effective draws need.
    ///
    /// # Errors
    /// If a shard is missing, repeated or unfinished, or comes from another run.
    pub fn merge(
        mut self,
        shards: impl IntoIterator<Item = Progress<F>>,
    ) -> Result<Report<F>, Error> {
        self.take_in(shards)?;
        let requirement = "free of errors: run it whole to see the cause";
        let failed = Error::Parameter { name: "the rest of the run", index: None, requirement };
        self.complete().map_err(|_| failed)
    }

    pub(super) fn take_in(
        &mut self,
        shards: impl IntoIterator<Item = Progress<F>>,
    ) -> Result<(), Error> {
        let identity = self.identify().clone();
        let (mut sorted, mut total) = (BTreeMap::new(), None);
        let mut former = None;
        for shard in shards {
            self.require_own(&shard.identity, &mut former)?;
            let same_cut = |&(_, count): &(u64, u64)| *total.get_or_insert(count) == count;
            let (index, _) =
                shard.shard.filter(same_cut).ok_or(Error::ForeignRun("number of shards"))?;
            if !shard.remaining().is_empty() {
                return Err(Error::UnfinishedShard(index));
            } else if sorted.insert(index, shard.parts).is_some() {
                return Err(Error::RepeatedShard(index));
            }
        }
        self.ledger.progress = Progress::new(identity, None);
        for index in 0..total.unwrap_or(1) {
            let parts = sorted.remove(&index).ok_or(Error::MissingShard(index))?;
            for part in parts {
                // The whole run would have ended at its goal.
                if !self.ledger.progress.remaining().is_empty() {
                    self.ledger.progress.push(part);
                }
            }
        }
        Ok(())
    }

    pub(super) fn require_whole(&self) -> Result<(), Error> {
        let whole = self.ledger.progress.shard.is_none();
        Error::require(whole, "a resumed shard", None, "finished by `shard`")
    }

    fn advance(&mut self) -> Result<(), Box<ChainError<X>>> {
        let (worker, ledger) = (&self.worker, &mut self.ledger);
        let plan = ledger.progress.identity.plan;
        let work = |index| worker(index, plan.work(index), None);
        while ledger.is_open() {
            let mut blocks = ledger.progress.remaining();
            let alone = blocks.end - blocks.start == 1 || threads() == 1;
            let mut take = |outcome: Outcome<X, F>| match outcome {
                Ok((part, _)) => ledger.enter(part).map_break(Ok),
                Err(error) => Break(Err(error)),
            };
            let flow = match alone {
                true => blocks.try_for_each(|index| take(work(index))),
                false => in_order(blocks, WINDOW.max(4 * threads()), &work, &mut take),
            };
            flow.break_value().transpose()?;
        }
        Ok(())
    }

    /// Takes the fingerprint, which a run that nobody sees the progress of can do without.
    pub(super) fn identify(&mut self) -> &Identity<F> {
        if self.ledger.progress.identity.fingerprint == 0 {
            self.ledger.progress.identity.fingerprint = self.fingerprint();
        }
        &self.ledger.progress.identity
    }

    fn fingerprint(&self) -> u64 {
        let identity = &self.ledger.progress.identity;
        // A model that fails here will fail in the run too, and is reported there.
        let trial = (self.worker)(TRIAL_STREAM, identity.plan.trial(), None).ok();
        1 | trial.map_or(0, |(BlockSums { totals, .. }, log_density)| {
            let means = totals.quantities.iter().map(|sums| totals.mean(sums, false).value);
            let evidence = identity.log_c.map(|log_c| totals.log_evidence(log_c).value);
            let numbers = means.chain(evidence).chain([log_density]).filter(|x| !x.is_nan());
            hash(numbers.flat_map(|x| x.as_f64().to_le_bytes()))
        })
    }

    /// Checks, after `identify`, that `saved` comes from this run, in this release or in 0.1.0.
    /// `former` keeps the fingerprint of 0.1.0 between calls.
    fn require_own(&self, saved: &Identity<F>, former: &mut Option<u64>) -> Result<(), Error> {
        let own = &self.ledger.progress.identity;
        #[cfg(feature = "serde")]
        if former.is_none() && saved.fingerprint != own.fingerprint {
            *former = Some(crate::real::former::using(|| self.fingerprint()));
        }
        let fingerprint = former.filter(|&it| it == saved.fingerprint).unwrap_or(own.fingerprint);
        Identity { fingerprint, ..own.clone() }.require_same(saved)
    }
}

/// FNV-1a, in 64 bits.
pub(crate) fn hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step)
}

impl<X, F: fmt::Debug> fmt::Debug for Estimation<'_, X, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Estimation")
            .field("progress", &self.ledger.progress)
            .finish_non_exhaustive()
    }
}
