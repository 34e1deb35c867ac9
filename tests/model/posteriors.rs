//! Means and evidences that are known exactly.

use std::f64::consts::PI;

use regenmc::density::special::{ln_beta, ln_gamma};
use regenmc::density::{cholesky, draw, log_cdf, log_pdf};
use regenmc::model::*;

use crate::{ERRORS, Outcome, assert_estimate, assert_exact, rng};

/// ln ∫ exp(f), and the mean of x, by the midpoint rule.
fn quadrature(low: f64, high: f64, f: impl Fn(f64) -> f64) -> (f64, f64) {
    let step = (high - low) / 2000.0;
    let nodes: Vec<_> =
        (0..2000).map(|i| low + step * (f64::from(i) + 0.5)).map(|x| (x, f(x))).collect();
    let top = nodes.iter().map(|node| node.1).fold(f64::MIN, f64::max);
    let sum = |g: fn(f64) -> f64| nodes.iter().map(|&(x, y)| g(x) * (y - top).exp()).sum::<f64>();
    (top + (sum(|_| 1.0) * step).ln(), sum(|x| x) / sum(|_| 1.0))
}

#[test]
fn every_summary_of_a_normal_mean() -> Outcome {
    let posterior = sample(|m| {
        let mu = m.parameter("mu", normal(1.0, 3.0));
        m.observe("y", 6.0, normal(mu, 4.0));
        m.derive("odds", 1.0 - 2.0 * mu);
        m.add(0.25);
    })?;
    let (mean, sd) = (2.8, 2.4);
    assert_exact(
        &posterior,
        &[("mu", mean), ("odds", -4.6)],
        log_pdf::normal(6.0, 1.0, 5.0) + 0.25,
    );
    let (mu, column) = (posterior.get("mu").unwrap(), posterior.draws().column("mu")?);
    for (found, p, z) in
        [(mu.low, 0.025, -1.959964), (mu.median, 0.5, 0.0), (mu.high, 0.975, 1.959964)]
    {
        assert!((found - mean - z * sd).abs() < ERRORS * column.quantile(p)?.error.unwrap());
    }
    // For normal draws the deviation's error is below the median's.
    assert!((mu.sd - sd).abs() < ERRORS * column.quantile(0.5)?.error.unwrap());

    let table = posterior.to_string();
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[0], ["parameter", "mean", "error", "sd", "2.5%", "50%", "97.5%", "ess"]);
    assert_eq!([rows[1][0], rows[2][0], rows[3][0]], ["mu", "odds", "log_evidence"]);
    for (cell, value) in rows[1][1..].iter().zip([mu.mean.value, mu.mean.error?, mu.sd, mu.low]) {
        assert!((cell.parse::<f64>()? - value).abs() <= 0.005, "{table}");
    }
    Ok(())
}

#[test]
fn priors_alone_have_their_means_and_no_evidence_to_add() -> Outcome {
    let posterior = sample(|m| {
        let high = m.parameter("high", weibull(2.0, 3.0));
        m.parameter("below", uniform(-1.0, high));
        m.parameter("cut", normal(0.0, 1.0).at_most(0.0));
        m.parameter("child", exponential(1.0 / high));
        m.parameter("log", log_normal(high.ln(), 0.5));
    })?;
    let high = 1.5 * PI.sqrt();
    let means = [("high", high), ("below", (high - 1.0) / 2.0), ("cut", -(2.0 / PI).sqrt())];
    assert_exact(&posterior, &means, 0.0);
    assert_exact(&posterior, &[("child", high), ("log", high * 0.125_f64.exp())], 0.0);

    let posterior = sample(|m| {
        let sorted = m.vector("sorted", ordered(2, exponential(1.0)));
        let omega = m.correlation("omega", lkj(3, 2.0));
        m.derive_all("squares", [(0, 1), (1, 2)].map(|(i, j)| omega.covariance(i, j).square()));
        m.derive("gap", sorted[1] - sorted[0]);
        m.parameter("inverse", inverse_gamma(7.0, 3.0));
    })?;
    // Each correlation is beta on (−1, 1) with both shapes 2.5, and so has the variance 1/6.
    let means = [("squares[1]", 1.0 / 6.0), ("squares[2]", 1.0 / 6.0), ("omega[2,3]", 0.0)];
    assert_exact(&posterior, &means, 0.0);
    assert_exact(&posterior, &[("sorted[1]", 0.5), ("gap", 1.0), ("inverse", 0.5)], 0.0);
    Ok(())
}

