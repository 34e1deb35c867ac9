//! Each mistake is an error with its name and index, before any sampling.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use regenmc::model::*;

const NAN: f64 = f64::NAN;

/// The error of a model that has `mu` and then these `statements`.
#[track_caller]
fn refused(place: &str, problem: &str, statements: fn(&Model, Value)) {
    let model = |m: &Model| statements(m, m.parameter("mu", normal(0.0, 1.0)));
    let sampler = Sampler::new(model).on_progress(|_| -> ControlFlow<()> { panic!("it ran") });
    let error = sampler.sample().unwrap_err().to_string();
    assert!(error.starts_with(place) && error.contains(problem), "{error}");
}

#[test]
fn a_text_that_is_no_number() {
    let read = |n: &str, x: &str| Ok::<_, AnyError>((n.parse::<u8>()?, x.parse::<f64>()?));
    assert!(read("1", "NA").unwrap_err().to_string().contains("not a number"));
    assert!(read("1.5", "1").unwrap_err().to_string().contains("not a whole number"));
}

#[test]
fn names() {
    refused("`mu`", "twice", |m, _| _ = m.parameter("mu", flat()));
    refused("`mu`", "twice", |m, mu| _ = m.derive("mu", mu));
    refused("`mu`", "twice", |m, mu| m.observe("mu", 1.0, normal(mu, 1.0)));
    refused("`b[2]`", "twice", |m, mu| _ = (m.derive_all("b", [mu, mu]), m.derive("b[2]", mu)));
    refused("`two words`", "one printable word", |m, mu| _ = m.derive("two words", mu));
    refused("`log_evidence`", "cannot name", |m, mu| _ = m.derive("log_evidence", mu));
    refused("`chain`", "cannot name", |m, mu| _ = m.derive("chain", mu));
    refused("``", "cannot name", |m, mu| _ = m.derive_all("", [mu]));
    refused("`a\\n`", "cannot name", |m, mu| _ = m.derive("a\n", mu));
}

#[test]
fn data() {
    refused("`y[2]`, at index 1", "NaN", |m, mu| m.observe_all("y", [0.0, NAN], normal(mu, 1.0)));
    refused("`y[1]`", "is inf", |m, mu| m.observe("y", f64::INFINITY, normal(mu, 1.0)));
    refused("`y[1]`", "positive", |m, mu| m.observe("y", 0.0, log_normal(mu, 1.0)));
    refused("`y[2]`", "whole", |m, mu| m.observe_all("y", [1.0, 2.5], poisson_log(mu)));
    refused("`y[1]`", "is -1", |m, mu| m.observe("y", -1, poisson_log(mu)));
    refused("`y[1]`", "0 to 3", |m, mu| m.observe("y", 4, binomial_logit(3, mu)));
    refused("`y[1]`", "0 to 1", |m, mu| m.observe("y", 2, categorical_logit([mu, -mu])));
    refused("`y[1]`", "2 to inf", |m, mu| m.observe("y", 1.0, normal(mu, 1.0).at_least(2.0)));
    refused("`y[1]`", "cannot lie", |m, mu| m.observe_between("y", 2.0, 1.0, normal(mu, 1.0)));
    refused("`y[1]`", "cannot lie", |m, mu| m.observe_at_most("y", 0.0, exponential(mu.exp())));
    refused("`y[1]`", "NaN", |m, mu| m.observe_at_least("y", NAN, normal(mu, 1.0)));
    refused("`y[1]`", "sum to", |m, mu| {
        m.observe_vector("y", [0.5, 0.6], dirichlet([mu.exp(); 2]))
    });
    refused("`y[2]`", "every point", |m, mu| {
        m.observe_all("y", [0.0, 0.0], [1.0, NAN].map(|x| normal(mu * x, 1.0)));
    });
    refused("`add[2]`", "every point", |m, mu| [1.0, NAN].iter().for_each(|x| m.add(mu * x)));
    refused("`d`", "every point", |m, mu| _ = m.derive("d", mu * NAN));
    refused("`y[1]`", "finite log-density", |m, mu| {
        m.observe("y", 2.0, uniform(0.0, mu.logistic()))
    });
}

