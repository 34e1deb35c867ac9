//! Densities and draws at many points at once. Past this file the search works on plain rows of
//! `f64`, so it is compiled once and not for each target.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::convert::Infallible;
use core::marker::PhantomData;
use core::ops::Range;

use super::hazards::Hazards;
use super::{FittedMixture, TuneError};
use crate::real::InstructionSet;
use crate::run::parallel::{Job, in_lanes, in_threads};
use crate::{Density, Generator, Noise, Real, Reference, Scalar, Vector, noise};

/// The points that a thread takes at a time.
const SHARE: usize = 256;

/// Fresh random streams, none of which a run with the same seed uses.
pub(super) struct Streams {
    seed: u64,
    next: u64,
}

impl Streams {
    pub(super) fn new(seed: u64) -> Self {
        Self { seed, next: 1 << 63 }
    }

    pub(super) fn generator(&mut self) -> Generator {
        self.split(1)(0)
    }

    /// The generator of each of `count` tasks.
    pub(super) fn split(&mut self, count: usize) -> impl Fn(usize) -> Generator + Sync + use<> {
        let Self { seed, next } = *self;
        self.next += count as u64;
        move |task| noise::stream(seed, next + task as u64)
    }

    /// `count` rows of length `dimension`, each filled by `fill`, in threads.
    pub(super) fn rows(
        &mut self,
        count: usize,
        dimension: usize,
        fill: &(dyn Fn(usize, &mut Generator, &mut Vec<f64>) + Sync),
    ) -> Vec<f64> {
        let generators = self.split(count.div_ceil(SHARE));
        let share = |rows: Range<usize>| {
            let (mut rng, mut row) = (generators(rows.start / SHARE), vec![0.0; dimension]);
            let mut all = Vec::with_capacity(rows.len() * dimension);
            for index in rows {
                fill(index, &mut rng, &mut row);
                all.extend_from_slice(&row);
            }
            all
        };
        in_shares(count, SHARE, share).concat()
    }
}

/// The results of `work` on consecutive ranges of `size` indices, in threads.
pub(super) fn in_shares<T: Send>(
    count: usize,
    size: usize,
    work: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    let share =
        |index: usize| Ok::<_, Infallible>(work(index * size..count.min((index + 1) * size)));
    in_threads(0..count.div_ceil(size), share).into_iter().flatten().collect()
}

/// Runs a job that draws no random numbers.
pub(super) fn in_quiet_lanes<F: Scalar, J: Job<F>>(job: J) -> J::Output {
    in_lanes::<F, F, J>(InstructionSet::detect(), noise::stream(0, 0), job)
}

pub(super) fn to_vector<X: Vector<F>, F: Scalar>(row: &[f64]) -> X {
    X::to_lane(&X::build(row.len(), |i| F::lit(row[i])), 0)
}

pub(super) fn to_row<X: Vector<F>, F: Scalar>(x: &X) -> Vec<f64> {
    x.coordinates().iter().map(|x| x.as_f64()).collect()
}

/// The log-density at each row of `points`.
pub(super) fn log_densities<X: Vector<F>, F: Scalar>(
    density: &(impl Density<X, F> + Sync),
    points: &[f64],
    dimension: usize,
) -> Vec<f64> {
    struct Evaluate<'a, T, X>(&'a T, &'a [f64], usize, PhantomData<X>);

    impl<T: Density<X, F>, X: Vector<F>, F: Scalar> Job<F> for Evaluate<'_, T, X> {
        type Output = Vec<f64>;

        fn run<R: Real<Scalar = F>>(self, _: impl Noise<R>) -> Vec<f64> {
            let Self(density, points, dimension, _) = self;
            let mut buffer: X = to_vector(&points[..dimension]);
            let mut x = buffer.splat::<R>();
            let mut values = Vec::with_capacity(points.len() / dimension);
            let lane = R::from_fn(|lane| F::from_count(lane as u64));
            for rows in points.chunks(R::WIDTH * dimension) {
                for (lane, row) in rows.chunks(dimension).enumerate() {
                    for (x, &value) in X::slice_mut::<R>(&mut x).iter_mut().zip(row) {
                        x.set_lane(lane, F::lit(value));
                    }
                }
                let count = rows.len() / dimension;
                let active = lane.is_lt(R::splat(F::from_count(count as u64)));
                let value: R = density.evaluate(&x, active, &mut buffer);
                values.extend((0..count).map(|lane| value.lane(lane).as_f64()));
            }
            values
        }
    }

    let share = |rows: Range<usize>| {
        let points = &points[rows.start * dimension..rows.end * dimension];
        in_quiet_lanes(Evaluate(density, points, dimension, PhantomData))
    };
    in_shares(points.len() / dimension, SHARE, share).concat()
}

