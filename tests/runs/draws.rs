use std::convert::Infallible;

use regenmc::estimate::Draws;
use regenmc::rand_core::SeedableRng;
use regenmc::{Chain, Generator, Run, Scalar, StreamError, Teleport, UniformSet};

use crate::model::*;

fn squares<F: Scalar>(draws: &Draws<F>) -> impl Iterator<Item = f64> {
    draws.chains().flatten().map(|draw| draw[1].as_f64())
}

fn unthinned_draws_are_the_steps<F: Scalar>() {
    for (run, chains) in fixed_budgets::<F>().iter().zip([32, 32, 256]) {
        let (report, draws) = in_any_threads(|| start(run).draws(1).unwrap());
        assert_eq!(report, start(run).finish().unwrap());
        assert_eq!((draws.len() as u64, draws.chains().len()), (report.steps, chains));
        let mean = squares(&draws).sum::<f64>() / draws.len() as f64;
        let rounding = 64.0 * F::epsilon().as_f64() + draws.len() as f64 * f64::EPSILON;
        assert!((mean - report.means[1].1.value.as_f64()).abs() < rounding);
    }
}

#[test]
fn draws_are_those_that_the_report_averages() {
    unthinned_draws_are_the_steps::<f32>();
    unthinned_draws_are_the_steps::<f64>();
}

/// Each lane runs one tour, shorter on average than the interval: the worst case for thinning.
#[test]
fn thinning_is_unbiased_where_a_fixed_phase_is_not() {
    const EVERY: usize = 25;
    const RUNS: u64 = 1500;
    // Σ(x² − 1) over a run's kept draws has mean 0, and runs are independent.
    let z =
        |sums: &[f64]| sums.iter().sum::<f64>() / sums.iter().map(|s| s * s).sum::<f64>().sqrt();
    let (mut ours, mut fixed_phase, mut surplus) = (Vec::new(), Vec::new(), Vec::new());
    for seed in 0..RUNS {
        let run = by_tours::<f64>(normal).tours(32).seed(seed);
        let (all, thinned) = (start(&run).draws(1).unwrap().1, start(&run).draws(25).unwrap().1);
        ours.push(squares(&thinned).map(|x| x - 1.0).sum());
        fixed_phase.push(all.chains().flat_map(|c| c.step_by(EVERY)).map(|x| x[1] - 1.0).sum());
        surplus.push(thinned.len() as f64 - all.len() as f64 / EVERY as f64);
    }
    assert!(z(&ours).abs() < 4.0 && z(&surplus).abs() < 4.0, "{} {}", z(&ours), z(&surplus));
    assert!(z(&fixed_phase) < -10.0);
}

#[test]
fn states_that_are_no_vectors_give_one_chain_of_the_right_law() {
    let weights = [1.0_f64, 2.0, 7.0];
    let teleport = Teleport::new(UniformSet::new(0..3_usize).unwrap(), 2.4_f64.ln()).unwrap();
    let run = Run::new(|x: &usize| weights[*x].ln(), teleport).tours(20_000);
    let (_, draws) = run.start(["x"], |x: &usize| *x as f64).unwrap().draws(3).unwrap();
    let mean = draws.column("x").unwrap().mean().unwrap();
    assert_eq!(draws.chains().len(), 1);
    assert!((mean.value - 1.6).abs() < 4.0 * mean.error.unwrap());
}

#[test]
fn thinned_batch_chains_keep_equal_lengths() {
    let run = by_batches::<f64>(normal);
    let (all, thinned) = (start(&run).draws(1).unwrap().1, start(&run).draws(7).unwrap().1);
    assert_eq!(thinned.chains().len(), 256);
    for (all, thinned) in all.chains().zip(thinned.chains()) {
        assert_eq!(thinned.len(), 200 / 7);
        assert!(all.skip(6).step_by(7).eq(thinned));
    }
}

