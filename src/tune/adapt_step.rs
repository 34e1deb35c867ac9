//! Chains that step side by side, and the step size at which they accept as often as wanted.

use alloc::vec::Vec;

use crate::chain::engine::Engine;
use crate::kernel::Counts;
use crate::real::{InstructionSet, vectorized};
use crate::run::parallel::{self, Job};
use crate::run::stack;
use crate::{ChainError, Density, Error, Kernel, Noise, Real, Scalar, State, noise};

/// The best acceptance rates. They lie above the textbooks' since the shrunken steps of the default
/// jitter are mostly accepted.
pub(crate) const WALK_ACCEPTANCE: f64 = 0.33;
pub(crate) const MALA_ACCEPTANCE: f64 = 0.62;
pub(crate) const HMC_ACCEPTANCE: f64 = 0.8;

/// The log-odds of acceptance fall by 1 to 3 for each factor of e in the step size.
const GAIN: f64 = 0.3;
/// Enough rounds to cross 30 powers of ten.
const SEARCH_ROUNDS: u32 = 64;
const AVERAGED_ROUNDS: u32 = 8;
/// Keeps these random streams apart from those of a run with the same seed.
const FIRST_STREAM: u64 = 0xada9 << 48;

pub(super) const IMPROPER: Error = Error::Parameter {
    name: "the target",
    index: None,
    requirement: "a proper density, but no scale fits it: it is flat, unbounded or has no width",
};

/// Independent chains on one target.
pub(crate) struct Chains<'a, T, X, F> {
    pub(super) target: &'a T,
    pub(crate) points: Vec<X>,
    /// At the points, once they have stepped.
    pub(crate) log_densities: Vec<F>,
    pub(crate) counts: Counts,
    /// Whether the points are typical of the target, so that a NaN near them is an error.
    pub(super) typical: bool,
    /// The first points whose NaN counted as zero density, and how many to keep.
    pub(super) nans: (Vec<Vec<f64>>, usize),
    seed: u64,
    stream: u64,
}

impl<'a, T: Density<X, F> + Sync, X: State<F>, F: Scalar> Chains<'a, T, X, F> {
    /// Chains at `points` inside the support, best a multiple of 32 of them.
    pub(crate) fn new(target: &'a T, points: Vec<X>, seed: u64) -> Self {
        let (log_densities, counts) = (Vec::new(), Counts::default());
        Self {
            target,
            points,
            log_densities,
            counts,
            typical: false,
            nans: (Vec::new(), 1),
            seed,
            stream: FIRST_STREAM,
        }
    }

    /// Moves every chain by that many steps, and returns what they did in them.
    pub(crate) fn advance<K: Kernel<T, X, F> + Sync>(
        &mut self,
        kernel: &K,
        steps: u32,
    ) -> Result<Counts, ChainError<X>> {
        let blocks: Vec<&[X]> = self.points.chunks(parallel::width::<X, F>()).collect();
        let results = parallel::in_threads(0..blocks.len(), |index| {
            let (typical, room) = (self.typical, self.nans.1 - self.nans.0.len());
            let job = Advance {
                target: self.target,
                kernel,
                points: blocks[index],
                steps,
                typical,
                room,
            };
            let rng = noise::stream(self.seed, self.stream + index as u64);
            parallel::in_lanes::<X, F, _>(InstructionSet::detect(), rng, job)
        });
        self.stream += blocks.len() as u64;
        let (mut ends, mut counts) = (Vec::new(), Counts::default());
        for result in results {
            let (own_ends, own_counts, nans) = result?;
            self.nans.0.extend(nans);
            self.nans.0.truncate(self.nans.1);
            ends.extend(own_ends);
            counts += own_counts;
        }
        (self.points, self.log_densities) = ends.into_iter().unzip();
        self.counts += counts;
        Ok(counts)
    }

