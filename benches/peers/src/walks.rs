//! The rows `W1` to `W4`: random-walk Metropolis, alone and with a teleport.

use std::fmt::Debug;
use std::hint::black_box;

use num_traits::Float;
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal, StandardUniform};
use regenmc::run::Coordinates;
use regenmc::{
    Batched, Chain, Compose, Density, Generator, Kernel, MetropolisHastings, Normal, Proposal,
    Quantities, RandomWalk, Real, Run, Scalar, tune,
};

use crate::exchange::{Exchange, OURS, median, timed};
use crate::workloads::{Workload, hand_loop_from, lit};
use crate::{Result, by_hand, crates};

/// Lanes take this many times the steps of one chain, so that their runs last about as long.
const LANE_STEPS: u64 = 16;
/// The chosen scale is measured afresh, with this many times the runs that each candidate had.
const FINAL_RUNS: usize = 8;

/// The square of the first coordinate, which every contender averages.
struct FirstSquare;

impl<F: Scalar, const D: usize> Quantities<[F; D], F> for FirstSquare {
    fn evaluate<R: Real<Scalar = F>>(&self, x: &[R; D], values: &mut [R]) {
        values[0] = x[0].square();
    }
}

/// How a walk of one scale mixes.
struct Mixing {
    scale: f64,
    /// Steps per effective draw of the worst coordinate; infinite if an error bar was withheld.
    steps_per_draw: f64,
    seconds_per_step: f64,
    /// The coordinates' means, and then their standard errors.
    answer: Vec<f64>,
}

/// The search for the best scale: each candidate, from the `least` up, gets `runs` of `steps`.
#[derive(Clone, Copy)]
pub struct Search {
    pub least: f64,
    pub steps: u64,
    pub runs: usize,
}

pub struct Bench<'a, W, const D: usize, T = W> {
    exchange: &'a Exchange,
    target: W,
    /// The target as our walks in lanes of `f64` take it.
    double: T,
    /// Draws from the target. Each starts one run, whose mean is then unbiased however it mixes.
    starts: Vec<[f64; D]>,
    /// The length of a timed run of one chain.
    steps: u64,
}

impl<'a, W: Workload<D>, const D: usize> Bench<'a, W, D> {
    pub fn new(exchange: &'a Exchange, target: W, steps: u64) -> Result<Self> {
        let starts = exchange.read("starts")?.as_chunks().0.to_vec();
        Ok(Self { exchange, double: target.clone(), target, starts, steps })
    }

    /// With the target traced, as the docs advise for rows of data. Like JAX's compiling, that is not timed.
    pub fn traced(self) -> Result<Bench<'a, W, D, Batched<'a, [f64; D]>>>
    where
        W: Send + 'a,
    {
        let Self { exchange, target, double, starts, steps } = self;
        Ok(Bench { exchange, target, double: Batched::traced(double, &starts[0])?, starts, steps })
    }
}

