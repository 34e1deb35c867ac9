//! Gradients, blocks, local moves and adaptation, each on a small and a large input.

#[path = "../examples/common/lattice.rs"]
#[allow(dead_code, reason = "only the flips are timed")]
mod lattice;
#[path = "common/regressions.rs"]
#[allow(dead_code, reason = "one model is enough here")]
mod regressions;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use lattice::{Flip, Ising, Lattice};
use regenmc::kernel::{Block, ConditionalDraw, Gibbs, Local};
use regenmc::rand_core::SeedableRng;
use regenmc::run::Coordinates;
use regenmc::tune::adapt::Tuning;
use regenmc::{Chain, Density, Generator, Gradient, Hmc, Kernel, Mala, Noise, Real, Run};
use regressions::Hierarchical;

const DIMENSIONS: [usize; 2] = [4, 100];

/// Times `work`, which takes that many `steps` on an input of this `size`.
fn time<T>(
    criterion: &mut Criterion,
    name: &str,
    size: usize,
    steps: u64,
    mut work: impl FnMut() -> T,
) {
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10).throughput(Throughput::Elements(steps));
    group.bench_function(BenchmarkId::from_parameter(size), |bencher| bencher.iter(&mut work));
}

fn in_lanes<T, K>(criterion: &mut Criterion, name: &str, size: usize, target: T, kernel: K)
where
    T: Density<Vec<f64>> + Sync,
    K: Kernel<T, Vec<f64>> + Sync,
{
    const STEPS: u64 = 1 << 15;
    let run = Run::batch_means(target, kernel, vec![0.1; size]).steps(STEPS).warm_up(0);
    time(criterion, name, size, STEPS, || run.estimate(["x"], Coordinates).unwrap());
}

/// The hierarchical model, differentiated by dual numbers.
struct Automatic(Hierarchical);

impl Density<Vec<f64>> for Automatic {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        self.0.log_density(x)
    }
}

impl Gradient<Vec<f64>> for Automatic {}

struct Spherical;

impl Density<Vec<f64>> for Spherical {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        x.iter().fold(R::lit(0.0), |sum, x| sum - x.square() * 0.5)
    }
}

impl ConditionalDraw<Vec<f64>> for Spherical {
    fn draw<R: Real<Scalar = f64>>(&self, x: &mut Vec<R>, noise: &mut impl Noise<R>) {
        x[0] = noise.normal();
    }
}

fn vectors(criterion: &mut Criterion) {
    for size in DIMENSIONS {
        let (model, mala) = (Hierarchical::new(size), Mala::new(0.1).unwrap());
        let hmc = Hmc::new(0.1, 8).unwrap();
        let row = |i| (0..size).map(|j| if i == j { 1.0 } else { 0.001 }).collect::<Vec<f64>>();
        let dense = hmc.with_covariance((0..size).map(row).collect::<Vec<_>>()).unwrap();
        in_lanes(criterion, "mala", size, model.clone(), mala);
        in_lanes(criterion, "mala-duals", size, Automatic(model.clone()), mala);
        in_lanes(criterion, "hmc", size, model.clone(), hmc);
        in_lanes(criterion, "hmc-dense", size, model.clone(), dense);
        in_lanes(criterion, "block", size, model.clone(), Block::coordinates([0, 1], mala));
        in_lanes(criterion, "gibbs", size, Spherical, Gibbs(Spherical));
        let start = || vec![0.1; size];
        let tune = || Tuning::random_walk(model.clone(), start()).freeze().unwrap();
        time(criterion, "tune-walk", size, 1, tune);
        let tune = || Tuning::hmc(model.clone(), start()).freeze().unwrap();
        time(criterion, "tune-hmc", size, 1, tune);
    }
}

fn flips(criterion: &mut Criterion) {
    for side in [8, 64, 512] {
        let (start, rng) = (Lattice::new(side, |i| i % 3 == 0), Generator::seed_from_u64(1));
        let chain =
            Chain::<_, _, _, _, f64>::new(Ising { beta: 0.3 }, Local::new(Flip), start, rng);
        let mut chain = chain.unwrap();
        time(criterion, "flip", side, 1, || chain.step().unwrap());
    }
}

criterion_group!(benches, vectors, flips);
criterion_main!(benches);
