//! Predictions, leave-one-out checks and comparisons.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use regenmc::density::{log_pdf, special};
use regenmc::estimate::{Draws, Loo};
use regenmc::model::*;

use crate::table::{close, table};
use crate::{ERRORS, Outcome, assert_estimate};

const X: [f64; 6] = [-1.0, 0.5, 1.0, 1.5, 2.0, -0.5];
const Y: [f64; 6] = [-0.7, 1.1, 0.4, 2.0, 1.6, 0.3];

fn slope(m: &Model, x: &[f64], y: &[f64], prior_sd: f64) {
    let b = m.parameter("b", normal(0.0, prior_sd));
    m.observe_all("y", y, x.iter().map(|x| normal(b * x, 1.0)));
}

/// The mean and the variance of the slope, given the rows that are `kept`.
fn exact(prior_sd: f64, kept: impl Fn(usize) -> bool) -> (f64, f64) {
    let sum = |other: [f64; 6]| (0..6).filter(|&i| kept(i)).map(|i| X[i] * other[i]).sum::<f64>();
    let variance = 1.0 / (sum(X) + prior_sd.powi(-2));
    (sum(Y) * variance, variance)
}

fn log_predictive(i: usize, (mean, variance): (f64, f64)) -> f64 {
    log_pdf::normal(Y[i], mean * X[i], (1.0 + variance * X[i] * X[i]).sqrt())
}

#[track_caller]
fn assert_normal(draws: &Draws<f64>, name: &str, mean: f64, variance: f64) {
    let column = draws.column(name).unwrap();
    let (found, sd) = (column.mean().unwrap(), column.standard_deviation());
    // The deviation of normal draws has 1/√2 of the error of their mean.
    let reach = ERRORS * found.error.unwrap();
    assert!((found.value - mean).abs() < reach, "{name}: {found:?} for {mean}");
    assert!((sd - variance.sqrt()).abs() < reach, "{name}: {sd}");
}

#[test]
fn predictions_have_their_exact_laws() -> Outcome {
    let prior = prior_predictive(|m| slope(m, &X, &Y, 2.0), 1)?;
    assert_normal(&prior, "b", 0.0, 4.0);
    assert_normal(&prior, "y[5]", 0.0, 17.0);

    let (posterior, (mean, variance)) = (sample(|m| slope(m, &X, &Y, 2.0))?, exact(2.0, |_| true));
    assert_normal(&posterior.predictive()?, "y[5]", 2.0 * mean, 1.0 + 4.0 * variance);
    let again = posterior.predict(|m| slope(m, &[10.0], &[f64::NAN], 2.0))?;
    assert_normal(&again, "y[1]", 10.0 * mean, 1.0 + 100.0 * variance);
    let new = posterior.predict(|m| {
        let shift = m.parameter("shift", normal(5.0, 2.0));
        m.draw("next", normal(shift + 10.0 * m.fitted("b"), 1.0));
    })?;
    assert_normal(&new, "next[1]", 5.0 + 10.0 * mean, 5.0 + 100.0 * variance);

    let unknown = posterior.predict(|m| _ = m.fitted("c")).unwrap_err();
    assert!(unknown.to_string().starts_with("`c`: the posterior has no such name"), "{unknown}");
    let invalid = posterior.predict(|m| slope(m, &[1.0, f64::NAN], &[0.0; 2], 2.0)).unwrap_err();
    assert!(invalid.to_string().starts_with("`y[2]`"), "{invalid}");
    Ok(())
}

#[test]
fn a_replay_restores_vectors_and_matrices_and_draws_new_groups() -> Outcome {
    let model = |m: &Model, groups: usize| {
        let omega = m.correlation("omega", lkj(3, 2.0));
        m.derive("determinant", omega.ln_determinant());
        m.vectors("w", groups, dirichlet([2.0, 3.0]));
    };
    let posterior = sample(|m| model(m, 2))?;
    let replayed = posterior.predict(|m| model(m, 3))?;
    let [kept, again] =
        [posterior.draws(), &replayed].map(|it| it.chains().flatten().next().unwrap());
    assert!(kept.iter().zip(again).all(|(&a, &b)| close(a, b, 1e-12)), "{kept:?}, {again:?}");
    let new = replayed.column("w[3,1]")?.mean()?;
    assert!((new.value - 0.4).abs() < ERRORS * new.error.unwrap());
    assert!(posterior.predict(|m| _ = m.correlation("omega", lkj(2, 2.0))).is_err());
    assert_eq!(posterior.loo().unwrap_err(), AnyError::NoObservations);
    Ok(())
}

