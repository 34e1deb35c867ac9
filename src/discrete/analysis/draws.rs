//! Draws in threads, and the intervals that they give.

use alloc::vec::Vec;

use rand_core::SeedableRng;

use super::Result;
use crate::Generator;
use crate::discrete::IntervalEstimate;
use crate::discrete::error::parameter;
use crate::discrete::fit::interval::tail;

/// The draws that share a random stream. It is fixed, so that threads change nothing.
const BATCH: usize = 125;

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub draws: usize,
    pub level: f64,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { draws: 1_000, level: 0.95, seed: 0 }
    }
}

/// The methods of a fit that change its `settings`.
macro_rules! setters {
    () => {
        /// Sets the number of draws behind an interval, from 2 to 10⁷. The default is 1,000.
        #[must_use]
        pub fn with_draws(mut self, draws: usize) -> Self {
            self.settings.draws = draws;
            self
        }

        /// Sets the probability of an interval, in (0, 1). The default is 0.95.
        #[must_use]
        pub fn with_level(mut self, level: f64) -> Self {
            self.settings.level = level;
            self
        }

        /// Sets the seed of the draws. The default is 0.
        #[must_use]
        pub fn with_seed(mut self, seed: u64) -> Self {
            self.settings.seed = seed;
            self
        }
    };
}
pub(super) use setters;

type Batch<'a, T> = dyn Fn(usize, &mut Generator) -> Result<Vec<T>> + Sync + 'a;

impl Settings {
    /// Calls `batch` with numbers of draws to make, and joins the results in order.
    pub fn run<T: Send>(&self, batch: &Batch<'_, T>) -> Result<Vec<T>> {
        parameter((2..=10_000_000).contains(&self.draws), "`draws`", "from 2 to 10⁷")?;
        let mut stream = Generator::seed_from_u64(self.seed);
        let job = |first: usize| {
            stream.jump();
            (BATCH.min(self.draws - first), stream.clone())
        };
        let jobs: Vec<_> = (0..self.draws).step_by(BATCH).map(job).collect();
        #[cfg(feature = "rayon")]
        use rayon::prelude::*;
        #[cfg(feature = "rayon")]
        let jobs = jobs.into_par_iter();
        #[cfg(not(feature = "rayon"))]
        let jobs = jobs.into_iter();
        let batches: Vec<_> = jobs.map(|(count, mut rng)| batch(count, &mut rng)).collect();
        Ok(batches.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The central interval of each quantity. The draws are made only if all else is in order.
    pub fn intervals(
        &self,
        estimates: Vec<f64>,
        draws: impl FnOnce() -> Result<Vec<Vec<f64>>>,
    ) -> Result<Vec<IntervalEstimate<f64>>> {
        let (tail, draws) = (tail(self.level)?, draws()?);
        let alike = draws.iter().all(|draw| draw.len() == estimates.len());
        parameter(alike, "`function`", "one that gives as many numbers for every draw")?;
        let defined = !draws.iter().flatten().chain(&estimates).any(|value| value.is_nan());
        parameter(defined, "`function`", "one that never gives NaN")?;
        let interval = |(i, &estimate): (usize, &f64)| {
            let mut values: Vec<_> = draws.iter().map(|draw| draw[i]).collect();
            values.sort_by(f64::total_cmp);
            let n = values.len();
            // On average k/(n + 1) of the law lies below the k-th draw.
            let outside = ((tail * (n + 1) as f64) as usize).max(1) - 1;
            let (lower, upper) = (values[outside], values[n - 1 - outside]);
            let mean = values.iter().sum::<f64>() / n as f64;
            let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
            let standard_error = Some(libm::sqrt(squares / (n - 1) as f64))
                .filter(|error| error.is_finite() && values[0] < values[n - 1]);
            IntervalEstimate { estimate, standard_error, lower, upper }
        };
        Ok(estimates.iter().enumerate().map(interval).collect())
    }
}
