//! Declared structure, absorbing chains and labels.

use regenmc::AnyError;
use regenmc::discrete::{Counts, Error, LabelledCounts, MarkovChain, Observations, RateMatrix};

use crate::chains::{Result, rating_panel, ratings};
use crate::support::*;

fn words(text: &'static str) -> Result<Observations<&'static str>> {
    Observations::from_paths(text.split(',').map(str::split_whitespace))
}

#[test]
fn default_within_ten_years_is_covered() -> Result {
    let risk = |chain: &MarkovChain<&str>| chain.forecast("BBB", 10)?.get("D");
    let truth = risk(&ratings()?)?;
    assert_within([truth], &[0.1255], 4e-4);
    let mut covered = 0;
    for seed in 0..100 {
        let data = Observations::from_paths(rating_panel(1_000, &mut rng(seed))?)?;
        assert_says(data.fit(), "no step leaves \"D\". Does it absorb?");
        let fit = data.absorbing(["D"])?.fit()?.with_draws(99).with_level(0.6).with_seed(seed);
        covered += u64::from(fit.interval(risk)?.contains(truth));
    }
    assert!(matches_rate(covered, 100, 0.6), "{covered}");
    Ok(())
}

/// Dropping the pairs that reach past the end undercounts absorption, and keeping all overcounts it.
#[test]
fn absorbed_paths_go_on_for_as_long_as_they_would_have_been_watched() -> Result {
    // Each of the ways in which a chain that dies with probability ¼ is watched for 2 or 3 steps.
    let ways = ["a z", "a a z", "a a a", "a z", "a a z", "a a a z", "a a a a"];
    let padded = ["a z z", "a a z", "a a a", "a z z z", "a a z z", "a a a z", "a a a a"];
    let mixed = ["a z z", "a a z", "a a a", "a z", "a a z z z z", "a a a z", "a a a a"];
    let weights = [16., 12., 36., 16., 12., 9., 27.];
    for ways in [ways, padded, mixed] {
        let paths = ways.map(str::split_whitespace).into_iter().zip(weights);
        let data = Observations::from_weighted_paths(paths)?;
        for data in [data.at_lag(2)?.absorbing(["z"])?, data.absorbing(["z"])?.at_lag(2)?] {
            assert_close([data.fit()?.probability("a", "z")?], &[7.0 / 16.0], 8.0);
        }
    }
    Ok(())
}

#[test]
fn an_absorbing_chain_can_drop_the_states_in_which_data_merely_end() -> Result {
    let data = words("s a a z, a b c b, a x y y")?.absorbing(["z"])?;
    assert_says(data.fit(), "take the `largest_connected_set`");
    let fit = data.largest_connected_set()?.fit()?;
    assert_eq!(fit.labels(), ["a", "b", "c", "s", "z"]);
    assert_close([fit.hitting_probabilities(["z"])?.get("s")?], &[0.5], 8.0);
    Ok(())
}

#[test]
fn small_rates_keep_their_digits() -> Result {
    let daily = RateMatrix::new([("a", "b", 0.00014), ("b", "a", 0.00125)])?;
    assert!(daily.to_string().contains("-0.00014   0.00014"), "{daily}");
    assert!(format!("{daily:.4}").contains("-0.0001 "), "{daily:.4}");
    let rare = Counts::from_array([[999_860, 140], [1, 1]])?.transition_interval(0, 1, 0.95)?;
    assert_eq!(rare.to_string(), "0.000140 [0.000118, 0.000165]");
    Ok(())
}

#[test]
fn a_prior_respects_the_declarations() -> Result {
    let paths = [vec!["a", "b", "c", "z"], vec!["a", "a", "b"], vec!["b"; 40]];
    let data = Observations::from_paths(paths)?.with_prior(|_, _| 1.0)?.absorbing(["z"])?;
    let data = data.impossible([("a", "c"), ("a", "z"), ("b", "z")])?;
    assert_close([data.fit()?.probability("a", "b")?], &[0.6], 4.0);
    for (lag, to, possible) in [(1, "c", false), (2, "c", true), (2, "z", false), (3, "z", true)] {
        let steps =
            |p: &MarkovChain<&str>| Ok((p.probability("a", to)? > 0.0, p.probability("z", "z")?));
        assert_eq!(data.at_lag(lag)?.fit()?.with_draws(3).draws(steps)?, [(possible, 1.0); 3]);
    }
    let counts = Counts::from_array([[1, 3], [0, 0]])?;
    assert_rows(counts.to_matrix_with_absorbing::<f32>(&[1])?.table(), [[0.25, 0.75], [0.0, 1.0]]);
    let left = counts.to_matrix_with_absorbing::<f32>(&[0]);
    assert_eq!(left, Err(Error::LeftAbsorbing { from: 0, to: 1 }));
    Ok(())
}

/// The closed forms of a fair game between 0 and n (Feller, chapter 14).
#[test]
fn the_gamblers_ruin() -> Result {
    let bets = (1..10).flat_map(|x| [(x, x - 1, 0.5), (x, x + 1, 0.5)]);
    let game = MarkovChain::<usize>::new(bets.chain([(0, 0, 1.0), (10, 10, 1.0)]))?.with_lag(3)?;
    let by_stake = |f: fn(f64) -> f64| Vec::from_iter((0..=10).map(|x| f(x.into())));
    let times = game.absorption_times()?;
    assert_close(times.mean.values(), &by_stake(|x| 3.0 * x * (10.0 - x)), 64.0);
    let variance = by_stake(|x| 3.0 * x * (10.0 - x) * (x * x + (10.0 - x).powi(2) - 2.0));
    assert_close(times.variance.values(), &variance, 64.0);
    let visits = by_stake(|y| 0.6 * y.min(4.0) * (10.0 - y.max(4.0)));
    assert_close(game.expected_visits(4)?.values(), &visits, 64.0);
    assert_close(game.expected_visits(0)?.values(), &[0.0; 11], 0.0);
    assert_close(game.hitting_probabilities([10])?.values(), &by_stake(|x| x / 10.0), 64.0);
    let won = game.given_ending([10])?.absorption_times()?.mean;
    assert_close(won.values(), &by_stake(|x| 100.0 - x * x)[1..], 64.0);
    assert_close([game.forecast(1, 9)?.get(0)?, game.forecasts(9)?.get(1, 0)?], &[0.625; 2], 8.0);

    assert_says(game.forecast(1, 4), "a multiple of 3");
    assert_says(game.given_ending([5]), "go on from 5");
    assert_says(game.stationary_law(), "neither of 0 and 10");
    assert_says(game.reactive_flux([1], [2]), "0 absorbs");
    Ok(())
}

#[test]
fn labels_stay_after_a_connected_set_is_taken() -> Result {
    let mut seen = LabelledCounts::new();
    "away wet dry dry wet wet dry end".split(' ').try_for_each(|label| seen.push(label))?;
    assert_says(seen.observations()?.fit(), "no step leaves \"end\"");
    let data = seen.observations()?.largest_connected_set()?;
    assert_eq!(data.to_string(), "     dry  wet\ndry    1    1\nwet    2    1");
    assert_eq!(format!("{:.2}", data.fit()?), "      dry   wet\ndry  0.50  0.50\nwet  0.67  0.33");
    assert_eq!(data.fit()?.stationary_law()?.to_string(), "dry  0.5714\nwet  0.4286");
    assert_says(data.fit()?.forecast("end", 1), "no state \"end\"; choose among \"dry\", \"wet\"");
    assert_says(data.at_lag(2), "needs the paths");
    assert!(seen.to_string().starts_with("      away  wet  dry  end\naway     0    1"));
    let tiny = fixed::<f64, 2>([[1.0, 1e-20], [0.5, 0.5]])?.to_string();
    assert_eq!(tiny, "        0        1\n0  1.0000  1.0e-20\n1  0.5000   0.5000");
    Ok(())
}

#[test]
fn records_are_sorted_and_split_at_gaps() -> Result {
    let rows = [(7, 5, "b"), (8, 6, "a"), (7, 1, "a"), (7, 4, "b"), (7, 2, "b"), (8, 7, "a")];
    let data = Observations::from_records(rows)?;
    assert!(data.counts().iter().eq(words("a b, b b, a a")?.counts().iter()));
    let repeated = Observations::from_records([rows[0], rows[1], (7, 5, "a")]);
    assert_says(repeated, "rows 0 and 2, counting from 0, both have the id 7 and the time 5");
    let biennial = Observations::from_records([(7, 2000, "a"), (7, 2002, "b")]);
    assert_says(biennial, "divide the times by their spacing");
    Ok(())
}

#[test]
fn bad_input_is_named() -> Result {
    let data = || words("a b c a b a, c c");
    assert_says(data()?.at_lag(2)?.impossible([("c", "a")]), "from \"c\" to \"a\", which is");
    assert_says(data()?.absorbing(["b"]), "\"b\" is declared absorbing");
    assert_says(data()?.at_lag(6), "lag 6 needs a path of more than 6 states");
    assert_says(data()?.at_lag(2)?.fit()?.interval(|_| Ok(1.0)), "interval at lag 2");
    assert_says(data()?.with_prior(|_, _| -1.0), "\"a\" → \"a\" is negative");
    assert_says(words("a z")?.absorbing(["z"])?.reversible().fit(), "\"z\" absorbs");
    assert_says(words("a b c b")?.reversible().fit(), "from \"b\" to \"a\"");
    assert_says(words("a b b")?.fit(), "no step leaves \"b\"");
    assert_says(words("a, b"), "too short");
    assert_says(Observations::from_weighted_paths([(["a", "b"], f64::NAN)]), "path 0");
    assert_says(MarkovChain::new([("a", "a", 0.5)]), "from \"a\" miss a sum");
    assert_says(MarkovChain::from_rows(["a", "a"], &[[0.5; 2]; 2]), "position 1 is a repeat");
    let fit = data()?.fit()?;
    assert_says(fit.committor(["a", "b"], ["b"]), "\"b\" is in both the sets `from` and `to`");
    assert_says(fit.passage_time(["a"], [""; 0]), "the set `to` is empty");
    assert_says(fit.chapman_kolmogorov([["a"], ["a"]], 2), "both the sets 0 and 1");
    assert_says(fit.interval(|_| Ok(f64::NAN)), "NaN");
    assert_eq!(fit.absorption_times(), Err(AnyError::NeverAbsorbed));
    assert_says(fit.with_draws(0).interval(|_| Ok(1.0)), "`draws`");
    Ok(())
}

#[test]
fn likelihoods_choose_the_order() -> Result {
    let fit = words("a a b a b b b a")?.fit()?;
    assert_close([fit.log_likelihood(["a", "b", "b"])?], &[(1.0_f64 / 3.0).ln()], 8.0);
    let first = words("a a b a b b b a")?.orders(1)?.fits[1];
    let exact = (4.0_f64 / 27.0 / 16.0).ln();
    let expected = [exact, 4.0 - 2.0 * exact, 2.0 * 7_f64.ln() - 2.0 * exact];
    assert_close([first.log_likelihood, first.aic, first.bic], &expected, 32.0);
    // The last two of three bits, as a chain of order 0, 1 and 2.
    for (order, ones) in [[0.3; 4], [0.3, 0.6, 0.3, 0.6], [0.3, 0.6, 0.6, 0.3]].iter().enumerate() {
        let steps =
            (0..4).flat_map(|x| [(x, 2 * x % 4, 1.0 - ones[x]), (x, 2 * x % 4 + 1, ones[x])]);
        let bits = MarkovChain::<usize>::new(steps)?.simulate(0, rng(1))?.map(|x| x % 2);
        assert_eq!(Observations::from_paths([bits.take(5_000)])?.orders(3)?.by_bic, order);
    }
    Ok(())
}
