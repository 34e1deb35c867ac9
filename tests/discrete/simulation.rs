//! Paths, and the pair chain.

use std::convert::Infallible;

use regenmc::Scalar;
use regenmc::discrete::{Counts, Dense, Error, Fixed, Sparse, Storage, pairs};

use crate::support::*;

in_both_floats!(
    frequencies_match,
    alias_tables_are_exact,
    extreme_draws,
    resuming,
    pairs_follow_the_pair_chain
);

/// A generator that always returns the same word.
struct Stuck(u64);

impl rand_core::TryRng for Stuck {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.0 as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill(self.0 as u8);
        Ok(())
    }
}

fn frequencies_match<F: Scalar>() -> Outcome {
    fn check<F: Scalar, S: Storage>() -> Outcome {
        let p = random_chain::<F, S>(6, 0.5, 1)?;
        let counts = counted::<Dense>(6, &path(&p, 300_000, &mut rng(2)))?;
        assert!(matches_matrix(&counts, &p));
        assert!(!matches_matrix(&counts, &p.mix(F::lit(0.05), &p.then(&p)?)?));
        Ok(())
    }
    check::<F, Fixed<6>>().and(check::<F, Dense>()).and(check::<F, Sparse>())
}

/// Evenly spaced draws hit each state in proportion, to within one draw for each piece of a cell.
fn alias_tables_are_exact<F: Scalar>() -> Outcome {
    // The larger table takes the path for tables that miss the cache.
    for (n, x) in [(11, 0), (11, 5), (11, 10), (400, 7)] {
        let (p, draws) = (random_chain::<F, Dense>(n, 0.6, 3)?, 1 << 20);
        let (simulator, mut hits) = (p.simulator(), vec![0.0; n]);
        for i in 0..draws {
            hits[simulator.step(x, &mut Stuck(i << 44))?] += 1.0;
        }
        assert!((0..n).all(|y| (hits[y] - p.get(x, y).as_f64() * draws as f64).abs() <= n as f64));
    }
    Ok(())
}

fn extreme_draws<F: Scalar>() -> Outcome {
    let short = 0.5 - 2.0 * F::epsilon().as_f64();
    let p = fixed::<F, 3>([[0.0, 1.0, 0.0], [0.5, short, 0.0], [0.0, 0.5, 0.5]])?;
    let (whole, sparse) = (p.simulator(), p.to_storage::<Sparse>()?.simulator());
    let third = u64::MAX / 3;
    for bits in [0, 1, third, third + 1, 2 * third, 2 * third + 1, u64::MAX] {
        for x in 0..3 {
            assert!(p.get(x, whole.step(x, &mut Stuck(bits))?) > F::lit(0.0));
            assert!(p.get(x, sparse.step(x, &mut Stuck(bits))?) > F::lit(0.0));
        }
        Counts::from_array([[0, 1], [2, 3]])?.draw_matrix(F::lit(0.5), &mut Stuck(bits))?;
    }
    assert_eq!(
        whole.step(3, &mut Stuck(0)),
        Err(Error::StateOutOfRange { position: 0, states: 3 })
    );
    assert!(whole.path(3, Stuck(0)).is_err());
    Ok(())
}

fn resuming<F: Scalar>() -> Outcome {
    let p = fixed::<F, 3>([[0.5, 0.25, 0.25], [0.125, 0.0, 0.875], [0.25, 0.75, 0.0]])?;
    let (simulator, mut generator) = (p.simulator(), rng(1));
    let mut halves = path(&p, 50, &mut generator);
    halves.extend(simulator.path(halves[50], generator.clone())?.skip(1).take(50));
    assert_eq!(halves, path(&p, 100, &mut rng(1)));
    // A change here breaks every user's seeded results.
    assert_eq!(halves[..12], [0, 2, 1, 0, 2, 0, 0, 0, 1, 0, 0, 0]);
    Ok(())
}

fn pairs_follow_the_pair_chain<F: Scalar>() -> Outcome {
    let p = random_chain::<F, Dense>(4, 0.5, 4)?.into_irreducible()?;
    let chain = p.pair_chain()?;
    let numbered =
        pairs(path(&p, 200_000, &mut rng(5))).map(|z| chain.pairs.binary_search(&z).unwrap());
    assert!(matches_matrix(
        &counted::<Sparse>(chain.pairs.len(), &Vec::from_iter(numbered))?,
        &chain.matrix
    ));
    let full = random_chain::<F, Dense>(500, 1.0, 1)?.into_irreducible()?;
    assert!(matches!(full.pair_chain(), Err(Error::TooLarge { size: 125_000_000, .. })));
    Ok(())
}
