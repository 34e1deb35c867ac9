//! Pilot draws that choose c, and a pilot run that looks for long tours. Neither gives an estimate.

use alloc::vec::Vec;
use core::ops::Range;

use libm::{exp, log};

use super::TuneError;
use super::probe::{Streams, in_shares};
use crate::chain::engine::Engine;
use crate::real::{InstructionSet, Mask};
use crate::run::parallel::{Job, in_lanes, width};
use crate::{
    ChainError, Defect, Density, Error, Kernel, Noise, Real, Reference, Scalar, State, Teleport,
};

/// Runs one job for each of `count` random streams, in lanes and threads.
fn jobs<X: State<F>, F: Scalar, J: Job<F, Output: Send>>(
    count: usize,
    streams: &mut Streams,
    job: impl Fn() -> J + Sync,
) -> Vec<J::Output> {
    let generators = streams.split(count);
    let run = |task: Range<usize>| {
        in_lanes::<X, F, J>(InstructionSet::detect(), generators(task.start), job())
    };
    in_shares(count, 1, run)
}

/// The constant that gives the shortest tours.
pub(super) struct Constant {
    pub(super) log_c: f64,
    /// Z/(cA²), where A = φ(min(1, w/c)).
    pub(super) mean_tour: f64,
    pub(super) calls: u64,
}

/// log w at some draws, and the draws at which the target is NaN.
type Weighed<X> = (Vec<f64>, Vec<X>);

/// Draws in one job of [`constant`].
pub(super) const DRAWS: usize = 128;

/// log w at draws of a reference.
struct Weights<'a, T, L, X>(&'a T, &'a L, &'a X);

impl<T: Density<X, F>, L: Reference<X, F>, X: State<F>, F: Scalar> Job<F> for Weights<'_, T, L, X> {
    type Output = Result<Weighed<X>, ChainError<X>>;

    fn run<R: Real<Scalar = F>>(self, mut noise: impl Noise<R>) -> Self::Output {
        let Self(target, reference, shape) = self;
        let (mut x, mut buffer, mut log_weights) = (shape.splat::<R>(), shape.clone(), Vec::new());
        let mut nans = Vec::new();
        for _ in 0..DRAWS / R::WIDTH {
            reference.draw(&mut x, &mut noise);
            let log_target: R = target.evaluate(&x, Mask::ALL, &mut buffer);
            let log_reference: R = reference.evaluate(&x, Mask::ALL, &mut buffer);
            for lane in 0..R::WIDTH {
                let (p, q) = (log_target.lane(lane).as_f64(), log_reference.lane(lane).as_f64());
                if p.is_finite() && q.is_finite() {
                    log_weights.push(p - q);
                } else if p.is_nan() {
                    nans.push(X::to_lane(&x, lane));
                } else if p != f64::NEG_INFINITY {
                    let defect = if p.is_finite() { Defect::Reference } else { Defect::Density };
                    return Err(ChainError::Defect { defect, point: X::to_lane(&x, lane) });
                }
            }
        }
        Ok((log_weights, nans))
    }
}

/// The c that maximises φ(min(w, c))²/c, from at most `draws` draws, or [`DRAWS`] if that is more.
/// Those at which the target is NaN weigh nothing, if `on_nan` lets them pass.
pub(super) fn constant<X: State<F>, F: Scalar>(
    target: &(impl Density<X, F> + Sync),
    reference: &(impl Reference<X, F> + Sync),
    draws: usize,
    streams: &mut Streams,
    mut on_nan: impl FnMut(X) -> Result<(), ChainError<X>>,
) -> Result<Constant, TuneError<X>> {
    let empty = Error::Parameter { name: "the reference", index: None, requirement: "not empty" };
    let shape = reference.point().ok_or(empty)?;
    target.validate(&shape)?;
    reference.validate(&shape)?;
    let count = (draws / DRAWS).max(1);
    let parts = jobs::<X, F, _>(count, streams, || Weights(target, reference, &shape));
    let mut log_weights = Vec::new();
    for part in parts {
        let (own, nans) = part?;
        log_weights.extend(own);
        nans.into_iter().try_for_each(&mut on_nan)?;
    }
    let calls = (count * DRAWS) as u64;
    best_constant(log_weights, calls).ok_or(TuneError::NoSupport { tried: calls })
}

