//! Floats that are too far apart for the target.

use regenmc::Run;
use regenmc::density::log_pdf::normal;

use super::*;

const DAY: f32 = 2_459_000.5;

#[test]
fn a_julian_day_does_not_fit_f32() {
    for sd in [0.01, 0.1, 1.0] {
        let target: Target<f32> = &|x| normal(x[0], DAY, sd);
        stopped_by(tuned_run(target, &[[DAY - 10.0, DAY + 10.0]], 1), Defect::Coarse(0));
        stopped_by(chain_evidence(target, &[DAY], sd), Defect::Coarse(0));
    }
    let wide = tuned_run(&|x| normal(x[0], DAY, 10.0), &[[DAY - 99.0, DAY + 99.0]], 1);
    assert_right(wide, &[("log_evidence", 0.0)]);
}

#[test]
fn the_coarse_coordinate_is_named_in_f64_too() {
    let target: Target =
        &|x| normal(x[0], 0.0, 1.0) + normal(x[1], 1e16, 1.0) + normal(x[2], 0.0, 1.0);
    let (centre, sides) =
        ([0.0, 1e16, 0.0], [[-9.0, 9.0], [1e16 - 20.0, 1e16 + 20.0], [-9.0, 9.0]]);
    stopped_by(tuned_run(target, &sides, 1), Defect::Coarse(1));
    stopped_by(adapted_walk(target, &centre), Defect::Coarse(1));
    stopped_by(Run::new(target, by_hand(&centre, 1.0)).means(), Defect::Coarse(1));
}

#[test]
fn one_coarse_coordinate_is_found_among_many() {
    let centre: Vec<f64> = (0..200).map(|i| if i == 150 { 1e16 } else { 1.0 }).collect();
    let target: Target = &|x| x.iter().zip(&centre).map(|(&x, &mean)| normal(x, mean, 1.0)).sum();
    let walk = MetropolisHastings::new(RandomWalk::new(0.1).unwrap());
    let mut chain = Chain::new(target, walk, centre.clone(), Generator::seed_from_u64(1)).unwrap();
    stopped_by(chain.batch_means(200, |_| []), Defect::Coarse(150));
}

#[test]
fn a_narrow_ridge_or_support_is_coarse_too() {
    let ridge: Target = &|x| normal(x[0], 1e16, 1e4) + normal(x[1], x[0] - 1e16, 1.0);
    stopped_by(adapted_walk(ridge, &[1e16, 0.0]), Defect::Coarse(0));
    let flat: Target = &|x| if (x[0] - 1e16).abs() < 5.0 { 0.0 } else { f64::NEG_INFINITY };
    stopped_by(Run::new(flat, by_hand(&[1e16], 5.0)).means(), Defect::Coarse(0));
}
