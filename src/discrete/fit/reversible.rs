//! The maximum-likelihood estimate among reversible matrices.
//!
//! With counts c and s = c + cᵀ, the estimate is P(x, y) = s(x, y)σ(uₓ − u_y)/c(x), where σ is the
//! logistic function and u minimises the convex Σ c(x, y) log(1 + exp(u_y − uₓ)). The Hessian is a
//! graph Laplacian, so each step of Newton's method is one subtraction-free solve.

use libm::log1p;

use crate::Scalar;
use crate::density::bounded::Logistic;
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
        let likeliest = Likeliest::new(&self.table::<f64>()?)?;
        let estimate = normalized(likeliest.rows()?, |p| Ok(F::lit(p)))?;
        let mut steps = likeliest.symmetric.entries();
        let lost = steps.find(|&(x, y, _)| estimate.get(x, y) < F::min_positive());
        lost.map_or(Ok(Matrix::trusted(estimate.table)), |(from, to, _)| {
            Err(Error::Underflow { from, to })
        })
    }
}

/// The s and u of the estimate.
pub(crate) struct Likeliest<S: Storage> {
    pub symmetric: Table<f64, S>,
    pub u: S::Vector<f64>,
}

impl<S: Storage> Likeliest<S> {
    pub fn new(counts: &Table<f64, S>) -> Result<Self, Error> {
        Classes::of(counts).require_one()?;
        let states = counts.states();
        let backwards = counts.entries().map(|(x, y, count)| (y, x, count));
        let symmetric = Table::<f64, S>::collect(states, counts.entries().chain(backwards));
        let busiest = busiest(counts);

        let mut u = S::vector(states, 0.0);
        let mut size = f64::INFINITY;
        for _ in 0..MAX_STEPS {
            let mut descent = S::vector(states, 0.0);
            // The counts come in the order of the entries of s, which include theirs.
            let mut own = counts.entries().peekable();
            let hessian = symmetric.try_map(|x, y, sum| {
                let Logistic { p: forth, q: back, .. } = Logistic::new(u[x] - u[y]);
                let count = own.next_if(|c| (c.0, c.1) == (x, y)).map_or(0.0, |c| c.2);
                descent[x] += count * back - (sum - count) * forth;
                Ok((sum * forth * back).max(f64::MIN_POSITIVE))
            })?;
            let step = Stopped::new(&hessian, |x| x != busiest).collect(|x| descent[x])?;
            size =
                counts.entries().fold(0.0, |size, (x, y, _)| (step[x] - step[y]).abs().max(size));
            // The curvature changes by at most a factor exp(size), so this length always descends.
            let length = if size > 0.5 { log1p(size) / size } else { 1.0 };
            (0..states).for_each(|x| u[x] += length * step[x]);
            if size < LAST_STEP {
                return Ok(Self { symmetric, u });
            }
        }
        Err(Error::NotConverged { residual: size as f32 })
    }

    /// Multiples of the rows of the estimate.
    pub fn rows(&self) -> Result<Table<f64, S>, Error> {
        self.symmetric.try_map(|x, y, s| Ok(s * Logistic::new(self.u[x] - self.u[y]).p))
    }
}

/// The state with the most departures, at which u is held still.
pub(super) fn busiest<S: Storage>(counts: &Table<f64, S>) -> usize {
    // Positive floats are in the order of their bits.
    let departures = |&x: &usize| counts.row(x).fold(0.0, |sum, cell| sum + cell.1).to_bits();
    (0..counts.states()).max_by_key(departures).unwrap_or(0)
}