    /// Takes `steps` steps of `kernel(step_size)`, and returns the logarithm of the factor that
    /// brings the step size towards the acceptance rate `goal`.
    pub(super) fn correction<K: Kernel<T, X, F> + Sync>(
        &mut self,
        kernel: &impl Fn(F) -> Result<K, Error>,
        step_size: F,
        goal: f64,
        steps: u32,
    ) -> Result<f64, ChainError<X>> {
        let counts = self.advance(&kernel(step_size).map_err(|_| IMPROPER)?, steps)?;
        let rejected = counts.proposed - counts.accepted;
        let odds = (counts.accepted as f64 + 0.5) / (rejected as f64 + 0.5);
        Ok(GAIN * libm::log(odds * (1.0 - goal) / goal))
    }

    /// Roughly the step size at which `kernel` accepts at the rate `goal`, found in rounds of
    /// `steps` steps from any first guess.
    pub(crate) fn search_step_size<K: Kernel<T, X, F> + Sync>(
        &mut self,
        kernel: &impl Fn(F) -> Result<K, Error>,
        mut step_size: F,
        goal: f64,
        steps: u32,
    ) -> Result<F, ChainError<X>> {
        let mut previous = 0.0;
        for _ in 0..SEARCH_ROUNDS {
            let correction = self.correction(kernel, step_size, goal, steps)?;
            step_size *= F::lit(libm::exp(correction));
            if correction.abs() < GAIN / 2.0 || correction * previous < 0.0 {
                return Ok(step_size);
            }
            previous = correction;
        }
        Err(IMPROPER.into())
    }

    /// The same to a few per cent, in eight rounds more.
    pub(crate) fn tune_step_size<K: Kernel<T, X, F> + Sync>(
        &mut self,
        kernel: &(impl Fn(F) -> Result<K, Error> + Sync),
        guess: F,
        goal: f64,
        steps: u32,
    ) -> Result<F, ChainError<X>> {
        stack::with_room::<T, K, X, F, _>(|| {
            let mut step_size = self.search_step_size(kernel, guess, goal, steps)?;
            for round in 0..AVERAGED_ROUNDS {
                let correction = self.correction(kernel, step_size, goal, steps)?;
                step_size *= F::lit(libm::exp(correction * 2.0 / f64::from(round + 2)));
            }
            Ok(step_size)
        })?
    }
}

/// One block of chains, which is not empty.
struct Advance<'a, T, K, X> {
    target: &'a T,
    kernel: &'a K,
    points: &'a [X],
    steps: u32,
    typical: bool,
    /// For points with a NaN.
    room: usize,
}

impl<T: Density<X, F>, K: Kernel<T, X, F>, X: State<F>, F: Scalar> Job<F> for Advance<'_, T, K, X> {
    type Output = Result<(Vec<(X, F)>, Counts, Vec<Vec<f64>>), ChainError<X>>;

    fn run<R: Real<Scalar = F>>(self, noise: impl Noise<R>) -> Self::Output {
        let Self { target, kernel, points, steps, typical, room } = self;
        let mut engine = Engine::<X, R, _, _>::new(target, kernel, points[0].clone(), noise)?;
        for (lane, point) in points.iter().enumerate() {
            X::set_lane(&mut engine.site.position, lane, point);
        }
        engine.site.start(target)?;
        (engine.site.watch.settled, engine.site.watch.nans.1) = (typical, room);
        let lanes = R::from_fn(|lane| F::from_count(lane as u64));
        let active = lanes.is_lt(R::lit(points.len() as f64));
        vectorized::<R, _, _>(
            &self,
            #[inline(always)]
            || {
                for _ in 0..steps {
                    engine.step(target, kernel, active);
                    engine.site.status()?;
                }
                Ok::<_, ChainError<X>>(())
            },
        )?;
        let site = &engine.site;
        let end = |lane| (X::to_lane(&site.position, lane), site.log_density.lane(lane));
        Ok(((0..points.len()).map(end).collect(), site.counts, site.watch.nans.0.clone()))
    }
}