/// The criterion is convex between two weights, so its maximum is at one of them.
fn best_constant(mut log_weights: Vec<f64>, calls: u64) -> Option<Constant> {
    log_weights.sort_by(f64::total_cmp);
    let (mut best, mut below, mut log_c) = (None::<(f64, f64)>, 0.0, *log_weights.first()?);
    for (rank, &log_weight) in log_weights.iter().enumerate() {
        // Σw/c over the weights up to this one.
        below = below * exp(log_c - log_weight) + 1.0;
        log_c = log_weight;
        let landing = (below + (log_weights.len() - 1 - rank) as f64) / calls as f64;
        let score = log_c + 2.0 * log(landing);
        // The few largest weights say too little about those above them.
        let supported = log_weights.len() - rank > 8.min(log_weights.len() / 2);
        if supported && best.is_none_or(|best| score > best.0) {
            best = Some((score, log_c));
        }
    }
    let log_z = log_c + log(below / calls as f64);
    best.map(|(score, log_c)| Constant { log_c, mean_tour: exp(log_z - score), calls })
}

/// The teleport to a `reference` of your own whose c gives the shortest tours, from that many `draws`
/// of it. 100,000 are plenty unless tours are very long.
///
/// ```
/// use regenmc::{StudentT, tune};
///
/// let target = |x: &f64| -0.5 * x * x;
/// let teleport = tune::teleport(&target, StudentT::new(0.0, 1.0, 4.0)?, 100_000, 1)?;
/// assert!((teleport.log_c() - 0.92).abs() < 0.2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn teleport<L: Reference<X, F> + Sync, X: State<F>, F: Scalar>(
    target: &(impl Density<X, F> + Sync),
    reference: L,
    draws: usize,
    seed: u64,
) -> Result<Teleport<L, F>, TuneError<X>> {
    Error::require(
        (DRAWS..=1 << 27).contains(&draws),
        "the number of draws",
        None,
        "from 128 to 2^27",
    )?;
    let refuse = |point| Err(ChainError::Defect { defect: Defect::Density, point });
    let constant = constant(target, &reference, draws, &mut Streams::new(seed), refuse)?;
    Ok(Teleport::new(reference, F::lit(constant.log_c))?)
}

/// What a pilot run saw.
pub(super) struct Pilot<X> {
    /// Where the chain stood each time that a tour became long.
    pub(super) stuck: Vec<X>,
    /// Where the target was NaN, which is for the caller to judge.
    pub(super) nans: Vec<Vec<f64>>,
    pub(super) calls: u64,
}

struct Steps<'a, T, K, X> {
    target: &'a T,
    kernel: &'a K,
    start: &'a X,
    steps: usize,
    long: usize,
}

impl<T: Density<X, F>, K: Kernel<T, X, F>, X: State<F>, F: Scalar> Job<F> for Steps<'_, T, K, X> {
    type Output = Result<Pilot<X>, ChainError<X>>;

    fn run<R: Real<Scalar = F>>(self, noise: impl Noise<R>) -> Self::Output {
        let mut engine =
            Engine::<X, R, _, _>::new(self.target, self.kernel, self.start.clone(), noise)?;
        engine.site.start(self.target)?;
        (engine.site.watch.settled, engine.site.watch.nans.1) = (false, usize::MAX);
        let (mut age, mut stuck) = (R::lit(0.0), Vec::new());
        for _ in 0..self.steps {
            engine.step(self.target, self.kernel, Mask::ALL);
            engine.site.status()?;
            age = R::select(engine.site.visit.landed, R::lit(0.0), age + R::lit(1.0));
            let long = age.is_eq(R::lit(self.long as f64));
            if long.any() {
                stuck.push(engine.site.first_point(long));
            }
        }
        Ok(Pilot { stuck, nans: engine.site.watch.nans.0, calls: engine.site.counts.density_calls })
    }
}

/// Runs `kernel` from `start` for at most `calls` density calls, at two to a step.
pub(super) fn run<T: Density<X, F> + Sync, X: State<F>, F: Scalar>(
    target: &T,
    kernel: &(impl Kernel<T, X, F> + Sync),
    start: &X,
    mean_tour: f64,
    calls: usize,
    streams: &mut Streams,
) -> Result<Pilot<X>, ChainError<X>> {
    let (long, in_all) = ((40.0 * mean_tour) as usize, calls / 2 / width::<X, F>());
    let count = (in_all / (4 * long)).clamp(1, 16);
    let steps = (in_all / count).saturating_sub(1);
    let mut pilot = Pilot { stuck: Vec::new(), nans: Vec::new(), calls: 0 };
    for part in jobs::<X, F, _>(count, streams, || Steps { target, kernel, start, steps, long }) {
        let part = part?;
        pilot.stuck.extend(part.stuck);
        pilot.nans.extend(part.nans);
        pilot.calls += part.calls;
    }
    Ok(pilot)
}
