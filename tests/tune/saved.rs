//! Saved kernels, and tunings that are taken up again.

use std::ops::ControlFlow::{Break, Continue};

use regenmc::checkpoint::{Checkpoint, Stored};
use regenmc::density::Full;
use regenmc::kernel::Then;
use regenmc::tune::{FittedMixture, Journal};
use regenmc::{Batched, MetropolisHastings, RandomWalk, Run, Teleport, Withheld};

use super::hard::Case;
use super::*;

fn parse<T: Stored>(text: &str) -> T {
    serde_json::from_str::<Checkpoint<T>>(text).unwrap().0
}

pub fn reloaded<T: Stored>(value: T) -> T {
    parse(&serde_json::to_string(&Checkpoint(value)).unwrap())
}

#[test]
fn a_saved_kernel_repeats_its_run_on_the_plain_target() {
    let Case { target, low, high, .. } = Case::hierarchy(80, 1.0, false, 1);
    let frozen = Tuner::in_box(target.clone(), low, high)
        .unwrap()
        .effective_draws(100)
        .seed(3)
        .tune()
        .unwrap();
    let kernel = reloaded(frozen.kernel.clone());
    assert_eq!(kernel, frozen.kernel);
    assert_eq!(Run::new(target, kernel).seed(3).means().unwrap(), frozen.run().means().unwrap());
}

#[test]
fn a_teleport_that_works_alone_is_saved_and_right() {
    let target: Target = &|x| -0.5 * (x[0] - 1.0).powi(2) - x[1].cosh();
    let frozen =
        Tuner::in_box(target, vec![-5.0; 2], vec![5.0; 2]).unwrap().budget(60_000).tune().unwrap();
    assert_eq!(frozen.findings.choice.unwrap().repeats, 0);
    let kernel = reloaded(frozen.kernel.clone());
    assert_eq!(kernel, frozen.kernel);
    // ∫exp(−cosh y)dy is 2K₀(1).
    let exact = [("x1", 1.0), ("x2", 0.0), ("log_evidence", (TAU.sqrt() * 0.84204888).ln())];
    assert_right(&frozen.run().means().unwrap(), &exact, 0.0);
}

#[test]
fn the_verdict_reaches_saved_shards() {
    let Case { target, low, high, .. } = Case::sinusoid(30, 1000.0, 0.2364);
    let frozen = Tuner::in_box(target.clone(), low, high).unwrap().budget(50_000).tune().unwrap();
    let run = Run::new(target, reloaded(frozen.kernel));
    let start = || run.start(["f"], Coordinates).unwrap();
    let shards = [0, 1].map(|index| reloaded(start().shard(index, 2).unwrap()));
    for report in [shards[0].report().unwrap(), start().merge(shards).unwrap()] {
        assert_eq!(report.means[0].1.error, Err(Withheld::UnfinishedSearch));
    }
}

#[test]
fn a_kernel_of_version_1_takes_the_steps_that_it_took() {
    type Walk = MetropolisHastings<RandomWalk<Full<Vec<Vec<f64>>, Vec<f64>>>>;
    let text = include_str!("../hazards/fitted_version1.json");
    let old: Then<Walk, Teleport<FittedMixture<Vec<f64>>>> = parse(text);
    let new: FittedKernel<Vec<f64>> = parse(text);
    let target =
        Batched::traced(&(|x: &Vec<f64>| -0.5 * x[0] * x[0]) as Target, &vec![0.0]).unwrap();
    let report = Run::new(target.clone(), old).tours(5000).means().unwrap();
    assert_eq!(Run::new(target, reloaded(new)).tours(5000).means().unwrap(), report);
}

#[test]
fn a_resumed_tuning_calls_the_density_only_for_the_rest() {
    let (calls, offset) = (AtomicU64::new(0), AtomicU64::new(0));
    let target: Target = &|x| {
        calls.fetch_add(1, Relaxed);
        offset.load(Relaxed) as f64 - (x[0].abs() - 3.0).powi(2) - x[1].powi(4)
    };
    let tuner = Tuner::in_box(target, vec![-5.0; 2], vec![5.0; 2]).unwrap().budget(30_000);
    let whole = tuner.clone().tune().unwrap();
    let mut saved = Journal::default();
    let cancelled = tuner.clone().on_progress(|journal| {
        saved.clone_from(journal);
        if journal.calls() > 12_000 { Break(()) } else { Continue(()) }
    });
    assert_eq!(cancelled.tune().unwrap_err(), ChainError::Cancelled);

    calls.store(0, Relaxed);
    let resumed = tuner.clone().resume(reloaded(saved.clone())).tune().unwrap();
    assert_eq!((&resumed.kernel, &resumed.findings), (&whole.kernel, &whole.findings));
    // One call is the attempt to trace it, and four are checks.
    assert!(calls.load(Relaxed) <= whole.findings.density_calls - saved.calls() + 5);
    offset.store(1, Relaxed);
    assert!(tuner.resume(saved).tune().unwrap_err().to_string().contains("the journal"));
}
