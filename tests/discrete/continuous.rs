//! Generators, and their estimate from visits.

use regenmc::discrete::{Panel, RateMatrix};

use crate::chains::{DISEASE, NO_JUMP, Result, visits};
use crate::support::*;

#[test]
fn two_states_at_any_scale() -> Result {
    for (a, b) in [(0.5, 1.5), (1e-9, 1e6), (0.25, 0.0)] {
        let q = RateMatrix::<usize>::from_rows(0..2, &[[-a, a], [b, 0.0]])?;
        assert_close(q.stationary_law()?.values(), &[b / (a + b), a / (a + b)], 8.0);
        assert_close([q.passage_times([1])?.get(0)?, q.rate(1, 1)?], &[1.0 / a, -b], 8.0);
        for time in [0.0, 1e-12, 0.7, 30.0, 1e300] {
            let exact = -a / (a + b) * f64::exp_m1(-(a + b) * time);
            assert_close([q.forecast(0, time)?.get(1)?], &[exact], 64.0);
        }
    }
    assert_says(RateMatrix::<usize>::new([(0, 1, 1.0), (0, 0, -2.0)]), "from 0 do not sum to 0");
    assert_says(RateMatrix::<usize>::new([(0, 1, -1.0)]), "0 → 1 is negative");
    Ok(())
}

#[test]
fn a_known_generator_is_recovered() -> Result {
    let rows = visits(1_000, &mut rng(1));
    let panel = Panel::from_records(rows.iter().rev().copied())?;
    assert_says(panel.fit(), "no visit follows one in 3. Does it absorb?");
    let fit = panel.clone().absorbing([3])?.impossible(NO_JUMP)?.fit()?;
    for (from, to, rate) in DISEASE {
        let found = fit.interval(|q| q.rate(from, to))?;
        let error = found.standard_error.unwrap();
        assert!((found.estimate - rate).abs() < SIGMAS * error && error < rate / 4.0, "{found}");
    }
    let mut direct = 0.0;
    for pair in rows.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        direct += fit.forecast(pair[0].2, pair[1].1 - pair[0].1)?.get(pair[1].2)?.ln();
    }
    assert_within([fit.log_likelihood()], &[direct], 1e-9);
    assert!(panel.clone().absorbing([3])?.fit()?.log_likelihood() >= direct - 1e-6);
    assert_says(panel.absorbing([3])?.impossible([(0, 1), (0, 2)]), "declared impossible");
    Ok(())
}

#[test]
fn even_visits_give_the_logarithm_of_the_frequencies() -> Result {
    let panel = |counts: [usize; 4]| {
        let pairs = (0..4).flat_map(|i| vec![[i / 2, i % 2]; counts[i]]).enumerate();
        Panel::from_records(pairs.flat_map(|(id, [x, y])| vec![(id, 1.0, x), (id, 3.0, y)]))
    };
    let (fit, total) = (panel([80, 20, 30, 70])?.fit()?, 2_f64.ln() / 2.0);
    assert_within([fit.rate(0, 1)?, fit.rate(1, 0)?], &[0.4 * total, 0.6 * total], 1e-6);
    // By the rule of three, for the time of about 160 that is spent in state 1.
    let unseen = panel([80, 20, 0, 70])?.fit()?.interval(|q| q.rate(1, 0))?;
    assert_within([unseen.estimate, unseen.lower, unseen.upper], &[0.0, 0.0, 3.0 / 160.0], 0.3);
    // No generator makes a change likelier than not, so the likelihood rises without end.
    assert_says(panel([40, 60, 60, 40])?.fit(), "do not determine the rate");
    assert_says(Panel::from_records(vec![(0, 0.0, 0_usize), (0, f64::NAN, 1)]), "row 1");
    Ok(())
}