#[test]
fn lengths() {
    refused("`y`", "2 data and only 1", |m, mu| m.observe_all("y", [0, 0], [normal(mu, 1.0)]));
    refused("`y`", "and more", |m, mu| m.observe_all("y", [0], std::iter::repeat(normal(mu, 1.0))));
    refused("`y[1]`", "has length 2", |m, mu| m.observe("y", 0.0, normal(dot([mu], [1, 2]), 1.0)));
    refused("`f[1]`", "has length 1", |m, mu| {
        m.derive_all("f", Cholesky::new(2, |i, j| i == j).times([mu]));
    });
    refused("`y[1]`", "needs 3", |m, _| m.observe_vector("y", [0.5, 0.5], dirichlet([1.0; 3])));
    refused("`x`", "2 weights for 1", |m, _| {
        _ = m.parameter("x", mixture([0.5; 2], [cauchy(0, 1)]))
    });
    refused("`v`", "1 means for 2", |m, mu| {
        m.vector("v", multivariate_normal([mu], &Cholesky::new(2, |i, j| i == j)));
    });
}

#[test]
fn constants() {
    refused("`s`", "scale of its `half_normal` is -1", |m, _| {
        _ = m.parameter("s", half_normal(-1.0))
    });
    refused("`b[3]`", "is 0", |m, _| _ = m.parameters_with("b", 3, |i, _| normal(0.0, 2 - i)));
    refused("`y[1]`", "sd of its `normal` is NaN", |m, mu| m.observe("y", 0.0, normal(mu, NAN)));
    refused("`u`", "in order", |m, _| _ = m.parameter("u", uniform(1.0, 1.0)));
    refused("`u`", "finite", |m, _| _ = m.parameter("u", uniform(0.0, f64::INFINITY)));
    refused("`s`", "in order", |m, _| _ = m.parameter("s", gamma(1.0, 1.0).at_most(-1.0)));
    refused("`y[1]`", "sum to", |m, mu| m.observe("y", 0, categorical([mu.exp(), mu.exp()])));
    refused("`y[1]`", "sum to", |m, _| {
        let w = m.parameters("w", 2, uniform(0.0, 1.0));
        m.observe("y", 1.0, mixture(w, [normal(0.0, 1.0), normal(1.0, 1.0)]));
    });
    refused("`w`", "concentration", |m, _| _ = m.vector("w", dirichlet([1.0, 0.0])));
    refused("`omega`", "eta", |m, _| _ = m.correlation("omega", lkj(2, -1.0)));
    refused("`v`", "positive definite", |m, mu| {
        m.vector("v", multivariate_normal([mu, mu], &Cholesky::new(2, |_, _| 1.0)));
    });
}

#[test]
fn laws_in_the_wrong_place() {
    refused("`k`", "cannot be a count", |m, _| _ = m.parameter("k", poisson(1.0)));
    refused("`y[1]`", "flat", |m, _| m.observe("y", 1.0, flat()));
    refused("`y[1]`", "depend on a parameter", |m, mu| m.observe("y", mu, poisson(1.0)));
    refused("`a`", "angle", |m, _| _ = m.parameter("a", uniform_angle().at_least(0.0)));
    refused("`y[1]`", "predict", |m, mu| _ = m.draw("y", normal(mu, 1.0)));
    let flat = prior_predictive(|m| _ = m.parameter("b", flat()), 0).unwrap_err();
    assert!(flat.to_string().starts_with("`b`: a flat law has no draws"), "{flat}");
}

#[test]
fn models_with_no_posterior() {
    refused("`b[2]`", "nothing uses it", |m, _| {
        let b = m.parameters("b", 2, flat().at_least(0.0));
        m.derive("total", b[0] + b[1]);
        m.observe("y", 1.0, normal(b[0], 1.0));
    });
    refused("`b[", "improper", |m, mu| {
        let b = m.parameters("b", 2, flat());
        m.observe("y", 1.0, normal(mu + b[0] + b[1], 1.0));
    });
    assert_eq!(sample(|_| {}).unwrap_err(), AnyError::NoParameters);
    let fixed = sample(|m| m.observe("y", 1.0, normal(0.0, 1.0)));
    assert_eq!(fixed.unwrap_err(), AnyError::NoParameters);
    refused("the model did not do the same", "", |m, mu| {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        m.observe("y", CALLS.fetch_add(1, Relaxed), normal(mu, 1.0));
    });
    refused("`y[1]`", "a positive one for a scale", |m, mu| {
        m.observe("y", 0.0, normal(0.5, mu.sqrt() + 1.0))
    });
}
