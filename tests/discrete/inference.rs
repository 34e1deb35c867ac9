//! Intervals, posterior draws, the reversible estimate and the tests.

use regenmc::Scalar;
use regenmc::discrete::{
    ChiSquared, Counts, Dense, Error, Fixed, LabelledCounts, Sparse, order_test,
};

use crate::support::*;

in_both_floats! {
    alofi_rainfall, entry_intervals_cover_at_any_count, no_false_certainty, posterior_moments,
    reversible_estimate_of_a_line, reversible_estimate_is_a_fixed_point,
}

/// Daily rain on Alofi (Avery and Henderson 1999): none, 1–5 mm, and more.
const ALOFI: [[u64; 3]; 3] = [[362, 126, 60], [136, 90, 68], [50, 79, 124]];

fn alofi_rainfall<F: Scalar>() -> Outcome {
    let counts = Counts::from_array(ALOFI)?;
    // The law is the one in the manual of R's markovchain package.
    let law = counts.to_matrix::<F>()?.into_irreducible()?.stationary_law()?;
    assert_within(law, &[0.5008871, 0.2693656, 0.2297473], 4e-7);
    let dry = counts.transition_interval(0, 0, F::lit(0.95))?;
    assert_within([dry.estimate], &[0.6605839], 2e-7);
    assert_within([dry.standard_error.unwrap()], &[0.0202], 2.5e-3);
    // From SciPy's `chi2_contingency`.
    let test = counts.independence_test()?;
    assert_within(
        [test.statistic, test.p_value, test.smallest_expected],
        &[190.6124491637805, 3.91459584623297e-40, 58.224657534246575],
        1e-10,
    );
    assert_eq!(test.degrees_of_freedom, 4);
    Ok(())
}

/// The coverage is summed exactly over the binomial law.
fn entry_intervals_cover_at_any_count<F: Scalar>() -> Outcome {
    for (n, most) in [(1, 1.0), (5, 1.0), (30, 0.985), (400, 0.962)] {
        let interval =
            |k| Counts::from_array([[k, n - k], [0, 0]])?.transition_interval(0, 0, F::lit(0.95));
        let intervals = (0..=n).map(interval).collect::<Result<Vec<_>, _>>()?;
        let coverage = |p: f64| {
            let (mut log_mass, mut covered) = (n as f64 * (1.0 - p).ln(), 0.0);
            for (k, interval) in (0..=n).zip(&intervals) {
                covered += if interval.contains(F::lit(p)) { log_mass.exp() } else { 0.0 };
                log_mass += ((n - k) as f64 / (k + 1) as f64 * p / (1.0 - p)).ln();
            }
            covered
        };
        let coverages = Vec::from_iter((1..500).map(|i| coverage(i as f64 / 500.0)));
        assert!(coverages.iter().all(|&coverage| coverage >= 0.95));
        assert!(coverages.iter().sum::<f64>() / 499.0 <= most);
    }
    Ok(())
}

#[test]
fn intervals_cover_along_a_sticky_path() -> Outcome {
    let p = fixed::<f64, 3>([[0.9, 0.08, 0.02], [0.1, 0.85, 0.05], [0.1, 0.1, 0.8]])?
        .into_irreducible()?;
    let (law, later, mut rng) = (p.stationary_law()?, p.then(&p)?.then(&p)?, rng(1));
    let (trials, steps, mut hits) = (2_000, 3_000, [0; 4]);
    for _ in 0..trials {
        let path = path(&p, steps, &mut rng);
        let (counts, mut lagged) =
            (counted::<Fixed<3>>(3, &path)?, Counts::fixed::<3>().with_lag(3)?);
        lagged.add_path(&path)?;
        let share = counts.occupation()?.interval(0, 0.95)?;
        let covered = [
            share.contains(law[0]),
            (share.estimate - law[0]).abs()
                < 1.96 * (law[0] * (1.0 - law[0]) / steps as f64).sqrt(),
            counts.transition_interval(0, 0, 0.95)?.contains(0.9),
            lagged.transition_interval(0, 0, 0.95)?.contains(later.get(0, 0)),
        ];
        hits.iter_mut().zip(covered).for_each(|(hits, covered)| *hits += u64::from(covered));
    }
    let [share, as_if_independent, entry, lagged] =
        hits.map(|hits| matches_rate(hits, trials, 0.95));
    assert!(share && !as_if_independent && entry, "{hits:?}");
    assert!(lagged || hits[3] > hits[2], "{hits:?}");
    Ok(())
}

