use regenmc::density::{log_pdf, special};
use regenmc::{Real, Scalar};

use crate::tangent::{Tangent, along, difference};
use crate::{close, table};

fn evaluate<R: Real>(name: &str, x: &[R]) -> R {
    let count = |i: usize| x[i].lane(0).as_f64() as u64;
    match name {
        "normal" => log_pdf::normal(x[0], x[1], x[2]),
        "student_t" => log_pdf::student_t(x[0], x[1], x[2], x[3]),
        "cauchy" => log_pdf::cauchy(x[0], x[1], x[2]),
        "exponential" => log_pdf::exponential(x[0], x[1]),
        "gamma" => log_pdf::gamma(x[0], x[1], x[2]),
        "beta" => log_pdf::beta(x[0], x[1], x[2]),
        "bernoulli_logit" => log_pdf::bernoulli_logit(count(0) == 1, x[1]),
        "binomial" => log_pdf::binomial(count(0), count(1), x[2]),
        "poisson" => log_pdf::poisson(count(0), x[1]),
        "ln_gamma" => special::ln_gamma(x[0]),
        "ln_beta" => special::ln_beta(x[0], x[1]),
        _ => panic!("no function is named {name}"),
    }
}

/// The number of leading arguments that are integers.
fn counts(name: &str) -> usize {
    match name {
        "binomial" => 2,
        "bernoulli_logit" | "poisson" => 1,
        _ => 0,
    }
}

/// Each function with its arguments and value.
fn cases() -> impl Iterator<Item = (&'static str, Vec<f64>, f64)> {
    table(include_str!("densities.txt")).map(|(name, mut numbers)| {
        let value = numbers.pop().unwrap();
        (name, numbers, value)
    })
}

/// Terms of size 50 may cancel, and each carries a few roundings.
fn check_values<F: Scalar>() {
    for (name, x, expected) in cases() {
        let actual = evaluate(name, &x.iter().map(|&x| F::lit(x)).collect::<Vec<_>>()).as_f64();
        let tolerance = 200.0 * F::epsilon().as_f64();
        assert!(close(actual, expected, tolerance), "{name}{x:?} is {actual}, not {expected}");
    }
}

#[test]
fn values_match_the_reference() {
    check_values::<f64>();
    check_values::<f32>();
}

#[test]
fn ln_gamma_is_accurate_to_rounding_even_beside_its_zeros() {
    let near = [1.0 - 1e-9, 1.0 + 1e-9, 2.0 - 1e-9, 2.0 + 1e-9, 1e-300, 1e300];
    for x in (1..3000).map(|i| f64::from(i) / 100.0).chain(near) {
        let (actual, expected) = (special::ln_gamma(x), libm::lgamma(x));
        assert!((actual - expected).abs() <= 8.0 * f64::EPSILON * expected.abs(), "at {x}");
    }
    assert_eq!([0.0, f64::INFINITY].map(special::ln_gamma), [f64::INFINITY; 2]);
    assert!(special::ln_gamma(-0.5_f64).is_nan());
}

#[test]
fn derivatives_match_differences() {
    let mut checked = 0;
    for (name, x, _) in cases().filter(|case| case.2.is_finite()) {
        for i in counts(name)..x.len() {
            let step = if x[i] == 0.0 { 1e-5 } else { 1e-5 * x[i].abs() };
            let expected = difference(|x| evaluate(name, x), &x, i, step);
            // At an edge of the support there is no central difference.
            if expected.is_finite() {
                let Tangent(value, slope) = evaluate(name, &along(&x, i));
                let rounding = 200.0 * f64::EPSILON * value.abs().max(1.0) / step;
                assert!(close(slope, expected, 1e-6 + rounding), "{name}{x:?} by {i}: {slope}");
                checked += 1;
            }
        }
    }
    assert!(checked > 300, "{checked}");
}

#[test]
fn derivatives_at_edges_and_ties_are_exact() {
    let slope = |name, x: &[f64], i| evaluate(name, &along(x, i)).1;
    assert_eq!(slope("poisson", &[0.0, 0.0], 1), -1.0);
    assert_eq!(slope("binomial", &[0.0, 7.0, 0.0], 2), -7.0);
    assert_eq!(slope("binomial", &[7.0, 7.0, 1.0], 2), 7.0);
    assert_eq!(slope("gamma", &[0.0, 1.0, 3.0], 0), -3.0);
    assert_eq!(slope("beta", &[0.0, 1.0, 3.0], 0), -2.0);
    assert_eq!(slope("bernoulli_logit", &[1.0, 0.0], 1), 0.5);
    assert_eq!(special::logistic(Tangent(0.0, 1.0)).1, 0.25);
    let terms = [2.0, f64::NEG_INFINITY, 2.0];
    assert_eq!([0, 1, 2].map(|i| special::log_sum_exp(&along(&terms, i)).1), [0.5, 0.0, 0.5]);
}

#[test]
fn nan_and_invalid_parameters_give_nan() {
    for (name, x, _) in cases().filter(|case| !case.0.starts_with("ln_")) {
        let with = |i: usize, value| evaluate(name, &[&x[..i], &[value], &x[i + 1..]].concat());
        assert!((counts(name)..x.len()).all(|i| with(i, f64::NAN).is_nan()), "{name}{x:?}");
        if name != "bernoulli_logit" {
            let last = x.len() - 1;
            assert!(
                with(last, -1.0).is_nan() && with(last, -f64::INFINITY).is_nan(),
                "{name}{x:?}"
            );
        }
    }
}

#[test]
fn sums_and_logistics_hold_at_the_extremes() {
    let absent = f64::NEG_INFINITY;
    assert_eq!(special::log_sum_exp::<f64>(&[]), absent);
    assert_eq!(special::log_sum_exp(&[absent, absent]), absent);
    assert_eq!(special::log_sum_exp(&[1.0, f64::INFINITY]), f64::INFINITY);
    assert!(special::log_sum_exp(&[absent, f64::NAN]).is_nan());
    assert_eq!([absent, f64::INFINITY].map(|x| x.log_add_exp(x)), [absent, f64::INFINITY]);
    assert!(absent.log_add_exp(f64::NAN).is_nan() && f64::NAN.log_add_exp(absent).is_nan());
    assert!(close(special::log_sum_exp(&[-2000.0; 3]), 3.0_f64.ln() - 2000.0, 1e-15));
    assert!(close(special::logit(special::logistic(-600.0)), -600.0, 1e-15));
}

/// The counts cross from the table of factorials to the saddle-point form.
#[test]
fn laws_of_counts_sum_to_one() {
    let poisson: f64 = (0..80).map(|k| log_pdf::poisson(k, 7.5_f64).exp()).sum();
    let binomial: f64 = (0..=30).map(|k| log_pdf::binomial(k, 30, 0.45_f64).exp()).sum();
    assert!(close(poisson, 1.0, 1e-14) && close(binomial, 1.0, 1e-14), "{poisson}, {binomial}");
}
