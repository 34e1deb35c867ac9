//! Eigenvalues against closed forms.
#![cfg(feature = "faer")]

#[macro_use]
#[path = "discrete/support.rs"]
#[allow(dead_code, reason = "the other tests of discrete chains use the rest")]
mod support;

use std::f64::consts::{PI, TAU};

use regenmc::Scalar;
use regenmc::discrete::{Dense, Error, Irreducible, Matrix, Sparse};

use crate::support::*;

in_both_floats!(
    two_states,
    a_drifting_line,
    a_turning_ring,
    a_gap_below_rounding_is_refused,
    a_queue_with_resets,
    success_runs,
    a_nearly_periodic_ring,
);

/// The chain with these steps `(to, probability)` from each state.
fn chain<F: Scalar, const K: usize>(
    n: usize,
    steps: impl Fn(usize) -> [(usize, f64); K],
) -> Result<Matrix<F, Sparse, Irreducible>, Error> {
    let row = |x| steps(x).map(|(y, p)| (x, y.min(n - 1), F::lit(p)));
    Matrix::sparse(n, (0..n).flat_map(row))?.into_irreducible()
}

fn two_states<F: Scalar>() -> Outcome {
    for (a, b, gap) in [(0.125, 0.25, 0.375), (1.0, 0.75, 0.25), (1e-20, 2e-20, 3e-20)] {
        let p =
            fixed::<F, 2>([[1.0 - a, a], [b, 1.0 - b]])?.into_irreducible()?.into_aperiodic()?;
        assert_close([p.spectral_gap()?, p.relaxation_time()?], &[gap, 1.0 / gap], 16.0);
    }
    let swap = fixed::<F, 2>([[0.0, 1.0], [1.0, 0.0]])?.into_irreducible()?;
    assert_close([swap.spectral_gap()?], &[0.0], 0.0);
    assert_close(Vec::from_iter(swap.eigenvalues()?.iter().map(|z| z.0)), &[1.0, -1.0], 4.0);
    assert_close([fixed::<F, 1>([[1.0]])?.into_irreducible()?.spectral_gap()?], &[1.0], 0.0);
    Ok(())
}

/// So far from symmetric that a general solver would lose every digit.
fn a_drifting_line<F: Scalar>() -> Outcome {
    let p =
        birth_death::<F, Sparse>(&Vec::from_iter(0..60), |_| (1e-3, 0.5))?.into_irreducible()?;
    let gap = 0.501 - 2.0 * 5e-4_f64.sqrt() * (PI / 60.0).cos();
    assert_close([p.spectral_gap()?], &[gap], 64.0);
    Ok(())
}

fn a_turning_ring<F: Scalar>() -> Outcome {
    let p = scaled::<F, Dense>(9, (0..9).flat_map(|x| [(x, x, 1.0), (x, (x + 1) % 9, 1.0)]))?
        .into_irreducible()?;
    assert_close([p.spectral_gap()?], &[1.0 - (PI / 9.0).cos()], 256.0);
    let (re, im) = p.eigenvalues()?[1];
    assert_close([re, im.abs()], &[(1.0 + (TAU / 9.0).cos()) / 2.0, (TAU / 9.0).sin() / 2.0], 64.0);
    Ok(())
}

fn a_gap_below_rounding_is_refused<F: Scalar>() -> Outcome {
    let rates = |i| [(0.5, 0.0), (1e-20, 0.5), (0.5, 1e-20), (0.0, 0.5)][i];
    let p = birth_death::<F, Dense>(&[0, 1, 2, 3], rates)?.into_irreducible()?;
    assert_eq!(p.spectral_gap(), Err(Error::Unresolved { what: "spectral gap" }));
    Ok(())
}

fn a_queue_with_resets<F: Scalar>() -> Outcome {
    let eigenvalue = |k| 0.99 * (0.3 + 2.0 * 0.06_f64.sqrt() * (PI * f64::from(k) / 100.0).cos());
    let mut exact = Vec::from_iter((1..100).map(eigenvalue).chain([1.0]));
    exact.sort_by(|a, b| b.abs().total_cmp(&a.abs()));
    for reset in [0, 50, 99] {
        let steps = |x: usize| [(x + 1, 0.099), (x.max(1) - 1, 0.594), (x, 0.297), (reset, 0.01)];
        let p = chain::<F, 4>(100, steps)?;
        assert_within([p.spectral_gap()?], &[1.0 - eigenvalue(1)], 1e-6);
        assert_within(Vec::from_iter(p.eigenvalues()?.iter().map(|z| z.0)), &exact, 1e-4);
    }
    Ok(())
}