fn streamed(run: &TestRun, every: u64, blocks: u64) -> (u64, Vec<(usize, f64)>) {
    let mut seen = Vec::new();
    let report = start(run).on_progress(cancel_after(blocks)).stream(every, |chain, draw| {
        seen.push((chain, draw[0]));
        Ok::<(), Infallible>(())
    });
    (report.unwrap().steps, seen)
}

#[test]
fn a_stream_has_one_order_and_the_kept_draws() {
    let run = by_tours::<f64>(normal);
    let (_, mut seen) = in_any_threads(|| streamed(&run, 3, u64::MAX));
    seen.sort_by_key(|draw| draw.0);
    let (_, kept) = start(&run).draws(3).unwrap();
    let kept = kept.chains().enumerate().flat_map(|(k, chain)| chain.map(move |x| (k, x[0])));
    assert!(kept.eq(seen));
}

#[test]
fn blocks_too_large_to_wait_stream_the_same_draws() {
    // 2¹⁹ steps of two values in each block, and its last tours.
    let run = by_tours::<f64>(normal).steps(1 << 25);
    let (steps, seen) = in_any_threads(|| streamed(&run, 1, 2));
    assert!(steps > 1 << 20 && seen.len() as u64 == steps);
}

/// Whatever is computed before the first draw arrives is all that can be held.
#[cfg(feature = "rayon")]
#[test]
fn a_stream_holds_little_of_a_huge_budget() {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    static COMPUTED: AtomicU64 = AtomicU64::new(0);
    let counted = |x: &f64| {
        COMPUTED.fetch_add(1, Relaxed);
        moments(x)
    };
    let run = by_tours::<f64>(normal).steps(1 << 40);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert!(pool.install(|| start_with(&run, counted).stream(1, |_, _| Err(()))).is_err());
    // Four blocks of 2²⁰ values and a step, and the step in hand. One whole block has 2²² draws.
    assert!(COMPUTED.load(Relaxed) <= 4 * ((1 << 19) + 32) + 32);
}

#[test]
fn a_resumed_stream_goes_on_where_a_cancelled_one_ended() {
    for run in &fixed_budgets::<f64>() {
        let (_, mut seen) = streamed(run, 4, 3);
        let rest = start(run).resume(history(run).swap_remove(2)).unwrap();
        let rest = rest.stream(4, |chain, draw| {
            seen.push((chain, draw[0]));
            Ok::<(), Infallible>(())
        });
        assert_eq!((rest.unwrap().steps, seen), streamed(run, 4, u64::MAX));
    }
}

#[test]
fn a_failing_sink_is_not_called_again() {
    let run = by_tours::<f64>(normal);
    let outcome = in_any_threads(|| {
        let mut calls = 0;
        let result = start(&run).stream(1, |_, _| {
            calls += 1;
            if calls < 50_000 { Ok(()) } else { Err("full") }
        });
        (calls, result)
    });
    assert_eq!(outcome, (50_000, Err(StreamError::Sink("full"))));
}

#[test]
fn bad_requests_are_refused_at_once() {
    let message = |run: TestRun, every| start(&run).draws(every).unwrap_err().to_string();
    assert!(message(by_tours(normal), 0).contains("thinning"));
    assert!(message(by_tours(normal).tours(1 << 40), 1).contains("stream"));
    assert!(start(&by_tours::<f64>(normal)).draws(u64::MAX).unwrap().1.is_empty());
}

#[test]
fn a_chain_keeps_every_nth_state() {
    let chain = Chain::new(normal as Target<f64>, kernel(2.0), 0.0, Generator::seed_from_u64(1));
    let mut chain = chain.unwrap();
    let path: Vec<f64> = chain.clone().take(300).map(Result::unwrap).collect();
    let draws = chain.draws(100, 3, ["x"], |x| *x).unwrap();
    assert!(draws.chains().flatten().flatten().eq(path.iter().skip(2).step_by(3)));
    assert!(chain.draws(1, 0, ["x"], |x| *x).is_err());
    assert!(chain.draws(1 << 31, 1, ["x"], |x| *x).is_err());
    assert!(matches!(chain.draws(1, 1, ["x"], moments), Err(StreamError::Sink(_))));
}
