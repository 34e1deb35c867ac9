//! Posterior draws against exact laws, and at a lag against the spread of repeated data.

use regenmc::discrete::{MarkovChain, Observations};

use crate::chains::Result;
use crate::support::*;

fn mean_and_variance(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let n = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / n;
    (mean, values.map(|value| (value - mean).powi(2)).sum::<f64>() / (n - 1.0))
}

/// Every chain on a tree is reversible, so both posteriors have Dirichlet rows there.
#[test]
fn on_a_tree_each_entry_has_its_beta_law() -> Result {
    let counts = [(0, 0, 5.0), (0, 1, 1.0), (1, 0, 2.0), (1, 2, 0.5), (1, 3, 40.0), (2, 1, 1.0)];
    let counts = [&counts[..], &[(2, 2, 1.5), (3, 1, 3.0), (3, 3, 900.0)]].concat();
    let data = Observations::<usize>::from_counts(counts.clone())?;
    for data in [data.clone(), data.reversible()] {
        let draws = data.fit()?.with_draws(4_000).draws(|p| Ok(p.clone()))?;
        for &(x, y, a) in &counts {
            let total: f64 = counts.iter().filter(|c| c.0 == x).map(|c| c.2).sum();
            for (power, exact) in [(1, a / total), (2, a * (a + 1.0) / (total * (total + 1.0)))] {
                let (mean, variance) =
                    mean_and_variance(draws.iter().map(|p| p.matrix().get(x, y).powi(power)));
                // Successive draws are worth at least half as many independent ones.
                assert!((mean - exact).abs() < SIGMAS * (variance / 2_000.0).sqrt(), "{x} {y}");
            }
        }
    }
    Ok(())
}

/// On a triangle of flows x with no staying, the density of ln x is Π P(i, j)^c(i, j).
#[test]
fn the_reversible_posterior_of_a_cycle_matches_quadrature() -> Result {
    let counts = [(0, 1, 6.0), (1, 2, 3.0), (2, 0, 4.0), (1, 0, 1.0)];
    let (mut mass, mut moment) = (0.0, 0.0);
    for i in 0..100 * 100 {
        let opposite =
            [0.0, f64::from(i / 100 - 50), f64::from(i % 100 - 50)].map(|u| (u / 5.0).exp());
        let p = |x: usize, y: usize| opposite[3 - x - y] / (opposite[3 - x - y] + opposite[y]);
        let density: f64 = counts.iter().map(|&(x, y, count)| p(x, y).powf(count)).product();
        (mass, moment) = (mass + density, moment + density * p(0, 1));
    }
    let fit = Observations::<usize>::from_counts(counts)?.reversible().fit()?.with_draws(4_000);
    let draws = fit.draws(|p| {
        p.matrix().clone().into_irreducible()?.into_reversible()?;
        p.probability(0, 1)
    })?;
    let (mean, variance) = mean_and_variance(draws.iter().copied());
    assert!((mean - moment / mass).abs() < SIGMAS * (variance / 2_000.0).sqrt());
    #[cfg(feature = "rayon")]
    {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert_eq!(pool.install(|| fit.draws(|p| p.probability(0, 1)))?, draws);
    }
    Ok(())
}

/// No one divisor of the counts suits both a move within a well and one between wells.
#[test]
fn errors_at_a_lag_match_the_real_spread_of_fast_and_slow_quantities() -> Result {
    let rows = [
        [0.5, 0.5, 0.0, 0.0],
        [0.5, 0.49, 0.01, 0.0],
        [0.0, 0.01, 0.49, 0.5],
        [0.0, 0.0, 0.5, 0.5],
    ];
    let (chain, mut found) = (MarkovChain::<usize>::from_rows(0..4, &rows)?, Vec::new());
    for seed in 0..200 {
        let data = Observations::from_paths([chain.simulate(0, rng(seed))?.take(10_000)])?;
        let fit = data.at_lag(16)?.fit()?.with_draws(20).with_seed(seed);
        assert!((1_000.0..9_000.0).contains(&fit.effective_size()));
        let both = |p: &MarkovChain<usize>| {
            Ok([p.probability(0, 0)? - p.probability(0, 1)?, p.passage_time([0], [2, 3])?.ln()])
        };
        found.push(fit.intervals(both)?);
    }
    for i in 0..2 {
        let (_, real) = mean_and_variance(found.iter().map(|p| p[i].estimate));
        let (claimed, _) =
            mean_and_variance(found.iter().map(|p| p[i].standard_error.unwrap().powi(2)));
        assert!(
            (claimed / real).ln().abs() < SIGMAS * (2.0_f64 / 200.0).sqrt(),
            "{claimed} {real}"
        );
    }
    Ok(())
}

#[test]
fn only_the_ratios_of_weights_matter() -> Result {
    for paths in [6, 600] {
        let interval = |scale: f64| {
            let paths =
                (0..paths).map(|i: usize| ([0, i % 2, 0], scale * (1 + 2 * (i % 2)) as f64));
            Observations::from_weighted_paths(paths)?.fit()?.interval(|p| p.probability(0, 1))
        };
        let (plain, scaled) = (interval(1.0)?, interval(1e6)?);
        assert_close(
            [scaled.estimate, scaled.lower, scaled.upper],
            &[0.6, plain.lower, plain.upper],
            1e3,
        );
    }
    Ok(())
}
