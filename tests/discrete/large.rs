//! Sparse chains too large to be made dense.

use rand::RngExt;
use rand::seq::SliceRandom;
use regenmc::Scalar;
use regenmc::discrete::{Dense, Error, Irreducible, Matrix, Sparse};

use crate::support::*;

in_both_floats!(sparse_agrees_with_dense, grid, nearly_split_halves, steps_into_a_hub);

type Walk<F> = Matrix<F, Sparse, Irreducible>;

/// A walk on a weighted graph, and its law, which follows the degrees.
fn walk<F: Scalar>(
    n: usize,
    links: impl Iterator<Item = (usize, usize, f64)>,
) -> Result<(Walk<F>, Vec<f64>), Error> {
    let flows = Vec::from_iter(links.flat_map(|(x, y, w)| [(x, y, w), (y, x, w)]));
    let mut degrees = vec![0.0; n];
    flows.iter().for_each(|&(x, _, w)| degrees[x] += w);
    Ok((scaled(n, flows)?.into_irreducible()?, to_law(degrees)))
}

/// A cycle and two random matchings on the states from `first`: a graph that mixes fast.
fn expander(first: usize, n: usize) -> impl Iterator<Item = (usize, usize, f64)> {
    let (mut rng, mut others) = (rng(first as u64), Vec::from_iter((0..2 * n).map(|i| i % n)));
    others.shuffle(&mut rng);
    let links = others.into_iter().enumerate().chain((0..n).map(move |x| (x, (x + 1) % n)));
    links.map(move |(x, y)| (first + x % n, first + y, rng.random_range(0.5..1.0)))
}

#[test]
fn classes_of_a_path_of_a_million_states() -> Outcome {
    let n = 1_000_000;
    let onward = scaled::<f32, Sparse>(n, (0..n).map(|x| (x, (x + 1).min(n - 1), 1.0)))?;
    assert_eq!(onward.classes().count(), n);
    assert_eq!(onward.stationary_laws()?.count(), 1);
    let cycle = scaled::<f32, Sparse>(n, (0..n).map(|x| (x, (x + 1) % n, 1.0)))?;
    assert_eq!(cycle.into_irreducible()?.period(), n);
    Ok(())
}

#[test]
fn a_long_line_is_solved_exactly() -> Outcome {
    let n = 30_000;
    let (p, law) = walk::<f64>(n, (1..n).map(|x| (x - 1, x, 1.0)))?;
    assert_close(p.stationary_law()?, &law, n as f64);
    let times = Vec::from_iter((0..n).map(|x| (x * (2 * (n - 1) - x)) as f64));
    assert_close(p.mean_passage_times(&[0])?, &times, n as f64);
    Ok(())
}

fn star<F: Scalar>(n: usize) -> Result<(Walk<F>, Vec<f64>), Error> {
    walk(n, (1..n).map(|x| (0, x, 1.0)))
}

fn steps_into_a_hub<F: Scalar>() -> Outcome {
    let (p, law) = star::<F>(100_000)?;
    assert_close(p.law_after(&floats(&law), 1)?, &law, 32.0);
    let n = p.states();
    let reset = scaled::<F, Sparse>(n, (0..n).flat_map(|x| [(x, 0, 0.3), (x, 1, 0.7)]))?;
    assert_close([p.then(&reset)?.get(0, 0)], &[0.3], 32.0);
    Ok(())
}

#[test]
fn passage_through_a_hub_keeps_single_precision() -> Outcome {
    let n = 100_000;
    // From the hub, each try at one leaf fails in two steps or succeeds in one.
    assert_close([star::<f32>(n)?.0.mean_passage_times(&[1])?[0]], &[(2 * n - 3) as f64], 32.0);
    Ok(())
}