/// Apart from 1, the only eigenvalue is the probability of pausing, in one Jordan block.
fn success_runs<F: Scalar>() -> Outcome {
    for pause in [0.0, 0.75] {
        let go = 1.0 - pause;
        let p = chain::<F, 3>(100, |x| [(x + 1, 0.9 * go), (0, 0.1 * go), (x, pause)])?;
        assert_within([p.spectral_gap()?], &[go], 1e-6);
        assert!(p.eigenvalues()?[1..].iter().all(|z| (z.0.as_f64() - pause).abs() < 1e-6));
    }
    // With one reset off by rounding, the stored matrix has a gap far from the one that was meant.
    let reset = |x| if x == 50 { 0.125 - F::epsilon().as_f64() / 8.0 } else { 0.125 };
    let p = chain::<F, 2>(100, |x| [(x + 1, 0.875), (0, reset(x))])?;
    assert_eq!(p.spectral_gap(), Err(Error::Unresolved { what: "spectral gap" }));
    Ok(())
}

/// In `f32` the step forward rounds to 1, and only the diagonal tells of the pause.
fn a_nearly_periodic_ring<F: Scalar>() -> Outcome {
    let p = chain::<F, 2>(4, |x| [((x + 1) % 4, 1.0 - 1e-9), (x, 1e-9)])?;
    assert_within([p.spectral_gap()?], &[1e-9], 1e-4);
    Ok(())
}

/// The gaps come from the roots of the exact characteristic polynomials.
#[test]
fn batches_and_uneven_cycles_are_answered() -> Outcome {
    let rare = 2_f64.powi(-20);
    let steps = |x: usize| [(x + 4, rare), (x.max(1) - 1, 0.5), (x, 0.5 - rare)];
    let batches = chain::<f64, 3>(100, steps)?;
    assert_within([batches.spectral_gap()?], &[0.440907861], 1e-6);
    assert_eq!(batches.eigenvalues(), Err(Error::Unresolved { what: "spectrum" }));

    let speed = |x| if x < 40 { 0.9 } else { 0.05 };
    let cycle = chain::<f64, 2>(80, |x| [((x + 1) % 80, speed(x)), (x, 1.0 - speed(x))])?;
    assert_within([cycle.spectral_gap()?], &[0.000498018266], 1e-6);
    Ok(())
}

/// Neither chain has a reset to take out. Both forget their start in a fixed number of moves, so
/// the gap is the probability of moving.
#[test]
fn defective_eigenvalues_are_right_or_refused() -> Outcome {
    for go in [1.0, 0.5, 1.0 / 64.0] {
        let check = |p: Matrix<f64, _, _>, must_answer: bool| match p.spectral_gap() {
            Ok(gap) => assert_within([gap], &[go], 0.01),
            Err(error) => assert!(!must_answer, "{} states: {error}", p.states()),
        };
        for n in [4, 8, 16, 32, 64] {
            let shift = |x| [(2 * x % n, go / 4.0), ((2 * x + 1) % n, 0.75 * go), (x, 1.0 - go)];
            check(chain(n, shift)?, n <= 16);
        }
        for n in [3, 6, 9, 12, 16, 24, 48] {
            let runs = chain(n, |x| [(x + 1, 0.75 * go), (0, go / 4.0), (x, 1.0 - go)])?;
            check(runs.time_reversal()?, n <= 3);
        }
    }
    Ok(())
}

#[test]
fn ordinary_chains_are_answered() -> Outcome {
    for seed in 0..60 {
        let (n, density) = (3 + seed as usize / 2, [0.1, 0.3, 1.0][seed as usize % 3]);
        let p = random_chain::<f64, Dense>(n, density, seed)?.into_irreducible()?;
        let (gap, eigenvalues) = (p.spectral_gap()?, p.eigenvalues()?);
        assert!((1.0 - gap - eigenvalues[1].0.hypot(eigenvalues[1].1)).abs() < 1e-9);
        // Their squares sum to the trace of P².
        let trace: f64 = p.table().entries().map(|(x, y, step)| step * p.get(y, x)).sum();
        let squares: f64 = eigenvalues.iter().map(|(re, im)| re * re - im * im).sum();
        assert!((squares - trace).abs() < 1e-9);
    }
    Ok(())
}
