//! Draws from a run, kept or streamed.

use alloc::vec::Vec;
use core::ops::ControlFlow::{self, Break};

use rand_core::Rng;

use super::block::Outcome;
use super::estimation::{Ledger, Worker};
use super::order::{in_order, threads};
use super::plan::Plan;
use super::record::{LaneSink, Recorder};
use super::{Estimation, Progress, Report};
use crate::chain::draws::{MAX_KEPT, require_room, require_thinning};
use crate::estimate::{Draws, memory};
use crate::{AnyError, ChainError, Scalar, StreamError, noise};

/// The most values that a block holds while it waits for its turn in a stream.
const MAX_WAITING: usize = 1 << 20;

impl<X: Send, F: Scalar> Estimation<'_, X, F> {
    /// Runs, and keeps the quantities at one step in `every`, up to 2³⁰ values in all.
    ///
    /// By tours, each lane is a chain of whole tours, so the chains differ in length. Every step
    /// has the same chance of being kept, landings too. With batch means the chains are the run's
    /// own, after their warm-up. A resumed run gives the draws of its remaining blocks.
    ///
    /// # Errors
    /// As any run, or if the draws pass that limit or the system refuses the memory for them.
    pub fn draws(self, every: u64) -> Result<(Report<F>, Draws<F>), StreamError<X, AnyError>> {
        require_thinning(every)?;
        let identity = &self.ledger.progress.identity;
        let (columns, least) = (identity.names.len(), identity.length(self.width));
        require_room(least / every, columns)?;
        let mut draws = Draws::new(&identity.names).map_err(StreamError::Sink)?;
        let first = identity.plan.chain(self.ledger.progress.done, 0, self.width);
        let (mut chains, mut kept) = (0, 0);
        let report = self.drain(
            every,
            MAX_KEPT as usize / (2 * threads()),
            &mut |chain: usize, draw: &[F]| {
                kept += 1;
                require_room(kept, columns)?;
                while chains <= chain - first {
                    chains = draws.add_chain() + 1;
                }
                draws.push_to(chain - first, draw).map_err(StreamError::Sink)
            },
        )?;
        Ok((report, draws))
    }

    /// Runs, and hands `sink` each of the [`draws`](Self::draws) with the number of its chain, on
    /// this thread and in the same order for any number of threads. An error from it ends the run.
    ///
    /// Memory does not grow with the budget. A block's draws wait for their turn, 2²⁰ values at
    /// most, and blocks that would hold more run one at a time: thin more to keep all threads busy.
    pub fn stream<E>(
        self,
        every: u64,
        mut sink: impl FnMut(usize, &[F]) -> Result<(), E>,
    ) -> Result<Report<F>, StreamError<X, E>> {
        require_thinning(every)?;
        self.stream_to(every, &mut |chain, draw: &[F]| sink(chain, draw).map_err(StreamError::Sink))
    }

    pub(crate) fn stream_to<E: From<ChainError<X>>>(
        self,
        every: u64,
        sink: &mut dyn Sink<F, E>,
    ) -> Result<Report<F>, E> {
        self.drain(every, MAX_WAITING, sink)
    }

    /// The progress, fit to be saved.
    #[cfg(all(feature = "csv", feature = "json"))]
    pub(crate) fn progress(&mut self) -> &Progress<F> {
        self.identify();
        &self.ledger.progress
    }

    /// Streams the draws of the whole run or of one `shard`, and gives its progress.
    #[cfg(feature = "std")]
    pub(crate) fn stream_part<E: From<ChainError<X>>>(
        mut self,
        shard: Option<(u64, u64)>,
        every: u64,
        sink: &mut dyn Sink<F, E>,
    ) -> Result<Progress<F>, E> {
        match shard {
            Some((index, count)) => self.select_shard(index, count),
            None => self.require_whole(),
        }
        .map_err(ChainError::from)?;
        self.run_blocks(every, MAX_KEPT as usize / (2 * threads()), sink)?;
        Ok(self.ledger.progress)
    }

    /// The report from all `shards`. Each comes with the draws of its lanes, block by block, and
    /// `sink` gets those that count with the number of their chain, and then the draws of any more blocks.
    #[cfg(feature = "std")]
    pub(crate) fn merge_parts<E: From<ChainError<X>>>(
        mut self,
        mut shards: Vec<(Progress<F>, Vec<Vec<F>>)>,
        every: u64,
        sink: &mut dyn Sink<F, E>,
    ) -> Result<Report<F>, E> {
        shards.sort_by_key(|shard| shard.0.shard);
        self.take_in(shards.iter().map(|shard| shard.0.clone())).map_err(ChainError::from)?;
        let (Progress { identity, done, .. }, width) = (&self.ledger.progress, self.width);
        for (shard, lanes) in &shards {
            for (block, lanes) in (shard.blocks.start..*done).zip(lanes.chunks(width)) {
                for (lane, draws) in lanes.iter().enumerate() {
                    sink.draw(identity.plan.chain(block, lane, width), draws)?;
                }
            }
        }
        self.drain(every, MAX_KEPT as usize / (2 * threads()), sink)
    }

    fn drain<E: From<ChainError<X>>>(
        mut self,
        every: u64,
        room: usize,
        sink: &mut dyn Sink<F, E>,
    ) -> Result<Report<F>, E> {
        self.require_whole().map_err(ChainError::from)?;
        self.run_blocks(every, room, sink)?;
        Ok(self.ledger.report())
    }

    /// Runs blocks in threads while their draws fit in `room` values, and then on this thread.
    fn run_blocks<E: From<ChainError<X>>>(
        &mut self,
        every: u64,
        room: usize,
        sink: &mut dyn Sink<F, E>,
    ) -> Result<(), E> {
        let (worker, ledger) = (&self.worker, &mut self.ledger);
        let identity = &ledger.progress.identity;
        let (seed, plan) = (identity.seed, identity.plan);
        let source = Source { worker, seed, plan, width: self.width, every };
        let mut alone = threads() == 1;
        while ledger.is_open() {
            let blocks = ledger.progress.remaining();
            let flow = if alone {
                source.pour(ledger, sink, |sink| source.run(blocks.start, sink))
            } else {
                let work = |index| source.hold(index, room);
                in_order(blocks, 2 * threads(), &work, &mut |held| match held {
                    Some(held) => source.pour(ledger, sink, |sink| held.replay(sink)),
                    None => {
                        alone = true;
                        Break(Ok(()))
                    }
                })
            };
            flow.break_value().transpose()?;
        }
        Ok(())
    }
}

