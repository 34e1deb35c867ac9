//! Markov state models against closed forms.

use regenmc::discrete::{MarkovChain, Observations};

use crate::chains::Result;
use crate::support::*;

/// Steps around a ring of `n` states, and else stays.
fn ring(n: usize, forth: f64, back: f64) -> Result<MarkovChain<usize>> {
    let steps =
        |x| [(x, (x + 1) % n, forth), (x, (x + n - 1) % n, back), (x, x, 1.0 - forth - back)];
    MarkovChain::new((0..n).flat_map(steps))
}

#[test]
fn the_flux_around_a_ring() -> Result {
    let chain = ring(4, 0.3, 0.1)?.with_lag(5)?;
    let flux = chain.reactive_flux([0], [2])?;
    assert_close(chain.committor([0], [2])?.values(), &[0.0, 0.75, 1.0, 0.25], 8.0);
    assert_close(flux.backward_committor.values(), &[1.0, 0.75, 0.0, 0.25], 8.0);
    let (forth, back) = (0.25 * 0.3 * 0.75 / 5.0, 0.25 * 0.1 * 0.25 / 5.0);
    assert_close([flux.net.get(1, 2)?, flux.net.get(0, 3)?], &[forth, back], 8.0);
    // One reactive path is made in each round trip.
    let round_trip = chain.passage_time([0], [2])? + chain.passage_time([2], [0])?;
    assert_close([flux.total, flux.rate], &[1.0 / round_trip, 2.0 * (forth + back)], 16.0);
    let uneven = MarkovChain::<usize>::from_rows(
        0..3,
        &[[0.0, 1.0, 0.0], [0.5, 0.0, 0.5], [0.0, 1.0, 0.0]],
    )?;
    assert_close([uneven.passage_time(0..2, [2])?], &[(4.0 + 2.0 * 3.0) / 3.0], 8.0);
    Ok(())
}

#[test]
fn the_chapman_kolmogorov_test_sees_a_hidden_state() -> Result {
    let hidden = MarkovChain::<usize>::from_rows(
        0..3,
        &[[0.5, 0.5, 0.0], [0.48, 0.5, 0.02], [0.0, 0.02, 0.98]],
    )?;
    for (lumping, markov) in [([0, 1, 2], true), ([0, 1, 1], false)] {
        let path = hidden.simulate(0, rng(1))?.take(20_000).map(|x| lumping[x]);
        let fit = Observations::from_paths([path])?.at_lag(2)?.fit()?.with_draws(100);
        let test = fit.chapman_kolmogorov([[0], [1]], 3)?;
        assert_eq!((test.passes(), test.comparisons[11].steps), (markov, 6), "{test}");
        #[cfg(feature = "plot")]
        assert_eq!(
            regenmc::output::Plot::chapman_kolmogorov(&test)
                .unwrap()
                .svg()
                .matches("<circle")
                .count(),
            24
        );
    }
    Ok(())
}

#[cfg(feature = "faer")]
mod spectra {
    use std::f64::consts::TAU;

    use super::*;

    /// A small ring is solved whole, and a large one by its inverse. Eigenvalues come in pairs.
    #[test]
    fn the_modes_of_a_ring() -> Result {
        for (n, forth, back) in [(7, 0.2, 0.2), (7, 0.3, 0.1), (5_000, 0.2, 0.2), (5_000, 0.3, 0.1)]
        {
            let chain = ring(n, forth, back)?.with_lag(10)?;
            let modes = chain.modes(3)?;
            for (mode, wave) in modes.iter().zip([1.0, 1.0, 2.0]) {
                let angle = TAU * wave / n as f64;
                let (rate, turn) =
                    (0.8 * (angle / 2.0).sin().powi(2), (forth - back) * angle.sin());
                let timescale = -20.0 / (rate * (rate - 2.0) + turn * turn).ln_1p();
                assert_within([mode.timescale, mode.eigenvalue.1.abs()], &[timescale, turn], 1e-6);
            }
            let step = |mode: usize, x: usize| {
                let right = modes[mode].right.values();
                chain.matrix().table().row(x).map(|(y, p)| p * right[y]).sum::<f64>()
            };
            let [(re, im), (a, b)] =
                [modes[0].eigenvalue, (modes[0].right.get(2)?, modes[1].right.get(2)?)];
            assert!((step(0, 2) - (re * a - im * b)).abs() < 1e-9);
            for (i, j) in [(0, 0), (0, 1), (2, 2), (2, 0)] {
                let terms = modes[i].left.values().iter().zip(modes[j].right.values());
                assert!((terms.map(|(l, r)| l * r).sum::<f64>() - f64::from(i == j)).abs() < 1e-6);
            }
        }
        Ok(())
    }

    /// The product of a slow chain among wells and a fast one within them has exact sets.
    #[test]
    fn wells_are_found_with_their_chain() -> Result {
        let wells = [[0.98, 0.02, 0.0], [0.01, 0.96, 0.03], [0.0, 0.01, 0.99]];
        let slow = MarkovChain::<usize>::from_rows(0..3, &wells)?;
        for size in [2, 60] {
            let cells = (0..3 * size).flat_map(|x| (0..3 * size).map(move |y| (x, y)));
            let weight =
                |x: usize, y: usize| wells[x % 3][y % 3] / (1 + (x / 3 + y / 3) % size) as f64;
            let chain = MarkovChain::normalized(cells.map(|(x, y)| (x, y, weight(x, y))))?;
            assert_within(chain.timescales(2)?, &slow.timescales(2)?, 1e-9);
            let found = chain.metastable_sets(3)?;
            assert!(found.sets[1].iter().copied().eq((1..3 * size).step_by(3)));
            assert_within(&found.weights, slow.stationary_law()?.values(), 1e-6);
            let coarse = found.coarse()?;
            assert!((0..9)
                    .all(|i| (coarse.matrix().get(i / 3, i % 3) - wells[i / 3][i % 3]).abs()
                        < 1e-6)
            );
        }
        assert_says(ring(5, 0.3, 0.1)?.metastable_sets(2), "needs a reversible chain");
        assert_says(ring(4, 0.5, 0.5)?.timescales(1), "period 2");
        assert_says(slow.timescales(3), "below the number of states");
        Ok(())
    }

    #[test]
    fn timescales_of_a_markov_chain_do_not_depend_on_the_lag() -> Result {
        let well = crate::chains::double_well(12)?;
        let data =
            Observations::from_paths([well.simulate(2, rng(1))?.take(200_000)])?.reversible();
        let (scan, exact) = (data.implied_timescales([20, 1, 5], 1)?, well.timescales(1)?[0]);
        // A two-state chain gives the relative error √(2t/n).
        assert_within(scan.timescales.concat(), &[exact; 3], SIGMAS * (2.0 * exact / 2e5).sqrt());
        #[cfg(feature = "plot")]
        assert_eq!(
            regenmc::output::Plot::timescales(&scan).unwrap().svg().matches("<circle").count(),
            3
        );
        Ok(())
    }
}
