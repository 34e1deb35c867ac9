//! Bad input gets an error that names its cause, within the budget.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use regenmc::{ChainError, Defect, Tuner};

use super::{Target, tuned};

fn failure(target: Target, dimension: usize, budget: Option<u64>) -> ChainError<Vec<f64>> {
    tuned(target, dimension, budget).map(|frozen| frozen.findings).unwrap_err()
}

#[test]
fn a_box_must_have_a_finite_positive_volume() {
    let target: Target = &|_| 0.0;
    for (low, high, cause) in [
        (vec![], vec![], "dimension"),
        (vec![0.0], vec![0.0], "above the lower"),
        (vec![0.0, 1.0], vec![1.0, 0.0], "index 1"),
        (vec![0.0], vec![f64::INFINITY], "finite"),
        (vec![0.0], vec![1.0, 1.0], "length"),
        (vec![0.0; 2049], vec![1.0; 2049], "2,048"),
    ] {
        let message = Tuner::in_box(target, low, high).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_empty_support_is_named() {
    let nowhere: Target = &|_| f64::NEG_INFINITY;
    assert!(matches!(failure(nowhere, 2, None), ChainError::NoSupport { .. }));
    let error = Tuner::from_guess(nowhere, vec![1.0]).unwrap().tune().unwrap_err();
    assert_eq!(error, ChainError::OutsideSupport(vec![1.0]));
}

#[test]
fn an_improper_density_is_named() {
    let targets: [Target; 8] = [
        &|_| 0.0,
        &|x| x[0],
        &|x| x[0] * x[0],
        &|x| -x[0] * x[0],
        &|x| -(x[0] - x[1]).powi(2),
        &|x| x[0] + x[1] - (x[0] - x[1]).powi(2),
        &|x| -x[1] * x[1] - (1.0 + x[0].abs()).ln(),
        // A density in place of its logarithm.
        &|x| (-x[0] * x[0] - x[1] * x[1]).exp(),
    ];
    for (index, target) in targets.into_iter().enumerate() {
        for budget in [None, Some(200_000)] {
            let error = failure(target, 2, budget);
            assert!(
                matches!(error, ChainError::Improper { .. }),
                "{index} with {budget:?}: {error}"
            );
        }
    }
    assert_eq!(failure(targets[3], 2, None), ChainError::Improper { coordinate: 1 });
}

#[test]
fn a_nan_beside_the_mass_comes_with_its_point() {
    let error = failure(&|x| if x[0] > 2.0 { f64::NAN } else { -x[0] * x[0] }, 1, None);
    let ChainError::Defect { defect: Defect::Density, point } = error else { panic!("{error}") };
    assert!(point[0] > 2.0);
}

#[test]
fn a_run_that_is_stuck_in_long_tours_stops_at_its_budget() {
    let trap = AtomicU64::new(0);
    // Tuning sees a funnel, for which it keeps a walk, and the run a trap in its mouth.
    let target = |x: &Vec<f64>| {
        let funnel = -0.5 * (x[0] * x[0] / 9.0 + x[0] + x[1] * x[1] * (-x[0]).exp());
        funnel + if x[0] > 1.0 { trap.load(Relaxed) as f64 } else { 0.0 }
    };
    let frozen = tuned(&target, 2, Some(200_000)).unwrap();
    trap.store(100, Relaxed);
    let error = frozen.run().means().unwrap_err();
    assert!(matches!(error, ChainError::Budget { budget: 200_000, .. }), "{error}");
}

#[test]
fn a_budget_holds_for_the_whole_job_and_too_small_a_one_names_the_least() {
    let calls = AtomicU64::new(0);
    let bowl = |x: &Vec<f64>| {
        calls.fetch_add(1, Relaxed);
        -0.5 * (x[0] - 5.0).powi(2) - 8.0 * (x[1] - x[0]).powi(2)
    };
    let ChainError::Budget { budget: 100, least } = failure(&bowl, 2, Some(100)) else { panic!() };
    assert!(calls.swap(0, Relaxed) <= 1);
    assert!(matches!(failure(&bowl, 2, Some(least - 1)), ChainError::Budget { .. }));
    for budget in [least, 10_000, 60_000] {
        calls.store(0, Relaxed);
        let report = tuned(&bowl, 2, Some(budget)).unwrap().run().means().unwrap();
        assert!(calls.load(Relaxed) <= budget, "{budget}");
        super::assert_right(&report, &[("x1", 5.0), ("x2", 5.0)], 0.0);
    }
}
