//! What the theory promises for every target π and selection matrix Q.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regenmc::Scalar;
use regenmc::discrete::{Dense, Matrix, Weights};
use regenmc::kernel::{Barker, Metropolis};

use crate::support::*;

in_both_floats! {
    hastings_matrices_are_reversible, only_a_periodic_selection_that_is_never_rejected_stays_periodic,
    teleports_have_one_law_and_constant_harmonic_functions, metropolis_never_loses_to_barker,
    the_pair_law_is_invariant, estimators_converge,
}

struct Case<F: Scalar> {
    weights: Vec<F>,
    law: Vec<f64>,
    q: Matrix<F, Dense>,
    /// A positive value for each state.
    values: Vec<f64>,
}

/// Q joins the states in a line, and has other two-way steps at random.
fn for_all<F: Scalar>(cases: u32, check: impl Fn(Case<F>) -> Outcome) -> Outcome {
    let inputs = (2..8_usize).prop_flat_map(|n| {
        let links = vec((0..n, 0..n), 0..2 * n);
        (vec(0.05..5.0, n), vec(0.1..1.0, n), links, vec(0.1..1.0, n * n))
    });
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&inputs, |(weights, values, links, rates)| {
        let n = weights.len();
        let steps = (1..n).map(|x| (x - 1, x)).chain(links).flat_map(|(x, y)| [(x, y), (y, x)]);
        let q = scaled(n, steps.map(|(x, y)| (x, y, rates[x * n + y])))?;
        Ok(check(Case { weights: floats(&weights), law: to_law(weights), q, values })?)
    });
    outcome.map_err(|failure| panic!("{failure}"))
}

fn hastings_matrices_are_reversible<F: Scalar>() -> Outcome {
    for_all::<F>(200, |Case { weights, law, q, .. }| {
        let target = Weights::Linear(&weights);
        for p in
            [q.metropolis_hastings(target, Metropolis)?, q.metropolis_hastings(target, Barker)?]
        {
            let checked = Matrix::from_table(p.table().clone())?.into_irreducible()?;
            assert_close(checked.stationary_law()?, &law, 32.0);
            assert_close(p.stationary_law()?, &law, 32.0);
            for (x, y, forth) in p.table().entries() {
                assert_close([forth], &[law[y] * p.get(y, x).as_f64() / law[x]], 32.0);
            }
            checked.into_reversible()?;
        }
        Ok(())
    })
}

fn only_a_periodic_selection_that_is_never_rejected_stays_periodic<F: Scalar>() -> Outcome {
    for_all::<F>(300, |Case { weights, q, .. }| {
        let q = q.into_irreducible()?;
        let own = q.stationary_law()?;
        assert_eq!(q.metropolis_hastings(Weights::Linear(&weights), Metropolis)?.period(), 1);
        assert_eq!(q.metropolis_hastings(Weights::Linear(&own), Barker)?.period(), 1);
        let expected = if q.is_reversible() { q.period() } else { 1 };
        assert_eq!(q.metropolis_hastings(Weights::Linear(&own), Metropolis)?.period(), expected);
        Ok(())
    })
}

fn teleports_have_one_law_and_constant_harmonic_functions<F: Scalar>() -> Outcome {
    for_all::<F>(100, |Case { weights, law, q, values }| {
        let (target, n) = (Weights::Linear(&weights), law.len());
        // The first c meets (A1), and the others need the guard.
        for log_c in [-3.0, 1.0, 5.0] {
            let p1 = Matrix::teleport(target, &floats(&to_law(values.clone())), F::lit(log_c))?;
            let p2 = q.metropolis_hastings(target, Metropolis)?.then(&p1)?;
            for p in [&p1, &p2] {
                let laws = Vec::from_iter(p.stationary_laws()?);
                assert_eq!(laws.len(), 1);
                assert_close(&laws[0], &law, 64.0);
                // A harmonic h equals Pᵏh, which is constant once the rows of Pᵏ agree.
                let limit = (0..24).try_fold(p.clone(), |power, _| power.then(&power))?;
                (0..n).for_each(|x| {
                    assert_close(Vec::from_iter((0..n).map(|y| limit.get(x, y))), &law, 64.0)
                });
            }
            p1.into_irreducible()?.into_reversible()?;
        }
        Ok(())
    })
}

fn metropolis_never_loses_to_barker<F: Scalar>() -> Outcome {
    for_all::<F>(200, |Case { weights, law, q, values }| {
        let (target, f) = (Weights::Linear(&weights), floats(&values));
        let metropolis =
            q.metropolis_hastings(target, Metropolis)?.asymptotic_variance(&f)?.as_f64();
        let barker = q.metropolis_hastings(target, Barker)?.asymptotic_variance(&f)?.as_f64();
        // Peskun's order, and the converse bound of Łatuszyński and Roberts.
        let mean: f64 = law.iter().zip(&values).map(|(p, f)| p * f).sum();
        let variance: f64 = law.iter().zip(&values).map(|(p, f)| p * (f - mean).powi(2)).sum();
        assert!(metropolis <= barker && barker <= 2.0 * metropolis + variance);
        Ok(())
    })
}

fn the_pair_law_is_invariant<F: Scalar>() -> Outcome {
    for_all::<F>(100, |Case { q, .. }| {
        let chain = q.into_irreducible()?.pair_chain()?;
        let checked = Matrix::from_table(chain.matrix.table().clone())?.into_irreducible()?;
        assert_close(checked.law_after(&chain.law, 1)?, &doubles(&chain.law), 16.0);
        assert_close(checked.stationary_law()?, &doubles(&chain.law), 32.0);
        Ok(())
    })
}

fn estimators_converge<F: Scalar>() -> Outcome {
    for_all::<F>(12, |Case { q, .. }| {
        let (p, steps) = (q.into_irreducible()?, 200_000);
        let (n, law) = (p.states(), p.stationary_law()?);
        let counts = counted::<Dense>(n, &path(&p, steps, &mut rng(1)))?;
        let (shares, estimate) =
            (counts.state_frequencies::<F>()?, counts.transition_frequencies::<F>()?);
        let within = |found: F, exact: F, variance: F| {
            (found - exact).abs().as_f64()
                <= SIGMAS * (variance.as_f64() / steps as f64).sqrt() + 1.0 / steps as f64
        };
        for (x, y, exact) in p.table().entries() {
            let indicator = Vec::from_iter((0..n).map(|z| F::lit(f64::from(z == x))));
            assert!(within(shares[x], law[x], p.asymptotic_variance(&indicator)?));
            assert!(within(estimate.get(x, y), exact, exact * (F::lit(1.0) - exact) / law[x]));
        }
        Ok(())
    })
}
