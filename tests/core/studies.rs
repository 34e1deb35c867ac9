//! The coverage that `docs/mathematics.md` reports. Minutes of work, so ignored by default.

use regenmc::*;

use crate::calibration::{Coverage, SEEDS, problems};
use crate::models::*;
use crate::verdicts::padded;

/// Prints and returns the coverage of runs, of which any that passes the tour limit shows nothing.
fn study<F: Scalar>(name: &str, target: Line, run: LineRun<F>) -> [Coverage; 3] {
    let coverage = Coverage::of(target, |seed| match report(run.clone().seed(seed)) {
        Err(ChainError::TourTooLong { .. }) => Vec::new(),
        report => rows(&report.unwrap()),
    });
    let cells = coverage.map(|row| format!("{} missed of {} shown", row.missed, row.shown));
    println!("{name}, {target:?}, {}: {}", std::any::type_name::<F>(), cells.join("; "));
    coverage
}

#[test]
#[ignore = "slow"]
fn every_target_and_c() {
    fn all<F: Scalar>() -> Vec<Coverage> {
        let with = |ratio| {
            problems::<F>(ratio).map(|(target, kernel)| {
                study(&format!("c = {ratio}·Z"), target, Run::new(target, kernel).tours(10_000))
            })
        };
        [0.1, 1.0, 10.0].map(with).as_flattened().concat()
    }
    assert!([all::<f32>(), all::<f64>()].concat().iter().all(|row| row.is_nominal()));
}

#[test]
#[ignore = "slow"]
fn the_default_budget_with_any_reference() {
    let awkward = [
        ("0.1% on a mode", Line::Bimodal, p2::<f64>(1.0, two_modes(0.001), 0.0)),
        ("light tails", GAUSS, p2(1.0, normal(0.0, 0.5), libm::log(0.45))),
        ("narrower support", GAUSS, p2(1.0, uniform(-1.0, 1.0), 0.0)),
        ("perfect", GAUSS, p2(1.0, normal(0.0, 1.0), libm::log(0.3))),
    ];
    let usual = problems(1.0).map(|(target, kernel)| ("usual", target, kernel));
    let all = awkward.into_iter().chain(usual);
    let rows: Vec<_> = all
        .flat_map(|(name, target, kernel)| study(name, target, Run::new(target, kernel)))
        .collect();
    assert!(rows.iter().all(|row| row.excess(SEEDS) <= 1.0));
}

#[test]
#[ignore = "slow"]
fn sound_estimates_are_shown() {
    let runs = [
        ("wider support", Line::Exponential, p2::<f64>(1.0, normal(1.0, 2.0), 0.0), 100_000),
        ("5% wide, 1,000 tours", GAUSS, p2(2.0, padded(0.05), 0.0), 1000),
    ];
    for (name, target, kernel, tours) in runs {
        for row in study(name, target, Run::new(target, kernel).tours(tours)) {
            assert!(row.shown >= SEEDS * 95 / 100 && row.is_nominal());
        }
    }
}

#[test]
#[ignore = "slow"]
fn a_bad_reference_at_10_000_tours() {
    let run = Run::new(Line::Bimodal, p2::<f64>(1.0, two_modes(0.001), 0.0)).tours(10_000);
    let [mean, _, log_z] = study("0.1% on a mode, 10,000 tours", Line::Bimodal, run);
    assert!(mean.shown.max(log_z.shown) <= SEEDS / 100);
}

#[test]
#[ignore = "slow"]
fn an_infinite_variance() {
    let kernel = p1::<f64>(normal(0.0, 0.5), libm::log(0.45));
    let run = |seed| by_tours(GAUSS, kernel, 100_000, seed).map_or(Vec::new(), Vec::from);
    let rows = Coverage::of(GAUSS, run);
    println!("infinite variance: {rows:?}");
    assert!(rows.iter().all(|row| row.shown <= SEEDS * 3 / 100));
}

#[test]
#[ignore = "slow"]
fn batch_means_and_precision() {
    let batches = Run::batch_means(GAUSS, walk::<f64>(2.0), 3.0).steps(1 << 18);
    let (target, kernel) = problems::<f64>(1.0)[0];
    let precise = Run::new(target, kernel).tours(5000).precision(0.005, 100);
    let (batches, precise) =
        (study("batches", GAUSS, batches), study("precision", target, precise));
    assert!(batches[..2].iter().chain(&precise).all(|row| row.is_nominal()));
}
