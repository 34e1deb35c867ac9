//! What tuning gives.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::Findings;
use super::entry::Trail;
use crate::probe::Failure;
use crate::state::convert;
use crate::{Batched, ChainError, Density, Kernel, Run, Scalar, Vector};

/// A tuned kernel `K`, which adapts no more, with its target `T`.
#[derive(Clone, Debug)]
pub struct Frozen<T, K, X, F = f64> {
    /// The target.
    pub target: T,
    /// The kernel, which composes like any other.
    pub kernel: K,
    /// A typical point of the target.
    pub start: X,
    /// What tuning found.
    pub findings: Findings,
    /// Whether tuning found no reason to withhold error bars. If it did, the kernel is still valid,
    /// but may mix slowly, and [`Findings::withheld`] says why.
    pub settled: bool,
    seed: u64,
    pub(super) budget: Option<u64>,
    float: PhantomData<F>,
}

impl<T, K, X: Vector<F>, F: Scalar> Frozen<T, K, X, F> {
    pub(super) fn new(target: T, kernel: K, start: &[f64], findings: Findings, seed: u64) -> Self {
        let (start, settled) = (convert(start), findings.withheld.is_none());
        Self { target, kernel, start, findings, settled, seed, budget: None, float: PhantomData }
    }

    /// A run of the kernel, with the seed of the tuning and none of its random numbers. It goes by
    /// tours if the kernel has a teleport, and else by [batch means](Run::batch_means) from the start.
    pub fn run(self) -> Run<T, K, X, F>
    where
        T: Density<X, F> + Sync,
        K: Kernel<T, X, F> + Sync,
    {
        let mut run = match const { K::FITTED.0 } {
            true => Run::advised(self.target, self.kernel),
            false => Run::batch_means(self.target, self.kernel, self.start),
        };
        (run.settled, run.most_calls) = (self.settled, self.budget.unwrap_or(u64::MAX));
        run.seed(self.seed)
    }
}

/// Judges the NaNs, the ends of maps and the floats that tuning met, in the target's own float: from
/// some typical `members`, or else as a cause of the failure.
pub(super) fn judge<F: Scalar>(
    members: Result<&[Vec<f64>], &Failure>,
    target: &Batched<Vec<F>, F>,
    Trail { hazards, calls_left }: &Trail,
) -> Result<u64, ChainError<Vec<F>>> {
    let failure = match members {
        Ok(members) => return hazards.judge(target, members, *calls_left),
        Err(failure) => failure.clone().map(|point| convert(&point)),
    };
    let cause = match failure {
        ChainError::Improper { .. } => hazards.explain(target, true, *calls_left),
        ChainError::NoSupport { .. } | ChainError::Budget { .. } | ChainError::NoScale => {
            hazards.explain(target, false, *calls_left)
        }
        _ => None,
    };
    Err(cause.unwrap_or(failure))
}
