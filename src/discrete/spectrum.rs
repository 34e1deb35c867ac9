//! Eigenvalues, from `faer`. They are computed in `f64`, whatever the float.

use alloc::vec::Vec;

use faer::{Mat, Side};

use super::error::{ensure, within};
use super::{Aperiodic, Error, IsIrreducible, Matrix, Storage};
use crate::Scalar;

/// The work grows as the cube of the states, and takes minutes at this size.
const MAX_STATES: usize = 4_000;

impl<F: Scalar, S: Storage, C: IsIrreducible, B: 'static> Matrix<F, S, C, B> {
    /// The eigenvalues as (real part, imaginary part), by falling modulus. Needs the feature `faer`.
    ///
    /// A reversible matrix is first made symmetric, which keeps them real and well conditioned.
    ///
    /// # Errors
    /// If there are more than 4,000 states, or the decomposition fails.
    pub fn eigenvalues(&self) -> Result<Vec<(F, F)>, Error> {
        Ok(self.rates()?.into_iter().map(|(re, im)| (F::lit(1.0 - re), F::lit(im))).collect())
    }

    /// The absolute spectral gap, 1 − |λ₂|: 0 for a periodic chain. Needs the feature `faer`.
    ///
    /// # Errors
    /// As [`eigenvalues`](Self::eigenvalues), or if the gap is too small to be right to 1%.
    pub fn spectral_gap(&self) -> Result<F, Error> {
        if self.period() > 1 {
            return Ok(F::lit(0.0));
        }
        let rates = self.rates()?;
        let Some(&second) = rates.get(1) else { return Ok(F::lit(1.0)) };
        let size = rates.iter().map(|&(re, im)| libm::hypot(re, im)).fold(0.0, f64::max);
        let noise = f64::EPSILON * size * libm::sqrt(rates.len() as f64);
        ensure(gap(second) > 100.0 * noise, Error::Unresolved { what: "spectral gap" })?;
        Ok(F::lit(gap(second)))
    }

    /// The eigenvalues of I − P, by rising gap. The diagonal is summed from the rest of its row, so
    /// a chain that rarely moves loses nothing.
    fn rates(&self) -> Result<Vec<(f64, f64)>, Error> {
        let states = self.states();
        within("states in an eigenvalue problem", states, MAX_STATES)?;
        let reversible = self.is_reversible();
        let mut a = Mat::<f64>::zeros(states, states);
        for (x, y, p) in self.table.entries().filter(|(x, y, _)| x != y) {
            let p = p.as_f64();
            a[(x, x)] += p;
            a[(x, y)] = match reversible {
                true => -libm::sqrt(p) * libm::sqrt(self.get(y, x).as_f64()),
                false => -p,
            };
        }
        decompose(a, reversible)
    }
}

impl<F: Scalar, S: Storage, B: 'static> Matrix<F, S, Aperiodic, B> {
    /// One over the [`spectral_gap`](Self::spectral_gap). Needs the feature `faer`.
    ///
    /// # Errors
    /// As `spectral_gap`.
    pub fn relaxation_time(&self) -> Result<F, Error> {
        self.spectral_gap().map(F::recip)
    }
}

/// Not generic, so that `faer` is compiled once and not in each user's crate.
fn decompose(mut a: Mat<f64>, symmetric: bool) -> Result<Vec<(f64, f64)>, Error> {
    let size = (0..a.nrows()).map(|x| a[(x, x)]).fold(f64::MIN_POSITIVE, f64::max);
    a /= size;
    let rates: Result<Vec<_>, _> = if symmetric {
        let values = a.self_adjoint_eigenvalues(Side::Lower);
        values.map(|values| values.iter().map(|re| (re * size, 0.0)).collect())
    } else {
        a.eigenvalues().map(|values| values.iter().map(|z| (z.re * size, z.im * size)).collect())
    };
    let mut rates = rates.map_err(|_| Error::Unresolved { what: "spectrum" })?;
    // The eigenvalue 1 goes first, also among the other roots of unity of a periodic chain.
    rates.sort_by(|a, b| a.0.total_cmp(&b.0));
    rates[0] = (0.0, 0.0);
    rates[1..].sort_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    Ok(rates)
}

/// 1 − |1 − z|, without cancellation for small z.
fn gap((re, im): (f64, f64)) -> f64 {
    (re * (2.0 - re) - im * im) / (1.0 + libm::hypot(1.0 - re, im))
}
