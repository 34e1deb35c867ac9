//! Classes, laws and times against closed forms.

use rand::seq::SliceRandom;
use regenmc::Scalar;
use regenmc::discrete::{Dense, Error, Fixed, Matrix, Sparse, Storage};

use crate::support::*;

in_both_floats! {
    not_unique, nearly_split, transient_states, classes_match_reachability, stiff_chain,
    wells_behind_a_barrier_that_underflows, blocks_balance_every_state, gamblers_ruin,
    passage_times, two_states, reversal, mixing_time_matches_stepping, bad_arguments,
}

fn not_unique<F: Scalar>() -> Outcome {
    let p = Matrix::<F, Fixed<2>>::identity(2)?;
    assert!(p.stationary_laws()?.map(doubles).eq([[1.0, 0.0], [0.0, 1.0]]));
    assert_eq!(p.into_irreducible(), Err(Error::Reducible { from: 0, to: 1 }));
    Ok(())
}

fn nearly_split<F: Scalar>() -> Outcome {
    let p = fixed::<F, 2>([[1.0, 1e-20], [2e-20, 1.0]])?.into_irreducible()?;
    assert_close(p.stationary_law()?, &[2.0 / 3.0, 1.0 / 3.0], 4.0);
    assert_close(p.mean_passage_times(&[1])?, &[1e20, 0.0], 4.0);
    let moved = -(-3e-20 * u64::MAX as f64).exp_m1() / 3.0;
    assert_close(p.law_after(&floats(&[1.0, 0.0]), u64::MAX)?, &[1.0 - moved, moved], 64.0);
    assert_close([p.asymptotic_variance(&floats(&[0.0, 1.0]))?], &[4.0 / 27.0 * 1e20], 8.0);
    assert_eq!(
        p.into_aperiodic()?.mixing_time(F::lit(0.25)),
        Err(Error::Unresolved { what: "mixing time" })
    );
    Ok(())
}

fn transient_states<F: Scalar>() -> Outcome {
    let p = fixed::<F, 3>([[0.0, 1.0, 0.0], [0.9, 0.0, 0.1], [0.0, 0.0, 1.0]])?;
    let classes = p.classes();
    let found = classes.iter().map(|c| (Vec::from_iter(c.states()), c.is_closed(), c.period()));
    assert!(found.eq([(vec![0, 1], false, Some(2)), (vec![2], true, Some(1))]));
    assert!(p.stationary_laws()?.map(doubles).eq([[0.0, 0.0, 1.0]]));
    assert_close(p.absorption_probabilities(2)?, &[1.0; 3], 0.0);
    assert_close(p.mean_passage_times(&[2])?, &[20.0, 19.0, 0.0], 8.0);
    assert_close(p.mean_passage_times(&[1])?, &[1.0, 0.0, f64::INFINITY], 0.0);
    assert_close(p.mean_passage_times(&[0])?, &[0.0, f64::INFINITY, f64::INFINITY], 0.0);
    assert_eq!(p.into_irreducible(), Err(Error::Reducible { from: 2, to: 0 }));
    Ok(())
}

/// Compares with the definitions, on the powers of small random graphs.
fn classes_match_reachability<F: Scalar>() -> Outcome {
    use rand::RngExt;
    let (n, mut rng) = (8, rng(1));
    for _ in 0..500 {
        let steps = Vec::from_iter((0..n + 4).map(|i| (i % n, rng.random_range(0..n), 1.0)));
        let p = scaled::<F, Dense>(n, steps)?;
        let powers =
            Vec::from_iter(std::iter::successors(Some(p.clone()), |q| q.then(&p).ok()).take(3 * n));
        let leads = |x, y| x == y || powers.iter().any(|q| q.get(x, y) > F::lit(0.0));
        for class in p.classes().iter() {
            let x = class.states().next().unwrap();
            assert!(class.states().eq((0..n).filter(|&y| leads(x, y) && leads(y, x))));
            assert_eq!(class.is_closed(), (0..n).all(|y| !leads(x, y) || leads(y, x)));
            let returns =
                Vec::from_iter((1..=3 * n).filter(|k| powers[k - 1].get(x, x) > F::lit(0.0)));
            let divisor =
                (1..=n).rfind(|d| !returns.is_empty() && returns.iter().all(|k| k % d == 0));
            assert_eq!(class.period(), divisor);
        }
        assert_eq!(p.classes().iter().flat_map(|class| class.states()).count(), n);
    }
    Ok(())
}

