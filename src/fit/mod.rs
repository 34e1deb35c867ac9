//! From the peaks that a search found to a reference φ.
//!
//! In a few dimensions, `mixture` fits as many components as the target needs. In many, `modes` fits
//! one to each mode. Both begin with the bells of the peaks, and `warm_up` chains where those fail.
//! `scouts` look for the places where φ is too thin, and a `ladder` anneals a teleport that seldom lands.

pub(crate) mod constant;
mod fisher;
pub(crate) mod ladder;
pub(crate) mod metric;
pub(crate) mod mixture;
pub(crate) mod modes;
pub(crate) mod moves;
pub(crate) mod scouts;
mod seeds;
mod sketch;
mod tails;
pub(crate) mod warm_up;

use alloc::vec::Vec;

pub(crate) use seeds::MAX_LEARNT;

use crate::density::{Component, Metric};
use crate::kernel::fitted::moves::{Chart, Gait, Moves, walk_size};
use crate::probe::Failure;
use crate::probe::chains::{Chains, Trial};
use crate::{ChainError, Mixture, StudentT, Teleport};

/// One component of a reference.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) weight: f64,
    pub(crate) centre: Vec<f64>,
    pub(crate) metric: Metric,
}

/// A reference with its moves, and chains that are typical of the target.
pub(crate) struct Fitted {
    pub(crate) kernel: Trial,
    pub(crate) members: Chains,
    /// The components that follow the target, with its weights.
    pub(crate) parts: Vec<Part>,
    /// As the draws of the reference predict it; infinite if they have not been weighed.
    pub(crate) mean_tour: f64,
    /// The largest that the same draws show in any coordinate; 0 if they have not been weighed.
    pub(crate) kurtosis: f64,
    pub(crate) refits: u32,
    /// Whether scouts have found that no tours are long.
    pub(crate) covered: bool,
    /// The share of them that last came to places where the reference is thin; 1 if none has looked.
    pub(crate) thin: f64,
    /// Where they last found long ones, with the mass in those that they found before.
    pub(crate) front: Option<(Chains, f64)>,
    pub(crate) doubt: Option<crate::Withheld>,
}

/// Student t laws of the `parts`, which share that much of the mass.
fn components(parts: &[Part], dof: f64, share: f64) -> Result<Vec<Chart<f64>>, Failure> {
    let total: f64 = parts.iter().map(|part| part.weight).sum();
    let one = |Part { weight, centre, metric }: &Part| {
        let law = StudentT::with_scale(centre.clone(), metric.clone(), dof).ok()?;
        Some(Component::new(law, share * weight / total)).filter(|it| it.coefficient().is_finite())
    };
    parts.iter().map(one).collect::<Option<_>>().ok_or(ChainError::NoScale)
}

/// A walk with the `parts` as its charts, and no teleport.
pub(crate) fn local(parts: &[Part], dof: f64) -> Result<Trial, Failure> {
    let size = walk_size(parts[0].centre.len());
    let moves = Moves { charts: components(parts, dof, 1.0)?, gait: Gait::Walk, size };
    Ok(Trial { moves, repeats: 1, jump: None, advice: None })
}

/// The same, and a teleport to them and to some `wide` parts, whose weights are their shares.
fn with_teleport(
    (parts, dof): (&[Part], f64),
    (wide, wide_dof): (&[Part], f64),
    log_c: f64,
) -> Result<Trial, Failure> {
    let (mut kernel, share) =
        (local(parts, dof)?, wide.iter().map(|part| part.weight).sum::<f64>());
    let mut all = components(parts, dof, 1.0 - share)?;
    all.extend(components(wide, wide_dof, share)?);
    let teleport = Teleport::new(Mixture::from_components(all), log_c)?.tuned();
    kernel.jump = Some(teleport.annealed(Moves::none(), Vec::new())?);
    Ok(kernel)
}

/// P₂ with one round component of this `width` at 0, and chains that have made some moves.
#[cfg(test)]
pub(crate) fn round(width: f64, probe: &mut crate::probe::Probe) -> (Trial, Chains) {
    let (d, dof) = (probe.dimension, 100.0);
    let metric = Metric::Diagonal(crate::density::Diagonal::new(alloc::vec![width; d]).unwrap());
    let part = Part { weight: 1.0, centre: alloc::vec![0.0; d], metric };
    let mut members = Chains::at(part.centre.clone(), probe).unwrap().resized(64);
    let mut kernel = with_teleport((&[part], dof), (&[], dof), 0.0).unwrap();
    kernel.moves = kernel.sized(Gait::Walk, 1.0, &mut members, probe).unwrap();
    members
        .advance(
            &kernel.with_moves(kernel.moves.gait, kernel.moves.size),
            crate::probe::chains::Task::Steps(50),
            probe,
        )
        .unwrap();
    (kernel, members)
}
