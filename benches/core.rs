//! Steps per second on one core, against the loop that a user would write.
#![allow(missing_docs, reason = "criterion's macros define public items")]

#[path = "common/workloads.rs"]
mod workloads;

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use regenmc::rand_core::SeedableRng;
use regenmc::run::Coordinates;
use regenmc::{
    Chain, Compose, Density, Generator, MetropolisHastings, Noise, Normal, Proposal, RandomWalk,
    Real, Run, tune,
};
use workloads::{Bimodal, Logistic, Rosenbrock, Spherical, Workload, hand_loop};

const NOTHING: [&str; 0] = [];

/// A density that costs nothing, to show what the rest of a step costs.
struct Free;

impl<const D: usize> Density<[f64; D]> for Free {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &[R; D]) -> R {
        -x[0].abs()
    }
}

/// A proposal that draws nothing.
struct Stay;

impl<const D: usize> Proposal<[f64; D]> for Stay {
    fn propose<R: Real<Scalar = f64>>(
        &self,
        x: &[R; D],
        y: &mut [R; D],
        _: &mut impl Noise<R>,
    ) -> R {
        *y = *x;
        R::lit(0.0)
    }
}

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn walks<const D: usize, W: Workload<D>>(criterion: &mut Criterion, target: W, steps: u64) {
    let mut group = criterion.benchmark_group(W::NAME);
    group.throughput(Throughput::Elements(steps));
    let (plain, one) = (|x: &[f64; D]| target.plain(x), pool(1));
    let p0 = MetropolisHastings::new(RandomWalk::new(W::STEP).unwrap().gaussian());

    group.bench_function("hand loop", |b| b.iter(|| hand_loop(plain, W::STEP, steps)));
    group.bench_function("scalar chain", |b| {
        b.iter(|| {
            let chain = Chain::new(plain, p0, [0.0; D], Generator::seed_from_u64(1)).unwrap();
            chain.take(steps as usize).map(|x| x.unwrap()[0]).sum::<f64>()
        });
    });
    let run = Run::batch_means(target.clone(), p0, [0.0; D]).steps(steps).warm_up(0);
    group.bench_function("lanes", |b| b.iter(|| one.install(|| run.estimate(["x"], Coordinates))));
    let run = Run::batch_means(Free, p0, [0.0; D]).steps(1 << 20).warm_up(0);
    group.throughput(Throughput::Elements(1 << 20));
    group.bench_function("no density", |b| {
        b.iter(|| one.install(|| run.estimate(["x"], Coordinates)))
    });
    let run =
        Run::batch_means(Free, MetropolisHastings::new(Stay), [0.0; D]).steps(1 << 20).warm_up(0);
    group.bench_function("nor increments", |b| {
        b.iter(|| one.install(|| run.estimate(["x"], Coordinates)))
    });
}

/// P₂ with φ = N(0, sd²·I) and the best c, beside a bare P₀ and the same P₀ under combinators.
fn tours<const D: usize, W: Workload<D>>(criterion: &mut Criterion, target: W, sd: f64) {
    const STEPS: u64 = 1 << 22;
    let mut group = criterion.benchmark_group(format!("{}-tours", W::NAME));
    group.throughput(Throughput::Elements(STEPS));
    let (one, two) = (pool(1), pool(2));
    let p0 = MetropolisHastings::new(RandomWalk::new(W::STEP).unwrap().gaussian());
    let p1 = tune::teleport(&target, Normal::new([0.0; D], sd).unwrap(), 100_000, 1).unwrap();

    let bare = Run::batch_means(target.clone(), p0, [0.0; D]).steps(STEPS).warm_up(0);
    group
        .bench_function("bare", |b| b.iter(|| one.install(|| bare.estimate(NOTHING, Coordinates))));
    let composed = p0.then(p0).repeat(2).unwrap();
    let composed = Run::batch_means(target.clone(), composed, [0.0; D]).steps(STEPS / 4).warm_up(0);
    group.bench_function("composed", |b| {
        b.iter(|| one.install(|| composed.estimate(NOTHING, Coordinates)))
    });
    let p2 = Run::new(target, p0.then(p1)).steps(STEPS);
    group.bench_function("p2", |b| b.iter(|| one.install(|| p2.estimate(["x"], Coordinates))));
    group.bench_function("p2 two threads", |b| {
        b.iter(|| two.install(|| p2.estimate(["x"], Coordinates)))
    });
}

fn all(criterion: &mut Criterion) {
    walks(criterion, Bimodal, 1 << 20);
    walks(criterion, Spherical, 1 << 19);
    walks(criterion, Rosenbrock, 1 << 20);
    walks(criterion, Logistic::default(), 1 << 15);
    tours(criterion, Bimodal, 5.0);
    tours(criterion, Spherical, 1.2);
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(700));
    targets = all
}
criterion_main!(benches);
