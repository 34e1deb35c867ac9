//! Kept draws, diagnostics, output and model helpers, each on a small and a large input.

#[path = "common/draws.rs"]
mod draws;

use std::hint::black_box;
use std::io::sink;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use draws::autoregressive;
use regenmc::density::{bounded, log_pdf, special};
use regenmc::estimate::Draws;
use regenmc::output::Plot;

fn time<T>(criterion: &mut Criterion, name: &str, size: usize, work: impl Fn() -> T) {
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10).throughput(Throughput::Elements(size as u64));
    group.bench_function(BenchmarkId::from_parameter(size), |bencher| bencher.iter(&work));
}

fn kept_draws(criterion: &mut Criterion) {
    for draws in [1000, 1_000_000].map(autoregressive) {
        let (size, column) = (draws.len(), draws.column("x0").unwrap());
        time(criterion, "push", size, || {
            let mut copy = Draws::numbered(2).unwrap();
            draws.chains().flatten().for_each(|draw| copy.push(draw).unwrap());
            copy
        });
        time(criterion, "mean", size, || column.mean().unwrap());
        time(criterion, "quantile", size, || column.quantile(0.05).unwrap());
        time(criterion, "covariance", size, || draws.covariance().unwrap());
        time(criterion, "histogram", size, || column.histogram(100).unwrap());
        time(criterion, "diagnostics", size, || draws.column("x0").unwrap().diagnostics().unwrap());
        time(criterion, "autocorrelation", size, || column.autocorrelation(100).unwrap());
        time(criterion, "csv", size, || draws.write_csv(sink()).unwrap());
        time(criterion, "plot-trace", size, || Plot::trace(&draws).unwrap());
        time(criterion, "plot-histograms", size, || Plot::histograms(&draws).unwrap());
        time(criterion, "plot-pairs", size, || Plot::pairs(&draws).unwrap());
    }
}

fn model_helpers(criterion: &mut Criterion) {
    for size in [10, 10_000] {
        let x: Vec<f64> = (1..=size).map(|i| 20.0 * i as f64 / size as f64).collect();
        let mut sum = |name, f: fn(f64) -> f64| {
            time(criterion, name, size, || black_box(&x).iter().map(|&x| f(x)).sum::<f64>());
        };
        sum("ln_gamma", special::ln_gamma);
        sum("student_t", |x| log_pdf::student_t(1.0, x, 0.0, 2.0));
        sum("binomial", |x| log_pdf::binomial(30, 100, x / 21.0));
        time(criterion, "log_sum_exp", size, || special::log_sum_exp(black_box(&x)));
        time(criterion, "simplex", size, || bounded::simplex_in_place(&mut black_box(x.clone())));
        time(criterion, "ordered", size, || bounded::ordered_in_place(black_box(&mut x.clone())));
    }
}

criterion_group!(benches, kept_draws, model_helpers);
criterion_main!(benches);
