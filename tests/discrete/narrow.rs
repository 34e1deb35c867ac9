//! Floats that cannot hold the counts.

use half::{bf16, f16};
use regenmc::Scalar;
use regenmc::discrete::{Counts, Error};

use crate::support::*;

fn estimates<F: Scalar>(unit: u64) -> Outcome {
    let counts = Counts::from_array([[60 * unit, 10 * unit], [10 * unit, 20 * unit]])?;
    let rows = [[6.0 / 7.0, 1.0 / 7.0], [1.0 / 3.0, 2.0 / 3.0]];
    assert_close(counts.state_frequencies::<F>()?, &[0.7, 0.3], 2.0);
    assert_rows(&counts.transition_frequencies::<F>()?, rows);
    assert_rows(counts.to_matrix_with_prior(F::lit(1e-3))?.table(), rows);
    assert_rows(counts.to_reversible_matrix::<F>()?.table(), rows);
    assert_close(counts.to_matrix::<F>()?.into_irreducible()?.stationary_law()?, &[0.7, 0.3], 4.0);
    Ok(())
}

#[test]
fn counts_past_the_range_or_precision_give_their_frequencies() -> Outcome {
    for unit in [1_000, (1 << 24) + 1, 1 << 56] {
        estimates::<f16>(unit).and(estimates::<bf16>(unit)).and(estimates::<f32>(unit))?;
    }
    Ok(())
}

#[test]
fn a_share_that_underflows_is_an_error() -> Outcome {
    let (counts, half) = (Counts::from_array([[1 << 30, 1], [1, 1]])?, f16::from_f32(0.5));
    let errors = [
        counts.state_frequencies::<f16>().err(),
        counts.transition_frequencies::<f16>().err(),
        counts.to_matrix_with_prior(half).err(),
        counts.draw_matrix(half, &mut rng(1)).err(),
        counts.transition_interval(0, 1, half).err(),
        counts.transition_intervals(0, half).err(),
        counts.occupation()?.interval(1, half).err(),
        Counts::from_array([[1 << 60, 0], [1, 1]])?.to_matrix_with_prior(1e-30_f32).err(),
    ];
    assert!(errors.iter().all(|e| matches!(e, Some(Error::NarrowFloat { .. }))), "{errors:?}");
    assert_eq!(counts.to_reversible_matrix::<f16>(), Err(Error::Underflow { from: 0, to: 1 }));
    Ok(())
}

#[test]
fn small_steps_stay_small_in_a_draw_and_in_the_law() -> Outcome {
    let counts = Counts::from_array([[9_990_000, 10_000], [500_000, 500_000]])?;
    let drawn = counts.draw_matrix(f16::ZERO, &mut rng(1))?;
    // A count of 10,000 is known to 1%.
    assert_within([drawn.get(0, 1)], &[1e-3], SIGMAS * 0.01);
    let law = counts.to_matrix::<f16>()?.into_irreducible()?.stationary_law()?;
    assert_close(law, &[500.0 / 501.0, 1.0 / 501.0], 4.0);

    let turning = fixed::<f16, 3>([[0.5, 0.3, 0.2], [0.2, 0.5, 0.3], [0.3, 0.2, 0.5]])?;
    assert!(!turning.into_irreducible()?.is_reversible());
    let line =
        birth_death::<f16, regenmc::discrete::Sparse>(&Vec::from_iter(0..300), |_| (0.25, 0.5))?;
    assert_close(
        &line.into_irreducible()?.stationary_law()?[..14],
        &Vec::from_iter((1..15).map(|x| 0.5_f64.powi(x))),
        4.0,
    );
    Ok(())
}

#[test]
fn an_interval_narrower_than_the_floats_spacing_still_covers() -> Outcome {
    for rare in [1, 1 << 20, 1 << 59] {
        let counts = Counts::from_array([[1 << 60, rare], [1, 1]])?;
        let wide = counts.transition_interval(0, 0, 0.5_f64)?;
        let single = counts.transition_interval(0, 0, 0.5_f32)?;
        assert!(f64::from(single.lower) <= wide.lower && wide.upper <= f64::from(single.upper));
    }
    Ok(())
}
