//! Every operation of the discrete module, at two sizes a factor of ten apart.
//!
//! `D1` to `D4` are the workloads that are compared with other libraries.
#![allow(missing_docs, reason = "criterion's macros define public items")]

#[path = "common/matrices.rs"]
mod matrices;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use matrices::{count, four_wells, normalized, path, random, rng};
use rand::RngExt;
use regenmc::discrete::{
    Counts, Dense, LabelledCounts, Matrix, Sparse, Storage, Table, Weights, order_test, pairs,
};
use regenmc::kernel::Metropolis;

/// Random weights on both directions of each pair of states that `others` names.
fn two_way<S: Storage, I: IntoIterator<Item = usize>>(
    n: usize,
    mut others: impl FnMut(usize) -> I,
) -> Matrix<f64, S> {
    let mut rng = rng();
    let links = (0..n).flat_map(|x| others(x).into_iter().flat_map(move |y| [(x, y), (y, x)]));
    normalized(n, links.map(|(x, y)| (x, y, rng.random_range(0.9..1.1))).collect())
}

fn time<T>(c: &mut Criterion, name: &str, size: usize, mut work: impl FnMut() -> T) {
    c.bench_function(&format!("{name}/{size}"), |b| b.iter(&mut work));
}

fn workloads(c: &mut Criterion) {
    for n in [8, 1000] {
        let (simulator, mut states) = (random(n).simulator(), vec![0; 1_000_000]);
        time(c, "D1 a million steps", n, || {
            let path = simulator.path(0, rng()).unwrap();
            black_box(&mut states).iter_mut().zip(path).for_each(|(slot, x)| *slot = x);
        });
        let path = path(&random(n), 10_000_000);
        let estimate = || count::<Dense>(n, &path).transition_frequencies::<f64>().unwrap();
        time(c, "D2 ten million steps", n, estimate);
    }
    for n in [1000, 2000] {
        let p = random(n).into_irreducible().unwrap();
        time(c, "D3", n, || p.stationary_law().unwrap());
    }
    for n in [200, 1000] {
        let counts = count::<Dense>(n, &path(&four_wells(n), 10_000_000));
        time(c, "D4", n, || counts.to_reversible_matrix::<f64>().unwrap());
    }
}

/// Times each expression under its own text.
macro_rules! each {
    ($c:expr, $shape:expr, $n:expr; $($work:expr,)*) => {
        $(time($c, &format!("{} {}", $shape, stringify!($work)), $n, || $work);)*
    };
}

fn analyse<S: Storage>(c: &mut Criterion, shape: &str, q: &Matrix<f64, S>) {
    let n = q.states();
    let p = q.clone().into_irreducible().unwrap();
    let (uniform, f) =
        (vec![1.0 / n as f64; n], Vec::from_iter((0..n).map(|x| (x % 7 + 1) as f64)));
    let target = Weights::Linear(&f);
    let reversible = q.metropolis_hastings(target, Metropolis).unwrap();
    let counts = q.table().entries().map(|(x, y, p)| (x, y, 1 + (1e4 * p) as u64));
    let counts = Counts::<S>::from_entries(n, counts).unwrap();
    let occupation = counts.occupation().unwrap();
    each! { c, shape, n;
        Table::<f64, S>::from_entries(n, p.table().entries()).and_then(Matrix::from_table).unwrap(),
        q.metropolis_hastings(target, Metropolis).unwrap(),
        p.then(&p).unwrap(),
        p.mix(0.5, &p).unwrap(),
        p.classes(),
        p.stationary_law().unwrap(),
        p.stationary_within_classes().unwrap(),
        reversible.stationary_law().unwrap(),
        reversible.is_reversible(),
        reversible.time_reversal().unwrap(),
        p.law_after(&uniform, 10).unwrap(),
        p.hitting_probabilities(&[0]).unwrap(),
        p.mean_passage_times(&[0]).unwrap(),
        p.asymptotic_variance(&f).unwrap(),
        p.simulator(),
        p.proposal().unwrap(),
        reversible.kernel().unwrap(),
        counts.clone().merge(&counts).unwrap(),
        counts.state_frequencies::<f64>().unwrap(),
        counts.to_matrix::<f64>().unwrap(),
        counts.largest_connected_set().unwrap(),
        counts.transition_intervals(0, 0.95).unwrap().map(|(_, p)| p.upper).sum::<f64>(),
        counts.occupation().unwrap(),
        occupation.interval(1, 0.95).unwrap(),
        counts.draw_matrix(0.0, &mut rng()).unwrap(),
        counts.to_reversible_matrix::<f64>().unwrap(),
        counts.independence_test().unwrap(),
        counts.homogeneity_test(&counts).unwrap(),
    }
}

fn dense(c: &mut Criterion) {
    for n in [100, 1000] {
        let (q, uniform) = (four_wells(n), vec![1.0 / n as f64; n]);
        analyse(c, "dense", &q);
        let p = q.into_irreducible().unwrap().into_aperiodic().unwrap();
        let counts = Counts::dense(n).unwrap();
        each! { c, "dense", n;
            Matrix::<f64, Dense>::teleport(Weights::Log(&uniform), &uniform, 0.0).unwrap(),
            p.distance_after(&uniform, u64::MAX).unwrap(),
            p.mixing_time(0.25).unwrap(),
            counts.to_matrix_with_prior(0.5).unwrap(),
        }
        #[cfg(feature = "faer")]
        each! { c, "dense", n; p.spectral_gap().unwrap(), }
    }
}

fn sparse(c: &mut Criterion) {
    for n in [5_000, 50_000] {
        let (mut rng, side) = (rng(), (n as f64).sqrt() as usize);
        let line = two_way::<Sparse, _>(n, |x| [x, (x + 1).min(n - 1)]);
        analyse(c, "line", &line);
        analyse(c, "expander", &two_way::<Sparse, _>(n, |x| [(x + 1) % n, rng.random_range(0..n)]));
        let line = line.into_irreducible().unwrap();
        let grid = two_way::<Sparse, _>(n, |x| [(x + 1).min(n - 1), (x + side).min(n - 1)]);
        let star = two_way::<Sparse, _>(n, |_| [0]);
        let (grid, star) = (grid.into_irreducible().unwrap(), star.into_irreducible().unwrap());
        let steps = |x| [(x, (x + 1) % n, 1.0), (x, x, 1.0), (x, rng.random_range(0..n), 1.0)];
        let jumps = normalized::<Sparse>(n, (0..n).flat_map(steps).collect());
        let jumps = jumps.into_irreducible().unwrap();
        each! { c, "sparse", n;
            jumps.stationary_law().unwrap(),
            line.pair_chain().unwrap(),
            grid.stationary_law().unwrap(),
            star.stationary_law().unwrap(),
        }
    }
}

fn streams(c: &mut Criterion) {
    for steps in [100_000, 1_000_000] {
        let path = path(&random(8), steps);
        let (mut fixed, mut labelled) = (Counts::fixed::<8>(), LabelledCounts::new());
        each! { c, "stream", steps;
            path.iter().try_for_each(|&x| fixed.push(x)).unwrap(),
            fixed.add_path(&path).unwrap(),
            path.iter().try_for_each(|&x| labelled.push(x)).unwrap(),
            pairs(&path).filter(|(x, y)| x == y).count(),
            order_test([&path]).unwrap(),
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(1001)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    targets = workloads, dense, sparse, streams
}
criterion_main!(benches);
