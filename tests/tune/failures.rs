//! Bad input gets an error that names its cause, within the budget.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use regenmc::tune::TuneError;
use regenmc::{ChainError, Defect, Tuner};

use super::{Target, tuned};

fn failure(target: Target, dimension: usize, budget: Option<u64>) -> TuneError<Vec<f64>> {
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
        (vec![0.0; 129], vec![1.0; 129], "128"),
    ] {
        let message = Tuner::in_box(target, low, high).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_empty_support_is_named() {
    assert!(matches!(failure(&|_| f64::NEG_INFINITY, 2, None), TuneError::NoSupport { .. }));
}

#[test]
fn an_improper_density_is_named() {
    let targets: [Target; 5] =
        [&|_| 0.0, &|x| x[0], &|x| x[0] * x[0], &|x| -x[0] * x[0], &|x| -(x[0] - x[1]).powi(2)];
    for (index, target) in targets.into_iter().enumerate() {
        for budget in [None, Some(100_000)] {
            assert_eq!(failure(target, 2, budget), TuneError::Improper, "{index} with {budget:?}");
        }
    }
    assert_eq!(failure(targets[0], 1, None), TuneError::Improper);
}

#[test]
fn what_looks_improper_is_given_its_cure() {
    let cases: [(Target, &str); 3] = [
        (&|x| (-x[0] * x[0]).exp(), "logarithm"),
        (&|x| x[0] * x[0], "sign"),
        (&|x| -(x[0] - 1e5).powi(2), "near its mass"),
    ];
    for (target, cure) in cases {
        let message = failure(target, 1, None).to_string();
        assert!(message.contains(cure), "{message}");
    }
}

#[test]
fn a_nan_beside_the_mass_comes_with_its_point() {
    let error = failure(&|x| if x[0] > 2.0 { f64::NAN } else { -x[0] * x[0] }, 1, None);
    let TuneError::Chain(ChainError::Defect { defect: Defect::Density, point }) = error else {
        panic!("{error}")
    };
    assert!(point[0] > 2.0);
}

#[test]
fn an_unlimited_budget_is_refused() {
    let message = failure(&|x| -x[0] * x[0], 1, Some(u64::MAX)).to_string();
    assert!(message.contains("at most 2^40"), "{message}");
}

#[test]
fn no_budget_is_overspent() {
    let calls = AtomicU64::new(0);
    let banana = |x: &Vec<f64>| {
        calls.fetch_add(1, Relaxed);
        -0.5 * (x[0] - 5.0).powi(2) - 8.0 * (x[1] - (x[0] - 5.0).powi(2)).powi(2)
    };
    for budget in [0, 100, 3000, 5000, 8000, 20_000, 60_000] {
        let outcome = tuned(&banana, 2, Some(budget)).map(|frozen| frozen.findings);
        assert!(calls.swap(0, Relaxed) <= budget);
        match budget {
            ..=3000 => assert_eq!(outcome, Err(TuneError::Budget { budget })),
            20_000.. => assert!(outcome.is_ok(), "{outcome:?}"),
            _ => {}
        }
    }
}
