//! The models of the manual, on data that they could have made.

use regenmc::density::draw;
use regenmc::model::*;

use crate::{Outcome, rng};

/// Each row has whether it was treated, a time, and whether it ended then.
fn survival(m: &Model, rows: &[(bool, f64, bool)]) {
    let shape = m.parameter("shape", gamma(2.0, 1.0));
    let b = m.parameters("b", 2, normal(0.0, 2.0));
    for &(treated, time, ended) in rows {
        let law = weibull(shape, (b[0] + b[1] * treated).exp());
        if ended { m.observe("time", time, law) } else { m.observe_at_least("time", time, law) }
    }
}

fn hidden_markov(m: &Model, y: &[f64]) {
    let moves = m.vectors("moves", 2, dirichlet([1.0, 1.0]));
    let mu = m.vector("mu", ordered(2, normal(0.0, 5.0)));
    let sigma = m.parameter("sigma", half_normal(2.0));
    // The log-probability of each next state, together with the data so far.
    let mut next = [Value::from(0.5).ln(); 2];
    for y in y {
        let now = [0, 1].map(|k| next[k] + normal(mu[k], sigma).log_density(y));
        next = [0, 1].map(|k| log_sum_exp([0, 1].map(|j| now[j] + moves[j][k].ln())));
    }
    m.add(log_sum_exp(next));
}

/// Each row has a group, x and y.
fn correlated_effects(m: &Model, groups: usize, rows: &[(usize, f64, f64)]) {
    let mu = m.parameters("mu", 2, normal(0.0, 5.0));
    let tau = m.parameters("tau", 2, half_normal(2.0));
    let omega = m.correlation("omega", lkj(2, 2.0));
    let b = m.vectors("b", groups, multivariate_normal(&mu, &omega.scaled(&tau)));
    let sigma = m.parameter("sigma", half_normal(1.0));
    for &(group, x, y) in rows {
        m.observe("y", y, normal(b[group][0] + b[group][1] * x, sigma));
    }
}

/// Each truth is as a draw of the posterior, which the data have narrowed to within `most`.
#[track_caller]
fn assert_recovers(posterior: &Posterior, truths: &[(&str, f64)], most: f64) {
    for &(name, truth) in truths {
        let Summary { mean, sd, .. } = posterior.get(name).unwrap();
        assert!((mean.value - truth).abs() < 4.0 * sd && sd < most, "{name}:\n{posterior}");
        assert!(mean.error.is_ok(), "{posterior}");
    }
}

#[test]
fn censored_lifetimes() -> Outcome {
    let rng = &mut rng(1);
    let row = |treated: bool| {
        let time = draw::weibull(rng, 1.5, if treated { 1.0_f64.exp() } else { 1.0 });
        (treated, time.min(1.5), time < 1.5)
    };
    let rows: Vec<_> = (0..200).map(|i| i % 2 == 0).map(row).collect();
    let truths = [("shape", 1.5), ("b[1]", 0.0), ("b[2]", 1.0)];
    assert_recovers(&sample(|m| survival(m, &rows))?, &truths, 0.2);
    Ok(())
}

#[test]
fn hidden_states() -> Outcome {
    let (rng, mut state) = (&mut rng(1), 0);
    let next = |_| {
        state = draw::categorical(rng, &[[0.9, 0.1], [0.3, 0.7]][state]);
        draw::normal(rng, [-1.0, 2.0][state], 0.7)
    };
    let y: Vec<_> = (0..100).map(next).collect();
    let truths = [("moves[1,2]", 0.1), ("moves[2,1]", 0.3), ("mu[1]", -1.0), ("sigma", 0.7)];
    assert_recovers(&sample(|m| hidden_markov(m, &y))?, &truths, 0.2);
    Ok(())
}

#[test]
fn correlated_groups() -> Outcome {
    let (rng, mut rows) = (&mut rng(1), Vec::new());
    for group in 0..12 {
        let mut b = [0.0; 2];
        draw::multivariate_normal(rng, &[1.0, 0.4, 0.3], &mut b);
        for x in [-1.0, -0.5, 0.0, 0.5, 1.0, 2.0] {
            rows.push((group, x, draw::normal(rng, 2.0 + b[0] + b[1] * x, 0.3)));
        }
    }
    let truths = [("mu[1]", 2.0), ("tau[2]", 0.5), ("omega[1,2]", 0.8), ("sigma", 0.3)];
    assert_recovers(&sample(|m| correlated_effects(m, 12, &rows))?, &truths, 0.5);
    Ok(())
}

#[test]
fn the_manual_shows_the_code_that_is_run() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let pages = [
        (
            include_str!("../../docs/tutorial.md"),
            "```rust,ignore",
            include_str!("../../examples/tutorial.rs"),
        ),
        (
            include_str!("../../docs/posteriors.md"),
            "# use regenmc::model::*;",
            include_str!("recipes.rs"),
        ),
    ];
    for (page, opening, code) in pages {
        let blocks: Vec<_> =
            page.split(opening).skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(blocks.len() >= 3);
        blocks
            .iter()
            .for_each(|block| assert!(squeezed(code).contains(&squeezed(block)), "{block}"));
    }
}