fn no_false_certainty<F: Scalar>() -> Outcome {
    let (counts, level) = (Counts::from_array([[0, 20], [0, 0]])?, F::lit(0.95));
    let never = counts.transition_interval(0, 0, level)?;
    assert_eq!(never.standard_error, None);
    assert_within([never.lower, never.upper], &[0.0, 1.0 - 0.025_f64.powf(0.05)], 1e-6);
    let unvisited = counts.transition_interval(1, 0, level)?;
    assert_close([unvisited.lower, unvisited.upper], &[0.0, 1.0], 0.0);
    assert!(
        counts.occupation().is_err() && counts.transition_interval(0, 0, F::lit(95.0)).is_err()
    );
    let stuck = Counts::from_array([[20]])?.occupation()?.interval(0, level)?;
    assert!(stuck.standard_error.is_none() && stuck.lower < F::lit(0.9));
    let cycle = Counts::from_array([[0, 10], [9, 0]])?.occupation()?.interval(0, level)?;
    assert!(cycle.contains(F::lit(0.5)));
    Ok(())
}

fn posterior_moments<F: Scalar>() -> Outcome {
    let (counts, draws, mut rng) = (Counts::from_array([[0, 3], [40, 10]])?, 20_000, rng(1));
    // Each first entry is Beta(a, b), so it has moments a(a + 1)…/((a + b)(a + b + 1)…).
    for (x, a, b) in [(0, 0.25, 3.25), (1, 40.25, 10.25)] {
        let moment = |k: i32| (0..k).map(|i| (a + i as f64) / (a + b + i as f64)).product::<f64>();
        let sample = Vec::from_iter(
            (0..draws).map(|_| counts.draw_matrix(F::lit(0.25), &mut rng).unwrap().get(x, 0)),
        );
        for k in [1, 2] {
            let mean = sample.iter().map(|p| p.as_f64().powi(k)).sum::<f64>() / draws as f64;
            let error = ((moment(2 * k) - moment(k).powi(2)) / draws as f64).sqrt();
            assert!((mean - moment(k)).abs() < SIGMAS * error);
        }
    }
    assert_eq!(counts.draw_matrix(F::lit(0.0), &mut rng)?.get(0, 0), F::lit(0.0));
    Counts::fixed::<4>().draw_matrix(F::lit(1e-9), &mut rng)?.into_irreducible()?;
    assert_eq!(
        Counts::fixed::<2>().draw_matrix(F::lit(0.0), &mut rng),
        Err(Error::ZeroRow { row: 0 })
    );
    Ok(())
}

/// Every chain on a line is reversible, so the estimate is P̂, however far from equilibrium.
fn reversible_estimate_of_a_line<F: Scalar>() -> Outcome {
    for (n, up) in [(1, 1), (5, 1_000_000_000_000), (600, 1_000)] {
        let steps = (1..n).flat_map(|x| [(x - 1, x, up), (x, x - 1, 1 + x as u64 % 3)]);
        let counts = Counts::<Sparse>::from_entries(n, steps.chain([(0, 0, 7)]))?;
        let expected = Vec::from_iter(counts.to_matrix::<f64>()?.table().entries().map(|e| e.2));
        let found =
            Vec::from_iter(counts.to_reversible_matrix::<F>()?.table().entries().map(|e| e.2));
        assert_within(found, &expected, (4.0 * F::epsilon().as_f64()).max(1e-11));
    }
    let one_way = Counts::from_array([[1, 1], [0, 1]])?.to_reversible_matrix::<F>();
    assert_eq!(one_way, Err(Error::Reducible { from: 1, to: 0 }));
    Ok(())
}

