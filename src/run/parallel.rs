//! Work in lanes and threads, with results that depend on neither.

#[cfg(feature = "std")]
use std::{ops::Range, sync::atomic::AtomicUsize, sync::atomic::Ordering::Relaxed, vec::Vec};

use crate::noise::LaneNoise;
use crate::real::instructions::{Instructions, dispatch};
use crate::real::{InstructionSet, LANES, Lanes};
use crate::{Generator, Noise, Real, Scalar, State};

/// Work that can run on any type of lanes.
pub(crate) trait Job<F: Scalar> {
    type Output;
    fn run<R: Real<Scalar = F>>(self, noise: impl Noise<R>) -> Self::Output;
}

/// The number of lanes that states `X` run in.
pub(crate) const fn width<X: State<F>, F: Scalar>() -> usize {
    if X::IN_LANES { LANES } else { 1 }
}

/// Runs `job` in the lanes that suit `X`, with instructions no wider than `set`.
pub(crate) fn in_lanes<X: State<F>, F: Scalar, J: Job<F>>(
    set: InstructionSet,
    rng: Generator,
    job: J,
) -> J::Output {
    fn with<F: Scalar, J: Job<F>, I: Instructions>(rng: Generator, job: J) -> J::Output {
        job.run::<Lanes<F, I>>(LaneNoise::new(rng))
    }

    if const { !X::IN_LANES } {
        return job.run::<F>(rng);
    }
    dispatch!(set, |I| with::<F, J, I>(rng, job))
}

/// The results of `work` for each index, in order, up to and including the first error.
#[cfg(feature = "std")]
pub(crate) fn in_threads<T: Send, E: Send>(
    indices: Range<usize>,
    work: impl Fn(usize) -> Result<T, E> + Sync,
) -> Vec<Result<T, E>> {
    // Only work after a failure is skipped, so the first error is the same for any schedule.
    let failed = AtomicUsize::new(usize::MAX);
    let attempt = |index: usize| {
        let result = (index < failed.load(Relaxed)).then(|| work(index))?;
        if result.is_err() && index < failed.load(Relaxed) {
            failed.store(index, Relaxed);
        }
        Some(result)
    };
    #[cfg(feature = "rayon")]
    let results: Vec<_> = {
        use rayon::prelude::*;
        indices.into_par_iter().with_max_len(1).map(attempt).collect()
    };
    #[cfg(not(feature = "rayon"))]
    let results: Vec<_> = indices.map(attempt).collect();

    let end = results.iter().position(|result| matches!(result, Some(Err(_))));
    results.into_iter().take(end.map_or(usize::MAX, |end| end + 1)).flatten().collect()
}