#[test]
fn vague_priors_lose_no_mass_at_their_bounds() -> Outcome {
    let counts = [20.0, 10.0, 5.0, 0.0, 0.0];
    let posterior = sample(|m| {
        let w = m.vector("w", dirichlet([0.005; 5]));
        m.add(dot(counts, w.iter().map(|w| w.ln())));
    })?;
    let ln_mass =
        |a: &[f64]| a.iter().map(|&a| ln_gamma(a)).sum::<f64>() - ln_gamma(a.iter().sum::<f64>());
    let evidence = ln_mass(&counts.map(|n| n + 0.005)) - ln_mass(&[0.005; 5]);
    assert_exact(&posterior, &[("w[1]", 20.005 / 35.025), ("w[3]", 5.005 / 35.025)], evidence);

    let posterior = sample(|m| {
        let rate = m.parameter("rate", gamma(0.001, 0.001));
        m.derive("ln_rate", rate.ln());
        m.observe("events", 0, poisson(rate));
        m.parameter("p", beta(0.1, 0.1));
    })?;
    // ψ(0.001) − ln 1.001.
    let means = [("ln_rate", -1000.5755719 - 0.0009995), ("p", 0.5)];
    assert_exact(&posterior, &means, 0.001 * (0.001_f64 / 1.001).ln());
    Ok(())
}

#[test]
fn a_shape_that_is_a_parameter_may_be_tiny() -> Outcome {
    // A sixth of this prior lies below 10⁻¹⁶, where 1 + shape rounds to 1.
    let laws: [fn(Value) -> Law; 2] = [|shape| gamma(shape, 1.0), |shape| beta(shape, 1.0)];
    for law in laws {
        let posterior = sample(|m| {
            let shape = m.parameter("shape", gamma(0.05, 1.0));
            m.parameter("x", law(shape));
            m.derive("tiny", shape.is_lt(1e-16));
        })?;
        let tiny = log_cdf::gamma(1e-16_f64, 0.05, 1.0).lower.exp();
        assert_exact(&posterior, &[("tiny", tiny)], 0.0);
    }
    Ok(())
}

#[test]
fn a_censored_count_whose_probability_rounds_to_one() -> Outcome {
    let posterior = sample(|m| {
        let logit = m.parameter("logit", normal(40.0, 1.0));
        m.observe_at_most("successes", 9, binomial_logit(10, logit));
    })?;
    // The likelihood is 10·exp(−logit), to rounding.
    assert_exact(&posterior, &[("logit", 39.0)], 10.0_f64.ln() - 39.5);
    Ok(())
}

#[test]
fn an_angle_crosses_its_ends() -> Outcome {
    let posterior = sample(|m| {
        let theta = m.parameter("theta", uniform_angle());
        m.observe("heading", PI, von_mises(theta, 3.0));
        m.derive("cos", theta.cos());
        m.parameter("other", von_mises(3.0, 2.0));
    })?;
    // I₁(3)/I₀(3).
    assert_exact(&posterior, &[("cos", -0.8099852939565), ("other", 3.0)], -(2.0 * PI).ln());
    Ok(())
}

#[test]
fn censored_and_truncated_data() -> Outcome {
    let posterior = sample(|m| {
        let shape = m.parameter("shape", uniform(0.2, 6.0));
        let law = || gamma(shape, 2.0);
        m.observe_all("t", [0.7, 1.9], law());
        m.observe("t", 1.4, law().at_least(1.0));
        m.observe_at_least("t", 2.5, law());
        m.observe_at_most("t", 0.4, law());
        m.observe_between("t", 1.0, 2.0, law().at_most(1.5));
        m.observe_at_least("k", 2, poisson(shape));
    })?;
    let (evidence, mean) = quadrature(0.2, 6.0, |a| {
        let (density, tails) = (|x| log_pdf::gamma(x, a, 2.0), |x| log_cdf::gamma(x, a, 2.0));
        let between = (1.0 - (tails(1.0).lower - tails(1.5).lower).exp()).ln();
        let exact = density(0.7) + density(1.9) + density(1.4) - tails(1.0).upper;
        let count = (1.0 - (1.0 + a) * (-a).exp()).ln();
        exact + tails(2.5).upper + tails(0.4).lower + between + count - 5.8_f64.ln()
    });
    assert_exact(&posterior, &[("shape", mean)], evidence);
    Ok(())
}