/// Elimination would fill this chain in, so these results come from iteration.
#[test]
fn a_large_expander_is_iterated() -> Outcome {
    let n = 30_000;
    let (p, law) = walk::<f64>(n, expander(0, n))?;
    assert_within(p.stationary_law()?, &law, 1e-10);
    let times = p.mean_passage_times(&[0])?;
    let back: f64 = p.table().row(0).map(|(y, p)| p * times[y]).sum();
    assert_within([1.0 + back], &[1.0 / law[0]], 1e-10);
    Ok(())
}

fn sparse_agrees_with_dense<F: Scalar>() -> Outcome {
    let tolerance = (64.0 * F::epsilon().as_f64()).max(1e-10);
    // The thinner chain is eliminated, and the other iterated.
    for density in [0.002, 0.02] {
        let sparse = random_chain::<F, Sparse>(400, density, 1)?.into_irreducible()?;
        let dense = sparse.to_storage::<Dense>()?;
        let f = Vec::from_iter((0..400).map(|x| F::from_count(x % 5)));
        assert_within(sparse.stationary_law()?, &doubles(dense.stationary_law()?), tolerance);
        let times = doubles(dense.mean_passage_times(&[3, 7])?);
        assert_within(sparse.mean_passage_times(&[3, 7])?, &times, tolerance);
        let variance = dense.asymptotic_variance(&f)?.as_f64();
        assert_within([sparse.asymptotic_variance(&f)?], &[variance], tolerance);

        let stop = |(x, y, p): (usize, usize, F)| (x, if x < 2 { x } else { y }, p.as_f64());
        let sparse = scaled::<F, Sparse>(400, sparse.table().entries().map(stop))?;
        let ends = doubles(sparse.to_storage::<Dense>()?.absorption_probabilities(1)?);
        assert_within(sparse.absorption_probabilities(1)?, &ends, tolerance);
    }
    Ok(())
}

fn grid<F: Scalar>() -> Outcome {
    let (side, mut rng) = (40, rng(1));
    let links =
        (0..side * side).flat_map(|x| [(x, x + 1), (x, x + side)]).filter(|l| l.1 < side * side);
    let (p, law) = walk::<F>(side * side, links.map(|(x, y)| (x, y, rng.random_range(0.1..1.0))))?;
    assert_close(p.stationary_law()?, &law, 100.0);
    Ok(())
}

/// Any share between the halves has a residual near 10⁻²⁰, so a residual alone would mislead.
fn nearly_split_halves<F: Scalar>() -> Outcome {
    let heavy = expander(300, 300).map(|(x, y, w)| (x, y, 9.0 * w));
    let (p, law) = walk::<F>(600, expander(0, 300).chain(heavy).chain([(0, 300, 1e-20)]))?;
    assert_close(p.stationary_law()?, &law, 100.0);
    Ok(())
}

#[test]
fn a_chain_beyond_both_methods_is_an_error() -> Outcome {
    let n = 25_000;
    let (p, law) = walk::<f64>(2 * n, expander(0, n).chain(expander(n, n)).chain([(0, n, 1e-20)]))?;
    assert!(matches!(p.stationary_law(), Err(Error::NotConverged { .. })));
    assert_close(p.into_reversible()?.stationary_law()?, &law, 100.0);
    Ok(())
}

/// Elimination would fill this chain in, though each state has only two ways out.
#[test]
fn a_cycle_with_random_jumps_takes_little_memory() -> Outcome {
    let (n, mut rng) = (30_000, rng(1));
    for jump in [0.3, 1e-4] {
        let steps = |x| [(x, (x + 1) % n, 0.5), (x, x, 0.2), (x, rng.random_range(0..n), jump)];
        let p = scaled::<f64, Sparse>(n, (0..n).flat_map(steps))?.into_irreducible()?;
        let mut law = Ok(Vec::new());
        let memory = allocation_counter::measure(|| law = p.stationary_law());
        assert!(memory.bytes_max < 300 * n as u64, "{memory:?}");
        let law = law?;
        assert_within(p.law_after(&law, 1)?, &law, 1e-10);
    }
    Ok(())
}