/// Takes the draws of a run.
pub(crate) trait Sink<F, E> {
    fn draw(&mut self, chain: usize, draw: &[F]) -> Result<(), E>;

    /// The draws so far are exactly those of `progress`.
    fn block_ended(&mut self, _progress: &Progress<F>) -> Result<(), E> {
        Ok(())
    }
}

impl<F, E, S: FnMut(usize, &[F]) -> Result<(), E>> Sink<F, E> for S {
    fn draw(&mut self, chain: usize, draw: &[F]) -> Result<(), E> {
        self(chain, draw)
    }
}

/// Makes the draws of any block.
struct Source<'a, X, F> {
    worker: &'a Worker<'a, X, F>,
    seed: u64,
    plan: Plan,
    width: usize,
    every: u64,
}

impl<X, F: Scalar> Source<'_, X, F> {
    fn run(&self, index: u64, sink: LaneSink<'_, F>) -> Outcome<X, F> {
        // A lane of tours begins at a landing, which a fixed phase would keep always or never.
        let mut rng = noise::stream(self.seed, u64::MAX - 1 - index);
        let phase = |_| match self.plan.is_by_tours() {
            true => ((u128::from(rng.next_u64()) * u128::from(self.every)) >> 64) as u64,
            false => self.every - 1,
        };
        let recorder = Recorder::new(self.every, (0..self.width).map(phase).collect(), sink);
        (self.worker)(index, self.plan.work(index), Some(recorder))
    }

    /// Runs a block ahead of its turn, unless its draws take more than `room` values, or more memory
    /// than there is.
    fn hold(&self, index: u64, room: usize) -> Option<Held<X, F>> {
        let (mut lanes, mut values) = (Vec::new(), Vec::new());
        let mut fits = true;
        let outcome = self.run(index, &mut |lane, draw| {
            fits = values.len().max(lanes.len()) + draw.len() <= room
                && memory::reserve(&mut lanes, 1).is_ok()
                && memory::reserve(&mut values, draw.len()).is_ok();
            if fits {
                lanes.push(lane as u8);
                values.extend_from_slice(draw);
            }
            fits
        });
        fits.then_some(Held { lanes, values, outcome })
    }

    /// Passes the draws of the next block to `sink`, and enters it. Cancelling breaks with `Ok`.
    fn pour<E: From<ChainError<X>>>(
        &self,
        ledger: &mut Ledger<'_, F>,
        sink: &mut dyn Sink<F, E>,
        block: impl FnOnce(LaneSink<'_, F>) -> Outcome<X, F>,
    ) -> ControlFlow<Result<(), E>> {
        let (Progress { done, shard, .. }, mut failure) = (&ledger.progress, None);
        // A shard keeps its blocks apart.
        let first =
            shard.map_or(self.plan.chain(*done, 0, self.width), |_| *done as usize * self.width);
        let outcome = block(&mut |lane, draw| {
            failure = sink.draw(first + lane, draw).err();
            failure.is_none()
        });
        match (failure, outcome) {
            (Some(error), _) => Break(Err(error)),
            (None, Err(error)) => Break(Err((*error).into())),
            (None, Ok((part, _))) => {
                let flow = ledger.enter(part).map_break(Ok);
                sink.block_ended(&ledger.progress).map_or_else(|error| Break(Err(error)), |()| flow)
            }
        }
    }
}

/// A finished block, with its draws and the lane of each.
struct Held<X, F> {
    lanes: Vec<u8>,
    values: Vec<F>,
    outcome: Outcome<X, F>,
}

impl<X, F> Held<X, F> {
    fn replay(self, sink: LaneSink<'_, F>) -> Outcome<X, F> {
        let columns = self.values.len().checked_div(self.lanes.len()).unwrap_or(0);
        for (i, &lane) in self.lanes.iter().enumerate() {
            if !sink(lane.into(), &self.values[i * columns..][..columns]) {
                break;
            }
        }
        self.outcome
    }
}