/// The same for a batch target. One of the user's own gets all points at once, to share out as it can.
#[cfg(feature = "std")]
pub(super) fn in_batches<F: Scalar>(
    target: &dyn crate::batch::Erased<F>,
    points: &[f64],
) -> Vec<f64> {
    let (dimension, count) = (target.dimension(), points.len() / target.dimension());
    let share = |rows: Range<usize>| {
        let points = &points[rows.start * dimension..rows.end * dimension];
        target.values(&points.iter().map(|&x| F::lit(x)).collect::<Vec<_>>())
    };
    let size = if target.is_users() { count.max(1) } else { SHARE };
    in_shares(count, size, share).into_iter().flatten().map(F::as_f64).collect()
}

/// `count` draws of `law`, as rows.
pub(super) fn draws<X: Vector<F>, F: Scalar>(
    law: &(impl Reference<X, F> + Sync),
    shape: &X,
    count: usize,
    streams: &mut Streams,
) -> Vec<f64> {
    let generators = streams.split(count.div_ceil(SHARE));
    let share = |rows: Range<usize>| {
        let (mut rng, mut x) = (generators(rows.start / SHARE), shape.splat::<F>());
        let mut all = Vec::new();
        for _ in rows {
            law.draw::<F>(&mut x, &mut rng);
            all.extend(X::slice::<F>(&x).iter().map(|x| x.as_f64()));
        }
        all
    };
    in_shares(count, SHARE, share).concat()
}

/// The target and the law that the search starts from, on rows.
pub(super) trait Problem {
    fn log_target(&self, points: &[f64]) -> Vec<f64>;
    fn log_base(&self, points: &[f64]) -> Vec<f64>;
    fn draw_base(&self, count: usize, streams: &mut Streams) -> Vec<f64>;
}

/// A failure of the search, with any point as a row.
pub(super) type Failure = TuneError<Vec<f64>>;

/// A problem with its budget of density calls.
pub(super) struct Probe<'a> {
    pub(super) problem: &'a dyn Problem,
    pub(super) hazards: &'a RefCell<Hazards>,
    pub(super) dimension: usize,
    pub(super) streams: Streams,
    pub(super) calls: u64,
    pub(super) budget: u64,
    /// A reference φ and log Z, while the base is π/φ and not the problem's.
    pub(super) tilt: Option<(FittedMixture<Vec<f64>>, f64)>,
}

impl Probe<'_> {
    pub(super) fn left(&self) -> u64 {
        self.budget - self.calls
    }

    /// Checks that `calls` more would be within the budget.
    pub(super) fn afford<X>(&self, calls: u64) -> Result<(), TuneError<X>> {
        if calls <= self.left() { Ok(()) } else { Err(TuneError::Budget { budget: self.budget }) }
    }

    #[allow(clippy::manual_clamp, reason = "−∞ less −∞ must count as the least")]
    pub(super) fn log_base(&self, points: &[f64], log_target: &[f64]) -> Vec<f64> {
        // Past about 400 steps a tour's length is set by the walk, and no longer by π/φ.
        const LIMIT: f64 = 6.0;
        let Some((reference, log_z)) = &self.tilt else { return self.problem.log_base(points) };
        let log_reference = log_densities(reference, points, self.dimension);
        log_target
            .iter()
            .zip(log_reference)
            .map(|(p, q)| (p - log_z - q).max(-LIMIT).min(LIMIT))
            .collect()
    }

    pub(super) fn log_target(&mut self, points: &[f64]) -> Result<Vec<f64>, Failure> {
        let count = (points.len() / self.dimension) as u64;
        self.afford(count)?;
        if !points.iter().all(|x| x.is_finite()) {
            return Err(TuneError::Improper);
        }
        self.calls += count;
        let (mut values, mut hazards) =
            (self.problem.log_target(points), self.hazards.borrow_mut());
        for (value, row) in values.iter_mut().zip(points.chunks(self.dimension)) {
            *value = hazards.screen(row, *value);
        }
        match values.iter().position(|&value| value == f64::INFINITY) {
            None => Ok(values),
            Some(index) => {
                let point = points[index * self.dimension..][..self.dimension].to_vec();
                Err(crate::ChainError::Defect { defect: crate::Defect::Density, point }.into())
            }
        }
    }
}
