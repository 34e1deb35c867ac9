//! Mass beyond the end of a bounded map, in densities that are written by hand.

use regenmc::Run;
use regenmc::density::bounded::{self, Interval};
use regenmc::density::special::{ln_beta, ln_gamma};

use super::*;

fn beta<F: Scalar>(x: F, [low, high]: [f64; 2], shape: f64) -> F {
    let [low, high, shape, one] = [low, high, shape, 1.0].map(F::lit);
    let ((p, log_jacobian), width) = (Interval::new(low, high).unwrap().map(x), high - low);
    let logs = ((p - low) / width).ln() + ((high - p) / width).ln();
    (shape - one) * logs - ln_beta(shape, shape) - width.ln() + log_jacobian
}

fn gamma<F: Scalar>((value, log_jacobian): (F, F), shape: f64) -> F {
    let a = F::lit(shape);
    (a - F::lit(1.0)) * value.ln() - a * value + a * a.ln() - ln_gamma(a) + log_jacobian
}

fn dirichlet(x: &[f64], prior: f64) -> f64 {
    let (weights, log_jacobian) = bounded::simplex::<_, 4, 5>([x[0], x[1], x[2], x[3]]);
    let terms =
        [20.0, 10.0, 5.0, 0.0, 0.0].iter().zip(weights).map(|(n, w)| (n + prior - 1.0) * w.ln());
    terms.sum::<f64>() + log_jacobian
}

/// A gamma law on the gap of an ordered pair.
fn gap<F: Scalar>(x: F, shape: f64) -> F {
    let ([low, high], log_jacobian) = bounded::ordered([F::lit(1.0), x]);
    gamma((high - low, log_jacobian), shape)
}

#[test]
fn mass_that_is_cut_off_is_an_error_on_every_path() {
    let targets: [Target; 5] = [
        &|x| beta(x[0], [0.0, 1.0], 0.1),
        &|x| beta(x[0], [-3.0, 5.0], 0.1),
        &|x| gamma(bounded::positive(x[0]), 0.001),
        &|x| gamma(bounded::positive(-x[0]), 0.005),
        &|x| gap(x[0], 0.1),
    ];
    for target in targets {
        stopped_by(tuned_run(target, &[[-10.0, 10.0]], 1), Defect::CutOff);
        stopped_by(adapted_walk(target, &[0.0]), Defect::CutOff);
        stopped_by(adapted_hmc(target, &[0.0]), Defect::CutOff);
        stopped_by(Run::new(target, by_hand(&[0.0], 5.0)).means(), Defect::CutOff);
        stopped_by(chain_evidence(target, &[0.0], 5.0), Defect::CutOff);
    }
}

#[test]
fn a_tempered_or_subtracted_jacobian_still_shows_the_cut() {
    for weight in [0.5, 0.3, 1.0 / 3.0, 0.01, 2.5_f64] {
        let tempered: Target = &|x| weight * beta(x[0], [0.0, 1.0], 0.1 / weight.max(1.0));
        stopped_by(adapted_walk(tempered, &[0.0]), Defect::CutOff);
        let narrow: Target<f32> =
            &|x| weight as f32 * beta(x[0], [0.0, 1.0], 0.1 / weight.max(1.0));
        stopped_by(chain_evidence(narrow, &[0.0], 5.0), Defect::CutOff);
    }
    // The log-Jacobian serves as ln σ in σ⁻⁴·exp(−2/σ²), whose integral over ln σ is 1/8.
    let scale: Target = &|x| {
        let (sigma, ln_sigma) = bounded::positive(x[0]);
        -4.0 * ln_sigma - 2.0 / (sigma * sigma)
    };
    let [log_z, error] = chain_evidence(scale, &[0.0], 1.0).unwrap();
    assert!((log_z + 8.0_f64.ln()).abs() < 4.0 * error);
}

#[test]
fn a_power_of_ten_for_zero_density_is_no_cut() {
    for floor in (23..=38).map(|power| -(10.0_f64.powi(power))) {
        let wide: Target = &|x| if x[0] < 0.0 { floor } else { -x[0] };
        let narrow: Target<f32> = &|x| if x[0] < 0.0 { floor as f32 } else { -x[0] };
        chain_evidence(wide, &[1.0], 1.0).unwrap();
        chain_evidence(narrow, &[1.0], 1.0).unwrap();
    }
}

#[test]
fn a_heavy_tail_is_judged_by_its_mass() {
    let log_cauchy = |x: f64, scale| {
        let (value, log_jacobian) = bounded::positive(x);
        regenmc::density::log_pdf::cauchy(value.ln(), 0.0, scale) - value.ln() + log_jacobian
    };
    // The map cuts off 0.45% of the first, at 10 below its peak, and 0.0009% of the second.
    stopped_by(tuned_run(&|x| log_cauchy(x[0], 5.0), &[[-10.0, 10.0]], 1), Defect::CutOff);
    let narrow: Target = &|x| log_cauchy(x[0], 0.01);
    let thin: Target = &|x| {
        let (value, log_jacobian) = bounded::positive(x[0]);
        regenmc::density::log_pdf::student_t(value.ln(), 3.0, 0.0, 5.0) - value.ln() + log_jacobian
    };
    assert_right(tuned_run(thin, &[[-10.0, 10.0]], 1), &[("log_evidence", 0.0)]);
    assert_right(tuned_run(narrow, &[[-0.1, 0.1]], 1), &[("log_evidence", 0.0)]);
}

#[test]
fn a_sparse_simplex_is_refused_and_a_less_sparse_one_is_right() {
    stopped_by(tuned_run(&|x| dirichlet(x, 0.005), &[[-10.0, 10.0]; 4], 1), Defect::CutOff);
    let log_z = [20.5, 10.5, 5.5, 0.5, 0.5].map(ln_gamma).iter().sum::<f64>() - ln_gamma(37.5);
    assert_right(
        tuned_run(&|x| dirichlet(x, 0.5), &[[-10.0, 10.0]; 4], 1),
        &[("log_evidence", log_z)],
    );
}

#[test]
fn a_narrower_float_cuts_off_more() {
    stopped_by(
        tuned_run(&|x| beta(x[0], [0.0, 1.0], 0.3), &[[-10.0, 10.0_f32]], 1),
        Defect::CutOff,
    );
    stopped_by(
        chain_evidence(&|x| gamma(bounded::positive(x[0]), 0.03), &[0.0_f32], 5.0),
        Defect::CutOff,
    );
    let wide = tuned_run(&|x| beta(x[0], [0.0, 1.0], 0.3), &[[-10.0, 10.0_f64]], 1);
    assert_right(wide, &[("x1", 0.0), ("log_evidence", 0.0)]);
}

#[test]
fn a_negligible_cut_passes_in_any_number_of_coordinates() {
    let arcsines: Target<f32> = &|x| x.iter().map(|&x| beta(x, [0.0, 1.0], 0.5)).sum();
    for dimension in [1, 3] {
        assert_right(
            tuned_run(arcsines, &vec![[-10.0, 10.0]; dimension], 1),
            &[("log_evidence", 0.0)],
        );
    }
}

#[test]
fn a_density_that_is_flat_to_the_end_of_its_map_is_refused() {
    stopped_by(tuned_run(&|x| bounded::positive(x[0]).1, &[[-10.0, 10.0]], 1), Defect::CutOff);
}

#[test]
fn a_start_beyond_the_end_is_refused() {
    stopped_by(chain_evidence(&|x| beta(x[0], [0.0, 1.0], 2.0), &[50.0], 1.0), Defect::CutOff);
}