#[test]
fn a_flat_prior_gives_means_and_no_evidence() -> Outcome {
    let posterior = sample(|m| {
        let a = m.parameter("a", flat().truncated(0.0, 1.0));
        let b = m.parameter("b", flat().truncated(0.0, 1.0 - a));
        let mu = m.parameter("mu", flat());
        m.observe("hit", true, bernoulli(b));
        m.observe_all("y", [99.0, 103.0], normal(mu, 1.0));
    })?;
    // (a, b) is Dirichlet(1, 2, 1).
    for (name, exact) in [("a", 0.25), ("b", 0.5), ("mu", 101.0)] {
        assert_estimate(name, posterior.get(name).unwrap().mean, exact);
    }
    assert!(posterior.log_evidence().unwrap_err().to_string().contains("flat"));
    assert!(!posterior.to_string().contains("log_evidence"));
    Ok(())
}

#[test]
fn a_mixture_and_a_vector_of_data() -> Outcome {
    let posterior = sample(|m| {
        let p = m.parameter("p", beta(2.0, 3.0));
        let apart = [uniform(0.0, 1.0), uniform(2.0, 3.0)];
        m.observe_all("x", [0.5, 0.1, 2.5], mixture([p, 1.0 - p], apart));
        let factor = Cholesky::new(2, |i, j| if i == j { 1.0 } else { 0.5 });
        let mu = m.vector("mu", multivariate_normal([0.0, 0.0], &factor));
        m.observe_vector("y", [1.0, -3.0], multivariate_normal(mu, &factor));
    })?;
    let mut doubled = [2.0, 1.0, 2.0];
    cholesky::factor_in_place(&mut doubled);
    let evidence = log_pdf::multivariate_normal(&mut [1.0, -3.0], &doubled);
    let means = [("p", 0.5), ("mu[1]", 0.5), ("mu[2]", -1.5)];
    assert_exact(&posterior, &means, evidence + ln_beta(4.0, 4.0) - ln_beta(2.0, 3.0));
    Ok(())
}

#[test]
fn eight_schools_written_centred() -> Outcome {
    let y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let sd = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    let posterior = sample(|m| {
        let mu = m.parameter("mu", normal(0.0, 5.0));
        let tau = m.parameter("tau", half_cauchy(5.0));
        let theta = m.parameters("theta", 8, normal(mu, tau));
        m.observe_all("y", y, (0..8).map(|j| normal(theta[j], sd[j])));
    })?;
    assert_exact(&posterior, &[("mu", 4.396821), ("tau", 3.597705)], -31.311347);
    Ok(())
}

/// Neither form suits all groups: half are measured closely, and half hardly at all.
#[test]
fn groups_with_much_and_little_data() -> Outcome {
    let rng = &mut rng(1);
    let sd: Vec<f64> = (0..14).map(|j| if j % 2 == 0 { 0.002 } else { 20.0 }).collect();
    let y: Vec<_> = sd.iter().map(|sd| draw::normal(rng, 0.0, sd.hypot(1.0))).collect();
    let posterior = sample(|m| {
        let tau = m.parameter("tau", half_normal(2.0));
        let theta = m.parameters("theta", y.len(), normal(0.0, tau));
        m.observe_all("y", &y, theta.iter().zip(&sd).map(|(theta, sd)| normal(theta, sd)));
    })?;
    let (evidence, tau) = quadrature(0.0, 12.0, |tau| {
        let terms = y.iter().zip(&sd).map(|(&y, sd)| log_pdf::normal(y, 0.0, sd.hypot(tau)));
        log_pdf::half_normal(tau, 2.0) + terms.sum::<f64>()
    });
    assert_exact(&posterior, &[("tau", tau)], evidence);
    // In a good form the posterior is nearly normal, and most teleports land.
    assert!(posterior.report().mean_tour() < 2.0, "{}", posterior.report());

    assert_eq!(posterior.to_string().matches("\ntheta[").count(), 5);
    assert_eq!(format!("{posterior:#}").matches("\ntheta[").count(), 14);
    assert_eq!(posterior.draws_of(["theta", "tau"])?.names().len(), 15);
    Ok(())
}

