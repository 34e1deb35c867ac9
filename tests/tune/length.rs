//! Where a tuned run ends.

use std::ops::ControlFlow::Continue;

use regenmc::Withheld;

use super::*;

const DRAWS: u64 = 5000;
const NORMAL: Target = &|x| -0.5 * x[0] * x[0];

fn asked(
    seed: u64,
) -> Frozen<regenmc::Batched<'static, Vec<f64>>, FittedKernel<Vec<f64>>, Vec<f64>> {
    let tuner = Tuner::in_box(NORMAL, vec![-5.0], vec![5.0]).unwrap();
    tuner.effective_draws(DRAWS).seed(seed).tune().unwrap()
}

#[test]
fn a_run_ends_soon_after_its_goal_and_its_intervals_cover() {
    const RUNS: u64 = 1000;
    let (run, mut covered) = (asked(0).run(), 0);
    for seed in 0..RUNS {
        let mean = run.clone().seed(seed).means().unwrap().means[0].1;
        let size = mean.effective_size.unwrap() / DRAWS as f64;
        assert!((1.0..1.5).contains(&size), "{seed}: {size}");
        covered += u64::from(mean.value.abs() < 1.96 * mean.error.unwrap());
    }
    // The count has a standard deviation of 6.9.
    assert!(covered.abs_diff(950) < 21, "{covered}");
}

#[test]
fn a_length_that_the_user_sets_is_kept() {
    assert_eq!(asked(0).run().tours(30_000).means().unwrap().tours, 30_000);
    assert!(asked(0).run().steps(30_000).means().unwrap().steps >= 30_000);
    let precise = asked(0).run().precision(0.004, 100).means().unwrap();
    assert!(precise.means[0].1.error.unwrap() <= 0.004);
}

#[test]
fn a_row_that_cannot_have_an_error_bar_holds_a_run_up_for_a_while_only() {
    let run = asked(0).run();
    let plain = run.means().unwrap().steps;
    let constant = run.estimate(["x", "one"], |x: &Vec<f64>| [x[0], 1.0]).unwrap();
    assert_eq!((constant.steps, constant.means[1].1.error), (plain, Err(Withheld::NoVariation)));
    // It waits for 30,000 effective draws, which is six times the goal.
    let heavy = run.estimate(["x", "1/x"], |x: &Vec<f64>| [x[0], x[0].recip()]).unwrap();
    assert_eq!(heavy.means[1].1.error, Err(Withheld::HeavyTails));
    assert!((5 * plain..12 * plain).contains(&heavy.steps), "{plain} {}", heavy.steps);
}

#[test]
fn shards_give_the_whole_run_whether_it_is_shorter_or_longer_than_planned() {
    let mut seen = [false; 2];
    for seed in 0..12 {
        let run = asked(seed).run();
        let start = || run.start(["x"], Coordinates).unwrap();
        let mut last = None;
        let watch = |progress: &regenmc::run::Progress| {
            last = Some(progress.clone());
            Continue(())
        };
        let whole = start().on_progress(watch).finish().unwrap();
        let shards = [0, 1, 2].map(|index| start().shard(index, 3).unwrap());
        let (last, planned) = (last.unwrap(), shards.iter().map(|shard| shard.done()).sum::<u64>());
        seen = [seen[0] || last.done() < planned, seen[1] || last.done() > planned];
        assert_eq!(start().merge(shards).unwrap(), whole);
        #[cfg(feature = "json")]
        let last = super::saved::reloaded(last);
        assert_eq!(start().resume(last).unwrap().finish().unwrap(), whole);
    }
    assert_eq!(seen, [true; 2]);
}

#[test]
fn a_run_is_long_enough_to_meet_far_and_light_mass() {
    // A share of 10⁻⁴ moves the mean by 0.1, which is ten errors of a run that misses it.
    let target: Target =
        &|x| (-0.5 * x[0] * x[0]).log_add_exp(1e-4_f64.ln() - 0.5 * (x[0] - 1e3).powi(2));
    for seed in 0..10 {
        let tuner = Tuner::in_box(target, vec![-1e3], vec![2e3]).unwrap().effective_draws(DRAWS);
        let report = tuner.seed(seed).tune().unwrap().run().means().unwrap();
        // A few dozen visits may be too few for an error bar, but the mean must show them.
        let mean = report.means[0].1;
        assert!(report.tours > 50_000 && mean.value > 0.02, "{seed}: {mean:?}");
        assert!(mean.error.ok().is_none_or(|error| (mean.value - 0.1).abs() < 5.0 * error));
    }
}

#[test]
fn a_budget_that_ends_before_the_tails_are_seen_withholds_error_bars() {
    let banana: Target = &|x| -0.5 * (x[0] * x[0] + ((x[1] - x[0] * x[0]) / 0.3).powi(2));
    let mut tuned = 0;
    for seed in 0..20 {
        let tuner = Tuner::in_box(banana, vec![-5.0; 2], vec![5.0; 2]).unwrap().budget(12_000);
        if let Ok(frozen) = tuner.effective_draws(1000).seed(seed).tune() {
            assert_eq!(frozen.findings.withheld, Some(Withheld::Neglected), "{seed}");
            tuned += 1;
        }
    }
    assert!(tuned > 10);
}
