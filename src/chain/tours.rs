//! A chain that has landed, and so yields independent tours.

use rand_core::Rng;

use super::Chain;
use crate::{ChainError, Density, Estimator, Kernel, Scalar, State};

/// The stretch of a chain from one landing to just before the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tour<const Q: usize, F = f64> {
    /// The number of states.
    pub length: u32,
    /// The sum of each quantity over them.
    pub sums: [F; Q],
}

/// A chain `C` cut into tours, from [`Chain::tours`], with the `Q` quantities `H`.
#[derive(Clone, Debug)]
pub struct Tours<C, H, const Q: usize, F = f64> {
    pub(crate) chain: C,
    pub(crate) quantities: H,
    pub(crate) estimator: Estimator<Q, F>,
    pub(crate) limit: u32,
}

impl<T, K, X, G, H, const Q: usize, F> Tours<Chain<T, K, X, G, F>, H, Q, F>
where
    T: Density<X, F>,
    K: Kernel<T, X, F>,
    X: State<F>,
    G: Rng,
    H: Fn(&X) -> [F; Q],
    F: Scalar,
{
    /// The chain.
    pub fn chain(&self) -> &Chain<T, K, X, G, F> {
        &self.chain
    }

    /// The estimates so far. Their error bars are withheld in the middle of a tour.
    pub fn estimator(&self) -> &Estimator<Q, F> {
        &self.estimator
    }

    /// Steps until there are that many tours in all. No check can see a long tour that has not
    /// happened, so take 100,000 or more where you can.
    pub fn run(&mut self, tours: u64) -> Result<&Estimator<Q, F>, ChainError<X>> {
        while !self.advance(u32::MAX, tours)? {}
        #[cfg(feature = "alloc")]
        self.chain.require_no_pole()?;
        Ok(&self.estimator)
    }

    /// Takes at most `steps` steps towards that many `tours` in all, and says whether it got there.
    /// However the work is divided, the result has the same bits.
    pub fn advance(&mut self, steps: u32, tours: u64) -> Result<bool, ChainError<X>> {
        for _ in 0..steps {
            if self.estimator.tours() >= tours {
                break;
            }
            self.step()?;
        }
        Ok(self.estimator.tours() >= tours)
    }

    /// Runs one whole tour, after finishing any that [`advance`](Self::advance) left open.
    pub fn next_tour(&mut self) -> Result<Tour<Q, F>, ChainError<X>> {
        if self.estimator.tally.length.open > F::lit(0.0) {
            self.run(self.estimator.tours() + 1)?;
        }
        let mut tour = Tour { length: 0, sums: [F::lit(0.0); Q] };
        let before = self.estimator.tours();
        while self.estimator.tours() == before {
            for (sum, value) in tour.sums.iter_mut().zip(self.step()?) {
                *sum += value;
            }
            tour.length += 1;
        }
        Ok(tour)
    }

    /// Observes the state and steps away from it.
    #[inline(always)]
    fn step(&mut self) -> Result<[F; Q], ChainError<X>> {
        let values = (self.quantities)(self.chain.state());
        let (Chain { target, kernel, engine }, tally) =
            (&mut self.chain, &mut self.estimator.tally);
        engine.observe(tally, &values, true, self.limit)?;
        engine.step(target, kernel, true);
        tally.record(&engine.site.visit);
        engine.site.status().map(|()| values)
    }
}
