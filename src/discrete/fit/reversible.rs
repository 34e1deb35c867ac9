//! The maximum-likelihood estimate among reversible matrices.
//!
//! With counts c and s = c + cᵀ, the estimate is P(x, y) = s(x, y)σ(uₓ − u_y)/c(x), where σ is the
//! logistic function and u minimises the convex Σ c(x, y) log(1 + exp(u_y − uₓ)). The Hessian is a
//! graph Laplacian, so each step of Newton's method is one subtraction-free solve.

use libm::log1p;

use crate::Scalar;
use crate::density::bounded::Logistic;
use crate::discrete::error::ensure;
use crate::discrete::narrow::normalized;
use crate::discrete::passage::Stopped;
use crate::discrete::{Classes, Counts, Error, Irreducible, Matrix, Reversible, Storage, Table};

/// After a step this small, the error is about its square.
const LAST_STEP: f64 = 1e-6;
const MAX_STEPS: usize = 500;

impl<S: Storage> Counts<S> {
    /// The reversible matrix under which these counts are likeliest.
    ///
    /// # Errors
    /// If the transitions seen do not lead from every state to every other; restrict the counts
    /// with `largest_connected_set` first.
    pub fn to_reversible_matrix<F: Scalar>(
        &self,
    ) -> Result<Matrix<F, S, Irreducible, Reversible>, Error> {
        self.require_data()?;
        let (states, counts) = (self.states(), self.table::<f64>()?);
        Classes::of(&counts).require_one()?;
        let both_ways = counts.entries().flat_map(|(x, y, count)| [(x, y, count), (y, x, count)]);
        let symmetric = Table::<f64, S>::collect(states, both_ways);
        let busiest = (0..states).max_by_key(|&x| self.departures(x));

        let mut u = S::vector(states, 0.0);
        let mut size = f64::INFINITY;
        for _ in 0..MAX_STEPS {
            let mut descent = S::vector(states, 0.0);
            let hessian = symmetric.try_map(|x, y, sum| {
                let Logistic { p: forth, q: back, .. } = Logistic::new(u[x] - u[y]);
                let count = counts.get(x, y);
                descent[x] += count * back - (sum - count) * forth;
                Ok((sum * forth * back).max(f64::MIN_POSITIVE))
            })?;
            let step = Stopped::new(&hessian, |x| Some(x) != busiest).collect(|x| descent[x])?;
            size =
                counts.entries().fold(0.0, |size, (x, y, _)| (step[x] - step[y]).abs().max(size));
            // The curvature changes by at most a factor exp(size), so this length always descends.
            let length = if size > 0.5 { log1p(size) / size } else { 1.0 };
            (0..states).for_each(|x| u[x] += length * step[x]);
            if size < LAST_STEP {
                break;
            }
        }
        ensure(size < LAST_STEP, Error::NotConverged { residual: size as f32 })?;

        let flows = symmetric.try_map(|x, y, s| Ok(s * Logistic::new(u[x] - u[y]).p))?;
        let estimate = normalized(flows, |p| Ok(F::lit(p)))?;
        let lost = symmetric.entries().find(|&(x, y, _)| estimate.get(x, y) < F::min_positive());
        lost.map_or(Ok(Matrix::trusted(estimate.table)), |(from, to, _)| {
            Err(Error::Underflow { from, to })
        })
    }
}