/// The data allow groups that are all alike, so that each prior has a funnel at large shapes.
#[test]
fn hierarchies_of_rates_and_of_cut_laws() -> Outcome {
    let (successes, events) = ([3_u64, 5, 4, 2, 6, 4], [2_u64, 1, 3, 2]);
    let sampler = Sampler::new(|m| {
        let size = m.parameter("ln_size", normal(4.0, 2.0)).exp();
        let p = m.parameters("p", 6, beta(0.4 * size, 0.6 * size));
        m.observe_all("y", successes, p.iter().map(|p| binomial(10, p)));
        let rates = m.parameters("rate", 4, gamma(size, size / 2.0));
        m.observe_all("k", events, rates.iter().map(poisson));
        m.parameter("cut", normal(1.0, size.recip().sqrt()).at_least(0.0));
    });
    let posterior = sampler.sample()?;
    let (evidence, mean) = quadrature(-8.0, 16.0, |ln_size| {
        let (a, b) = (0.4 * ln_size.exp(), 0.6 * ln_size.exp());
        let group = |k: f64| {
            ln_beta(a + k, b + 10.0 - k)
                - ln_beta(a, b)
                - ln_beta(k + 1.0, 11.0 - k)
                - 11.0_f64.ln()
        };
        let counts = events.iter().map(|&k| log_pdf::negative_binomial(k, 2.0, a + b));
        let terms = successes.iter().map(|&k| group(k as f64)).chain(counts);
        log_pdf::normal(ln_size, 4.0, 2.0) + terms.sum::<f64>()
    });
    assert_exact(&posterior, &[("ln_size", mean)], evidence);
    assert!(posterior.report().mean_tour() < 2.0, "{}", posterior.report());
    Ok(())
}

/// The exact evidence is that of Kalman's filter.
#[test]
fn a_time_series_written_centred() -> Outcome {
    let y: Vec<_> =
        (0..12).map(|t| (f64::from(t) / 3.0).sin() + 0.3 * f64::from(t * t).cos()).collect();
    let posterior = sample(|m| {
        let sigma = m.parameter("sigma", half_normal(1.0));
        let level = m.parameters_with("level", y.len(), |t, level| match t {
            0 => normal(0.0, sigma),
            _ => normal(level[t - 1], sigma),
        });
        m.observe_all("y", &y, level.iter().map(|level| normal(level, 0.3)));
    })?;
    let (evidence, sigma) = quadrature(0.0, 4.0, |sigma| {
        let (mut mean, mut variance, mut sum) = (0.0, 0.0, log_pdf::half_normal(sigma, 1.0));
        for &y in &y {
            variance += sigma * sigma;
            sum += log_pdf::normal(y, mean, (variance + 0.09).sqrt());
            let gain = variance / (variance + 0.09);
            (mean, variance) = (mean + gain * (y - mean), variance * (1.0 - gain));
        }
        sum
    });
    assert_exact(&posterior, &[("sigma", sigma)], evidence);
    assert!(posterior.report().mean_tour() < 2.0, "{}", posterior.report());
    Ok(())
}

#[test]
fn data_that_put_a_scale_far_down_its_priors_tail() -> Outcome {
    let (y, prior) = ([5.6, -1.4, -4.6, 2.5, -3.2, 0.4, 3.9, -2.8], 1e-12_f64);
    // In ln tau, with the effects summed out. Most of the mass lies at tau > 1.
    let (log_evidence, mean) = quadrature(prior.ln() - 20.0, 10.0, |u| {
        let data: f64 = y.iter().map(|&y| log_pdf::normal(y, 0.0, u.exp().hypot(1.0))).sum();
        data - (PI * (u - prior.ln()).cosh()).ln()
    });
    for (seed, centred) in (1..=4).flat_map(|seed| [(seed, false), (seed, true)]) {
        let model = |m: &Model| {
            let tau = m.parameter("tau", half_cauchy(prior));
            let (spread, factor) = if centred { (tau, 1.0.into()) } else { (1.0.into(), tau) };
            let z = m.parameters("z", 8, normal(0.0, spread));
            m.observe_all("y", y, z.iter().map(|&z| normal(factor * z, 1.0)));
            m.derive("ln_tau", tau.ln());
        };
        let posterior = Sampler::new(model).seed(seed).sample()?;
        assert_exact(&posterior, &[("ln_tau", mean)], log_evidence);
    }
    Ok(())
}

#[test]
fn data_that_put_a_coefficient_far_down_its_priors_tail() -> Outcome {
    let (y, prior) = (9.0, 1e-6);
    // The prior's spike keeps under 10⁻⁹ of the mass.
    let (log_evidence, mean) =
        quadrature(1.0, 17.0, |b| log_pdf::cauchy(b, 0.0, prior) + log_pdf::normal(y, b, 1.0));
    for seed in 1..=8 {
        let model = |m: &Model| {
            m.observe("y", y, normal(m.parameter("b", cauchy(0.0, prior)), 1.0));
            m.parameters("others", 5, normal(0.0, 1.0));
        };
        assert_exact(&Sampler::new(model).seed(seed).sample()?, &[("b", mean)], log_evidence);
    }
    Ok(())
}
