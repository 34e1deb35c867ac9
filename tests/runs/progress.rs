use regenmc::Error::ForeignRun;
use regenmc::{Run, Scalar};

use crate::model::*;

fn resumes_from_every_block<F: Scalar>() {
    let precise = by_tours::<F>(normal).tours(3000).precision(F::lit(0.006), 50);
    let unreachable = by_tours::<F>(normal).tours(3000).precision(F::lit(1e-4), 3);
    for run in fixed_budgets::<F>().iter().chain([&precise, &unreachable]) {
        let (whole, history) = (start(run).finish().unwrap(), history(run));
        assert!(history.len() >= 4 && !whole.cancelled);
        assert!(history.iter().zip(1..).all(|(progress, done)| progress.done() == done));
        let last = history.last().unwrap();
        assert_eq!((last.total(), last.report()), (last.done(), Some(whole.clone())));
        for saved in history {
            assert_eq!(start(run).resume(saved).unwrap().finish().unwrap(), whole);
        }
    }
    assert!(!start(&precise).finish().unwrap().precision_missed);
    assert!(start(&unreachable).finish().unwrap().precision_missed);
}

#[test]
fn resuming_gives_the_bits_of_never_stopping() {
    resumes_from_every_block::<f32>();
    resumes_from_every_block::<f64>();
}

#[test]
fn a_cancelled_run_keeps_the_prefix_of_its_blocks() {
    let run = by_tours::<f64>(normal);
    let report = in_any_threads(|| start(&run).on_progress(cancel_after(3)).finish().unwrap());
    assert_eq!(Some(&report), history(&run)[2].report().as_ref());
    assert_eq!(report.tours, 20_000 / 8 * 3);
    assert!(report.cancelled && report.to_string().contains("# the run was cancelled"));
}

#[test]
fn cancelling_leaves_the_rest_of_a_huge_budget_undone() {
    let run = by_tours::<f64>(normal).steps(1 << 28);
    assert!(start(&run).on_progress(cancel_after(1)).finish().unwrap().steps < 1 << 21);
}

#[test]
fn progress_of_another_run_is_refused() {
    let model = "density, kernel, start or quantity";
    let shifted: Target<f64> = |x| normal(x) + 1.0;
    let bent: Target<f64> = |x| normal(x) * (1.0 + 1e-9);
    for make in [by_tours::<f64>, by_batches] {
        let saved = history(&make(normal)).swap_remove(0);
        let others = [
            (make(normal).seed(6), "seed"),
            (make(normal).steps(60_000), "budget"),
            (make(normal).precision(0.1, 2), "precision"),
            (make(shifted), model),
            (make(bent), model),
        ];
        for (other, what) in others {
            assert_eq!(start(&other).resume(saved.clone()).unwrap_err(), ForeignRun(what));
        }
        let run = make(normal);
        let cubes = start_with(&run, |x| [*x, x * x * x]);
        assert_eq!(cubes.resume(saved).unwrap_err(), ForeignRun(model));
    }
    let saved = history(&by_tours::<f64>(normal)).swap_remove(0);
    let longer_step = Run::new(normal as Target<f64>, kernel(2.1)).seed(5).tours(20_000);
    assert_eq!(start(&longer_step).resume(saved).unwrap_err(), ForeignRun(model));
}

#[test]
fn the_first_error_is_the_same_for_any_threads() {
    let run = by_tours::<f64>(|x| if *x > 5.5 { f64::NAN } else { normal(x) });
    let error = in_any_threads(|| start(&run).finish().unwrap_err());
    assert!(error.to_string().contains("NaN"));
}

#[test]
#[should_panic = "in the model"]
fn a_panic_reaches_the_caller() {
    let _ = start(&by_tours::<f64>(|_| panic!("in the model"))).finish();
}

/// Each block waits at its first step until a second thread has begun one too.
#[cfg(feature = "rayon")]
#[test]
fn blocks_run_side_by_side() {
    use std::sync::{Condvar, Mutex};
    static BEGUN: (Mutex<[bool; 2]>, Condvar) = (Mutex::new([false; 2]), Condvar::new());
    let meet = |x: &f64| {
        let mut begun = BEGUN.0.lock().unwrap();
        if !std::mem::replace(&mut begun[rayon::current_thread_index().unwrap()], true) {
            BEGUN.1.notify_all();
            let patience = std::time::Duration::from_secs(60);
            let waited = BEGUN.1.wait_timeout_while(begun, patience, |b| b.contains(&false));
            assert!(!waited.unwrap().1.timed_out());
        }
        moments(x)
    };
    let run = by_tours::<f64>(normal).tours(3000);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.install(|| start_with(&run, meet).finish()).unwrap();
    *BEGUN.0.lock().unwrap() = [false; 2];
    pool.install(|| start_with(&run, meet).draws(1)).unwrap();
}

#[cfg(feature = "rayon")]
#[test]
fn runs_nest_in_a_parallel_loop() {
    use rayon::prelude::*;
    let one = |seed| start(&by_tours::<f64>(normal).tours(3000).seed(seed)).finish().unwrap();
    let nested = in_any_threads(|| (0..12_u64).into_par_iter().map(one).collect::<Vec<_>>());
    assert_eq!(nested, (0..12).map(one).collect::<Vec<_>>());
}