impl<W: Workload<D>, const D: usize, T: Density<[f64; D]> + Clone + Sync> Bench<'_, W, D, T> {
    pub fn row(&self, variant: &str, search: Search) -> Result {
        match variant {
            "" => self.lanes::<f64>(&self.double).and_then(|()| self.peers::<f64>(W::STEP, 1.0)),
            "f32" => self.lanes::<f32>(&self.target).and_then(|()| self.peers::<f32>(W::STEP, 1.0)),
            "scalar" => self.scalar(),
            "ess" => self.effective_draws(search),
            _ => Err(format!("there is no row {}-{variant}", W::NAME).into()),
        }
    }

    /// Times a run from each start, and enters the median time for each of a run's `units` of work.
    fn enter(&self, name: &str, units: f64, run: impl Fn([f64; D], u64) -> Result<f64>) -> Result {
        let runs = self.starts.iter().zip(0..).map(|(&start, seed)| timed(|| run(start, seed)));
        let (times, means): (Vec<_>, Vec<_>) = runs.unzip();
        let means = means.into_iter().collect::<Result<Vec<_>>>()?;
        self.exchange.enter(name, median(times) / units, means)
    }

    fn lanes<F: Scalar>(&self, target: &(impl Density<[F; D], F> + Clone + Sync)) -> Result {
        let kernel = MetropolisHastings::new(RandomWalk::new(F::lit(W::STEP))?.gaussian());
        let steps = LANE_STEPS * self.steps;
        self.enter(OURS, steps as f64, |start, seed| {
            let run = Run::batch_means(target.clone(), kernel, start.map(F::lit));
            let report = run.seed(seed).steps(steps).warm_up(0).estimate(["x^2"], FirstSquare);
            Ok(report.map_err(|error| error.to_string())?.means[0].1.value.as_f64())
        })
    }

    /// One chain beside a hand loop: with our default steps, and again with Gaussian ones.
    fn scalar(&self) -> Result {
        let scale = black_box(W::STEP);
        let walk = RandomWalk::new(scale)?;
        self.chains("", walk, |x, rng| by_hand::default_step(x, scale, rng))?;
        self.chains("-gaussian", walk.gaussian(), |x, rng| by_hand::gaussian_step(x, scale, rng))
    }

    fn chains(
        &self,
        suffix: &str,
        walk: impl Proposal<[f64; D]> + Copy,
        by_hand: impl Fn(&[f64; D], &mut Generator) -> [f64; D],
    ) -> Result {
        let target = |x: &[f64; D]| self.target.plain(x);
        self.enter(&format!("{OURS}{suffix}"), self.steps as f64, |start, seed| {
            let kernel = MetropolisHastings::new(walk);
            let mut chain = Chain::new(target, kernel, start, Generator::seed_from_u64(seed))?;
            let mut sum = 0.0;
            for _ in 0..self.steps {
                chain.step()?;
                sum += chain.state()[0].powi(2);
            }
            Ok(sum / self.steps as f64)
        })?;
        self.enter(&format!("hand-loop{suffix}"), self.steps as f64, |start, seed| {
            Ok(by_hand::walk(target, &by_hand, start, seed, self.steps))
        })
    }

    /// P₂ with φ = N(0, sd²·I) and the best c. An answer is the mean square, log Z and their errors.
    pub fn tours(&self, sd: f64) -> Result {
        let p0 = MetropolisHastings::new(RandomWalk::new(W::STEP)?.gaussian());
        let p1 = tune::teleport(&self.target, Normal::new([0.0; D], sd)?, 100_000, 1)?;
        let by_hand = by_hand::P2 { step: W::STEP, sd, log_c: p1.log_c() };
        self.enter_tours(OURS, |seed| {
            let run = Run::new(self.target.clone(), p0.then(p1)).seed(seed);
            let report = run.steps(LANE_STEPS * self.steps).estimate(["x^2"], FirstSquare)?;
            let (mean, log_z) = (report.means[0].1, report.log_evidence.ok_or("no log Z")?);
            Ok((report.steps, [mean.value, mean.error?, log_z.value, log_z.error?]))
        })?;
        self.enter_tours("hand-loop", |seed| {
            Ok(by_hand.run(|x| self.target.plain(x), seed, self.steps))
        })
    }

    /// Enters the median time for a step, of runs that each tell how many they took.
    fn enter_tours(&self, name: &str, run: impl Fn(u64) -> Result<(u64, [f64; 4])>) -> Result {
        let (mut times, mut answers) = (Vec::new(), Vec::new());
        for seed in 0..self.starts.len() as u64 {
            let (seconds, outcome) = timed(|| run(seed));
            let (steps, answer) = outcome?;
            times.push(seconds / steps as f64);
            answers.extend(answer);
        }
        self.exchange.enter(name, median(times), answers)
    }

    /// Enters the Rust peers' times for `per` steps.
    fn peers<F: Float + Send + Debug + 'static>(&self, scale: f64, per: f64) -> Result
    where
        StandardNormal: Distribution<F>,
        StandardUniform: Distribution<F>,
    {
        let (steps, scale) = (self.steps, lit::<F>(scale));
        self.enter("hand-loop", steps as f64 / per, |start, seed| {
            Ok(hand_loop_from(start.map(lit), seed, |x| self.target.plain(x), scale, steps))
        })?;
        self.enter("markov-chain-monte-carlo", steps as f64 / per, |start, seed| {
            crates::markov_chain_monte_carlo(&self.target, start.map(lit), seed, scale, steps)
        })?;
        self.enter("mini-mcmc", steps as f64 / per, |start, seed| {
            Ok(crates::mini_mcmc(&self.target, start.map(lit), seed, scale, steps))
        })
    }

    /// The peers all run one Gaussian walk, so its mixing is measured once, in lanes.
    fn effective_draws(&self, search: Search) -> Result {
        let walk = |scale| Ok(MetropolisHastings::new(RandomWalk::new(scale)?));
        let ours = self.best_mixing(walk, search)?;
        self.exchange.enter(OURS, ours.seconds_per_step * ours.steps_per_draw, ours.answer)?;

        let walk = |scale| Ok(MetropolisHastings::new(RandomWalk::new(scale)?.gaussian()));
        let theirs = self.best_mixing(walk, search)?;
        self.exchange.write("gaussian", theirs.answer)?;
        let tuning = [ours.scale, ours.steps_per_draw, theirs.scale, theirs.steps_per_draw];
        self.exchange.write("tuning", tuning)?;
        self.peers::<f64>(theirs.scale, theirs.steps_per_draw)
    }

    /// Searches the scales by octaves, and then to a quarter of an octave.
    fn best_mixing<K: Kernel<T, [f64; D]> + Sync>(
        &self,
        walk: impl Fn(f64) -> Result<K>,
        Search { least, steps, runs }: Search,
    ) -> Result<Mixing> {
        let mut best = (f64::INFINITY, least);
        for octaves in [&[0.0, 1.0, 2.0, 3.0, 4.0][..], &[-0.5, 0.5], &[-0.25, 0.25]] {
            let centre = best.1;
            for scale in octaves.iter().map(|&octave| centre * f64::exp2(octave)) {
                let cost = self.mixing(&walk, scale, steps, 0..runs)?.steps_per_draw;
                if cost < best.0 {
                    best = (cost, scale);
                }
            }
        }
        self.mixing(&walk, best.1, steps, runs..runs * (1 + FINAL_RUNS))
    }

    fn mixing<K: Kernel<T, [f64; D]> + Sync>(
        &self,
        walk: impl Fn(f64) -> Result<K>,
        scale: f64,
        steps: u64,
        seeds: std::ops::Range<usize>,
    ) -> Result<Mixing> {
        let runs = seeds.len() as f64;
        let (mut means, mut variances, mut costs) = ([0.0; D], [0.0; D], [0.0; D]);
        let mut times = Vec::new();
        for seed in seeds {
            let start = self.starts[seed % self.starts.len()];
            let run = Run::batch_means(self.double.clone(), walk(scale)?, start);
            let run = run.seed(seed as u64).steps(steps);
            let (seconds, report) =
                timed(|| run.estimate((0..D).map(|i| format!("x{i}")), Coordinates));
            let report = report?;
            // No contender is charged for a warm-up.
            times.push(seconds / report.counts.proposed as f64);
            for (i, (_, mean)) in report.means.iter().enumerate() {
                means[i] += mean.value / runs;
                variances[i] += (mean.error.unwrap_or(f64::INFINITY) / runs).powi(2);
                costs[i] += report.steps as f64 / mean.effective_size.unwrap_or(0.0) / runs;
            }
        }
        Ok(Mixing {
            scale,
            steps_per_draw: costs.into_iter().fold(0.0, f64::max),
            seconds_per_step: median(times),
            answer: [means, variances.map(f64::sqrt)].concat(),
        })
    }
}
