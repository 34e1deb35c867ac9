//! A chain that lands, and from there yields independent tours.

use rand_core::Rng;

use super::Chain;
use super::landing::Landing;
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
pub struct Tours<C, H, const Q: usize, F: Scalar = f64> {
    pub(crate) chain: C,
    pub(crate) quantities: H,
    pub(crate) estimator: Estimator<Q, F>,
    pub(crate) limit: u32,
    pub(crate) landing: Landing<F>,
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
    #[inline(always)]
    pub(crate) fn unlanded(chain: Chain<T, K, X, G, F>, quantities: H, limit: u32) -> Self {
        Self { chain, quantities, estimator: Estimator::new(), limit, landing: Landing::new() }
    }

    /// Takes a new `target`, and starts the estimates and the counts anew. The next steps land
    /// again, so the old state need not be inside the new support.
    ///
    /// The kernel stays, so its φ and c must suit every target that it is given: a mode that φ
    /// neglects can go unseen. [`Tracker`](crate::embedded::Tracker) fits them anew each time.
    ///
    /// # Errors
    /// If the kernel does not suit the target, as an exported one does not. Nothing has then changed.
    pub fn retarget(&mut self, target: T) -> Result<(), ChainError<X>> {
        let fresh = self.chain.engine_for(&target)?;
        self.chain.install(target, fresh);
        self.restart();
        Ok(())
    }

    /// Forgets the tours and the landing.
    pub(crate) fn restart(&mut self) {
        self.estimator = Estimator::new();
        self.landing = Landing::new();
    }

    /// Whether the first landing has been made and checked.
    #[inline(always)]
    pub fn has_landed(&self) -> bool {
        self.landing.is_done()
    }

    #[inline(always)]
    fn land(&mut self) -> Result<(), ChainError<X>> {
        self.landing.advance(&mut self.chain, self.limit)?;
        if self.has_landed() {
            self.chain.open(&mut self.estimator);
        }
        Ok(())
    }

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
            if self.has_landed() {
                self.step()?;
            } else {
                self.land()?;
            }
        }
        Ok(self.estimator.tours() >= tours)
    }

    /// Runs one whole tour, after finishing any that [`advance`](Self::advance) left open.
    pub fn next_tour(&mut self) -> Result<Tour<Q, F>, ChainError<X>> {
        while !self.has_landed() {
            self.land()?;
        }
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
