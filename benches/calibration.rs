//! Simulation-based calibration of a hierarchical model (Talts and others, 2018).
//!
//!     cargo bench --bench calibration -- [FITS] [--seed N]
//!
//! Parameters and data are drawn from the prior, and the model is fitted to those data. If that gives
//! the posterior, the rank of each true value among its draws is uniform.

#[path = "../examples/common/mod.rs"]
mod common;

use regenmc::model::*;

/// The counts in each group, so that the data say little of some and much of others.
const TRIALS: [u32; 8] = [1, 2, 5, 10, 20, 50, 200, 1000];
const BINS: usize = 10;
/// χ² with nine degrees of freedom passes this once in 1,000.
const LIMIT: f64 = 27.88;

fn model(m: &Model, successes: &[f64]) {
    let mu = m.parameter("mu", normal(0.0, 1.0));
    let tau = m.parameter("tau", half_normal(1.0));
    let theta = m.parameters("theta", TRIALS.len(), normal(mu, tau));
    m.observe_all("y", successes, TRIALS.iter().zip(theta).map(|(n, x)| binomial_logit(n, x)));
}

fn main() -> std::process::ExitCode {
    common::main(|seed, arguments| {
        let fits = arguments.first().map_or(Ok(300), |word| common::count("FITS", word))?;
        let prior = prior_predictive(|m| model(m, &[0.0; TRIALS.len()]), seed)?;
        let parameters = prior.names().len() - TRIALS.len();
        let (mut ranks, mut withheld) = (vec![[0_u32; BINS]; parameters], 0);
        for (fit, truth) in (0..fits).zip(prior.chains().flatten()) {
            let sampler = Sampler::new(|m| model(m, &truth[parameters..]));
            let posterior = sampler.seed(fit).effective_draws(2000).sample()?;
            withheld += u32::from(posterior.report().rows().any(|row| row.1.error.is_err()));
            let draws = posterior.draws();
            for (i, counts) in ranks.iter_mut().enumerate() {
                let below = draws.chains().flatten().filter(|draw| draw[i] < truth[i]).count();
                counts[below * BINS / (draws.len() + 1)] += 1;
            }
        }
        let mut uniform = true;
        for (name, counts) in prior.names().iter().zip(ranks) {
            let expected = f64::from(counts.iter().sum::<u32>()) / BINS as f64;
            let terms =
                counts.iter().map(|&count| (f64::from(count) - expected).powi(2) / expected);
            let statistic: f64 = terms.sum();
            println!("{name:<9} chi^2 {statistic:5.1}  {counts:?}");
            uniform &= statistic < LIMIT;
        }
        println!("fits with an error bar withheld: {withheld}");
        if uniform { Ok(()) } else { Err("the ranks are not uniform".into()) }
    })
}