/// At the maximum, π(x)P(x, y) = (c(x, y) + c(y, x)) / (c(x)/π(x) + c(y)/π(y)).
fn reversible_estimate_is_a_fixed_point<F: Scalar>() -> Outcome {
    for (n, density) in [(3, 0.0), (40, 0.2)] {
        let shape = random_chain::<f64, Dense>(n, density, 1)?;
        let uneven = shape
            .table()
            .entries()
            .map(|(x, y, p)| (x, y, (p * 100.0).ceil() as u64 * (1 << (x % 12))));
        let counts = Counts::<Dense>::from_entries(n, uneven)?;
        let p = counts.to_reversible_matrix::<F>()?;
        assert!(p.is_reversible());
        let law = doubles(p.stationary_law()?);
        let load = |x: usize| counts.departures(x) as f64 / law[x];
        for (x, mass) in law.iter().enumerate() {
            let entry =
                |y| (counts.get(x, y) + counts.get(y, x)) as f64 / (load(x) + load(y)) / mass;
            let tolerance = (16.0 * F::epsilon().as_f64()).max(1e-11);
            assert_within(
                Vec::from_iter((0..n).map(|y| p.get(x, y))),
                &Vec::from_iter((0..n).map(entry)),
                tolerance,
            );
        }
    }
    Ok(())
}

#[test]
fn tests_reject_true_hypotheses_at_their_level_and_false_ones_mostly() -> Outcome {
    let independent = fixed::<f64, 3>([[0.5, 0.3, 0.2]; 3])?;
    let markov = fixed::<f64, 3>([[0.5, 0.5, 0.0], [0.3, 0.3, 0.4], [0.4, 0.2, 0.4]])?;
    let (trials, mut rng, mut rejections) = (1_500, rng(1), [0; 6]);
    for _ in 0..trials {
        let [plain, first, second] =
            [&independent, &markov, &markov].map(|p| path(p, 600, &mut rng));
        let count = |path| counted::<Fixed<3>>(3, path);
        let tests: [ChiSquared; 6] = [
            count(&plain)?.independence_test()?,
            order_test([&first])?,
            count(&first)?.homogeneity_test(&count(&second)?)?,
            count(&first)?.independence_test()?,
            // In two chains taken in turn, each state depends on the one two steps back.
            order_test([first.iter().zip(&second).flat_map(|(x, y)| [x, y])])?,
            count(&first)?.homogeneity_test(&count(&plain)?)?,
        ];
        rejections
            .iter_mut()
            .zip(tests)
            .for_each(|(sum, test)| *sum += u64::from(test.p_value < 0.1));
    }
    assert!(rejections[..3].iter().all(|&sum| matches_rate(sum, trials, 0.1)), "{rejections:?}");
    assert!(rejections[3..].iter().all(|&sum| sum > trials * 9 / 10), "{rejections:?}");
    Ok(())
}

#[test]
fn labelled_paths_are_compared_by_label() -> Outcome {
    let labelled = |text: &str| {
        let mut counts = LabelledCounts::new();
        text.chars().try_for_each(|label| counts.push(label)).map(|()| counts)
    };
    // The same steps, with the labels met in another order.
    let first = labelled("aaabaaaba")?;
    assert_eq!(first.homogeneity_test(&labelled("baaabaaab")?)?.statistic, 0.0);
    // Only the second path has a c.
    let second = labelled("cabacaab")?;
    let expected = Counts::from_array([[4, 2, 0], [2, 0, 0], [0, 0, 0]])?
        .homogeneity_test(&Counts::from_array([[1, 2, 1], [1, 0, 0], [2, 0, 0]])?)?;
    assert_eq!(first.homogeneity_test(&second)?, expected);
    let mut lagged = LabelledCounts::new().with_lag(2)?;
    "cabacaab".chars().try_for_each(|label| lagged.push(label))?;
    let refusal = Err(Error::LagMismatch { expected: 1, found: 2 });
    assert_eq!(
        (first.homogeneity_test(&lagged), lagged.homogeneity_test(&first)),
        (refusal, refusal)
    );
    Ok(())
}

#[test]
fn tests_refuse_data_that_cannot_decide() -> Outcome {
    assert_eq!(order_test([[0, 1], [1, 0]]), Err(Error::PathTooShort { needed: 3 }));
    assert_eq!(order_test([[0, 1, 0, 1, 0]]), Err(Error::NothingToTest));
    let lagged = Counts::from_array(ALOFI)?.with_lag(2)?;
    assert_eq!(lagged.independence_test(), Err(Error::LagMismatch { expected: 1, found: 2 }));
    Ok(())
}