#[test]
fn comparisons_match_exact_refits() -> Outcome {
    let fit = |sd: f64| sample(move |m| slope(m, &X, &Y, sd));
    let (wide, narrow) = (fit(2.0)?, fit(0.1)?);
    let evidence = |sd| (0..6).map(|i| log_predictive(i, exact(sd, |j| j < i))).sum::<f64>();
    assert_estimate("factor", wide.log_bayes_factor(&narrow)?, evidence(2.0) - evidence(0.1));

    let elpd = |sd| (0..6).map(|i| log_predictive(i, exact(sd, |j| j != i))).sum::<f64>();
    let (loo, other) = (wide.loo()?, narrow.loo()?);
    // The total log-likelihood has a variance below 1, and there are 4,000 draws.
    let reach = ERRORS / 4000.0_f64.sqrt();
    assert!((loo.elpd.value - elpd(2.0)).abs() < reach, "{loo}");
    assert!((loo.difference(&other)?.value - elpd(2.0) + elpd(0.1)).abs() < 2.0 * reach);
    assert_eq!(loo.unreliable().count(), 0);

    let fewer = sample(|m| slope(m, &X[1..], &Y[1..], 2.0))?;
    assert_eq!(wide.log_bayes_factor(&fewer), Err(AnyError::DifferentData));
    assert!(loo.difference(&fewer.loo()?).is_err());
    let rescaled = sample(|m| slope(m, &X, &Y.map(|y| y / 10.0), 2.0))?;
    assert_eq!(loo.difference(&rescaled.loo()?), Err(AnyError::DifferentData));
    Ok(())
}

#[test]
fn loo_does_not_warn_of_an_observation_that_is_all_but_certain() -> Outcome {
    let posterior = sample(|m| {
        m.observe_at_least("y", -60.0, normal(m.parameter("b", normal(0.0, 1.0)), 2.0));
    })?;
    let loo = posterior.loo()?;
    assert!(loo.unreliable().count() == 0 && loo.elpd.value.abs() < 1e-100, "{loo}");
    Ok(())
}

#[test]
fn a_closure_with_a_coin_of_its_own_is_not_recorded_once() -> Outcome {
    let (posterior, calls) = (sample(|m| slope(m, &X, &Y, 2.0))?, AtomicU32::new(0));
    let heads = |m: &Model| _ = m.derive("heads", calls.fetch_add(1, Relaxed) % 8 == 7);
    let column = posterior.predict(heads)?.column("heads")?;
    assert_eq!(column.values().iter().sum::<f64>(), 4000.0 / 8.0);
    Ok(())
}

fn log_likelihood(count: usize) -> Draws<f64> {
    let mut draws = Draws::numbered(6).unwrap();
    for rank in 0..count {
        let location = 0.3 * special::logit((rank as f64 + 0.5) / count as f64);
        let term = |y: f64| -0.5 * (y - location).powi(2) / (1.0 + y.abs());
        draws.push(&[-0.5, 0.25, 1.0, 3.0, 8.0, 20.0].map(term)).unwrap();
    }
    draws
}

#[test]
fn loo_matches_arviz() -> Outcome {
    for (_, row) in table(include_str!("loo.txt")) {
        let loo = Loo::new(&log_likelihood(row[0] as usize), row[1])?;
        let mut found = vec![loo.elpd.value, loo.elpd.error, loo.p_loo, loo.k_limit];
        found.extend(loo.points.iter().map(|point| point.elpd));
        found.extend(loo.points.iter().map(|point| point.pareto_k));
        assert!(found.iter().zip(&row[2..]).all(|(&a, &b)| close(a, b, 1e-9)), "{found:?}");
        assert_eq!(loo.to_string().contains('#'), row[12..].iter().any(|&k| k > row[5]));
    }
    Ok(())
}

/// `direct` makes the closure draw something itself, after the data, so that no program can replay it.
fn assorted(m: &Model, direct: bool) {
    let (b, p) = (m.parameter("b", normal(0.0, 1.0)), m.parameter("p", beta(2.0, 2.0)));
    m.derive("twice", 2.0 * b);
    m.observe("cut", 0.5, normal(b, 1.0).truncated(-p, 2.0));
    m.observe("either", 1.0, mixture([p, 1.0 - p], [normal(b, 1.0), laplace(-b, 2.0)]));
    m.observe_at_least("time", 1.0, exponential(b.exp()));
    m.observe_all("count", [2, 0], poisson_log(b));
    if direct {
        m.draw("last", normal(0.0, 1.0));
    }
}

#[test]
fn a_traced_replay_gives_what_the_closure_does() -> Outcome {
    let posterior = sample(|m| assorted(m, false))?;
    let (traced, direct) = (posterior.predictive()?, posterior.predict(|m| assorted(m, true))?);
    assert_eq!((traced.len(), traced.names().len()), (4000, 8));
    for (a, b) in traced.chains().flatten().zip(direct.chains().flatten()) {
        assert!(a.iter().zip(b).all(|(&a, &b)| close(a, b, 1e-9)), "{a:?}, {b:?}");
    }
    // A scale that is negative at some draws only.
    let scale = |m: &Model| m.observe("y", 0.0, normal(0.0, 1.0 - m.fitted("b").abs()));
    assert!(posterior.predict(scale).unwrap_err().to_string().starts_with("`y[1]`"));
    Ok(())
}

#[test]
fn many_observations_are_replayed_in_parts() -> Outcome {
    let y: Vec<f64> = (0..140_000).map(|i| f64::from(i).sin()).collect();
    let posterior = sample(|m| m.observe_all("y", &y, normal(m.parameter("b", flat()), 1.0)))?;
    let table = posterior.log_likelihood()?;
    assert_eq!((table.names().len(), &table.names()[139_999][..]), (y.len(), "y[140000]"));
    let [b, row] = [posterior.draws(), &table].map(|it| it.chains().flatten().next().unwrap());
    assert!(row.iter().zip(&y).all(|(&own, &y)| close(own, log_pdf::normal(y, b[0], 1.0), 1e-12)));
    Ok(())
}