/// The law of a birth–death chain, with its states in three orders and by every method.
fn check_birth_death<F: Scalar, S: Storage>(
    expected: &[f64],
    rates: impl Fn(usize) -> (f64, f64) + Copy,
) -> Outcome {
    let n = expected.len();
    let mut shuffled = Vec::from_iter(0..n);
    shuffled.shuffle(&mut rng(1));
    for order in [(0..n).collect(), (0..n).rev().collect(), shuffled] {
        let p = birth_death::<F, S>(&order, rates)?.into_irreducible()?;
        for law in [p.stationary_law()?, p.into_reversible()?.stationary_law()?] {
            // Each rate is rounded once, and an entry is a product of up to n ratios.
            assert_close(Vec::from_iter(order.iter().map(|&x| law[x])), expected, n as f64);
        }
    }
    Ok(())
}

fn stiff_chain<F: Scalar>() -> Outcome {
    let expected = to_law((0..50).map(|i| 2e-6_f64.powi(i)));
    check_birth_death::<F, Fixed<50>>(&expected, |_| (1e-6, 0.5))?;
    check_birth_death::<F, Dense>(&expected, |_| (1e-6, 0.5))?;
    check_birth_death::<F, Sparse>(&expected, |_| (1e-6, 0.5))
}

/// The middle state has probability 10⁻⁸⁵⁵, and yet it decides how the wells share the mass.
fn wells_behind_a_barrier_that_underflows<F: Scalar>() -> Outcome {
    let rates = |i: usize| (if i < 150 { 1e-6 } else { 0.5 }, if i > 150 { 1e-6 } else { 0.5 });
    let expected = to_law((0..=300).map(|i| 2e-6_f64.powi(i.min(300 - i))));
    check_birth_death::<F, Dense>(&expected, rates)?;
    check_birth_death::<F, Sparse>(&expected, rates)?;

    let trap = |i: usize| (rates(i).1, rates(i).0);
    let p = birth_death::<F, Dense>(&Vec::from_iter(0..=300), |i| {
        if i % 300 == 0 { (0.0, 0.0) } else { trap(i) }
    })?;
    assert_close([p.absorption_probabilities(0)?[150]], &[0.5], 300.0);
    assert!(matches!(p.mean_passage_times(&[0, 300]), Err(Error::Overflow { .. })));
    Ok(())
}

fn blocks_balance_every_state<F: Scalar>() -> Outcome {
    for n in [1, 2, 16, 17, 33, 100, 421] {
        let p = random_chain::<F, Dense>(n, 0.3, n as u64)?.into_irreducible()?;
        let law = p.stationary_law()?;
        assert_close(p.law_after(&law, 1)?, &doubles(&law), 32.0);
        let uniform = floats(&vec![1.0 / n as f64; n]);
        assert_close(p.law_after(&uniform, 1 << 50)?, &doubles(&law), 32.0);
        // Kac: the return time is one step, and then the passage back.
        let back = p.mean_passage_times(&[n / 2])?;
        let kac: f64 = p.table().row(n / 2).map(|(y, p)| p.as_f64() * back[y].as_f64()).sum();
        assert_close([p.mean_return_times()?[n / 2]], &[1.0 + kac], 32.0);
    }
    Ok(())
}

fn gamblers_ruin<F: Scalar>() -> Outcome {
    let rates = |i: usize| if i.is_multiple_of(40) { (0.0, 0.0) } else { (0.25, 0.75) };
    let p = birth_death::<F, Sparse>(&Vec::from_iter(0..=40), rates)?;
    let wins = Vec::from_iter((0..=40).map(|i| (3_f64.powi(i) - 1.0) / (3_f64.powi(40) - 1.0)));
    assert_close(p.hitting_probabilities(&[40])?, &wins, 40.0);
    let lengths = Vec::from_iter((0..=40).map(|i| 2.0 * (i as f64 - 40.0 * wins[i])));
    assert_close(p.mean_passage_times(&[0, 40])?, &lengths, 40.0);
    Ok(())
}

fn passage_times<F: Scalar>() -> Outcome {
    let ring = scaled::<F, Fixed<7>>(
        7,
        (0..7).flat_map(|x| [(x, (x + 1) % 7, 1.0), (x, (x + 6) % 7, 1.0)]),
    )?;
    assert_close(ring.mean_passage_times(&[0])?, &[0.0, 6.0, 10.0, 12.0, 12.0, 10.0, 6.0], 8.0);
    assert_close(ring.into_irreducible()?.mean_return_times()?, &[7.0; 7], 8.0);
    Ok(())
}

