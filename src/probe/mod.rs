//! The target as the search and the fit see it: on rows of `f64`, with a budget of calls and random streams.

pub(crate) mod algebra;
pub(crate) mod chains;
pub(crate) mod hazards;
pub(crate) mod region;
#[cfg(test)]
pub(crate) mod testing;

use alloc::vec;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::ops::Range;

use hazards::Hazards;

use crate::batch::{BatchTarget, Erased, Evaluation};
use crate::kernel::blame;
use crate::run::parallel::in_threads;
use crate::{Batched, ChainError, Generator, noise};

/// The points that a thread takes at a time.
const SHARE: usize = 256;
/// The floats in one batch of points, which bounds the memory.
const BATCH: usize = 1 << 19;
/// What a call is taken to cost where no program shows it: about 100 ns.
const UNKNOWN_COST: f64 = 1000.0;

/// A failure of a stage, with any point as a row.
pub(crate) type Failure = ChainError<Vec<f64>>;

/// Fresh random streams, none of which a run with the same seed uses.
pub(crate) struct Streams {
    seed: u64,
    next: u64,
}

impl Streams {
    pub(crate) fn new(seed: u64) -> Self {
        Self { seed, next: 1 << 63 }
    }

    pub(crate) fn generator(&mut self) -> Generator {
        self.split(1)(0)
    }

    /// The generator of each of `count` tasks.
    pub(crate) fn split(&mut self, count: usize) -> impl Fn(usize) -> Generator + Sync + use<> {
        let Self { seed, next } = *self;
        self.next += count as u64;
        move |task| noise::stream(seed, next + task as u64)
    }
}

/// The results of `work` on consecutive ranges of `size` indices, in threads.
pub(crate) fn in_shares<T: Send>(
    count: usize,
    size: usize,
    work: &(dyn Fn(Range<usize>) -> T + Sync),
) -> Vec<T> {
    let share =
        |index: usize| Ok::<_, Infallible>(work(index * size..count.min((index + 1) * size)));
    in_threads(0..count.div_ceil(size), share).into_iter().flatten().collect()
}

pub(crate) struct Probe<'a> {
    pub(crate) target: Batched<'a, Vec<f64>>,
    pub(crate) dimension: usize,
    /// The rounding error of the target's own float.
    pub(crate) epsilon: f64,
    /// Whether there is a gradient, and it is of use.
    pub(crate) has_gradient: bool,
    pub(crate) streams: Streams,
    pub(crate) hazards: Hazards,
    /// Whether points are chosen and not drawn, so that +∞ may be a pole or the end of a funnel, which
    /// hold no mass. It then counts as zero density.
    pub(crate) on_peaks: bool,
    pub(crate) calls: u64,
    /// The most calls for tuning and the run together.
    pub(crate) budget: Option<u64>,
    /// The part of it by which the checks that may be left short are sized.
    pub(crate) scope: f64,
    /// Is told the number of calls after each batch of them, and may end the tuning.
    pub(crate) observer: Option<Observer<'a>>,
}

pub(crate) type Observer<'a> = &'a mut dyn FnMut(u64) -> Result<(), Failure>;

impl<'a> Probe<'a> {
    pub(crate) fn new(target: Batched<'a, Vec<f64>>, epsilon: f64, seed: u64) -> Self {
        let (dimension, streams) = (target.dimension(), Streams::new(seed));
        let (hazards, has_gradient) = (Hazards::default(), target.has_gradient());
        Self {
            target,
            dimension,
            epsilon,
            has_gradient,
            streams,
            hazards,
            on_peaks: false,
            calls: 0,
            budget: None,
            scope: 1.0,
            observer: None,
        }
    }

    /// The cost of a call, in operations of a program on one lane, each about 0.1 ns. All work is
    /// sized by such counts, since a clock would make the results differ between machines.
    pub(crate) fn cost(&self) -> f64 {
        match self.target.evaluation() {
            Evaluation::Traced { operations } => operations as f64,
            _ => UNKNOWN_COST,
        }
    }

