//! Eigenvalues against closed forms.
#![cfg(feature = "faer")]

#[macro_use]
#[path = "discrete/support.rs"]
#[allow(dead_code, reason = "the other tests of discrete chains use the rest")]
mod support;

use std::f64::consts::{PI, TAU};

use regenmc::Scalar;
use regenmc::discrete::{Dense, Error, Sparse};

use crate::support::*;

in_both_floats!(two_states, a_drifting_line, a_turning_ring, a_gap_below_rounding_is_refused);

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