/// With rates a and b, the second eigenvalue is λ = 1 − a − b, and everything has a closed form.
fn two_states<F: Scalar>() -> Outcome {
    for (a, b) in [(0.125, 0.25), (1.0, 1.0), (1e-6, 3e-6)] {
        let p = fixed::<F, 2>([[1.0 - a, a], [b, 1.0 - b]])?.into_irreducible()?;
        let variance = a * b * (2.0 - a - b) / (a + b).powi(3);
        assert_close([p.asymptotic_variance(&floats(&[1e4, 1e4 + 1.0]))?], &[variance], 8.0);
        let steps = (2.0 / (a + b)) as u64;
        let decay = if a == 1.0 { -1.0 } else { (steps as f64 * (-a - b).ln_1p()).exp() };
        let moved = a / (a + b) * (1.0 - decay);
        assert_close(p.law_after(&floats(&[1.0, 0.0]), steps)?, &[1.0 - moved, moved], 32.0);
        assert_close(
            [p.distance_after(&floats(&[1.0, 0.0]), steps)?],
            &[a / (a + b) * decay.abs()],
            256.0,
        );
    }
    let swap = fixed::<F, 2>([[0.0, 1.0], [1.0, 0.0]])?;
    assert_close(swap.law_after(&floats(&[1.0, 0.0]), u64::MAX)?, &[0.0, 1.0], 0.0);
    Ok(())
}

fn reversal<F: Scalar>() -> Outcome {
    let turning = fixed::<F, 3>([[0.0, 0.75, 0.25], [0.25, 0.0, 0.75], [0.75, 0.25, 0.0]])?
        .into_irreducible()?;
    assert!(!turning.is_reversible());
    assert_eq!(turning.into_reversible(), Err(Error::Unbalanced { from: 1, to: 2 }));
    let p =
        fixed::<F, 3>([[0.5, 0.5, 0.0], [0.0, 0.75, 0.25], [1.0, 0.0, 0.0]])?.into_irreducible()?;
    assert_rows(p.time_reversal()?.table(), [[0.5, 0.0, 0.5], [0.25, 0.75, 0.0], [0.0, 1.0, 0.0]]);
    assert_eq!(p.into_reversible(), Err(Error::OneWay { from: 0, to: 1 }));
    Ok(())
}

fn mixing_time_matches_stepping<F: Scalar>() -> Outcome {
    for n in 1..20 {
        let p = birth_death::<F, Sparse>(&Vec::from_iter(0..n), |_| (0.25, 0.2))?;
        let p = p.into_irreducible()?.into_aperiodic()?;
        let start = |x| Vec::from_iter((0..n).map(|y| F::lit(f64::from(x == y))));
        let mixed =
            |steps| (0..n).all(|x| p.distance_after(&start(x), steps).unwrap() <= F::lit(0.1));
        let time = p.mixing_time(F::lit(0.1))?;
        assert!(mixed(time) && (time == 0 || !mixed(time - 1)), "{n} states, {time} steps");
    }
    Ok(())
}

fn bad_arguments<F: Scalar>() -> Outcome {
    let p = fixed::<F, 2>([[0.5; 2]; 2])?.into_irreducible()?.into_aperiodic()?;
    assert_eq!(
        p.mean_passage_times(&[0, 2]),
        Err(Error::StateOutOfRange { position: 1, states: 2 })
    );
    assert!(matches!(p.hitting_probabilities(&[]), Err(Error::Parameter { .. })));
    assert_eq!(p.law_after(&floats(&[1.5, -0.5]), 1), Err(Error::BadValue { state: 1 }));
    assert_eq!(p.law_after(&floats(&[1.0, 1.0]), 1), Err(Error::LawSum { excess: 1.0 }));
    assert_eq!(p.asymptotic_variance(&floats(&[0.0, f64::NAN])), Err(Error::BadValue { state: 1 }));
    assert!([0.0, 1.0, 1e-30, f64::NAN].iter().all(|&bad| p.mixing_time(F::lit(bad)).is_err()));
    Ok(())
}

#[test]
fn another_float_works() -> Outcome {
    use twofloat::TwoFloat;
    let p = fixed::<TwoFloat, 2>([[0.75, 0.25], [0.5, 0.5]])?.into_irreducible()?;
    assert_close(p.stationary_law()?, &[2.0 / 3.0, 1.0 / 3.0], 1.0);
    assert_close(p.mean_passage_times(&[1])?, &[4.0, 0.0], 1.0);
    Ok(())
}
