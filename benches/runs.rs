//! What progress, draws, shards, checkpoints and many quantities cost.

use std::convert::Infallible;
use std::hint::black_box;
use std::ops::ControlFlow;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use regenmc::checkpoint::Checkpoint;
use regenmc::run::{Coordinates, Progress};
use regenmc::{Compose, MetropolisHastings, Normal, RandomWalk, Run, StudentT, Teleport};

fn runs(criterion: &mut Criterion) {
    // A cheap target, which hides none of the overhead.
    let target = Normal::new([0.0; 2], 1.0).unwrap();
    let p0 = MetropolisHastings::new(RandomWalk::new(1.6).unwrap());
    let p1 = Teleport::new(StudentT::new([0.0; 2], 1.0, 4.0).unwrap(), -1.0).unwrap();
    for steps in [1 << 14, 1 << 22] {
        let run = Run::new(target, p0.then(p1)).steps(steps);
        let start = || run.start(["x", "y"], Coordinates).unwrap();
        let discard = |_, draw: &[f64]| {
            black_box(draw);
            Ok::<(), Infallible>(())
        };

        let mut group = criterion.benchmark_group(format!("run/{steps}"));
        group.sample_size(10).throughput(Throughput::Elements(steps));
        group.bench_function("plain", |b| b.iter(|| start().finish().unwrap()));
        group.bench_function("progress", |b| {
            b.iter(|| start().on_progress(|_| ControlFlow::Continue(())).finish().unwrap());
        });
        for every in [1, 100] {
            group.bench_function(format!("stream/{every}"), |b| {
                b.iter(|| start().stream(every, discard).unwrap());
            });
            group.bench_function(format!("keep/{every}"), |b| {
                b.iter(|| start().draws(every).unwrap());
            });
        }
        group.finish();

        let shard = Checkpoint(start().shard(0, 1).unwrap());
        let text = serde_json::to_string(&shard).unwrap();
        let mut group = criterion.benchmark_group(format!("shard/{}-blocks", shard.0.total()));
        group.sample_size(10);
        group.bench_function("write", |b| b.iter(|| serde_json::to_string(&shard).unwrap()));
        group.bench_function("read", |b| {
            b.iter(|| serde_json::from_str::<Checkpoint<Progress>>(&text).unwrap());
        });
        group.bench_function("merge", |b| b.iter(|| start().merge([shard.0.clone()]).unwrap()));
        group.finish();
    }
}

/// The time of one quantity, among few and among many.
fn quantities(criterion: &mut Criterion) {
    let p0 = MetropolisHastings::new(RandomWalk::new(2.3).unwrap());
    let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0).unwrap(), 0.9).unwrap();
    let run = Run::new(|x: &f64| -0.5 * x * x, p0.then(p1));
    let mut group = criterion.benchmark_group("quantities");
    for count in [10_u32, 100, 1000, 10_000] {
        let values = |x: &f64| Vec::from_iter((0..count).map(|i| x + f64::from(i)));
        group.sample_size(10).throughput(Throughput::Elements(count.into()));
        group.bench_function(count.to_string(), |b| {
            b.iter(|| run.estimate((0..count).map(|i| format!("q{i}")), values).unwrap());
        });
    }
    group.finish();
}

criterion_group!(benches, runs, quantities);
criterion_main!(benches);
