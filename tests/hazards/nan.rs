//! A NaN far from the mass is zero density for a tuned kernel, and any other is an error.

use std::f64::consts::TAU;

use regenmc::density::log_pdf::{normal, poisson};
use regenmc::{Defect, Run};

use super::*;

fn regression(x: &[f64], term: fn(u64, f64) -> f64) -> f64 {
    let counts = (4..=16)
        .map(|k| 5.0 * f64::from(k))
        .map(|age| term((0.5 + 0.03 * age).exp().round() as u64, (x[0] + x[1] * age).exp()));
    counts.sum::<f64>() + normal(x[0], 0.0, 1.0) + normal(x[1], 0.0, 1.0)
}

/// ∞ − ∞ for an infinite mean.
fn textbook_poisson(count: u64, mean: f64) -> f64 {
    count as f64 * mean.ln() - mean - (1..=count).map(|k| (k as f64).ln()).sum::<f64>()
}

fn vague_scale(x: &[f64]) -> f64 {
    let data = [1.2, -0.4, 0.3, 2.1, 0.8].map(|y| normal(y, x[0], x[1].exp()));
    data.iter().sum::<f64>() + normal(x[0], 0.0, 10.0) + normal(x[1], 0.0, 100.0)
}

/// The standard normal law, but `value` where x₁ is above `edge`.
fn broken(edge: f64, value: f64) -> impl Fn(&Vec<f64>) -> f64 {
    move |x| if x[0] > edge { value } else { x.iter().map(|x| -0.5 * (x * x + TAU.ln())).sum() }
}

#[test]
fn a_poisson_regression_runs_from_its_box() {
    for (seed, term) in
        (1..=3).flat_map(|seed| [(seed, poisson as fn(_, _) -> _), (seed, textbook_poisson)])
    {
        let report = tuned_run(&|x| regression(x, term), &[[-2.0, 2.0]; 2], seed);
        assert_right(report, &[("x2", 0.0317208), ("log_evidence", -32.77880)]);
    }
}

#[test]
fn a_vague_scale_runs_from_its_box() {
    let report = tuned_run(&|x| vague_scale(x), &[[-30.0, 30.0], [-300.0, 300.0]], 1);
    assert_right(report, &[("log_evidence", -15.0662)]);
}

#[test]
fn far_nans_are_counted_with_a_point() {
    let target = broken(15.0, f64::NAN);
    let frozen = tune(&target, &[[-20.0, 20.0]], 1).unwrap();
    let met = frozen.findings.far_nans.clone().unwrap();
    assert!((1..met.count).contains(&met.in_box.unwrap()) && (15.0..20.0).contains(&met.point[0]));
    assert!(frozen.findings.to_string().contains("inside the box"));
    let report = assert_right(frozen.run().means(), &[("x1", 0.0), ("log_evidence", 0.0)]);
    assert!(report.counts.far_nans > 0 && report.far_nan.as_ref().unwrap()[0] > 15.0);
    assert!(report.to_string().contains("far_nans"));
}

#[test]
fn a_nan_beside_mass_is_an_error_with_its_point() {
    for (edge, dimension) in [(-1.0, 1), (2.0, 1), (3.0, 5)] {
        let (target, start) = (broken(edge, f64::NAN), vec![-2.0; dimension]);
        let outcomes = [
            tune(&target, &vec![[-9.0, 9.0]; dimension], 1).map(drop),
            adapted_walk(&target, &start).map(drop),
            adapted_hmc(&target, &start).map(drop),
        ];
        outcomes
            .into_iter()
            .for_each(|outcome| assert!(stopped_by(outcome, Defect::Density)[0] > edge));
    }
}

#[test]
fn a_density_that_vanishes_at_its_nan_needs_no_guard() {
    let truth = [("x1", 0.5), ("log_evidence", -(6.0_f64.ln()))];
    assert_right(tuned_run::<f64>(&|x| x[0].ln() + (1.0 - x[0]).ln(), &[[0.0, 1.0]], 1), &truth);
    assert_right(tuned_run::<f32>(&|x| x[0].ln() + (1.0 - x[0]).ln(), &[[0.0, 1.0]], 1), &truth);
}

#[test]
fn a_tuned_kernel_judges_the_target_that_it_runs_on() {
    let kernel = tune(&broken(15.0, f64::NAN), &[[-20.0, 20.0]], 1).unwrap().kernel;
    for (edge, value) in [(3.0, f64::NAN), (-1e300, f64::NAN), (15.0, f64::INFINITY)] {
        let run = Run::new(&broken(edge, value) as Target, kernel.clone()).tour_limit(1000).means();
        assert!(stopped_by(run, Defect::Density)[0] > edge);
    }
    for (edge, fails) in [(15.0, false), (3.0, true)] {
        let (target, rng) = (broken(edge, f64::NAN), Generator::seed_from_u64(1));
        let chain = Chain::new(&target as Target, kernel.clone(), vec![0.0], rng).unwrap();
        assert_eq!(chain.tours(|_| []).unwrap().run(20_000).is_err(), fails);
    }
}

#[test]
fn a_target_that_is_all_nan_or_far_out_infinite_is_refused() {
    stopped_by(tune(&|_| f64::NAN, &[[-9.0, 9.0]], 1), Defect::Density);
    stopped_by(tune(&broken(15.0, f64::INFINITY), &[[-20.0, 20.0]], 1), Defect::Density);
}

#[test]
fn a_kernel_built_by_hand_takes_no_nan() {
    assert!(
        stopped_by(chain_evidence(&broken(15.0, f64::NAN), &[0.0], 1.0), Defect::Density)[0] > 15.0
    );
}

#[test]
fn adaptation_may_start_beside_a_far_nan() {
    let target = broken(15.0, f64::NAN);
    for report in [adapted_walk(&target, &[14.99]), adapted_hmc(&target, &[14.99])] {
        assert_right(report, &[("x1", 0.0)]);
    }
    let frozen = Tuning::random_walk(&target as Target, vec![14.99]).freeze().unwrap();
    assert!(frozen.findings.far_nans.unwrap().point[0] > 15.0);
}

#[cfg(feature = "json")]
#[test]
fn a_saved_kernel_stays_tuned() {
    use regenmc::checkpoint::Checkpoint;
    let load =
        |text: &str| serde_json::from_str::<Checkpoint<FittedKernel<Vec<f64>>>>(text).unwrap().0;
    let target = broken(15.0, f64::NAN);
    let kernel = tune(&target, &[[-20.0, 20.0]], 1).unwrap().kernel;
    let text = serde_json::to_string(&Checkpoint(kernel)).unwrap();
    for kernel in [load(&text), load(include_str!("fitted_version1.json"))] {
        let run = Run::new(&target as Target, kernel).means();
        assert!(assert_right(run, &[("log_evidence", 0.0)]).counts.far_nans > 0);
    }
}