    /// The calls that are left of this `share` of the budget.
    pub(crate) fn left_of(&self, share: f64) -> f64 {
        self.budget.map_or(f64::INFINITY, |budget| share * budget as f64 - self.calls as f64)
    }

    /// Checks that `calls` more would be within the budget.
    pub(crate) fn afford(&self, calls: u64) -> Result<(), Failure> {
        match self.budget {
            // A job that ends before its run has begun needs far more than the next step.
            Some(budget) if self.calls + calls > budget => {
                Err(ChainError::Budget { budget, least: 2 * (self.calls + calls) })
            }
            _ => Ok(()),
        }
    }

    /// Counts that many `calls` as made.
    pub(crate) fn spend(&mut self, calls: u64) -> Result<(), Failure> {
        self.calls += calls;
        self.observer.as_mut().filter(|_| calls > 0).map_or(Ok(()), |tell| tell(self.calls))
    }

    /// What rounding may do to a log-density of this `value`.
    pub(crate) fn noise(&self, value: f64) -> f64 {
        crate::peak::noise(self.epsilon, value)
    }

    /// The log-densities at the `points`, with −∞ for all that counts as zero density.
    pub(crate) fn values(&mut self, points: &[f64]) -> Result<Vec<f64>, Failure> {
        Ok(self.evaluate(points, false)?.0)
    }

    /// The same at `count` points, which `place` writes a batch at a time.
    pub(crate) fn values_at(
        &mut self,
        count: usize,
        place: &dyn Fn(usize, &mut [f64]),
    ) -> Result<Vec<f64>, Failure> {
        let (size, mut values) = (BATCH.div_ceil(self.dimension), Vec::with_capacity(count));
        let mut points = vec![0.0; size.min(count) * self.dimension];
        for first in (0..count).step_by(size) {
            let points = &mut points[..size.min(count - first) * self.dimension];
            points.chunks_mut(self.dimension).zip(first..).for_each(|(row, k)| place(k, row));
            values.extend(self.values(points)?);
        }
        Ok(values)
    }

    /// The log-densities, and the gradients if they are `wanted`.
    pub(crate) fn evaluate(
        &mut self,
        points: &[f64],
        wanted: bool,
    ) -> Result<(Vec<f64>, Vec<f64>), Failure> {
        let (mut values, gradients) = self.raw(points, wanted)?;
        for (value, row) in values.iter_mut().zip(points.chunks(self.dimension)) {
            if *value == f64::INFINITY && self.on_peaks && !self.target.has_failed() {
                *value = f64::NEG_INFINITY;
            } else if *value == f64::INFINITY {
                let defect = blame(&self.target);
                return Err(ChainError::Defect { defect, point: row.to_vec() });
            }
            *value = self.hazards.screen(row, *value);
        }
        Ok((values, gradients))
    }

    /// The same as the target gives them, for points where a NaN or +∞ means nothing.
    pub(crate) fn raw(
        &mut self,
        points: &[f64],
        wanted: bool,
    ) -> Result<(Vec<f64>, Vec<f64>), Failure> {
        let (dimension, count) = (self.dimension, points.len() / self.dimension);
        self.afford(count as u64)?;
        let share = |rows: Range<usize>| {
            let points = &points[rows.start * dimension..rows.end * dimension];
            let mut gradients = vec![0.0; if wanted { points.len() } else { 0 }];
            let values = match wanted {
                true => self.target.values_with_gradients(points, &mut gradients),
                false => self.target.values(points),
            };
            (values, gradients)
        };
        // A user's own batch target gets all points at once, to share out as it can.
        let found = if self.target.is_users() || count <= SHARE {
            share(0..count)
        } else {
            let (values, gradients): (Vec<_>, Vec<_>) =
                in_shares(count, SHARE, &share).into_iter().unzip();
            (values.concat(), gradients.concat())
        };
        self.spend(count as u64).map(|()| found)
    }
}
