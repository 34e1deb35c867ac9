//! Draws of the transition matrix from its Dirichlet posterior.

use libm::{exp, log};
use rand_core::Rng;

use crate::discrete::error::{ensure, parameter};
use crate::discrete::narrow::{is_narrow, normalized, rounded};
use crate::discrete::{Counts, Error, Matrix, Storage, Table};
use crate::{Noise, Scalar};

impl<S: Storage> Counts<S> {
    /// A draw from the posterior: each row is Dirichlet, with `prior` added to every count.
    ///
    /// Give a prior of 0, which allows only the transitions that were seen. Any other puts mass on
    /// every pair of states, and so makes short cuts past barriers. At lag l the counts are first
    /// divided by l, which errs on the wide side; `Observations` keeps the paths, and does better.
    ///
    /// # Errors
    /// If `prior` is negative or not finite; if it is 0 and some state was never left; if it is
    /// positive and there are too many states for a dense matrix; or if the posterior mean of an
    /// entry is too small for the float.
    pub fn draw_matrix<F: Scalar>(
        &self,
        prior: F,
        rng: &mut impl Rng,
    ) -> Result<Matrix<F, S>, Error> {
        parameter(prior >= F::lit(0.0) && prior.is_finite(), "`prior`", "finite and at least 0")?;
        ensure(self.states() > 0, Error::Empty)?;
        let mut draws = self.table_with_prior(prior.as_f64(), 1.0 / self.lag() as f64)?;
        // What is possible stays possible, so that rounding leaves the classes alone.
        let floor = if is_narrow::<F>() {
            normalized(draws.clone(), rounded::<F>)?;
            f64::MIN_POSITIVE / f64::EPSILON
        } else {
            (F::min_positive() / F::epsilon()).as_f64()
        };
        dirichlet_rows(&mut draws, floor, rng)?;
        normalized(draws, |p| Ok(F::lit(p).max(F::min_positive() * F::epsilon())))
    }
}

/// Replaces each row of shapes by a multiple of a Dirichlet draw, with no entry below `floor`.
pub(crate) fn dirichlet_rows<S: Storage>(
    shapes: &mut Table<f64, S>,
    floor: f64,
    rng: &mut impl Rng,
) -> Result<(), Error> {
    for x in 0..shapes.states() {
        let row = shapes.row_mut(x);
        ensure(row.iter().any(|&shape| shape > 0.0), Error::ZeroRow { row: x })?;
        row.iter_mut().for_each(|shape| *shape = log_gamma_draw(*shape, rng));
        let largest = row.iter().copied().fold(f64::MIN, f64::max);
        let weight = |log: f64| if log.is_finite() { exp(log - largest).max(floor) } else { 0.0 };
        row.iter_mut().for_each(|draw| *draw = weight(*draw));
    }
    Ok(())
}

/// The log of a gamma draw, since a small shape would underflow the draw itself.
fn log_gamma_draw(shape: f64, noise: &mut impl Noise<f64>) -> f64 {
    match shape {
        0.0 => f64::NEG_INFINITY,
        1.0.. => log(noise.gamma(shape)),
        _ => (log(noise.gamma(shape + 1.0)) - noise.exponential() / shape).max(f64::MIN),
    }
}
